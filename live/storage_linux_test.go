package live_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A limit on the size of files stands for the full disk. It binds the whole test binary, so no other test runs beside this one.
func TestAFullDiskStopsTheNodeAndNothingOfThatStepLeaves(t *testing.T) {
	s := keepers(t, 2, t.TempDir()).start()
	s.do(0, func(k keeper) { k.Store("small") })
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: limit.Max}))
	err := s.nodes[0].Do(func(k keeper) {
		k.Store(strings.Repeat("large", 1<<20))
		k.Send(1, "stored")
	})
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	assert.ErrorContains(t, err, "cannot be written")
	assert.ErrorContains(t, s.nodes[0].Close(), "file too large")
	assert.Equal(t, "small", kept(t, 2, s.dirs))
	assert.Empty(t, s.delivered(1))
}
