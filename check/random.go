package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Sample is [RandomReport] for a stack that is already bound.
func Sample(stack *scenario.Stack, options ...Option) (*Report, error) {
	if stack.Workload == nil {
		return nil, noWorkload(stack)
	}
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

func noWorkload(stack *scenario.Stack) error {
	return fmt.Errorf("the specification %q has no workload, so it serves only for scenarios", stack.Abstraction)
}

// campaign is a series of random runs. Run i depends on the seed, on i and on mostDelay.
type campaign struct {
	*settings
	stack      *scenario.Stack
	properties []spec.Property
	seed       uint64
	runner     *runner
	names      []trace.Names // by size
	mostDelay  time.Duration // the longest bound on delays that is drawn
	lastDelay  time.Duration // the bound of the latest run
}

func newCampaign(stack *scenario.Stack, options []Option) (c *campaign, err error) {
	c = &campaign{stack: stack, mostDelay: time.Hour}
	if c.settings, err = configure(stack, options); err != nil {
		return nil, err
	}
	if c.seed, err = c.chosenSeed(); err != nil {
		return nil, err
	}
	for n := range c.most + 1 {
		c.names = append(c.names, trace.Numbered(n))
	}
	c.runner = newRunner(stack, c.settings)
	c.properties, err = stack.Judged(c.settings.names)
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
		s := c.schedule(i, open)
		stage, err := c.runner.run(i, c.job(s))
		if err != nil {
			return err
		}
		if outwaited(stage) && c.stack.Led && c.foundPlainer(report, i) {
			return nil
		} else if outwaited(stage) {
			s = c.reconsider(i, s)
		}
		found := findings(stage, open, report.Unsettled == nil)
		if report.undecided = cmp.Or(report.undecided, stage.Undecided()); stage.Err() != nil || stage.Undecided() != "" {
			unsettled++
		}
		if report.Unrepeatable == "" && (found != nil || i%64 == 0) {
			report.Unrepeatable = c.runner.repeat(i, c.job(s))
		}
		for _, f := range found {
			report.add(c.counterexample(f, i))
			open = slices.DeleteFunc(open, f.settles)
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

// foundPlainer ends a check with a violation of safety, if a run that lacks something has one, or any of the next few. That is
// shorter to read than a run that has to settle, and far quicker to be sure of. If there is none, it puts that run back on the stage.
func (c *campaign) foundPlainer(report *Report, i int) bool {
	const few = 200
	safety := slices.DeleteFunc(slices.Clone(c.properties), func(p spec.Property) bool { return p.Liveness })
	for next := i; next <= min(i+few, c.schedules) && len(safety) > 0; next++ {
		stage, _ := c.runner.run(next, c.job(c.schedule(next, safety))) // the check comes to any error in its turn
		if found := findings(stage, safety, false); found != nil {
			report.Schedules = next
			report.add(c.counterexample(found[0], next))
			report.conclude(false)
			return true
		} else if stage.Err() != nil { // each such run costs a whole budget
			break
		}
	}
	_, _ = c.runner.run(i, c.job(c.schedule(i, c.properties)))
	return false
}

// findings gives what has gone wrong on a stage. That the run met its budget counts only if
// it is wanted, and there is nothing else.
func findings(stage *scenario.Stage, open []spec.Property, wantsUnsettled bool) (found []finding) {
	for _, p := range open {
		if verdict, _ := stage.Judge(p); verdict == Violated {
			found = append(found, goal{property: &p}.find(stage))
		}
	}
	if stage.Breach() != nil || stage.Err() != nil && wantsUnsettled && found == nil {
		found = append(found, goal{breach: stage.Breach()}.find(stage))
	}
	return found
}

func (f finding) settles(p spec.Property) bool { return f.property != nil && p.Code == f.property.Code }
