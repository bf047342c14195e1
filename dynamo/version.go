package dynamo

import (
	"slices"
	"time"

	"github.com/upon/upon"
)

// Version is one write of a key. A delete is a version too, a tombstone, and stays until a put
// replaces it: to forget it would let a replica that had missed it bring the value back (KV4).
type Version[V any] struct {
	Tag     Tag
	Value   V
	Deleted bool `cbor:",omitempty"`
	// Bare marks one that has only its tag, in a message that could not hold the rest.
	Bare bool `cbor:",omitempty"`
}

// Tag is what versions are compared by.
type Tag struct {
	Dot   Dot // no other write of the key has it
	Clock Clock
	Time  time.Duration `cbor:",omitempty"` // for [LastWriterWins]
}

// Show has pictures and scenarios write a version as (value, clock), or as deleted(clock).
func (v Version[V]) Show(func(upon.ID) string) any {
	type deleted struct{ Clock Clock }
	if v.Deleted {
		return deleted{v.Tag.Clock}
	}
	return struct {
		Value V
		Clock Clock
	}{v.Value, v.Tag.Clock}
}

// Versioning is a way to tell which of two versions to keep.
type Versioning interface {
	// Tag gives that of a new write, whose client has seen a clock.
	Tag(p *upon.Process, write Dot, seen Clock) Tag
	// Replaces reports whether a version makes a different one needless. It is a strict partial order.
	Replaces(newer, older Tag) bool
}

// Dots is dotted version vectors (Preguiça and others): a version replaces just those that its client had seen.
//
// The usual pseudocode adds one to the coordinator's entry in the context, which loses writes: see [Vectors]. Here the
// coordinator counts its own writes of the key, whatever the context says. So each write has a dot of its own, and a clock
// gains a dot only if a client has seen that write. While each write has seen its coordinator's last, the clocks are the usual ones.
type Dots struct{}

// Tag joins the dot to the context.
func (Dots) Tag(_ *upon.Process, write Dot, seen Clock) Tag {
	return Tag{Dot: write, Clock: seen.With(write)}
}

// Replaces asks whether the newer has seen the older.
func (Dots) Replaces(newer, older Tag) bool { return newer.Clock.Has(older.Dot) }

// Siblings are versions of one key of which none replaces another, in the order of their dots. They never change.
type Siblings[V any] []Version[V]

// Merge gives the versions of both that nothing in either replaces, and reports whether that is any news to s.
// It is commutative, associative and idempotent, so replicas that have had the same writes are alike (KV5).
func (s Siblings[V]) Merge(other Siblings[V], by Versioning) (merged Siblings[V], news bool) {
	for _, v := range other {
		if v.Bare || s.knows(v.Tag, by) {
			continue
		}
		s = slices.DeleteFunc(slices.Clone(s), func(w Version[V]) bool { return by.Replaces(v.Tag, w.Tag) }) // KV2
		place, _ := s.find(v.Tag.Dot)
		s, news = slices.Insert(s, place, v), true
	}
	return s, news
}

// knows reports whether s has a version, or one that replaces it.
func (s Siblings[V]) knows(t Tag, by Versioning) bool {
	_, has := s.find(t.Dot)
	return has || slices.ContainsFunc(s, func(w Version[V]) bool { return by.Replaces(w.Tag, t) })
}

func (s Siblings[V]) find(d Dot) (place int, found bool) {
	return slices.BinarySearchFunc(s, d, func(v Version[V], d Dot) int { return v.Tag.Dot.compare(d) })
}

// Result gives the values, with a context that has seen the tombstones too.
func (s Siblings[V]) Result(key string) Result[V] {
	r := Result[V]{Context: Context{Key: key}}
	for _, v := range s {
		if r.Context.Clock = r.Context.Clock.Union(v.Tag.Clock); !v.Deleted {
			r.Values = append(r.Values, v.Value)
		}
	}
	return r
}

// digest stands for the versions of a key. Their dots are enough, since no two writes share one.
func (s Siblings[V]) digest(key string) (sum Digest) {
	for _, v := range s {
		d := v.Tag.Dot
		sum += Digest(hash(key, int64(d.Actor.Node), d.Actor.Life, int64(d.Number)))
	}
	return sum
}
