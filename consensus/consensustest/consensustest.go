// Package consensustest has the specifications of package consensus, to hand to
// check.Random with any [consensus.Consensus] of strings.
//
// Validity, integrity and uniform agreement bind faulty processes too. Termination and
// agreement speak only of correct ones, which have never crashed.
//
// Every process proposes once, early or late, and the empty string is among the values. A
// process that recovers proposes again, perhaps another value, and may decide again.
//
// In a scenario they add these lines:
//
//	P1 proposes a
//	expect P2 decided a
package consensustest

import (
	"math/rand/v2"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus"
)

// The specifications. Each can also be asked about the properties of the others.
var (
	// Regular is C1 to C4.
	Regular = base.Promising("consensus", termination, validity, integrity, agreement)
	// Uniform is C1 to C4, and UC4.
	Uniform = Regular.Promising("uniform consensus", uniformAgreement)
	// Recoverable is Uniform, and C5: a process that recovers gets its answer too.
	Recoverable = Uniform.Promising("uniform consensus with recovery", recovery)
)

const proposes, decides = "proposes", "decides"

type module = consensus.Consensus[string]

var base = spec.Spec[module]{
	Requests: []spec.Request[module]{{
		Form: proposes + " <value>", Once: true,
		Do: func(c module, call spec.Call) { c.Propose(call.Args[0]) },
	}},
	Indications: []spec.Indication[module]{{
		Form: decides + " <value>", Past: "decided",
		Subscribe: func(c module, tell func(upon.ID, any)) { c.OnDecide(func(v string) { tell(0, v) }) },
	}},
	Workload:  workload,
	Small:     small,
	Recovered: func(r *rand.Rand, at upon.ID) []spec.Call { return []spec.Call{propose(at, r.IntN(100))} },
	Related:   []spec.Property{uniformAgreement, recovery},
	Deep:      true,
}

// workload has the processes propose in any order. Their values mostly differ, and bear no
// relation to their ranks.
func workload(r *rand.Rand, n int) []spec.Call {
	values, few, zero := r.Perm(n), r.IntN(6) == 0, r.IntN(4) == 0
	calls := make([]spec.Call, n)
	for i, at := range r.Perm(n) {
		if few {
			values[i] = r.IntN(2)
		}
		if !zero {
			values[i]++
		}
		calls[i] = propose(upon.ID(at), values[i])
	}
	return calls
}

// small has the first two propose the same value; and then each its own, the second the zero value.
func small(n int) [][]spec.Call {
	var alike, distinct []spec.Call
	for at := range upon.ID(n) {
		alike, distinct = append(alike, propose(at, max(at.Rank(), 2))), append(distinct, propose(at, at.Rank()))
	}
	distinct[min(1, n-1)].Args[0] = ""
	return [][]spec.Call{alike, distinct}
}

func propose(at upon.ID, value int) spec.Call {
	call := spec.Call{At: at, Verb: proposes, Args: []string{""}}
	if value > 0 {
		call.Args[0] = "v" + strconv.Itoa(value)
	}
	return call
}
