package check_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/synchronous/synchronoustest"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/sim/scenario"
)

// flooder is a student's consensus that floods the least value, in messages of any type.
type flooder[M any] struct {
	*habits[M]
	p      *upon.Process
	module *upon.Module
	runner round.Runner
	decide *upon.Indication[string]
	f      int
	least  string
}

// habits are how one flooder differs from another.
type habits[M any] struct {
	pack    func(c *flooder[M]) M
	unpack  func(M) string
	finish  func(c *flooder[M], r int) (halt bool)
	unready bool
}

func (h habits[M]) stack(t *testing.T, model sim.Model) *scenario.Stack {
	t.Helper()
	stack, err := scenario.Bind(synchronoustest.Consensus, model, func(p *upon.Process, net upon.Network) consensus.Consensus[string] {
		c := &flooder[M]{habits: &h, p: p, runner: oracle.LockStep(p, net), f: sim.Tolerated(p)}
		c.module = p.Mount("cons", c)
		c.decide = upon.NewIndication[string](c.module, "Decide")
		round.Attach(p, c.runner, c)
		upon.Register[[]tone](p)
		return c
	})
	require.NoError(t, err)
	return stack
}

func (c *flooder[M]) OnDecide(h func(string)) { c.decide.Handle(h) }

func (c *flooder[M]) Propose(v string) {
	if c.least = v; !c.unready {
		c.runner.Start()
	}
}

func (c *flooder[M]) Messages(_ int, out *round.Outbox[M]) { out.ToOthers(c.pack(c)) }

func (c *flooder[M]) Transition(r int, in round.Inbox[M]) bool {
	for _, m := range in.All() {
		c.least = min(c.least, c.unpack(m))
	}
	if c.finish != nil {
		return c.finish(c, r)
	} else if r == c.f+1 {
		c.decide.Trigger(c.least)
	}
	return r == c.f+1
}

func finishing(finish func(c *flooder[string], r int) bool) habits[string] {
	return habits[string]{pack: func(c *flooder[string]) string { return c.least }, unpack: func(m string) string { return m }, finish: finish}
}

// decidingAt decides in one round, and never halts.
func decidingAt(round func(f int) int) habits[string] {
	return finishing(func(c *flooder[string], r int) bool {
		if r == round(c.f) {
			c.decide.Trigger(c.least)
		}
		return false
	})
}

func bothChecks(t *testing.T, stack *scenario.Stack, options ...check.Option) []*check.Report {
	t.Helper()
	sampled, err := check.Sample(stack, append(options, check.Schedules(600))...)
	require.NoError(t, err)
	return []*check.Report{sampled, explored(t, stack, append(options, check.Processes(1, 3))...)}
}

func TestRightRoundsPassHoweverTheyEndAtLength(t *testing.T) {
	seeded.AtLength(t)
	for name, h := range map[string]habits[string]{
		"halts": finishing(nil), "never halts": decidingAt(func(f int) int { return f + 1 }), "is slow": decidingAt(func(int) int { return 90 }),
	} {
		for _, report := range bothChecks(t, h.stack(t, sim.LockStep), check.Processes(1, 3)) {
			assert.Equal(t, check.Holds, report.Verdict, "%s: %v", name, report)
		}
	}
}

func TestWrongRoundsAreCaughtAtLength(t *testing.T) {
	seeded.AtLength(t)
	unready := finishing(nil)
	unready.unready = true
	for name, c := range map[string]struct {
		habits[string]
		property, line string
	}{
		"f rounds":      {decidingAt(func(f int) int { return max(f, 1) }), "agreement", "allow 1 crash\n"},
		"never decides": {decidingAt(func(int) int { return 0 }), "termination", "settle\n"},
		"never starts":  {unready, "termination", "processes P1\n"},
		"decides again and again": {finishing(func(c *flooder[string], _ int) bool {
			c.decide.Trigger(c.least)
			return false
		}), "integrity", "after round 2\n"},
		"halts early": {finishing(func(*flooder[string], int) bool { return true }), "termination", "settle\n"},
	} {
		stack := c.stack(t, sim.LockStep)
		for _, report := range bothChecks(t, stack, check.Properties(c.property)) {
			require.Equal(t, check.Violated, report.Verdict, "%s: %v", name, report)
			found := report.Counterexamples()[0]
			assert.Contains(t, found.Scenario, c.line, name)
			assert.LessOrEqual(t, strings.Count(found.Scenario, "\n"), 9, found.Scenario)
			playsAgain(t, stack, found)
		}
	}
}

// Most executions decide long after the search has stopped following them, and a few never do.
func TestACensusWaitsForEachExecutionThatIsSlow(t *testing.T) {
	var counts []uint64
	for _, wait := range []int{3, 80} {
		report := explored(t, finishing(func(c *flooder[string], r int) bool {
			if r == wait && (c.p.Self() != 2 || c.least != "c") {
				c.decide.Trigger(c.least)
			}
			return r == wait && c.least == "a"
		}).stack(t, sim.LockStep.WithCrashes(2)), check.Processes(3, 3), check.Rounds(1), check.Properties("termination"))
		assert.Equal(t, check.Violated, report.Verdict)
		counts = append(counts, report.Search.Counts[0].Violations)
	}
	assert.Equal(t, []uint64{4, 4}, counts)
}

