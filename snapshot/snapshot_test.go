package snapshot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
	"github.com/upon/upon/snapshot/snapshottest"
	"github.com/upon/upon/trace"
)

// scattered has a ring through every third process, or else every one, and some chords.
func scattered(n int, from, to upon.ID) bool {
	stride := 3
	if n%3 == 0 {
		stride = n - 1
	}
	return int(to) == (int(from)+stride)%n || (5*from+3*to)%7 == 0
}

func TestAnyStronglyConnectedTopologyWillDo(t *testing.T) {
	check.Random(t, snapshottest.On(scattered), fifo, func(p *upon.Process, net upon.Network) *snapshottest.Probe {
		return snapshottest.New(p, snapshot.NewChandyLamport[int](p, net, scattered))
	}, check.Processes(1, 10), check.Schedules(1500))
}

func TestMessagesOfASnapshotKeepToTheChannels(t *testing.T) {
	for _, n := range []int{1, 2, 3, 7, 30, 100} {
		for i, topology := range []snapshot.Topology{snapshot.Complete, snapshot.Star, snapshot.Ring} {
			taken := 0
			system, err := sim.New(sim.Config{Model: fifo, N: n, Trace: true}, func(p *upon.Process, net upon.Network) snapshot.Snapshotter[int] {
				s := snapshot.NewChandyLamport[int](p, net, topology)
				s.OnRecord(p.Self().Rank)
				s.OnSnapshot(func(g snapshot.Global[int]) { taken += g.States[n-1] })
				return s
			})
			require.NoError(t, err)
			require.NoError(t, system.Do(0, snapshot.Snapshotter[int].Take))
			require.NoError(t, system.Settle())
			markers, hops := []int{n * n, n + 2*(n-1), n + n*min(n-1, 1)}[i], []int{n - 1, n - 1, n * (n - 1) / 2}[i]
			assert.Equal(t, []int{markers + hops, n}, []int{system.Sent(), taken}, "topology %d among %d", i, n)
			for _, e := range system.Trace().Events {
				require.True(t, e.Kind != trace.Send || topology.Has(n, e.At, e.Peer))
			}
		}
	}
}

func TestMessagesOfADetection(t *testing.T) {
	for _, n := range []int{1, 2, 5, 100} {
		found, oneSnapshot := 0, n*n+n-1
		resting, err := sim.New(sim.Config{Model: fifo, N: n}, func(p *upon.Process, net upon.Network) int {
			td := snapshot.NewTermination(p, snapshot.NewChandyLamport[bool](p, net, snapshot.Complete), 0, time.Second)
			td.OnTerminate(func() { found++ })
			td.Rest()
			return 0
		})
		require.NoError(t, err)
		require.NoError(t, resting.Settle())
		circle, err := sim.New(sim.Config{Model: fifo, N: n}, func(p *upon.Process, net upon.Network) int {
			dd := snapshot.NewDeadlock(p, snapshot.NewChandyLamport[upon.Group](p, net, snapshot.Complete), 0, time.Second)
			dd.OnDeadlock(func(stuck upon.Group) { found += stuck.Len() })
			dd.Await(upon.ID(p.Self().Rank() % n))
			return 0
		})
		require.NoError(t, err)
		require.NoError(t, circle.Settle())
		assert.Equal(t, []int{oneSnapshot, n + oneSnapshot, 1 + n}, []int{resting.Sent(), circle.Sent(), found}, n)
	}
}

func TestMisuseIsNamed(t *testing.T) {
	for want, misuse := range map[string]func(*upon.Process, upon.Network){
		"has no path to P1": func(p *upon.Process, net upon.Network) {
			snapshot.NewChandyLamport[int](p, net, func(_ int, from, to upon.ID) bool { return from < to })
		},
		"sent to P3, to which it has no channel": func(p *upon.Process, net upon.Network) {
			snapshot.NewChandyLamport[int](p, net, snapshot.Ring).Send(2, "m")
		},
		"has no state to record": func(p *upon.Process, net upon.Network) { snapshot.NewChandyLamport[int](p, net, snapshot.Ring).Take() },
		"sent a message while it was passive": func(p *upon.Process, net upon.Network) {
			td := snapshot.NewTermination(p, snapshot.NewChandyLamport[bool](p, net, snapshot.Complete), 0, time.Second)
			td.Rest()
			td.Send(1, "m")
		},
		"has the monitor ID(3), in a system of 3": func(p *upon.Process, net upon.Network) {
			snapshot.NewTermination(p, snapshot.NewChandyLamport[bool](p, net, snapshot.Complete), 3, time.Second)
		},
		"is to take a snapshot every 0s": func(p *upon.Process, net upon.Network) {
			snapshot.NewDeadlock(p, snapshot.NewChandyLamport[upon.Group](p, net, snapshot.Complete), 0, 0)
		},
		"answered P2, while it was blocked or was not awaited": func(p *upon.Process, net upon.Network) {
			snapshot.NewDeadlock(p, snapshot.NewChandyLamport[upon.Group](p, net, snapshot.Complete), 0, time.Second).Answer(1)
		},
	} {
		_, err := sim.New(sim.Config{Model: fifo, N: 3}, func(p *upon.Process, net upon.Network) int {
			misuse(p, net)
			return 0
		})
		assert.ErrorContains(t, err, want)
		if want != "has no state to record" { // which shows only after the request has returned
			assert.ErrorContains(t, err, "snapshot_test.go:", "the line named is the caller's")
		}
	}
}
