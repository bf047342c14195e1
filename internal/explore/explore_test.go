package explore_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

var naiveRuns = flag.Int("naive", 400, "the most runs that the naive explorer plays for one comparison")

func TestMain(m *testing.M) { seeded.Main(m) }

// searchConfig has one property, which says only whether the order of events counts.
func searchConfig(p problem, ordered bool) explore.Config {
	var stage scenario.Stage
	return explore.Config{
		Stack: p.stack, N: p.n, Calls: p.calls, Wary: true, Ends: true,
		Properties: []spec.Property{{Unordered: !ordered, Judge: func(*spec.History) *spec.Violation { return nil }}},
		Judge:      func(s *scenario.Stage, _ bool) bool { return s.Breach() != nil },
		Poll:       func() error { return nil },
		Run: func(j explore.Job, _ bool) (*scenario.Stage, error) {
			return &stage, j(&stage, func(c sim.Config) { _ = stage.Open(p.stack, c) })
		},
	}
}

func search(t require.TestingT, p problem, ordered bool, change func(*explore.Config)) (findings, explore.Reach, int) {
	config := searchConfig(p, ordered)
	if change != nil {
		change(&config)
	}
	s := explore.New(config)
	s.Lies = p.lies()
	reach, err := s.Cover(p.Bounds, false)
	require.NoError(t, err)
	return found(s, ordered), reach, s.States()
}

func found(s *explore.Search, ordered bool) findings {
	f := newFindings()
	s.Histories(func(h *spec.History) { f.histories[worded(h, ordered)] = true }, func(h *spec.History) { f.ends[worded(h, ordered)] = true })
	return f
}

func lacking(all, some map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return some[key] })
}

// compare reports whether the naive explorer could finish. Where the bound on messages cuts, the
// real one may see more, since it knows a local state by the shortest way there.
func compare(t require.TestingT, p problem, ordered bool, mostRuns int) (findings, explore.Reach, bool) {
	want, finished := exploreNaively(p, ordered, mostRuns)
	if !finished {
		return want, explore.Reach{}, false
	}
	got, reach, _ := search(t, p, ordered, nil)
	where := fmt.Sprintf("%d processes, %+v, %v", p.n, p.Bounds, p.stack.Model)
	require.Empty(t, lacking(want.histories, got.histories), "histories that are missed: "+where)
	require.Empty(t, lacking(want.ends, got.ends), "ends that are missed: "+where)
	cycles := p.stack.Model.MaxDelay > 0 || p.stack.Model.Recovery || reach.Timers
	if !reach.Cut && !want.cut && !cycles || p.Sends == unbounded {
		require.Empty(t, lacking(got.histories, want.histories), "histories that cannot be: "+where)
		require.Empty(t, lacking(got.ends, want.ends), "ends that cannot be: "+where)
	}
	return want, reach, true
}

const unbounded = 1000

// sameVerdicts compares those of the whole check. The naive explorer settles no run, so where
// runs go on, the check may find more.
func sameVerdicts(t require.TestingT, p problem, want findings, reach explore.Reach) {
	report, err := check.Explore(p.stack, check.Processes(p.n, p.n), check.Requests(p.calls...), check.Depth(p.Depth), check.Sends(p.Sends))
	require.NoError(t, err)
	for _, r := range report.Results {
		if want.violated[r.Property.Code] {
			require.Equal(t, check.Violated, r.Verdict, "%v: %v", r.Property, report)
			require.True(t, r.Counterexample.Replays, "%v", report)
		} else if !reach.Cut && !reach.Timers {
			require.Equal(t, check.Holds, r.Verdict, "%v: %v", r.Property, report)
		}
	}
}

