package consensus

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/fd"
)

// ChandraToueg is consensus with a rotating coordinator, for the detector ◇S.
//
// ◇S may be wrong about everybody for any length of time, so safety cannot rest on it. It
// rests on majorities: a coordinator decides only a value that a majority has adopted, and
// proposes only the latest that a majority tells it of. The detector serves just to give up
// on a coordinator, and the next in rank then tries.
//
//	Implements  uniform consensus (C1 to C4, UC4)
//	Uses        perfect links, reliable broadcast, the eventually strong failure detector
//	Model       asynchronous, a correct majority
//	Cost        3n messages in a round, and a reliable broadcast; 4 delays if the first succeeds
//
// Why it works:
//
//   - C1: no round blocks, for a majority answers and a dead coordinator is suspected (ESFD1).
//     In the end some correct process is suspected by nobody (ESFD2), and its turn comes.
//   - C2: an estimate is a proposal, or a copy of an estimate.
//   - C3: the phase is done after the first decision.
//   - UC4, hence C4: say v is decided in round r. A majority then has v with timestamp r. A
//     later coordinator hears one of them, so the latest estimate that it hears is from round
//     r or after. By induction on the rounds, all of those are v.
type ChandraToueg[V any] struct {
	p      *upon.Process
	pl     upon.Network
	rb     broadcast.Broadcaster
	decide *upon.Indication[V]

	round     int
	phase     phase
	estimate  V
	timestamp int // the round in which the estimate was adopted
	suspected upon.Group

	estimates upon.Inbox[estimate[V]]
	proposals upon.Inbox[V]
	replies   upon.Inbox[bool] // true for an ack
}

// phase is what a process waits for.
type phase string

const (
	idle         phase = "idle"
	forEstimates phase = "estimates"
	forProposal  phase = "proposal"
	forReplies   phase = "replies"
	done         phase = "done"
)

type (
	estimate[V any] struct {
		Round     int
		Value     V
		Timestamp int
	}
	nack[V any] struct{ Round int }
)

// NewChandraToueg builds uniform consensus. pl must be perfect links, rb reliable, and
// the detector at least ◇S.
func NewChandraToueg[V any](p *upon.Process, pl upon.Network, rb broadcast.Broadcaster, detector fd.Suspector) *ChandraToueg[V] {
	c := &ChandraToueg[V]{p: p, pl: pl, rb: rb, phase: idle}
	c.estimates.Limit, c.replies.Limit = p.Majority(), p.Majority() // UC4: any two majorities meet
	m := p.Mount("cons", c)
	c.decide = upon.NewIndication[V](m, "Decide")
	upon.Deliver(pl, func(q upon.ID, e estimate[V]) { c.estimates.Put(e.Round, q, e) })
	upon.Deliver(pl, func(q upon.ID, e proposal[ChandraToueg[V], V]) { c.proposals.Put(e.Round, q, e.Value) })
	upon.Deliver(pl, func(q upon.ID, a ack[ChandraToueg[V]]) { c.replies.Put(a.Round, q, true) })
	upon.Deliver(pl, func(q upon.ID, n nack[V]) { c.replies.Put(n.Round, q, false) })
	upon.Deliver(rb, c.onDecided)
	follow(detector, &c.suspected)
	m.When(c.hasEstimates, c.coordinate)
	m.When(c.hasProposal, c.adopt)
	m.When(c.suspectsCoordinator, c.refuse)
	m.When(c.hasReplies, c.conclude)
	return c
}

// OnDecide subscribes to ⟨uc, Decide | v⟩.
func (c *ChandraToueg[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨uc, Propose | v⟩.
func (c *ChandraToueg[V]) Propose(v V) {
	if c.phase == idle {
		c.estimate = v
		c.nextRound()
	}
}

func (c *ChandraToueg[V]) coordinator() upon.ID { return leaderOf(c.p, c.round) }

// nextRound is phase 1.
func (c *ChandraToueg[V]) nextRound() {
	c.estimates.Close(c.round)
	c.proposals.Close(c.round)
	c.replies.Close(c.round)
	c.round++
	c.pl.Send(c.coordinator(), estimate[V]{c.round, c.estimate, c.timestamp})
	if c.phase = forProposal; c.coordinator() == c.p.Self() {
		c.phase = forEstimates
	}
}

// upon phase 2, with the estimates of a majority
func (c *ChandraToueg[V]) hasEstimates() bool {
	return c.phase == forEstimates && c.estimates.Full(c.round)
}

func (c *ChandraToueg[V]) coordinate() {
	latest := -1
	for _, e := range c.estimates.Of(c.round) {
		if e.Timestamp > latest { // UC4: only the latest can have been decided
			c.estimate, latest = e.Value, e.Timestamp
		}
	}
	for _, q := range c.p.All() {
		c.pl.Send(q, proposal[ChandraToueg[V], V]{c.round, c.estimate})
	}
	c.phase = forProposal
}

// upon phase 3, with the coordinator's proposal
func (c *ChandraToueg[V]) hasProposal() bool {
	return c.phase == forProposal && c.proposals.Senders(c.round).Has(c.coordinator())
}

func (c *ChandraToueg[V]) adopt() {
	for _, v := range c.proposals.Of(c.round) {
		c.estimate, c.timestamp = v, c.round
	}
	c.pl.Send(c.coordinator(), ack[ChandraToueg[V]]{c.round})
	c.replied()
}

// upon phase 3, with the coordinator suspected
func (c *ChandraToueg[V]) suspectsCoordinator() bool {
	return c.phase == forProposal && c.suspected.Has(c.coordinator())
}

func (c *ChandraToueg[V]) refuse() {
	c.pl.Send(c.coordinator(), nack[V]{c.round}) // C1: it may be alive, and waiting for a majority
	c.replied()
}

func (c *ChandraToueg[V]) replied() {
	if c.phase = forReplies; c.coordinator() != c.p.Self() {
		c.nextRound()
	}
}

// upon phase 4, with the replies of a majority
func (c *ChandraToueg[V]) hasReplies() bool { return c.phase == forReplies && c.replies.Full(c.round) }

func (c *ChandraToueg[V]) conclude() {
	adopted := true
	for _, acked := range c.replies.Of(c.round) {
		adopted = adopted && acked // UC4: with one nack, the rest are no majority
	}
	if adopted {
		c.rb.Broadcast(decided[ChandraToueg[V], V]{c.round, c.estimate})
	}
	c.nextRound()
}

// upon event ⟨rb, Deliver | q, [DECIDED, r, v]⟩
func (c *ChandraToueg[V]) onDecided(_ upon.ID, d decided[ChandraToueg[V], V]) {
	if c.phase != done { // C3: several coordinators may have announced it
		c.phase = done
		c.decide.Trigger(d.Value)
	}
}

// Finish has nothing to send: the decision reaches the others by RB4.
func (c *ChandraToueg[V]) Finish() {}
