package scenario_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

func TestAMistakeAboutRoundsGetsAMend(t *testing.T) {
	const (
		flood = "algorithm floodset\nprocesses 2\nP1 proposes a\nP2 proposes b\n"
		eig   = "algorithm eig\nprocesses 4\nP1 proposes 1\nP2 proposes 1\nP3 proposes 1\nP4 lies\n"
	)
	for source, want := range map[string]string{
		flood + "after round 2\nP1 crashes in round 1": ":6: round 1 is over",
		flood + "after round 1\nP1 crashes in round 1": ":6: round 1 is over",
		flood + "P1 crashes in round 0":                "rounds count from 1",
		flood + "after round 99999":                    "The most is 10000",
		flood + "P1 crashes reaching P2":               `Add "in round 1"`,
		flood + "lose from P1 to P2 in round 1":        "perfect links lose nothing",
		flood + "P1 lies":                              `Add "allow 1 liar"`,
		flood + "P1 times out":                         "no timer",

		"algorithm floodset\nprocesses 2\nP1 proposes a\nsettle":                    `P2 has no input. Put "P2 proposes <value>"`,
		"algorithm floodset over timed-rounds\nprocesses 2\nP1 proposes a\nwait 1s": "P2 has no input",
		"algorithm two-phase-commit\nprocesses 2\nP1 votes maybe":                   "Write 0 or 1",
		"algorithm beb\nprocesses 2\nafter round 1":                                 "does not go in lock step",

		flood + "partition P1 | P2":                                       "links fair-loss",
		flood + "P2 receives a from P1":                                   "arrives by itself",
		"algorithm two-phase-commit\nprocesses 1\nexpect P1 decided true": "Write 0 or 1",
		eig + "P4 says [] to P1 in round 1\nP4 says [] to all in round 1": "P4 has already sent P1",
		eig + "P3 lies":                                           `add "allow 2 liars"`,
		eig + "P4 proposes 1":                                     "P4 has turned liar",
		eig + "P3 says [] to P1 in round 1":                       "P3 is no liar",
		eig + "P4 says [] to P1":                                  `Add "in round 1"`,
		eig + "P4 says 1 to P1 in round 1":                        `"1" stands where a list [claim(path, value), ...] should`,
		eig + "P4 says [claim(1)] to P1 in round 1":               "stands where claim(path, value) should",
		eig + "P4 says [claim([P9], 1)] to P1 in round 1":         `"P9" stands where a process should`,
		"algorithm bracha\nprocesses 4\nP1 lies\nP1 says x to P2": "send(seq, body), echo(id, body) or ready(id, body)",
	} {
		script, err := scenario.Parse("f", strings.NewReader(source), catalog.Stack)
		if err == nil {
			_, err = check.Play(script)
		}
		assert.ErrorContains(t, err, want, source)
	}
}

func TestLinesAboutRoundsAreWrittenAsTheyAreRead(t *testing.T) {
	const source = `algorithm eig
links fair-loss
allow 2 liars
processes Ann Bob Cy

Ann lies
Bob crashes in round 1 reaching Cy
Ann says [claim([Bob], "two words")] to Bob Cy in round 2
lose from Cy to Bob in round 3
after round 3
`
	script, err := scenario.Parse("f", strings.NewReader(strings.ReplaceAll(source, "in round", "In  ROUND")), catalog.Stack)
	require.NoError(t, err)
	assert.Equal(t, source, script.String())
}
