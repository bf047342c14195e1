package synchronous

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// DeltaFloodSet is [FloodSet] in which a process says each thing once.
//
// To send a value again is of no use: a process that is still alive got it to everybody the
// first time. So it sends only what it has learnt in the last round, and is silent if that is
// nothing. A value goes with its proposer, so that a rule can count equal proposals.
//
//	Implements  uniform agreement (C1, C3, C4, UC4, V1; V2 with [Minimum] or [Commonest])
//	Uses        synchronous rounds
//	Model       at most f crashes, among any number of processes
//	Cost        f+1 rounds; without a crash n(n-1) messages in each of the first two, and no more
//
// Why it works:
//
//   - After each round a process knows just what it would with FloodSet. Whatever a sender
//     leaves out it has sent in an earlier round, which it survived, so that all heard it (R3).
type DeltaFloodSet[V any] struct {
	self   upon.ID
	rounds round.Runner
	decide *upon.Indication[V]
	f      int
	rule   Rule[V]

	known upon.Map[upon.ID, V]
	fresh []input[V] // known, and not yet sent
}

// input is a proposed value, with the process that proposed it.
type input[V any] struct {
	Origin upon.ID
	Value  V
}

// NewDeltaFloodSet builds agreement that bears f crashes. The rule gets a value for each
// proposer that was heard of, in rank order.
func NewDeltaFloodSet[V any](p *upon.Process, rounds round.Runner, f int, rule Rule[V]) *DeltaFloodSet[V] {
	p.Tolerate(f, 0)
	c := &DeltaFloodSet[V]{self: p.Self(), rounds: rounds, f: f, rule: rule}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *DeltaFloodSet[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *DeltaFloodSet[V]) Propose(v V) {
	c.learn(input[V]{c.self, v})
	c.rounds.Start()
}

func (c *DeltaFloodSet[V]) learn(i input[V]) {
	if !c.known.Has(i.Origin) {
		c.known.Put(i.Origin, i.Value)
		c.fresh = append(c.fresh, i) // UC4: the process that told it may have told nobody else
	}
}

// Messages sends what is new.
func (c *DeltaFloodSet[V]) Messages(_ int, out *round.Outbox[[]input[V]]) {
	if c.fresh != nil {
		out.ToOthers(c.fresh)
		c.fresh = nil
	}
}

// Transition learns all that was heard.
func (c *DeltaFloodSet[V]) Transition(r int, in round.Inbox[[]input[V]]) (halt bool) {
	for _, inputs := range in.All() {
		for _, i := range inputs {
			c.learn(i)
		}
	}
	if r <= c.f { // UC4: a round that brought nothing here may have brought something elsewhere
		return false
	}
	var values []V
	for _, v := range c.known.All() {
		values = append(values, v)
	}
	c.decide.Trigger(c.rule(values))
	return true
}
