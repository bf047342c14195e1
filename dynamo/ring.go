package dynamo

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/upon/upon"
)

// Ring is consistent hashing (Karger and others), with virtual nodes.
//
// With "hash modulo n", a new node would move nearly every key. Here keys and nodes are hashed onto one circle,
// and a key belongs to the nodes that come next, clockwise. A node that joins takes only keys that it then owns, and
// one that leaves gives up only its own. One place for each node would share the circle unevenly, so each has many: its tokens.
//
//	Cost  a hash and a binary search for a key
//
// A Ring never changes, and is the same on every machine.
type Ring struct {
	members upon.Group
	tokens  []token // clockwise
}

type token struct {
	place uint64
	node  upon.ID
}

// NewRing gives each member so many places.
func NewRing(members upon.Group, tokens int) *Ring {
	r := &Ring{members: members, tokens: make([]token, 0, members.Len()*max(tokens, 0))}
	for node := range members.All() {
		for i := range tokens {
			r.tokens = append(r.tokens, token{hash("token", int64(node), int64(i)), node})
		}
	}
	slices.SortFunc(r.tokens, func(a, b token) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.node, b.node)) })
	return r
}

// hash must never change, since it says where stored keys are.
func hash(s string, numbers ...int64) uint64 {
	input := append(make([]byte, 0, 128), s...)
	for _, n := range numbers {
		input = binary.BigEndian.AppendUint64(input, uint64(n))
	}
	sum := sha256.Sum256(input)
	return binary.BigEndian.Uint64(sum[:])
}

// Members are the nodes on the ring.
func (r *Ring) Members() upon.Group { return r.members }

// Preference gives the preference list of a key: each member once, as they come clockwise from it.
func (r *Ring) Preference(key string) iter.Seq[upon.ID] {
	return func(yield func(upon.ID) bool) {
		first, _ := slices.BinarySearchFunc(r.tokens, hash(key), func(t token, place uint64) int { return cmp.Compare(t.place, place) })
		var met upon.Group
		for i := 0; i < len(r.tokens) && met != r.members; i++ {
			// A second token of one node does not count: two copies there would fail together.
			if node := r.tokens[(first+i)%len(r.tokens)].node; met.Add(node) && !yield(node) {
				return
			}
		}
	}
}

// Owners gives the first n of a key's preference list, or all if there are fewer.
func (r *Ring) Owners(key string, n int) (owners upon.Group) {
	for node := range r.Preference(key) {
		if owners.Len() >= n {
			break
		}
		owners.Add(node)
	}
	return owners
}

// Show has pictures draw a ring as its members.
func (r Ring) Show(func(upon.ID) string) any { return r.members }
