package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// CausalLink is causal delivery between pairs, by matrix clocks (Raynal, Schiper and Toueg).
//
// With broadcast, a receiver is owed every message in another's past. Here it is owed
// only those addressed to it, so a count for each sender is not enough. A message
// carries a count for each pair, and waits until the receiver has delivered all that
// its own column lists.
//
//	Implements  causal links (PL1 to PL3, CB)
//	Uses        perfect links
//	Model       asynchronous, no crash: a lost message would block those that follow it
//	Cost        one message, with n² counts
//	Memory      the messages that came early
//
// Why it works:
//
//   - PL1: the earliest message that a process lacks waits for nothing, and so on.
//   - PL2, PL3: it delivers once what the link below delivers once.
//   - CB: a process learns of messages to itself only by delivering them, so its own
//     column counts its deliveries, and m waits until that covers m's past.
//
// The usual pseudocode counts a message to oneself as known when it is sent, and then
// holds it for ever, waiting for the next. Here it is delivered at once, outside the
// matrix: all that precedes it has been delivered already.
type CausalLink struct {
	self    upon.ID
	pl      upon.Network
	deliver *upon.Deliveries

	sent    clock.Matrix // how many messages j is known to have sent to k
	pending []upon.HoldBack[charted]
}

type charted struct {
	Sent clock.Matrix
	Body any
}

// NewCausalLink builds causal links on pl, which must be perfect links.
func NewCausalLink(p *upon.Process, pl upon.Network) *CausalLink {
	cl := &CausalLink{self: p.Self(), pl: pl, sent: clock.NewMatrix(p.N()), pending: make([]upon.HoldBack[charted], p.N())}
	cl.deliver = upon.NewDeliveries(p.Mount("cl", cl))
	upon.Deliver(pl, cl.onCharted)
	return cl
}

// OnDeliver subscribes to ⟨cl, Deliver | p, m⟩.
func (cl *CausalLink) OnDeliver(h upon.Handler) { cl.deliver.Handle(h) }

// Send is upon event ⟨cl, Send | q, m⟩.
func (cl *CausalLink) Send(q upon.ID, m any) {
	if q == cl.self {
		cl.deliver.Trigger(q, m)
		return
	}
	cl.sent = cl.sent.Tick(cl.self, q)
	cl.pl.Send(q, charted{Sent: cl.sent, Body: m})
}

// upon event ⟨pl, Deliver | p, [DATA, M, m]⟩
func (cl *CausalLink) onCharted(p upon.ID, d charted) {
	cl.pending[p].Put(d.Sent.At(p, cl.self)-1, d) // CB: in its sender's order
	for again := cl.tryDeliver(p); again; {       // PL1: each delivery may free a message of any sender
		again = false
		for q := range upon.ID(len(cl.pending)) {
			again = cl.tryDeliver(q) || again
		}
	}
}

// upon exists (p, M, m) ∈ pending that is next from p, and M[k, self] ≤ sent[k, self] for k ≠ p
func (cl *CausalLink) tryDeliver(p upon.ID) bool {
	d, ok := cl.pending[p].Peek()
	if !ok {
		return false
	}
	for k := range upon.ID(len(cl.pending)) {
		// PL1: not "≠", for this process may have delivered messages that p knew nothing of.
		if k != p && d.Sent.At(k, cl.self) > cl.sent.At(k, cl.self) {
			return false
		}
	}
	cl.pending[p].Pop()
	cl.sent = cl.sent.Merge(d.Sent) // CB: what p knew is now in the past of all that is sent from here
	cl.deliver.Trigger(p, d.Body)
	return true
}
