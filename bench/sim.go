package main

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
)

// load is a run: waves of broadcasts, each of which ends before the next begins.
type load struct {
	n, waves, perWave int
	eager             bool          // or else best-effort
	delay             time.Duration // the most that a message takes; zero keeps them in order
}

// messages is how many the network delivers.
func (l load) messages() int {
	if l.eager {
		return l.waves * l.perWave * (l.n + l.n*l.n)
	}
	return l.waves * l.perWave * l.n
}

func simMatches() []match {
	const delay, runs = 10 * time.Millisecond, 10_000
	deliveries := func(name string, l load) match {
		peer := "synctest, random delays"
		if l.delay == 0 {
			peer = "synctest, bare channels"
		}
		return match{name, "deliveries/s", peer, l.simulate, l.inGoroutines}
	}
	return []match{
		deliveries("eager among 5, 1M messages", load{5, 33_334, 1, true, delay}),
		deliveries("eager among 5, 100k messages", load{5, 3_334, 1, true, delay}),
		{"eager among 5, one broadcast, all properties checked", "runs/s", "synctest, random delays",
			func(t *testing.T) int { return checkRuns(t, runs) },
			func(t *testing.T) int {
				for range runs {
					load{5, 1, 1, true, delay}.inGoroutines(t)
				}
				return runs
			}},
		deliveries("beb among 100, 1M messages", load{100, 10_000, 1, false, delay}),
		deliveries("beb among 1000, 1M messages", load{1000, 1000, 1, false, delay}),
		deliveries("beb among 1000, 1M messages in flight", load{1000, 1, 1000, false, delay}),
		deliveries("eager among 5, 1M messages never reordered", load{5, 33_334, 1, true, 0}),
	}
}

func (l load) build(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	if l.eager {
		return broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
	}
	return broadcast.NewBestEffort(p, net)
}

func (l load) simulate(t *testing.T) int {
	delivered := 0
	s, _ := sim.New(sim.Config{Model: sim.FailureFree, N: l.n}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		b := l.build(p, net)
		upon.Deliver(b, func(upon.ID, int) { delivered++ })
		return b
	})
	for wave := range l.waves { // the system keeps any error
		for i := range l.perWave {
			_ = s.Do(upon.ID((wave+i)%l.n), func(b broadcast.Broadcaster) { b.Broadcast(wave*l.perWave + i) })
		}
		_ = s.SettleWith(sim.Calm{Within: l.delay, Seed: uint64(wave)})
	}
	if s.Err() != nil || delivered != l.waves*l.perWave*l.n || s.Sent() != l.messages() {
		t.Fatalf("%+v: %d deliveries of %d messages, and the error %v", l, delivered, s.Sent(), s.Err())
	}
	return l.messages()
}

// checkRuns goes through the checker's front door, with a workload of one broadcast.
func checkRuns(t *testing.T, runs int) int {
	one := broadcasttest.Reliable
	one.Workload = func(r *rand.Rand, n int) []spec.Call {
		return []spec.Call{{At: upon.ID(r.IntN(n)), Verb: "broadcasts", Args: []string{"m"}}}
	}
	report, err := check.RandomReport(one, sim.FailureFree, load{eager: true}.build, check.Processes(5, 5), check.Schedules(runs))
	if err != nil || report.Verdict != check.Holds {
		t.Fatal(report, err)
	}
	return report.Schedules
}
