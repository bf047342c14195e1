package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
)

// expedition is a series of searches: one for each size and each workload. Each must reach its
// floor, or nothing holds. After that they go further for as long as the effort allows.
type expedition struct {
	*campaign
	report  *Report
	open    []spec.Property
	probes  []*probe
	stalled *finding

	solos int   // runs of one process alone, which go by that number as others do by their schedule
	hangs []int // those that are known never to return
	shown int   // states, as progress
	stop  int   // the work at which a search that need not go on gives up; 0 while it must
}

var (
	errNoWorkload  = errors.New("the specification has no small workload")
	errNothingSeen = errors.New("the bound on messages ended the runs before any application got an indication")
	errEffort      = errors.New("the effort is spent")
	errLimit       = errors.New("the search met its limit")
)

func (x *expedition) fill(report *Report) error {
	x.report, x.open, report.Search = report, slices.Clone(x.properties), &Search{}
	err := explore.ErrFound
	// After a violation it starts again, so that each property gets a verdict of its own.
	for errors.Is(err, explore.ErrFound) && len(x.open) > 0 && report.Breach == nil && report.Unsettled == nil &&
		(!x.failFast || len(x.open) == len(x.properties)) {
		if err = x.prepare(); err == nil {
			err = x.coverRequired()
		}
		if err == nil {
			err = x.deepen()
		}
		if err == nil && x.stalled != nil {
			x.show(*x.stalled)
			err = explore.ErrFound
		}
		if err == nil && !slices.ContainsFunc(x.probes, x.meaningful) {
			err = errNothingSeen
		}
		x.account(!errors.Is(err, explore.ErrFound))
	}
	if errors.Is(err, scenario.ErrCall) || errors.Is(err, errNoWorkload) || errors.Is(err, explore.ErrAsymmetric) {
		return err
	} else if err != nil && !errors.Is(err, explore.ErrFound) {
		report.Search.Stopped = excuse(err)
	}
	report.conclude(err == nil)
	return nil
}

func (x *expedition) prepare() error {
	x.probes, x.stop, x.stalled = nil, 0, nil
	for n := x.least; n <= x.most; n++ {
		workloads := x.workloads(n)
		if len(workloads) == 0 {
			return fmt.Errorf("%w among %s", errNoWorkload, text.Count(n, "process"))
		}
		for i, calls := range workloads {
			config := explore.Config{
				Stack: x.stack, Properties: x.open, N: n, Calls: calls, Without: explore.Faults(x.without), Symmetric: x.symmetric,
				Run: x.run, Judge: x.judge, Poll: x.poll,
			}
			search := explore.New(config)
			usual, err := search.Usual()
			if err != nil {
				return err
			}
			p := newProbe(search, usual, &x.limits)
			switch x.probes = append(x.probes, p); {
			case usual <= p.floor.Sends || x.sends != nil:
			case p.top.Depth == 0:
				p.mustShow = i == 0
			default:
				x.probes = append(x.probes, p.faultless(explore.New(config), i == 0))
			}
		}
	}
	return nil
}

// meaningful reports whether a search, of the largest size, has got far enough for anything to go wrong.
func (x *expedition) meaningful(p *probe) bool {
	return p.n == x.most && (p.reach.Shown || !p.reach.Cut || len(p.calls) == 0)
}

// coverRequired goes round the searches, so that a shallow violation in any is found first.
func (x *expedition) coverRequired() error {
	for again := true; again; {
		again = false
		for _, p := range x.probes {
			if p.owes() {
				if err := p.advance(); err != nil {
					return err
				}
				again = true
			}
		}
	}
	return nil
}

// deepen spends the effort, and some times more on the searches that are still short.
func (x *expedition) deepen() error {
	const forShort = 4
	if err := x.spend(forShort*x.effort, (*probe).short); err != nil {
		return err
	}
	return x.spend(x.effort, func(*probe) bool { return true })
}

// spend always goes on with the search whose last advance was the cheapest.
func (x *expedition) spend(effort int, wanted func(*probe) bool) error {
	for x.stop = effort; ; {
		var next *probe
		for _, p := range x.probes {
			if p.search != nil && wanted(p) && (next == nil || p.growth < next.growth) {
				next = p
			}
		}
		if _, work, _ := x.usage(); next == nil || work+next.growth >= effort {
			return nil
		}
		if err := next.advance(); errors.Is(err, errEffort) {
			next.search = nil
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (x *expedition) usage() (states, work, bytes int) {
	for _, p := range x.probes {
		if s := p.search; s != nil {
			states, work, bytes = states+s.States(), work+s.Work(), bytes+s.Bytes()
		} else {
			states, work = states+p.states, work+p.work
		}
	}
	return states, work, bytes
}

func (x *expedition) poll() error { return x.limit(x.usage()) }

// limit shows the progress, and gives an error if the search is to stop.
func (x *expedition) limit(states, work, bytes int) error {
	if x.progress != nil {
		x.shown = max(x.shown, x.report.Search.States+states) // a search that starts again counts anew
		x.progress(x.shown, 0)
	}
	switch {
	case x.context.Err() != nil:
		return fmt.Errorf("the search was stopped (%w)", context.Cause(x.context))
	case x.stop > 0 && (work >= x.stop || int64(bytes) > max(x.memory, DefaultMemory)/4*3): // the default limit must not spoil a verdict
		return errEffort
	case states > x.states:
		return fmt.Errorf("%w of %s", errLimit, text.Count(x.states, "state"))
	case int64(bytes) > x.memory:
		return fmt.Errorf("%w of %d MB of memory", errLimit, x.memory>>20)
	}
	return nil
}

func (x *expedition) run(j explore.Job, solo bool) (*scenario.Stage, error) {
	number := 0
	if solo {
		if x.solos++; slices.Contains(x.hangs, x.solos) {
			return nil, nil
		}
		number = x.solos
	}
	return x.runner.run(number, j)
}

// judge keeps for the last a run that was cut, goes on without end, and still lacks something.
// Wider bounds may yet show it to repeat, which is a violation.
func (x *expedition) judge(stage *scenario.Stage, cut bool) bool {
	found := findings(stage, x.open, !cut)
	if found == nil && stage.Err() != nil && x.stalled == nil && stage.Missing() {
		x.stalled = new(goal{}.find(stage))
	}
	for _, f := range found {
		x.show(f)
		x.open = slices.DeleteFunc(slices.Clone(x.open), f.settles)
	}
	return found != nil
}

func (x *expedition) show(f finding) {
	const work = 2_000_000
	x.report.add(x.runner.shrink(f, 0, work).confirm(f))
}

// account adds up the searches, and if their properties are still open says what they covered.
func (x *expedition) account(covered bool) {
	states, _, _ := x.usage()
	all := x.report.Search
	all.States += states
	for _, p := range x.probes {
		all.Maps = all.Maps || p.reach.Maps
		if all.Hidden = cmp.Or(all.Hidden, p.reach.Hidden); covered {
			all.Covered = append(all.Covered, x.boundsOf(p))
		}
	}
}

func excuse(err error) string {
	u, is := errors.AsType[*explore.Unrepeatable](err)
	if errors.Is(err, errLimit) {
		return err.Error() + ". Raise that limit, or narrow the bounds"
	} else if !is {
		return err.Error()
	}
	why := u.Error()
	if u.Step != "" {
		why += fmt.Sprintf(`, at the step "%s"`, u.Step)
	}
	if u.Modules != nil {
		why += ". Look in the module " + text.List(u.Modules, "or")
	} else {
		why += ". Look"
	}
	return why + " for a range over a Go map, math/rand, time.Now, a global variable, or a variable that processes share"
}
