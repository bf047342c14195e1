package dynamotest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

func play(settings, lines string) (*check.Run, error) {
	source := "algorithm dynamo " + settings + "\nprocesses A B\n" + strings.ReplaceAll(lines, "; ", "\n")
	script, err := scenario.Parse("test", strings.NewReader(source), catalog.Stack)
	if err != nil {
		return nil, err
	}
	return check.Play(script, check.Budget(20_000))
}

func TestVerdictsAtTheEdgesOfTheProperties(t *testing.T) {
	for lines, settings := range map[string]string{
		// A refused write excuses nothing.
		"A puts k a as c; B puts k b; A deletes k after c w=9; A watches k; settle; expect violated no-lost-write": "r=1 w=1 clocks=last-writer-wins",
		// The second a is not the one that b has replaced.
		"A puts k a as c; A puts k b after c; A puts k a; A gets k; A watches k; settle; expect A read (k, {a, b}); " +
			"expect holds KV1; expect holds KV2; expect holds KV3; expect holds KV4; expect holds KV7; expect holds KV8": "r=1 w=1",
		// A write that has timed out may take effect.
		`partition A | B; A puts k a; wait 2s; heal; B watches k; settle; expect A failed "too few nodes have answered in time"; ` +
			"expect B saw (k, {}), (k, {a}); expect holds no-creation": "timeout=1s",
		// A confirmation that a crash has taken back is owed nothing.
		"A puts k a as c; A crashes silently; A recovers; A watches k; settle; expect A confirmed nothing; expect holds no-lost-write": "r=1 w=1 n=2",
	} {
		run, err := play(settings, lines)
		require.NoError(t, err, lines)
		assert.Equal(t, check.Holds, run.Verdict, "%s: %v", lines, run.Checks)
	}
}

func TestARequestThatCannotBeMadeSaysWhy(t *testing.T) {
	for lines, want := range map[string]string{
		"A puts k v after c":                "test:3: A knows no context c",
		"A gets k as c; B puts k v after c": "test:4: B cannot write after c yet",
		"A gets k as c; B receives read from A; A receives reply from B; A crashes silently; B puts k v after c": "B knows no context c",
		"A gets k r=0": "a quorum of 0",
		"A puts k w=1": "where the value should",
		"A gets k w=1": "the line should end before",
	} {
		_, err := play("", lines)
		assert.ErrorContains(t, err, want)
	}
}
