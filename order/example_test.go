package order_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// newestFirst has P1 broadcast a and b, and P2 broadcast c. The network then always brings
// the newest message that its links allow. It prints what each of three processes delivers.
func newestFirst(links sim.Links, build func(*upon.Process, upon.Network, broadcast.Broadcaster) broadcast.Broadcaster) {
	var delivered [3]string
	system, err := sim.New(sim.Config{Model: sim.FailureFree.WithLinks(links), N: 3}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		b := build(p, net, broadcast.NewBestEffort(p, net)) // which is reliable, where nobody crashes
		upon.Deliver(b, func(_ upon.ID, m string) { delivered[p.Self()] += m })
		return b
	})
	must(err)
	for i, m := range []string{"a", "b", "c"} {
		must(system.Do(upon.ID(i/2), func(b broadcast.Broadcaster) { b.Broadcast(m) }))
	}
	for number := system.Sent(); number > 0; number-- {
		if system.Receive(number) == nil {
			number = system.Sent() + 1
		}
	}
	must(system.Settle())
	fmt.Println(delivered)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// b arrives before a, and waits.
func ExampleFIFO() {
	newestFirst(sim.PerfectLinks, func(p *upon.Process, _ upon.Network, rb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewFIFO(p, rb)
	})
	// Output: [cab cab cab]
}

// c is concurrent with the others, so the processes may differ about it.
func ExampleCausal() {
	newestFirst(sim.PerfectLinks, func(p *upon.Process, _ upon.Network, rb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewCausal(p, rb)
	})
	// Output: [abc cab cab]
}

// a and c have time 1, and b has time 2.
func ExampleLamport() {
	newestFirst(sim.FIFOLinks, func(p *upon.Process, _ upon.Network, beb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewLamport(p, beb, time.Millisecond)
	})
	// Output: [acb acb acb]
}

// All agree, on an order that is not FIFO.
func ExampleABCAST() {
	newestFirst(sim.PerfectLinks, func(p *upon.Process, net upon.Network, beb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewABCAST(p, beb, net)
	})
	// Output: [cba cba cba]
}

// The order is that in which the messages reach P3.
func ExampleSequencer() {
	newestFirst(sim.PerfectLinks, func(p *upon.Process, _ upon.Network, rb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewSequencer(p, rb, 2)
	})
	// Output: [cba cba cba]
}

// P1 writes to P3, and then has P2 write to P3 as well. P2's message gets there first.
func ExampleCausalLink() {
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 3}, func(p *upon.Process, net upon.Network) upon.Network {
		cl := order.NewCausalLink(p, net)
		upon.Deliver(cl, func(from upon.ID, m string) {
			if fmt.Println(p.Self(), "delivers", m, "from", from); p.Self() == 1 {
				cl.Send(2, "withdraw")
			}
		})
		return cl
	})
	must(err)
	must(system.Do(0, func(cl upon.Network) {
		cl.Send(2, "deposit")
		cl.Send(1, "paid")
	}))
	for _, number := range []int{2, 3, 1} {
		must(system.Receive(number))
	}
	// Output:
	// P2 delivers paid from P1
	// P3 delivers deposit from P1
	// P3 delivers withdraw from P2
}

// chandraToueg is a series of consensus, whose instances share the links and the broadcast.
func chandraToueg(p *upon.Process, net upon.Network, rb broadcast.Broadcaster) *consensus.Series[order.Batch] {
	detector := oracle.EventuallyStrong(p)
	return consensus.NewSeries(p, "slot", func(scope *upon.Scope) consensus.Instance[order.Batch] {
		return consensus.NewChandraToueg[order.Batch](p, scope.Network(net), broadcast.Scoped(scope, rb), detector)
	}, net, rb)
}

func ExampleByConsensus() {
	newestFirst(sim.PerfectLinks, func(p *upon.Process, net upon.Network, rb broadcast.Broadcaster) broadcast.Broadcaster {
		return order.NewByConsensus(p, rb, chandraToueg(p, net, rb))
	})
	// Output: [cba cba cba]
}

// The sequencer crashes between two messages.
func ExampleFailover() {
	system, err := sim.New(sim.Config{Model: sim.FailStop, N: 3}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		beb := broadcast.NewBestEffort(p, net)
		to := order.NewFailover(p, beb, oracle.Perfect(p), chandraToueg(p, net, broadcast.NewEager(p, beb)))
		upon.Deliver(to, func(_ upon.ID, m string) { fmt.Println(p.Self(), "delivers", m) })
		return to
	})
	must(err)
	must(system.Do(2, func(b broadcast.Broadcaster) { b.Broadcast("a") }))
	must(system.Settle())
	must(system.Crash(0))
	must(system.Do(2, func(b broadcast.Broadcaster) { b.Broadcast("b") }))
	must(system.Settle())
	// Output:
	// P1 delivers a
	// P2 delivers a
	// P3 delivers a
	// P2 delivers b
	// P3 delivers b
}

func ExampleFirstWins() {
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 2}, func(p *upon.Process, net upon.Network) consensus.Consensus[int] {
		c := order.NewFirstWins[int](p, order.NewSequencer(p, broadcast.NewBestEffort(p, net), 0))
		c.OnDecide(func(v int) { fmt.Println(p.Self(), "decides", v) })
		return c
	})
	must(err)
	must(system.Do(1, func(c consensus.Consensus[int]) { c.Propose(20) }))
	must(system.Do(0, func(c consensus.Consensus[int]) { c.Propose(10) }))
	must(system.Settle())
	// Output:
	// P1 decides 20
	// P2 decides 20
}
