package broadcast

import "github.com/upon/upon"

// Eager is reliable broadcast that relays everything.
//
// Without a failure detector, a process cannot tell whether the sender of a message
// lived to reach the others. So it assumes the worst, and relays every message the
// first time that it sees it.
//
//	Implements  reliable broadcast (RB1 to RB4)
//	Uses        best-effort broadcast
//	Model       asynchronous, any number of crashes: sim.FailSilent.WithCrashes(sim.AllButOne)
//	Cost        n + n² messages; one delay without a crash, at worst O(n)
//
// Why it works:
//
//   - RB1: a correct sender gets its own copy (BEB1), and delivers it.
//   - RB2: delivered lets only the first copy through.
//   - RB3: a relay keeps the id, and with it the origin.
//   - RB4: a correct process that delivers m also broadcasts it, and so reaches
//     every correct process (BEB1).
//
// It is not uniform: a process may deliver and crash, and its relay be lost with it.
// Relaying before delivering would not help, since sending is not arriving.
type Eager struct {
	beb     Broadcaster
	deliver *upon.Deliveries

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
}

// NewEager builds eager reliable broadcast. beb must be at least best-effort.
func NewEager(p *upon.Process, beb Broadcaster) *Eager {
	rb := &Eager{beb: beb, last: upon.MessageID{Origin: p.Self()}}
	rb.deliver = upon.NewDeliveries(p.Mount("rb", rb))
	upon.Deliver(beb, rb.onData)
	return rb
}

// OnDeliver subscribes to ⟨rb, Deliver | s, m⟩.
func (rb *Eager) OnDeliver(h upon.Handler) { rb.deliver.Handle(h) }

// Broadcast is upon event ⟨rb, Broadcast | m⟩.
func (rb *Eager) Broadcast(m any) {
	rb.beb.Broadcast(data[Eager]{ID: rb.last.Next(), Body: m})
}

// upon event ⟨beb, Deliver | p, [DATA, s, m]⟩
func (rb *Eager) onData(_ upon.ID, d data[Eager]) {
	if rb.delivered.Add(d.ID) { // RB2: only the first copy counts
		rb.deliver.Trigger(d.ID.Origin, d.Body) // RB3: from s, whoever relayed it
		rb.beb.Broadcast(d)                     // RB4: the origin may have died halfway
	}
}
