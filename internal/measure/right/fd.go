package right

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/fd/fdtest"
	"github.com/upon/upon/sim"
)

func detectors() []Solution {
	anyCrashes := sim.FailSilent.WithCrashes(sim.AllButOne)
	return []Solution{
		solve("P/a-deadline-for-each-peer", fdtest.Perfect, sim.Synchronous, deadlines),
		solve("evP/by-the-clock-in-small-steps", fdtest.EventuallyPerfect, anyCrashes, byTheClock(0, beat/4)),
		solve("evP/by-the-clock-in-tiny-steps", fdtest.EventuallyPerfect, anyCrashes, byTheClock(3*beat, beat/100)),
		solve("omega/only-the-leader-speaks", fdtest.Omega, anyCrashes, quietLeader),
	}
}

const beat = 10 * time.Millisecond

func deadlines(p *upon.Process, net upon.Network) fd.Perfect {
	m := p.Mount("odd", nil)
	detected, limit := fd.NewCrashes(m), beat+sim.Synchronous.MaxDelay
	var timers []*upon.Timer
	for _, q := range p.All() {
		timers = append(timers, m.After(limit, func() { detected.Add(q) }))
	}
	m.Every(beat, func() { toAll(p, net, true) })
	upon.Deliver(net, func(q upon.ID, _ bool) { timers[q].Reset(limit) })
	return detected
}

// byTheClock has no timer that grows, so nothing shows that it is learning.
func byTheClock(first, step time.Duration) func(*upon.Process, upon.Network) fd.Suspector {
	return func(p *upon.Process, net upon.Network) fd.Suspector {
		m := p.Mount("odd", nil)
		suspected, heard, patience := fd.NewSuspicions(m), make([]time.Duration, p.N()), make([]time.Duration, p.N())
		m.Every(beat, func() {
			toAll(p, net, true)
			for _, q := range p.All() {
				if p.Now()-heard[q] > first+patience[q] {
					suspected.Add(q)
				}
			}
		})
		upon.Deliver(net, func(q upon.ID, _ bool) {
			if heard[q] = p.Now(); suspected.Remove(q) {
				patience[q] += step
			}
		})
		return suspected
	}
}

// quietLeader moves on to the next in rank when the one it trusts is silent, and back
// when an earlier one speaks (Larrea, Fernández and Arévalo).
func quietLeader(p *upon.Process, net upon.Network) fd.Leader {
	m := p.Mount("odd", nil)
	trust, leader, timeout := fd.NewTrust(m), upon.ID(0), 2*beat
	var watch *upon.Timer
	follow := func(q upon.ID) {
		leader = q
		trust.Set(q)
		watch.Reset(timeout)
	}
	watch = m.After(timeout, func() { follow(min(leader+1, p.Self())) })
	follow(0)
	m.Every(beat, func() {
		for q := p.Self() + 1; leader == p.Self() && int(q) < p.N(); q++ {
			net.Send(q, true)
		}
	})
	upon.Deliver(net, func(q upon.ID, _ bool) {
		if q < leader {
			timeout += beat
		}
		if q <= leader {
			follow(q)
		}
	})
	return trust
}