func TestALiarSaysNumbersThatNobodyElseDoes(t *testing.T) {
	stack := habits[int]{pack: func(*flooder[int]) int { return 1 }, unpack: func(m int) string { return []string{"zy", "zz"}[m] }}.stack(t, sim.Byzantine)
	report, err := check.Sample(stack, check.Properties("termination"))
	require.NoError(t, err)
	require.NotNil(t, report.Breach)
	assert.Contains(t, report.Breach.Breach.What, "index out of range")
}

func TestABreachInARoundIsDiagnosed(t *testing.T) {
	kept := habits[[]string]{
		pack:   func(c *flooder[[]string]) []string { return []string{c.least} },
		unpack: func(m []string) string { m[0] += "!"; return m[0][:len(m[0])-1] },
	}
	for kind, stack := range map[upon.BreachKind]*scenario.Stack{
		upon.Changed: kept.stack(t, sim.LockStep),
		upon.NoOracle: finishing(func(c *flooder[string], _ int) bool {
			c.module.After(time.Second, func() {})
			return true
		}).stack(t, sim.LockStep),
		upon.Panicked: finishing(func(c *flooder[string], r int) bool { return c.p.All()[r] < 0 }).stack(t, sim.LockStep),
	} {
		for _, report := range bothChecks(t, stack) {
			require.NotNil(t, report.Breach, "%v", report)
			assert.Equal(t, kind, report.Breach.Breach.Kind)
		}
	}
}

func TestACensusIsNotFooledByTheOrderOfAMap(t *testing.T) {
	stack := finishing(func(c *flooder[string], _ int) bool {
		c.decide.Trigger(slices.Collect(maps.Keys(map[string]bool{c.least: true, "a": true}))[0])
		return true
	}).stack(t, sim.LockStep.WithCrashes(0))
	assert.NotEqual(t, check.Holds, explored(t, stack, check.Properties("agreement")).Verdict)
}

type tone int

func (t tone) String() string { return []string{"far too low", "plain", "urgent", "very urgent"}[t+1] }

type answer bool

func (a answer) String() string { return "=" }

type note struct {
	Tone   tone
	ID     upon.MessageID
	To     upon.Group
	Wait   time.Duration
	Values map[upon.ID]*string
	Seen   map[string]bool
	Inner  any
	Pair   [2]struct{ Weight float64 }
	Nobody upon.ID
	Answer answer
}

// liesAreWrittenOut has a liar make flooding disagree, and plays that from the text of the scenario.
func liesAreWrittenOut[M any](t *testing.T, pack func(c *flooder[M]) M, unpack func(M) string) {
	t.Helper()
	stack := habits[M]{pack: pack, unpack: unpack}.stack(t, sim.Byzantine)
	sampled, err := check.Sample(stack, check.Properties("agreement"))
	require.NoError(t, err)
	for _, report := range []*check.Report{sampled, explored(t, stack, check.Properties("agreement"), check.FailFast())} {
		require.NotNil(t, report.Results[0].Counterexample, "%v", report)
		assert.Contains(t, report.Results[0].Counterexample.Scenario, " says ")
		assert.Empty(t, report.Results[0].Counterexample.Unreadable)
		playsAgain(t, stack, report.Results[0].Counterexample)
	}
}

func TestLiarsWorkOnAnyTypeOfMessage(t *testing.T) {
	liesAreWrittenOut(t, func(c *flooder[any]) any { return c.least }, func(m any) string { return m.(string) })
	liesAreWrittenOut(t, func(c *flooder[*struct{ V string }]) *struct{ V string } { return &struct{ V string }{c.least} },
		func(m *struct{ V string }) string { return m.V })
	liesAreWrittenOut(t, func(c *flooder[note]) note {
		return note{
			1, upon.MessageID{Origin: 1, Seq: 2}, upon.GroupOf(0, 1), time.Second, map[upon.ID]*string{0: new(c.least), 1: nil},
			map[string]bool{"two words": true}, []tone{-1, 0, 2}, [2]struct{ Weight float64 }{{0.5}}, -1, true,
		}
	}, func(m note) string { return *m.Values[0] })
}

func TestACensusTooLargeIsRefusedWithItsCount(t *testing.T) {
	_, err := check.Explore(stackNamed(t, "floodset", "allow 4 crashes"), check.Processes(20, 20))
	assert.ErrorContains(t, err, "with n = 20 and f = 4 there are about 228798676631")

	_, err = check.Explore(stackNamed(t, "rotating-coordinator rounds=1", "allow 1 crash"), check.Processes(25, 25))
	assert.ErrorContains(t, err, "about 16777241 executions")

	report := explored(t, stackNamed(t, "random-attack rounds=12"))
	assert.Equal(t, []any{check.Holds, 2}, []any{report.Verdict, report.Most})
	assert.Contains(t, report.String(), "It went no further: with n = 3")
}
