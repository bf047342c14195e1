package election_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// succession has P1 call an election among four, if it can, and then crashes the winner.
func succession(model sim.Model, build func(*upon.Process, upon.Network) election.Leader) {
	leaders := make([]upon.ID, 4)
	system, err := sim.New(sim.Config{Model: model, N: 4}, func(p *upon.Process, net upon.Network) election.Leader {
		le := build(p, net)
		le.OnElect(func(leader upon.ID) { leaders[p.Self()] = leader })
		return le
	})
	must(err)
	must(system.Do(0, func(le election.Leader) {
		if called, ok := le.(election.Election); ok {
			called.Start()
		}
	}))
	must(system.Settle())
	fmt.Println(leaders, "after", system.Sent(), "messages")
	must(system.Crash(3))
	must(system.Settle())
	fmt.Println(leaders[:3])
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleMonarchical() {
	succession(sim.FailStop, func(p *upon.Process, _ upon.Network) election.Leader {
		return election.NewMonarchical(p, oracle.Perfect(p))
	})
	// Output:
	// [P4 P4 P4 P4] after 0 messages
	// [P3 P3 P3]
}

// The ring is P2, P1, P4, P3, so the call of P1 meets the highest at once.
func ExampleChangRoberts() {
	succession(sim.FailStop, func(p *upon.Process, net upon.Network) election.Leader {
		return election.NewChangRoberts(p, net, election.NewClosingRing(p, []upon.ID{1, 0, 3, 2}, oracle.Perfect(p)))
	})
	// Output:
	// [P4 P4 P4 P4] after 9 messages
	// [P3 P3 P3]
}

func ExampleBully() {
	succession(sim.Synchronous, func(p *upon.Process, net upon.Network) election.Leader {
		return election.NewBully(p, net, oracle.Perfect(p), 10*time.Millisecond)
	})
	// Output:
	// [P4 P4 P4 P4] after 16 messages
	// [P3 P3 P3]
}
