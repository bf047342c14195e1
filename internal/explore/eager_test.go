package explore_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/seeded"
)

// The naive explorer cannot reach the sizes at which most steps are put off. The same search with
// none put off can, and must see the same.

// compareEagerly reports whether the problem was small enough, and whether anything was put off.
func compareEagerly(t require.TestingT, p problem) (small, lazier bool) {
	var s *explore.Search
	config, tooLarge := searchConfig(p, false), errors.New("too large")
	config.Eager, config.Wary, config.Poll = true, false, func() error {
		if s.Work() > 150**naiveRuns {
			return tooLarge
		}
		return nil
	}
	s = explore.New(config)
	_, err := s.Cover(p.Bounds, false)
	if errors.Is(err, tooLarge) {
		return false, false
	}
	require.NoError(t, err)
	got, _, states := search(t, p, false, func(c *explore.Config) { c.Wary = false })
	require.Equal(t, found(s, false), got)
	return true, states < s.States()
}

func TestPuttingOffTheStepsOfToysLosesNothingAtLength(t *testing.T) {
	seeded.AtLength(t)
	t.Parallel()
	lazier := 0
	rapid.Check(t, func(t *rapid.T) {
		p := drawToy(t, 3)
		p.Depth, p.calls = min(p.Depth, 2), append(p.calls, spec.Call{At: 1, Verb: "broadcasts", Args: []string{"n"}})
		_, is := compareEagerly(t, p)
		lazier += count(is)
	})
	assert.Greater(t, lazier, 5)
}

func TestPuttingOffTheStepsOfAlgorithmsLosesNothingAtLength(t *testing.T) {
	seeded.AtLength(t)
	t.Parallel()
	lazier := 0
	for _, name := range catalog.Names() {
		stack, err := catalog.Stack(name)
		require.NoError(t, err)
		if stack.Model.LockStep {
			continue
		}
		p, some := smallest(stack, 3), false
		for _, p.Bounds = range []explore.Bounds{{Depth: 1, Sends: 4}, {Depth: 2, Sends: 6}, {Depth: 2, Sends: 12}} {
			small, is := compareEagerly(t, p)
			if some = some || is; !small {
				break
			}
		}
		lazier += count(some)
	}
	assert.Greater(t, lazier, 12)
}
