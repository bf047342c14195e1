package paxos

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Consensus is Paxos under a leader, with every process in all three parts.
//
// The parts are safe whatever happens, and this module adds only progress. That takes one
// proposer, left alone for long enough. Ω in the end names one, which waits longer after
// each ballot that fails, since it does not know how slow the links are. It adds a random
// share to the wait, so that two processes that both think they lead fall out of step. The
// others keep asking the leader, for the decision may have been lost, or forgotten in a crash.
//
// Why it terminates (C1, C5): in the end all trust one process that stays up (ELD1, ELD2). It
// has a value, its own or one that it is asked for. Its ballots pass all others, and its
// wait passes five delays, so one of them succeeds. Whoever asks after that is told.
type Consensus[V any] struct {
	p        *upon.Process
	net      upon.Network
	proposer *Proposer[V]
	acceptor *Acceptor[V]
	learner  *Learner[V]
	timer    *upon.Timer
	timeout  time.Duration

	leader   upon.ID // the first in rank, until Ω speaks
	proposal *V      // nil is ⊥
	patience time.Duration
}

// refusal tells a proposer how high it must go, which saves it climbing a ballot at a time.
type refusal[V any] struct{ Rnd int }

// New builds uniform consensus, or brings it back after a crash. net must be at least
// fair-loss. timeout is the first wait for a ballot: one below five delays costs ballots,
// and breaks nothing. An application that recovers proposes again, with any value.
func New[V any](p *upon.Process, net upon.Network, omega fd.Leader, timeout time.Duration) *Consensus[V] {
	all := upon.GroupOf(p.All()...)
	c := &Consensus[V]{p: p, net: net, timeout: timeout}
	c.acceptor = NewAcceptor[V](p, net)
	c.proposer = NewProposer[V](p, net, Roles{all, all, all})
	c.learner = NewLearner[V](p, net)
	c.timer = p.Mount("cons", c).Every(timeout, c.onTimeout)
	c.timer.Stop()
	upon.Deliver(net, c.onRequest)
	upon.Deliver(net, c.onPrepare)
	upon.Deliver(net, c.onRefusal)
	upon.Deliver(net, c.onAccept)
	omega.OnTrust(c.onTrust)
	c.learner.OnDecide(func(V) { c.timer.Stop() })
	return c
}

// OnDecide subscribes to ⟨uc, Decide | v⟩.
func (c *Consensus[V]) OnDecide(h func(V)) { c.learner.OnDecide(h) }

// Propose is upon event ⟨uc, Propose | v⟩.
func (c *Consensus[V]) Propose(v V) {
	if c.proposal == nil {
		c.proposal = &v
		c.begin()
	}
}

// upon event ⟨Ω, Trust | leader⟩
func (c *Consensus[V]) onTrust(leader upon.ID) {
	if leader != c.leader {
		c.leader = leader
		c.begin()
	}
}

func (c *Consensus[V]) begin() {
	if c.proposal == nil || c.learner.decision != nil {
		return
	}
	if c.leader == c.p.Self() {
		c.proposer.Propose(*c.proposal)
	}
	c.patience = c.timeout
	c.timer.Reset(c.timeout)
}

// upon event ⟨Timeout⟩
func (c *Consensus[V]) onTimeout() {
	if c.leader != c.p.Self() {
		c.net.Send(c.leader, request[V]{*c.proposal})
		return
	}
	c.proposer.Propose(*c.proposal)
	// C1: it grows without bound. It grows gently, since a ballot may fail by loss alone, and a long outage must not leave a long wait.
	c.patience += min(c.patience/3, 64*c.timeout)
	c.timer.Reset(c.patience + c.patience/4*time.Duration(c.p.Choose(4)))
}

// upon event ⟨Deliver | q, [REQUEST, v]⟩
func (c *Consensus[V]) onRequest(q upon.ID, m request[V]) {
	if v := c.learner.decision; v != nil {
		c.net.Send(q, decision[V]{*v})
	} else {
		c.Propose(m.Value)
	}
}

// upon event ⟨Deliver | q, [1A, c-rnd]⟩
func (c *Consensus[V]) onPrepare(q upon.ID, m prepare[V]) {
	if m.Ballot < c.acceptor.rnd {
		c.net.Send(q, refusal[V]{c.acceptor.rnd})
	}
}

// upon event ⟨Deliver | q, [REFUSAL, rnd]⟩
func (c *Consensus[V]) onRefusal(_ upon.ID, m refusal[V]) {
	c.proposer.outbid = max(c.proposer.outbid, m.Rnd)
}

// upon event ⟨Deliver | q, [2A, c-rnd, c-val]⟩
func (c *Consensus[V]) onAccept(_ upon.ID, m accept[V]) {
	c.Propose(m.Value) // q may decide and die, and then somebody must see the instance through
}

// Finish tells the others the decision, since they can no longer ask for it. That is n²
// messages in all, and enough only on links that lose nothing.
func (c *Consensus[V]) Finish() {
	others := upon.GroupOf(c.p.All()...)
	others.Remove(c.p.Self())
	sendTo(c.net, others, decision[V]{*c.learner.decision})
}
