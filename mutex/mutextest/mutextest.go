// Package mutextest has the specifications of package mutex, to hand to check.Random. Their
// application holds the lock across steps, releases it from inside the grant now and then, and
// never makes a request out of order.
//
// In some random runs, a few processes insist: they hold the lock for 10 ms, release it and ask again, for
// ever. That finds a lock that lets them starve another. An exhaustive search has no such workload.
//
// Liveness speaks only of correct processes, and the others bind faulty ones too. Happened-before is
// that of the application: the order at each process, and its messages.
//
// In a scenario they add these lines, the last two for a lock that is also a network:
//
//	P1 acquires
//	P1 releases
//	P1 insists
//	expect P1 entered 2 times
//	P1 sends m to P2
//	P2 acquires when it delivers m
package mutextest

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/mutex"
)

// The specifications.
var (
	// Exclusive is ME1, ME2 and ME4.
	Exclusive = lock[mutex.Mutex]().Promising("mutual exclusion", exclusion, liveness, noCreation)
	// Unfair is Exclusive for a lock that is also a network. It can be asked about ME3.
	Unfair = talking().Promising(Exclusive.Name, Exclusive.Properties...).Knowing(fairness)
	// Fair is ME1 to ME4, and PL1 to PL3 for the messages of the application.
	Fair = talking().Promising("fair mutual exclusion", slices.Concat([]spec.Property{exclusion, liveness, fairness, noCreation}, linktest.Perfect.Properties)...)
)

// Beside makes a network of a lock that knows nothing of the application's messages, to see whether it is fair even so.
func Beside(m mutex.Mutex, pl upon.Network) mutex.Fair { return beside{m, pl} }

type beside struct {
	mutex.Mutex
	upon.Network
}

const acquires, insists, enters, releases = "acquires", "insists", "enters", "releases"

func lock[M mutex.Mutex]() spec.Spec[M] {
	idle := unless(releases, "has not released the lock since it last asked")
	return spec.Spec[M]{
		Requests: []spec.Request[M]{
			{Form: acquires, Do: func(m M, _ spec.Call) { m.Acquire() }, Refuses: idle},
			{Form: insists, Do: func(m M, c spec.Call) { insist(m, c.Process) }, Refuses: idle},
			{Form: releases, Do: func(m M, _ spec.Call) { m.Release() }, Refuses: unless(enters, "does not hold the lock")},
		},
		Indications: []spec.Indication[M]{{Form: enters, Past: "entered", Subscribe: func(m M, tell func(upon.ID, any)) {
			m.OnGrant(func() { tell(0, nil) })
		}}},
		Section:  spec.Section{Name: "critical section", Begins: enters, Ends: releases},
		Workload: entries, Small: fewEntries, Restless: true, Repeats: 32, // more entries than a workload gives any process that does not insist
	}
}

// insist makes its later requests out of sight of the history, which has only its grants.
func insist(m mutex.Mutex, p *upon.Process) {
	const hold = 10 * time.Millisecond
	application, holding := p.Mount("application", nil), false
	m.OnGrant(func() {
		if !holding { // a grant too many is the lock's fault, and must not lead to a release too many
			holding = true
			application.After(hold, func() { holding = false; m.Release(); m.Acquire() })
		}
	})
	m.Acquire()
}

// unless refuses a request but after one verb. A process starts as if it had released.
func unless(verb, why string) func(spec.Call, []spec.Event) string {
	return func(_ spec.Call, seen []spec.Event) string {
		last := releases
		for _, e := range seen {
			switch e.Verb {
			case insists:
				return "insists, and makes its requests by itself"
			case acquires, enters, releases:
				last = e.Verb
			}
		}
		if last == verb {
			return ""
		}
		return why
	}
}

func talking() spec.Spec[mutex.Fair] {
	s := lock[mutex.Fair]()
	s.Requests = append(s.Requests, spec.Sends[mutex.Fair]())
	s.Indications = append(s.Indications, spec.Delivers[mutex.Fair]())
	s.Workload = rumours
	s.Small = func(n int) [][]spec.Call {
		return append(fewEntries(n), rumour(nil, upon.ID(n-1), upon.ID(max(n-2, 0))))
	}
	return s
}

func entry(at upon.ID) []spec.Call {
	return []spec.Call{{At: at, Verb: acquires}, {At: at, Verb: releases}}
}

// entries has a few processes enter, some of them several times. One in six leaves in the step in
// which it enters, and may then ask again in that same step.
func entries(r *rand.Rand, n int) (calls []spec.Call) {
	if n > 1 && r.IntN(8) == 0 {
		return siege(r.Perm(n)[:min(n, 3+r.IntN(4)/3)])
	}
	crowd := r.Perm(n)[:1+r.IntN(n)]
	for i := range []int{1, 2, 2, 3, 3, 4, 6, 2 * n}[r.IntN(8)] {
		at := upon.ID(crowd[i%len(crowd)])
		if calls = append(calls, entry(at)...); r.IntN(6) == 0 {
			calls = append(calls, spec.Call{At: at, Verb: releases, When: &spec.Cue{Verb: enters}}, spec.Call{At: at, Verb: acquires, When: &spec.Cue{Verb: enters}})
		}
	}
	return calls
}

// siege has the first of some processes ask once, after the others have begun to insist.
func siege(crowd []int) (calls []spec.Call) {
	for _, at := range crowd[1:] {
		calls = append(calls, spec.Call{At: upon.ID(at), Verb: insists})
	}
	return append(calls, entry(upon.ID(crowd[0]))...)
}

// fewEntries has two processes enter; one of them twice; and the first three.
func fewEntries(n int) [][]spec.Call {
	first, last := entry(0), entry(upon.ID(n-1))
	return [][]spec.Call{slices.Concat(first, last), slices.Concat(first, last, last), slices.Concat(first, entry(upon.ID(n/2)), last)}
}

// rumour has the first of some processes ask, and tell the next, and so on. The last then asks too.
func rumour(calls []spec.Call, path ...upon.ID) []spec.Call {
	calls = append(calls, spec.Call{At: path[0], Verb: acquires})
	var cue *spec.Cue
	for i, to := range path[1:] {
		payload := "m" + strconv.Itoa(len(calls))
		calls = append(calls, spec.Call{At: path[i], Verb: linktest.Messages.Send, Peer: to, Args: []string{payload}, When: cue})
		cue = &spec.Cue{Verb: linktest.Messages.Deliver, Value: payload}
	}
	last := path[len(path)-1]
	return append(calls, spec.Call{At: last, Verb: acquires, When: cue}, spec.Call{At: path[0], Verb: releases}, spec.Call{At: last, Verb: releases})
}

// rumours mostly has one, among other entries.
func rumours(r *rand.Rand, n int) (calls []spec.Call) {
	if r.IntN(2) == 0 {
		calls = entries(r, n)
	}
	for again := n > 1 && (calls == nil || r.IntN(2) == 0); again; again = r.IntN(4) == 0 {
		var path []upon.ID
		for _, at := range r.Perm(n)[:min(n, 2+r.IntN(5)/3)] {
			path = append(path, upon.ID(at))
		}
		calls = rumour(calls, path...)
	}
	return calls
}
