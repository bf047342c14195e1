package check

import (
	"maps"
	"slices"
	"sort"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// goal is what a counterexample has to show: the violation of a property, a breach
// of one kind or, with neither, a run that never settles.
type goal struct {
	property *spec.Property
	breach   *upon.Breach
}

// finding is a run that did meet a goal.
type finding struct {
	goal
	violation *spec.Violation
	trace     trace.Trace // nil Events if the goal was not met
	seed      uint64
	stack     *scenario.Stack // with the run's own bound on faults
}

// finite reports whether the goal is met at one step, whatever follows it.
func (g goal) finite() bool { return g.breach != nil || g.property != nil && !g.property.Liveness }

// find copies from a stage as much of its run as meets the goal.
func (g goal) find(stage *scenario.Stage) finding {
	f, breach := finding{goal: g, seed: stage.Seed()}, stage.Breach()
	t := stage.Trace()
	switch {
	case g.property != nil:
		if _, f.violation = stage.Judge(*g.property); f.violation == nil {
			return f
		}
		if g.finite() {
			t, f.violation = earliest(t, *g.property)
		}
	case g.breach != nil:
		if breach == nil || breach.Kind != g.breach.Kind {
			return f
		}
		f.breach = breach
	case stage.Err() == nil || breach != nil:
		return f
	}
	f.trace, f.stack = t, stage.Stack()
	f.trace.Events = slices.Clone(t.Events)
	return f
}

// earliest cuts a trace after the step that breaks a safety property.
func earliest(t trace.Trace, p spec.Property) (trace.Trace, *spec.Violation) {
	var h spec.History
	upTo := func(i int) (trace.Trace, *spec.Violation) {
		for i++; i < len(t.Events) && t.Events[i].Kind.IsEffect(); {
			i++
		}
		prefix := trace.Trace{Names: t.Names, Events: t.Events[:i], Tolerated: t.Tolerated}
		h.Read(prefix)
		return prefix, p.Judge(&h)
	}
	return upTo(sort.Search(len(t.Events)-1, func(i int) bool {
		_, v := upTo(i)
		return v != nil
	}))
}

// shrinker looks for a simpler run that meets the same goal. It edits the script of
// the best run so far, plays what it can of the result, and records that afresh.
type shrinker struct {
	runner   *runner
	schedule int
	best     finding
	script   *scenario.Script
	cost     []int
	work     int  // left, in moves and messages
	edits    bool // some was given
}

// counterexample shrinks a finding. Deleting lines can end in a run that is minimal
// and still long, so it looks for a few more failures, among no more processes, and
// keeps the one that shrinks best.
func (c *campaign) counterexample(f finding, number int) *Counterexample {
	if c.unshrunk {
		return c.runner.shrink(f, number, 0).conclude()
	}
	others, tries, work, last, enough := 6, 600, 2_000_000, 2_000_000, short
	if c.stack.Led { // its moves are dearer, and an election alone takes several lines
		others, tries, work, last, enough = 3, 300, 1_000_000, 3_000_000, 20
		if !f.finite() {
			last = work
		}
	} else if c.stack.Deep {
		tries, work = 6000, 4_000_000
	}
	best, open := c.runner.shrink(f, number, work/4), c.properties
	if f.property != nil {
		open = []spec.Property{*f.property}
	}
	for i, found := 1, 0; i <= tries && found < others && work > 0 && len(best.script.Lines)+enough*soliloquies(best.script) > enough; i++ {
		n := max(c.least, min(2, c.most), len(best.script.Names)-i%2)
		if c.stack.Deep && i%2 == 1 {
			n = min(max(3, c.least), c.most)
		}
		stage, _ := c.runner.run(number, c.job(schedule{n: n, stream: uint64(i) << 32, open: open, patience: 1}))
		work -= stage.Spent()
		if other := f.find(stage); other.trace.Events != nil {
			share := max(work/2, 1)
			s := c.runner.shrink(other, number, share)
			if found, work = found+1, work-share+s.work; slices.Compare(s.cost, best.cost) < 0 {
				best = s
			}
		}
	}
	if best.work <= 0 {
		best = c.runner.shrink(best.best, number, last)
	}
	return best.confirm(f)
}

// confirm concludes. The shrinker is less patient than the check: if that has misled it, the
// run that was found is shown whole.
func (s *shrinker) confirm(found finding) *Counterexample {
	if shrunk := s.conclude(); shrunk.Replays || found.finite() {
		return shrunk
	}
	return s.runner.shrink(found, s.schedule, 0).conclude()
}

// shrink goes on until no line or process can be taken out, or the work is used up.
func (r *runner) shrink(f finding, schedule, work int) *shrinker {
	s := &shrinker{runner: r, schedule: schedule, work: work, edits: work > 0}
	s.consider(f, true)
	s.try(s.script, true) // the vigilance of a script finds the step that changes a message
	for improved := true; improved; {
		before := s.cost
		s.keepThePast()
		s.deleteLines()
		s.deleteProcesses()
		s.simplify()
		improved = slices.Compare(s.cost, before) < 0
	}
	return s
}

func (s *shrinker) record(f finding, mostSpelled int) *scenario.Script {
	return scenario.Record(f.stack, f.trace, f.seed, f.finite() && (moves(f.trace) <= mostSpelled || f.stack.Model.LockStep))
}

// byMoves reports whether a run is as simple as its moves are few. In lock step they come by
// themselves, and a fault only makes them fewer.
func (f finding) byMoves() bool { return f.finite() && !f.stack.Model.LockStep }

func moves(t trace.Trace) int { return t.Events[len(t.Events)-1].Step }

// consider keeps a finding if it is simpler than the best, or if a tie will do.
func (s *shrinker) consider(f finding, orTie bool) bool {
	if f.trace.Events == nil || f.byMoves() && s.script != nil && moves(f.trace) > s.cost[0] {
		return false
	}
	script := s.record(f, 2000)
	s.work -= 20 * len(script.Lines)
	cost := []int{len(script.Lines), len(script.Names), moves(f.trace), intricacy(script)}
	if f.byMoves() {
		cost[0] = moves(f.trace)
	} else if f.property == nil {
		cost[2] = 0 // every such run fills its budget
	}
	cost[0] += short * soliloquies(script)
	if order := slices.Compare(cost, s.cost); s.script != nil && (order > 0 || order == 0 && !orTie) {
		return false
	}
	s.best, s.script, s.cost = f, script, cost
	return true
}

// short is the length of a counterexample that there is no need to better.
const short = 4

// soliloquies counts what would leave a reader to wonder whether it takes two to fail:
// a request addressed to oneself, a detector with nobody to watch, and a process that
// forgets its own request where it could have forgotten its word to another.
func soliloquies(script *scenario.Script) int {
	count, requests := 0, 0
	var asked upon.Group
	for _, l := range script.Lines {
		if l.Blank && asked.Has(l.At) {
			count += 4
		}
		if l.Op == scenario.Request {
			asked.Add(l.At)
			if requests++; script.Stack.Addressed(l.Call.Verb) && l.Call.Peer == l.Call.At {
				count++
			}
		}
	}
	if requests == 0 && len(script.Names) == 1 {
		return 1
	}
	return count
}

// intricacy counts what a reader has to think twice about.
func intricacy(script *scenario.Script) int {
	count := 0
	for _, l := range script.Lines {
		for _, intricate := range []bool{
			l.Call.When != nil, l.Silently, l.ForGood, l.Blank, l.Pick.Nth > 0, l.Op == scenario.Idle,
			l.Op == scenario.Settle && l.Time > 0, l.Op == scenario.Settle && l.Time > 0 && !l.Bursts,
		} {
			if intricate {
				count++
			}
		}
		for range options(script, l) {
			count++
		}
		if l.Op == scenario.Say {
			count += l.Reaching.Len()
		}
	}
	return count + int(min(script.Seed, 1))
}

func (s *shrinker) try(script *scenario.Script, orTie bool) bool {
	return s.work > 0 && s.consider(s.improvise(script), orTie)
}

func (s *shrinker) improvise(script *scenario.Script) finding {
	config := s.runner.settings.config(script)
	// What was deleted may be made up for by letting the run go on.
	if n := len(script.Lines); n == 0 || script.Lines[n-1].Op < scenario.Settle {
		script = edited(script, append(slices.Clone(script.Lines), scenario.Line{Op: scenario.Settle}))
	}
	// Fewer processes may bear fewer faults.
	if n := len(script.Names); config.Model.Crashes != s.runner.stack.Model.Crashes {
		config.Model.Crashes = min(config.Model.Crashes, sim.Bound(s.runner.stack.Model.Crashes.Of(n)))
	}
	if s.best.byMoves() {
		config.Budget = min(config.Budget, 2*len(s.best.trace.Events)+100)
	}
	stage, _ := s.runner.run(s.schedule, func(stage *scenario.Stage, start opener) error {
		start(config)
		stage.Patience = sim.Usual // conclude is thorough
		if p := s.best.property; p != nil && p.Liveness {
			stage.Awaited = []spec.Property{*p}
		}
		script.Improvise(stage)
		return nil
	})
	s.work -= stage.Effort() + 2*len(script.Lines)
	return s.best.find(stage)
}

// keepThePast drops at one stroke all that the violation does not depend on.
func (s *shrinker) keepThePast() {
	if f := s.best; f.byMoves() && f.violation != nil && len(f.violation.Marks) > 0 && s.work > 0 {
		past := f.trace.Past(slices.Collect(maps.Keys(f.violation.Marks))...)
		s.try(scenario.Record(f.stack, past, f.seed, true), false)
	}
}

// deleteLines tries all the lines of a kind, and then ever shorter stretches.
func (s *shrinker) deleteLines() {
	for op := scenario.Receive; op < scenario.Settle; op++ {
		kept := slices.DeleteFunc(slices.Clone(s.script.Lines), func(l scenario.Line) bool { return l.Op == op })
		if len(kept) < len(s.script.Lines) {
			s.try(edited(s.script, kept), false)
		}
	}
	for size := max(1, len(s.script.Lines)/2); size > 0; size /= 2 {
		for end := len(s.script.Lines); end > 0 && s.work > 0; end = min(end-size, len(s.script.Lines)) {
			s.try(edited(s.script, slices.Delete(slices.Clone(s.script.Lines), max(0, end-size), end)), false)
		}
	}
}

// deleteProcesses also tries two at a time, which keeps a majority's margin.
func (s *shrinker) deleteProcesses() {
	const mostForPairs = 10
	least := s.runner.settings.least
	if s.runner.stack.Deep { // a process that disagrees with itself teaches little
		least = max(least, 2)
	}
	for a := upon.ID(len(s.script.Names) - 1); a >= 0; a = min(a-1, upon.ID(len(s.script.Names)-1)) {
		if len(s.script.Names) <= least || s.try(without(s.script, a), false) {
			continue
		}
		for b := a - 1; b >= 0 && len(s.script.Names) <= mostForPairs && len(s.script.Names)-2 >= least; b-- {
			if s.try(without(without(s.script, a), b), false) {
				break
			}
		}
	}
}

func (s *shrinker) simplify() {
	if s.script.Seed != 0 {
		unseeded := *s.script
		unseeded.Seed = 0
		s.try(&unseeded, false)
	}
	if f := s.script.Stack.Model.Crashes; f > 0 && f != s.runner.stack.Model.Crashes {
		fewer := *s.script
		fewer.Stack = s.runner.stack.Tolerating(int(f) - 1)
		s.try(&fewer, false)
	}
	for i := 0; i < len(s.script.Lines) && s.work > 0; i++ {
		for _, lines := range simpler(s.script, i) {
			if s.try(edited(s.script, lines), false) {
				break
			}
		}
	}
}
