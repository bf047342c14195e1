package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// FIFO is reliable broadcast that keeps each sender's order.
//
// FIFO links are not enough: a relay can bring a later message by a quicker way. So
// the sender numbers its broadcasts, and a receiver holds one back until it has
// delivered all those with lower numbers.
//
//	Implements  FIFO reliable broadcast (RB1 to RB4, FIFO)
//	Uses        reliable broadcast
//	Model       that of the broadcast below
//	Cost        one broadcast, with a number
//	Memory      the messages that came early; for good, if their sender's crash left a gap
//
// Why it works:
//
//   - RB1: a correct sender gets all its own messages, so it has no gap.
//   - RB2, RB3: it delivers once what the broadcast below delivers once.
//   - RB4: a correct process that delivers m has had m and all before it from below. So
//     do all correct processes in the end (RB4).
//   - FIFO: messages come out of pending in the order of their numbers.
type FIFO struct {
	rb      broadcast.Broadcaster
	deliver *upon.Deliveries

	sent    int
	pending []upon.HoldBack[any] // by sender
}

type numbered struct {
	Seq  int
	Body any
}

// NewFIFO builds FIFO broadcast on rb, and is as reliable as rb is.
func NewFIFO(p *upon.Process, rb broadcast.Broadcaster) *FIFO {
	frb := &FIFO{rb: rb, pending: make([]upon.HoldBack[any], p.N())}
	frb.deliver = upon.NewDeliveries(p.Mount("frb", frb))
	upon.Deliver(rb, frb.onNumbered)
	return frb
}

// OnDeliver subscribes to ⟨frb, Deliver | s, m⟩.
func (frb *FIFO) OnDeliver(h upon.Handler) { frb.deliver.Handle(h) }

// Broadcast is upon event ⟨frb, Broadcast | m⟩.
func (frb *FIFO) Broadcast(m any) {
	frb.rb.Broadcast(numbered{frb.sent, m})
	frb.sent++
}

// upon event ⟨rb, Deliver | s, [DATA, seq, m]⟩
func (frb *FIFO) onNumbered(s upon.ID, d numbered) {
	frb.pending[s].Put(d.Seq, d.Body)
	for m := range frb.pending[s].Ready() { // RB4: this one may free many
		frb.deliver.Trigger(s, m)
	}
}
