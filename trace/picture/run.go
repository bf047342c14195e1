// Package picture draws a run as a space-time diagram: as SVG, or as a page on which a
// reader steps through it. It also writes a run as JSON Lines, and for ShiViz.
//
// A [Run] holds only words and numbers, so it can be stored, and drawn by a program that
// does not have its algorithm. Package check makes one of a scenario or a counterexample.
package picture

import (
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Run is a run in words. Steps, and processes, are known by their index.
type Run struct {
	Header
	Steps []Step
}

// Header is what is said of a run as a whole.
type Header struct {
	Title     string   `json:"title"`
	Opening   string   `json:"opening,omitempty"` // the scenario's first comments
	Model     string   `json:"model,omitempty"`
	Processes []string `json:"processes"`
	// Layers are the names of the modules, from the bottom up. The instances of a scope count as one.
	Layers []string `json:"layers,omitempty"`
	// Subject is the chatter of the top module. It is what the run is about, so it is drawn at first.
	Subject  Chatter   `json:"subject,omitempty"`
	Verdict  string    `json:"verdict,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	Cuts     []Cut     `json:"cuts,omitempty"`
	Scenario string    `json:"scenario,omitempty"`
	// Events counts the causes and their effects, but for the indications between modules.
	// It is more than Steps has if the end of a long run was left out.
	Events int `json:"events"`
}

// Finding is something that went wrong.
type Finding struct {
	Headline  string `json:"headline"`
	Statement string `json:"statement,omitempty"` // of the property
	What      string `json:"what,omitempty"`      // who broke it, and with what
}

// Cut has a point on the line of each process.
type Cut []Point

// Point is at a step of the process, or else just after a step of any process; after -1 is at the start.
type Point struct {
	Step  int  `json:"step"`
	After bool `json:"after,omitempty"`
}

// Nobody is the process of a step that is the network's, or the run's.
const Nobody upon.ID = -1

// Step is a cause and its effects.
type Step struct {
	Kind trace.Kind    `json:"kind"`
	At   upon.ID       `json:"at"`
	Time time.Duration `json:"time,omitempty"`
	Text string        `json:"text"`
	// Label is what the diagram says of the cause, if anything.
	Label string `json:"label,omitempty"`
	// Auto marks a step that nobody chose.
	Auto    bool   `json:"auto,omitempty"`
	Message int    `json:"message,omitempty"` // that is received, lost or copied
	Layer   string `json:"layer,omitempty"`   // whose timer fires
	// Chatter is that of a timeout which shows nothing.
	Chatter Chatter     `json:"chatter,omitempty"`
	Sides   [][]upon.ID `json:"sides,omitempty"`
	OneWay  bool        `json:"oneWay,omitempty"`
	Effects []Effect    `json:"effects,omitempty"`
	Changes []Change    `json:"changes,omitempty"`
	Spans   []Span      `json:"spans,omitempty"` // that begin here
	// Marks point out its part in a violation.
	Marks   []string `json:"marks,omitempty"`
	Remarks []Remark `json:"remarks,omitempty"`
}

// Effect is something that happens within a step.
type Effect struct {
	Kind  trace.Kind `json:"kind"`
	Text  string     `json:"text"`
	Label string     `json:"label,omitempty"`
	// Layer is the module that triggers an indication, or that sends a message of its own accord.
	Layer string   `json:"layer,omitempty"`
	Sent  *Message `json:"sent,omitempty"`
}

// Message is one copy of a message, from its sending to its end.
type Message struct {
	Number int     `json:"number"`
	From   upon.ID `json:"from"`
	To     upon.ID `json:"to"`
	Text   string  `json:"text"`
	// Family is its payload, or else its kind. Those of a family have one colour.
	Family  string  `json:"family"`
	Chatter Chatter `json:"chatter,omitempty"`
	Fate    Fate    `json:"fate"`
	Until   int     `json:"until"` // the step at which it meets that, or the number of steps
}

// Fate is what becomes of a message.
type Fate string

// The fates.
const (
	Received Fate = "received"
	Lost     Fate = "lost"
	Dropped  Fate = "dropped" // its receiver has crashed for good, or halted
	Pending  Fate = "pending" // it is still in flight at the end
)

// Chatter is a set of reasons to leave a message out of a picture.
type Chatter uint8

// The kinds of chatter. A message is neither if its receipt makes a difference that shows.
const (
	// Heartbeats are all that a failure detector sends, with their acknowledgements.
	Heartbeats Chatter = 1 << iota
	// Retransmissions are what a timer sends a second time, with the answers. The first copy to arrive is not one.
	Retransmissions

	AllChatter = Heartbeats | Retransmissions
)

// Change is the new value of a variable at the process of its step. The value is empty if the variable is gone.
type Change struct {
	Module string `json:"module"`
	Name   string `json:"name"`
	Value  string `json:"value"`
}

// Span is a stretch of the life of a process: a message that it holds back, or else a section.
type Span struct {
	Held  bool   `json:"held,omitempty"`
	Name  string `json:"name"`
	Until int    `json:"until"` // a step, or the number of steps
}

// Remark is a comment of the scenario, or an expectation with its verdict.
type Remark struct {
	Text    string `json:"text"`
	Verdict string `json:"verdict,omitempty"`
	Found   string `json:"found,omitempty"`
}

// events counts as [Header.Events] does.
func (s *Step) events() int {
	count := 1
	for _, e := range s.Effects {
		if e.Kind != trace.Trigger && s.Kind != trace.Duplicate {
			count++
		}
	}
	return count
}

// Variables gives those of each process after so many steps, with the top layer first.
func (r *Run) Variables(steps int) [][]Change {
	type variable struct {
		at           upon.ID
		module, name string
	}
	all, places := make([][]Change, len(r.Processes)), map[variable]int{}
	for _, s := range r.Steps[:steps] {
		for _, c := range s.Changes {
			v := variable{s.At, c.Module, c.Name}
			if _, has := places[v]; !has {
				places[v], all[s.At] = len(all[s.At]), append(all[s.At], c)
			}
			all[s.At][places[v]] = c
		}
	}
	for q := range all {
		all[q] = slices.DeleteFunc(all[q], func(c Change) bool { return c.Value == "" })
		slices.SortStableFunc(all[q], func(a, b Change) int {
			return slices.Index(r.Layers, layerOf(b.Module)) - slices.Index(r.Layers, layerOf(a.Module))
		})
	}
	return all
}

// Faults says of each process what is wrong with it after so many steps: "down", "lies", or nothing.
func (r *Run) Faults(steps int) []string {
	faults := make([]string, len(r.Processes))
	for _, s := range r.Steps[:steps] {
		switch {
		case s.Kind == trace.Crash && s.Label == turnsLiar:
			faults[s.At] = "lies"
		case s.Kind == trace.Crash:
			faults[s.At] = "down"
		case s.Kind == trace.Recover:
			faults[s.At] = ""
		}
	}
	return faults
}

func (s *Step) expects() bool {
	return slices.ContainsFunc(s.Remarks, func(r Remark) bool { return r.Verdict != "" })
}

// flight is a message with where it comes from.
type flight struct {
	*Message
	label, layer string
	// It is in flight from step on. Its origin is the same, unless the network made it as a copy.
	step, origin int
}

// flights gives every message, by number.
func (r *Run) flights() map[int]*flight {
	all := map[int]*flight{}
	for i, s := range r.Steps {
		for _, e := range s.Effects {
			if e.Sent == nil {
				continue
			}
			all[e.Sent.Number] = &flight{e.Sent, e.Label, e.Layer, i, i}
			if s.Kind == trace.Duplicate {
				all[e.Sent.Number].origin = all[s.Message].origin
			}
		}
	}
	return all
}
