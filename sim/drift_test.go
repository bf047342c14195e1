package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

func TestUnderABoundOnDriftTheOtherClocksFollow(t *testing.T) {
	for drift, want := range map[int]time.Duration{0: 0, 10: 900 * time.Millisecond} {
		model := sim.FailSilent
		model.Drift = drift
		s, err := sim.New(sim.Config{Model: model, N: 2}, func(p *upon.Process, _ upon.Network) *upon.Process {
			p.Mount("sleeper", nil).After(time.Second, func() {})
			return p
		})
		require.NoError(t, err)
		require.NoError(t, s.Timeout(0))
		require.NoError(t, s.Do(1, func(p *upon.Process) { assert.Equal(t, want, p.Now()) }))
	}
}

func TestAOneWayPartitionCutsFromLeftToRight(t *testing.T) {
	heard := map[upon.ID]upon.Group{}
	s, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) upon.Network {
		upon.Deliver(net, func(from upon.ID, _ string) { heard[p.Self()] = heard[p.Self()].Union(upon.GroupOf(from)) })
		for _, q := range p.All() {
			net.Send(q, "hello")
		}
		return net
	})
	require.NoError(t, err)
	require.NoError(t, errors.Join(s.PartitionOneWay([]upon.ID{2}, []upon.ID{0}), s.Settle()))
	assert.Equal(t, map[upon.ID]upon.Group{2: upon.GroupOf(0, 1, 2), 0: upon.GroupOf(0, 1), 1: upon.GroupOf(1)}, heard)
}
