// Package electiontest has the specifications of package election, to hand to check.Random. Any
// process may win, unless [Highest] is promised too.
//
// Accuracy and rank bind faulty processes too. The others speak only of correct ones.
//
// In a scenario they add these lines:
//
//	P1 calls an election
//	expect P2 elected P3 P2
package electiontest

import (
	"math/rand/v2"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/election"
)

// The specifications. Each can also be asked about LE4.
var (
	// Leader is LE1 and LE2, with no request.
	Leader = spec.Spec[election.Leader]{
		Indications: elections[election.Leader](), Related: []spec.Property{Highest},
		Workload: func(*rand.Rand, int) []spec.Call { return nil }, Restless: true,
	}.Promising("leader election", agreement(false), accuracy)
	// Election is LE1 and LE2. It has no objection to an algorithm that can run only once.
	Election = spec.Spec[election.Election]{
		Requests:    []spec.Request[election.Election]{{Form: calls + " an election", Do: func(le election.Election, _ spec.Call) { le.Start() }}},
		Indications: elections[election.Election](), Related: []spec.Property{response, Highest},
		Workload: workload, Small: small, Restless: true,
	}.Promising("election", agreement(true), accuracy)
	// Repeated is LE1 to LE3.
	Repeated = Election.Promising("repeated election", response)
)

const calls, elects = "calls", "elects"

func elections[M election.Leader]() []spec.Indication[M] {
	return []spec.Indication[M]{{Form: elects + " <process>", Past: "elected", Subscribe: func(le M, tell func(upon.ID, any)) {
		le.OnElect(func(leader upon.ID) { tell(leader, nil) })
	}}}
}

// workload has one initiator, a few, or all; and now and then one that calls again on hearing the result.
func workload(r *rand.Rand, n int) (all []spec.Call) {
	for _, at := range r.Perm(n)[:[]int{1, 1 + r.IntN(n), n}[r.IntN(3)]] {
		all = append(all, spec.Call{At: upon.ID(at), Verb: calls})
	}
	for r.IntN(2) == 0 {
		all = append(all, spec.Call{At: upon.ID(r.IntN(n)), Verb: calls})
		if r.IntN(2) == 0 {
			all[len(all)-1].When = &spec.Cue{Verb: elects}
		}
	}
	return all
}

// small has the lowest call an election; the lowest and the highest; and the lowest twice.
func small(n int) [][]spec.Call {
	first := spec.Call{Verb: calls}
	return [][]spec.Call{{first}, {first, {At: upon.ID(n - 1), Verb: calls}}, {first, {Verb: calls, When: &spec.Cue{Verb: elects}}}}
}

// Highest is LE4, for a specification to promise: Repeated.Promising("election of the highest", Highest).
var Highest = spec.Property{
	Code: "LE4", Name: "rank", Unordered: true,
	Statement: "A process is elected only if all above it in rank have crashed.",
	Judge: func(h *spec.History) *spec.Violation {
		var crashed upon.Group
		for _, e := range h.Events {
			if e.Verb == spec.Crashes {
				crashed.Add(e.At)
			}
			for q := e.Peer + 1; e.Verb == elects && int(q) < h.N(); q++ {
				if !crashed.Has(q) {
					return h.Violation("%v elected %v, although %v is higher and had not crashed.", e.At, e.Peer, q).At(e, "not the highest")
				}
			}
		}
		return nil
	},
}

var (
	accuracy = spec.Property{
		Code: "LE2", Name: "accuracy", Unordered: true, Judge: rivals,
		Statement: "Two processes that are both alive are never both elected.",
	}
	response = spec.Property{
		Code: "LE3", Name: "response", Unordered: true, Liveness: true, Judge: unanswered,
		Statement: "A correct process that calls an election eventually elects a leader after that.",
	}
)

func rivals(h *spec.History) *spec.Violation {
	var crashed upon.Group
	var reigning *spec.Event
	for i, e := range h.Events {
		switch {
		case e.Verb == spec.Crashes:
			crashed.Add(e.At)
		case e.Verb != elects || crashed.Has(e.Peer):
		case reigning == nil || crashed.Has(reigning.Peer):
			reigning = &h.Events[i]
		case reigning.Peer != e.Peer:
			return h.Violation("%v elected %v, and %v elected %v. Both leaders were alive.", reigning.At, reigning.Peer, e.At, e.Peer).
				At(*reigning, "one leader").At(e, "another")
		}
	}
	return nil
}

// latest gives the last event of each process that has one of the two verbs, or nil.
func latest(h *spec.History, verb, other string) []*spec.Event {
	all := make([]*spec.Event, h.N())
	for i := range h.Events {
		if e := &h.Events[i]; e.Verb == verb || e.Verb == other {
			all[e.At] = e
		}
	}
	return all
}

func unanswered(h *spec.History) *spec.Violation {
	for _, e := range latest(h, calls, elects) {
		if e != nil && e.Verb == calls && h.Correct.Has(e.At) {
			return h.Violation("%v is correct and called an election, but never elected a leader after that.", e.At).At(*e, "never answered")
		}
	}
	return nil
}

func agreement(called bool) spec.Property {
	p := spec.Property{
		Code: "LE1", Name: "agreement", Unordered: true, Liveness: true,
		Statement: "In the end all correct processes have the same leader, and it is correct.",
	}
	if called {
		p.Statement += " That is owed once one of them has called an election, or has a leader."
	}
	p.Judge = func(h *spec.History) *spec.Violation {
		owed := !called
		for _, e := range latest(h, calls, elects) {
			owed = owed || e != nil && h.Correct.Has(e.At)
		}
		if !owed {
			return nil
		}
		return dissent(h)
	}
	return p
}

func dissent(h *spec.History) *spec.Violation {
	var first *spec.Event
	last := latest(h, elects, elects)
	for id := range h.Correct.All() {
		switch e := last[id]; {
		case e == nil:
			return h.Violation("%v is correct, but never elected a leader.", id)
		case !h.Correct.Has(e.Peer):
			return h.Violation("%v is correct, but ends with the leader %v, which is not.", id, e.Peer).At(*e, "never replaced")
		case first == nil:
			first = e
		case first.Peer != e.Peer:
			return h.Violation("%v ends with the leader %v, and %v with %v.", first.At, first.Peer, id, e.Peer).At(*first, "one leader").At(*e, "another")
		}
	}
	return nil
}
