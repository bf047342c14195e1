// Package mine is a reliable broadcast as a student might write it, in a package of
// its own, with the test that checks it. Copy the two files to start your own.
package mine

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/fd"
)

// Broadcast relays all that it has delivered whenever anybody crashes.
type Broadcast struct {
	beb     broadcast.Broadcaster
	deliver *upon.Deliveries

	last      upon.MessageID
	delivered upon.Seen
	log       []data
	alarmed   bool
}

// A message is a type with exported fields.
type data struct {
	ID   upon.MessageID
	Body any
}

// New takes the modules that the algorithm uses.
func New(p *upon.Process, beb broadcast.Broadcaster, detector fd.Perfect) *Broadcast {
	rb := &Broadcast{beb: beb, last: upon.MessageID{Origin: p.Self()}}
	rb.deliver = upon.NewDeliveries(p.Mount("rb", rb))
	upon.Deliver(beb, rb.onData)
	detector.OnCrash(rb.onCrash)
	return rb
}

// OnDeliver lets the application subscribe.
func (rb *Broadcast) OnDeliver(h upon.Handler) { rb.deliver.Handle(h) }

// Broadcast is upon event ⟨rb, Broadcast | m⟩.
func (rb *Broadcast) Broadcast(m any) { rb.beb.Broadcast(data{rb.last.Next(), m}) }

// upon event ⟨beb, Deliver | p, [DATA, id, m]⟩
func (rb *Broadcast) onData(_ upon.ID, d data) {
	if rb.delivered.Add(d.ID) {
		rb.deliver.Trigger(d.ID.Origin, d.Body)
		rb.log = append(rb.log, d)
		if rb.alarmed { // delete this relay, and see what the test says
			rb.beb.Broadcast(d)
		}
	}
}

// upon event ⟨P, Crash | p⟩
func (rb *Broadcast) onCrash(upon.ID) {
	rb.alarmed = true
	for _, d := range rb.log {
		rb.beb.Broadcast(d)
	}
}
