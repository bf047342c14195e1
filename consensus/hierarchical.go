package consensus

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/fd"
)

// Hierarchical is consensus in which the processes speak in rank order.
//
// If nobody crashed, the first in rank could impose its value. Since it may crash having
// told only some, each process in turn does the same: in round r the process of rank r
// decides what it holds, and imposes that on those after it. They wait for its message,
// or for the news of its crash.
//
//	Implements  consensus (C1 to C4)
//	Uses        best-effort broadcast, the perfect failure detector
//	Model       fail-stop: any number of crashes
//	Cost        n² messages, n delays
//
// Why it works:
//
//   - C1: a round ends, by the message of a correct leader (BEB1) or by the detection of
//     a crashed one (PFD1). So each correct process reaches its own round.
//   - C2: a process holds its own value, or one that another held.
//   - C3: it decides in its own round, once.
//   - C4: take the first correct process in rank. Nobody detects it (PFD2), so all after
//     it wait for its value and adopt it. Later leaders can only pass that value on.
//
// It is not uniform: a leader decides before anybody has heard of its value.
//
// The usual pseudocode lets the round run on to n+1, which has no leader. Here it stops at n.
type Hierarchical[V any] struct {
	p      *upon.Process
	beb    broadcast.Broadcaster
	decide *upon.Indication[V]

	round     int
	proposal  *V  // nil is ⊥
	proposer  int // the rank of the process from which it was adopted, or 0
	detected  upon.Group
	delivered upon.Group // the leaders that have been heard
	broadcast bool
}

// NewHierarchical builds consensus. beb must be at least best-effort.
func NewHierarchical[V any](p *upon.Process, beb broadcast.Broadcaster, detector fd.Perfect) *Hierarchical[V] {
	c := &Hierarchical[V]{p: p, beb: beb, round: 1}
	m := p.Mount("cons", c)
	c.decide = upon.NewIndication[V](m, "Decide")
	upon.Deliver(beb, c.onDecided)
	detector.OnCrash(c.onCrash)
	m.When(c.mayLead, c.lead)
	m.When(c.roundIsOver, c.nextRound)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *Hierarchical[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *Hierarchical[V]) Propose(v V) {
	if c.proposal == nil { // C4: a late proposal must not replace an adopted one
		c.proposal = &v
	}
}

// upon event ⟨P, Crash | q⟩
func (c *Hierarchical[V]) onCrash(q upon.ID) { c.detected.Add(q) }

// upon round = rank(self) ∧ proposal ≠ ⊥ ∧ ¬broadcast
func (c *Hierarchical[V]) mayLead() bool {
	return c.round == c.p.Self().Rank() && c.proposal != nil && !c.broadcast
}

func (c *Hierarchical[V]) lead() {
	c.broadcast = true
	c.decide.Trigger(*c.proposal)
	c.beb.Broadcast(decided[Hierarchical[V], V]{c.round, *c.proposal})
}

// upon the leader of the round is detected or delivered
func (c *Hierarchical[V]) roundIsOver() bool {
	leader := leaderOf(c.p, c.round)
	return c.round < c.p.N() && (c.detected.Has(leader) || c.delivered.Has(leader))
}

func (c *Hierarchical[V]) nextRound() { c.round++ }

// upon event ⟨beb, Deliver | q, [DECIDED, r, v]⟩
func (c *Hierarchical[V]) onDecided(q upon.ID, d decided[Hierarchical[V], V]) {
	// C4: a dead leader's message may come after a later one, and must not undo it.
	if d.Round < c.p.Self().Rank() && d.Round > c.proposer {
		c.proposal, c.proposer = &d.Value, d.Round
	}
	c.delivered.Add(q) // C1: whichever round this process is in, for the message comes only once
}

// Finish has nothing to send: a process broadcasts in the step in which it decides.
func (c *Hierarchical[V]) Finish() {}
