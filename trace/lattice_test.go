package trace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

func network(n int) *sim.System[upon.Network] {
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: n, Trace: true}, func(_ *upon.Process, net upon.Network) upon.Network {
		upon.Deliver(net, func(upon.ID, string) {})
		return net
	})
	if err != nil {
		panic(err)
	}
	return system
}

// P1 and P2 each send the other a message, and then each receives one.
func ExampleLattice() {
	system := network(2)
	_ = system.Do(0, func(net upon.Network) { net.Send(1, "a") })
	_ = system.Do(1, func(net upon.Network) { net.Send(0, "b") })
	_ = system.Settle()
	run := system.Trace()
	lattice, _ := run.Lattice()
	for cut := range lattice.All() {
		fmt.Print(cut)
	}
	cut, _ := lattice.Cut(2, 0)
	fmt.Println("\n[2 0] is consistent:", cut.Consistent())

	crossing := func(c trace.Cut) bool { return len(c.InTransit()) == 2 }
	witness, _ := lattice.Possibly(crossing)
	surely, _ := lattice.Definitely(crossing)
	fmt.Println("the messages crossed: possibly at", witness, "and definitely:", surely)
	// Output:
	// [0 0][0 1][1 0][1 1][1 2][2 1][2 2]
	// [2 0] is consistent: false
	// the messages crossed: possibly at [1 1] and definitely: true
}

// P1 has its lamp on for a while, and then P2. No message orders the two, so nobody can tell that they were not on together.
func ExampleCut_Latest() {
	type lamp = *upon.Indication[bool]
	system, _ := sim.New(sim.Config{Model: sim.FailureFree, N: 2, Trace: true, Layers: true}, func(p *upon.Process, _ upon.Network) lamp {
		return upon.NewIndication[bool](p.Mount("lamp", nil), "Switch")
	})
	for at := range upon.ID(2) {
		_ = system.Do(at, func(l lamp) { l.Trigger(true) })
		_ = system.Do(at, func(l lamp) { l.Trigger(false) })
	}
	run := system.Trace()
	lattice, _ := run.Lattice()
	both := func(c trace.Cut) bool {
		return c.Latest(0, "lamp.Switch") == true && c.Latest(1, "lamp.Switch") == true
	}
	fmt.Println(lattice.Possibly(both))
	fmt.Println(lattice.Definitely(both))
	// Output:
	// [1 1] <nil>
	// false <nil>
}

func TestARunWithoutATraceHasNoLattice(t *testing.T) {
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 2}, func(*upon.Process, upon.Network) int { return 0 })
	require.NoError(t, err)
	run := system.Trace()
	_, err = run.Lattice()
	assert.ErrorContains(t, err, "set Trace")
}

// consistent goes by the definition. A duplicate is not sent, so the run has none.
func consistent(c trace.Cut) bool {
	sent, received := map[int]bool{}, []int{}
	for p := range upon.ID(len(c.Steps)) {
		for e := range c.Events(p) {
			if sent[e.Message] = sent[e.Message] || e.Kind == trace.Send; e.Kind == trace.Receive {
				received = append(received, e.Message)
			}
		}
	}
	return !slices.ContainsFunc(received, func(number int) bool { return !sent[number] })
}

// everyCut gives them in lexical order, consistent or not.
func everyCut(t *testing.T, l *trace.Lattice, first ...int) (all []trace.Cut) {
	t.Helper()
	whole := l.Whole().Steps
	if len(first) == len(whole) {
		cut, err := l.Cut(first...)
		require.NoError(t, err)
		return []trace.Cut{cut}
	}
	for count := range whole[len(first)] + 1 {
		all = append(all, everyCut(t, l, append(first, count)...)...)
	}
	return all
}

// avoidable tries every order of the steps that are left.
func avoidable(l *trace.Lattice, at clock.Vector, holds func(trace.Cut) bool) bool {
	cut, err := l.Cut(at...)
	if err != nil || !consistent(cut) || holds(cut) {
		return false
	}
	for p := range upon.ID(len(at)) {
		if avoidable(l, at.Tick(p), holds) {
			return true
		}
	}
	return l.Whole().Steps.LessEq(at)
}

func TestALatticeGoesByTheDefinitions(t *testing.T) {
	verdicts := map[[2]bool]int{}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		n := 1 + r.IntN(3)
		system := network(n)
		require.NoError(t, system.Storm(r, sim.Workload{Requests: 1 + r.IntN(4), Make: func(int) {
			_ = system.Do(upon.ID(r.IntN(n)), func(net upon.Network) { net.Send(upon.ID(r.IntN(n)), "m") })
		}}))
		run := system.Trace()
		l, err := run.Lattice()
		require.NoError(t, err)
		want := slices.DeleteFunc(everyCut(t, l), func(c trace.Cut) bool {
			assert.Equal(t, consistent(c), c.Consistent())
			return !consistent(c)
		})
		require.True(t, slices.EqualFunc(want, slices.Collect(l.All()), func(a, b trace.Cut) bool { return slices.Equal(a.Steps, b.Steps) }), "seed %d", seed)

		busy := func(c trace.Cut) bool { return len(c.InTransit()) == 2 }
		witness, err := l.Possibly(busy)
		require.NoError(t, err)
		surely, err := l.Definitely(busy)
		require.NoError(t, err)
		assert.Equal(t, []bool{slices.ContainsFunc(want, busy), !avoidable(l, clock.NewVector(n), busy)}, []bool{witness != nil, surely}, "seed %d", seed)
		verdicts[[2]bool{witness != nil, surely}]++
	}
	assert.Len(t, verdicts, 3, "never, possibly and definitely")
}

func TestALatticeHasLimits(t *testing.T) {
	system := network(30)
	for at := range upon.ID(30) {
		require.NoError(t, system.Do(at, func(upon.Network) {}))
	}
	run := system.Trace()
	l, _ := run.Lattice()
	never := func(trace.Cut) bool { return false }
	l.Limit = 1000
	_, err := l.Possibly(never)
	assert.ErrorContains(t, err, "more than 1000 consistent cuts")
	_, err = l.Definitely(never)
	assert.ErrorContains(t, err, "more than 1000 consistent cuts")
	_, err = l.Cut(1, 2)
	assert.ErrorContains(t, err, "is no cut")
}
