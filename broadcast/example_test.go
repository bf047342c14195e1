package broadcast_test

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// halfway has P1 broadcast among three, and crash having reached only P2.
func halfway(model sim.Model, build func(*upon.Process, upon.Network) broadcast.Broadcaster) {
	system, err := sim.New(sim.Config{Model: model, N: 3}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		b := build(p, net)
		upon.Deliver(b, func(from upon.ID, m string) { fmt.Println(p.Self(), "delivers", m, "from", from) })
		return b
	})
	must(err)
	must(system.Do(0, func(b broadcast.Broadcaster) { b.Broadcast("hello") }))
	must(system.Crash(0))
	for m := range system.Between(0, 2) {
		must(system.Lose(m.Number))
	}
	must(system.Settle())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// P3 is left out.
func ExampleBestEffort() {
	halfway(sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewBestEffort(p, net)
	})
	// Output:
	// P2 delivers hello from P1
}

// P2 relays because P1 has crashed.
func ExampleLazy() {
	halfway(sim.FailStop, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewLazy(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p))
	})
	// Output:
	// P2 delivers hello from P1
	// P3 delivers hello from P1
}

// P2 relays in case P1 has crashed.
func ExampleEager() {
	halfway(sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
	})
	// Output:
	// P2 delivers hello from P1
	// P3 delivers hello from P1
}

// P2 holds the message back until P3, the other live process, has relayed it.
func ExampleAllAck() {
	halfway(sim.FailStop, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewAllAck(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p))
	})
	// Output:
	// P2 delivers hello from P1
	// P3 delivers hello from P1
}

// P1's copy and its own relay are a majority for P2. P3 counts the two relays.
func ExampleMajorityAck() {
	halfway(sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewMajorityAck(p, broadcast.NewBestEffort(p, net))
	})
	// Output:
	// P2 delivers hello from P1
	// P3 delivers hello from P1
}

// Each of 1,000 processes tells three others, and most are reached.
func ExampleGossip() {
	reached := 0
	system, err := sim.New(sim.Config{Model: sim.FailSilent, N: 1000}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		pb := broadcast.NewGossip(p, net, 3)
		upon.Deliver(pb, func(upon.ID, string) { reached++ })
		return pb
	})
	must(err)
	must(system.Do(0, func(b broadcast.Broadcaster) { b.Broadcast("hello") }))
	must(system.Settle())
	fmt.Println(reached > 900, system.Sent() == 3*reached)
	// Output: true true
}

// P1's children are P2 and P3. P2 is dead, so P1 adopts P4 and P5.
func ExampleAckTree() {
	system, err := sim.New(sim.Config{Model: sim.FailStop, N: 5}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		tree := broadcast.NewAckTree(p, net, oracle.Perfect(p), 2)
		upon.Deliver(tree, func(_ upon.ID, m string) { fmt.Println(p.Self(), "delivers", m) })
		tree.OnConfirm(func(m any) { fmt.Println(p.Self(), "knows that all have", m) })
		return tree
	})
	must(err)
	must(system.Crash(1))
	must(system.Do(0, func(b broadcast.Broadcaster) { b.Broadcast("hello") }))
	must(system.Settle())
	// Output:
	// P1 delivers hello
	// P3 delivers hello
	// P4 delivers hello
	// P5 delivers hello
	// P1 knows that all have hello
}

// The fourth process turns liar, and falls silent.
func ExampleBracha() {
	system, err := sim.New(sim.Config{Model: sim.FailArbitrary, N: 4}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		rb := broadcast.NewBracha(p, broadcast.NewBestEffort(p, net), 1)
		upon.Deliver(rb, func(from upon.ID, m string) { fmt.Println(p.Self(), "delivers", m, "from", from) })
		return rb
	})
	if err != nil || system.Turn(3) != nil || system.Do(0, func(rb broadcast.Broadcaster) { rb.Broadcast("m") }) != nil || system.Settle() != nil {
		panic(system.Err())
	}
	// Output:
	// P1 delivers m from P1
	// P2 delivers m from P1
	// P3 delivers m from P1
}
