package fd

import (
	"time"

	"github.com/upon/upon"
)

// Adaptive is the eventually perfect failure detector that learns its timeout.
//
// Delays may have a bound δ that nobody knows, or that holds only after a while. Any
// fixed timeout may then be too short for ever. So a process guesses, and lengthens
// its timeout by a step each time that it hears from a process that it had suspected.
//
//	Implements  the eventually perfect failure detector ◇P (EPFD1, EPFD2)
//	Uses        links that in the end lose nothing and take at most some δ
//	Model       partially synchronous, any number of crashes
//	Cost        n(n-1) messages in each period γ; once δ holds, each peer is wrongly
//	            suspected at most ⌈(γ + δ - timeout) / step⌉ times
//
// Why it works:
//
//   - EPFD1: a crashed process is heard no more, so it is suspected and never restored.
//   - EPFD2: each mistake lengthens the timeout. Once that is γ+δ, every window has a
//     heartbeat from every live process.
//
// The bound on mistakes counts on a heartbeat being handled before a timeout of the same
// instant; otherwise allow one more. The period of heartbeats must not grow with the
// timeout: with a single timer for both, each process's patience makes it look dead to
// the others, and they can chase each other for ever.
type Adaptive struct {
	p     *upon.Process
	pl    upon.Network
	check *upon.Timer
	step  time.Duration

	timeout   time.Duration
	alive     upon.Group // heard in this window
	suspected *Suspicions
}

// NewAdaptive builds ◇P on pl. timeout is the first guess. step must be above zero, or
// the detector never learns.
func NewAdaptive(p *upon.Process, pl upon.Network, period, timeout, step time.Duration) *Adaptive {
	d := &Adaptive{p: p, pl: pl, timeout: timeout, step: step, alive: upon.GroupOf(p.Self())}
	m := p.Mount("fd", d)
	d.suspected = NewSuspicions(m)
	upon.Deliver(pl, d.onHeartbeat)
	m.Every(period, d.onBeatTimeout)
	d.check = m.Every(timeout, d.onCheckTimeout)
	return d
}

// OnSuspect subscribes to ⟨◇P, Suspect | q⟩.
func (d *Adaptive) OnSuspect(h func(upon.ID)) { d.suspected.OnSuspect(h) }

// OnRestore subscribes to ⟨◇P, Restore | q⟩.
func (d *Adaptive) OnRestore(h func(upon.ID)) { d.suspected.OnRestore(h) }

// upon event ⟨BeatTimeout⟩
func (d *Adaptive) onBeatTimeout() { toOthers(d.p, d.pl, heartbeat[Adaptive]{}) }

// upon event ⟨pl, Deliver | q, [HEARTBEAT]⟩
func (d *Adaptive) onHeartbeat(q upon.ID, _ heartbeat[Adaptive]) { d.alive.Add(q) }

// upon event ⟨CheckTimeout⟩
func (d *Adaptive) onCheckTimeout() {
	for _, q := range d.p.All() {
		if !d.alive.Has(q) {
			d.suspected.Add(q)
		} else if d.suspected.Remove(q) {
			d.timeout += d.step // EPFD2: the same mistake cannot be made for ever
		}
	}
	d.alive = upon.GroupOf(d.p.Self()) // EPFD1: each window starts empty
	d.check.Reset(d.timeout)
}
