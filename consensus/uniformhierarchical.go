package consensus

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/fd"
)

// UniformHierarchical is consensus in which a leader is acknowledged before it decides.
//
// In [Hierarchical] a leader may decide, crash, and take its value with it. To be uniform
// it must first know that the value will outlive it. So it waits until every process that
// has not crashed holds the value, and the next in rank leads only if it crashes.
//
//	Implements  uniform consensus (C1 to C4, UC4)
//	Uses        perfect links, best-effort and reliable broadcast, the perfect failure detector
//	Model       fail-stop: any number of crashes
//	Cost        2n messages and a reliable broadcast, 3 delays; 2n more for each leader that crashes
//
// Why it works:
//
//   - C1: the first correct process in rank gets to lead (PFD1), and nobody leaves its round
//     (PFD2). So all acknowledge it or are detected, and its decision reaches all (RB1, RB4).
//   - C2: a process holds its own value, or one that a leader held.
//   - C3: decision is set once.
//   - UC4, hence C4: take the first round whose leader announces a decision. Every process
//     that outlives that leader has acknowledged its value, and adopts it on leaving the
//     round. So later leaders have no other to propose.
//
// In the usual pseudocode neither of the leader's two conditions is made false by its
// action, so each would broadcast for ever. Here a flag lets each fire once.
type UniformHierarchical[V any] struct {
	p       *upon.Process
	pl      upon.Network
	beb, rb broadcast.Broadcaster
	decide  *upon.Indication[V]

	round              int
	proposal, decision *V // nil is ⊥
	proposed           upon.Map[int, V]
	detectedRanks      upon.Group
	ackRanks           upon.Group
	led, announced     bool
}

// NewUniformHierarchical builds uniform consensus. pl must be perfect links, beb at least
// best-effort and rb reliable.
func NewUniformHierarchical[V any](p *upon.Process, pl upon.Network, beb, rb broadcast.Broadcaster, detector fd.Perfect) *UniformHierarchical[V] {
	c := &UniformHierarchical[V]{p: p, pl: pl, beb: beb, rb: rb, round: 1}
	m := p.Mount("cons", c)
	c.decide = upon.NewIndication[V](m, "Decide")
	upon.Deliver(beb, c.onProposal)
	upon.Deliver(pl, c.onAck)
	upon.Deliver(rb, c.onDecided)
	detector.OnCrash(c.onCrash)
	m.When(c.mayLead, c.lead)
	m.When(c.leaderCrashed, c.nextRound)
	m.When(c.allHaveAnswered, c.announce)
	return c
}

// OnDecide subscribes to ⟨uc, Decide | v⟩.
func (c *UniformHierarchical[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨uc, Propose | v⟩.
func (c *UniformHierarchical[V]) Propose(v V) {
	if c.proposal == nil { // UC4: a late proposal must not replace an adopted one
		c.proposal = &v
	}
}

// upon event ⟨P, Crash | q⟩
func (c *UniformHierarchical[V]) onCrash(q upon.ID) { c.detectedRanks.Add(q) }

// upon round = rank(self) ∧ proposal ≠ ⊥ ∧ decision = ⊥
func (c *UniformHierarchical[V]) mayLead() bool {
	return c.round == c.p.Self().Rank() && c.proposal != nil && c.decision == nil && !c.led
}

func (c *UniformHierarchical[V]) lead() {
	c.led = true
	c.beb.Broadcast(proposal[UniformHierarchical[V], V]{c.round, *c.proposal})
}

// upon event ⟨beb, Deliver | q, [PROPOSAL, v]⟩
func (c *UniformHierarchical[V]) onProposal(q upon.ID, m proposal[UniformHierarchical[V], V]) {
	c.proposed.Put(m.Round, m.Value)
	if m.Round >= c.round { // the value of a round that is over will never be adopted
		c.pl.Send(q, ack[UniformHierarchical[V]]{m.Round})
	}
}

// upon round ∈ detectedranks
func (c *UniformHierarchical[V]) leaderCrashed() bool {
	return c.detectedRanks.Has(leaderOf(c.p, c.round))
}

func (c *UniformHierarchical[V]) nextRound() {
	if v, ok := c.proposed.Get(c.round); ok { // UC4: the dead leader may have decided it
		c.proposal = &v
	}
	c.round++
}

// upon event ⟨pl, Deliver | q, [ACK]⟩
func (c *UniformHierarchical[V]) onAck(q upon.ID, _ ack[UniformHierarchical[V]]) { c.ackRanks.Add(q) }

// upon detectedranks ∪ ackranks = {1, …, N}
func (c *UniformHierarchical[V]) allHaveAnswered() bool {
	return !c.announced && c.detectedRanks.Union(c.ackRanks).Len() == c.p.N()
}

func (c *UniformHierarchical[V]) announce() {
	c.announced = true
	c.rb.Broadcast(decided[UniformHierarchical[V], V]{c.round, *c.proposal})
}

// upon event ⟨rb, Deliver | q, [DECIDED, v]⟩
func (c *UniformHierarchical[V]) onDecided(_ upon.ID, d decided[UniformHierarchical[V], V]) {
	if c.decision == nil { // C3: several leaders may have announced it
		c.decision = &d.Value
		c.decide.Trigger(d.Value)
	}
}

// Finish has nothing to send: the decision reaches the others by RB4.
func (c *UniformHierarchical[V]) Finish() {}
