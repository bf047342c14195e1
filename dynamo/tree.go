package dynamo

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/upon/upon"
)

// Tree is a Merkle tree over keys, each of which has a digest.
//
// Two replicas that differ in a few keys of a million must find those without listing the rest. Each node of the tree stands
// for a range of keys, and has a digest of all of them. Where two trees have the same digest, a whole range is skipped.
//
// Keys are placed by their hashes, so a range means the same in every tree, whatever else that holds. The digest of a range is the sum
// of those of its keys, where Merkle hashes the children's. That guards against accident and not against a liar, and lets a change add one
// difference to each node on its way down.
//
//	Cost  log₁₆ of the number of keys, for a change
//
// The zero Tree is empty.
type Tree struct{ root branch }

// Digest stands for some data. Two that differ have the same with a chance of 2⁻⁶⁴.
type Digest uint64

// String gives the first few digits.
func (d Digest) String() string { return fmt.Sprintf("h%04x", uint64(d)>>48) }

// Entry is a key of a [Tree].
type Entry struct {
	Key    string
	Digest Digest
}

// Range is the keys whose hashes begin with the first Depth hexadecimal digits of Prefix. The zero Range has all keys.
type Range struct {
	Depth  int
	Prefix uint64
}

// Summary is what a tree has in a range.
type Summary struct {
	Range  Range
	Keys   int
	Digest Digest
}

// The shape of a tree.
const fanOut, digitBits, deepest, leafSize = 16, 4, 16, 32

type branch struct {
	keys     int
	digest   Digest
	children *[fanOut]branch // or nil, in a leaf
	leaves   []leaf
}

type leaf struct {
	Entry
	place uint64
}

func digit(place uint64, depth int) uint64 { return place << (digitBits * depth) >> (64 - digitBits) }

func (r Range) has(place uint64) bool { return (place^r.Prefix)>>(64-digitBits*r.Depth) == 0 }

// Split gives the sixteen parts of a range, or none if it has a single hash.
func (r Range) Split() (parts []Range) {
	for i := uint64(0); i < fanOut && r.Depth < deepest; i++ {
		parts = append(parts, Range{r.Depth + 1, r.Prefix | i<<(64-digitBits*(r.Depth+1))})
	}
	return parts
}

// Set gives a key a digest. Zero takes the key out.
func (t *Tree) Set(key string, d Digest) { t.root.set(leaf{Entry{key, d}, hash(key)}, 0) }

// set gives what it has added to the number of keys, and to the digest.
func (b *branch) set(l leaf, depth int) (keys int, d Digest) {
	if b.children == nil && len(b.leaves) >= leafSize && depth < deepest {
		b.children = new([fanOut]branch)
		for _, old := range b.leaves {
			b.children[digit(old.place, depth)].set(old, depth+1)
		}
		b.leaves = nil
	}
	if b.children != nil {
		keys, d = b.children[digit(l.place, depth)].set(l, depth+1)
	} else {
		i, found := slices.BinarySearchFunc(b.leaves, l, func(a, b leaf) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.Key, b.Key)) })
		if found {
			keys, d = -1, -b.leaves[i].Digest
			b.leaves = slices.Delete(b.leaves, i, i+1)
		}
		if l.Digest != 0 {
			keys, d, b.leaves = keys+1, d+l.Digest, slices.Insert(b.leaves, i, l)
		}
	}
	b.keys, b.digest = b.keys+keys, b.digest+d
	return keys, d
}

// within gives the smallest branch that has all of a range, and reports whether it has no more.
func (t *Tree) within(r Range) (b *branch, exact bool) {
	b = &t.root
	for depth := range r.Depth {
		if b.children == nil {
			return b, false
		}
		b = &b.children[digit(r.Prefix, depth)]
	}
	return b, true
}

// Summary gives that of a range.
func (t *Tree) Summary(r Range) Summary {
	if b, exact := t.within(r); exact {
		return Summary{r, b.keys, b.digest}
	}
	s := Summary{Range: r}
	for e := range t.Entries(r) {
		s.Keys, s.Digest = s.Keys+1, s.Digest+e.Digest
	}
	return s
}

// Entries gives those in a range, in the order of their hashes.
func (t *Tree) Entries(r Range) iter.Seq[Entry] {
	b, _ := t.within(r)
	return func(yield func(Entry) bool) { b.walk(r, yield) }
}

func (b *branch) walk(r Range, yield func(Entry) bool) bool {
	for i := 0; b.children != nil && i < fanOut; i++ {
		if !b.children[i].walk(r, yield) {
			return false
		}
	}
	return !slices.ContainsFunc(b.leaves, func(l leaf) bool { return r.has(l.place) && !yield(l.Entry) })
}

// Show has pictures draw a tree as its root.
func (t Tree) Show(func(upon.ID) string) any { return t.root.digest }
