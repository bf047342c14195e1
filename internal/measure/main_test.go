package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/measure/planted"
	"github.com/upon/upon/internal/measure/right"
)

func TestEveryAlgorithmHasFaultsThatStillApply(t *testing.T) {
	counts := map[string]int{}
	for _, f := range planted.All() {
		_, err := f.Apply("../..")
		require.NoError(t, err)
		counts[f.Algorithm]++
	}
	for _, name := range catalog.Names() {
		assert.GreaterOrEqual(t, counts[name], 2, name)
	}
}

func TestAPlantedFaultIsCaught(t *testing.T) {
	var out strings.Builder
	require.NoError(t, measure(&out, "lazy-rb/ignores-an-early-notice", 0, 0, task{Seeds: 5, Shrunk: 5, Search: true}))
	assert.Regexp(t, `notice +RB4 .* RB4 \(5\)`, out.String())
}

func TestAnEditThatBreaksNothingFailsTheMeasure(t *testing.T) {
	harmless := planted.Fault{Algorithm: "beb", File: "broadcast/besteffort.go", Edits: []string{"a loop of sends", "a loop"}}
	err := hunt(task{harmless, 1, 1, true}).err
	require.ErrorContains(t, err, "caught on only 0 of 1")
	require.ErrorContains(t, err, "is missed by an exhaustive search")
}

func TestRightSolutionsPass(t *testing.T) {
	for _, s := range right.All() {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, acquit(s, 1, check.Schedules(600)).err)
		})
	}
}
