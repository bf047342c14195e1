package link

import (
	"slices"
	"time"
)

// These are the parts of [Windowed].

// roundTrip sets a timeout from the round trips that it has measured, by Jacobson and Karels's rule:
// their mean, and four times their deviation.
type roundTrip struct {
	mean, deviation time.Duration
	guess           time.Duration
	timeout         time.Duration
}

// The least timeout, unless the first guess is less; and the most to which one backs off, unless round trips take longer.
const (
	leastTimeout = 2 * time.Millisecond
	mostBackOff  = time.Second
)

func newRoundTrip(guess time.Duration) roundTrip {
	guess = max(guess, time.Microsecond)
	return roundTrip{guess: guess, timeout: guess}
}

func (r *roundTrip) measured(took time.Duration) {
	if r.mean == 0 {
		r.mean, r.deviation = took, took/2
	}
	r.deviation += ((took - r.mean).Abs() - r.deviation) / 4
	r.mean += (took - r.mean) / 8
	r.timeout = r.mean + max(4*r.deviation, min(leastTimeout, r.guess))
}

// heard ends a back-off towards a peer that was away.
func (r *roundTrip) heard() { r.timeout = min(r.timeout, max(r.guess, r.mean+4*r.deviation)) }

// backOff adds a quarter. To double would leave a link that loses half of its packets idle most of the time.
func (r *roundTrip) backOff() time.Duration {
	r.timeout = max(r.timeout, min(r.timeout+r.timeout/4, max(mostBackOff, 32*r.guess, 4*r.mean)))
	return r.timeout
}

// runs is a set of numbers, as its unbroken runs in order. Each is from its first number up to, but without, its second.
type runs [][2]int

// find gives the first run that does not end before n.
func (r runs) find(n int) int {
	i, _ := slices.BinarySearchFunc(r, n, func(run [2]int, n int) int { return run[1] - n })
	return i
}

func (r runs) has(n int) bool {
	i := r.find(n + 1)
	return i < len(r) && r[i][0] <= n
}

func (r *runs) add(n int) {
	switch all, i := *r, r.find(n); {
	case i == len(all) || all[i][0] > n+1:
		*r = slices.Insert(all, i, [2]int{n, n + 1})
	case all[i][1] > n:
		all[i][0] = min(all[i][0], n)
	case i+1 < len(all) && all[i+1][0] == n+1:
		all[i][1] = all[i+1][1]
		*r = slices.Delete(all, i+1, i+2)
	default:
		all[i][1]++
	}
}

// dropBelow forgets the runs that end by n.
func (r *runs) dropBelow(n int) { *r = slices.Delete(*r, 0, r.find(n+1)) }

// queue is first in, first out. It lets go of what has left it.
type queue[T any] []T

func (q queue[T]) len() int   { return len(q) }
func (q queue[T]) at(i int) T { return q[i] }
func (q *queue[T]) push(v T)  { *q = append(*q, v) }

func (q *queue[T]) pop() T {
	first := (*q)[0]
	q.drop(1)
	return first
}

func (q *queue[T]) drop(count int) {
	clear((*q)[:count])
	*q = (*q)[count:]
}
