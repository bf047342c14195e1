package smrtest

import (
	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
)

// live makes a property that is owed only where the log can go on.
func live(code, name, statement string, judge func(*spec.History) *spec.Violation) spec.Property {
	return spec.Property{Code: code, Name: name, Statement: statement, Liveness: true, Unordered: true, Judge: func(h *spec.History) *spec.Violation {
		if !canGoOn(h) {
			return nil
		}
		return judge(h)
	}}
}

// canGoOn reports whether the sound processes are a majority of any members that the requests allow. The worst
// are those with every process that is down or has lost its disk, and with no sound one that was ever dismissed.
func canGoOn(h *spec.History) bool {
	var sound upon.Group
	for q := range h.Up.All() {
		if !h.Blank.Has(q) {
			sound.Add(q)
		}
	}
	failed := h.N() - sound.Len()
	for _, e := range h.Events {
		if e.Verb == dismisses {
			sound.Remove(e.Peer)
		}
	}
	return failed == 0 || sound.Len() > failed
}

// seatedAsAsked speaks of a process for which all the requests come from one that never crashes, which puts them in order.
// It does so where all are up, and some process is never dismissed.
func seatedAsAsked(code string) spec.Property {
	return live(code, "membership", "A process that is admitted becomes a member, and one that is dismissed ceases to be.", func(h *spec.History) *spec.Violation {
		var everyone, dismissed, contested upon.Group
		latest, seated := make([]*spec.Event, h.N()), make([]upon.Group, h.N())
		for q := range upon.ID(h.N()) {
			everyone.Add(q)
		}
		for q := range seated {
			seated[q] = everyone
		}
		for i, e := range h.Events {
			switch e.Verb {
			case spec.Recovers:
				seated[e.At] = everyone
			case seats:
				seated[e.At], _ = e.Value.(upon.Group)
			case admits, dismisses:
				if before := latest[e.Peer]; !h.Correct.Has(e.At) || before != nil && before.At != e.At {
					contested.Add(e.Peer)
				}
				if latest[e.Peer] = &h.Events[i]; e.Verb == dismisses {
					dismissed.Add(e.Peer)
				}
			}
		}
		for q := upon.ID(0); int(q) < h.N() && h.Up == everyone && dismissed != everyone; q++ {
			for at, members := range seated {
				if e := latest[q]; e == nil && !members.Has(q) {
					return h.Violation("%v ends with the members %v, though nobody has dismissed %v.", upon.ID(at), members, q)
				} else if e != nil && !contested.Has(q) && members.Has(q) != (e.Verb == admits) {
					return h.Violation("%v %s %v, and %v ends with the members %v.", e.At, e.Verb, q, upon.ID(at), members).At(*e, "never carried out")
				}
			}
		}
		return nil
	})
}
