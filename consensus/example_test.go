package consensus_test

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// firstCrashes has three processes propose a, b and c. P1 then crashes, and all that it has
// sent is lost. It prints what each decides.
func firstCrashes(model sim.Model, build func(*upon.Process, upon.Network, broadcast.Broadcaster) consensus.Consensus[string]) {
	decisions := []string{"-", "-", "-"}
	system, err := sim.New(sim.Config{Model: model, N: 3}, func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		c := build(p, net, broadcast.NewBestEffort(p, net))
		c.OnDecide(func(v string) { decisions[p.Self()] = v })
		return c
	})
	must(err)
	for i, v := range []string{"a", "b", "c"} {
		must(system.Do(upon.ID(i), func(c consensus.Consensus[string]) { c.Propose(v) }))
	}
	must(system.Crash(0))
	for m := range system.InFlight() {
		if m.From == 0 {
			must(system.Lose(m.Number))
		}
	}
	must(system.Settle())
	fmt.Println(decisions)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// P1 decides before it crashes, and the others decide otherwise.
func ExampleHierarchical() {
	firstCrashes(sim.FailStop, func(p *upon.Process, _ upon.Network, beb broadcast.Broadcaster) consensus.Consensus[string] {
		return consensus.NewHierarchical[string](p, beb, oracle.Perfect(p))
	})
	// Output: [a b b]
}

// P1 has no acknowledgement, so it has not decided.
func ExampleUniformHierarchical() {
	firstCrashes(sim.FailStop, func(p *upon.Process, net upon.Network, beb broadcast.Broadcaster) consensus.Consensus[string] {
		detector := oracle.Perfect(p)
		return consensus.NewUniformHierarchical[string](p, net, beb, broadcast.NewLazy(p, beb, detector), detector)
	})
	// Output: [- b b]
}

func ExampleStrong() {
	firstCrashes(sim.FailStop, func(p *upon.Process, _ upon.Network, beb broadcast.Broadcaster) consensus.Consensus[string] {
		return consensus.NewStrong[string](p, beb, oracle.Strong(p))
	})
	// Output: [- b b]
}

func ExampleChandraToueg() {
	firstCrashes(sim.FailNoisy, func(p *upon.Process, net upon.Network, beb broadcast.Broadcaster) consensus.Consensus[string] {
		return consensus.NewChandraToueg[string](p, net, broadcast.NewEager(p, beb), oracle.EventuallyStrong(p))
	})
	// Output: [- b b]
}

// Nobody is told of the crash.
func ExampleBenOr() {
	firstCrashes(sim.FailSilent, func(p *upon.Process, _ upon.Network, beb broadcast.Broadcaster) consensus.Consensus[string] {
		return consensus.NewBenOr[string](p, beb)
	})
	// Output: [- b b]
}

// Each process proposes ten times its rank plus the slot, for three slots.
func ExampleSeries() {
	system, err := sim.New(sim.Config{Model: sim.FailStop, N: 3}, func(p *upon.Process, net upon.Network) *consensus.Series[int] {
		beb, detector := broadcast.NewBestEffort(p, net), oracle.Perfect(p)
		series := consensus.NewSeries(p, "slot", func(scope *upon.Scope) consensus.Instance[int] {
			return consensus.NewHierarchical[int](p, broadcast.Scoped(scope, beb), detector)
		}, beb)
		series.OnDecide(func(d consensus.Decision[int]) {
			if p.Self() == 2 {
				fmt.Println("slot", d.Slot, "has", d.Value)
			}
			if d.Slot < 3 {
				series.Propose(d.Slot+1, 10*p.Self().Rank()+d.Slot+1)
			}
		})
		series.Propose(1, 10*p.Self().Rank()+1)
		return series
	})
	must(err)
	must(system.Settle())
	// Output:
	// slot 1 has 11
	// slot 2 has 12
	// slot 3 has 13
}
