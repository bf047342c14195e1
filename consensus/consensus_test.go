package consensus_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/trace"
)

// mute is a link that never sends a nack.
type mute struct{ upon.Network }

func (l mute) Send(to upon.ID, m any) {
	if trace.Names(nil).Describe(m).Text != "nack" {
		l.Network.Send(to, m)
	}
}

func TestChandraTouegWithoutNacksDoesNotTerminate(t *testing.T) {
	report, err := check.RandomReport(consensustest.Uniform, sim.FailNoisy, func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		return consensus.NewChandraToueg[string](p, mute{net}, broadcast.NewEager(p, broadcast.NewBestEffort(p, net)), oracle.EventuallyStrong(p))
	}, check.FailFast())
	require.NoError(t, err)
	require.Equal(t, check.Violated, report.Verdict)
	assert.Equal(t, "termination", report.Counterexamples()[0].Property.Name)
}

func TestTwoAlgorithmsShareTheirLowerModules(t *testing.T) {
	decisions := 0
	err := settled(sim.New(sim.Config{Model: sim.FailStop, N: 3}, func(p *upon.Process, net upon.Network) int {
		beb, detector := broadcast.NewBestEffort(p, net), oracle.Perfect(p)
		rb := broadcast.NewEager(p, beb)
		for i, c := range []consensus.Consensus[int]{
			consensus.NewHierarchical[int](p, beb, detector), consensus.NewUniformHierarchical[int](p, net, beb, rb, detector),
			consensus.NewChandraToueg[int](p, net, rb, oracle.Strong(p)), consensus.NewBenOr[int](p, beb),
		} {
			c.OnDecide(func(v int) {
				assert.Equal(t, i, v)
				decisions++
			})
			c.Propose(i)
		}
		return 0
	}))
	require.NoError(t, err)
	assert.Equal(t, 12, decisions)
}

func settled[M any](system *sim.System[M], err error) error {
	if err != nil {
		return err
	}
	return system.Settle()
}

func TestBenOrDecidesAValueThatIsNotEqualToItself(t *testing.T) {
	decisions := 0
	err := settled(sim.New(sim.Config{Model: sim.FailSilent, N: 3, Budget: 100_000}, func(p *upon.Process, net upon.Network) int {
		c := consensus.NewBenOr[float64](p, broadcast.NewBestEffort(p, net))
		c.OnDecide(func(float64) { decisions++ })
		c.Propose(math.NaN())
		return 0
	}))
	require.NoError(t, err)
	assert.Equal(t, 3, decisions)
}
