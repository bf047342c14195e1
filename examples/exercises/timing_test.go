package exercises_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/examples/exercises"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
)

const tick = time.Millisecond

// duet is two detectors that watch each other, with a delay chosen for each message.
type duet struct {
	*sim.System[func()]
	t         *testing.T
	delay     func(from upon.ID, nth int) int
	sent      [2]int
	arrivals  map[int]time.Duration
	suspected [2][]int // the ticks at which each did so
	restored  [2][]int
	lateFirst bool // a timeout goes before an arrival of the same tick
}

func newDuet(t *testing.T, build func(*upon.Process, upon.Network) fd.Suspector, delay func(upon.ID, int) int) *duet {
	t.Helper()
	d := &duet{t: t, delay: delay, arrivals: map[int]time.Duration{}}
	var err error
	d.System, err = sim.New(sim.Config{Model: sim.FailStop, N: 2, OwnCopiesAtOnce: true}, func(p *upon.Process, net upon.Network) func() {
		upon.Deliver(net, func(upon.ID, any) {}) // until it starts
		return func() {
			detector := build(p, net)
			detector.OnSuspect(func(upon.ID) { d.suspected[p.Self()] = append(d.suspected[p.Self()], int(p.Now()/tick)) })
			detector.OnRestore(func(upon.ID) { d.restored[p.Self()] = append(d.restored[p.Self()], int(p.Now()/tick)) })
		}
	})
	require.NoError(t, err)
	return d
}

// start starts P1 now, and P2 so many ticks later.
func (d *duet) start(skew int) *duet {
	require.NoError(d.t, d.Do(0, func(start func()) { start() }))
	d.until(skew)
	require.NoError(d.t, d.Do(1, func(start func()) { start() }))
	return d
}

// until runs to the end of a tick. An arrival is put a nanosecond before its tick or after it.
func (d *duet) until(end int) *duet {
	for {
		next, number := min(d.NextTimeout(), time.Duration(end)*tick+1), 0
		for m := range d.InFlight() {
			if _, known := d.arrivals[m.Number]; !known {
				d.arrivals[m.Number] = m.Sent + time.Duration(d.delay(m.From, d.sent[m.From]))*tick - 1
				if d.sent[m.From]++; d.lateFirst {
					d.arrivals[m.Number] += 2
				}
			}
			if d.arrivals[m.Number] < next {
				next, number = d.arrivals[m.Number], m.Number
			}
		}
		if number == 0 && next > time.Duration(end)*tick {
			require.NoError(d.t, d.Wait(max(0, time.Duration(end)*tick-d.Now())))
			return d
		}
		require.NoError(d.t, d.Wait(max(0, next-d.Now())))
		if number != 0 {
			delete(d.arrivals, number)
			require.NoError(d.t, d.Receive(number))
		}
	}
}

func always(delay int) func(upon.ID, int) int { return func(upon.ID, int) int { return delay } }

func adaptive(period, timeout, step time.Duration) func(*upon.Process, upon.Network) fd.Suspector {
	return func(p *upon.Process, net upon.Network) fd.Suspector {
		return fd.NewAdaptive(p, net, period*tick, timeout*tick, step*tick)
	}
}

// singleTimer also gives the periods of the two, in ticks.
func singleTimer(t *testing.T, step time.Duration, delay func(upon.ID, int) int) (*duet, func() [2]int) {
	t.Helper()
	var detectors [2]*exercises.SingleTimer
	d := newDuet(t, func(p *upon.Process, net upon.Network) fd.Suspector {
		detectors[p.Self()] = exercises.NewSingleTimer(p, net, 10*tick, step*tick)
		return detectors[p.Self()]
	}, delay)
	return d, func() [2]int { return [2]int{int(detectors[0].Period() / tick), int(detectors[1].Period() / tick)} }
}

