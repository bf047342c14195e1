package synchronous_test

import (
	"fmt"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/synchronous"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// run has each process propose, makes some faults, and prints the decisions with their rounds.
func run[V any](model sim.Model, inputs []V, faults func(*sim.World), build func(*upon.Process, round.Runner) consensus.Consensus[V]) {
	var system *sim.System[consensus.Consensus[V]]
	var decisions []string
	system, err := sim.New(sim.Config{Model: model, N: len(inputs)}, func(p *upon.Process, net upon.Network) consensus.Consensus[V] {
		c := build(p, oracle.LockStep(p, net))
		c.OnDecide(func(v V) {
			r, _ := system.Round()
			decisions = append(decisions, fmt.Sprintf("%v %v@%d", p.Self(), v, r))
		})
		return c
	})
	must(err)
	for i, v := range inputs {
		must(system.Do(upon.ID(i), func(c consensus.Consensus[V]) { c.Propose(v) }))
	}
	faults(&system.World)
	must(system.Settle())
	fmt.Println(strings.Join(decisions, ", "))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// firstReachesSecond crashes P1 in round 1, with only its message for P2 sent.
func firstReachesSecond(w *sim.World) {
	must(w.BeginRound(1))
	must(w.Crash(0))
	for m := range w.InFlight() {
		if m.From == 0 && m.To != 1 {
			must(w.Lose(m.Number))
		}
	}
}

// firstIsSilent makes a liar of P1, which then says nothing at all.
func firstIsSilent(w *sim.World) { must(w.Turn(0)) }

func ExampleFloodSet() {
	run(sim.LockStep, []int{1, 5, 7}, firstReachesSecond, func(p *upon.Process, rounds round.Runner) consensus.Consensus[int] {
		return synchronous.NewFloodSet(p, rounds, 1, synchronous.Minimum[int])
	})
	// Output: P2 1@2, P3 1@2
}

// The rule may be any function of the values: here, their mean.
func ExampleDeltaFloodSet() {
	mean := func(values []float64) (sum float64) {
		for _, v := range values {
			sum += v
		}
		return sum / float64(len(values))
	}
	run(sim.LockStep, []float64{20, 20, 23}, firstReachesSecond, func(p *upon.Process, rounds round.Runner) consensus.Consensus[float64] {
		return synchronous.NewDeltaFloodSet(p, rounds, 1, mean)
	})
	// Output: P2 21@2, P3 21@2
}

func ExampleRotating() {
	run(sim.LockStep, []string{"a", "b", "c"}, firstReachesSecond, func(p *upon.Process, rounds round.Runner) consensus.Consensus[string] {
		return synchronous.NewRotating[string](p, rounds, 1)
	})
	// Output: P2 a@2, P3 a@2
}

// It bears four crashes, which would take FloodSet five rounds.
func ExampleEarlyStopping() {
	run(sim.LockStep, []int{1, 2, 3, 4, 5}, firstReachesSecond, func(p *upon.Process, rounds round.Runner) consensus.Consensus[int] {
		return synchronous.NewEarlyStopping[int](p, rounds, 4)
	})
	// Output: P2 1@2, P3 1@3, P4 1@3, P5 1@3
}

func ExamplePhaseKing() {
	run(sim.Byzantine, []string{"", "go", "go", "go", "go"}, firstIsSilent, func(p *upon.Process, rounds round.Runner) consensus.Consensus[string] {
		return synchronous.NewPhaseKing(p, rounds, 1, "stay")
	})
	// Output: P2 go@4, P3 go@4, P4 go@4, P5 go@4
}

// With no majority among the inputs, all fall back.
func ExampleEIG() {
	run(sim.Byzantine, []string{"", "north", "north", "south"}, firstIsSilent, func(p *upon.Process, rounds round.Runner) consensus.Consensus[string] {
		return synchronous.NewEIG(p, rounds, 1, "stay")
	})
	// Output: P2 stay@2, P3 stay@2, P4 stay@2
}

// Nothing is lost, so both attack, whatever the key.
func ExampleRandomAttack() {
	run(sim.LockStep, []bool{true, true}, func(*sim.World) {}, func(p *upon.Process, rounds round.Runner) consensus.Consensus[bool] {
		return synchronous.NewRandomAttack(p, rounds, 10)
	})
	// Output: P1 true@10, P2 true@10
}
