package fd

import (
	"time"

	"github.com/upon/upon"
)

// Heartbeat is the perfect failure detector that listens.
//
// A crashed process and a slow one look the same, unless slowness has a bound. If
// every process sends a heartbeat each period γ, and a message takes at most δ, then a
// live process is heard in every window of γ+δ. Silence for a whole window is proof.
//
//	Implements  the perfect failure detector P (PFD1, PFD2)
//	Uses        perfect links
//	Model       synchronous, any number of crashes; processes start within γ+δ of each other
//	Cost        n(n-1) messages in each period; a crash is detected within δ + 2(γ+δ)
//
// Why it works:
//
//   - PFD1: a crashed process's last heartbeat arrives or is lost, and the next whole
//     window is empty. This needs no synchrony.
//   - PFD2: a live process sends in the first γ of a window, and that heartbeat arrives
//     by its end. One that arrives at the very end must be handled before the timeout, as
//     the simulator does. On a real network, give δ some slack.
//
// The usual pseudocode announces a silent process again at every check, which would
// keep lazy broadcast relaying for ever: here each is announced once. It also leaves
// alive unset at the start: here it starts full, for a process that starts late.
type Heartbeat struct {
	p  *upon.Process
	pl upon.Network

	alive    upon.Group // heard in this window
	detected *Crashes
}

// heartbeat has a type for each algorithm, so that two of them can share a link.
type heartbeat[Algorithm any] struct{}

// NewHeartbeat builds P on pl, which must be perfect links that take at most delay.
// Over slower links it stays complete, and announces live processes too.
func NewHeartbeat(p *upon.Process, pl upon.Network, period, delay time.Duration) *Heartbeat {
	d := &Heartbeat{p: p, pl: pl, alive: upon.GroupOf(p.All()...)}
	m := p.Mount("fd", d)
	d.detected = NewCrashes(m)
	upon.Deliver(pl, d.onHeartbeat)
	m.Every(period, d.onBeatTimeout)
	m.Every(period+delay, d.onCheckTimeout) // PFD2: the longest gap between two arrivals
	return d
}

// OnCrash subscribes to ⟨P, Crash | q⟩.
func (d *Heartbeat) OnCrash(h func(upon.ID)) { d.detected.OnCrash(h) }

// upon event ⟨BeatTimeout⟩
func (d *Heartbeat) onBeatTimeout() { toOthers(d.p, d.pl, heartbeat[Heartbeat]{}) }

// upon event ⟨pl, Deliver | q, [HEARTBEAT]⟩
func (d *Heartbeat) onHeartbeat(q upon.ID, _ heartbeat[Heartbeat]) { d.alive.Add(q) }

// upon event ⟨CheckTimeout⟩
func (d *Heartbeat) onCheckTimeout() {
	for _, q := range d.p.All() {
		if !d.alive.Has(q) {
			d.detected.Add(q)
		}
	}
	d.alive = upon.GroupOf(d.p.Self()) // PFD1: each window starts empty
}

// toOthers leaves out the sender, which needs no message to know that it is alive.
func toOthers(p *upon.Process, pl upon.Network, m any) {
	for _, q := range p.All() {
		if q != p.Self() {
			pl.Send(q, m)
		}
	}
}
