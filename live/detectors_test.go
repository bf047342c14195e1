package live_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/live"
	"github.com/upon/upon/round"
)

func TestWhatNeedsSynchronyStartsOnlyWithABound(t *testing.T) {
	for name, build := range map[string]func(*upon.Process, upon.Network) any{
		"P":            func(p *upon.Process, _ upon.Network) any { return live.Perfect(p) },
		"heartbeats":   func(p *upon.Process, net upon.Network) any { return fd.NewHeartbeat(p, net, time.Second, time.Second) },
		"timed rounds": func(p *upon.Process, net upon.Network) any { return round.NewTimed(p, net, time.Second) },
	} {
		s := inMemory(t, 1, build)
		assert.ErrorContains(t, s.try(0), "Set Delay in its live.Config", name)
		s.config.Delay = time.Second
		assert.NoError(t, s.try(0), name)
	}
}

// crashes gives, of each process, those that its P has announced.
func crashes(t *testing.T, n int) *system[*upon.Group] {
	s := inMemory(t, n, func(p *upon.Process, _ upon.Network) *upon.Group {
		var detected upon.Group
		live.Perfect(p).OnCrash(func(q upon.ID) { detected.Add(q) })
		return &detected
	})
	s.config.Delay = 200 * time.Millisecond
	return s
}

func TestPAnnouncesACrashAndNothingElseDespiteLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := crashes(t, 3)
		s.config.Faults.Loss = 0.1
		s.start()
		time.Sleep(time.Minute)
		require.NoError(t, s.nodes[2].Close())
		time.Sleep(3 * s.config.Delay)
		for id := range upon.ID(2) {
			s.do(id, func(detected *upon.Group) { assert.Equal(t, upon.GroupOf(2), *detected) })
		}
	})
}

func TestAProcessThatLearnsItWasDeclaredDeadStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := crashes(t, 3).start()
		s.cut(0, 1, 2)
		time.Sleep(time.Second)
		s.cut(0)
		time.Sleep(time.Second)
		assert.ErrorIs(t, s.nodes[0].Err(), live.ErrDead)
		assert.NoError(t, s.nodes[1].Err())
		assert.NoError(t, s.nodes[2].Err())
	})
}

func TestOneWholeSideOutlivesAnEvenSplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := crashes(t, 4).start()
		s.cut(0, 1, 2)
		s.cut(3, 1, 2)
		time.Sleep(time.Second)
		s.cut(0)
		s.cut(3)
		time.Sleep(time.Second)
		for id, stays := range []bool{true, false, false, true} {
			assert.Equal(t, stays, s.nodes[id].Err() == nil, id)
		}
	})
}

func TestAProcessThatStandsStillStopsBeforeItAccusesAnybody(t *testing.T) {
	s := crashes(t, 1).start()
	_ = s.nodes[0].Do(func(*upon.Group) { time.Sleep(s.config.Delay) })
	<-s.nodes[0].Done()
	assert.ErrorIs(t, s.nodes[0].Err(), live.ErrPaused)
}

func TestOmegaFollowsAPartitionAndItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var leader [3]atomic.Int64
		s := inMemory(t, 3, func(p *upon.Process, _ upon.Network) any {
			live.Omega(p).OnTrust(func(q upon.ID) { leader[p.Self()].Store(int64(q.Rank())) })
			return nil
		}).start()
		leaders := func() []int64 {
			time.Sleep(5 * time.Second)
			return []int64{leader[0].Load(), leader[1].Load(), leader[2].Load()}
		}
		assert.Equal(t, []int64{1, 1, 1}, leaders())
		s.cut(0, 1, 2)
		assert.Equal(t, []int64{1, 2, 2}, leaders())
		s.cut(0)
		assert.Equal(t, []int64{1, 1, 1}, leaders())
	})
}
