package link_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/link"
	"github.com/upon/upon/sim"
)

// firstIsLost has P1 send a and b to P2. The wire loses the first copy of a, and then
// behaves for 2.5 seconds.
func firstIsLost(build func(*upon.Process, upon.Network) upon.Network) {
	model := sim.Synchronous.WithLinks(sim.FairLossLinks)
	system, err := sim.New(sim.Config{Model: model, N: 2}, func(p *upon.Process, net upon.Network) upon.Network {
		l := build(p, net)
		upon.Deliver(l, func(_ upon.ID, m string) { fmt.Print(m, " ") })
		return l
	})
	must(err)
	must(system.Do(0, func(l upon.Network) {
		l.Send(1, "a")
		l.Send(1, "b")
	}))
	must(system.Lose(1))
	must(system.Wait(2500 * time.Millisecond))
	fmt.Println("in", system.Sent(), "messages")
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Each of two timeouts sends both again.
func ExampleStubborn() {
	firstIsLost(func(p *upon.Process, net upon.Network) upon.Network { return link.NewStubborn(p, net, time.Second) })
	// Output: b a b a b in 6 messages
}

// The same traffic, with the copies filtered out.
func ExamplePerfect() {
	firstIsLost(func(p *upon.Process, net upon.Network) upon.Network {
		return link.NewPerfect(p, link.NewStubborn(p, net, time.Second))
	})
	// Output: b a in 6 messages
}

// Three copies and two acknowledgements, and then silence.
func ExampleAcked() {
	firstIsLost(func(p *upon.Process, net upon.Network) upon.Network { return link.NewAcked(p, net, time.Second) })
	// Output: b a in 5 messages
}

// The greeting is what is lost, and is sent again. Then a and b go together, and one report answers both.
func ExampleWindowed() {
	firstIsLost(func(p *upon.Process, net upon.Network) upon.Network { return link.NewWindowed(p, net, time.Second, 8) })
	// Output: a b in 6 messages
}

// b waits for the second copy of a, at no cost in messages.
func ExampleFIFO() {
	firstIsLost(func(p *upon.Process, net upon.Network) upon.Network {
		return link.NewFIFO(p, link.NewAcked(p, net, time.Second))
	})
	// Output: a b in 5 messages
}
