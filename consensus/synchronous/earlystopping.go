package synchronous

import (
	"cmp"

	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// EarlyStopping is agreement that pays for the f crashes that happen, and not for the t that may.
//
// [FloodSet] always takes t+1 rounds, although one round without a crash is all that it needs.
// A process can see such a round for itself: it hears from as many as in the round before. It
// then knows the least value still alive. It cannot stop yet, since the others may have seen a
// crash that it has not. So it tells them for one more round, and then decides.
//
//	Implements  uniform agreement (C1, C3, C4, UC4, V1, V2), early (ES)
//	Uses        synchronous rounds
//	Model       at most t crashes, among any number of processes
//	Cost        min(t+1, f+2) rounds of n(n-1) messages
//
// Why it works:
//
//   - A process that is sure has the least estimate of all the living. Either it has heard all
//     who were alive when the round began, or it has heard one that was sure.
//   - UC4, hence C4: one that decides early has lived through a round of telling that estimate,
//     so all have it. One that decides in round t+1 does so as in FloodSet.
//   - ES, hence C1: a process is unsure after a round only if it has missed one more sender, and
//     until some process is sure, the missing have crashed. So by round f+1 it is sure.
//   - C3: it halts as it decides.
//   - V2, hence V1: an estimate is always a copy of a proposal.
//
// Dolev, Reischuk and Strong showed that no algorithm stops sooner in every run, if t < n-1.
type EarlyStopping[V cmp.Ordered] struct {
	rounds round.Runner
	decide *upon.Indication[V]
	t      int

	estimate V
	heard    int // from how many, in the round before
	sure     bool
}

type estimate[V any] struct {
	Value V
	Sure  bool
}

// NewEarlyStopping builds agreement that bears t crashes, and decides the least value that survives.
func NewEarlyStopping[V cmp.Ordered](p *upon.Process, rounds round.Runner, t int) *EarlyStopping[V] {
	p.Tolerate(t, 0)
	c := &EarlyStopping[V]{rounds: rounds, t: t, heard: p.N()}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *EarlyStopping[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *EarlyStopping[V]) Propose(v V) {
	c.estimate = v
	c.rounds.Start()
}

// Messages sends the estimate, and whether it is sure.
func (c *EarlyStopping[V]) Messages(_ int, out *round.Outbox[estimate[V]]) {
	out.ToAll(estimate[V]{c.estimate, c.sure})
}

// Transition keeps the least estimate, and looks for a reason to be sure of it.
func (c *EarlyStopping[V]) Transition(r int, in round.Inbox[estimate[V]]) (halt bool) {
	told := c.sure // UC4: to be sure is not enough, for it may crash with its value untold
	for _, m := range in.All() {
		c.estimate = min(c.estimate, m.Value)
		c.sure = c.sure || m.Sure // ES: that sender halts now, and would pass for one more crash
	}
	c.sure = c.sure || in.Senders().Len() == c.heard
	c.heard = in.Senders().Len()
	if !told && r <= c.t {
		return false
	}
	c.decide.Trigger(c.estimate)
	return true
}
