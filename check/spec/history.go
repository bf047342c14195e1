package spec

import (
	"fmt"
	"sort"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// The verbs of the events that belong to no abstraction.
const (
	Crashes  = "crashes"
	Recovers = "recovers"
)

// History is what the applications saw of a run, and who failed in it.
type History struct {
	Names  trace.Names
	Events []Event // in the order in which they happened
	// Correct are the processes that have never crashed or omitted. One that has
	// recovered is faulty, since it cannot know what its application last heard.
	Correct upon.Group
	// Up are the correct processes, and those that have recovered for good.
	Up upon.Group
	// Liars are the faulty processes that have turned to lying. Each has an event that Crashes.
	Liars upon.Group
	// Blank are those that have ever recovered without their stable storage.
	Blank upon.Group
	// Tolerated is the most processes that the model lets fail.
	Tolerated int
	// Lossy says that a message has been lost.
	Lossy bool
	// Lull is the end of Events that stands for "infinitely often": what was still
	// happening, again and again, when the run settled. See [Spec.Repeats].
	Lull []Event
	// Slowing says that timers have backed off so far that what they repeat may be
	// missing from the Lull.
	Slowing bool

	ledger ledger
	asked  []int // by process, since it last started
}

// Event is a request, an indication, a crash or a recovery.
type Event struct {
	At    upon.ID
	Verb  string
	Peer  upon.ID  // the form's <process>
	Args  []string // a request's other slots
	Value any      // what an indication carries
	Round int      // of an indication in lock step, or else 0
	// Number counts the requests of a process since it last started, from 1. An answer has that of its request.
	Number int
	// Answers says that it is an indication by [Call.Answer].
	Answers bool
	index   int // in the trace
}

// Index is the event's place in the trace.
func (e Event) Index() int { return e.index }

// Read makes h the history of a trace, reusing its memory.
func (h *History) Read(t trace.Trace) {
	h.Names, h.Events, h.ledger.valid = t.Names, h.Events[:0], false
	h.Liars, h.Blank, h.Tolerated, h.Lossy = upon.Group{}, upon.Group{}, t.Tolerated, false
	h.asked = append(h.asked[:0], make([]int, h.N())...)
	var faulty, down, omitting upon.Group
	for i := range t.Events {
		switch e := &t.Events[i]; e.Kind {
		case trace.Request, trace.React:
			args, _ := e.Value.(trace.Args)
			h.asked[e.At]++
			h.Events = append(h.Events, Event{At: e.At, Verb: Form(e.Name).Verb(), Peer: e.Peer, Args: args, Number: h.asked[e.At], index: i})
		case trace.Indicate:
			h.Events = append(h.Events, Event{At: e.At, Verb: Form(e.Name).Verb(), Peer: e.Peer, Round: e.Message, index: i})
			h.Events[len(h.Events)-1].Carry(e.Value)
		case trace.Crash:
			faulty.Add(e.At)
			if down.Add(e.At); e.Name == trace.Lying {
				h.Liars.Add(e.At)
			}
			h.Events = append(h.Events, Event{At: e.At, Verb: Crashes, index: i})
		case trace.Recover:
			down.Remove(e.At)
			if h.asked[e.At] = 0; e.Name == trace.Blank {
				h.Blank.Add(e.At)
			}
			h.Events = append(h.Events, Event{At: e.At, Verb: Recovers, index: i})
		case trace.Omit:
			omitting.Add(e.At)
		case trace.Lose:
			h.Lossy = true
		}
	}
	h.Correct, h.Up, h.Lull, h.Slowing = upon.Group{}, upon.Group{}, nil, t.Slowing
	if t.Lull > 0 {
		h.Lull = h.Events[sort.Search(len(h.Events), func(i int) bool { return h.Events[i].index >= t.Lull }):]
	}
	for id := range upon.ID(h.N()) {
		if !down.Has(id) && !omitting.Has(id) && h.Up.Add(id) && !faulty.Has(id) {
			h.Correct.Add(id)
		}
	}
}

// N is the number of processes.
func (h *History) N() int { return len(h.Names) }

// Violation says how a history breaks a property.
type Violation struct {
	// What says who broke it and with what, in full sentences.
	What string
	// Marks are remarks for a picture of the run, by index in the trace.
	Marks map[int]string
	// Undecided says that the judge has given up, and What why. The verdict is then inconclusive.
	Undecided bool
}

// Violation starts a violation from a format, as [fmt.Sprintf] takes. An ID or a
// Group among the arguments is written with the run's names.
func (h *History) Violation(format string, args ...any) *Violation {
	named := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case upon.ID:
			named[i] = h.Names.Of(v)
		case upon.Group:
			var names []string
			for id := range v.All() {
				names = append(names, h.Names.Of(id))
			}
			named[i] = text.Clip(text.List(names, "and"), text.Columns)
		default:
			named[i] = arg
		}
	}
	return &Violation{What: fmt.Sprintf(format, named...), Marks: map[int]string{}}
}

// At points a remark at an event, and returns v.
func (v *Violation) At(e Event, remark string) *Violation {
	v.Marks[e.index] = remark
	return v
}

// Verdict is the outcome of a check.
type Verdict string

// The verdicts. Running out of budget is Inconclusive, which is never a pass.
const (
	Holds        Verdict = "holds"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
)

// And gives the verdict of two checks together.
func (v Verdict) And(other Verdict) Verdict {
	if v == Violated || other == Holds {
		return v
	}
	return other
}
