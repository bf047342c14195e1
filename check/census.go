package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Count is the executions in lock step of one size, with one bound on faults.
//
// An execution is an input for each process, and a choice of at most Tolerated that fail. One that
// crashes chooses a round, and any part of the messages that it sends in that round. A liar chooses,
// in each round and for each honest process, silence or one of the messages that it knows.
type Count struct {
	Processes, Tolerated int
	// Executions are those of the specification's Inputs, and Violations those among them that
	// break a property that is judged.
	Executions, Violations uint64
	// OtherExecutions and OtherViolations are the same for its Small workloads.
	OtherExecutions, OtherViolations uint64
	// Horizon, if above zero, is the last round with faults, after which some executions go on.
	Horizon int
	// Endless, if above zero, is the round by which some had not halted. Each of those that still owed
	// something was then settled as a random run is, with one result for each random choice.
	Endless int
	// SomeDraws is as in [Bounds].
	SomeDraws bool
}

// Total adds up the executions and violations of all the counts.
func (s *Search) Total() (executions, violations uint64) {
	for _, c := range s.Counts {
		executions, violations = executions+c.Executions, violations+c.Violations
	}
	return executions, violations
}

// count takes a census of each size. Of sizes that were asked for, the largest goes first, since it
// may be refused. Otherwise it stops short of one that is too large.
func (x *expedition) count(report *Report) error {
	x.report, x.open, report.Search = report, slices.Clone(x.properties), &Search{Counts: []Count{}}
	all, sizes, enough := report.Search, x.sizes(), func() bool { return x.failFast && len(x.open) < len(x.properties) }
	if x.sized {
		slices.Reverse(sizes)
	}
	var err error
	for i := 0; i < len(sizes) && err == nil && !enough(); i++ {
		err = x.census(sizes[i][0], x.stack.Tolerating(sizes[i][1]))
	}
	if x.sized {
		slices.Reverse(all.Counts)
	}
	faulty := func(c Count) bool {
		return c.Tolerated > 0 || c.Processes > 1 && x.stack.Model.Links == sim.FairLossLinks
	}
	switch large, isLarge := errors.AsType[*explore.TooLarge](err); {
	case isLarge && x.sized && len(report.Counterexamples()) == 0:
		return fmt.Errorf("%w. Take fewer processes, faults or rounds, or check at random. To try even so, raise the limit of %d: --executions, or check.Executions", large, x.executions)
	case isLarge && !x.sized && slices.ContainsFunc(all.Counts, faulty):
		report.Most, all.Beyond, err = all.Counts[len(all.Counts)-1].Processes, large.Error(), nil
	case errors.Is(err, scenario.ErrCall):
		return err
	case err != nil && !errors.Is(err, explore.ErrFound):
		all.Stopped = excuse(err)
	}
	report.conclude(err == nil && report.Unsettled == nil && !enough())
	return nil
}

// sizes gives each n, with each f that the model allows if the stack asks for one.
func (x *expedition) sizes() (all [][2]int) {
	for n := x.least; n <= x.most; n++ {
		bound := x.stack.Model.Crashes
		stage, _ := x.run(func(_ *scenario.Stage, start opener) error {
			start(sim.Config{N: n})
			return nil
		}, false) // the job gives no error
		if bound >= 0 || !stage.Told() {
			all = append(all, [2]int{n, int(bound)})
			continue
		}
		for f := range bound.Of(n) + 1 {
			all = append(all, [2]int{n, f})
		}
	}
	return all
}

func (x *expedition) census(n int, stack *scenario.Stack) error {
	const moment = 2_000_000 // of work
	c := &explore.Census{Most: x.executions, Trial: moment, Counted: x.workloads(n)}
	if !x.sized {
		c.Trial = max(moment, 2*x.effort)
	}
	if x.calls == nil && stack.Inputs != nil {
		inputs := stack.Inputs(n)
		c.Counted, c.Others = inputs, c.Counted[len(inputs):]
	}
	if x.rounds != nil {
		c.Rounds = *x.rounds
	}
	c.Search = explore.New(explore.Config{
		Stack: stack, Properties: x.properties, N: n, Run: x.run, Judge: x.judge,
		Poll: func() error { return x.limit(c.Nodes, c.Work(), c.Bytes()) },
	})
	err, all := c.Take(), x.report.Search
	all.States, all.Maps = all.States+c.Nodes, all.Maps || c.Maps
	all.Hidden = cmp.Or(all.Hidden, c.Hidden)
	if counted, others := c.Tally.Counted, c.Tally.Others; err == nil {
		all.Counts = append(all.Counts, Count{
			n, stack.Model.Crashes.Of(n), counted.All, counted.Violating, others.All, others.Violating, c.Horizon, c.Endless, c.Coins,
		})
	}
	return err
}

// extent says which executions were counted.
func (s *Search) extent(r *Report, processes string) string {
	if s.Stopped != "" || r.Breach != nil || r.Unsettled != nil {
		return "some executions of " + processes + "."
	}
	horizon := 0
	for _, c := range s.Counts {
		horizon = max(horizon, c.Horizon)
	}
	if horizon > 0 {
		return fmt.Sprintf("every execution of %s that has no fault after round %d, although the algorithm runs for longer.", processes, horizon)
	}
	return "every execution of " + processes + "."
}

// tally has a line for each count, and then what qualifies them.
func (s *Search) tally(r *Report) string {
	var b strings.Builder
	var all Count
	for _, c := range s.Counts {
		if c.Processes == s.Counts[len(s.Counts)-1].Processes || c.Violations > 0 {
			fmt.Fprintf(&b, "With n = %d and f = %d: %s, %s.\n", c.Processes, c.Tolerated,
				text.Count(c.Executions, "execution"), text.Count(c.Violations, "violation"))
		}
		all.OtherExecutions, all.OtherViolations = all.OtherExecutions+c.OtherExecutions, all.OtherViolations+c.OtherViolations
		all.Endless, all.SomeDraws = max(all.Endless, c.Endless), all.SomeDraws || c.SomeDraws
	}
	var notes []string
	if all.OtherExecutions > 0 {
		notes = append(notes, fmt.Sprintf("Those have distinct inputs; with inputs of 0 and 1 there were %d more, and %s.",
			all.OtherExecutions, text.Count(all.OtherViolations, "violation")))
	}
	if r.Stack.Model.Lies {
		notes = append(notes, "A lie is a message of that round, in which each part is an input, a bool, or what an honest process has there.")
	}
	if all.Endless > 0 {
		notes = append(notes, fmt.Sprintf("Some do not halt. Their faults stop once nothing is missing, and after round %d a random choice has one result.", all.Endless))
	}
	if all.SomeDraws {
		notes = append(notes, "Only some results of the widest random choices were tried.")
	}
	if s.Beyond != "" {
		notes = append(notes, "It went no further: "+s.Beyond+".")
	}
	if notes != nil {
		b.WriteString(text.Paragraph("", strings.Join(notes, " ")))
	}
	return b.String()
}
