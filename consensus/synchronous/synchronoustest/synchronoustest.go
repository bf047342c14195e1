// Package synchronoustest has the specifications of package synchronous, to hand to check.Random
// with a model in lock step. Each process proposes once, before round 1.
//
// Correct validity, agreement and termination speak only of correct processes. The other
// properties bind those that crash too. Nothing binds a liar.
//
// In a scenario they add these lines:
//
//	P1 proposes a
//	expect P2 decided a in round 3
package synchronoustest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/consensustest"
)

// The specifications. Each can also be asked about the properties of the others.
var (
	// Agreement is C1, C3, C4, UC4 and V1, for any strings. The decision may be a default value.
	Agreement = anyValues.Promising("synchronous agreement", termination, integrity, agreement, uniformAgreement, unanimousValidity)
	// Consensus is Agreement, and V2.
	Consensus = Agreement.Promising("synchronous consensus", inputValidity)
	// EarlyStopping is Consensus, and ES.
	EarlyStopping = Consensus.Promising("early-stopping consensus", earlyDecision)
	// Byzantine is C1, C3, C4 and V3, for the values "0" and "1".
	Byzantine = twoValues.Promising("Byzantine agreement", termination, integrity, agreement, correctValidity)
	// Attack is what the coordinated attack keeps in every run: C1, C3 and CA. A scenario has 1 for
	// true. Agreement is a matter of chance, which check.Odds measures.
	Attack = spec.Spec[consensus.Consensus[bool]]{
		Requests:    []spec.Request[consensus.Consensus[bool]]{spec.Bit(proposes, consensus.Consensus[bool].Propose)},
		Indications: []spec.Indication[consensus.Consensus[bool]]{spec.DecidesBit(consensus.Consensus[bool].OnDecide)},
		Workload:    bits.Workload, Inputs: bits.All, Related: []spec.Property{agreement},
	}.Promising("coordinated attack", termination, integrity, attackValidity)
)

const proposes, decides = "proposes", "decides"

var (
	bits = spec.Bits{Verb: proposes}

	anyValues = spec.Spec[consensus.Consensus[string]]{
		Requests: consensustest.Uniform.Requests, Indications: consensustest.Uniform.Indications,
		Workload: workload, Inputs: distinct, Small: bits.Telling,
		Related: []spec.Property{uniformAgreement, unanimousValidity, inputValidity, correctValidity, earlyDecision},
	}
	twoValues = spec.Spec[consensus.Consensus[string]]{
		Requests: []spec.Request[consensus.Consensus[string]]{{
			Form: anyValues.Requests[0].Form, Do: anyValues.Requests[0].Do, Once: true, Values: []string{"0", "1"},
		}},
		Indications: anyValues.Indications, Workload: bits.Workload, Inputs: bits.All, Related: anyValues.Related,
	}
)

// workload has values that all differ, in no order; or only two, which a default value needs
// to go wrong. The empty string is among them now and then.
func workload(r *rand.Rand, n int) []spec.Call {
	calls := bits.Workload(r, n)
	if r.IntN(2) == 0 {
		for i, value := range r.Perm(n) {
			calls[i].Args = []string{letter(value)}
		}
	}
	if r.IntN(8) == 0 {
		blank := calls[r.IntN(n)].Args
		for i := range calls {
			if slices.Equal(calls[i].Args, blank) {
				calls[i].Args = []string{""}
			}
		}
	}
	return calls
}

// distinct has P1 propose a, P2 b, and so on.
func distinct(n int) [][]spec.Call {
	calls := make([]spec.Call, n)
	for i := range calls {
		calls[i] = spec.Call{At: upon.ID(i), Verb: proposes, Args: []string{letter(i)}}
	}
	return [][]spec.Call{calls}
}

func letter(i int) string {
	if i < 26 {
		return string(rune('a' + i))
	}
	return "z" + strconv.Itoa(i)
}
