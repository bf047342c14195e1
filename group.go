package upon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strings"
)

// Group is a set of processes, such as the pseudocode's "correct". It is a plain
// value: assign it, compare it with ==, put it in a message. The zero Group is empty.
type Group struct {
	low  uint64 // a bit for each of the first 64 processes
	high string // and for the others, with no zero byte at the end
}

const lowBits = 64

// GroupOf gives the group of these processes; GroupOf(p.All()...) is Π.
func GroupOf(ids ...ID) Group {
	var g Group
	var high []byte
	for _, id := range ids {
		if id < lowBits {
			g.low |= 1 << id
		} else {
			high = setBit(high, id-lowBits)
		}
	}
	g.high = string(high)
	return g
}

func setBit(b []byte, i ID) []byte {
	for int(i/8) >= len(b) {
		b = append(b, 0)
	}
	b[i/8] |= 1 << (i % 8)
	return b
}

// Has is id ∈ g.
func (g Group) Has(id ID) bool {
	if id < lowBits {
		return id >= 0 && g.low&(1<<id) != 0
	}
	id -= lowBits
	return int(id/8) < len(g.high) && g.high[id/8]&(1<<(id%8)) != 0
}

// Add inserts id, and reports whether it was new.
func (g *Group) Add(id ID) bool {
	switch {
	case g.Has(id):
		return false
	case id < lowBits:
		g.low |= 1 << id
	default:
		g.high = string(setBit([]byte(g.high), id-lowBits))
	}
	return true
}

// Remove deletes id, and reports whether it was there.
func (g *Group) Remove(id ID) bool {
	switch {
	case !g.Has(id):
		return false
	case id < lowBits:
		g.low &^= 1 << id
	default:
		high := []byte(g.high)
		high[(id-lowBits)/8] &^= 1 << (id % 8)
		g.high = strings.TrimRight(string(high), "\x00")
	}
	return true
}

// Len is |g|.
func (g Group) Len() int {
	n := bits.OnesCount64(g.low)
	for i := range len(g.high) {
		n += bits.OnesCount8(g.high[i])
	}
	return n
}

// Union is g ∪ other.
func (g Group) Union(other Group) Group {
	return g.combine(other, g.low|other.low, func(a, b byte) byte { return a | b })
}

// Intersection is g ∩ other.
func (g Group) Intersection(other Group) Group {
	return g.combine(other, g.low&other.low, func(a, b byte) byte { return a & b })
}

func (g Group) combine(other Group, low uint64, op func(a, b byte) byte) Group {
	size := max(len(g.high), len(other.high))
	if size == 0 {
		return Group{low: low}
	}
	a, b := make([]byte, size), make([]byte, size)
	copy(a, g.high)
	copy(b, other.high)
	for i := range a {
		a[i] = op(a[i], b[i])
	}
	return Group{low, strings.TrimRight(string(a), "\x00")}
}

// SubsetOf is g ⊆ other.
func (g Group) SubsetOf(other Group) bool {
	if g.low&^other.low != 0 || len(g.high) > len(other.high) {
		return false
	}
	for i := range len(g.high) {
		if g.high[i]&^other.high[i] != 0 {
			return false
		}
	}
	return true
}

// All iterates in rank order, over the members that g had when it was called.
func (g Group) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for low := g.low; low != 0; low &= low - 1 {
			if !yield(ID(bits.TrailingZeros64(low))) {
				return
			}
		}
		for id := ID(lowBits); int(id) < lowBits+8*len(g.high); id++ {
			if g.Has(id) && !yield(id) {
				return
			}
		}
	}
}

// String gives "{P1, P3}".
func (g Group) String() string {
	var names []string
	for id := range g.All() {
		names = append(names, id.String())
	}
	return fmt.Sprintf("{%s}", strings.Join(names, ", "))
}

// MarshalBinary gives a bit for each process, lowest rank first, in at least 8 bytes.
func (g Group) MarshalBinary() ([]byte, error) {
	return append(binary.LittleEndian.AppendUint64(nil, g.low), g.high...), nil
}

// UnmarshalBinary reverses MarshalBinary.
func (g *Group) UnmarshalBinary(b []byte) error {
	if len(b) < lowBits/8 {
		return errors.New("upon: a Group takes at least 8 bytes")
	}
	g.low, g.high = binary.LittleEndian.Uint64(b), strings.TrimRight(string(b[lowBits/8:]), "\x00")
	return nil
}

// Tally records who has answered, for each thing K that awaits answers: the
// pseudocode's ack[m]. A process counts once however often it answers, which is
// what makes two majorities meet. The zero Tally is empty.
type Tally[K comparable] struct{ senders Map[K, Group] }

// Add counts an answer, and gives all who have answered so far.
func (t *Tally[K]) Add(key K, from ID) Group {
	g := t.Of(key)
	g.Add(from)
	t.senders.Put(key, g)
	return g
}

// Of gives all who have answered.
func (t *Tally[K]) Of(key K) Group {
	g, _ := t.senders.Get(key)
	return g
}

// Forget frees the answers for a key.
func (t *Tally[K]) Forget(key K) { t.senders.Delete(key) }

// All iterates under the rules of [Map.All].
func (t *Tally[K]) All() iter.Seq2[K, Group] { return t.senders.All() }
