// Package order delivers messages in an agreed order. Order is a second axis, apart
// from reliability: each broadcast here is a broadcast.Broadcaster that runs on
// another, holds messages back until their turn, and keeps RB1 to RB4.
//
// Message m causally precedes m' if one process broadcast m and then m', if one
// delivered m and then broadcast m', or by a chain of the two.
//
//   - FIFO, FIFO order ([FIFO]): a correct process delivers a message only after all
//     that its sender had broadcast before it.
//   - CB, causal order ([Causal]): a process delivers a message only after all that
//     causally precede it. [CausalLink] does the same between pairs.
//   - TO, total order ([Lamport], [ABCAST], [Sequencer], [ByConsensus], [Failover]): two
//     correct processes that both deliver m and m' do so in the same order.
//   - UTO, uniform total order: so do any two processes, correct or not.
//
// Causal order implies FIFO order. Total order implies neither, and neither implies it.
// P1 broadcasts a, and P2 broadcasts b; the columns are the deliveries:
//
//	a, b concurrent     P2 delivered a first
//	P1  a b             P1  b a
//	P2  b a             P3  b a
//	causal, not total   total, not causal
//
// Total order that bears a crash is as hard as consensus: [ByConsensus] makes the one of
// the other, and [FirstWins] the reverse. Package ordertest checks the properties.
package order

import "github.com/upon/upon"

// Message is a broadcast message with its id.
type Message struct {
	ID   upon.MessageID
	Body any
}

// Batch is messages in an order: what [ByConsensus] and [Failover] have consensus decide.
type Batch []Message

// deliver delivers in order those that are new.
func (b Batch) deliver(delivered *upon.Seen, to *upon.Deliveries) {
	for _, m := range b {
		if delivered.Add(m.ID) { // RB2: a batch may hold what an earlier one did
			to.Trigger(m.ID.Origin, m.Body)
		}
	}
}

// unordered is a message that has no place yet. The parameter names the algorithm, so
// that two can share a lower module.
type unordered[Algorithm any] Message
