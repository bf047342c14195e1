package consensustest

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
)

var (
	termination = spec.Property{
		Code: "C1", Name: "termination", Unordered: true, Liveness: true,
		Statement: "If every correct process proposes, every correct process eventually decides.",
		Judge:     func(h *spec.History) *spec.Violation { return undecided(h, false) },
	}
	validity = spec.Property{
		Code: "C2", Name: "validity", Unordered: true, Judge: invented,
		Statement: "If a process decides a value, some process has proposed it before.",
	}
	integrity = spec.Property{
		Code: "C3", Name: "integrity", Unordered: true, Judge: twice,
		Statement: "No process decides twice, unless it has crashed in between.",
	}
	agreement = spec.Property{
		Code: "C4", Name: "agreement", Unordered: true,
		Statement: "No two correct processes decide differently.",
		Judge:     func(h *spec.History) *spec.Violation { return dissent(h, false) },
	}
	uniformAgreement = spec.Property{
		Code: "UC4", Name: "uniform-agreement", Unordered: true,
		Statement: "No two decisions differ, even if a process that made one has crashed.",
		Judge:     func(h *spec.History) *spec.Violation { return dissent(h, true) },
	}
	recovery = spec.Property{
		Code: "C5", Name: "recovery", Unordered: true, Liveness: true,
		Statement: "If every process that stays up proposes, one that has recovered eventually decides after its last recovery.",
		Judge:     func(h *spec.History) *spec.Violation { return undecided(h, true) },
	}
)

// undecided looks among the processes that have recovered, or among those that never
// crashed. Nothing is owed until all that stay up have proposed: any of them may be the leader.
func undecided(h *spec.History, recovered bool) *spec.Violation {
	var proposed, decided upon.Group
	for i := range h.Events {
		switch e := &h.Events[i]; e.Verb {
		case proposes:
			proposed.Add(e.At)
		case decides:
			decided.Add(e.At)
		case spec.Crashes:
			proposed.Remove(e.At)
			decided.Remove(e.At)
		}
	}
	if !h.Up.SubsetOf(proposed) {
		return nil
	}
	for _, e := range slices.Backward(h.Events) {
		switch {
		case e.Verb != proposes || !h.Up.Has(e.At) || decided.Has(e.At) || h.Correct.Has(e.At) == recovered:
		case recovered:
			return h.Violation("%v recovered for good and proposed, but never decided after that.", e.At).At(e, "never answered")
		default:
			return h.Violation("%v is correct and proposed, as did every correct process, but it never decided.", e.At).At(e, "never answered")
		}
	}
	return nil
}

func invented(h *spec.History) *spec.Violation {
	for i, e := range h.Events {
		isSource := func(p spec.Event) bool { return p.Verb == proposes && p.Args[0] == e.Value }
		if e.Verb == decides && !slices.ContainsFunc(h.Events[:i], isSource) {
			return h.Violation("%v decided %s, which nobody had proposed.", e.At, h.Names.Show(e.Value)).At(e, "never proposed")
		}
	}
	return nil
}

func twice(h *spec.History) *spec.Violation {
	var decided upon.Group
	for _, e := range h.Events {
		if e.Verb == spec.Crashes {
			decided.Remove(e.At)
		} else if e.Verb == decides && !decided.Add(e.At) {
			return h.Violation("%v decided a second time.", e.At).At(e, "again")
		}
	}
	return nil
}

func dissent(h *spec.History, uniform bool) *spec.Violation {
	var earlier []*spec.Event
	for i := range h.Events {
		e := &h.Events[i]
		if e.Verb != decides || !uniform && !h.Correct.Has(e.At) {
			continue
		}
		for _, first := range earlier {
			if first.Value == e.Value || !uniform && first.At == e.At {
				continue
			}
			remark := "Both are correct."
			if !h.Correct.Has(first.At) || !h.Correct.Has(e.At) {
				remark = "A decision counts even if its process fails."
			}
			return h.Violation("%v decided %s, and %v decided %s. %s", first.At, h.Names.Show(first.Value), e.At, h.Names.Show(e.Value), remark).
				At(*first, "one decision").At(*e, "another")
		}
		if !slices.ContainsFunc(earlier, func(first *spec.Event) bool { return first.At == e.At && first.Value == e.Value }) {
			earlier = append(earlier, e)
		}
	}
	return nil
}
