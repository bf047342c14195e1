package right

import (
	"maps"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/commit"
	"github.com/upon/upon/consensus/commit/committest"
	"github.com/upon/upon/consensus/synchronous"
	"github.com/upon/upon/consensus/synchronous/synchronoustest"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func inRounds() []Solution {
	type Consensus = consensus.Consensus[string]
	return []Solution{
		solve("rounds: flooding a Go map, and never halting", synchronoustest.Consensus, sim.LockStep, func(p *upon.Process, net upon.Network) Consensus {
			c := &restless{known: map[string]bool{}}
			c.decider = attach(p, net, c)
			return c
		}),
		solve("rounds: the three-round king, on bits", synchronoustest.Byzantine, sim.Byzantine, func(p *upon.Process, net upon.Network) Consensus {
			c := &thirdsKing{}
			c.decider = attach(p, net, c)
			return c
		}),
		solve("rounds: commit by a vote and a consensus", committest.NonBlocking, sim.LockStep, func(p *upon.Process, net upon.Network) commit.Commit {
			return newPolled(p, net)
		}),
		solve("liars: Bracha with one type of message", broadcasttest.Reliable, sim.FailArbitrary, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			b := &witnesses{p: p, net: net, f: sim.Tolerated(p)}
			b.Deliveries = upon.NewDeliveries(p.Mount("rb", b))
			upon.Deliver(net, b.onWord)
			return b
		}),
	}
}

// decider is the wiring of a consensus in rounds.
type decider struct {
	p      *upon.Process
	f      int
	runner round.Runner
	decide *upon.Indication[string]
}

func attach[M any](p *upon.Process, net upon.Network, a round.Algorithm[M]) decider {
	d := decider{p: p, f: sim.Tolerated(p), runner: oracle.LockStep(p, net)}
	d.decide = upon.NewIndication[string](p.Mount("cons", a), "Decide")
	round.Attach(p, d.runner, a)
	return d
}

func (d *decider) OnDecide(h func(string)) { d.decide.Handle(h) }

// restless decides as it sends, a round later than it must, and goes on for ever.
type restless struct {
	decider
	known map[string]bool
}

func (c *restless) Propose(v string) {
	c.known[v] = true
	c.runner.Start()
}

func (c *restless) Messages(r int, out *round.Outbox[map[string]bool]) {
	if r <= c.f+1 {
		out.ToAll(maps.Clone(c.known))
	} else if r == c.f+2 {
		c.decide.Trigger(slices.Max(slices.Collect(maps.Keys(c.known))))
		clear(c.known)
	}
}

func (c *restless) Transition(_ int, in round.Inbox[map[string]bool]) bool {
	for _, theirs := range in.All() {
		maps.Copy(c.known, theirs)
	}
	return false
}

// thirdsKing is the phase king of Berman, Garay and Perry, which needs only n > 3f.
type thirdsKing struct {
	decider
	bit      int
	proposes *int
	firm     bool
}

func (c *thirdsKing) Propose(v string) {
	c.bit = int(v[0] - '0')
	c.runner.Start()
}

func (c *thirdsKing) Messages(r int, out *round.Outbox[int]) {
	switch {
	case r%3 == 1, r%3 == 0 && r/3 == c.p.Self().Rank():
		out.ToAll(c.bit)
	case r%3 == 2 && c.proposes != nil:
		out.ToAll(*c.proposes)
	}
}

func (c *thirdsKing) Transition(r int, in round.Inbox[int]) bool {
	var count [2]int
	for _, bit := range in.All() {
		count[bit&1]++
	}
	for bit, copies := range count {
		if r%3 == 1 && copies >= c.p.N()-c.f {
			c.proposes = &bit
		} else if r%3 == 2 && copies > c.f {
			c.bit, c.firm = bit, copies >= c.p.N()-c.f
		}
	}
	if r%3 != 0 {
		return false
	}
	if kings, _ := in.From(upon.ID(r/3 - 1)); !c.firm {
		c.bit = kings & 1
	}
	if c.proposes, c.firm = nil, false; r/3 > c.f {
		c.decide.Trigger(string(rune('0' + c.bit)))
	}
	return r/3 > c.f
}

// polled has one round of votes, and then starts a second runner, with the library's consensus on it.
type polled struct {
	runner    round.Runner
	consensus consensus.Consensus[bool]
	n         int
	vote      bool
}

func newPolled(p *upon.Process, net upon.Network) *polled {
	c := &polled{n: p.N()}
	scopes := upon.NewScopes(p, "stage", net)
	scopes.Open(1, func(s *upon.Scope) { c.runner = oracle.LockStep(p, s.Network(net)) })
	scopes.Open(2, func(s *upon.Scope) {
		c.consensus = synchronous.NewRotating[bool](p, oracle.LockStep(p, s.Network(net)), sim.Tolerated(p))
	})
	round.Attach(p, c.runner, c)
	return c
}

func (c *polled) OnDecide(h func(bool)) { c.consensus.OnDecide(h) }

func (c *polled) Vote(yes bool) {
	c.vote = yes
	c.runner.Start()
}

func (c *polled) Messages(_ int, out *round.Outbox[struct{}]) {
	if c.vote {
		out.ToAll(struct{}{})
	}
}

func (c *polled) Transition(_ int, in round.Inbox[struct{}]) bool {
	c.consensus.Propose(in.Senders().Len() == c.n)
	return true
}

// witnesses counts every word of a process, however many payloads it vouches for.
type witnesses struct {
	*upon.Deliveries
	p     *upon.Process
	net   upon.Network
	f     int
	sent  int
	said  upon.Set[word] // without their payloads
	heard upon.Tally[word]
}

type word struct {
	Phase, Number int
	Sender        upon.ID
	Payload       any
}

func (b *witnesses) OnDeliver(h upon.Handler) { b.Handle(h) }

func (b *witnesses) Broadcast(m any) {
	b.sent++
	b.say(word{Number: b.sent, Sender: b.p.Self(), Payload: m}, 0)
}

func (b *witnesses) say(w word, phase int) {
	const delivery = 3
	if w.Phase = phase; !b.said.Add(word{phase, w.Number, w.Sender, nil}) {
		return
	} else if phase == delivery {
		b.Trigger(w.Sender, w.Payload)
		return
	}
	for _, q := range b.p.All() {
		b.net.Send(q, w)
	}
}

func (b *witnesses) onWord(from upon.ID, w word) {
	if b.said.Has(word{3, w.Number, w.Sender, nil}) && w.Phase > 0 || w.Phase == 1 && b.said.Has(word{2, w.Number, w.Sender, nil}) {
		return
	}
	switch count := b.heard.Add(w, from).Len(); {
	case w.Phase == 0 && from == w.Sender:
		b.say(w, 1)
	case w.Phase == 1 && count >= b.p.N()-b.f:
		b.say(w, 2)
	case w.Phase == 2 && count > b.f:
		if b.say(w, 2); count > 2*b.f {
			b.say(w, 3)
		}
	}
}
