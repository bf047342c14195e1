package smr

import (
	"time"

	"github.com/upon/upon"
)

// lease spares a Sync its poll, as in "Paxos Made Live", at the price of trusting clocks.
//
// With each heartbeat the leader asks the members to elect nobody for a while. As long as a majority is so pledged
// there is no other leader (LOG7). A member counts the time from when it gets the request. The leader counts from
// when it sent that, which is earlier, and counts less, since its clock may be the slower.
type lease struct {
	until []time.Duration // at a leader: how long it counts on each process

	pledged bool
	timer   *upon.Timer
	longest time.Duration // that it has granted
}

// terms are those of a lease, or zero.
type terms struct{ Sent, Length time.Duration }

func (t terms) Show(func(upon.ID) string) any {
	if t.Length == 0 {
		return nil
	}
	type lease terms
	return lease(t)
}

func (l *log) offer() terms {
	if l.config.Lease == 0 {
		return terms{}
	}
	return terms{l.p.Now(), l.config.Lease}
}

func (l *log) extendLease(q upon.ID, t terms) {
	if t.Length == 0 {
		return
	}
	if l.lease.until == nil {
		l.lease.until = make([]time.Duration, l.p.N())
	}
	l.lease.until[q] = max(l.lease.until[q], t.Sent+time.Duration(float64(t.Length)*(1-l.config.Drift)))
}

func (l *log) holdsLease(members upon.Group) bool {
	var pledged upon.Group
	for q, until := range l.lease.until {
		if l.p.Now() < until {
			pledged.Add(upon.ID(q))
		}
	}
	return Quorum(l.p, pledged, members)
}

func (l *log) pledge(t terms) {
	if t.Length == 0 {
		return
	}
	if t.Length > l.lease.longest {
		l.lease.longest = t.Length
		upon.NewStable[time.Duration](l.module, "lease").Store(t.Length)
	}
	l.lease.timer.Stop()
	l.lease.pledged, l.lease.timer = true, l.module.After(l.lease.longest, l.onLeaseEnd)
	l.restrain()
}

// loadPledge pledges the process anew, since it does not know how long it was down (LOG7).
func (l *log) loadPledge() {
	l.lease.longest, _ = upon.NewStable[time.Duration](l.module, "lease").Load()
	l.pledge(terms{Length: l.lease.longest})
}

// upon event ⟨Timeout⟩ of a pledge
func (l *log) onLeaseEnd() {
	l.lease.pledged = false
	l.restrain()
}
