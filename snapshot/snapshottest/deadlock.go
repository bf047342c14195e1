package snapshottest

import (
	"math/rand/v2"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/snapshot"
)

// Deadlock is DD1 to DD3. Any process may announce, and need name only some of those that are deadlocked.
var Deadlock = spec.Spec[snapshot.Waiter]{
	Requests: []spec.Request[snapshot.Waiter]{
		{Form: awaits + " <process>", Do: func(w snapshot.Waiter, c spec.Call) { w.Await(c.Peer) }, Refuses: func(c spec.Call, seen []spec.Event) string {
			if waitsFor, _ := standing(seen); waitsFor.Has(c.Peer) {
				return "is waiting for that process already"
			}
			return ""
		}},
		{Form: answers + " <process>", Do: func(w snapshot.Waiter, c spec.Call) { w.Answer(c.Peer) }, Refuses: func(c spec.Call, seen []spec.Event) string {
			if waitsFor, owes := standing(seen); waitsFor.Len() > 0 || !owes.Has(c.Peer) {
				return "is blocked, or has not heard that this process waits for it"
			}
			return ""
		}},
	},
	Indications: []spec.Indication[snapshot.Waiter]{
		{Form: blocks + " <process>", Past: "blocked", Subscribe: func(w snapshot.Waiter, tell func(upon.ID, any)) { w.OnAwaited(func(q upon.ID) { tell(q, nil) }) }},
		{Form: hears + " <process>", Past: "heard", Subscribe: func(w snapshot.Waiter, tell func(upon.ID, any)) { w.OnAnswered(func(q upon.ID) { tell(q, nil) }) }},
		{Form: finds + " <deadlock>", Past: "found", Subscribe: func(w snapshot.Waiter, tell func(upon.ID, any)) { w.OnDeadlock(func(g upon.Group) { tell(0, g) }) }},
	},
	Workload: waits,
	Small: func(n int) [][]spec.Call {
		last := upon.ID(n - 1)
		all := [][]spec.Call{slices.Concat(wait(0, last), wait(last, 0)), {wait(0, last)[0], wait(last, 0)[0]}}
		if n < 3 {
			return all
		}
		return append(all, // a longer cycle; and one by way of a second wait
			[]spec.Call{wait(0, 1)[0], wait(1, last)[0], wait(last, 0)[0]}, []spec.Call{wait(0, 1)[0], wait(0, last)[0], wait(last, 0)[0]})
	},
	Restless: true,
}.Promising("deadlock detection", spec.Property{
	Code: "DD1", Name: "accuracy", Unordered: true, Judge: phantom,
	Statement: "Only processes that are deadlocked are announced.",
}, spec.Property{
	Code: "DD2", Name: "detection", Unordered: true, Liveness: true, Judge: undetected,
	Statement: "If any process is deadlocked, some process eventually announces one that is.",
}, spec.Property{
	Code: "DD3", Name: "relay", Unordered: true, Liveness: true, Judge: unrelayed,
	Statement: "Each wait and each answer is eventually told, once, to the process that it is for.",
})

const awaits, answers, blocks, hears, finds = "awaits", "answers", "blocks", "hears", "finds"

// standing is what one process knows: whom it waits for, and who waits for it.
func standing(seen []spec.Event) (waitsFor, owes upon.Group) {
	for _, e := range seen {
		switch e.Verb {
		case awaits:
			waitsFor.Add(e.Peer)
		case hears:
			waitsFor.Remove(e.Peer)
		case blocks:
			owes.Add(e.Peer)
		case answers:
			owes.Remove(e.Peer)
		}
	}
	return waitsFor, owes
}

func wait(p, q upon.ID) []spec.Call {
	return []spec.Call{{At: p, Verb: awaits, Peer: q}, {At: q, Verb: answers, Peer: p}}
}

// waits goes along a path, which is apt to come back to where it has been. Each wait is answered before
// the next begins, which makes cycles that never were; or the answers come last, if they can.
func waits(r *rand.Rand, n int) (calls []spec.Call) {
	var late []spec.Call
	crowd, at, patience := r.Perm(n)[:min(n, 2+r.IntN(3))], 0, r.IntN(3)
	for range 1 + r.IntN(6) {
		next := (at + 1) % len(crowd)
		if r.IntN(4) == 0 {
			at, next = r.IntN(len(crowd)), r.IntN(len(crowd))
		}
		w := wait(upon.ID(crowd[at]), upon.ID(crowd[next]))
		if at = next; r.IntN(2) < patience {
			w, late = w[:1], append(w[1:], late...)
		}
		calls = append(calls, w...)
	}
	return append(calls, late...)
}

// deadlocked follows each chain of unanswered waits. One that is longer than there are processes has a cycle.
func deadlocked(h *spec.History, events []spec.Event) (stuck upon.Group) {
	waitsFor := make([]upon.Group, h.N())
	for _, e := range events {
		switch e.Verb {
		case awaits:
			waitsFor[e.At].Add(e.Peer)
		case answers:
			waitsFor[e.Peer].Remove(e.At)
		}
	}
	for p := range upon.ID(h.N()) {
		ends := upon.GroupOf(p)
		for hops := 0; hops < h.N() && ends.Len() > 0; hops++ {
			var next upon.Group
			for q := range ends.All() {
				next = next.Union(waitsFor[q])
			}
			ends = next
		}
		if ends.Len() > 0 {
			stuck.Add(p)
		}
	}
	return stuck
}

func phantom(h *spec.History) *spec.Violation {
	for i, e := range h.Events {
		if named, is := e.Value.(upon.Group); is && named.Len() == 0 {
			return h.Violation("%v announced a deadlock of no process.", e.At).At(e, "empty")
		} else if is {
			stuck := deadlocked(h, h.Events[:i])
			for p := range named.All() {
				if !stuck.Has(p) {
					return h.Violation("%v announced that %v is deadlocked, and it was not.", e.At, p).At(e, "a phantom")
				}
			}
		}
	}
	return nil
}

func undetected(h *spec.History) *spec.Violation {
	if slices.ContainsFunc(h.Events, func(e spec.Event) bool { return e.Verb == finds }) {
		return nil
	} else if stuck := deadlocked(h, h.Events); stuck.Len() > 0 {
		return h.Violation("A deadlock holds up %v, but nobody announced it.", stuck)
	}
	return nil
}

func unrelayed(h *spec.History) *spec.Violation {
	type news struct {
		link
		verb string
	}
	untold, told := map[news]int{}, map[string]string{blocks: awaits, hears: answers}
	of := func(e spec.Event) (news, int) {
		if verb, is := told[e.Verb]; is {
			return news{link{e.Peer, e.At}, verb}, -1
		}
		return news{link{e.At, e.Peer}, e.Verb}, 1
	}
	for _, e := range h.Events {
		n, change := of(e)
		untold[n] += change
	}
	for _, e := range slices.Backward(h.Events) {
		if n, _ := of(e); (n.verb == awaits || n.verb == answers) && untold[n] != 0 {
			return h.Violation("%v %s %v, which is not told so exactly as often.", n.from, n.verb, n.to).At(e, "the last of them")
		}
	}
	return nil
}
