package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/clock"
)

// Causal is causal broadcast by vector clocks (Birman, Schiper and Stephenson).
//
// An answer may arrive before its question, from another sender, and nothing in it
// says so. Sending its whole past along would do, at great cost. But each sender's
// messages are delivered in order, so a count for each sender describes that past. A
// message carries those counts, and waits until the receiver's have caught up.
//
//	Implements  causal reliable broadcast (RB1 to RB4, CB)
//	Uses        reliable broadcast
//	Model       that of the broadcast below
//	Cost        one broadcast, with n counts
//	Memory      the messages that came early; for good, if their past was lost in a crash
//
// Why it works:
//
//   - RB1: a sender delivers its own message at once.
//   - RB2, RB3: it delivers once what the broadcast below delivers once.
//   - RB4: a correct process that delivers m has had m and its past from below. So do
//     all correct processes in the end (RB4).
//   - CB: vc counts what has been delivered, and m waits until that covers its past.
//
// Over best-effort broadcast CB still holds, but RB4 does not: a crash can lose a
// message for one process only, which then holds all that follows it for ever.
//
// The usual pseudocode searches all pending messages after each delivery. Only the
// oldest of each sender can be next, so here only those are looked at.
type Causal struct {
	self    upon.ID
	rb      broadcast.Broadcaster
	deliver *upon.Deliveries

	vc      clock.Vector // how many of each sender's messages have been delivered
	pending []upon.HoldBack[stamped]
}

type stamped struct {
	Past clock.Vector
	Body any
}

// NewCausal builds causal broadcast on rb, which must be reliable for RB4 to hold. It
// is not uniform even if rb is, since a sender delivers before anybody else has heard.
func NewCausal(p *upon.Process, rb broadcast.Broadcaster) *Causal {
	crb := &Causal{self: p.Self(), rb: rb, vc: clock.NewVector(p.N()), pending: make([]upon.HoldBack[stamped], p.N())}
	crb.deliver = upon.NewDeliveries(p.Mount("crb", crb))
	upon.Deliver(rb, crb.onStamped)
	return crb
}

// OnDeliver subscribes to ⟨crb, Deliver | s, m⟩.
func (crb *Causal) OnDeliver(h upon.Handler) { crb.deliver.Handle(h) }

// Broadcast is upon event ⟨crb, Broadcast | m⟩.
func (crb *Causal) Broadcast(m any) {
	crb.rb.Broadcast(stamped{Past: crb.vc, Body: m}) // the vector from before: m is not in its own past
	crb.release(crb.self, m)
}

// upon event ⟨rb, Deliver | s, [DATA, VC, m]⟩
func (crb *Causal) onStamped(s upon.ID, d stamped) {
	if s == crb.self { // RB2: delivered when it was broadcast
		return
	}
	crb.pending[s].Put(d.Past[s], d)
	for again := crb.tryDeliver(s); again; { // RB4: each delivery may free a message of any sender
		again = false
		for q := range upon.ID(len(crb.pending)) {
			again = crb.tryDeliver(q) || again
		}
	}
}

// upon exists (s, VC, m) ∈ pending such that VC ≤ vc
func (crb *Causal) tryDeliver(s upon.ID) bool {
	d, ok := crb.pending[s].Peek()
	if ok = ok && d.Past.LessEq(crb.vc); ok { // CB
		crb.pending[s].Pop()
		crb.release(s, d.Body)
	}
	return ok
}

// release counts a message as it delivers it. The application hears of it only after
// the handler, so an answer that it broadcasts then has the message in its past (CB).
func (crb *Causal) release(s upon.ID, m any) {
	crb.vc = crb.vc.Tick(s)
	crb.deliver.Trigger(s, m)
}
