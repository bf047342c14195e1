package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Report is the outcome of a check, random or exhaustive.
type Report struct {
	// Verdict is Violated if any property is, or if the contract was breached.
	Verdict     spec.Verdict
	Stack       *scenario.Stack
	Seed        uint64
	Schedules   int // how many were run
	Least, Most int // processes
	Results     []Result
	// Breach is a run that breaks the contract. The check stops there.
	Breach *Counterexample
	// Unsettled is a run that met its budget, after which no property can hold.
	Unsettled *Counterexample
	// Unrepeatable, if not empty, says how the same moves gave two different runs.
	Unrepeatable string

	// Search is set if the check was exhaustive.
	Search *Search

	layers    bool
	undecided string // why a judge has given up
}

// Result is the verdict on one property.
type Result struct {
	Property       spec.Property
	Verdict        spec.Verdict
	Counterexample *Counterexample // if it is violated
}

// Counterexample is a run that went wrong, made as short as could be.
type Counterexample struct {
	Property  *spec.Property // with Violation; or else
	Violation *spec.Violation
	Breach    *upon.Breach // or neither, for a run that does not settle
	Schedule  int          // the first that went wrong, from 1
	Model     sim.Model    // the stack's, with this run's bound on faults
	Trace     trace.Trace
	Scenario  string // the text of a .upon file
	Replays   bool   // the scenario was played, and went wrong in the same way
	// Unreadable, if not empty, is why it does so only from memory: some lie has no written form.
	Unreadable string

	encore encore
}

// moves is the scenario without its expectation.
func (c *Counterexample) moves() string {
	moves, _, _ := strings.Cut(c.Scenario, "\nexpect ")
	return moves
}

// Counterexamples gives the breach, if there is one, and then each violation.
func (r *Report) Counterexamples() []*Counterexample {
	all := []*Counterexample{r.Breach}
	for _, result := range r.Results {
		all = append(all, result.Counterexample)
	}
	return slices.DeleteFunc(all, func(c *Counterexample) bool { return c == nil })
}

func (r *Report) add(c *Counterexample) {
	switch {
	case c.Breach != nil:
		r.Breach = c
	case c.Property == nil:
		r.Unsettled = c
	default:
		result := &r.Results[slices.IndexFunc(r.Results, func(x Result) bool { return x.Property.Code == c.Property.Code })]
		result.Verdict, result.Counterexample = Violated, c
	}
}

// conclude passes what was not violated only if every schedule ran to its end.
func (r *Report) conclude(complete bool) {
	if r.Verdict = Holds; r.Breach != nil {
		r.Verdict = Violated
	}
	for i := range r.Results {
		if result := &r.Results[i]; result.Verdict != Violated && complete {
			result.Verdict = Holds
		}
		r.Verdict = r.Verdict.And(r.Results[i].Verdict)
	}
}

// String is [Report.Text] with no command.
func (r *Report) String() string { return r.Text("") }

// Text explains each failure, and then sums up. repeat is the command that runs the
// check again, if there is one.
func (r *Report) Text(repeat string) string {
	failures := r.Counterexamples()
	if len(failures) == 0 && r.Unsettled != nil {
		failures = append(failures, r.Unsettled)
	}
	var b strings.Builder
	for i, c := range failures {
		if i > 0 && c.Property != nil && c.moves() == failures[i-1].moves() {
			b.WriteString(r.accuse(c) + "\nThe run above shows this too.\n\n")
		} else {
			b.WriteString(r.explain(c, repeat) + "\n")
		}
	}
	return b.String() + r.summary()
}

func (r *Report) summary() string {
	var b strings.Builder
	processes := sizes(r.Least, r.Most) + " processes"
	if r.Most == 1 {
		processes = "1 process"
	}
	effort := fmt.Sprintf("%s of %s, seed %d.", text.Count(r.Schedules, "random schedule"), processes, r.Seed)
	if r.Search != nil && r.Stack.Model.LockStep {
		effort = r.Search.extent(r, processes)
	} else if r.Search != nil {
		effort = fmt.Sprintf("an exhaustive search of %s of %s.", text.Count(r.Search.States, "state"), processes)
	}
	b.WriteString(text.Paragraph("", fmt.Sprintf("Checked as %s in the model %v: %s", text.Safe(r.Stack.Abstraction), r.Stack.Model, effort)))
	if r.Search != nil {
		b.WriteString(r.Search.summary(r))
	}
	width := 28
	for _, result := range r.Results {
		width = max(width, text.Width(result.Property.String()))
	}
	for _, result := range r.Results {
		fmt.Fprintf(&b, "  %s %s\n", text.Pad(text.Safe(result.Property.String()), width), result.Verdict)
	}
	if slices.ContainsFunc(r.Results, func(x Result) bool { return x.Verdict == Inconclusive }) {
		b.WriteString(text.Paragraph("", "Inconclusive, because "+r.whyInconclusive()+"."))
	}
	if r.Unrepeatable != "" && r.Verdict == Holds {
		b.WriteString("\n" + text.Paragraph("", "Unrepeatable run. "+r.Unrepeatable))
	}
	return b.String()
}

func (r *Report) whyInconclusive() string {
	switch {
	case r.Breach != nil:
		return "the check stopped at a breach of the contract"
	case r.Search != nil && r.Search.Stopped != "":
		return r.Search.Stopped
	case r.Unsettled != nil:
		return "a run met its budget before it settled"
	case r.undecided != "":
		return "a run could not be judged. " + strings.TrimSuffix(r.undecided, ".")
	default:
		return "the check stopped early, after another failure"
	}
}