func TestHeartbeatsBearAPeerThatStartsLate(t *testing.T) {
	for skew := range 6 {
		d := newDuet(t, func(p *upon.Process, net upon.Network) fd.Suspector {
			return fd.AsSuspector(fd.NewHeartbeat(p, net, 2*tick, 3*tick))
		}, always(3)).start(skew).until(100)
		assert.Equal(t, [2][]int{}, d.suspected, "P2 starts at %d", skew)
	}
}

func TestAdaptiveMistakesReachTheirBoundAndNoMore(t *testing.T) {
	for _, c := range []struct{ period, delay, timeout, step, bound int }{{2, 4, 2, 1, 4}, {3, 5, 2, 2, 3}, {2, 3, 5, 1, 0}} {
		r, most := rand.New(rand.NewPCG(1, 1)), 0
		for range 300 {
			spell := 2 + r.IntN(4) // the longest gap comes when a quick spell turns into a slow one
			d := newDuet(t, adaptive(time.Duration(c.period), time.Duration(c.timeout), time.Duration(c.step)), func(_ upon.ID, nth int) int {
				return []int{nth / spell % 2 * c.delay, r.IntN(c.delay + 1)}[r.IntN(8)/7]
			})
			// P2 runs an instant behind, so that even a heartbeat with no delay precedes its timeout.
			begin := func(start func()) { start() }
			require.NoError(t, errors.Join(d.Do(0, begin), d.Wait(2), d.Do(1, begin)))
			most = max(most, len(d.until(300).suspected[1]))
		}
		assert.Equal(t, c.bound, most, "%+v", c)
	}
}

func TestTheBoundIsOneShortIfTimeoutsWinTies(t *testing.T) {
	d := newDuet(t, adaptive(2, 5, 1), always(3))
	d.lateFirst = true
	d.start(0).until(100)
	assert.Equal(t, []int{5}, d.suspected[0])
	assert.Equal(t, []int{10}, d.restored[0])
}

func TestASingleTimerOnASlowNetwork(t *testing.T) {
	d, periods := singleTimer(t, 5, always(25))
	d.start(0).until(1000)
	assert.Equal(t, [2][]int{{20}, {20}}, d.suspected, "not at the first timeout, since alive starts full")
	assert.Equal(t, [2][]int{{40}, {40}}, d.restored)
	assert.Equal(t, [2]int{15, 15}, periods(), "which never passes the delay")
}

func TestASingleTimerDetectsWithinADelayAndTwoPeriods(t *testing.T) {
	d, _ := singleTimer(t, 5, always(4))
	require.NoError(t, d.start(0).until(31).Crash(1))
	assert.Equal(t, []int{50}, d.until(200).suspected[0])
}

func TestTwoSingleTimersLeapfrogForEver(t *testing.T) {
	alternating := func(_ upon.ID, nth int) int { return 1 + nth%2*8 }
	d, periods := singleTimer(t, 1, alternating)
	d.start(5)
	for _, row := range []struct {
		until, mistakes int
		periods         [2]int
	}{{100, 8, [2]int{13, 13}}, {1000, 29, [2]int{23, 26}}, {1e4, 93, [2]int{55, 57}}, {1e6, 559, [2]int{288, 291}}, {1e8, 2743, [2]int{1380, 1383}}} {
		d.until(row.until)
		assert.Len(t, slices.Concat(d.suspected[:]...), row.mistakes, "up to %d", row.until)
		assert.Equal(t, row.periods, periods(), "up to %d", row.until)
	}
	assert.Equal(t, []int{30, 25}, []int{d.suspected[0][0], d.suspected[1][0]})
	assert.Equal(t, 99_404_051, slices.Max(slices.Concat(d.suspected[:]...)))

	// With two timers, the same delays cause mistakes only at the start.
	two := newDuet(t, adaptive(10, 10, 1), alternating).start(5).until(1e5)
	assert.Less(t, slices.Max(slices.Concat(two.suspected[:]...)), 1000)
}
