package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/upon/upon/sim/scenario"
)

// MaxSeeds is the most plays that [Odds] makes.
const MaxSeeds = 10_000_000

// Odds plays a script under each of the seeds 1 … seeds, in the place of its own, and gives how
// often each of its expectations was met. The faults are the script's, whatever is drawn, so this
// measures a randomized algorithm against an adversary that cannot see its coins. A run that is
// cut short meets nothing. Of the options it heeds Budget, StepTimeout and Progress.
func Odds(script *scenario.Script, seeds int, options ...Option) ([]Frequency, error) {
	s, err := configure(script.Stack, options)
	if err != nil {
		return nil, err
	} else if seeds < 1 || seeds > MaxSeeds {
		return nil, fmt.Errorf("a scenario is played under 1 to %d seeds, not %d", MaxSeeds, seeds)
	}
	if !slices.ContainsFunc(script.Lines, func(l scenario.Line) bool { return l.Op == scenario.Expect }) {
		return nil, errors.New(`the scenario expects nothing, so there is nothing to count. Add a line such as "expect holds agreement"`)
	}
	var all []Frequency
	var failure error
	r, seeded := newRunner(script.Stack, s), *script
	hang := r.supervise(func() {
		for seed := 1; seed <= seeds && failure == nil; seed++ {
			var checks []scenario.Check
			seeded.Seed = uint64(seed)
			stage, err := r.run(seed, playJob(&seeded, s, &checks))
			if breach := stage.Breach(); breach != nil {
				err = breach
			}
			if err != nil {
				failure = fmt.Errorf("with seed %d: %w", seed, err)
			}
			all = tallied(all, slices.DeleteFunc(checks, func(c scenario.Check) bool { return c.Verdict == "" }))
			if s.progress != nil {
				s.progress(seed, seeds)
			}
		}
	})
	if hang != nil {
		return nil, fmt.Errorf("with seed %d: %w", hang.schedule, r.diagnose(hang).Breach)
	}
	return all, failure
}

// Frequency is how often one expectation was met.
type Frequency struct {
	Line int
	Text string
	Met  int
}

func tallied(all []Frequency, checks []scenario.Check) []Frequency {
	for i, c := range checks {
		if i == len(all) {
			all = append(all, Frequency{Line: c.Line, Text: c.Text})
		}
		if c.Verdict == Holds {
			all[i].Met++
		}
	}
	return all
}
