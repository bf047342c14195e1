package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// Sequencer is total order by one process's say.
//
// Messages reach each process in a different order. The simplest way to agree is to
// let one of those orders count: a fixed process, the sequencer, numbers the messages
// as it gets them, and everybody delivers by its numbers.
//
//	Implements  uniform total order broadcast (RB1 to RB4, URB4, TO, UTO)
//	Uses        reliable broadcast
//	Model       that of the broadcast below, but the sequencer never crashes
//	Cost        two broadcasts, one after the other
//	Memory      the messages and numbers that wait for each other
//
// Why it works:
//
//   - UTO, hence TO: one process gives each number once, and everybody delivers in the
//     order of the numbers with no gap. So each delivers a prefix of one sequence.
//   - RB1, URB4, hence RB4: whatever has a number has reached the sequencer, which is
//     correct. So every correct process gets both the message and its number.
//   - RB2, RB3: it delivers once what the broadcast below delivers once.
//
// It is not causal, nor even FIFO, if a sender's messages can reach the sequencer out
// of order. And a crash of the sequencer stops all delivery: the survivors would have to
// agree on which numbers it had given, and that is consensus: see [Failover].
type Sequencer struct {
	rb          broadcast.Broadcaster
	deliver     *upon.Deliveries
	isSequencer bool

	last    upon.MessageID // of this process's own broadcasts
	given   int            // numbers, by the sequencer
	pending map[upon.MessageID]any
	orders  upon.HoldBack[upon.MessageID]
}

// order names a message by its id. Its sender alone would not do: two processes may
// have that sender's messages in different orders.
type order struct {
	ID     upon.MessageID
	Number int
}

// NewSequencer builds total order on rb, which must be reliable. Every process names the
// same sequencer.
func NewSequencer(p *upon.Process, rb broadcast.Broadcaster, sequencer upon.ID) *Sequencer {
	to := &Sequencer{
		rb: rb, isSequencer: p.Self() == sequencer,
		last: upon.MessageID{Origin: p.Self()}, pending: map[upon.MessageID]any{},
	}
	to.deliver = upon.NewDeliveries(p.Mount("to", to))
	upon.Deliver(rb, to.onUnordered)
	upon.Deliver(rb, to.onOrder)
	return to
}

// OnDeliver subscribes to ⟨to, Deliver | s, m⟩.
func (to *Sequencer) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

// Broadcast is upon event ⟨to, Broadcast | m⟩.
func (to *Sequencer) Broadcast(m any) { to.rb.Broadcast(unordered[Sequencer]{to.last.Next(), m}) }

// upon event ⟨rb, Deliver | s, [DATA, id, m]⟩
func (to *Sequencer) onUnordered(_ upon.ID, d unordered[Sequencer]) {
	to.pending[d.ID] = d.Body
	if to.isSequencer {
		to.rb.Broadcast(order{d.ID, to.given})
		to.given++
	}
	to.deliverInTurn() // RB4: its number may have come first
}

// upon event ⟨rb, Deliver | sequencer, [ORDER, id, number]⟩
func (to *Sequencer) onOrder(_ upon.ID, o order) {
	to.orders.Put(o.Number, o.ID)
	to.deliverInTurn()
}

// upon the next number has come, and so has its message
func (to *Sequencer) deliverInTurn() {
	for {
		id, numbered := to.orders.Peek()
		m, arrived := to.pending[id]
		if !numbered || !arrived { // UTO: a later number must not pass this one
			return
		}
		to.orders.Pop()
		delete(to.pending, id)
		to.deliver.Trigger(id.Origin, m)
	}
}
