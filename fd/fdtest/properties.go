package fdtest

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

var (
	strongCompleteness = spec.Property{
		Code: "SC", Name: "strong-completeness", Unordered: true, Liveness: true,
		Statement: "Every process that crashes is in the end suspected for good by every correct process.",
		Judge:     func(h *spec.History) *spec.Violation { return incomplete(h, true) },
	}
	weakCompleteness = spec.Property{
		Code: "WC", Name: "weak-completeness", Unordered: true, Liveness: true,
		Statement: "Every process that crashes is in the end suspected for good by some correct process.",
		Judge:     func(h *spec.History) *spec.Violation { return incomplete(h, false) },
	}
	strongAccuracy = spec.Property{
		Code: "SA", Name: "strong-accuracy", Unordered: true, Judge: falseSuspicion,
		Statement: "No process is suspected, or announced as crashed, before it has crashed.",
	}
	weakAccuracy = spec.Property{
		Code: "WA", Name: "weak-accuracy", Unordered: true, Judge: nobodySpared,
		Statement: "Some correct process is never suspected.",
	}
	eventualStrongAccuracy = spec.Property{
		Code: "ESA", Name: "eventual-strong-accuracy", Unordered: true, Liveness: true,
		Statement: "In the end, no correct process is suspected by any correct process.",
		Judge:     func(h *spec.History) *spec.Violation { return lastingMistake(h, true) },
	}
	eventualWeakAccuracy = spec.Property{
		Code: "EWA", Name: "eventual-weak-accuracy", Unordered: true, Liveness: true,
		Statement: "In the end, some correct process is suspected by no correct process.",
		Judge:     func(h *spec.History) *spec.Violation { return lastingMistake(h, false) },
	}
	noRepetition = spec.Property{
		Name: "no-repetition", Unordered: true, Judge: repetition,
		Statement: "A detector announces only changes: a crash once, and suspicions and restorations in turn.",
	}
	leaderAccuracy = spec.Property{
		Code: "ELD1", Name: "eventual-accuracy", Unordered: true, Liveness: true, Judge: faultyLeader,
		Statement: "In the end, every correct process trusts a correct process.",
	}
	leaderAgreement = spec.Property{
		Code: "ELD2", Name: "eventual-agreement", Unordered: true, Liveness: true, Judge: rivalLeaders,
		Statement: "In the end, all correct processes trust the same process.",
	}
)

func accuses(e spec.Event) bool { return e.Verb == suspects || e.Verb == detects }

// opinion is what one process says of another at the end of a run.
type opinion struct {
	last    *spec.Event // nil if it has never said anything
	changes int
	wavers  bool // it was still changing its mind when the run settled
}

func (o opinion) suspects() bool { return o.last != nil && accuses(*o.last) }

func opinions(h *spec.History) map[[2]upon.ID]opinion {
	all := map[[2]upon.ID]opinion{}
	for i := range h.Events {
		if e := &h.Events[i]; accuses(*e) || e.Verb == restores {
			o := all[[2]upon.ID{e.At, e.Peer}]
			o.wavers = o.wavers || i >= len(h.Events)-len(h.Lull) && accuses(*e) != o.suspects()
			o.last, o.changes = e, o.changes+1
			all[[2]upon.ID{e.At, e.Peer}] = o
		}
	}
	return all
}

func incomplete(h *spec.History, strong bool) *spec.Violation {
	all := opinions(h)
	for _, crash := range h.Events {
		if crash.Verb != spec.Crashes || recovers(h, crash.At) {
			continue
		}
		var unsure upon.Group
		for p := range h.Correct.All() {
			if o := all[[2]upon.ID{p, crash.At}]; !o.suspects() || o.wavers {
				unsure.Add(p)
			}
		}
		if unsure.Len() > 0 && (strong || unsure == h.Correct) {
			return h.Violation("%v crashed, but is not suspected for good by %v, though correct.", crash.At, unsure).
				At(crash, h.Violation("missed by %v", unsure).What)
		}
	}
	return nil
}

