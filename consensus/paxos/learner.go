package paxos

import "github.com/upon/upon"

// Learner hears which value was chosen. It stores nothing: after a crash, another ballot
// finds the same value again.
type Learner[V any] struct {
	decide   *upon.Indication[V]
	decision *V // nil is ⊥
}

// NewLearner builds a learner. net must be at least fair-loss.
func NewLearner[V any](p *upon.Process, net upon.Network) *Learner[V] {
	l := &Learner[V]{}
	l.decide = upon.NewIndication[V](p.Mount("learner", l), "Decide")
	upon.Deliver(net, l.onDecision)
	return l
}

// OnDecide subscribes to ⟨Decide | v⟩.
func (l *Learner[V]) OnDecide(h func(V)) { l.decide.Handle(h) }

// upon event ⟨Deliver | q, [DECISION, v]⟩
func (l *Learner[V]) onDecision(_ upon.ID, m decision[V]) {
	if l.decision == nil { // C3: every later ballot announces it again
		l.decision = &m.Value
		l.decide.Trigger(m.Value)
	}
}
