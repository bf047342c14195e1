// Command cap shows the choice that a partition forces. An account has 100, the bank's two branches cannot reach each
// other, and each is asked for 80. On an atomic register both refuse. On Dynamo both pay, and the account is overdrawn.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/register"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// Account is one branch's way to the account.
type Account interface {
	// Read gives the balance, and a way to add to it.
	Read(done func(balance int64, add func(amount int64)))
}

// consistent keeps the balance in a register. That is safe while one client comes at a time: to
// read and write as one step would take consensus.
type consistent struct{ register.Registers[int64] }

func (a consistent) Read(done func(int64, func(int64))) {
	a.Registers.Read("account", func(balance int64, _ bool) {
		done(balance, func(amount int64) { a.Write("account", balance+amount, nil) })
	})
}

// available keeps it in a counter, so no payment is lost, whatever else goes wrong.
type available struct{ *dynamo.Editor[dynamo.Counter] }

func (a available) Read(done func(int64, func(int64))) {
	a.Get("account", func(c dynamo.Counter, err error) {
		must(err)
		done(c.Value(), func(amount int64) {
			a.Edit("account", func(c dynamo.Counter, by dynamo.Actor) dynamo.Counter { return c.Add(by, amount) }, nil)
		})
	})
}

// Branch is the same on either.
type Branch struct {
	Account
	module *upon.Module
	name   string
}

// Withdraw pays if the balance allows, and refuses if it cannot find out within a second.
func (b Branch) Withdraw(amount int64) {
	late := false
	timer := b.module.After(time.Second, func() {
		late = true
		fmt.Printf("  %s refuses: it cannot read the balance\n", b.name)
	})
	b.Read(func(balance int64, add func(int64)) {
		switch timer.Stop(); {
		case late:
		case balance < amount:
			fmt.Printf("  %s refuses: it reads %d\n", b.name, balance)
		default:
			add(-amount)
			fmt.Printf("  %s pays %d, and shows %d\n", b.name, amount, balance-amount)
		}
	})
}

func main() {
	fmt.Println("On an atomic register:")
	day(func(p *upon.Process, net upon.Network) Account {
		return consistent{register.NewABD[int64](p, net, 100*time.Millisecond)}
	})
	fmt.Println("On Dynamo:")
	day(func(p *upon.Process, net upon.Network) Account {
		config := dynamo.Config{Quorums: dynamo.Quorums{N: 2, R: 1, W: 1}}
		return available{dynamo.NewEditor(p, dynamo.New[dynamo.Counter](p, net, oracle.EventuallyPerfect(p), config))}
	})
}

func day(account func(*upon.Process, upon.Network) Account) {
	const north, south = 0, 1
	bank, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 2}, func(p *upon.Process, net upon.Network) Branch {
		return Branch{account(p, net), p.Mount("branch", nil), []string{"North", "South"}[p.Self()]}
	})
	must(err)
	do := func(at upon.ID, request func(Branch)) {
		must(bank.Do(at, request))
		must(bank.Settle())
	}
	do(north, func(b Branch) { b.Read(func(_ int64, add func(int64)) { add(100) }) })
	must(bank.Partition([]upon.ID{north}, []upon.ID{south}))
	do(north, func(b Branch) { b.Withdraw(80) })
	do(south, func(b Branch) { b.Withdraw(80) })
	must(bank.Heal())
	must(bank.Settle())
	do(south, func(b Branch) {
		b.Read(func(balance int64, _ func(int64)) {
			fmt.Printf("  once the line is back, the balance is %d\n", balance)
		})
	})
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
