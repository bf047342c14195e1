package clock

import (
	"container/heap"
	"iter"
	"slices"
)

// Queue holds values in the order of their stamps, at a cost of log n for each. The
// zero Queue is empty. It must not be copied.
type Queue[T any] struct{ entries entries[T] }

// Push adds a value.
func (q *Queue[T]) Push(s Stamp, v T) {
	q.entries = append(q.entries, entry[T]{s, v})
	heap.Fix(&q.entries, len(q.entries)-1)
}

// Len is the number of values.
func (q *Queue[T]) Len() int { return len(q.entries) }

// First gives the value with the least stamp. The queue must not be empty.
func (q *Queue[T]) First() (Stamp, T) { return q.entries[0].stamp, q.entries[0].value }

// Pop takes out the value that First gives.
func (q *Queue[T]) Pop() { heap.Pop(&q.entries) }

// All iterates over the values in order.
func (q *Queue[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, e := range slices.SortedFunc(slices.Values(q.entries), entry[T].compare) {
			if !yield(e.value) {
				return
			}
		}
	}
}

type entry[T any] struct {
	stamp Stamp
	value T
}

func (e entry[T]) compare(other entry[T]) int { return e.stamp.Compare(other.stamp) }

// entries is a heap.Interface whose Push and Pop box no value.
type entries[T any] []entry[T]

func (e *entries[T]) Len() int           { return len(*e) }
func (e *entries[T]) Less(i, j int) bool { return (*e)[i].compare((*e)[j]) < 0 }
func (e *entries[T]) Swap(i, j int)      { (*e)[i], (*e)[j] = (*e)[j], (*e)[i] }
func (e *entries[T]) Push(x any)         { *e = append(*e, x.(entry[T])) }

func (e *entries[T]) Pop() any {
	*e = slices.Delete(*e, len(*e)-1, len(*e))
	return nil
}