func TestEveryAlgorithmGoesAsUnderTheNaiveExplorerAtLength(t *testing.T) {
	seeded.AtLength(t)
	for _, entry := range catalog.All() {
		if entry.Model.LockStep {
			continue // see TestACensusCountsAsBruteForceDoes
		}
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			stack, err := catalog.Stack(strings.Replace(entry.Name, "heartbeat-fd", "heartbeat-fd period=1s", 1)) // fewer beats to a window
			require.NoError(t, err)
			indicated := false
			for n := 1; n <= 3; n++ {
				indicated = compareWidening(t, stack, n, *naiveRuns, false) || indicated
			}
			assert.True(t, indicated || compareWidening(t, stack, 2, 100_000, true), "no comparison got as far as an indication")
		})
	}
}

func smallest(stack *scenario.Stack, n int) problem {
	p := problem{stack: stack, n: n}
	if stack.Small != nil {
		p.calls = stack.Small(n)[0]
	} else if stack.Inputs != nil {
		p.calls = stack.Inputs(n)[0]
	}
	return p
}

// compareWidening goes on for as long as the naive explorer can, and reports whether it got to an indication.
func compareWidening(t *testing.T, stack *scenario.Stack, n, mostRuns int, hasty bool) (indicated bool) {
	p := smallest(stack, n)
	for finished := true; p.Depth <= 4 && (finished || p.Sends > 1); p.Depth++ {
		for p.Sends = 1; p.Sends < 20; p.Sends += max(1, p.Sends/4) {
			var want findings
			var reach explore.Reach
			if want, reach, finished = compare(t, p, p.Depth%2 == 0, mostRuns); !finished {
				break
			}
			if indicated = indicated || reach.Shown; indicated && hasty {
				return true
			}
			if assert.Empty(t, reach.Hidden); !reach.Cut {
				sameVerdicts(t, p, want, reach)
				break
			}
		}
	}
	return indicated
}

func TestWrongModelsGoAsUnderTheNaiveExplorer(t *testing.T) {
	for _, lines := range []string{
		"beb; links fair-loss", "eager-rb; allow omissions", "lazy-rb; links fifo; allow omissions", "majority-urb; allow 1 crash",
		"beb; allow 1 liar", "eager-rb; allow 1 liar", "bracha; allow 1 liar", "synchronizer; allow 1 liar", "timed-rounds; timing asynchronous",
		"beb; model fail-recovery; links perfect", "beb; model fail-recovery; links fifo; allow amnesia",
		"fifo-link; timing synchronous", "hierarchical; allow omissions", "heartbeat-fd; timing asynchronous",
	} {
		t.Run(lines, func(t *testing.T) {
			t.Parallel()
			name, changes, _ := strings.Cut(lines, "; ")
			stack, err := catalog.Stack(name)
			for line := range strings.SplitSeq(changes, "; ") {
				require.NoError(t, err)
				stack, err = stack.With(line)
			}
			require.NoError(t, err)
			p := problem{stack: stack, n: 2, Bounds: explore.Bounds{Depth: 1, Sends: unbounded}}
			if stack.Small != nil {
				p.calls = stack.Small(2)[0]
			}
			want, finished := exploreNaively(p, true, 100_000)
			require.True(t, finished)
			got, reach, _ := search(t, p, true, nil)
			assert.Equal(t, want.histories, got.histories)
			assert.Equal(t, want.ends, got.ends)
			sameVerdicts(t, p, want, reach)
		})
	}
}

// Listing what a restart may lose is work, so the search can end in the middle of a route.
func TestARouteIsGivenUpOnceTheSearchHasEnded(t *testing.T) {
	stack, err := catalog.Stack("beb")
	require.NoError(t, err)
	stack.Model = sim.FailRecovery.WithLinks(sim.PerfectLinks)
	s := explore.New(searchConfig(problem{stack: stack, n: 3, calls: stack.Small(3)[0]}, false))
	_, err = s.Cover(explore.Bounds{Depth: 1, Sends: unbounded}, false)
	require.NoError(t, err)
	assert.NotPanics(t, s.RouteAfterStop)
}
