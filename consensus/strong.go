package consensus

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/fd"
)

// Strong is the consensus of Chandra and Toueg for the strong failure detector, S.
//
// S may slander every process but one, and nobody knows which. A process that waits for
// all whom it does not suspect does at least hear that one, call it c. So the processes
// first pass on the inputs that they learn, until each knows all that c knows. Then each
// keeps only what all those it hears know too, and that is exactly what c knows.
//
//	Implements  uniform consensus (C1 to C4, UC4)
//	Uses        best-effort broadcast, the strong failure detector
//	Model       asynchronous, any number of crashes
//	Cost        n³ messages, n delays
//
// Why it works:
//
//   - C1: in each round a process is heard (BEB1) or suspected (SFD1).
//   - C2, C3: a process decides one of the inputs, after the last round.
//   - UC4, hence C4: what c learns before round n-1 it passes on, and all wait for it (SFD2).
//     An input is passed on only in the round after it is learnt, so one that reaches c in
//     round n-1 has been through all the n-1 others. Each process thus knows all that c
//     does, and in round n cuts that down to what c does, which has c's own input.
//
// With ◇S it fails: all may suspect all, decide their own inputs, and be done before the
// detector turns accurate.
//
// The usual pseudocode sends values in the last round too. Their origins are enough.
type Strong[V any] struct {
	p      *upon.Process
	beb    broadcast.Broadcaster
	decide *upon.Indication[V]

	round     int        // 0 before the proposal, and n+1 after the decision
	known     upon.Group // the pseudocode's V, by origin
	values    []V        // by origin
	suspected upon.Group
	deltas    upon.Inbox[[]input[V]]
	views     upon.Inbox[upon.Group]
}

type (
	delta[V any] struct {
		Round  int
		Inputs []input[V]
	}
	view[V any] struct{ Known upon.Group }
)

// NewStrong builds uniform consensus. beb must be at least best-effort, and the detector S.
func NewStrong[V any](p *upon.Process, beb broadcast.Broadcaster, detector fd.Suspector) *Strong[V] {
	c := &Strong[V]{p: p, beb: beb, values: make([]V, p.N())}
	m := p.Mount("cons", c)
	c.decide = upon.NewIndication[V](m, "Decide")
	upon.Deliver(beb, c.onDelta)
	upon.Deliver(beb, c.onView)
	follow(detector, &c.suspected)
	m.When(c.hasDeltas, c.learn)
	m.When(c.hasViews, c.intersect)
	return c
}

// OnDecide subscribes to ⟨uc, Decide | v⟩.
func (c *Strong[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨uc, Propose | v⟩.
func (c *Strong[V]) Propose(v V) {
	if c.round == 0 {
		c.known, c.values[c.p.Self()] = upon.GroupOf(c.p.Self()), v
		c.nextRound([]input[V]{{c.p.Self(), v}})
	}
}

// lastRound is phase 2. UC4 needs all the n-1 rounds before it.
func (c *Strong[V]) lastRound() int { return c.p.N() }

func (c *Strong[V]) nextRound(news []input[V]) {
	if c.round++; c.round < c.lastRound() {
		c.beb.Broadcast(delta[V]{c.round, news}) // C1: even with no news, for the others wait
	} else {
		c.beb.Broadcast(view[V]{c.known})
	}
}

// upon event ⟨beb, Deliver | q, [DELTA, r, δ]⟩
func (c *Strong[V]) onDelta(q upon.ID, d delta[V]) { c.deltas.Put(d.Round, q, d.Inputs) }

// upon event ⟨beb, Deliver | q, [VIEW, V]⟩
func (c *Strong[V]) onView(q upon.ID, v view[V]) { c.views.Put(c.lastRound(), q, v.Known) }

func (c *Strong[V]) allBut(heard upon.Group) bool { return heard.Union(c.suspected).Len() == c.p.N() }

// upon phase 1, with δ from every process that is not suspected
func (c *Strong[V]) hasDeltas() bool {
	return 0 < c.round && c.round < c.lastRound() && c.allBut(c.deltas.Senders(c.round))
}

func (c *Strong[V]) learn() {
	var news []input[V]
	for _, inputs := range c.deltas.Of(c.round) {
		for _, in := range inputs {
			if c.known.Add(in.Origin) {
				c.values[in.Origin], news = in.Value, append(news, in)
			}
		}
	}
	c.deltas.Close(c.round) // UC4: an input that came late would not have n-1 rounds to spread
	c.nextRound(news)
}

// upon phase 2, with V from every process that is not suspected
func (c *Strong[V]) hasViews() bool {
	return c.round == c.lastRound() && c.allBut(c.views.Senders(c.round))
}

func (c *Strong[V]) intersect() {
	for _, known := range c.views.Of(c.round) {
		c.known = c.known.Intersection(known) // UC4: drop what the unsuspected process lacks
	}
	c.round++
	for origin := range c.known.All() { // phase 3: the first in rank
		c.decide.Trigger(c.values[origin])
		return
	}
}

// Finish has nothing to send: a process decides after its last message.
func (c *Strong[V]) Finish() {}
