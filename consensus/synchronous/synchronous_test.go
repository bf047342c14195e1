package synchronous_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/synchronous"
	"github.com/upon/upon/consensus/synchronous/synchronoustest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func TestAConstructorRefusesWhatItCannotBear(t *testing.T) {
	king := func(p *upon.Process, net upon.Network, f int) {
		synchronous.NewPhaseKing(p, oracle.LockStep(p, net), f, 0)
	}
	eig := func(p *upon.Process, net upon.Network, f int) { synchronous.NewEIG(p, oracle.LockStep(p, net), f, 0) }
	bracha := func(p *upon.Process, net upon.Network, f int) {
		broadcast.NewBracha(p, broadcast.NewBestEffort(p, net), f)
	}
	start := func(model sim.Model, build func(*upon.Process, upon.Network, int), n, f int) error {
		_, err := sim.New(sim.Config{Model: model, N: n}, func(p *upon.Process, net upon.Network) int {
			build(p, net, f)
			return 0
		})
		return err
	}
	overreaching := sim.Byzantine
	overreaching.Overreach = true
	for i, build := range []func(*upon.Process, upon.Network, int){king, eig, bracha} {
		for f := 1; f <= 3; f++ {
			most := f * []int{4, 3, 3}[i]
			breach, is := errors.AsType[*upon.Breach](start(sim.Byzantine, build, most, f))
			require.True(t, is)
			assert.Equal(t, upon.Refused, breach.Kind)
			assert.NoError(t, start(sim.Byzantine, build, most+1, f))
			assert.NoError(t, start(overreaching, build, most, f))
		}
		assert.ErrorContains(t, start(overreaching, build, 5, -1), "tolerate -1 faults")
	}
	assert.ErrorContains(t, start(sim.Byzantine, eig, 100, 33), "more than 65536 leaves")
}

// The specification of Byzantine agreement has two values, but these algorithms take any.
func TestLiarsAreBorneAmongManyValues(t *testing.T) {
	many := synchronoustest.Byzantine
	many.Requests, many.Workload = synchronoustest.Consensus.Requests, synchronoustest.Consensus.Workload
	check.Random(t, many, sim.Byzantine.WithCrashes(sim.UnderAQuarter), func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		return synchronous.NewPhaseKing(p, oracle.LockStep(p, net), sim.Tolerated(p), "")
	}, check.Processes(5, 9), check.Schedules(1000))
	check.Random(t, many, sim.Byzantine, func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		return synchronous.NewEIG(p, oracle.LockStep(p, net), sim.Tolerated(p), "")
	}, check.Processes(4, 7), check.Schedules(500))
}

func TestRules(t *testing.T) {
	assert.Equal(t, []int{7, -1}, []int{synchronous.Default(-1)([]int{7, 7}), synchronous.Default(-1)([]int{7, 8})})
	assert.Equal(t, []int{2, 3}, []int{synchronous.Commonest([]int{3, 2, 1, 2}), synchronous.Commonest([]int{3, 2, 2, 3})})
}
