package election_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/election"
	"github.com/upon/upon/election/electiontest"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func ranks(n int) []upon.ID {
	all := make([]upon.ID, n)
	for i := range all {
		all[i] = upon.ID(i)
	}
	return all
}

// cost has some processes call an election before any message arrives, and sees that all elect the highest.
// Under synchrony the delays are random.
func cost(t require.TestingT, model sim.Model, n int, initiators []upon.ID, build func(*upon.Process, upon.Network) election.Election) int {
	var elected upon.Group
	system, err := sim.New(sim.Config{Model: model, N: n}, func(p *upon.Process, net upon.Network) election.Election {
		le := build(p, net)
		le.OnElect(func(leader upon.ID) {
			assert.Equal(t, n, leader.Rank())
			elected.Add(p.Self())
		})
		return le
	})
	require.NoError(t, err)
	for _, at := range initiators {
		require.NoError(t, system.Do(at, election.Election.Start))
	}
	require.NoError(t, system.SettleWith(sim.Calm{Within: model.MaxDelay}))
	require.Equal(t, n, elected.Len())
	return system.Sent()
}

func onRing(t require.TestingT, order, initiators []upon.ID) int {
	return cost(t, sim.FailureFree, len(order), initiators, func(p *upon.Process, net upon.Network) election.Election {
		return election.NewChangRoberts(p, net, election.NewRing(p, order))
	})
}

func TestCosts(t *testing.T) {
	bully := func(p *upon.Process, net upon.Network) election.Election {
		return election.NewBully(p, net, oracle.Perfect(p), 10*time.Millisecond)
	}
	for _, n := range []int{1, 2, 3, 4, 5, 8, 13, 30, 100} {
		rising, falling := ranks(n), ranks(n)
		slices.Reverse(falling)
		assert.Equal(t, 2*n-1+n, onRing(t, rising, rising[:1]), n)
		assert.Equal(t, n+n, onRing(t, rising, falling[:1]), n)
		assert.Equal(t, n*(n+1)/2+n, onRing(t, falling, rising), n)
		assert.Equal(t, 2*n-1+n, onRing(t, rising, rising), n)

		assert.Equal(t, n, cost(t, sim.Synchronous, n, falling[:1], bully), n)
		assert.LessOrEqual(t, cost(t, sim.Synchronous, n, rising[:1], bully), n*n, n)
		assert.LessOrEqual(t, cost(t, sim.Synchronous, n, rising, bully), n*n, n)
	}
}

func TestAnyRingAndAnyInitiatorsStayWithinTheBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 12).Draw(t, "n")
		order := rapid.Permutation(ranks(n)).Draw(t, "order")
		initiators := rapid.Permutation(ranks(n)).Draw(t, "initiators")[:rapid.IntRange(1, n).Draw(t, "how many")]
		assert.LessOrEqual(t, onRing(t, order, initiators), max(n*(n+1)/2, 2*n-1)+n)
		assert.LessOrEqual(t, onRing(t, order, initiators[:1]), 2*n-1+n)
	})
}

func TestAFixedRingNeedsNoDetector(t *testing.T) {
	model := sim.FailureFree
	model.Detectors = 0
	check.Random(t, electiontest.Repeated.Promising("election", electiontest.Highest), model, func(p *upon.Process, net upon.Network) election.Election {
		return election.NewChangRoberts(p, net, election.NewRing(p, p.All()))
	})
}

func TestARingHasEachProcessOnce(t *testing.T) {
	for _, order := range [][]upon.ID{{0}, {0, 0}, {1, 2}} {
		_, err := sim.New(sim.Config{N: 2}, func(p *upon.Process, _ upon.Network) *election.Ring { return election.NewRing(p, order) })
		assert.ErrorContains(t, err, "Name each process exactly once")
	}
}
