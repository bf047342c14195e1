package paxos_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/consensus/paxos"
	"github.com/upon/upon/sim"
)

func TestThePartsAreSafeWithoutALeader(t *testing.T) {
	check.Random(t, consensustest.Uniform, sim.FailRecovery, func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		all := upon.GroupOf(p.All()...)
		return paxos.NewApart[string](p, net, paxos.Roles{Proposers: all, Acceptors: all, Learners: all}, time.Second)
	}, check.Properties("validity", "integrity", "uniform-agreement"), check.Schedules(3000))
}

// Every message arrives and nobody crashes, but each 1A comes just before the other's 2A.
func TestADuelCanGoOnForEver(t *testing.T) {
	const ballots = 1000
	roles := paxos.Roles{Proposers: upon.GroupOf(0, 1), Acceptors: upon.GroupOf(2, 3, 4), Learners: upon.GroupOf(0, 1)}
	var decisions []int
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 5}, func(p *upon.Process, net upon.Network) *paxos.Proposer[int] {
		paxos.NewLearner[int](p, net).OnDecide(func(v int) { decisions = append(decisions, v) })
		if roles.Acceptors.Has(p.Self()) {
			paxos.NewAcceptor[int](p, net)
			return nil
		}
		return paxos.NewProposer[int](p, net, roles)
	})
	require.NoError(t, err)
	bring := func(from func(upon.ID) bool) {
		for m := range system.InFlight() {
			if from(m.From) {
				require.NoError(t, system.Receive(m.Number))
			}
		}
	}
	for k := 1; k <= ballots; k++ {
		next := upon.ID((k - 1) % 2)
		require.NoError(t, system.Do(next, func(c *paxos.Proposer[int]) { c.Propose(k) }))
		bring(func(id upon.ID) bool { return id == next })   // its 1A
		bring(func(id upon.ID) bool { return id == 1-next }) // the other's 2A
		bring(roles.Acceptors.Has)
	}
	assert.Equal(t, 9*ballots, system.Sent(), "no acceptor has sent a 2B")
	assert.Empty(t, decisions)

	require.NoError(t, system.Settle())
	assert.Equal(t, []int{ballots, ballots}, decisions, "left alone, the last ballot succeeds")
}
