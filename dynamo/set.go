package dynamo

import (
	"cmp"
	"slices"
)

// Set is an observed-remove set, without tombstones (Bieniusa and others).
//
// To merge two shopping carts by their union brings back whatever one of them has removed. Here each addition has a
// dot, and a set remembers all the dots that it has seen. If one side lacks an addition that it has seen, that was
// removed. If it has not seen it, it is new. So a removal undoes just the additions that it knew of, and a concurrent one stays.
//
// The zero Set is empty, and none ever changes. Use it through an [Editor].
type Set[T cmp.Ordered] struct {
	Additions []Addition[T] // by item, and then by dot
	Seen      Clock
}

// Addition is one time that an item was added.
type Addition[T cmp.Ordered] struct {
	Item T
	Dot  Dot
}

func (a Addition[T]) compare(b Addition[T]) int {
	return cmp.Or(cmp.Compare(a.Item, b.Item), a.Dot.compare(b.Dot))
}

// Items gives the members in order.
func (s Set[T]) Items() (items []T) {
	for _, a := range s.Additions {
		items = append(items, a.Item)
	}
	return slices.Compact(items)
}

// Has is item ∈ s.
func (s Set[T]) Has(item T) bool {
	_, found := slices.BinarySearchFunc(s.Additions, item, func(a Addition[T], item T) int { return cmp.Compare(a.Item, item) })
	return found
}

// Add gives the set with an item. s must have all that the actor has done to it.
func (s Set[T]) Add(by Actor, item T) Set[T] {
	dot := s.Seen.next(by)
	return s.Remove(item).Merge(Set[T]{[]Addition[T]{{item, dot}}, Clock{}.With(dot)})
}

// Remove gives the set without an item.
func (s Set[T]) Remove(item T) Set[T] {
	s.Additions = slices.DeleteFunc(slices.Clone(s.Additions), func(a Addition[T]) bool { return cmp.Compare(a.Item, item) == 0 })
	return s
}

// Merge keeps the additions that both have, and those of each that the other has not seen.
func (s Set[T]) Merge(other Set[T]) Set[T] {
	merged := Set[T]{Seen: s.Seen.Union(other.Seen)}
	for _, a := range s.Additions {
		if _, both := slices.BinarySearchFunc(other.Additions, a, Addition[T].compare); both || !other.Seen.Has(a.Dot) {
			merged.Additions = append(merged.Additions, a)
		}
	}
	for _, a := range other.Additions {
		if !s.Seen.Has(a.Dot) {
			merged.Additions = append(merged.Additions, a)
		}
	}
	slices.SortFunc(merged.Additions, Addition[T].compare)
	return merged
}
