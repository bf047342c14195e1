package synchronous

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// Rotating is agreement in which a coordinator imposes its value, and each round has another.
//
// One coordinator that lives to the end of its round leaves all with the same value. One that
// crashes may reach only some, and nobody can tell which it was. But no election is needed: f+1
// processes take a turn each, in rank order, and at least one of them lives.
//
//	Implements  uniform agreement (C1, C3, C4, UC4, V1, V2)
//	Uses        synchronous rounds
//	Model       at most f crashes, among any number of processes
//	Cost        f+1 rounds, (f+1)(n-1) messages of one value
//
// Why it works:
//
//   - C1, C3: a process decides at the end of round f+1, and halts.
//   - UC4, hence C4: some coordinator does not crash, and all the living adopt its value (R3).
//     Later coordinators have only that one to send.
//   - V2, hence V1: an estimate is always a copy of a proposal.
type Rotating[V any] struct {
	p      *upon.Process
	rounds round.Runner
	decide *upon.Indication[V]
	f      int

	estimate V
}

// NewRotating builds agreement that bears f crashes.
func NewRotating[V any](p *upon.Process, rounds round.Runner, f int) *Rotating[V] {
	p.Tolerate(f, 0)
	c := &Rotating[V]{p: p, rounds: rounds, f: f}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *Rotating[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *Rotating[V]) Propose(v V) {
	c.estimate = v
	c.rounds.Start()
}

// inTurn gives the process that has a turn. Turns count from 1.
func inTurn(p *upon.Process, turn int) upon.ID { return upon.ID((turn - 1) % p.N()) }

// Messages has the coordinator send its estimate.
func (c *Rotating[V]) Messages(r int, out *round.Outbox[V]) {
	if c.p.Self() == inTurn(c.p, r) {
		out.ToOthers(c.estimate) // UC4: what it has adopted, and not what it proposed
	}
}

// Transition adopts the coordinator's estimate, if that has come.
func (c *Rotating[V]) Transition(r int, in round.Inbox[V]) (halt bool) {
	if v, ok := in.From(inTurn(c.p, r)); ok {
		c.estimate = v
	}
	if r <= c.f { // UC4: to have heard a coordinator is no proof that the others did
		return false
	}
	c.decide.Trigger(c.estimate)
	return true
}
