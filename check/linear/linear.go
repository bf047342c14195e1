// Package linear makes linearizability (Herlihy and Wing) a property of any specification whose requests are
// answered: a register, a store, a queue. The search is that of Porcupine.
//
// Say what each request does to a single copy of its object, and whether its answer could have come from that:
//
//	linear.Property("LIN", func(h *spec.History) (all []linear.Operation[int]) {
//		for _, o := range spec.Operations(h.Events) {
//			all = append(all, linear.Operation[int]{Operation: o, Step: func(count int) (int, bool) {
//				return count + 1, o.Answers == nil || o.Answers[0].Value == count
//			}})
//		}
//		return all
//	})
package linear

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

// Operation is a request on an object whose state is an S, and at first S's zero. One with no answer may take
// effect at any time after its request, or never. To leave out those that can explain nothing makes the search quicker.
type Operation[S comparable] struct {
	spec.Operation
	// Object names what it acts on, such as a key. Each object is judged alone.
	Object string
	// Spare marks one with no answer that is unlikely to explain anything. A first search does without those.
	Spare bool
	// Step gives the state after the request, and reports whether its first answer fits the state before.
	Step func(before S) (after S, fits bool)
}

// Property is linearizability, under a code. The problem is NP-complete: with too many requests on one
// object at once the judge gives up, and the verdict is inconclusive.
func Property[S comparable](code string, operations func(*spec.History) []Operation[S]) spec.Property {
	return spec.Property{
		Code: code, Name: "linearizability",
		Statement: "Each request seems to take effect at one instant between the time when it is made and its answer, on a single copy.",
		Judge: func(h *spec.History) *spec.Violation {
			all := operations(h)
			slices.SortStableFunc(all, func(a, b Operation[S]) int { return strings.Compare(a.Object, b.Object) })
			var verdict *spec.Violation
			for len(all) > 0 && (verdict == nil || verdict.Undecided) {
				end := sort.Search(len(all), func(i int) bool { return all[i].Object > all[0].Object })
				verdict, all = cmp.Or(judge(h, all[:end]), verdict), all[end:]
			}
			return verdict
		},
	}
}

func answeredAt(o spec.Operation) int {
	if o.Answers == nil {
		return math.MaxInt
	}
	return o.Answers[0].Index()
}

// judge blames the first answer that nothing can explain.
func judge[S comparable](h *spec.History, all []Operation[S]) *spec.Violation {
	if likely := slices.DeleteFunc(slices.Clone(all), func(o Operation[S]) bool { return o.Spare && o.Answers == nil }); len(likely) < len(all) {
		if fits, _ := search(likely, math.MaxInt-1); fits {
			return nil
		}
	}
	if fits, sure := search(all, math.MaxInt-1); fits {
		return nil
	} else if !sure {
		v := h.Violation("Too many of the %d requests on %s overlap to tell whether they are linearizable.", len(all), text.Word(all[0].Object))
		v.Undecided = true
		return v
	}
	slices.SortStableFunc(all, func(a, b Operation[S]) int { return cmp.Compare(answeredAt(a.Operation), answeredAt(b.Operation)) })
	answered := sort.Search(len(all), func(i int) bool { return all[i].Answers == nil })
	blamed := all[sort.Search(answered-1, func(i int) bool {
		fits, sure := search(all, answeredAt(all[i].Operation))
		return !fits && sure
	})]
	say := func(e spec.Event) string {
		return h.Names.Of(e.At) + " " + e.Verb + " " + text.Clip(h.Names.Describe(e.Value).String(), text.Columns)
	}
	v := h.Violation("%s, and no single copy could have given that answer, whenever each request took effect.", say(blamed.Answers[0]))
	if before := sort.Search(answered, func(i int) bool { return answeredAt(all[i].Operation) > blamed.Request.Index() }); before > 0 {
		last := all[before-1].Answers[0]
		v.What += " It had asked after this answer: " + say(last) + "."
		v.At(last, "before the request")
	}
	return v.At(blamed.Answers[0], "fits no order")
}

// search reports whether the answers up to a place in the trace are linearizable, and whether it is sure of a no.
func search[S comparable](all []Operation[S], end int) (fits, sure bool) {
	var history []porcupine.Operation
	for i, o := range all {
		if at := answeredAt(o.Operation); o.Request.Index() < end {
			history = append(history, porcupine.Operation{Input: i, Output: at <= end, Call: int64(o.Request.Index()), Return: int64(min(at, end+1))})
		}
	}
	steps := 2_000_000/(1+len(all)/512) + 50*len(all) // each may keep a bit for every operation
	fits = porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return *new(S) },
		Step: func(before, i, answered any) (bool, any) {
			if steps--; steps < 0 {
				return false, before
			}
			after, fits := all[i.(int)].Step(before.(S))
			return fits || answered == false, after
		},
	}, history)
	return fits, steps >= 0
}
