package fd

import (
	"time"

	"github.com/upon/upon"
)

// Ping is the perfect failure detector that asks.
//
// [Heartbeat] relies on the other process's timer as well as its own. A process that
// asks "are you there?" needs only its own: if a message takes at most δ, a live
// process has answered within 2δ. The price is twice the messages.
//
//	Implements  the perfect failure detector P (PFD1, PFD2)
//	Uses        perfect links
//	Model       synchronous, any number of crashes; processes start within 2δ of each other
//	Cost        2n(n-1) messages in each period of 2δ; a crash is detected within two periods and δ
//
// Why it works:
//
//   - PFD1: a crashed process answers no later ping, so some period ends without its answer.
//   - PFD2: a ping and its answer take at most 2δ together. An answer that arrives at the
//     very end must be handled before the timeout, as the simulator does.
type Ping struct {
	p  *upon.Process
	pl upon.Network

	alive    upon.Group // have answered in this period
	detected *Crashes
}

type (
	ping struct{}
	pong struct{}
)

// NewPing builds P on pl, which must be perfect links that take at most delay.
func NewPing(p *upon.Process, pl upon.Network, delay time.Duration) *Ping {
	d := &Ping{p: p, pl: pl, alive: upon.GroupOf(p.All()...)} // PFD2: nobody has been asked yet
	m := p.Mount("fd", d)
	d.detected = NewCrashes(m)
	upon.Deliver(pl, d.onPing)
	upon.Deliver(pl, d.onPong)
	m.Every(2*delay, d.onTimeout) // PFD2: there and back
	return d
}

// OnCrash subscribes to ⟨P, Crash | q⟩.
func (d *Ping) OnCrash(h func(upon.ID)) { d.detected.OnCrash(h) }

// upon event ⟨Timeout⟩
func (d *Ping) onTimeout() {
	for _, q := range d.p.All() {
		if !d.alive.Has(q) {
			d.detected.Add(q)
		}
	}
	d.alive = upon.GroupOf(d.p.Self()) // PFD1: an old answer proves nothing
	toOthers(d.p, d.pl, ping{})
}

// upon event ⟨pl, Deliver | q, [PING]⟩
func (d *Ping) onPing(q upon.ID, _ ping) { d.pl.Send(q, pong{}) }

// upon event ⟨pl, Deliver | q, [PONG]⟩
func (d *Ping) onPong(q upon.ID, _ pong) { d.alive.Add(q) }
