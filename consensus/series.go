package consensus

import "github.com/upon/upon"

// Series runs instances 1, 2, 3, … of a consensus, one after the other. Each has a scope
// of its own, which keeps the messages that come before its turn, and frees all that it
// has once it has decided. A process that is far behind thus finds its decisions waiting,
// and one that keeps up needs constant memory.
//
// It is for processes that do not recover, on links that lose nothing between correct
// processes: an instance that is gone resends nothing.
type Series[V any] struct {
	scopes *upon.Scopes
	build  func(*upon.Scope) Instance[V]
	decide *upon.Indication[Decision[V]]

	slot    int
	current Instance[V]
}

// Decision is the outcome of one instance of a [Series].
type Decision[V any] struct {
	Slot  int
	Value V
}

// NewSeries starts instance 1. build makes an instance on its scope's share of the modules
// below: see [upon.Scope.Network] and broadcast.Scoped. Detectors are shared as they are.
// Links and broadcasts are built outside, since what build makes dies at the decision, and
// they may have to resend or relay after that.
func NewSeries[V any](p *upon.Process, name string, build func(*upon.Scope) Instance[V], below ...upon.Deliverer) *Series[V] {
	s := &Series[V]{scopes: upon.NewScopes(p, name, below...), build: build}
	s.decide = upon.NewIndication[Decision[V]](p.Mount("series", s), "Decide")
	s.open()
	return s
}

// OnDecide subscribes to the decisions, which come in the order of their slots.
func (s *Series[V]) OnDecide(h func(Decision[V])) { s.decide.Handle(h) }

// Propose proposes v for the slot after the last decision that the caller has had. If that
// slot has decided meanwhile, it does nothing.
func (s *Series[V]) Propose(slot int, v V) {
	if slot == s.slot {
		s.current.Propose(v)
	}
}

func (s *Series[V]) open() {
	if s.slot++; s.scopes.Closed(s.slot) {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: "recovered with a series of consensus, which has forgotten its decisions",
			Remedy: "Run a series where a crash is for ever, as in sim.FailNoisy.",
		})
	}
	s.scopes.Open(s.slot, func(scope *upon.Scope) {
		s.current = s.build(scope)
		s.current.OnDecide(s.onDecide)
	})
}

// upon event ⟨c.slot, Decide | v⟩
func (s *Series[V]) onDecide(v V) {
	s.current.Finish()
	s.scopes.Close(s.slot)
	s.decide.Trigger(Decision[V]{s.slot, v})
	s.open()
}
