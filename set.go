package upon

import (
	"iter"
	"maps"
	"slices"

	"github.com/upon/upon/internal/value"
)

// Set is a set that iterates in ascending order, structs field by field, where a
// Go map would iterate differently in each run. The zero Set is empty. A Set must
// not be copied, and so goes into no message: send its [Set.Items]. For a set of
// processes use [Group].
type Set[T comparable] struct{ members Map[T, struct{}] }

// Add inserts v, and reports whether it was new.
func (s *Set[T]) Add(v T) bool {
	before := s.Len()
	s.members.Put(v, struct{}{})
	return s.Len() > before
}

// Remove deletes v, and reports whether it was there.
func (s *Set[T]) Remove(v T) bool { return s.members.Delete(v) }

// Has is v ∈ s.
func (s *Set[T]) Has(v T) bool { return s.members.Has(v) }

// Len is |s|.
func (s *Set[T]) Len() int { return s.members.Len() }

// Items gives the members in order, in a new slice.
func (s *Set[T]) Items() []T { return s.members.Keys() }

// All iterates in order, under the rules of [Map.All].
func (s *Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for v := range s.members.All() {
			if !yield(v) {
				return
			}
		}
	}
}

// Map is a map that iterates in the order of its keys, as [Set] does. The zero
// Map is empty. A Map must not be copied.
type Map[K comparable, V any] struct{ entries map[K]V }

// Put sets the value of a key.
func (m *Map[K, V]) Put(key K, v V) {
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	m.entries[key] = v
}

// Get gives the value of a key, or V's zero and false.
func (m *Map[K, V]) Get(key K) (V, bool) {
	v, ok := m.entries[key]
	return v, ok
}

// Has reports whether the key has a value.
func (m *Map[K, V]) Has(key K) bool {
	_, ok := m.entries[key]
	return ok
}

// Delete removes a key, and reports whether it was there.
func (m *Map[K, V]) Delete(key K) bool {
	before := len(m.entries)
	delete(m.entries, key)
	return len(m.entries) < before
}

// Len is the number of keys.
func (m *Map[K, V]) Len() int { return len(m.entries) }

// Keys gives the keys in order, in a new slice.
func (m *Map[K, V]) Keys() []K {
	keys := slices.AppendSeq(make([]K, 0, len(m.entries)), maps.Keys(m.entries))
	value.Sort(keys)
	return keys
}

// All iterates in the order of the keys, which it sorts each time. The loop may
// change the map: it does not meet a key added meanwhile, nor one since deleted.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range m.Keys() {
			if v, ok := m.entries[key]; ok && !yield(key, v) {
				return
			}
		}
	}
}
