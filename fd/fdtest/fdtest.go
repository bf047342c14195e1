// Package fdtest has the specifications of package fd: one for each of the eight classes,
// and one for Ω. A detector has no requests, so a run is nothing but time and crashes.
//
// Strong and weak accuracy bind faulty processes too. The other properties speak only of
// correct ones. "In the end" is judged once faults have stopped and delays are bounded: a
// detector that then makes the same mistake a hundred times with no timer growing, and
// 1,600 times when a random check tries again, is taken to make it for ever.
//
// In a scenario they add "expect P1 detected P2", and likewise suspected, restored and
// trusted, each with all the processes so far in order.
package fdtest

import (
	"math/rand/v2"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/fd"
)

// The specifications. Property 1 is completeness, 2 is accuracy, and 3 says that only
// a change is announced. Each class can be asked about the properties of the others.
var (
	// Perfect is P.
	Perfect = classed(detector(indication(detects, "detected", fd.Perfect.OnCrash)),
		"the perfect failure detector", "PFD", strongCompleteness, strongAccuracy)
	// PerfectSuspector is P, for a detector that may restore a crashed process for a while.
	PerfectSuspector = classed(suspector, "the perfect failure detector", "PFD", strongCompleteness, strongAccuracy)
	// Strong is S.
	Strong = classed(suspector, "the strong failure detector", "SFD", strongCompleteness, weakAccuracy)
	// EventuallyPerfect is ◇P.
	EventuallyPerfect = classed(suspector, "the eventually perfect failure detector", "EPFD", strongCompleteness, eventualStrongAccuracy)
	// EventuallyStrong is ◇S.
	EventuallyStrong = classed(suspector, "the eventually strong failure detector", "ESFD", strongCompleteness, eventualWeakAccuracy)
	// Quasi is Q.
	Quasi = classed(suspector, "the quasi-perfect failure detector", "QFD", weakCompleteness, strongAccuracy)
	// Weak is W.
	Weak = classed(suspector, "the weak failure detector", "WFD", weakCompleteness, weakAccuracy)
	// EventuallyQuasi is ◇Q.
	EventuallyQuasi = classed(suspector, "the eventually quasi-perfect failure detector", "EQFD", weakCompleteness, eventualStrongAccuracy)
	// EventuallyWeak is ◇W.
	EventuallyWeak = classed(suspector, "the eventually weak failure detector", "EWFD", weakCompleteness, eventualWeakAccuracy)
	// Omega is Ω: ELD1 and ELD2.
	Omega = detector(indication(trusts, "trusted", fd.Leader.OnTrust)).Promising("the eventual leader detector", leaderAccuracy, leaderAgreement)
)

const detects, suspects, restores, trusts = "detects", "suspects", "restores", "trusts"

var suspector = detector(indication(suspects, "suspected", fd.Suspector.OnSuspect), indication(restores, "restored", fd.Suspector.OnRestore))

func indication[M any](verb, past string, subscribe func(M, func(upon.ID))) spec.Indication[M] {
	return spec.Indication[M]{Form: spec.Form(verb + " <process>"), Past: past, Subscribe: func(d M, tell func(upon.ID, any)) {
		subscribe(d, func(q upon.ID) { tell(q, nil) })
	}}
}

func detector[M any](indications ...spec.Indication[M]) spec.Spec[M] {
	return spec.Spec[M]{Indications: indications, Repeats: 100, Workload: func(*rand.Rand, int) []spec.Call { return nil }}
}

func classed[M any](s spec.Spec[M], name, code string, completeness, accuracy spec.Property) spec.Spec[M] {
	s = s.Promising(name, completeness.Coded(code+"1"), accuracy.Coded(code+"2"), noRepetition.Coded(code+"3"))
	for _, p := range []spec.Property{strongCompleteness, weakCompleteness, strongAccuracy, weakAccuracy, eventualStrongAccuracy, eventualWeakAccuracy} {
		if p.Name != completeness.Name && p.Name != accuracy.Name {
			s = s.Knowing(p)
		}
	}
	return s
}
