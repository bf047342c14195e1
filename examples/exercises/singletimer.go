package exercises

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// SingleTimer is an exhibit: a would-be ◇P that is not one. Use [fd.Adaptive].
//
// It has one period, both for sending heartbeats and for expecting them, and lengthens
// it after each mistake. But a process that has grown patient now also sends less often,
// so its peer starts to suspect it and lengthens its own period, and so on. The two can
// leapfrog for ever although every delay is below the first period.
type SingleTimer struct {
	p     *upon.Process
	pl    upon.Network
	timer *upon.Timer
	step  time.Duration

	period    time.Duration
	alive     upon.Group
	suspected *fd.Suspicions
}

type heartbeat struct{}

// NewSingleTimer builds the exhibit on pl, which must be perfect links.
func NewSingleTimer(p *upon.Process, pl upon.Network, period, step time.Duration) *SingleTimer {
	d := &SingleTimer{p: p, pl: pl, period: period, step: step, alive: upon.GroupOf(p.All()...)}
	m := p.Mount("fd", d)
	d.suspected = fd.NewSuspicions(m)
	upon.Deliver(pl, d.onHeartbeat)
	d.timer = m.Every(period, d.onTimeout)
	return d
}

// OnSuspect subscribes to ⟨Suspect | q⟩.
func (d *SingleTimer) OnSuspect(h func(upon.ID)) { d.suspected.OnSuspect(h) }

// OnRestore subscribes to ⟨Restore | q⟩.
func (d *SingleTimer) OnRestore(h func(upon.ID)) { d.suspected.OnRestore(h) }

// Period is the time between two timeouts, as it now stands.
func (d *SingleTimer) Period() time.Duration { return d.period }

// upon event ⟨pl, Deliver | q, [HEARTBEAT]⟩
func (d *SingleTimer) onHeartbeat(q upon.ID, _ heartbeat) { d.alive.Add(q) }

// upon event ⟨Timeout⟩
func (d *SingleTimer) onTimeout() {
	mistaken := false
	for _, q := range d.p.All() {
		if d.alive.Has(q) {
			mistaken = d.suspected.Remove(q) || mistaken
		} else {
			d.suspected.Add(q)
		}
		d.pl.Send(q, heartbeat{})
	}
	if mistaken {
		d.period += d.step // the flaw: this slows the heartbeats too
	}
	d.alive = upon.Group{}
	d.timer.Reset(d.period)
}
