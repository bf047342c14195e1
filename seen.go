package upon

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// MessageID makes a message unique. The pseudocode takes for granted that two
// messages differ even when their payloads are equal; code has to see to it.
type MessageID struct {
	Origin ID
	Seq    int // 1 for the origin's first message
}

// Next advances id to its origin's next message and returns it. A module keeps
// MessageID{Origin: p.Self()} in a field, and calls Next for each message.
func (id *MessageID) Next() MessageID {
	id.Seq++
	return *id
}

// Compare orders by origin, then by number.
func (id MessageID) Compare(other MessageID) int {
	return cmp.Or(cmp.Compare(id.Origin, other.Origin), cmp.Compare(id.Seq, other.Seq))
}

// String gives "P1#2" for the second message of P1.
func (id MessageID) String() string { return id.Origin.String() + "#" + strconv.Itoa(id.Seq) }

// Seen is a set of message ids that only grows, such as the pseudocode's
// "delivered". An unbroken run of an origin's messages takes constant room, so
// memory depends on the gaps and not on the length of the run. The zero Seen is
// empty. A Seen must not be copied.
type Seen struct{ origins []numbers }

// Add inserts id, and reports whether it was new.
func (s *Seen) Add(id MessageID) bool {
	if missing := int(id.Origin) + 1 - len(s.origins); missing > 0 {
		if s.origins == nil {
			s.origins = make([]numbers, 0, max(missing, 6))
		}
		s.origins = append(s.origins, make([]numbers, missing)...)
	}
	return s.origins[id.Origin].add(id.Seq)
}

// Has is id ∈ s.
func (s *Seen) Has(id MessageID) bool {
	return int(id.Origin) < len(s.origins) && s.origins[id.Origin].has(id.Seq)
}

// All iterates in the order of [MessageID.Compare].
func (s *Seen) All() iter.Seq[MessageID] {
	return func(yield func(MessageID) bool) {
		for origin := range s.origins {
			for _, seq := range s.origins[origin].list() {
				if !yield(MessageID{ID(origin), seq}) {
					return
				}
			}
		}
	}
}

// numbers is a set of integers that fills up from 1. They are kept as bits, in
// blocks of 64, and full blocks at the start are only counted. The fields are
// exported for the sake of stable storage.
type numbers struct {
	Full    int            // blocks 0 … Full-1 are full
	Current uint64         // block Full, which is not
	Others  map[int]uint64 // any other block that is not empty
}

func locate(n int) (block int, bit uint64) { return (n - 1) >> 6, 1 << ((n - 1) & 63) }

func (s *numbers) block(i int) uint64 {
	switch {
	case i == s.Full:
		return s.Current
	case 0 <= i && i < s.Full:
		return ^uint64(0)
	default:
		return s.Others[i]
	}
}

func (s *numbers) has(n int) bool {
	block, bit := locate(n)
	return s.block(block)&bit != 0
}

func (s *numbers) add(n int) bool {
	block, bit := locate(n)
	old := s.block(block)
	switch {
	case old&bit != 0:
		return false
	case block == s.Full:
		for s.Current |= bit; s.Current == ^uint64(0); {
			s.Full++
			s.Current = s.Others[s.Full]
			delete(s.Others, s.Full)
		}
	case s.Others == nil:
		s.Others = map[int]uint64{block: bit}
	default:
		s.Others[block] = old | bit
	}
	return true
}

func (s *numbers) list() []int {
	blocks := slices.Collect(maps.Keys(s.Others))
	for i := range s.Full + 1 {
		blocks = append(blocks, i)
	}
	slices.Sort(blocks)
	var list []int
	for _, block := range blocks {
		for i := range 64 {
			if s.block(block)&(1<<i) != 0 {
				list = append(list, block*64+i+1)
			}
		}
	}
	return list
}
