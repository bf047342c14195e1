package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/mutex"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
	"github.com/upon/upon/snapshot/snapshottest"
)

var coordination = []string{
	"monarchical", "chang-roberts", "bully", "central-mutex", "ricart-agrawala", "token-ring", "failover-mutex",
	"chandy-lamport", "termination-detection", "deadlock-detection",
}

// coordinationMatches has each election, lock and snapshot do its job among 100 and among 10. The time of a job should grow
// as its messages do, so the second figure counts those and the indications.
func coordinationMatches() (matches []match) {
	for _, name := range coordination {
		matches = append(matches,
			match{fmt.Sprint(name, " among 100"), "jobs/s", "among 10", jobs(name, 100, false), jobs(name, 10, false)},
			match{fmt.Sprint(name, " among 100, by event"), "events/s", "among 10", jobs(name, 100, true), jobs(name, 10, true)})
	}
	return matches
}

func jobs(name string, n int, byEvent bool) func(*testing.T) int {
	return func(t *testing.T) int {
		var done, events int
		for ; events < 200_000; done++ {
			count, err := job(name, n)
			if err != nil {
				t.Fatalf("%s among %d: %v", name, n, err)
			}
			events += count
		}
		if byEvent {
			return events
		}
		return done
	}
}

// job builds a system and runs it to its result.
func job(name string, n int) (events int, err error) {
	plan, err := catalog.NewPlan(name)
	if err != nil {
		return 0, err
	}
	owed, told, requests := 0, 0, make([]func(), n)
	system, err := sim.New(sim.Config{Model: plan.Model, N: n}, func(p *upon.Process, net upon.Network) any {
		top := plan.Build(p, net)
		request, results := part(p, top, func() { told++ })
		requests[p.Self()], owed = request, owed+results
		return top
	})
	if err != nil {
		return 0, err
	}
	for at, request := range requests {
		_ = system.Do(upon.ID(at), func(any) { request() }) // the system keeps any error
	}
	err = system.SettleWith(sim.Calm{Within: time.Millisecond, Restless: true, Patience: sim.Hasty, Missing: func() bool { return told < owed }})
	if err == nil && told < owed {
		err = fmt.Errorf("%d results of %d", told, owed)
	}
	return system.Sent() + told, err
}

// part is what one process does in a job, and how many results it is owed. All call an election, or enter once,
// or rest, or wait for the next; the first takes a snapshot.
func part(p *upon.Process, top any, tell func()) (request func(), results int) {
	if p.Self() == 0 {
		results = 1
	}
	switch top := top.(type) {
	case election.Election:
		top.OnElect(func(upon.ID) { tell() })
		return top.Start, 1
	case election.Leader:
		top.OnElect(func(upon.ID) { tell() })
		return func() {}, 1
	case mutex.Mutex:
		top.OnGrant(func() { tell(); top.Release() })
		return top.Acquire, 1
	case snapshot.Terminator:
		top.OnTerminate(tell)
		return top.Rest, results
	case snapshot.Waiter:
		top.OnDeadlock(func(upon.Group) { tell() })
		return func() { top.Await((p.Self() + 1) % upon.ID(p.N())) }, results
	default:
		probe := top.(*snapshottest.Probe)
		probe.OnSnapshot(func(snapshot.Global[int]) { tell() })
		return func() {
			if probe.Send((p.Self()+1)%upon.ID(p.N()), "m"); p.Self() == 0 {
				probe.Take()
			}
		}, results
	}
}
