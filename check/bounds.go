package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Search says how far an exhaustive search went.
type Search struct {
	States int
	// Covered has an entry for each size and workload, and any Faultless one after it, unless the search ended at a failure.
	Covered []Bounds
	// Counts has, for a model in lock step, an entry for each size and each f in the place of Covered.
	Counts []Count
	// Beyond, if not empty, is why those stop short of the usual size.
	Beyond string
	// Stopped, if not empty, is why it gave up.
	Stopped string
	// Hidden, if not empty, names a place where state may hide. A process with such state is
	// known by all its inputs so far, which is as sound, and takes far more states.
	Hidden string
	// Maps says that a process may have ranged over a Go map, whose orders can only be sampled.
	Maps bool
}

// Bounds are the runs of one workload that have all been searched.
type Bounds struct {
	Processes int
	Requests  []string // as a scenario has them
	// Depth is the most faults in a run, or negative if not even the runs without any are covered.
	Depth int
	// Faults are the kinds that could happen, and Without those that were left out.
	Faults, Without Faults
	// Sends, if above zero, is the most messages that a process sends. In a synchronous model
	// its timeouts count too.
	Sends int
	// Faultless marks a second search of a workload, with longer runs and no fault.
	Faultless bool
	// AllFaults says that more faults would add no run, and Whole that more messages would not either.
	AllFaults, Whole bool
	// SomeDraws says that a step had too many random results to try them all.
	SomeDraws bool
	// SomeInstants says that it matters when a step happens, and that only the instants at which
	// something falls due were tried.
	SomeInstants bool
	// Timers says that some were running. Liveness is then judged with messages that are prompt in the end.
	Timers bool
}

// Faults is a set of the kinds of fault that an exhaustive search counts.
type Faults uint8

// The kinds of fault.
const (
	Crashes    = Faults(explore.Crashes)  // for good, and omissions
	Timeouts   = Faults(explore.Timeouts) // where time is asynchronous
	Mistakes   = Faults(explore.Mistakes) // of an oracle
	Restarts   = Faults(explore.Restarts)
	Duplicates = Faults(explore.Duplicates)
	// Losses are those of fair-loss links. They count only for liveness: for safety, a message
	// that has yet to arrive is as good as lost, and any number may be.
	Losses = Faults(explore.Losses)
	// Lies are the messages that liars make up. To turn liar counts as a crash.
	Lies = Faults(explore.Lies)
)

// Names lists the kinds, in the order of their constants.
func (f Faults) Names() (names []string) {
	for i, name := range []string{"crashes", "timeouts", "mistakes", "restarts", "duplicates", "losses", "lies"} {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (x *expedition) boundsOf(p *probe) Bounds {
	r := p.reach
	b := Bounds{Processes: p.n, Faultless: p.calm, Depth: r.Depth, Faults: Faults(r.Faults), Without: x.without, AllFaults: r.Spent, Whole: r.Whole, SomeDraws: r.Coins}
	if b.SomeInstants, b.Timers = r.Clocks, r.Timers; r.Cut {
		b.Sends = r.Sends
	}
	script := scenario.Script{Stack: x.stack, Names: trace.Numbered(p.n)}
	for _, call := range p.calls {
		b.Requests = append(b.Requests, script.Write(scenario.Line{Op: scenario.Request, At: call.At, Call: call}))
	}
	return b
}

// least gives what all of some searches have covered, and the most requests in any.
func least(searches []Bounds) Bounds {
	all := Bounds{AllFaults: true}
	for _, b := range searches {
		if !b.AllFaults && (all.AllFaults || b.Depth < all.Depth) {
			all.Depth = b.Depth
		}
		if len(b.Requests) > len(all.Requests) {
			all.Requests = b.Requests
		}
		if b.Sends > 0 {
			all.Sends = min(b.Sends, cmp.Or(all.Sends, b.Sends))
		}
		all.Faults, all.Without = all.Faults|b.Faults, b.Without
		all.AllFaults, all.SomeDraws, all.Timers = all.AllFaults && b.AllFaults, all.SomeDraws || b.SomeDraws, all.Timers || b.Timers
		all.SomeInstants = all.SomeInstants || b.SomeInstants
	}
	return all
}

// runs says which runs are covered, whatever the workload.
func (b Bounds) runs(synchronous bool) string {
	s := "every run"
	switch kinds := strings.Join(b.Faults.Names(), ", "); {
	case b.Depth < 0:
		return "none in full"
	case b.AllFaults && b.Faults != 0:
		s += ", with every crash that the model allows"
	case b.AllFaults:
	case b.Depth == 0 || b.Faults == 0:
		s += " with no fault"
	default:
		s += fmt.Sprintf(" with up to %s (%s)", text.Count(b.Depth, "fault"), kinds)
	}
	if b.Without != 0 {
		s += ", without " + text.List(b.Without.Names(), "or")
	}
	if b.Sends > 0 && synchronous {
		s += fmt.Sprintf(", until a process has sent or timed out %s", text.Times(b.Sends))
	} else if b.Sends > 0 {
		s += ", until a process has sent " + text.Count(b.Sends, "message")
	}
	return s
}

// summary has the bounds in one sentence, and then what else qualifies the verdict.
func (s *Search) summary(r *Report) string {
	if s.Counts != nil {
		return s.tally(r) + s.caveats()
	} else if s.Covered == nil {
		return ""
	}
	var searches, longest []Bounds // of the largest size, and for each workload the one with the longest runs
	for _, b := range s.Covered {
		switch {
		case b.Processes != r.Most:
		case !b.Faultless:
			searches, longest = append(searches, b), append(longest, b)
		case b.Depth == 0 && longest[len(longest)-1].Sends > 0 && (b.Sends == 0 || b.Sends > longest[len(longest)-1].Sends):
			longest[len(longest)-1] = b
		}
	}
	b, label := least(searches), "Bounds"
	if s.Stopped != "" {
		label = "Covered before it stopped"
	}
	load := text.Count(len(b.Requests), "request")
	if len(searches) > 1 {
		load = fmt.Sprintf("%d fixed workloads of up to %s", len(searches), load)
	}
	words := fmt.Sprintf("%s, at %s: %s; %s", label, text.Count(r.Most, "process"), load, b.runs(r.Stack.Model.MaxDelay > 0))
	switch calm := least(longest).Sends; {
	case calm > b.Sends:
		words += fmt.Sprintf(" (%d with no fault)", calm)
	case calm < b.Sends:
		words += " (or any number with no fault)"
	}
	if words += "."; b.SomeDraws {
		words += " Only some results of the widest random choices were tried."
	}
	if b.SomeInstants {
		words += " Steps were tried only at the instants when something falls due."
	}
	if b.Timers && slices.ContainsFunc(r.Results, func(x Result) bool { return x.Property.Liveness }) {
		words += " Where timers go on, liveness is judged with messages that are prompt in the end."
	}
	if b.Faults&Lies != 0 {
		words += " A lie is a message of a run without faults, with any payloads and bools in it."
	}
	return text.Paragraph("", text.Safe(words)) + s.caveats()
}

func (s *Search) caveats() string {
	words := ""
	if s.Maps {
		words += " The code may range over a Go map, whose orders were sampled: with upon.Map, the search is sure, and far quicker."
	}
	if s.Hidden != "" {
		words += fmt.Sprintf(" State may hide in %s, so a process is known by its history: without that, the search goes much further.", s.Hidden)
	}
	if words == "" {
		return ""
	}
	return text.Paragraph("", text.Safe(words[1:]))
}
