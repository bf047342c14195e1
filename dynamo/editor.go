package dynamo

import (
	"errors"

	"github.com/upon/upon"
)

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
// in what it last wrote, and is a new actor after a crash, when it has forgotten. It has one put under way for a key, which
// replaces its last confirmed one, so its siblings do not pile up. The edits that come meanwhile share the next.
//
//	Uses    a [Store]
//	Cost    a get and a put for one or more edits
//	Memory  a value for each key that it has edited
//
// Empty such a value by editing it. After a Delete, an editor would bring back what it remembers.
type Editor[V Mergeable[V]] struct {
	store Store[V]

	actor  Actor
	drafts upon.Map[string, *draft[V]]
}

// draft is what an editor has of one key.
type draft[V any] struct {
	written V
	seen    Clock // by its last confirmed put, with that put
	waiting []edit[V]
	busy    bool
}

type edit[V any] struct {
	change func(V, Actor) V
	done   func(V, error)
}

// NewEditor builds one.
func NewEditor[V Mergeable[V]](p *upon.Process, store Store[V]) *Editor[V] {
	e := &Editor[V]{store: store, actor: newActor(p)}
	p.Mount("editor", e)
	return e
}

// Get is upon event ⟨Get | key⟩. Its value has all the edits of this editor that have been answered.
func (e *Editor[V]) Get(key string, done func(V, error)) {
	e.store.Get(key, func(r Result[V], err error) { done(e.known(key, r), err) })
}

// known merges the siblings of a get with what this editor has written.
func (e *Editor[V]) known(key string, r Result[V]) V {
	if d, has := e.drafts.Get(key); has {
		return Merged(r).Merge(d.written)
	}
	return Merged(r)
}

// Edit is upon event ⟨Edit | key, change⟩. done may be nil. After [ErrTimeout] the change may yet take effect.
func (e *Editor[V]) Edit(key string, change func(v V, by Actor) V, done func(V, error)) {
	if !e.drafts.Has(key) {
		e.drafts.Put(key, &draft[V]{})
	}
	d, _ := e.drafts.Get(key)
	d.waiting = append(d.waiting, edit[V]{change, done})
	e.next(key, d)
}

func (e *Editor[V]) next(key string, d *draft[V]) {
	if d.busy || d.waiting == nil {
		return
	}
	edits := d.waiting
	d.busy, d.waiting = true, nil
	finish := func(err error) {
		d.busy = false
		for _, ed := range edits {
			if ed.done != nil {
				ed.done(d.written, err)
			}
		}
		e.next(key, d)
	}
	e.store.Get(key, func(r Result[V], err error) {
		if err != nil {
			finish(err)
			return
		}
		v := e.known(key, r)
		for _, ed := range edits {
			v = ed.change(v, e.actor)
		}
		e.store.Put(key, v, Context{key, r.Context.Clock.Union(d.seen)}, func(own Context, err error) {
			if d.seen = d.seen.Union(own.Clock); err == nil || errors.Is(err, ErrTimeout) { // a refused put has had no effect
				d.written = v
			}
			finish(err)
		})
	})
}
