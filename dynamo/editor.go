package dynamo

import "github.com/upon/upon"

// Mergeable is a value that settles its own conflicts: a state-based CRDT (Shapiro and others). Merge is
// commutative, associative and idempotent, the zero value adds nothing to it, and it changes neither operand.
type Mergeable[V any] interface{ Merge(other V) V }

// Merged gives one value for the siblings of a get.
func Merged[V Mergeable[V]](r Result[V]) (all V) {
	for _, v := range r.Values {
		all = all.Merge(v)
	}
	return all
}

// Editor changes mergeable values in a store: it gets a key, merges the siblings, makes the change, and puts the result.
//
// A [Counter] or a [Set] counts on each actor to know all that it has done before. A get does not promise that: it may be
// stale, or overlap another edit. Two increments that both start from 5 would then count as one. So an editor also merges
// in what it last wrote, and is a new actor after a crash, when it has forgotten.
//
//	Uses    a [Store]
//	Cost    a get and a put for an edit
//	Memory  a value for each key that it has edited
//
// Empty such a value by editing it. After a Delete, an editor would bring back what it remembers.
type Editor[V Mergeable[V]] struct {
	store Store[V]

	actor   Actor
	written upon.Map[string, V]
}

// NewEditor builds one.
func NewEditor[V Mergeable[V]](p *upon.Process, store Store[V]) *Editor[V] {
	e := &Editor[V]{store: store, actor: newActor(p)}
	p.Mount("editor", e)
	return e
}

// Get is upon event ⟨Get | key⟩. Its value has all the edits that this editor has made.
func (e *Editor[V]) Get(key string, done func(V, error)) {
	e.store.Get(key, func(r Result[V], err error) { done(e.known(key, r), err) })
}

// Edit is upon event ⟨Edit | key, change⟩. done may be nil. After [ErrTimeout] the change may yet take effect.
func (e *Editor[V]) Edit(key string, change func(v V, by Actor) V, done func(V, error)) {
	if done == nil {
		done = func(V, error) {}
	}
	e.store.Get(key, func(r Result[V], err error) {
		v := e.known(key, r)
		if err != nil {
			done(v, err)
			return
		}
		v = change(v, e.actor)
		e.written.Put(key, v)
		e.store.Put(key, v, r.Context, func(_ Context, err error) { done(v, err) })
	})
}

func (e *Editor[V]) known(key string, r Result[V]) V {
	own, _ := e.written.Get(key)
	return Merged(r).Merge(own)
}
