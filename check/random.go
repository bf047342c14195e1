package check

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Sample is [RandomReport] for a stack that is already bound.
func Sample(stack *scenario.Stack, options ...Option) (*Report, error) {
	c, err := newCampaign(stack, options)
	if err != nil {
		return nil, err
	}
	report := c.blankReport()
	var failure error
	if hang := c.runner.supervise(func() { failure = c.fill(report) }); hang != nil {
		// The abandoned goroutine may yet wake up, so nothing of its report is used.
		report = c.blankReport()
		report.Breach = c.runner.diagnose(hang)
		report.Schedules, report.Verdict = report.Breach.Schedule, Violated
		return report, nil
	}
	return report, failure
}

// campaign is a series of random runs. Run i depends only on the seed and on i.
type campaign struct {
	*settings
	stack      *scenario.Stack
	properties []spec.Property
	seed       uint64
	runner     *runner
	names      []trace.Names // by size
}

func newCampaign(stack *scenario.Stack, options []Option) (c *campaign, err error) {
	c = &campaign{stack: stack}
	if stack.Workload == nil {
		return nil, fmt.Errorf("the specification %q has no workload, so it serves only for scenarios", stack.Abstraction)
	}
	if c.settings, err = configure(options); err != nil {
		return nil, err
	}
	if c.seed, err = c.chosenSeed(); err != nil {
		return nil, err
	}
	for n := range c.most + 1 {
		c.names = append(c.names, trace.Numbered(n))
	}
	c.runner = newRunner(stack, c.settings)
	c.properties, err = c.chosenProperties(stack)
	return c, err
}

func (c *campaign) blankReport() *Report {
	r := &Report{Stack: c.stack, Seed: c.seed, Least: c.least, Most: c.most, layers: c.layers}
	for _, p := range c.properties {
		r.Results = append(r.Results, Result{Property: p, Verdict: Inconclusive})
	}
	return r
}

// fill goes on after a violation, so that each property gets a verdict of its own.
func (c *campaign) fill(report *Report) error {
	const mostUnsettled = 3 // each costs a whole budget
	open, unsettled := slices.Clone(c.properties), 0
	for i := 1; i <= c.schedules && len(open) > 0 && unsettled < mostUnsettled && report.Breach == nil; i++ {
		report.Schedules = i
		stage, err := c.runner.run(i, c.schedule(i, open))
		if err != nil {
			return err
		}
		var found []finding
		for _, p := range open {
			if verdict, _ := stage.Judge(p); verdict == Violated {
				found = append(found, goal{property: &p}.find(stage))
			}
		}
		if stage.Err() != nil {
			if unsettled++; stage.Breach() != nil || report.Unsettled == nil && len(found) == 0 {
				found = append(found, goal{breach: stage.Breach()}.find(stage))
			}
		}
		if report.Unrepeatable == "" && (found != nil || i%64 == 0) {
			report.Unrepeatable = c.runner.repeat(i, c.schedule(i, open))
		}
		for _, f := range found {
			report.add(c.counterexample(f, i))
			open = slices.DeleteFunc(open, func(p spec.Property) bool { return f.property != nil && p.Code == f.property.Code })
			if c.failFast && f.property != nil {
				report.conclude(false)
				return nil
			}
		}
		if c.progress != nil {
			c.progress(i, c.schedules)
		}
	}
	report.conclude(unsettled == 0)
	return nil
}

// schedule gives run i. open are the properties that are yet to be violated.
func (c *campaign) schedule(i int, open []spec.Property) job {
	var pcg rand.PCG
	pcg.Seed(^c.seed, uint64(i))
	return c.scheduleAmong(c.size(rand.New(&pcg), i), uint64(i), open)
}

func (c *campaign) scheduleAmong(n int, stream uint64, open []spec.Property) job {
	return func(stage *scenario.Stage, start opener) error {
		r := rand.New(rand.NewPCG(c.seed, stream))
		calls := c.stack.Workload(r, n)
		for redraws := 4; stream <= gentle && redraws > 0; redraws-- {
			if other := c.stack.Workload(r, n); len(other) < len(calls) {
				calls = other
			}
		}
		budget, step := scenario.Limits(n, len(calls))
		start(sim.Config{N: n, Names: c.names[n], Seed: r.Uint64N(1_000_000), Budget: budget, StepLimit: step})

		var failure error
		request := func(call spec.Call) {
			if err := stage.Make(call); err != nil && errors.Is(err, scenario.ErrCall) {
				failure = err
			}
		}
		uncued := make([]int, 0, len(calls))
		for k, call := range calls {
			if call.When != nil {
				request(call)
			} else {
				uncued = append(uncued, k)
			}
		}
		// The stage keeps whatever ends the run.
		_ = stage.Storm(r, len(uncued), func(k int) { request(calls[uncued[k]]) })
		// Most runs stop once nothing is missing. A few stay, to see if something comes twice.
		if stage.Awaited = open; r.IntN(64) > 0 {
			stage.Patience = sim.Hasty
		}
		_ = stage.Calm(drawDelay(r, stage, n*n*(len(calls)+1)), r.Uint64N(1000))
		_ = stage.Audit()
		return failure
	}
}

// gentle is how many schedules start a campaign with small systems and little work,
// so that the first failure is likely to be a simple one.
const gentle = 64

// size seldom tries a system of one.
func (c *campaign) size(r *rand.Rand, i int) int {
	most := min(c.most, c.least+i/8)
	if i > gentle {
		most = c.most
	}
	n := c.least + r.IntN(most-c.least+1)
	if n == 1 && most > 1 && r.IntN(8) > 0 {
		n = 2 + r.IntN(min(most, 4)-1)
	}
	return n
}

// drawDelay draws the bound on delays from far below the shortest timer to far above
// it, but the less far the more work the run has, since all of it may be resent.
func drawDelay(r *rand.Rand, stage *scenario.Stage, work int) time.Duration {
	if bound := stage.Config().Model.MaxDelay; bound > 0 {
		return bound * time.Duration(r.IntN(2))
	}
	percent := [...]int{0, 0, 0, 1, 1, 10, 10, 50, 50, 100, 100, 300, 300, 1000, 3000, 10000}[r.IntN(16)]
	shortest, _ := stage.TimerRange()
	return min(shortest/100*time.Duration(min(percent, max(100, 20_000/work))), time.Hour)
}
