package scenario

import (
	"errors"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
)

func (s *Stage) see(e spec.Event, carried any) {
	if s.stack.guarded && int(e.At) < len(s.tops) {
		s.tops[e.At].see(e, carried)
		s.sightings++
	}
}

func (t *top) see(e spec.Event, carried any) {
	e.Carry(carried)
	t.seen = append(t.seen, e)
}

// seen gives what the requests of a process may know of. What is shared comes from the trace, since a crash may take an indication back.
func (s *Stage) seen(at upon.ID) []spec.Event {
	if s.stack.shared {
		return s.History().Events
	}
	return s.tops[at].seen
}

// Refusal says why the process of a call cannot make it now, or nothing if it can.
func (s *Stage) Refusal(c spec.Call) string {
	if !s.stack.guarded {
		return ""
	}
	if r := s.stack.request(c.Verb); r != nil && len(c.Args) == r.slots && c.At >= 0 && int(c.At) < len(s.tops) {
		return objection(r.refuses, c, s.seen)
	}
	return ""
}

// Agenda is the requests of a workload that are yet to be made. They go in order, except that one
// which is refused waits, and the later ones of its process with it.
type Agenda struct {
	// Err is set if a call fits no request of the specification.
	Err error

	stage  *Stage
	calls  []spec.Call
	next   int // the first that can be made, or -1
	looked int // the stage's sightings when that was found, plus one
}

// Agenda starts one.
func (s *Stage) Agenda(calls []spec.Call) *Agenda {
	a := &Agenda{stage: s, calls: make([]spec.Call, 0, len(calls))}
	a.Add(calls)
	return a
}

// Add puts more at the end, and gives their number. Those with a cue are got ready instead.
func (a *Agenda) Add(calls []spec.Call) (added int) {
	for _, c := range calls {
		if a.looked = 0; c.When != nil {
			a.make(c)
		} else {
			a.calls, added = append(a.calls, c), added+1
		}
	}
	return added
}

// Len is how many are left.
func (a *Agenda) Len() int { return len(a.calls) }

// Ready reports whether any can be made now.
func (a *Agenda) Ready() bool {
	if a.looked != a.stage.sightings+1 {
		var waiting upon.Group
		a.looked, a.next = a.stage.sightings+1, slices.IndexFunc(a.calls, func(c spec.Call) bool {
			return !waiting.Has(c.At) && (a.stage.Refusal(c) == "" || !waiting.Add(c.At))
		})
	}
	return a.next >= 0
}

// Favour has the first of a process come next, if that can be made now and is not the last of all. It reports whether it does.
func (a *Agenda) Favour(at upon.ID) bool {
	i := slices.IndexFunc(a.calls, func(c spec.Call) bool { return c.At == at })
	if i < 0 || i == len(a.calls)-1 || a.stage.Refusal(a.calls[i]) != "" {
		return false
	}
	a.looked, a.next = a.stage.sightings+1, i
	return true
}

// Make makes the first that can be made, if any. One of a process that has crashed is skipped.
func (a *Agenda) Make() {
	if a.Ready() {
		c := a.calls[a.next]
		copy(a.calls[1:], a.calls[:a.next])
		a.calls, a.looked = a.calls[1:], 0
		a.make(c)
	}
}

func (a *Agenda) make(c spec.Call) {
	if err := a.stage.Make(c); err != nil && errors.Is(err, ErrCall) {
		a.Err = err
	}
}

// Finish makes all that can be made and lets the run settle, until that brings on no more.
func (a *Agenda) Finish(calm sim.Calm) error {
	s := a.stage
	for patience, settled := s.Patience, false; s.Err() == nil && (a.Ready() || !settled); {
		for a.Ready() {
			a.Make()
		}
		if a.Len() > 0 && patience == sim.Thorough {
			s.Patience = sim.Hasty // a long wait is for the end
		}
		_ = s.Calm(calm) // the stage keeps any error
		s.Patience, settled = patience, true
	}
	return s.Err()
}
