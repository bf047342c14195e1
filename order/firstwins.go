package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// FirstWins is consensus from total order: all broadcast their proposals, and decide the
// first that is delivered.
//
// It is of little use as an algorithm, and of much as a proof. Whatever makes consensus
// impossible makes total order impossible too, so no total order broadcast bears a crash in
// an asynchronous system without a detector or coins.
//
//	Implements  consensus (C1 to C4)
//	Uses        total order broadcast
//	Model       that of the broadcast
//	Cost        n broadcasts
//
// Why it works:
//
//   - C1: a correct process delivers its own proposal, if nothing else (RB1).
//   - C2: what is delivered was broadcast (RB3).
//   - C3: decided lets only the first through.
//   - C4: correct processes deliver the same messages (RB4) in the same order (TO).
//
// It is uniform if every process, correct or not, delivers a prefix of one sequence. UTO
// alone does not say so: it lets a faulty process skip the first message.
type FirstWins[V any] struct {
	to      broadcast.Broadcaster
	decide  *upon.Indication[V]
	decided bool
}

type proposed[V any] struct{ Value V }

// NewFirstWins builds consensus on to, which must be reliable and totally ordered.
func NewFirstWins[V any](p *upon.Process, to broadcast.Broadcaster) *FirstWins[V] {
	c := &FirstWins[V]{to: to}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	upon.Deliver(to, c.onProposal)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *FirstWins[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *FirstWins[V]) Propose(v V) { c.to.Broadcast(proposed[V]{v}) }

// upon event ⟨to, Deliver | q, v⟩
func (c *FirstWins[V]) onProposal(_ upon.ID, m proposed[V]) {
	if !c.decided { // C3
		c.decided = true
		c.decide.Trigger(m.Value)
	}
}

// Finish has nothing to send: the first proposal reaches the others by RB4.
func (c *FirstWins[V]) Finish() {}
