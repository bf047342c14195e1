package broadcast

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Lazy is reliable broadcast that relays only after a crash.
//
// A sender that crashes may leave its message with some correct processes and not
// with others. Those who have it must pass it on, yet relaying everything is a
// waste while nobody crashes. So each process remembers who handed it each
// message, and relays when it learns that this process has crashed.
//
//	Implements  reliable broadcast (RB1 to RB4)
//	Uses        best-effort broadcast, the perfect failure detector
//	Model       fail-stop: any number of crashes, all detected in the end
//	Cost        n messages and one delay without a crash; at worst O(n²) and O(n)
//	Memory      every message delivered, since whoever handed it over may yet crash
//
// Why it works:
//
//   - RB1: a correct sender gets its own copy (BEB1), and delivers it.
//   - RB2: delivered lets only the first copy through.
//   - RB3: a relay keeps the id, and with it the origin.
//   - RB4: say a correct process delivers m, handed over by p. If p is correct, its
//     broadcast of m reaches every correct process (BEB1). If not, its crash is
//     detected in the end (PFD1), and the correct process broadcasts m itself.
//
// It is not uniform: a process may deliver and then crash before it has any reason
// to relay.
type Lazy struct {
	beb     Broadcaster
	deliver *upon.Deliveries

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	correct   upon.Group
	from      map[upon.ID][]data[Lazy] // by who handed over the first copy
}

// NewLazy builds lazy reliable broadcast. beb must be at least best-effort. Only
// the detector's completeness matters to the properties: a false notice would
// merely cost relays.
func NewLazy(p *upon.Process, beb Broadcaster, detector fd.Perfect) *Lazy {
	rb := &Lazy{
		beb:     beb,
		last:    upon.MessageID{Origin: p.Self()},
		correct: upon.GroupOf(p.All()...),
		from:    map[upon.ID][]data[Lazy]{},
	}
	rb.deliver = upon.NewDeliveries(p.Mount("rb", rb))
	upon.Deliver(beb, rb.onData)
	detector.OnCrash(rb.onCrash)
	return rb
}

// OnDeliver subscribes to ⟨rb, Deliver | s, m⟩.
func (rb *Lazy) OnDeliver(h upon.Handler) { rb.deliver.Handle(h) }

// Broadcast is upon event ⟨rb, Broadcast | m⟩.
func (rb *Lazy) Broadcast(m any) {
	rb.beb.Broadcast(data[Lazy]{ID: rb.last.Next(), Body: m})
}

// upon event ⟨beb, Deliver | p, [DATA, s, m]⟩
func (rb *Lazy) onData(p upon.ID, d data[Lazy]) {
	if rb.delivered.Add(d.ID) { // RB2: only the first copy counts
		rb.deliver.Trigger(d.ID.Origin, d.Body) // RB3: from s, though p handed it over
		rb.from[p] = append(rb.from[p], d)
		if !rb.correct.Has(p) { // RB4: the notice of p's crash may overtake its messages
			rb.beb.Broadcast(d)
		}
	}
}

// upon event ⟨P, Crash | p⟩
func (rb *Lazy) onCrash(p upon.ID) {
	rb.correct.Remove(p)
	for _, d := range rb.from[p] { // RB4: p may have died halfway through any of these
		rb.beb.Broadcast(d)
	}
}
