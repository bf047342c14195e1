package dynamo_test

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Two puts that have not seen each other are both kept, until a put that has seen them.
func ExampleNew() {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) dynamo.Store[string] {
		return dynamo.New[string](p, net, oracle.EventuallyPerfect(p), dynamo.Config{})
	})
	must(err)
	do := func(at upon.ID, request func(dynamo.Store[string])) {
		must(system.Do(at, request))
		must(system.Settle())
	}
	var seen dynamo.Context
	get := func(s dynamo.Store[string]) {
		s.Get("drink", func(r dynamo.Result[string], _ error) {
			seen = r.Context
			fmt.Println(r.Values, seen.Clock)
		})
	}
	do(0, func(s dynamo.Store[string]) { s.Put("drink", "tea", dynamo.Context{}, nil) })
	do(1, func(s dynamo.Store[string]) { s.Put("drink", "milk", dynamo.Context{}, nil) })
	do(2, get)
	do(0, func(s dynamo.Store[string]) { s.Put("drink", "tea with milk", seen, nil) })
	do(2, get)
	// Output:
	// [tea milk] [P1:1, P2:1]
	// [tea with milk] [P1:2, P2:1]
}

func ExampleRing() {
	three, four := dynamo.NewRing(upon.GroupOf(0, 1, 2), 256), dynamo.NewRing(upon.GroupOf(0, 1, 2, 3), 256)
	for _, key := range []string{"cart", "wishes"} {
		fmt.Println(slices.Collect(three.Preference(key)), slices.Collect(four.Preference(key)))
	}
	// Output:
	// [P3 P1 P2] [P3 P4 P1 P2]
	// [P2 P3 P1] [P2 P3 P4 P1]
}

// A removal undoes only the additions that it has seen.
func ExampleSet() {
	laptop, phone := dynamo.Actor{Node: 0}, dynamo.Actor{Node: 1}
	cart := dynamo.Set[string]{}.Add(laptop, "book").Add(laptop, "lamp")
	fmt.Println(cart.Remove("book").Remove("lamp").Merge(cart.Add(phone, "lamp")).Items())
	// Output: [lamp]
}

func ExampleEditor() {
	type editor = *dynamo.Editor[dynamo.Counter]
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) editor {
		return dynamo.NewEditor(p, dynamo.New[dynamo.Counter](p, net, oracle.EventuallyPerfect(p), dynamo.Config{}))
	})
	must(err)
	for _, at := range []upon.ID{0, 0, 1} { // all three find 0
		must(system.Do(at, func(e editor) {
			e.Edit("likes", func(c dynamo.Counter, by dynamo.Actor) dynamo.Counter { return c.Add(by, 1) }, nil)
		}))
	}
	must(system.Settle())
	must(system.Do(2, func(e editor) { e.Get("likes", func(c dynamo.Counter, _ error) { fmt.Println(c.Value()) }) }))
	must(system.Settle())
	// Output: 3
}
