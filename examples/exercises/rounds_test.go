package exercises_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/chain"
	"github.com/upon/upon/sim/scenario"
)

// census searches every execution of n processes with f faults.
func census(t *testing.T, name string, n, f int, options ...check.Option) (*check.Report, check.Count) {
	t.Helper()
	stack, err := catalog.Stack(name)
	require.NoError(t, err)
	stack, err = stack.With(fmt.Sprintf("allow %d crashes", f))
	require.NoError(t, err)
	report, err := check.Explore(stack, append(options, check.Processes(n, n))...)
	require.NoError(t, err)
	require.Len(t, report.Search.Counts, 1)
	return report, report.Search.Counts[0]
}

func parsed(t *testing.T, source string) *scenario.Script {
	t.Helper()
	script, err := scenario.Parse("exercise.upon", strings.NewReader(source), catalog.Stack)
	require.NoError(t, err)
	return script
}

func TestRotatingEnumeration(t *testing.T) {
	for rounds, want := range map[int][2]uint64{2: {180, 42}, 3: {424, 0}} {
		_, count := census(t, fmt.Sprint("rotating-coordinator rounds=", rounds), 4, 2)
		assert.Equal(t, want, [2]uint64{count.Executions, count.Violations})
	}
	// The 42, by the round in which the second coordinator crashes. The first crashes in its own.
	reaching := func(others string, subset int) (names string) {
		for i, name := range strings.Fields(others) {
			if subset>>i&1 == 1 {
				names += " " + name
			}
		}
		return cmp.Or(names, " nobody")
	}
	split := map[int]int{}
	for first := range 8 {
		for second := range 9 {
			round := 2 - second/8
			run, err := check.Play(parsed(t, fmt.Sprintf("algorithm rotating-coordinator rounds=2\nprocesses 4\n"+
				"P1 proposes a\nP2 proposes b\nP3 proposes c\nP4 proposes d\nP1 crashes in round 1 reaching%s\nP2 crashes in round %d reaching%s\n"+
				"settle\nexpect holds agreement", reaching("P2 P3 P4", first), round, reaching("P1 P3 P4", second%8))))
			require.NoError(t, err)
			if run.Verdict == check.Violated {
				split[round]++
			}
		}
	}
	assert.Equal(t, map[int]int{1: 6, 2: 36}, split)
}

func TestFloodsetFourNeverDisagreesInThreeRounds(t *testing.T) {
	for _, rule := range []string{"minimum", "default"} {
		report, count := census(t, "floodset rule="+rule, 4, 2)
		assert.Equal(t, check.Holds, report.Verdict)
		assert.Equal(t, 16*count.Executions, count.OtherExecutions, "every input of 0 and 1")
		report, _ = census(t, "floodset rounds=2 rule="+rule, 4, 2)
		assert.Equal(t, check.Violated, report.Verdict)
	}
}

func TestChainOneRound(t *testing.T) {
	crash := func(p int, reaching ...upon.ID) []chain.Crash {
		c := chain.Crash{Process: upon.ID(p - 1), Round: 1}
		for _, rank := range reaching {
			c.Reaching.Add(rank - 1)
		}
		return []chain.Crash{c}
	}
	rows := []struct {
		inputs  []int
		crashes []chain.Crash
		witness upon.ID // by rank
		view    string
	}{
		{[]int{0, 0, 0}, nil, 2, "000"},
		{[]int{0, 0, 0}, crash(1, 2), 3, "-00"},
		{[]int{1, 0, 0}, crash(1, 2), 2, "100"},
		{[]int{1, 0, 0}, crash(3, 1, 2), 1, "100"},
		{[]int{1, 0, 0}, crash(2, 1), 3, "1-0"},
		{[]int{1, 1, 0}, crash(2, 1), 1, "110"},
		{[]int{1, 1, 0}, crash(3, 1), 2, "11-"},
		{[]int{1, 1, 1}, crash(3, 1), 1, "111"},
		{[]int{1, 1, 1}, nil, 0, ""},
	}
	for i, row := range rows[:len(rows)-1] {
		for _, side := range rows[i : i+2] {
			assert.Equal(t, row.view, chain.Execution{Inputs: side.inputs, Crashes: side.crashes}.View(row.witness-1, 1), "row %d", i+1)
		}
	}
	system := chain.System{N: 3, F: 1, Rounds: 1}
	links, err := system.Shortest()
	require.NoError(t, err)
	assert.Len(t, links, len(rows))
	assert.Equal(t, int64(104), system.Size().Int64())
}

func TestChainOtherSizes(t *testing.T) {
	for system, exists := range map[chain.System]bool{{N: 4, F: 2, Rounds: 2}: true, {N: 4, F: 2, Rounds: 3}: false, {N: 3, F: 2, Rounds: 2}: false} {
		links, err := system.Shortest()
		require.NoError(t, err)
		assert.Equal(t, exists, links != nil, "%+v", system)
		report, _ := census(t, fmt.Sprint("floodset rounds=", system.Rounds), system.N, system.F)
		assert.Equal(t, exists, report.Verdict == check.Violated, "%+v", system)
	}
}

func TestThreePhaseCommitTermination(t *testing.T) {
	for n := 2; n <= 4; n++ {
		report, count := census(t, "three-phase-commit", n, n-1, check.Rounds(3*n))
		assert.Equal(t, check.Holds, report.Verdict, "%v", report)
		assert.Zero(t, count.Horizon, "no execution goes on after round 3n")
	}
}

func TestPhaseKingFiveBearsEveryTraitor(t *testing.T) {
	report, _ := census(t, "phase-king", 5, 1)
	assert.Equal(t, check.Holds, report.Verdict, "%v", report)
}

// attack has two generals who want to, and loses the messages that a bit is set for.
func attack(rounds, losses int, more string) string {
	source := fmt.Sprintf("algorithm random-attack rounds=%d\nprocesses 2\n%sP1 proposes 1\nP2 proposes 1\n", rounds, more)
	for i := range 2 * rounds {
		if losses>>i&1 == 1 {
			source += fmt.Sprintf("lose from P%d to P%d in round %d\n", 1+i%2, 2-i%2, 1+i/2)
		}
	}
	return source + "settle\nexpect violated agreement"
}

func TestRandomAttackDisagreesForAtMostOneKey(t *testing.T) {
	for rounds := 1; rounds <= 4; rounds++ {
		worst := 0
		for losses := range 1 << (2 * rounds) {
			keys := 0
			for key := range rounds {
				run, err := check.Play(parsed(t, attack(rounds, losses, fmt.Sprintf("P1 draws %d\n", key))))
				require.NoError(t, err)
				if run.Verdict == check.Holds {
					keys++
				}
			}
			worst = max(worst, keys)
		}
		assert.Equal(t, 1, worst, "of %d keys", rounds)
	}
}

func TestRandomAttackDisagreesOnceInR(t *testing.T) {
	const seeds = 4000
	for _, rounds := range []int{2, 5, 10, 20} {
		odds, err := check.Odds(parsed(t, attack(rounds, 1<<(2*rounds-1), "")), seeds)
		require.NoError(t, err)
		chance, bound := float64(odds[0].Met)/seeds, 1/float64(rounds)
		t.Logf("%d rounds: %.4f, against %.4f", rounds, chance, bound)
		assert.InEpsilon(t, bound, chance, 0.2)
	}
}
