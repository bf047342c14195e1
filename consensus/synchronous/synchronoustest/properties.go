package synchronoustest

import (
	"slices"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/internal/text"
)

var (
	termination      = consensustest.Uniform.Property("C1")
	integrity        = consensustest.Uniform.Property("C3")
	agreement        = consensustest.Uniform.Property("C4")
	uniformAgreement = consensustest.Uniform.Property("UC4")

	unanimousValidity = spec.Property{
		Code: "V1", Name: "unanimous-validity", Unordered: true,
		Statement: "If all processes propose the same value, no other is decided.",
		Judge:     func(h *spec.History) *spec.Violation { return againstAll(h, false) },
	}
	inputValidity = spec.Property{
		Code: "V2", Name: "input-validity", Unordered: true,
		Statement: "If a process decides a value, some process has proposed it.",
		Judge:     consensustest.Uniform.Property("C2").Judge,
	}
	correctValidity = spec.Property{
		Code: "V3", Name: "correct-validity", Unordered: true,
		Statement: "If all correct processes propose the same value, none of them decides another.",
		Judge:     func(h *spec.History) *spec.Violation { return againstAll(h, true) },
	}
	earlyDecision = spec.Property{
		Code: "ES", Name: "early-decision", Unordered: true, LockStep: true, Judge: late,
		Statement: "If t processes may fail and f do, no process decides after round min(t+1, f+2).",
	}
	attackValidity = spec.Property{
		Code: "CA", Name: "validity", Unordered: true,
		Statement: "If all processes propose 0, none decides 1. If all propose 1 and nothing fails, none decides 0.",
		Judge: func(h *spec.History) *spec.Violation {
			if v, ok := unanimous(h, false); ok && v == "1" && (h.Lossy || h.Correct.Len() < h.N()) {
				return nil
			}
			return againstAll(h, false)
		},
	}
)

// unanimous gives the value that all have proposed, or all the correct ones, if there is one.
func unanimous(h *spec.History, onlyCorrect bool) (value string, ok bool) {
	missing := h.N()
	if onlyCorrect {
		missing = h.Correct.Len()
	}
	for i := range h.Events {
		if e := &h.Events[i]; e.Verb == proposes && (!onlyCorrect || h.Correct.Has(e.At)) {
			if ok && e.Args[0] != value {
				return "", false
			}
			value, ok, missing = e.Args[0], true, missing-1
		}
	}
	return value, ok && missing == 0
}

func againstAll(h *spec.History, onlyCorrect bool) *spec.Violation {
	value, ok := unanimous(h, onlyCorrect)
	if !ok {
		return nil
	}
	i := slices.IndexFunc(h.Events, func(e spec.Event) bool {
		return e.Verb == decides && e.Value != value && (!onlyCorrect || h.Correct.Has(e.At))
	})
	if i < 0 {
		return nil
	}
	who, e := "process", h.Events[i]
	if onlyCorrect {
		who = "correct process"
	}
	return h.Violation("Every %s proposed %s, but %v decided %s.", who, h.Names.Show(value), e.At, h.Names.Show(e.Value)).At(e, "another value")
}

func late(h *spec.History) *spec.Violation {
	failed := h.N() - h.Correct.Len()
	last := min(h.Tolerated+1, failed+2)
	for _, e := range h.Events {
		if e.Verb == decides && e.Round > last {
			return h.Violation("%v decided in round %d. With %s of the %d that are tolerated, round %d is the last.",
				e.At, e.Round, text.Count(failed, "fault"), h.Tolerated, last).At(e, "too late")
		}
	}
	return nil
}
