package paxos

import (
	"slices"
	"time"

	"github.com/upon/upon"
)

// Apart is Paxos as the exercises have it, with its parts on different processes and no
// leader. A process that is no proposer hands its value to the first that is, which then
// acts as a coordinator: it starts a new ballot for each value that it gets. A process
// proposes again at a fixed pace until it learns the decision.
//
// It is always safe, but does not promise termination (C1). Each of two proposers may start
// again just in time to spoil the other's ballot, for ever: the run that Fischer, Lynch and
// Paterson proved must exist.
type Apart[V any] struct {
	module   *upon.Module
	net      upon.Network
	proposer *Proposer[V] // nil if this process is none
	learner  *Learner[V]
	retry    *upon.Timer
	period   time.Duration

	coordinator upon.ID
}

// NewApart gives a process the parts that roles has for it. There must be a proposer, and
// a process that proposes should be a learner, or it never stops.
func NewApart[V any](p *upon.Process, net upon.Network, roles Roles, period time.Duration) *Apart[V] {
	c := &Apart[V]{net: net, period: period, coordinator: slices.Collect(roles.Proposers.All())[0]}
	if roles.Acceptors.Has(p.Self()) {
		NewAcceptor[V](p, net)
	}
	if roles.Proposers.Has(p.Self()) {
		c.proposer = NewProposer[V](p, net, roles)
	}
	c.learner = NewLearner[V](p, net)
	c.module = p.Mount("cons", c)
	upon.Deliver(net, func(_ upon.ID, m request[V]) { c.submit(m.Value) })
	c.learner.OnDecide(func(V) { c.retry.Stop() })
	return c
}

// OnDecide subscribes to ⟨Decide | v⟩.
func (c *Apart[V]) OnDecide(h func(V)) { c.learner.OnDecide(h) }

// Propose is upon event ⟨Propose | v⟩.
func (c *Apart[V]) Propose(v V) {
	if c.retry == nil && c.learner.decision == nil {
		c.submit(v)
		c.retry = c.module.Every(c.period, func() { c.submit(v) })
	}
}

// upon event ⟨Timeout⟩, or ⟨Deliver | q, [REQUEST, v]⟩
func (c *Apart[V]) submit(v V) {
	if c.proposer != nil {
		c.proposer.Propose(v)
	} else {
		c.net.Send(c.coordinator, request[V]{v})
	}
}
