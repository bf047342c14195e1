package exercises_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
)

func TestExercises(t *testing.T) {
	files, err := filepath.Glob("*.upon")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(file, ".upon"), func(t *testing.T) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			script, err := scenario.Parse(file, bytes.NewReader(source), catalog.Stack)
			require.NoError(t, err)
			run, err := check.Play(script)
			require.NoError(t, err)
			assert.NotEmpty(t, run.Checks, "an exercise expects something")
			if run.Verdict != check.Holds {
				t.Error("\n" + run.String())
			}
		})
	}
}
