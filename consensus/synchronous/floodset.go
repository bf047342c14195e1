package synchronous

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// FloodSet is agreement in which all tell all that they know, for f+1 rounds.
//
// If nobody crashed, one round would give every process the same values, and any rule would
// do. A process that crashes may tell its value to only one other, which may do the same in
// the next round. But each round of such secrecy costs a crash, and there are only f.
//
//	Implements  uniform agreement (C1, C3, C4, UC4, V1; V2 with [Minimum])
//	Uses        synchronous rounds
//	Model       at most f crashes, among any number of processes
//	Cost        f+1 rounds, (f+1)·n(n-1) messages of up to n values
//
// Why it works:
//
//   - C1, C3: a process decides at the end of round f+1, and halts.
//   - UC4, hence C4: nobody crashes in one of the f+1 rounds. In that one all the living hear
//     the same sets (R3), so their W become equal. Nothing new comes after that, since the
//     dead are silent. The same rule then gives the same decision.
//   - V1, V2: W holds nothing but proposals.
type FloodSet[V comparable] struct {
	rounds round.Runner
	decide *upon.Indication[V]
	f      int
	rule   Rule[V]

	w upon.Set[V]
}

// NewFloodSet builds agreement that bears f crashes. The rule gets each value once, in
// ascending order.
func NewFloodSet[V comparable](p *upon.Process, rounds round.Runner, f int, rule Rule[V]) *FloodSet[V] {
	p.Tolerate(f, 0)
	c := &FloodSet[V]{rounds: rounds, f: f, rule: rule}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *FloodSet[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *FloodSet[V]) Propose(v V) {
	c.w.Add(v)
	c.rounds.Start()
}

// Messages sends W.
func (c *FloodSet[V]) Messages(_ int, out *round.Outbox[[]V]) { out.ToOthers(c.w.Items()) }

// Transition adds to W all that was heard.
func (c *FloodSet[V]) Transition(r int, in round.Inbox[[]V]) (halt bool) {
	for _, values := range in.All() {
		for _, v := range values {
			c.w.Add(v)
		}
	}
	if r <= c.f { // UC4: each round so far may have had a crash
		return false
	}
	c.decide.Trigger(c.rule(c.w.Items()))
	return true
}
