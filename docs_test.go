package upon_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

func fenced(t *testing.T, page, language string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)\n\n```" + language + "\n(.*?)```").FindSubmatch(text)
	require.NotNil(t, block)
	return string(block[1])
}

func TestTheREADMEShowsARealReport(t *testing.T) {
	stack, err := catalog.Stack("lazy-rb")
	require.NoError(t, err)
	report, err := check.Sample(stack, check.Properties("uniform-agreement"), check.Seed(check.DefaultSeed))
	require.NoError(t, err)
	for paragraph := range strings.SplitSeq(fenced(t, "README.md", ""), "\n\n") {
		assert.Contains(t, report.String(), paragraph)
	}
}

func TestTheManualsScenariosHold(t *testing.T) {
	for _, page := range []string{"docs/scenarios.md", "docs/rounds.md", "docs/replication.md", "docs/logs.md"} {
		script, err := scenario.Parse(page, strings.NewReader(fenced(t, page, "upon")), catalog.Stack)
		require.NoError(t, err)
		run, err := check.Play(script)
		require.NoError(t, err)
		assert.Equal(t, check.Holds, run.Verdict, page)
	}
}
