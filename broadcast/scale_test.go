package broadcast_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// spread runs so many broadcasts, one after the other, and gives how many each reached.
func spread(t *testing.T, n, broadcasts int, build builder) (*sim.System[broadcast.Broadcaster], []int) {
	t.Helper()
	reached := make([]int, broadcasts)
	system, err := sim.New(sim.Config{Model: sim.FailStop, N: n}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		b := build(p, net)
		upon.Deliver(b, func(_ upon.ID, i int) { reached[i]++ })
		return b
	})
	require.NoError(t, err)
	for i := range broadcasts {
		require.NoError(t, system.Do(upon.ID(n/3), func(b broadcast.Broadcaster) { b.Broadcast(i) }))
		require.NoError(t, system.Settle())
	}
	return system, reached
}

// With -v this prints the table of reach against fan-out.
func TestGossipReachesTheShareThatTheoryGives(t *testing.T) {
	const broadcasts = 100
	for _, n := range []int{30, 100, 1000} {
		for _, fanout := range []int{2, 3, 4, 5, 7, 10} {
			system, reached := spread(t, n, broadcasts, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
				return broadcast.NewGossip(p, net, fanout)
			})
			total, complete, theory := 0, 0, 1.0
			for _, count := range reached {
				if total += count; count == n {
					complete++
				}
			}
			for range 100 {
				theory = 1 - math.Exp(-float64(fanout)*theory)
			}
			share := float64(total) / float64(broadcasts*n)
			t.Logf("n=%-4d fanout=%-2d reach %6.2f%% (theory %6.2f%%), all reached in %3d%% of runs", n, fanout, 100*share, 100*theory, complete)
			assert.InDelta(t, theory, share, 0.005+1.5/float64(n), "n=%d, fanout=%d", n, fanout)
			assert.Equal(t, fanout*total, system.Sent())
		}
	}
}

func TestNoProcessOfATreeGetsMoreAcknowledgementsThanItHasChildren(t *testing.T) {
	for _, n := range []int{1, 2, 10, 1000} {
		for _, arity := range []int{1, 2, 5} {
			system, reached := spread(t, n, 1, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
				return broadcast.NewAckTree(p, net, oracle.Perfect(p), arity)
			})
			assert.Equal(t, []int{n}, reached)
			assert.Equal(t, 2*(n-1), system.Sent())
			for id := range upon.ID(n) {
				_, received := system.Traffic(id)
				require.LessOrEqual(t, received, 1+arity, "the message, and the acknowledgements")
			}
		}
	}
}
