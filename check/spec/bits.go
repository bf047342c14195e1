package spec

import (
	"math/rand/v2"

	"github.com/upon/upon"
)

var zeroOrOne = []string{"0", "1"}

// Bits gives the workloads in which each process makes one request, with the value 0 or 1.
type Bits struct{ Verb string }

// Bit is such a request, for a method that takes a bool. 1 is true.
func Bit[M any](verb string, do func(M, bool)) Request[M] {
	return Request[M]{Form: Form(verb + " <value>"), Once: true, Values: zeroOrOne, Do: func(m M, c Call) { do(m, c.Args[0] == "1") }}
}

// DecidesBit is the indication "decides <value>" of a module that decides a bool, as "0" or "1".
func DecidesBit[M any](subscribe func(M, func(bool))) Indication[M] {
	return Indication[M]{Form: "decides <value>", Past: "decided", Values: zeroOrOne, Subscribe: func(m M, tell func(upon.ID, any)) {
		subscribe(m, func(one bool) { tell(0, word(one)[0]) })
	}}
}

func word(one bool) []string {
	if one {
		return zeroOrOne[1:]
	}
	return zeroOrOne[:1:1]
}

func (b Bits) calls(n int, one func(i int) bool) []Call {
	calls := make([]Call, n)
	for i := range calls {
		calls[i] = Call{At: upon.ID(i), Verb: b.Verb, Args: word(one(i))}
	}
	return calls
}

// Workload is often unanimous, more often for 1 than for 0, and often has one dissenter.
func (b Bits) Workload(r *rand.Rand, n int) []Call {
	usual, dissenter := r.IntN(3) > 0, r.IntN(n)
	switch r.IntN(3) {
	case 0:
		return b.calls(n, func(int) bool { return usual })
	case 1:
		return b.calls(n, func(i int) bool { return usual != (i == dissenter) })
	default:
		return b.calls(n, func(int) bool { return r.IntN(2) == 0 })
	}
}

// MaxBits is the most processes for which [Bits.All] gives anything.
const MaxBits = 16

// All gives every one of the 2^n workloads, or nil beyond [MaxBits].
func (b Bits) All(n int) (all [][]Call) {
	for k := 0; n <= MaxBits && k < 1<<n; k++ {
		all = append(all, b.calls(n, func(i int) bool { return k>>i&1 == 0 }))
	}
	return all
}

// Telling is All for up to four processes. For more it is those that are unanimous, or in which
// only the first process or only the last dissents.
func (b Bits) Telling(n int) (all [][]Call) {
	if n <= 4 {
		return b.All(n)
	}
	for _, dissenter := range []int{-1, 0, n - 1} {
		for _, usual := range []bool{true, false} {
			all = append(all, b.calls(n, func(i int) bool { return usual != (i == dissenter) }))
		}
	}
	return all
}
