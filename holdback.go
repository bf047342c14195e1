package upon

import "iter"

// HoldBack is a hold-back queue: values numbered 0, 1, 2, … go in as they arrive and
// come out in order. Each costs constant time, in whatever order they come, and only
// those that wait take room. The zero HoldBack awaits number 0. It must not be copied.
type HoldBack[T any] struct {
	next    int
	first   T // number next, if it has arrived: values that come in order never touch the map
	arrived bool
	later   Map[int, T]
}

// Put adds a value, unless its number has come before.
func (h *HoldBack[T]) Put(number int, v T) {
	switch {
	case number == h.next && !h.arrived:
		h.first, h.arrived = v, true
	case number > h.next && !h.later.Has(number):
		h.later.Put(number, v)
	}
}

// Peek gives the value whose turn it is, if it has arrived.
func (h *HoldBack[T]) Peek() (T, bool) { return h.first, h.arrived }

// Pop takes out the value whose turn it is, if it has arrived.
func (h *HoldBack[T]) Pop() (T, bool) {
	v, ok := h.Peek()
	if ok {
		h.next++
		if h.first, h.arrived = h.later.Get(h.next); h.arrived {
			h.later.Delete(h.next)
		}
	}
	return v, ok
}

// Ready pops values for as long as the next has arrived.
func (h *HoldBack[T]) Ready() iter.Seq[T] {
	return func(yield func(T) bool) {
		for v, ok := h.Pop(); ok && yield(v); {
			v, ok = h.Pop()
		}
	}
}

// Next is the number whose turn it is.
func (h *HoldBack[T]) Next() int { return h.next }

// All iterates over the values that wait, in order.
func (h *HoldBack[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		if h.arrived && !yield(h.first) {
			return
		}
		for _, v := range h.later.All() {
			if !yield(v) {
				return
			}
		}
	}
}
