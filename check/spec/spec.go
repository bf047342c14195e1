// Package spec says what a specification is: the requests and indications of an
// abstraction, a workload that makes the requests, and named properties.
//
// A specification sees nothing else of a run, neither messages nor variables, so
// any right algorithm passes it. Written once, it serves random runs and typed
// scenarios alike: the forms of its requests and indications become the verbs of
// the scenario language. Package broadcasttest is a short one to copy.
package spec

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Spec specifies the abstraction whose interface is M.
type Spec[M any] struct {
	Name        string // such as "reliable broadcast"
	Requests    []Request[M]
	Indications []Indication[M]
	// Workload draws the requests of one run among n processes. They are made in
	// order, at moments that the run chooses; one for a crashed process is skipped.
	Workload func(r *rand.Rand, n int) []Call
	// Small gives the workloads of an exhaustive search, the smallest first. Each process
	// makes its own requests in order. If it is nil, a few short ones are drawn from Workload.
	Small func(n int) [][]Call
	// Long, if set, draws about so many requests, for the one run that real processes make.
	// If it is nil, the longest of some draws from Workload serves.
	Long func(r *rand.Rand, n, count int) []Call
	// Inputs, if set, says that the requests are the inputs of a round-based algorithm: each process
	// makes one, before any time passes. It gives the workloads whose executions a search in lock
	// step counts. That search tries those of Small too.
	Inputs func(n int) [][]Call
	// Recovered, if set, draws the requests of an application that has just recovered.
	Recovered func(r *rand.Rand, at upon.ID) []Call
	// Deep says that a fault is apt to show only after several rounds. A random check
	// then makes more runs, and most of them among 3 to 5 processes.
	Deep bool
	// Led says that the algorithm elects leaders by timeouts, and serves requests under each. Most random runs
	// then go from one reign to the next, and cut each short.
	Led bool
	// Properties are what the abstraction promises.
	Properties []Property
	// Related are properties that it does not promise, but that one may ask about.
	Related []Property
	// Repeats is for an abstraction that may give the same indication for ever, which
	// would keep a run from settling. Once faults have stopped, an indication is news
	// only this many times, counted afresh whenever a timer grows longer than any
	// before, or fewer if half the budget is gone. Zero makes it news every time.
	Repeats int
	// Restless is for an abstraction whose messages may go round for ever with no timer, as a token
	// does. Such a run then settles once nothing is missing, where it would meet its budget.
	Restless bool
	// Shared has a request see the events of all processes, in a simulation of the whole system: a
	// scenario may then take what one has answered to another. Workloads must not count on it.
	Shared bool
	// Section, if set, is a stretch of a process's life that pictures draw as a bar.
	Section Section
	// Cuts, if set, gives the cuts that pictures draw across a run.
	Cuts func(h *History) []Cut
}

// Section begins with one verb and ends with another, or with a crash, or when a module called
// "application" times out.
type Section struct{ Name, Begins, Ends string }

// Cut divides a run in two. It has some events within it, and the others beyond.
type Cut struct{ Within, Beyond []Event }

// Form is how a request or an indication is written: a verb, then words and slots,
// as in "sends <message> to <process>". A slot stands for one word. That called
// <process> stands for a process, and a form has at most one of it. That of a request
// may end in slots that can be left out: "gets <key> [as <name>] [r=<count>]".
type Form string

// Verb is the first word.
func (f Form) Verb() string {
	verb, _, _ := strings.Cut(string(f), " ")
	return verb
}

// Request is one request of M.
type Request[M any] struct {
	Form Form
	Do   func(m M, c Call)
	// Once has a process make it at most once, and once more after each recovery.
	Once bool
	// Values, if set, are the only words that its slots take.
	Values []string
	// Refuses, if set, says why a process cannot make the request now, given its own requests and
	// indications so far: "does not hold the lock". A workload's request then waits, with those of
	// its process that follow it. It gives the empty string if the request can be made.
	Refuses func(c Call, seen []Event) string
	// Rejects is like Refuses, for a request that no waiting would help. A workload's is skipped.
	Rejects func(c Call, seen []Event) string
}

// Indication is one indication of M. Its form has at most one slot besides the
// process, for the value that it carries.
type Indication[M any] struct {
	Form Form
	// Past is the verb as an expectation has it: "delivered".
	Past string
	// Values, if set, are the only words that it carries.
	Values []string
	// Subscribe has m call tell at each indication. Without a <process> in the form,
	// peer is ignored. It is nil for one that comes only by [Call.Answer].
	Subscribe func(m M, tell func(peer upon.ID, value any))
}

