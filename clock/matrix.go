package clock

import "github.com/upon/upon"

// Matrix is a matrix clock: a [Vector] for each process. Causal delivery between pairs
// counts in entry (j, k) the messages that j is known to have sent to k. Entries past
// its ends are zero. Do not write to its rows or their elements: matrices share them.
type Matrix []Vector

// NewMatrix gives n rows of n zeros, for a clock that is to show all its entries.
func NewMatrix(n int) Matrix {
	m, zeros := make(Matrix, n), NewVector(n)
	for j := range m {
		m[j] = zeros
	}
	return m
}

// Row is the vector of one process.
func (m Matrix) Row(j upon.ID) Vector {
	if int(j) < len(m) {
		return m[j]
	}
	return nil
}

// At is the entry in row j and column k.
func (m Matrix) At(j, k upon.ID) int { return m.Row(j).At(k) }

// Tick gives m with one entry raised by one. It copies only that row.
func (m Matrix) Tick(j, k upon.ID) Matrix {
	next := make(Matrix, max(len(m), int(j)+1))
	copy(next, m)
	next[j] = next[j].Tick(k)
	return next
}

// Merge gives the larger of each entry.
func (m Matrix) Merge(other Matrix) Matrix {
	merged := make(Matrix, max(len(m), len(other)))
	for j := range upon.ID(len(merged)) {
		merged[j] = m.Row(j).Merge(other.Row(j))
	}
	return merged
}
