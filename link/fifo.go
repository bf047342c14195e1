package link

import "github.com/upon/upon"

// FIFO is the perfect link that keeps order.
//
// A perfect link may bring a later message first, and the receiver cannot see that
// one is missing. So the sender numbers its messages to each receiver, and the
// receiver holds a message back until all those with lower numbers are delivered.
//
//	Implements  FIFO links (PL1 to PL3, FIFO)
//	Uses        perfect links
//	Model       asynchronous, any number of crashes
//	Cost        one message, with a number
//	Memory      the messages that came early; for good, if their sender's crash left a gap
//
// Why it works:
//
//   - PL1: a correct sender's messages all arrive, so every gap is filled.
//   - PL2, PL3: it delivers once what the link below delivers once.
//   - FIFO: messages come out of pending in the order of their numbers.
type FIFO struct {
	pl      upon.Network
	deliver *upon.Deliveries

	sent    []int // how many to each process
	pending []upon.HoldBack[any]
}

// NewFIFO builds FIFO links on pl, which must be perfect links.
func NewFIFO(p *upon.Process, pl upon.Network) *FIFO {
	fpl := &FIFO{pl: pl, sent: make([]int, p.N()), pending: make([]upon.HoldBack[any], p.N())}
	fpl.deliver = upon.NewDeliveries(p.Mount("fpl", fpl))
	upon.Deliver(pl, fpl.onData)
	return fpl
}

// OnDeliver subscribes to ⟨fpl, Deliver | p, m⟩.
func (fpl *FIFO) OnDeliver(h upon.Handler) { fpl.deliver.Handle(h) }

// Send is upon event ⟨fpl, Send | q, m⟩.
func (fpl *FIFO) Send(q upon.ID, m any) {
	fpl.pl.Send(q, data[FIFO]{Seq: fpl.sent[q], Body: m})
	fpl.sent[q]++ // PL1: a count for each receiver, or each would wait for the others' numbers
}

// upon event ⟨pl, Deliver | p, [DATA, seq, m]⟩
func (fpl *FIFO) onData(p upon.ID, d data[FIFO]) {
	fpl.pending[p].Put(d.Seq, d.Body)
	for m := range fpl.pending[p].Ready() { // PL1: this one may free many
		fpl.deliver.Trigger(p, m)
	}
}
