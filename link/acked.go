package link

import (
	"time"

	"github.com/upon/upon"
)

// Acked is the perfect link that stops sending once it has an acknowledgement.
//
// [Perfect] over [Stubborn] never falls silent and never forgets. To do either, the
// sender must learn that a message has arrived, and that news crosses the same lossy
// link. So the receiver acknowledges every copy, and the sender repeats a message
// until one acknowledgement gets through.
//
//	Implements  perfect links (PL1 to PL3)
//	Uses        fair-loss links
//	Model       asynchronous, any number of crashes
//	Cost        2 messages if none is lost or late; to a crashed process, one in every period
//	Memory      the messages not yet acknowledged, and the gaps among the numbers received
//
// Why it works:
//
//   - PL1: either an acknowledgement comes, and then a copy has arrived, or the message
//     is sent infinitely often, and one arrives by FL1.
//   - PL2: delivered lets only the first copy through.
//   - PL3: it delivers only what the link below delivers (FL3).
//
// The usual pseudocode has one timer that resends everything, and a set of all the
// messages ever delivered. Here each message has its own timer, so that none is resent
// just after it left. And messages are numbered for each receiver, which then sees
// unbroken runs of numbers and keeps them in constant room.
type Acked struct {
	module  *upon.Module
	fl      upon.Network
	deliver *upon.Deliveries
	timeout time.Duration

	sent      []int // how many to each process
	unacked   map[ticket]outgoing
	delivered upon.Seen
}

type ticket struct {
	to  upon.ID
	seq int
}

type outgoing struct {
	m     any
	timer *upon.Timer
}

type ack struct{ Seq int }

// NewAcked builds perfect links on fl, which must be at least fair-loss. A timeout
// shorter than a round trip costs messages, and breaks nothing.
func NewAcked(p *upon.Process, fl upon.Network, timeout time.Duration) *Acked {
	pl := &Acked{fl: fl, timeout: timeout, sent: make([]int, p.N()), unacked: map[ticket]outgoing{}}
	pl.module = p.Mount("pl", pl)
	pl.deliver = upon.NewDeliveries(pl.module)
	upon.Deliver(fl, pl.onData)
	upon.Deliver(fl, pl.onAck)
	return pl
}

// OnDeliver subscribes to ⟨pl, Deliver | p, m⟩.
func (pl *Acked) OnDeliver(h upon.Handler) { pl.deliver.Handle(h) }

// Send is upon event ⟨pl, Send | q, m⟩.
func (pl *Acked) Send(q upon.ID, m any) {
	pl.sent[q]++
	t := ticket{q, pl.sent[q]}
	var d any = data[Acked]{Seq: t.seq, Body: m}
	pl.fl.Send(q, d)
	pl.unacked[t] = outgoing{d, pl.module.Every(pl.timeout, func() { pl.onTimeout(t) })}
}

// upon event ⟨Timeout | q, seq⟩
func (pl *Acked) onTimeout(t ticket) {
	pl.fl.Send(t.to, pl.unacked[t].m) // PL1: the message or its acknowledgement may have been lost
}

// upon event ⟨fl, Deliver | p, [DATA, seq, m]⟩
func (pl *Acked) onData(p upon.ID, d data[Acked]) {
	pl.fl.Send(p, ack{d.Seq})                                    // for a duplicate too, or a lost acknowledgement would keep p sending for ever
	if pl.delivered.Add(upon.MessageID{Origin: p, Seq: d.Seq}) { // PL2: only the first copy counts
		pl.deliver.Trigger(p, d.Body)
	}
}

// upon event ⟨fl, Deliver | p, [ACK, seq]⟩
func (pl *Acked) onAck(p upon.ID, a ack) {
	t := ticket{p, a.Seq}
	pl.unacked[t].timer.Stop() // nil, and harmless, if this is a second acknowledgement
	delete(pl.unacked, t)
}
