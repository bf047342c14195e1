package synchronous

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// PhaseKing is Berman and Garay's agreement among processes of which some lie.
//
// A coordinator that lies can undo an agreement that an honest one had made, so taking turns as
// in [Rotating] is not enough. Here each of f+1 phases has two rounds. First all exchange their
// values. Then the king of the phase sends the one that it saw most, and a process obeys unless
// it saw an overwhelming majority of its own.
//
//	Implements  Byzantine agreement (C1, C3, C4, V3)
//	Uses        synchronous rounds, in which a process knows who has sent a message
//	Model       at most f liars, with n > 4f
//	Cost        2(f+1) rounds, (f+1)(n²-1) messages of one value
//
// Why it works:
//
//   - Agreement lasts. If the correct processes all hold v, each sees n-f copies of it. That is
//     more than n/2+f because n > 4f, so it ignores the king. This gives V3.
//   - C4: one of the f+1 kings is correct. A process that ignores this king saw more than n/2+f
//     copies of a value, of which the king saw more than n/2. So the king sends that very
//     value, all end the phase with it, and agreement lasts.
//   - C1, C3: a process decides at the end of phase f+1, and halts.
type PhaseKing[V comparable] struct {
	p        *upon.Process
	rounds   round.Runner
	decide   *upon.Indication[V]
	f        int
	fallback V

	value    V
	majority V   // the commonest in the first round of this phase; any rule for a tie will do
	copies   int // of it
}

// NewPhaseKing builds agreement that bears f liars, and refuses to if n ≤ 4f. fallback stands
// for the word of a king that is silent.
func NewPhaseKing[V comparable](p *upon.Process, rounds round.Runner, f int, fallback V) *PhaseKing[V] {
	p.Tolerate(f, 4)
	c := &PhaseKing[V]{p: p, rounds: rounds, f: f, fallback: fallback}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *PhaseKing[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *PhaseKing[V]) Propose(v V) {
	c.value = v
	c.rounds.Start()
}

// Messages has all send their values in an odd round, and the king its majority in an even one.
func (c *PhaseKing[V]) Messages(r int, out *round.Outbox[V]) {
	if r%2 == 1 {
		out.ToAll(c.value)
	} else if c.p.Self() == inTurn(c.p, r/2) {
		out.ToAll(c.majority) // C4: not its own value, which those who ignore it may not have
	}
}

// Transition counts in an odd round, and in an even one chooses between the count and the king.
func (c *PhaseKing[V]) Transition(r int, in round.Inbox[V]) (halt bool) {
	if r%2 == 1 {
		values := make([]V, 0, c.p.N())
		for _, v := range in.All() {
			values = append(values, v)
		}
		c.majority, c.copies = commonest(values)
		return false
	}
	phase := r / 2
	kingValue, spoke := in.From(inTurn(c.p, phase))
	switch {
	case 2*c.copies > c.p.N()+2*c.f: // C4: f of the copies may be lies that the king did not hear
		c.value = c.majority
	case spoke:
		c.value = kingValue
	default:
		c.value = c.fallback
	}
	if phase <= c.f {
		return false
	}
	c.decide.Trigger(c.value)
	return true
}
