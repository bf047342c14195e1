package live_test

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

// keeper has one stable variable.
type keeper struct {
	upon.Network
	*upon.Stable[string]
	p *upon.Process
}

func keepers(t *testing.T, n int, dirs string) *system[keeper] {
	s := inMemory(t, n, func(p *upon.Process, net upon.Network) keeper {
		return keeper{net, upon.NewStable[string](p.Mount("keeper", nil), "kept"), p}
	})
	s.dirs, s.config.FairLoss = dirs, true
	return s
}

// kept is what P1 would find, were it to crash now.
func kept(t *testing.T, n int, dirs string) (value string) {
	s := keepers(t, n, t.TempDir())
	assert.NoError(t, os.CopyFS(s.dirs, os.DirFS(dirs)))
	if assert.NoError(t, s.try(0)) {
		assert.NoError(t, s.nodes[0].Do(func(k keeper) { value, _ = k.Load() }))
		assert.NoError(t, s.nodes[0].Close())
	}
	return value
}

func TestNothingLeavesBeforeItsStepIsOnTheDisk(t *testing.T) {
	s := keepers(t, 2, t.TempDir())
	found := make(chan string, 2)
	s.wire.Tap = func(from, _ upon.ID, packet []byte) bool {
		if from == 0 && len(packet) > 500 {
			found <- "message: " + kept(t, 2, s.dirs)
		}
		return true
	}
	s.start().do(0, func(k keeper) {
		k.Send(1, string(make([]byte, 500)))
		live.Emit(k.p, func() { found <- "effect: " + kept(t, 2, s.dirs) })
		k.Store("promise")
	})
	assert.Equal(t, []string{"effect: promise", "message: promise"}, []string{<-found, <-found})
}

func TestManyStepsShareOneSync(t *testing.T) {
	const writers, each = 50, 20
	s := keepers(t, 1, t.TempDir()).start()
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range each {
				assert.NoError(t, s.nodes[0].Do(func(k keeper) {
					before, _ := k.Load()
					count, _ := strconv.Atoi(before)
					k.Store(strconv.Itoa(count + 1))
				}))
			}
		})
	}
	all.Wait()
	assert.Equal(t, strconv.Itoa(writers*each), kept(t, 1, s.dirs))
	assert.Less(t, s.nodes[0].Stats().Syncs, uint64(writers*each/2))
}

func TestAStepThatEndsInABreachStoresNothing(t *testing.T) {
	s := keepers(t, 1, t.TempDir()).start()
	s.do(0, func(k keeper) { k.Store("whole") })
	require.Error(t, s.nodes[0].Do(func(k keeper) { k.Store("half"); panic("oops") }))
	<-s.nodes[0].Done()
	assert.Equal(t, "whole", kept(t, 1, s.dirs))
}

func TestStorageThatIsMissingDamagedOrAnothersIsRefused(t *testing.T) {
	assert.ErrorContains(t, keepers(t, 1, "").start().nodes[0].Do(func(k keeper) { k.Store("m") }), "Set Dir in its live.Config")

	s := keepers(t, 1, t.TempDir()).start()
	assert.ErrorContains(t, keepers(t, 1, s.dirs).try(0), "is in use by another process")
	require.NoError(t, s.nodes[0].Close())
	assert.ErrorContains(t, keepers(t, 3, s.dirs).try(0), "belongs to P1 of 1, and this is P1 of 3")
	require.NoError(t, os.Truncate(filepath.Join(s.dirs, "P1", "state"), 5000))
	assert.ErrorIs(t, s.try(0), live.ErrDamaged)
}
