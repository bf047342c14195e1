package clock

import "github.com/upon/upon"

// Vector is a vector clock (Fidge; Mattern): a count for each process, by ID. Entries
// past its end are zero, so vectors of different lengths compare, and nil is the
// earliest. Do not write to its elements: vectors share them.
type Vector []int

// NewVector gives n zeros, for a clock that is to show all its entries.
func NewVector(n int) Vector { return make(Vector, n) }

// At is the entry of one process.
func (v Vector) At(id upon.ID) int {
	if int(id) < len(v) {
		return v[id]
	}
	return 0
}

// Tick gives v with one entry raised by one.
func (v Vector) Tick(id upon.ID) Vector {
	next := make(Vector, max(len(v), int(id)+1))
	copy(next, v)
	next[id]++
	return next
}

// Merge gives the larger of each entry: the earliest vector that is after or equal to both.
func (v Vector) Merge(w Vector) Vector {
	if len(v) < len(w) {
		v, w = w, v
	}
	if w.LessEq(v) {
		return v
	}
	merged := append(Vector(nil), v...)
	for i, count := range w {
		merged[i] = max(merged[i], count)
	}
	return merged
}

// LessEq is v ≤ w: no entry of v is larger.
func (v Vector) LessEq(w Vector) bool {
	for i, count := range v {
		if count > 0 && (i >= len(w) || count > w[i]) {
			return false
		}
	}
	return true
}

// Order is how two vectors, or two events, are related.
type Order string

// The four relations.
const (
	Equal      Order = "equal"
	Before     Order = "before"
	After      Order = "after"
	Concurrent Order = "concurrent"
)

// Order says how v stands to w.
func (v Vector) Order(w Vector) Order {
	switch below, above := v.LessEq(w), w.LessEq(v); {
	case below && above:
		return Equal
	case below:
		return Before
	case above:
		return After
	default:
		return Concurrent
	}
}
