package raft_test

import (
	"fmt"
	"log"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/sim"
)

// The log outlives its first leader.
func ExampleNew() {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) smr.Log {
		l := raft.New(p, net, smr.Config{})
		say := func(words ...any) {
			if p.Self() == 2 {
				fmt.Println(words...)
			}
		}
		l.OnEpoch(func(e smr.Epoch) { say(e.Leader, "leads") })
		upon.Deliver(l, func(from upon.ID, line string) { say(from, line) })
		return l
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, err := range []error{
		system.Do(0, func(l smr.Log) { l.Broadcast("before") }), system.Settle(), system.Crash(0),
		system.Do(1, func(l smr.Log) { l.Broadcast("after") }), system.Settle(),
	} {
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// P1 leads
	// P1 before
	// P3 leads
	// P2 after
}
