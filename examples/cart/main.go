// Command cart has Alice change one shopping cart from a laptop and a phone, while their two replicas cannot
// reach each other. It does so three times, with three ways to settle the conflict.
package main

import (
	"fmt"
	"log"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// Cart is one device's way to the cart.
type Cart interface {
	Add(item string)
	Remove(item string)
	Show(done func(items []string))
}

// listCart keeps a list, and takes the union of siblings, as the paper does.
type listCart struct{ store dynamo.Store[[]string] }

func (c listCart) get(done func(items []string, seen dynamo.Context)) {
	c.store.Get("cart", func(r dynamo.Result[[]string], err error) {
		must(err)
		done(slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Values...)))), r.Context)
	})
}

func (c listCart) Add(item string) {
	c.get(func(items []string, seen dynamo.Context) { c.store.Put("cart", append(items, item), seen, nil) })
}

func (c listCart) Remove(item string) {
	c.get(func(items []string, seen dynamo.Context) {
		c.store.Put("cart", slices.DeleteFunc(items, func(other string) bool { return other == item }), seen, nil)
	})
}

func (c listCart) Show(done func([]string)) {
	c.get(func(items []string, _ dynamo.Context) { done(items) })
}

// setCart keeps a set that knows which additions each removal has seen.
type setCart struct{ editor *dynamo.Editor[set] }

type set = dynamo.Set[string]

func (c setCart) Add(item string) {
	c.editor.Edit("cart", func(s set, by dynamo.Actor) set { return s.Add(by, item) }, nil)
}

func (c setCart) Remove(item string) {
	c.editor.Edit("cart", func(s set, _ dynamo.Actor) set { return s.Remove(item) }, nil)
}

func (c setCart) Show(done func([]string)) {
	c.editor.Get("cart", func(s set, err error) {
		must(err)
		done(s.Items())
	})
}

// newStore has two copies, and is content with one, so it always answers.
func newStore[V any](p *upon.Process, net upon.Network, by dynamo.Versioning) dynamo.Store[V] {
	return dynamo.New[V](p, net, oracle.EventuallyPerfect(p), dynamo.Config{Quorums: dynamo.Quorums{N: 2, R: 1, W: 1}, Versioning: by})
}

func main() {
	fmt.Println("The cart has a book. Apart, the laptop removes it and adds a cable, and the phone adds a mouse.")
	shop("the last writer wins", func(p *upon.Process, net upon.Network) Cart {
		return listCart{newStore[[]string](p, net, dynamo.LastWriterWins{})}
	})
	shop("the union of siblings", func(p *upon.Process, net upon.Network) Cart {
		return listCart{newStore[[]string](p, net, dynamo.Dots{})}
	})
	shop("an observed-remove set", func(p *upon.Process, net upon.Network) Cart {
		return setCart{dynamo.NewEditor(p, newStore[set](p, net, dynamo.Dots{}))}
	})
}

func shop(how string, build func(*upon.Process, upon.Network) Cart) {
	const laptop, phone = 0, 1
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 2}, build)
	must(err)
	do := func(at upon.ID, request func(Cart)) {
		must(system.Do(at, request))
		must(system.Settle())
	}
	do(laptop, func(c Cart) { c.Add("book") })
	must(system.Partition([]upon.ID{laptop}, []upon.ID{phone}))
	do(phone, func(c Cart) { c.Add("mouse") })
	do(laptop, func(c Cart) { c.Remove("book") })
	do(laptop, func(c Cart) { c.Add("cable") })
	must(system.Heal())
	must(system.Settle())
	do(phone, func(c Cart) { c.Show(func(items []string) { fmt.Printf("%-24s%v\n", how, items) }) })
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
