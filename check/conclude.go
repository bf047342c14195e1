package check

import (
	"slices"
	"strings"

	"github.com/upon/upon/sim/scenario"
)

// conclude tidies the names, and plays the final script as a reader will, to be sure
// that it replays.
func (s *shrinker) conclude() *Counterexample {
	const mostSpelled = 40
	for _, tidy := range []func(*scenario.Script) *scenario.Script{distinctValues, orderedValues, orderedProcesses} {
		if s.edits {
			s.consider(s.improvise(tidy(s.script)), true)
		}
	}
	// A long tail of steps that would come by themselves is better left to "settle".
	for k := 0; s.best.byMoves() && len(s.script.Lines) > mostSpelled && k < mostSpelled; k++ {
		if f := s.improvise(edited(s.script, s.script.Lines[:k])); f.trace.Events != nil {
			s.best = f
			break
		}
	}
	c := &Counterexample{Schedule: s.schedule}
	var script *scenario.Script
	for _, most := range []int{mostSpelled, 0} {
		if script = s.record(s.best, most); s.best.property != nil {
			script.Lines = append(script.Lines, s.runner.stack.Expect(Violated, *s.best.property))
		}
		if c.Replays = s.replays(script); c.Replays {
			break
		}
	}
	if c.Replays && s.best.property != nil && s.edits {
		script = s.pare(script)
	}
	if c.Replays && s.best.stack.Model.Lies {
		c.Unreadable = s.readBack(script)
	}
	c.Property, c.Violation, c.Breach = s.best.property, s.best.violation, s.best.breach
	c.Model, c.Trace, c.Scenario = s.best.stack.Model, s.best.trace, script.String()
	c.encore = encore{stack: s.best.stack, settings: s.runner.settings, job: playJob(script, s.runner.settings, nil), dictated: s.edits}
	return c
}

// readBack says why the text of a script does not do what the script does, if a lie cannot be written out.
func (s *shrinker) readBack(script *scenario.Script) string {
	read, err := scenario.Parse("the scenario", strings.NewReader(script.String()), func(string) (*scenario.Stack, error) { return s.runner.stack, nil })
	if err == nil {
		var stage *scenario.Stage
		if stage, err = s.runner.run(s.schedule, playJob(read, s.runner.settings, nil)); err == nil && s.best.property != nil && s.best.find(stage).violation == nil {
			return "read back, it is another message"
		}
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// replays plays a script strictly, and keeps its run if that meets the goal.
func (s *shrinker) replays(script *scenario.Script) bool {
	var checks []scenario.Check
	stage, err := s.runner.run(s.schedule, playJob(script, s.runner.settings, &checks))
	s.work -= stage.Effort() + 2*len(script.Lines)
	replayed := s.best.find(stage)
	if err != nil || replayed.trace.Events == nil ||
		s.best.property != nil && slices.ContainsFunc(checks, func(c scenario.Check) bool { return c.Verdict != Holds && c.Verdict != "" }) {
		return false
	}
	s.best = replayed
	return true
}

// pare deletes each move that a reader could delete, and each run of equal ones, until
// there is none. The shrinker may have left some, for it prefers fewer steps to fewer lines.
func (s *shrinker) pare(script *scenario.Script) *scenario.Script {
	s.work = 4_000_000
	for i, kept := 0, 0; kept < len(script.Lines)-1 && s.work > 0; i, kept = i+1, kept+1 {
		i %= len(script.Lines) - 1 // the last is the expectation
		end := i + 1
		for script.Write(script.Lines[end]) == script.Write(script.Lines[i]) {
			end++
		}
		for _, end := range slices.Compact([]int{end, i + 1}) {
			if shorter := edited(script, slices.Concat(script.Lines[:i], script.Lines[end:])); s.replays(shorter) {
				script, i, kept = shorter, i-1, -1
				break
			}
		}
	}
	return script
}