func recovers(h *spec.History, p upon.ID) bool {
	return slices.ContainsFunc(h.Events, func(e spec.Event) bool { return e.At == p && e.Verb == spec.Recovers })
}

func falseSuspicion(h *spec.History) *spec.Violation {
	var crashed upon.Group
	for _, e := range h.Events {
		if e.Verb == spec.Crashes {
			crashed.Add(e.At)
		} else if accuses(e) && !crashed.Has(e.Peer) {
			return h.Violation("%v took %v for dead while it was alive.", e.At, e.Peer).At(e, "but it has not crashed")
		}
	}
	return nil
}

func nobodySpared(h *spec.History) *spec.Violation {
	spared := h.Correct
	for _, e := range h.Events {
		if accuses(e) && spared.Remove(e.Peer) && spared.Len() == 0 {
			return h.Violation("Every correct process has been suspected: %v.", h.Correct).At(e, "the last one that had been spared")
		}
	}
	return nil
}

func lastingMistake(h *spec.History, strong bool) (v *spec.Violation) {
	all := opinions(h)
	for q := range h.Correct.All() {
		v = nil
		for p := range h.Correct.All() {
			switch o := all[[2]upon.ID{p, q}]; {
			case o.wavers:
				v = h.Violation("%v is correct, but %v never stops suspecting it anew: it had changed its mind %s when the run settled.",
					q, p, text.Times(o.changes)).At(*o.last, "and so on for ever")
			case o.suspects():
				v = h.Violation("%v is correct, but %v suspects it for good.", q, p).At(*o.last, "never withdrawn")
			}
		}
		if (v != nil) == strong { // one wronged process breaks the strong form, and one spared upholds the weak
			return v
		}
	}
	if v != nil {
		v.What += " No other correct process is spared either."
	}
	return v
}

func repetition(h *spec.History) *spec.Violation {
	suspected := make([]upon.Group, h.N())
	for _, e := range h.Events {
		switch {
		case e.Verb == spec.Recovers:
			suspected[e.At] = upon.Group{}
		case e.Peer < 0:
		case accuses(e) && !suspected[e.At].Add(e.Peer):
			return h.Violation("%v announced %v a second time.", e.At, e.Peer).At(e, "again")
		case e.Verb == restores && !suspected[e.At].Remove(e.Peer):
			return h.Violation("%v restored %v without suspecting it.", e.At, e.Peer).At(e, "it was not suspected")
		}
	}
	return nil
}

// lastingTrust gives what a process says from the lull on: the trust that stood when
// that began, and all since.
func lastingTrust(h *spec.History, p upon.ID) (said []spec.Event) {
	for i, e := range h.Events {
		if e.At == p && e.Verb == trusts {
			if i < len(h.Events)-len(h.Lull) {
				said = said[:0]
			}
			said = append(said, e)
		}
	}
	return said
}

func faultyLeader(h *spec.History) *spec.Violation {
	for p := range h.Correct.All() {
		said := lastingTrust(h, p)
		if len(said) == 0 {
			return h.Violation("%v is correct, and never trusts anybody.", p)
		}
		for _, e := range said {
			if !h.Correct.Has(e.Peer) && !recovers(h, e.Peer) {
				return h.Violation("%v is correct, and in the end still trusts %v, which is faulty.", p, e.Peer).At(e, "a faulty leader")
			}
		}
	}
	return nil
}

func rivalLeaders(h *spec.History) *spec.Violation {
	var all []spec.Event
	for p := range h.Correct.All() {
		all = append(all, lastingTrust(h, p)...)
	}
	for _, e := range all {
		if first := all[0]; e.Peer != first.Peer {
			return h.Violation("In the end %v still trusts %v, and %v trusts %v.", first.At, first.Peer, e.At, e.Peer).
				At(first, "one leader").At(e, "another")
		}
	}
	return nil
}
