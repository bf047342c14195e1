package check

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Exhaustive runs the stack that build gives each process under every schedule of the model,
// within bounds that its verdict states. It reports as [Random] does, and gives up as
// inconclusive shortly before the test would time out.
func Exhaustive[M any](t *testing.T, s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M, options ...Option) {
	t.Helper()
	if deadline, ok := t.Deadline(); ok {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Until(deadline)*9/10, errors.New("the test was about to time out"))
		defer cancel()
		options = append([]Option{Context(ctx)}, options...)
	}
	report, err := ExhaustiveReport(s, model, build, options...)
	tell(t, report, err)
}

// ExhaustiveReport is [Exhaustive] without a test, as [RandomReport] is.
func ExhaustiveReport[M any](s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M, options ...Option) (*Report, error) {
	stack, err := scenario.Bind(s, model, build)
	if err != nil {
		return nil, err
	}
	return Explore(stack, options...)
}

// Explore is [ExhaustiveReport] for a stack that is already bound.
func Explore(stack *scenario.Stack, options ...Option) (*Report, error) {
	const mostHangs = 3 // each leaves a goroutine spinning
	for hangs := []int(nil); ; {
		c, err := newCampaign(stack, append([]Option{func(s *settings) { s.most = usualSize(stack.Model) }}, options...))
		if err == nil {
			err = c.validateLimits(stack.Model)
		}
		if err != nil {
			return nil, err
		} else if stack.Workload == nil && stack.Small == nil && stack.Inputs == nil && c.calls == nil {
			return nil, noWorkload(stack)
		}
		x := &expedition{campaign: c, hangs: hangs}
		report, fill := c.blankReport(), x.fill
		if stack.Model.LockStep {
			fill = x.count
		}
		hang := c.runner.supervise(func() { err = fill(report) })
		if hang == nil {
			return report, err
		}
		// The abandoned goroutine may yet wake up, so nothing of its report is used.
		report = c.blankReport()
		switch report.Search = (&Search{}); {
		case hang.schedule == 0:
			report.Breach, report.Verdict = c.runner.diagnose(hang), Violated
			return report, nil
		case len(hangs) == mostHangs:
			report.Search.Stopped, report.Verdict = "a process "+hang.breach.What+", and the search found no run that leads there", Inconclusive
			return report, nil
		}
		// One process hung alone. The search repeats, so the next can take that step for a
		// breach without running it, and find a run of the whole system that gets there.
		hangs = append(hangs, hang.schedule)
	}
}

// usualSize is the largest system that a search tries unasked. In lock step it takes four for two
// crashes to leave two that disagree, and a liar takes as many as its model says.
func usualSize(model sim.Model) int {
	const most = 5
	n := DefaultExplored
	if model.LockStep && model.Links != sim.FairLossLinks && !model.Omissions && model.Crashes.Of(n+1) > 1 {
		n++
	}
	for model.Lies && n < most && (model.Crashes.Of(n) == 0 || n <= 3*int(model.Crashes)) {
		n++
	}
	return n
}

// workloads gives those of a search among n processes.
func (c *campaign) workloads(n int) (all [][]spec.Call) {
	const draws, kept = 32, 3
	switch {
	case c.calls != nil:
		return [][]spec.Call{c.calls}
	case c.stack.Inputs != nil && c.stack.Small != nil:
		return slices.Concat(c.stack.Inputs(n), c.stack.Small(n))
	case c.stack.Inputs != nil:
		return c.stack.Inputs(n)
	case c.stack.Small != nil && c.stack.Model.Lies && c.stack.Model.Crashes.Of(n) > 0 && !c.stack.Model.LockStep:
		return c.stack.Small(n)[:1] // a liar takes more processes, and adds requests of its own
	case c.stack.Small != nil:
		return c.stack.Small(n)
	}
	r := rand.New(rand.NewPCG(c.seed, 0))
	for range draws {
		all = append(all, c.stack.Workload(r, n))
	}
	slices.SortStableFunc(all, func(a, b []spec.Call) int { return cmp.Compare(len(a), len(b)) })
	all = slices.CompactFunc(all, func(a, b []spec.Call) bool { return len(a) == len(b) })
	return all[:min(kept, len(all))]
}
