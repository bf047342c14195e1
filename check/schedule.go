package check

import (
	"cmp"
	"math/rand/v2"
	"sort"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// schedule is all that a random run depends on, besides the seed.
type schedule struct {
	n        int
	stream   uint64
	open     []spec.Property // yet to be violated
	delay    *time.Duration  // if set, the bound on delays, which is otherwise drawn
	patience int             // multiplies the budget, and the repeats that count as news
}

func (c *campaign) schedule(i int, open []spec.Property) schedule {
	var pcg rand.PCG
	pcg.Seed(^c.seed, uint64(i))
	return schedule{n: c.size(rand.New(&pcg), i), stream: uint64(i), open: open, patience: 1}
}

func (c *campaign) job(s schedule) job {
	return func(stage *scenario.Stage, start opener) error {
		r := rand.New(rand.NewPCG(c.seed, s.stream))
		calls := c.stack.Workload(r, s.n)
		for redraws := 4; s.stream <= gentle && redraws > 0; redraws-- {
			if other := c.stack.Workload(r, s.n); len(other) < len(calls) {
				calls = other
			}
		}
		budget, step := scenario.Limits(s.n, len(calls))
		budget = cmp.Or(c.budget, budget)
		budget = max(budget, min(budget*s.patience, scenario.MaxBudget))
		config := sim.Config{N: s.n, Names: c.names[s.n], Seed: r.Uint64N(1_000_000), Budget: budget, StepLimit: step}
		if start(config); stage.Told() && c.stack.Model.Crashes < 0 {
			config.Model = c.stack.Model.WithCrashes(tolerance(r, c.stack.Model, s.n))
			start(config)
		}
		var phrases []sim.Phrase
		if stage.Config().Model.Lies && stage.Config().Model.Crashes.Of(s.n) > 0 {
			phrases = stage.Rehearse(calls)
			start(config)
		}
		stage.Repeats *= s.patience

		agenda := stage.Agenda(calls)
		load := sim.Workload{
			Requests: agenda.Len(), Make: func(int) { agenda.Make() }, Ready: agenda.Ready, Favour: agenda.Favour,
			Deep: c.stack.Deep, Led: c.stack.Led, Restless: c.stack.Restless, Inputs: c.stack.Inputs != nil,
		}
		if phrases != nil {
			load.Phrases, load.Words = phrases, c.stack.Words(calls)
		}
		if c.stack.Recovered != nil {
			load.Recovered = func(at upon.ID) int { return agenda.Add(c.stack.Recovered(r, at)) }
		}
		_ = stage.Storm(r, load) // the stage keeps whatever ends the run
		// Most runs stop once nothing is missing. A few stay, to see if something comes twice.
		if stage.Awaited = s.open; r.IntN(64) > 0 {
			stage.Patience = sim.Hasty
		}
		calm := drawDelays(r, stage, s.n*s.n*(len(calls)+1))
		if calm.Within = min(calm.Within, c.mostDelay); s.delay != nil {
			calm.Within = *s.delay
		}
		c.lastDelay = calm.Within
		_ = agenda.Finish(calm)
		_ = stage.Audit()
		return agenda.Err
	}
}

// tolerance draws the f that a stack is built with. The most that the model allows is not the
// hardest: among n, an algorithm that bears n-1 crashes needs one round fewer than the rule says.
func tolerance(r *rand.Rand, model sim.Model, n int) sim.Bound {
	most := model.Crashes.Of(n)
	switch k := r.IntN(4); {
	case k == 0:
		return sim.Bound(r.IntN(most + 1))
	case k == 1 || model.Lies:
		return sim.Bound(most)
	default:
		return sim.Bound(max(most-1-r.IntN(2), min(most, 1)))
	}
}

// gentle is how many schedules start a campaign with small systems and little work,
// so that the first failure is likely to be a simple one.
const gentle = 64

// size seldom tries a system of one. Three is the least in which majorities differ, and
// each process more makes a deep fault rarer and a run dearer.
func (c *campaign) size(r *rand.Rand, i int) int {
	most := min(c.most, c.least+i/8)
	if i > gentle {
		most = c.most
	}
	n := c.least + r.IntN(most-c.least+1)
	switch {
	case c.stack.Deep && i <= gentle:
		n = 3
	case c.stack.Deep && c.stack.Model.Crashes != sim.AllButOne && r.IntN(20) > 0:
		n = 3 + max(0, r.IntN(12)-9)
	case c.stack.Deep && c.stack.Model.Crashes == sim.AllButOne && r.IntN(2) > 0:
		n = 3 + r.IntN(2)
	case c.stack.Model.Lies && c.stack.Model.Crashes.Of(n) == 0 && r.IntN(4) > 0:
		for n < c.most && c.stack.Model.Crashes.Of(n) == 0 { // the least that has a liar
			n++
		}
	case n == 1 && most > 1 && r.IntN(8) > 0:
		n = 2 + r.IntN(min(most, 4)-1)
	}
	return min(max(n, c.least), c.most)
}

// drawDelays draws the bound on delays from far below the shortest timer to far above
// it, but the less far the more work the run has, since all of it may be resent. Now and
// then a run with little work gets silences longer than any timeout is likely to be.
func drawDelays(r *rand.Rand, stage *scenario.Stage, work int) sim.Calm {
	const littleWork = 9
	calm := sim.Calm{Seed: r.Uint64N(1000), Bursts: r.IntN(4) == 0}
	shortest, longest := stage.TimerRange()
	switch bound := stage.Config().Model.MaxDelay; {
	case bound > 0:
		calm.Within = bound * time.Duration(r.IntN(2))
	case work <= littleWork && r.IntN(48) == 0:
		calm.Within = [...]time.Duration{30 * shortest, 300 * shortest, 3 * longest}[r.IntN(3)]
		calm.Within, calm.Bursts = min(calm.Within, 1000*shortest), true
	default:
		percent := [...]int{0, 0, 0, 1, 1, 10, 10, 50, 50, 100, 100, 300, 300, 1000, 3000, 10000}[r.IntN(16)]
		calm.Within = shortest / 100 * time.Duration(min(percent, max(100, 20_000/work)))
	}
	return calm
}

// outwaited reports whether a run fails only for want of something that time or luck might yet bring.
func outwaited(stage *scenario.Stage) bool {
	if stage.Err() != nil {
		return stage.Breach() == nil && (stage.Ticking() || stage.Seed() != 0)
	}
	return stage.Ticking() && stage.Fair() && stage.Missing()
}

// reconsider tells an algorithm that is slow from one that never gets there. It finds
// about the shortest delays under which the latest run still fails, and tries those with
// far more patience. A slow learner passes then, and is spared long delays from there
// on. It leaves on the stage the run to judge, and gives its schedule.
func (c *campaign) reconsider(i int, s schedule) schedule {
	const patience = 16
	stage := &c.runner.stage
	fails := func(s schedule, delay time.Duration) bool {
		s.delay = &delay
		_, _ = c.runner.run(i, c.job(s)) // it had no error the first time
		return outwaited(stage)
	}
	unit, _ := stage.TimerRange()
	drawn, unsettled := c.lastDelay, stage.Err() != nil
	hard, bearable := drawn, c.mostDelay
	switch {
	case c.stack.Model.MaxDelay > 0 || drawn <= unit || unit == 0:
	case fails(s, 0):
		hard = 0
	default:
		least := unit * time.Duration(1+sort.Search(int(drawn/unit), func(k int) bool { return fails(s, unit*time.Duration(k+1)) }))
		// At the very threshold, mistakes are so rare that a run may end between two.
		hard, bearable = least*3/2, max(unit, least/2)
	}
	patient := s
	if patient.patience, patient.delay = patience, &hard; !fails(patient, hard) {
		c.mostDelay = bearable
		return patient
	}
	if s.delay = &hard; unsettled && fails(s, hard) {
		return s
	}
	s.delay = &drawn
	fails(s, drawn)
	return s
}
