// Package committest has the specifications of package commit, to hand to check.Random with
// any [commit.Commit] and a model in lock step. Each process votes once, before round 1.
//
// Agreement, validity and integrity bind faulty processes too. In a scenario, 1 is to commit
// and 0 to abort:
//
//	P1 votes 1
//	expect P2 decided 0 in round 2
package committest

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/commit"
	"github.com/upon/upon/consensus/consensustest"
)

// The specifications.
var (
	// Blocking is AC1 to AC4. It can also be asked about AC5.
	Blocking = spec.Spec[commit.Commit]{
		Requests:    []spec.Request[commit.Commit]{spec.Bit(votes, commit.Commit.Vote)},
		Indications: []spec.Indication[commit.Commit]{spec.DecidesBit(commit.Commit.OnDecide)},
		Workload:    spec.Bits{Verb: votes}.Workload,
		Inputs:      spec.Bits{Verb: votes}.All,
		Related:     []spec.Property{strongTermination},
	}.Promising("blocking atomic commit", agreement, validity, integrity, weakTermination)
	// NonBlocking is AC1 to AC5.
	NonBlocking = Blocking.Promising("non-blocking atomic commit", strongTermination)
)

const votes, decides = "votes", "decides"

var (
	agreement = spec.Property{
		Code: "AC1", Name: "agreement", Unordered: true, Judge: consensustest.Uniform.Property("UC4").Judge,
		Statement: "No two decisions differ, even if a process that made one has crashed.",
	}
	validity = spec.Property{
		Code: "AC2", Name: "validity", Unordered: true, Judge: unfounded,
		Statement: "A process decides 1 only if all have voted 1. If all have, and nothing fails, none decides 0.",
	}
	integrity = spec.Property{
		Code: "AC3", Name: "integrity", Unordered: true, Judge: consensustest.Uniform.Property("C3").Judge,
		Statement: "No process decides twice.",
	}
	weakTermination = spec.Property{
		Code: "AC4", Name: "weak-termination", Unordered: true, Liveness: true,
		Statement: "If all vote and nothing fails, every process eventually decides.",
		Judge: func(h *spec.History) *spec.Violation {
			if failed(h) {
				return nil
			}
			return blocked(h)
		},
	}
	strongTermination = spec.Property{
		Code: "AC5", Name: "strong-termination", Unordered: true, Liveness: true, Judge: blocked,
		Statement: "If every correct process votes, every correct process eventually decides.",
	}
)

func failed(h *spec.History) bool { return h.Lossy || h.Correct.Len() < h.N() }

func unfounded(h *spec.History) *spec.Violation {
	var against upon.Group // or yet to vote
	for id := range upon.ID(h.N()) {
		against.Add(id)
	}
	for _, e := range h.Events {
		switch {
		case e.Verb == votes && e.Args[0] == "1":
			against.Remove(e.At)
		case e.Verb != decides:
		case e.Value == "1" && !against.SubsetOf(h.Liars):
			return h.Violation("%v committed, without a vote of 1 from %v.", e.At, against).At(e, "not all were for it")
		case e.Value == "0" && against.Len() == 0 && !failed(h):
			return h.Violation("%v aborted, although all voted 1 and nothing failed.", e.At).At(e, "for no reason")
		}
	}
	return nil
}

func blocked(h *spec.History) *spec.Violation {
	var voted, decided upon.Group
	for i := range h.Events {
		if e := &h.Events[i]; e.Verb == votes {
			voted.Add(e.At)
		} else if e.Verb == decides {
			decided.Add(e.At)
		}
	}
	i := slices.IndexFunc(h.Events, func(e spec.Event) bool { return e.Verb == votes && h.Correct.Has(e.At) && !decided.Has(e.At) })
	if i < 0 || !h.Correct.SubsetOf(voted) {
		return nil
	}
	return h.Violation("%v is correct and voted, but it never decided: it is blocked.", h.Events[i].At).At(h.Events[i], "never answered")
}
