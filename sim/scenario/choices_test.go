package scenario_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

// choices plays a scenario, and gives what may follow it.
func choices(t *testing.T, source string) []string {
	t.Helper()
	script, err := scenario.Parse("walk", strings.NewReader(source), catalog.Stack)
	require.NoError(t, err, source)
	var stage scenario.Stage
	require.NoError(t, stage.Open(script.Stack, script.Config()), source)
	_, err = script.Play(&stage)
	require.NoError(t, err, source)
	return script.Choices(&stage)
}

func TestEveryChoiceCanBePlayed(t *testing.T) {
	for i, name := range catalog.Names() {
		r, source := rand.New(rand.NewPCG(uint64(i), 0)), "algorithm "+name+"\nprocesses 4\n"
		require.NotEmpty(t, choices(t, source), name)
		for range 12 {
			next := slices.DeleteFunc(choices(t, source), func(line string) bool { return line == "settle" }) // which takes long
			if len(next) == 0 {
				break
			}
			choices(t, source+next[r.IntN(len(next))])
			source += next[r.IntN(1+r.IntN(len(next)))] + "\n"
		}
	}
}

func TestTheChoicesAreWhatTheModelAllows(t *testing.T) {
	const sent = "algorithm beb\nlinks fifo\nallow 1 crash\nprocesses 2\nP1 broadcasts a\nP1 broadcasts b\n"
	assert.Equal(t, []string{"P2 receives a from P1", "P1 broadcasts m1", "P2 broadcasts m1", "settle", "P1 crashes", "P2 crashes"}, choices(t, sent))
	assert.Equal(t, []string{"P2 receives a from P1", "P2 broadcasts m1", "settle", "lose b from P1 to P2"}, choices(t, sent+"P1 crashes"))
	assert.Equal(t, []string{"after round 1", "settle", "lose from P1 to P2 in round 1"},
		choices(t, "algorithm floodset\nprocesses 2\nP1 proposes a\nP2 proposes b\nP1 crashes in round 1"))
}
