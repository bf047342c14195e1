package roundtest

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
)

var (
	order = spec.Property{
		Code: "R1", Name: "order", Unordered: true, Judge: outOfOrder,
		Statement: "A process begins and then ends each of the rounds 1, 2, ..., and stops when its algorithm halts.",
	}
	noCreation = spec.Property{
		Code: "R2", Name: "no-creation", Unordered: true, Judge: invented,
		Statement: "What a process hears from another in a round, that one has sent to it in that round.",
	}
	completeness = spec.Property{
		Code: "R3", Name: "completeness", Unordered: true, Judge: missed,
		Statement: "If two processes both end a round, each hears what the other has sent to it in that round.",
	}
	progress = spec.Property{
		Code: "R4", Name: "progress", Unordered: true, Liveness: true, Judge: stuck,
		Statement: "If every correct process starts, each eventually ends its last round.",
	}
)

// course is how far a process has got.
type course struct {
	start        *spec.Event
	plan         string
	begun, ended int
	heard        upon.Group // in the round that it is in
}

// follow shows each event to see, with the courses as they were just before it.
func follow(h *spec.History, see func(e spec.Event, all []course) *spec.Violation) ([]course, *spec.Violation) {
	all := make([]course, h.N())
	for i, e := range h.Events {
		if v := see(e, all); v != nil {
			return nil, v
		}
		switch c := &all[e.At]; e.Verb {
		case starts:
			c.start, c.plan = &h.Events[i], e.Args[0]
		case begins:
			c.begun++
		case hears:
			c.heard.Add(e.Peer)
		case ends:
			c.ended, c.heard = c.ended+1, upon.Group{}
		}
	}
	return all, nil
}

func finalCourses(h *spec.History) []course {
	all, _ := follow(h, func(spec.Event, []course) *spec.Violation { return nil })
	return all
}

func outOfOrder(h *spec.History) *spec.Violation {
	_, v := follow(h, func(e spec.Event, all []course) *spec.Violation {
		c, due := all[e.At], "nothing"
		if c.begun > c.ended {
			due = fmt.Sprint(ends, " ", c.begun)
		} else if c.start != nil && c.ended < max(len(c.plan), 1) {
			due = fmt.Sprint(begins, " ", c.begun+1)
		}
		if (e.Verb == begins || e.Verb == ends) && fmt.Sprint(e.Verb, " ", e.Value) != due {
			return h.Violation("%v %s round %v, where %q was due.", e.At, e.Verb, e.Value, due).At(e, "out of order")
		}
		return nil
	})
	return v
}

func invented(h *spec.History) *spec.Violation {
	_, v := follow(h, func(e spec.Event, all []course) *spec.Violation {
		if e.Verb != hears || h.Liars.Has(e.Peer) {
			return nil
		}
		r, sender := all[e.At].begun, all[e.Peer]
		if e.Value == message(e.Peer, r) && sender.begun >= r && sends(sender.plan, r, e.Peer, e.At, h.N()) {
			return nil
		}
		return h.Violation("%v heard %v from %v in round %d, which %v had not sent to it in that round.", e.At, e.Value, e.Peer, r, e.Peer).At(e, "not of this round")
	})
	return v
}

func missed(h *spec.History) *spec.Violation {
	final := finalCourses(h)
	_, v := follow(h, func(e spec.Event, all []course) *spec.Violation {
		for q := upon.ID(0); e.Verb == ends && int(q) < h.N(); q++ {
			if r := all[e.At].begun; final[q].ended >= r && sends(final[q].plan, r, q, e.At, h.N()) && !all[e.At].heard.Has(q) {
				return h.Violation("%v and %v both ended round %d, but %[1]v did not hear what %[2]v sent to it.", e.At, q, r).
					At(e, "nothing from "+h.Names.Of(q))
			}
		}
		return nil
	})
	return v
}

func stuck(h *spec.History) (v *spec.Violation) {
	final := finalCourses(h)
	for id := range h.Correct.All() {
		switch c := final[id]; {
		case c.start == nil:
			return nil
		case v == nil && c.ended < len(c.plan):
			v = h.Violation("%v is correct, but it never ended round %d.", id, c.ended+1).At(*c.start, "never finished")
		}
	}
	return v
}
