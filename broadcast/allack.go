package broadcast

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// AllAck is uniform reliable broadcast that waits for every live process.
//
// A delivery cannot be taken back, and whoever delivers may crash the next instant.
// So a process must not deliver a message until it is sure that the message can do
// without it. Everyone relays each message once, a relay serves as an
// acknowledgement, and a process delivers when all that may be alive have relayed.
//
//	Implements  uniform reliable broadcast (RB1 to RB4, URB4)
//	Uses        best-effort broadcast, the perfect failure detector
//	Model       fail-stop: any number of crashes, all detected in the end
//	Cost        n² messages; two delays without a crash, at worst O(n)
//
// Why it works:
//
//   - If one correct process broadcasts or relays m, all of them deliver it. Each
//     gets m (BEB1) and relays it, so each hears from all the correct ones, and stops
//     waiting for the others (PFD1). That gives RB1.
//   - RB2: a message leaves pending when it is delivered, and never returns.
//   - RB3: a relay keeps the id, and with it the origin.
//   - URB4, hence RB4: a correct process is never taken for dead (PFD2), so whoever
//     delivers m has seen the correct ones relay it. The first point does the rest.
//
// The usual pseudocode keeps every message in pending, and delivers from a guard
// that searches them all. Here the condition is tested at the two events that can
// make it true, and a delivered message is forgotten. The deliveries are the same.
type AllAck struct {
	beb     Broadcaster
	deliver *upon.Deliveries

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	pending   upon.Map[upon.MessageID, any] // relayed, and not yet delivered
	ack       upon.Tally[upon.MessageID]
	correct   upon.Group
}

// NewAllAck builds all-ack uniform reliable broadcast. beb must be at least
// best-effort. The detector must be perfect: one false notice can break URB4.
func NewAllAck(p *upon.Process, beb Broadcaster, detector fd.Perfect) *AllAck {
	urb := &AllAck{beb: beb, last: upon.MessageID{Origin: p.Self()}, correct: upon.GroupOf(p.All()...)}
	urb.deliver = upon.NewDeliveries(p.Mount("urb", urb))
	upon.Deliver(beb, urb.onData)
	detector.OnCrash(urb.onCrash)
	return urb
}

// OnDeliver subscribes to ⟨urb, Deliver | s, m⟩.
func (urb *AllAck) OnDeliver(h upon.Handler) { urb.deliver.Handle(h) }

// Broadcast is upon event ⟨urb, Broadcast | m⟩.
func (urb *AllAck) Broadcast(m any) {
	id := urb.last.Next()
	urb.pending.Put(id, m) // this broadcast is the origin's relay
	urb.beb.Broadcast(data[AllAck]{ID: id, Body: m})
}

// upon event ⟨beb, Deliver | p, [DATA, s, m]⟩
func (urb *AllAck) onData(p upon.ID, d data[AllAck]) {
	if urb.delivered.Has(d.ID) { // RB2: a late copy must not start it all again
		return
	}
	urb.ack.Add(d.ID, p)
	if !urb.pending.Has(d.ID) {
		urb.pending.Put(d.ID, d.Body)
		urb.beb.Broadcast(d) // RB1: the others wait for this relay
	}
	urb.tryDeliver(d.ID, d.Body)
}

// upon event ⟨P, Crash | p⟩
func (urb *AllAck) onCrash(p upon.ID) {
	urb.correct.Remove(p)
	for id, m := range urb.pending.All() { // RB1: p may be the only one still awaited
		urb.tryDeliver(id, m)
	}
}

// upon exists (s, m) ∈ pending such that correct ⊆ ack[m]
func (urb *AllAck) tryDeliver(id upon.MessageID, m any) {
	if urb.correct.SubsetOf(urb.ack.Of(id)) { // URB4: whoever survives has m
		urb.delivered.Add(id)
		urb.pending.Delete(id)
		urb.ack.Forget(id)
		urb.deliver.Trigger(id.Origin, m)
	}
}
