package check

import (
	"maps"
	"slices"
	"sort"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// Observation is a run that the simulator did not make, such as one of real processes.
type Observation struct {
	Stack  *scenario.Stack
	Trace  trace.Trace
	Camera picture.Camera
	Breach *upon.Breach
	// Settled says that nothing more can happen, so that what is missing is missing for good.
	Settled bool
	// Doubt, if not empty, is why the run may be outside the model. Nothing is then violated, or holds.
	Doubt string
}

// Judge gives the verdict of each property on the run. Of one that breaks only safety it keeps what led to that.
func (o *Observation) Judge(properties []spec.Property) *Run {
	run := o.judge(o.Trace, properties)
	if run.Verdict != Violated || o.Breach != nil || slices.ContainsFunc(run.Checks, func(c scenario.Check) bool { return c.Violation != nil && c.Property.Liveness }) {
		return run
	}
	// try takes a part of the run in its place, if that has the same violations.
	try := func(part trace.Trace) bool {
		shorter := o.judge(part, properties)
		for i, c := range run.Checks {
			if c.Violation == nil {
				shorter.Checks[i] = c
			} else if shorter.Checks[i].Violation == nil {
				return false
			}
		}
		run = shorter
		return true
	}
	sort.Search(len(o.Trace.Events), func(end int) bool {
		for end < len(o.Trace.Events) && o.Trace.Events[end].Kind.IsEffect() {
			end++
		}
		start := o.Trace
		start.Events, start.Lull = start.Events[:end], 0
		return try(start)
	})
	if marks := slices.Collect(maps.Keys(run.marks())); !try(run.Trace.Past(marks...)) {
		try(run.Trace.Past(append(marks, len(run.Trace.Events)-1)...))
	}
	return run
}

func (o *Observation) judge(t trace.Trace, properties []spec.Property) *Run {
	run := &Run{Verdict: Holds, Script: &scenario.Script{Stack: o.Stack, Names: t.Names}, Trace: t, Breach: o.Breach}
	run.encore = encore{stack: o.Stack, camera: &o.Camera}
	var h spec.History
	h.Read(t)
	for _, p := range properties {
		c := scenario.Check{Text: p.String(), Verdict: Inconclusive, Property: p}
		switch v := p.Judge(&h); {
		case o.Breach != nil:
		case o.Doubt != "":
			c.Found = o.Doubt
		case v == nil:
			c.Verdict = Holds
		case v.Undecided:
			c.Found = v.What
		case p.Liveness && !o.Settled:
			c.Found = "The run was still going when it ended. So far: " + v.What
		default:
			c.Verdict, c.Violation, c.Found = Violated, v, v.What
		}
		run.Checks, run.Verdict = append(run.Checks, c), run.Verdict.And(c.Verdict)
	}
	if o.Breach != nil {
		run.Verdict = Violated
	}
	return run
}
