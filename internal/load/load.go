// Package load drives any stack of the catalogue through a long run without faults, for
// the tests of cost and the benchmarks.
package load

import (
	"cmp"
	"errors"
	"runtime"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/commit"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim"
)

// Run is a stack under load.
type Run struct {
	*sim.System[any]
	// Delivered counts the deliveries and decisions at the applications, and Owed those that are due.
	Delivered, Owed int

	n, requests int
}

// Start builds a stack, by its name, among n processes.
func Start(name string, n int) (*Run, error) { return StartTolerating(name, n, -1) }

// StartTolerating is Start for a stack that is to bear f faults, or if f is negative all that its model allows.
func StartTolerating(name string, n, f int) (r *Run, err error) {
	plan, err := catalog.NewPlan(name)
	if err != nil {
		return nil, err
	} else if f >= 0 {
		plan.Model.Crashes = sim.Bound(f)
	}
	r = &Run{n: n}
	r.System, err = sim.New(sim.Config{Model: plan.Model, N: n}, func(p *upon.Process, net upon.Network) any {
		top := plan.Build(p, net)
		if d, ok := top.(upon.Deliverer); ok {
			upon.Deliver(d, func(upon.ID, int) { r.Delivered++ })
		} else if c, ok := top.(consensus.Consensus[string]); ok {
			c.OnDecide(func(string) { r.Delivered++ })
		} else if c, ok := top.(interface{ OnDecide(func(bool)) }); ok {
			c.OnDecide(func(bool) { r.Delivered++ })
		}
		return top
	})
	return r, err
}

// Request has a process broadcast, or send to the next in rank. It reports false for a
// detector, which takes no requests.
func (r *Run) Request(at upon.ID) (taken bool) {
	r.requests++
	_ = r.Do(at, func(top any) { // the system keeps any error
		switch top := top.(type) {
		case broadcast.Broadcaster:
			top.Broadcast(r.requests)
			r.Owed, taken = r.Owed+r.n, true
		case upon.Network:
			top.Send((at+1)%upon.ID(r.n), r.requests)
			r.Owed, taken = r.Owed+1, true
		}
	})
	return taken
}

// Propose has every process propose a value of its own, or all the same. If the values are
// bools, all are true.
func (r *Run) Propose(unanimous bool) {
	for at := range upon.ID(r.n) {
		value := "the same"
		if !unanimous {
			value = at.String()
		}
		r.Owed++
		_ = r.Do(at, func(top any) { // the system keeps any error
			switch top := top.(type) {
			case commit.Commit:
				top.Vote(true)
			case consensus.Consensus[bool]:
				top.Propose(true)
			default:
				top.(consensus.Consensus[string]).Propose(value)
			}
		})
	}
}

// Drain brings every message, at random within a millisecond, until all that is owed has
// been delivered or nothing more happens.
func (r *Run) Drain() error {
	return r.SettleWith(sim.Calm{
		Within: time.Millisecond, Seed: uint64(r.requests), Patience: sim.Hasty,
		Missing: func() bool { return r.Delivered < r.Owed },
	})
}

// Until goes on to so many deliveries in all, in waves of ten requests from processes in
// turn. A detector is run until it has sent that many messages, or has none to send.
func (r *Run) Until(messages int) error {
	const wave = 10
	for r.Owed < messages && r.Request(upon.ID(r.requests%r.n)) {
		if r.requests%wave == 0 || r.Owed >= messages {
			if err := r.Drain(); err != nil {
				return err
			}
		}
	}
	for r.Owed == 0 && r.Sent() < messages && !r.Settled() && r.Err() == nil {
		for m := range r.InFlight() {
			_ = r.Receive(m.Number)
		}
		_ = r.Wait(r.NextTimeout() - r.Now())
	}
	return r.Err()
}

// AtOnce is Until in a single wave.
func (r *Run) AtOnce(messages int) error {
	for taken := true; r.Owed < messages && taken; {
		taken = r.Request(upon.ID(r.requests % r.n))
	}
	return r.Drain()
}

// Backwards has one process make all the requests for so many deliveries. The network then
// brings what is in flight newest first, and likewise all that this causes.
func (r *Run) Backwards(messages int) error {
	for r.Owed < messages {
		if !r.Request(0) {
			return cmp.Or(r.Err(), errors.New("this stack takes no requests"))
		}
	}
	for done := 0; done < r.Sent() && r.Err() == nil; {
		oldest := done
		done = r.Sent()
		for number := done; number > oldest; number-- {
			if err := r.Receive(number); err != nil {
				return err
			}
		}
	}
	return r.Drain()
}

// Heap gives the bytes in use, once garbage is collected.
func (r *Run) Heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(r)
	return int64(stats.HeapAlloc)
}
