package dynamo

import (
	"github.com/upon/upon"
)

// Replica is the versions that one node has. It never acts by itself, and never refuses a write: it merges
// whatever comes, however late or often, and stores the result in the step that answers.
//
//	Uses   fair-loss links, stable storage
//	Model  asynchronous, crash-recovery
//	Cost   one reply to a request; one store for a write that is news
type Replica[V any] struct {
	p       *upon.Process
	fl      upon.Network
	by      Versioning
	stable  *upon.StableMap[Siblings[V]]
	changed *upon.Indication[Change]

	versions upon.Map[string, Siblings[V]]
}

// Change says that a replica was given versions of a key, or has dropped it. For is the
// hint: the owner that they were meant for, which is the node itself unless it stands in for one.
type Change struct {
	Key string
	For upon.ID
}

// The messages of a request, whose reply repeats its Ticket and For; and versions that need no reply.
type (
	read[V any] struct {
		Ticket ticket
		For    upon.ID
		Key    string
	}
	write[V any] struct {
		Ticket   ticket
		For      upon.ID
		Key      string
		Versions Siblings[V]
	}
	reply[V any] struct {
		Ticket   ticket
		For      upon.ID
		Versions Siblings[V] // if it is to a read
	}
	portion[V any] struct { // of a reply that is too large
		Ticket   ticket
		Versions Siblings[V]
	}
	update[V any] struct {
		Key      string
		Versions Siblings[V]
	}
)

// NewReplica builds one, or brings it back. fl must be at least fair-loss.
func NewReplica[V any](p *upon.Process, fl upon.Network, c Config) *Replica[V] {
	r := &Replica[V]{p: p, fl: fl, by: c.complete(p).Versioning}
	m := p.Mount("replica", r)
	r.stable, r.changed = upon.NewStableMap[Siblings[V]](m, "versions"), upon.NewIndication[Change](m, "Change")
	for _, key := range r.stable.Keys() {
		versions, _ := r.stable.Load(key)
		r.versions.Put(key, versions)
	}
	upon.Deliver(fl, r.onRead)
	upon.Deliver(fl, r.onWrite)
	upon.Deliver(fl, r.onUpdate)
	return r
}

// OnChange subscribes to ⟨Change | key, for⟩.
func (r *Replica[V]) OnChange(h func(Change)) { r.changed.Handle(h) }

// Versions gives those of a key.
func (r *Replica[V]) Versions(key string) Siblings[V] {
	versions, _ := r.versions.Get(key)
	return versions
}

// Keys gives all in order, with those that are deleted.
func (r *Replica[V]) Keys() []string { return r.versions.Keys() }

// Len is the number of keys.
func (r *Replica[V]) Len() int { return r.versions.Len() }

// Merge is upon event ⟨Merge | key, versions⟩.
func (r *Replica[V]) Merge(key string, versions Siblings[V]) {
	if r.keep(key, versions) {
		r.changed.Trigger(Change{key, r.p.Self()})
	}
}

// Drop is upon event ⟨Drop | key⟩, for a key that others have taken over. It is no delete: it leaves no tombstone.
func (r *Replica[V]) Drop(key string) {
	r.versions.Delete(key)
	r.stable.Delete(key)
	r.changed.Trigger(Change{key, r.p.Self()})
}

// upon event ⟨fl, Deliver | q, [READ, ticket, for, key]⟩
func (r *Replica[V]) onRead(q upon.ID, m read[V]) {
	versions := r.Versions(m.Key).portions(func(some Siblings[V]) { r.fl.Send(q, portion[V]{m.Ticket, some}) })
	r.fl.Send(q, reply[V]{m.Ticket, m.For, versions})
}

// upon event ⟨fl, Deliver | q, [WRITE, ticket, for, key, versions]⟩
func (r *Replica[V]) onWrite(q upon.ID, m write[V]) {
	r.keep(m.Key, m.Versions)
	r.changed.Trigger(Change{m.Key, m.For}) // KV3: even if the version is no news, the hint may be
	r.fl.Send(q, reply[V]{Ticket: m.Ticket, For: m.For})
}

// upon event ⟨fl, Deliver | q, [UPDATE, key, versions]⟩
func (r *Replica[V]) onUpdate(_ upon.ID, m update[V]) { r.Merge(m.Key, m.Versions) }

func (r *Replica[V]) keep(key string, versions Siblings[V]) bool {
	merged, news := r.Versions(key).Merge(versions, r.by)
	if news {
		r.versions.Put(key, merged)
		r.stable.Store(key, merged) // KV3: the reply is a promise
	}
	return news
}
