package broadcast

import "github.com/upon/upon"

// MajorityAck is uniform reliable broadcast that waits for a majority.
//
// [AllAck] waits for every live process, and so needs a detector to know who they
// are. Yet one correct process that has relayed the message is enough to keep it
// alive. If fewer than half of the processes crash, any majority holds such a one,
// although nobody knows which.
//
//	Implements  uniform reliable broadcast (RB1 to RB4, URB4)
//	Uses        best-effort broadcast
//	Model       fail-silent: asynchronous, a majority is correct
//	Cost        n² messages; two delays without a crash, at worst O(n)
//
// Why it works:
//
//   - If one correct process broadcasts or relays m, all of them deliver it. Each
//     gets m (BEB1) and relays it, so each hears from all the correct ones, who are a
//     majority. That gives RB1.
//   - RB2: a message leaves pending when it is delivered, and never returns.
//   - RB3: a relay keeps the id, and with it the origin.
//   - URB4, hence RB4: whoever delivers m has seen a majority relay it, and so a
//     correct process. The first point does the rest.
//
// The usual pseudocode keeps every message in pending, and delivers from a guard
// that searches them all. Here the condition is tested at the one event that can
// make it true, and a delivered message is forgotten. The deliveries are the same.
type MajorityAck struct {
	beb      Broadcaster
	deliver  *upon.Deliveries
	majority int

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	pending   upon.Set[upon.MessageID] // relayed, and not yet delivered
	ack       upon.Tally[upon.MessageID]
}

// NewMajorityAck builds majority-ack uniform reliable broadcast. beb must be at
// least best-effort.
func NewMajorityAck(p *upon.Process, beb Broadcaster) *MajorityAck {
	urb := &MajorityAck{beb: beb, majority: p.Majority(), last: upon.MessageID{Origin: p.Self()}}
	urb.deliver = upon.NewDeliveries(p.Mount("urb", urb))
	upon.Deliver(beb, urb.onData)
	return urb
}

// OnDeliver subscribes to ⟨urb, Deliver | s, m⟩.
func (urb *MajorityAck) OnDeliver(h upon.Handler) { urb.deliver.Handle(h) }

// Broadcast is upon event ⟨urb, Broadcast | m⟩.
func (urb *MajorityAck) Broadcast(m any) {
	id := urb.last.Next()
	urb.pending.Add(id) // this broadcast is the origin's relay
	urb.beb.Broadcast(data[MajorityAck]{ID: id, Body: m})
}

// upon event ⟨beb, Deliver | p, [DATA, s, m]⟩
func (urb *MajorityAck) onData(p upon.ID, d data[MajorityAck]) {
	if urb.delivered.Has(d.ID) { // RB2: a late copy must not start it all again
		return
	}
	urb.ack.Add(d.ID, p)
	if urb.pending.Add(d.ID) {
		urb.beb.Broadcast(d) // RB1: the others may need this relay for their majority
	}
	urb.tryDeliver(d.ID, d.Body)
}

// upon exists (s, m) ∈ pending such that |ack[m]| > n/2
func (urb *MajorityAck) tryDeliver(id upon.MessageID, m any) {
	if urb.ack.Of(id).Len() >= urb.majority { // URB4: half of the processes may all be faulty
		urb.delivered.Add(id)
		urb.pending.Remove(id)
		urb.ack.Forget(id)
		urb.deliver.Trigger(id.Origin, m)
	}
}
