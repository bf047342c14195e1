package paxos_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/paxos"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A decision outlives the crash of every process.
func ExampleConsensus() {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) *paxos.Consensus[string] {
		c := paxos.New[string](p, net, oracle.Omega(p), 100*time.Millisecond)
		if p.Self() == 2 {
			c.OnDecide(func(v string) { fmt.Println("P3 decides", v) })
		}
		return c
	})
	must(err)
	must(system.Do(0, func(c *paxos.Consensus[string]) { c.Propose("first") }))
	must(system.Settle())
	for id := range upon.ID(3) {
		must(system.Crash(id))
		must(system.Recover(id))
	}
	must(system.Do(2, func(c *paxos.Consensus[string]) { c.Propose("second") }))
	must(system.Settle())
	// Output:
	// P3 decides first
	// P3 decides first
}

// P1 coordinates, P2 to P4 accept, and P5 only proposes and learns.
func ExampleApart() {
	roles := paxos.Roles{Proposers: upon.GroupOf(0), Acceptors: upon.GroupOf(1, 2, 3), Learners: upon.GroupOf(4)}
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 5}, func(p *upon.Process, net upon.Network) *paxos.Apart[int] {
		c := paxos.NewApart[int](p, net, roles, time.Second)
		c.OnDecide(func(v int) { fmt.Println(p.Self(), "learns", v) })
		return c
	})
	must(err)
	must(system.Do(4, func(c *paxos.Apart[int]) { c.Propose(0) }))
	must(system.Settle())
	fmt.Println(system.Sent(), "messages")
	// Output:
	// P5 learns 0
	// 14 messages
}