// Call is a request to make.
type Call struct {
	At   upon.ID
	Verb string
	Peer upon.ID  // for <process>
	Args []string // for the other slots
	// When, if set, has the application make the request from inside its handler
	// for an indication, the first time that it gets it.
	When *Cue
	// Process is set for Do, whose application may need a timer.
	Process *upon.Process
	// These too are set for Do. Seen is as for [Request.Refuses], if any request has that, and is not to be kept.
	// Answer gives an indication that belongs to this request: see [Operations].
	Seen   []Event
	Answer func(verb string, value any) `json:"-"`
}

// Cue is an indication that a [Call] waits for.
type Cue struct {
	Verb  string
	Value string // as it is printed; empty for any
}

// Property is one clause of a specification.
type Property struct {
	Code      string // "RB4"
	Name      string // "agreement"
	Statement string // in a sentence
	// Liveness marks a property that is judged only once a run has settled. Any other
	// is judged on every run, however short: only a later fault may mend it.
	Liveness bool
	// Unordered says that the verdict depends only on what each process has seen so far, and
	// not on how their events interleave, given that no shorter run breaks the property.
	// Exhaustive search then has far fewer states to tell apart.
	Unordered bool
	// LockStep marks one that speaks of rounds, and so means nothing in any other model.
	LockStep bool
	// Judge gives nil if the property holds.
	Judge func(h *History) *Violation
}

// String gives "RB4 (agreement)".
func (p Property) String() string { return p.Code + " (" + p.Name + ")" }

// Find gives the property with this code or name, in any letter case.
func Find(name string, properties []Property) (Property, error) {
	var choices []string
	for _, p := range properties {
		if strings.EqualFold(name, p.Code) || strings.EqualFold(name, p.Name) {
			return p, nil
		}
		if choices = append(choices, p.Code); !slices.Contains(choices, p.Name) {
			choices = append(choices, p.Name)
		}
	}
	return Property{}, text.Unknown("property", name, choices)
}

// Validate reports a specification that could not be run, or could not fail.
func (s Spec[M]) Validate() error {
	var faults []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf("the specification %q "+format, append([]any{s.Name}, args...)...))
		}
	}
	need(len(s.Properties) > 0, "has no property")
	var verbs, codes []string
	form := func(f Form, mostSlots int) {
		slots, processes := strings.Count(string(f), " <"), strings.Count(string(f), trace.ProcessSlot)
		need(f.Verb() != "" && !trace.IsSlot(f.Verb()) && processes <= 1 && slots-processes <= mostSlots,
			"has the form %q, which needs a verb first and fewer slots", f)
		need(!slices.Contains(verbs, f.Verb()), "has two forms with the verb %q", f.Verb())
		verbs = append(verbs, f.Verb())
	}
	for _, r := range s.Requests {
		form(r.Form, len(r.Form))
		need(r.Do != nil, "has no Do for %q", r.Form)
	}
	for _, i := range s.Indications {
		form(i.Form, 1)
		need(i.Past != "", "needs Past for %q", i.Form)
	}
	for _, p := range slices.Concat(s.Properties, s.Related) {
		need(p.Code != "" && p.Name != "" && !strings.Contains(p.Code+p.Name, " ") && p.Judge != nil,
			"needs a Judge, and a Code and a Name of one word each, for %v", p)
		need(!slices.Contains(codes, p.Code), "has two properties with the code %s", p.Code)
		codes = append(codes, p.Code)
	}
	return errors.Join(faults...)
}

// Promising gives a stronger specification under another name, with more properties.
func (s Spec[M]) Promising(name string, more ...Property) Spec[M] {
	s.Name, s.Properties = name, slices.Concat(s.Properties, more)
	related := s.Related
	s.Related = nil
	return s.Knowing(related...)
}

// Knowing gives the specification with more properties that one may ask about.
func (s Spec[M]) Knowing(more ...Property) Spec[M] {
	s.Related = slices.Clone(s.Related)
	for _, p := range more {
		if !slices.ContainsFunc(slices.Concat(s.Properties, s.Related), func(q Property) bool { return q.Code == p.Code }) {
			s.Related = append(s.Related, p)
		}
	}
	return s
}

// Coded gives the property under another code.
func (p Property) Coded(code string) Property {
	p.Code = code
	return p
}

// Property gives one of the specification's own by its code, for another to borrow. It panics
// if there is none.
func (s Spec[M]) Property(code string) Property {
	p, err := Find(code, slices.Concat(s.Properties, s.Related))
	if err != nil {
		panic(err)
	}
	return p
}
