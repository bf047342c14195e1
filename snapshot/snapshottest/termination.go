package snapshottest

import (
	"math/rand/v2"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/snapshot"
)

// Termination is TD1 and TD2, and PL1 to PL3 for the messages of the computation. Any process may announce.
var Termination = spec.Spec[snapshot.Terminator]{
	Requests: []spec.Request[snapshot.Terminator]{
		whileActive(spec.Sends[snapshot.Terminator]()),
		whileActive(spec.Request[snapshot.Terminator]{Form: rests, Do: func(td snapshot.Terminator, _ spec.Call) { td.Rest() }}),
	},
	Indications: []spec.Indication[snapshot.Terminator]{spec.Delivers[snapshot.Terminator](), {
		Form: announces, Past: "announced", Subscribe: func(td snapshot.Terminator, tell func(upon.ID, any)) { td.OnTerminate(func() { tell(0, nil) }) },
	}},
	Workload: computation,
	Small: func(n int) [][]spec.Call {
		last := upon.ID(n - 1)
		return [][]spec.Call{resting(n, nil), resting(n, []spec.Call{send(last, 0, 1)}), resting(n, []spec.Call{send(0, last, 1), {At: last, Verb: rests}, send(last, last/2, 2)})}
	},
	Repeats: 1, Restless: true,
}.Promising("termination detection", slices.Concat([]spec.Property{{
	Code: "TD1", Name: "accuracy", Unordered: true, Judge: premature,
	Statement: "Termination is announced only once all processes are passive, and no message is in transit.",
}, {
	Code: "TD2", Name: "detection", Unordered: true, Liveness: true, Judge: unannounced,
	Statement: "If the computation terminates, some process eventually announces that.",
}}, linktest.Perfect.Properties)...)

const rests, announces = "rests", "announces"

func whileActive[M any](r spec.Request[M]) spec.Request[M] {
	r.Refuses = func(_ spec.Call, seen []spec.Event) string {
		for _, e := range slices.Backward(seen) {
			if e.Verb == messages.Deliver {
				break
			} else if e.Verb == rests {
				return "is passive until a message wakes it"
			}
		}
		return ""
	}
	return r
}

// computation passes work on from one process to the next, mostly after that one has rested.
func computation(r *rand.Rand, n int) (calls []spec.Call) {
	at := upon.ID(r.IntN(n))
	for i := range r.IntN(7) {
		if r.IntN(4) == 0 {
			at = upon.ID(r.IntN(n))
		}
		to := neighbour(r, n, snapshot.Complete, at)
		if calls = append(calls, send(at, to, i+1)); r.IntN(3) > 0 {
			calls = append(calls, spec.Call{At: to, Verb: rests})
		}
		at = to
	}
	return resting(n, calls)
}

// resting has each process rest in the end, however often it is woken.
func resting(n int, calls []spec.Call) []spec.Call {
	for _, c := range calls {
		if c.Verb == messages.Send {
			calls = append(calls, spec.Call{At: c.Peer, Verb: rests})
		}
	}
	for at := range upon.ID(n) {
		calls = append(calls, spec.Call{At: at, Verb: rests})
	}
	return calls
}

// activity is the state of the computation.
type activity struct {
	passive upon.Group
	transit []spec.Event
}

func (a *activity) after(e spec.Event) {
	switch e.Verb {
	case rests:
		a.passive.Add(e.At)
	case messages.Send:
		a.transit = append(a.transit, e)
	case messages.Deliver:
		a.passive.Remove(e.At)
		if i := slices.IndexFunc(a.transit, func(s spec.Event) bool { return s.At == e.Peer && s.Peer == e.At && s.Args[0] == e.Value }); i >= 0 {
			a.transit = slices.Delete(a.transit, i, i+1)
		}
	}
}

func premature(h *spec.History) *spec.Violation {
	var a activity
	for _, e := range h.Events {
		if a.after(e); e.Verb != announces {
			continue
		}
		for p := range upon.ID(h.N()) {
			if !a.passive.Has(p) {
				return h.Violation("%v announced termination while %v was active.", e.At, p).At(e, "too early")
			}
		}
		if len(a.transit) > 0 {
			m := a.transit[0]
			return h.Violation("%v announced termination while %s was on its way from %v to %v.", e.At, h.Names.Show(m.Args[0]), m.At, m.Peer).
				At(m, "not yet delivered").At(e, "too early")
		}
	}
	return nil
}

func unannounced(h *spec.History) *spec.Violation {
	var a activity
	for _, e := range h.Events {
		if a.after(e); e.Verb == announces {
			return nil
		}
	}
	if a.passive.Len() < h.N() || len(a.transit) > 0 {
		return nil
	}
	return h.Violation("All processes are passive and no message is in transit, but nobody announced termination.")
}
