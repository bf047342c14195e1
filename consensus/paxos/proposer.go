package paxos

import "github.com/upon/upon"

// Proposer runs ballots. Of k proposers, the first in rank has the ballots 1, k+1, 2k+1, …,
// the second has 2, k+2, …, so that no two ever run the same one.
//
// The usual pseudocode leaves three things unsaid, and each can get two values chosen.
// Answers are counted by acceptor, since links repeat. A ballot's value is fixed once,
// though more promises come. And the ballot is stored, since old promises may reach a
// proposer that has restarted.
type Proposer[V any] struct {
	net    upon.Network
	stable *upon.Stable[int]
	roles  Roles
	place  int // among the proposers, from 0
	quorum int

	cRnd     int
	cVal     V
	phase    int        // 1 or 2; 0 while no ballot is under way
	answered upon.Group // in this phase
	latest   int        // the highest v-rnd among the promises
	outbid   int        // the highest ballot of another that it has been told of
}

// NewProposer builds a proposer, or brings one back. net must be at least fair-loss, and
// this process among the proposers.
func NewProposer[V any](p *upon.Process, net upon.Network, roles Roles) *Proposer[V] {
	c := &Proposer[V]{net: net, roles: roles, quorum: p.MajorityOf(roles.Acceptors)}
	c.place = roles.Proposers.Intersection(upon.GroupOf(p.All()[:p.Self()]...)).Len()
	c.stable = upon.NewStable[int](p.Mount("proposer", c), "ballot")
	c.cRnd, _ = c.stable.Load()
	upon.Deliver(net, c.onPromise)
	upon.Deliver(net, c.onAccepted)
	return c
}

// Propose gives up any ballot under way, and starts a higher one for v. That is also how
// to try again: an acceptor answers a 1A only once.
func (c *Proposer[V]) Propose(v V) {
	k, above := c.roles.Proposers.Len(), max(c.cRnd, c.outbid)
	c.cRnd = above + 1 + (c.place+k-above%k)%k
	c.stable.Store(c.cRnd) // UC4: one ballot, one value, even across a crash
	c.cVal, c.phase, c.answered, c.latest = v, 1, upon.Group{}, 0
	sendTo(c.net, c.roles.Acceptors, prepare[V]{c.cRnd})
}

// upon event ⟨Deliver | q, [1B, rnd, v-rnd, v-val]⟩
func (c *Proposer[V]) onPromise(q upon.ID, m promise[V]) {
	if c.phase != 1 || m.Ballot != c.cRnd { // UC4: a promise for an old ballot says nothing of the votes since
		return
	}
	if m.VRnd > c.latest { // UC4: only the latest vote can be for a chosen value
		c.latest, c.cVal = m.VRnd, m.VVal
	}
	if c.answered.Add(q); c.answered.Len() == c.quorum {
		c.phase, c.answered = 2, upon.Group{}
		sendTo(c.net, c.roles.Acceptors, accept[V]{c.cRnd, c.cVal})
	}
}

// upon event ⟨Deliver | q, [2B, v-rnd, v-val]⟩
func (c *Proposer[V]) onAccepted(q upon.ID, m accepted[V]) {
	if c.phase != 2 || m.Ballot != c.cRnd { // UC4: votes of different ballots do not add up
		return
	}
	if c.answered.Add(q); c.answered.Len() == c.quorum {
		c.phase = 0
		sendTo(c.net, c.roles.Learners, decision[V]{c.cVal})
	}
}
