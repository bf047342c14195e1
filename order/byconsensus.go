package order

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus"
)

// ByConsensus is the total order broadcast of Chandra and Toueg: one consensus for each
// batch of messages.
//
// Reliable broadcast gives the correct processes the same messages, but at different times
// and in different orders. So each proposes those that it has not yet delivered, all deliver
// the batch that is decided, and they start again. With [FirstWins] this shows that total
// order and consensus are the same problem.
//
//	Implements  total order broadcast (RB1 to RB4, TO); with uniform consensus also UTO
//	Uses        reliable broadcast, a series of consensus instances
//	Model       that of the consensus, without recovery
//	Cost        one reliable broadcast, and a share of one consensus
//	Memory      the messages that wait, and one instance
//
// Why it works:
//
//   - TO, RB4: the correct processes decide the same batches in the same order (C4), and
//     skip the same messages. No instance is left hanging: what one of them proposes, all get.
//   - RB1: a correct sender's message joins every correct process's queue. Each batch takes
//     the front of some queue, so the message's turn comes.
//   - RB2: delivered lets only the first copy through.
//   - RB3: a batch was proposed (C2), so its messages were broadcast.
//
// URB4 takes more. A sender may get its message decided, deliver it and crash before any other
// process has anything to propose. So either the broadcast is uniform, or the consensus goes on
// to a decision wherever it has taken part in one, as the uniform ones of this library do.
//
// The usual pseudocode proposes the set of all unordered messages, and sorts the decision.
// Here a batch is a list, so its order is decided with it. And it has only the oldest few
// hundred, or a process with a long backlog would copy all of it in every instance.
type ByConsensus struct {
	rb      broadcast.Broadcaster
	series  *consensus.Series[Batch]
	deliver *upon.Deliveries

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	slot      int
	proposal  Batch // for this slot; empty if there is none yet
	unordered Batch // the rest, oldest first
}

const largestBatch = 256

// NewByConsensus builds total order. rb must be reliable, and the series this module's own.
func NewByConsensus(p *upon.Process, rb broadcast.Broadcaster, series *consensus.Series[Batch]) *ByConsensus {
	to := &ByConsensus{rb: rb, series: series, last: upon.MessageID{Origin: p.Self()}, slot: 1}
	to.deliver = upon.NewDeliveries(p.Mount("to", to))
	upon.Deliver(rb, to.onUnordered)
	series.OnDecide(to.onDecide)
	return to
}

// OnDeliver subscribes to ⟨to, Deliver | s, m⟩.
func (to *ByConsensus) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

// Broadcast is upon event ⟨to, Broadcast | m⟩.
func (to *ByConsensus) Broadcast(m any) { to.rb.Broadcast(unordered[ByConsensus]{to.last.Next(), m}) }

// upon event ⟨rb, Deliver | s, [DATA, id, m]⟩
func (to *ByConsensus) onUnordered(_ upon.ID, d unordered[ByConsensus]) {
	to.unordered = append(to.unordered, Message(d))
	if len(to.proposal) == 0 {
		to.propose()
	}
}

// upon event ⟨c.slot, Decide | batch⟩
func (to *ByConsensus) onDecide(d consensus.Decision[Batch]) {
	d.Value.deliver(&to.delivered, to.deliver)
	to.slot = d.Slot + 1
	to.proposal = slices.DeleteFunc(slices.Clone(to.proposal), to.isDelivered) // RB1: what lost is proposed again
	to.propose()
}

// upon unordered ≠ ∅, with no proposal in this slot
func (to *ByConsensus) propose() {
	for ; len(to.unordered) > 0 && len(to.proposal) < largestBatch; to.unordered = to.unordered[1:] {
		// A batch may overtake a message's own broadcast. The others would not join an instance for that.
		if m := to.unordered[0]; !to.isDelivered(m) {
			to.proposal = append(to.proposal, m)
		}
	}
	if len(to.proposal) > 0 {
		to.series.Propose(to.slot, to.proposal)
	}
}

func (to *ByConsensus) isDelivered(m Message) bool { return to.delivered.Has(m.ID) }
