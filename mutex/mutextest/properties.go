package mutextest

import (
	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/clock"
	"github.com/upon/upon/link/linktest"
)

var (
	exclusion = spec.Property{
		Code: "ME1", Name: "mutual-exclusion", Unordered: true, Judge: overlap,
		Statement: "No two processes hold the lock at once.",
	}
	liveness = spec.Property{
		Code: "ME2", Name: "liveness", Unordered: true, Liveness: true, Judge: starved,
		Statement: "If each holder releases the lock or crashes, every request of a correct process is eventually granted.",
	}
	fairness = spec.Property{
		Code: "ME3", Name: "fairness", Unordered: true, Judge: overtaken,
		Statement: "If one request happened before another, it is granted first, unless its process has crashed.",
	}
	noCreation = spec.Property{
		Code: "ME4", Name: "no-spurious-grant", Unordered: true, Judge: spurious,
		Statement: "The lock is granted only to a process that waits for it.",
	}
)

// standing has, by process, its latest request for the lock or its grant, or nil if it has neither.
type standing []*spec.Event

// follow shows each grant to see, with how all stood just before it. It gives how they stand at the end.
// It cannot be told when a process that insists releases, so that one is taken to wait at all times.
func follow(h *spec.History, see func(grant spec.Event, s standing) *spec.Violation) (standing, *spec.Violation) {
	s := make(standing, h.N())
	for i := range h.Events {
		switch e := &h.Events[i]; e.Verb {
		case enters:
			if v := see(*e, s); v != nil {
				return nil, v
			}
			if !s.is(e.At, insists) {
				s[e.At] = e
			}
		case acquires, insists:
			s[e.At] = e
		case releases, spec.Crashes:
			s[e.At] = nil
		}
	}
	return s, nil
}

func (s standing) is(p upon.ID, verb string) bool { return s[p] != nil && s[p].Verb == verb }

func overlap(h *spec.History) *spec.Violation {
	_, v := follow(h, func(e spec.Event, s standing) *spec.Violation {
		for q := range upon.ID(len(s)) {
			if q != e.At && s.is(q, enters) {
				return h.Violation("%v entered while %v held the lock.", e.At, q).At(*s[q], "not yet released").At(e, "a second holder")
			}
		}
		return nil
	})
	return v
}

func spurious(h *spec.History) *spec.Violation {
	_, v := follow(h, func(e spec.Event, s standing) *spec.Violation {
		if s.is(e.At, acquires) || s.is(e.At, insists) {
			return nil
		}
		return h.Violation("%v was granted the lock while it was not waiting for it.", e.At).At(e, "not asked for")
	})
	return v
}

// starved owes a process that insists only its first grant.
func starved(h *spec.History) (v *spec.Violation) {
	var served, rivals upon.Group
	s, _ := follow(h, func(e spec.Event, s standing) *spec.Violation {
		if s.is(e.At, insists) && !served.Add(e.At) && h.Correct.Has(e.At) {
			rivals.Add(e.At)
		}
		return nil
	})
	for q := range upon.ID(len(s)) {
		switch {
		case s.is(q, enters):
			return nil
		case v != nil || s[q] == nil || served.Has(q) || !h.Correct.Has(q):
		case rivals.Len() > 0:
			v = h.Violation("%v is correct and asked for the lock, but was never granted it, while %v entered again and again.", q, rivals).At(*s[q], "starved")
		default:
			v = h.Violation("%v is correct and asked for the lock, and nobody holds it, but it was never granted.", q).At(*s[q], "never granted")
		}
	}
	return v
}

// overtaken keeps, as the coordinator of a fair lock would, the requests that each process knows of.
// Of equal messages on one link it takes each delivery for the oldest, which knows least.
func overtaken(h *spec.History) *spec.Violation {
	type message struct {
		from, to upon.ID
		payload  any
	}
	knows, knew, asked := make([]clock.Vector, h.N()), make([]clock.Vector, h.N()), make(standing, h.N())
	flight := map[message][]clock.Vector{}
	for i := range h.Events {
		switch e := &h.Events[i]; e.Verb {
		case linktest.Messages.Send:
			m := message{e.At, e.Peer, e.Args[0]}
			flight[m] = append(flight[m], knows[e.At])
		case linktest.Messages.Deliver:
			if m := (message{e.Peer, e.At, e.Value}); len(flight[m]) > 0 {
				knows[e.At], flight[m] = knows[e.At].Merge(flight[m][0]), flight[m][1:]
			}
		case acquires, insists:
			knows[e.At] = knows[e.At].Tick(e.At)
			knew[e.At], asked[e.At] = knows[e.At], e
		case spec.Crashes:
			asked[e.At] = nil
		case enters:
			own := asked[e.At]
			asked[e.At] = nil
			for q, earlier := range asked {
				if own != nil && earlier != nil && knew[e.At].At(earlier.At) >= knew[q].At(earlier.At) {
					return h.Violation("%v entered before %v, whose request happened before its own: a chain of messages leads from one to the other.", e.At, earlier.At).
						At(*earlier, "the earlier request").At(*own, "the later request").At(*e, "too early")
				}
			}
		}
	}
	return nil
}
