package consensus

import (
	"reflect"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// BenOr is Ben-Or's randomized consensus, which needs no detector and no clock.
//
// Against a deterministic algorithm, the network can always choose an order of arrivals
// that keeps the processes undecided. It cannot choose their coins. In each round the
// processes look for a value that a majority holds. Those that find no trace of one draw
// their next estimate at random, and sooner or later all draw the same.
//
//	Implements  uniform consensus (C2 to C4, UC4), and C1 with probability 1
//	Uses        best-effort broadcast, coins
//	Model       asynchronous, a correct majority; the network does not see the coins
//	Cost        2n² messages in a round, and n² to decide; one round if all propose the same
//
// Why it works:
//
//   - C1: a majority always answers. A value that can be ratified in a round was reported by
//     a majority, so every process has seen it and may draw it. If there is none, the draws
//     may all go to the first in rank, which leaves fewer values. So within some rounds, with
//     a chance above zero, all hold the same value, and the next round decides it.
//   - C2: an estimate is a proposal, or a copy of an estimate.
//   - C3: the phase is done after the first decision.
//   - UC4, hence C4: two majorities meet, so a round ratifies at most one value. If a majority
//     ratifies v, every process hears one of them and adopts v, and no other value is left.
//
// Ben-Or has two values and a fair coin. Here values are many, and a fair die would need a
// number of rounds that is exponential in n. So the die is loaded in favour of the value
// whose origin is first in rank. The proof needs only that every face can come up.
type BenOr[V any] struct {
	p      *upon.Process
	beb    broadcast.Broadcaster
	decide *upon.Indication[V]

	round    int
	phase    phase
	estimate input[V]
	reports  upon.Inbox[input[V]]
	votes    upon.Inbox[*input[V]] // nil for an abstention
}

const (
	forReports phase = "reports"
	forVotes   phase = "votes"
)

type (
	report[V any] struct {
		Round  int
		Origin upon.ID
		Value  V
	}
	ratify[V any]  report[V]
	abstain[V any] struct{ Round int }
)

// NewBenOr builds randomized consensus. beb must be at least best-effort.
func NewBenOr[V any](p *upon.Process, beb broadcast.Broadcaster) *BenOr[V] {
	c := &BenOr[V]{p: p, beb: beb, phase: idle}
	c.reports.Limit, c.votes.Limit = p.Majority(), p.Majority() // UC4: any two majorities meet
	m := p.Mount("cons", c)
	c.decide = upon.NewIndication[V](m, "Decide")
	upon.Deliver(beb, func(q upon.ID, r report[V]) { c.reports.Put(r.Round, q, input[V]{r.Origin, r.Value}) })
	upon.Deliver(beb, func(q upon.ID, r ratify[V]) { c.votes.Put(r.Round, q, &input[V]{r.Origin, r.Value}) })
	upon.Deliver(beb, func(q upon.ID, a abstain[V]) { c.votes.Put(a.Round, q, nil) })
	upon.Deliver(beb, func(_ upon.ID, d decided[BenOr[V], V]) { c.announce(d) })
	m.When(c.hasReports, c.vote)
	m.When(c.hasVotes, c.conclude)
	return c
}

// OnDecide subscribes to ⟨uc, Decide | v⟩.
func (c *BenOr[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨uc, Propose | v⟩.
func (c *BenOr[V]) Propose(v V) {
	if c.phase == idle {
		c.nextRound(input[V]{c.p.Self(), v})
	}
}

func (c *BenOr[V]) nextRound(estimate input[V]) {
	c.reports.Close(c.round)
	c.votes.Close(c.round)
	c.round, c.phase, c.estimate = c.round+1, forReports, estimate
	c.beb.Broadcast(report[V]{c.round, estimate.Origin, estimate.Value})
}

// upon phase 1, with the reports of a majority
func (c *BenOr[V]) hasReports() bool { return c.phase == forReports && c.reports.Full(c.round) }

func (c *BenOr[V]) vote() {
	c.phase = forVotes
	first := c.firstReported()
	for _, r := range c.reports.Of(c.round) {
		// UC4: only a value that a whole majority holds. C1: a NaN is the same by its origin.
		if r.Origin != first.Origin && !reflect.DeepEqual(r.Value, first.Value) {
			c.beb.Broadcast(abstain[V]{c.round})
			return
		}
	}
	c.beb.Broadcast(ratify[V]{c.round, first.Origin, first.Value})
}

// upon phase 2, with the votes of a majority
func (c *BenOr[V]) hasVotes() bool { return c.phase == forVotes && c.votes.Full(c.round) }

func (c *BenOr[V]) conclude() {
	var ratified []input[V]
	for _, v := range c.votes.Of(c.round) {
		if v != nil {
			ratified = append(ratified, *v)
		}
	}
	switch {
	case len(ratified) == c.p.Majority():
		c.announce(decided[BenOr[V], V]{c.round, ratified[0].Value})
	case len(ratified) > 0: // UC4: another process may have heard a majority of these
		c.nextRound(ratified[0])
	default:
		c.nextRound(c.draw())
	}
}

// draw gives a reported value: one time in n any of them, and otherwise the first.
func (c *BenOr[V]) draw() input[V] {
	face := c.p.Choose(c.p.N() * c.p.Majority())
	for _, r := range c.reports.Of(c.round) {
		if face--; face < 0 {
			return r
		}
	}
	return c.firstReported()
}

func (c *BenOr[V]) firstReported() input[V] {
	first := input[V]{Origin: upon.ID(c.p.N())}
	for _, r := range c.reports.Of(c.round) {
		if r.Origin < first.Origin {
			first = r
		}
	}
	return first
}

// upon event ⟨beb, Deliver | q, [DECIDED, r, v]⟩, or a majority that ratifies v
func (c *BenOr[V]) announce(d decided[BenOr[V], V]) {
	if c.phase != done { // C3
		c.phase = done
		c.beb.Broadcast(d) // C1: this process stops, and the others may be short of a majority
		c.decide.Trigger(d.Value)
	}
}

// Finish has nothing to send: a process tells all the others when it decides.
func (c *BenOr[V]) Finish() {}
