package dynamo_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var actors = []dynamo.Actor{{Node: 0, Life: 7}, {Node: 0, Life: 9}, {Node: 1, Life: 1}}

func dot(actor, number int) dynamo.Dot { return dynamo.Dot{Actor: actors[actor], Number: number} }

func clockOf(dots ...dynamo.Dot) (c dynamo.Clock) {
	for _, d := range dots {
		c = c.With(d)
	}
	return c
}

func TestAClockIsASetOfDots(t *testing.T) {
	anyDot := rapid.Custom(func(t *rapid.T) dynamo.Dot {
		return dot(rapid.IntRange(0, 2).Draw(t, "actor"), rapid.IntRange(1, 6).Draw(t, "number"))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, d := rapid.SliceOf(anyDot).Draw(t, "a"), rapid.SliceOf(anyDot).Draw(t, "b"), anyDot.Draw(t, "d")
		assert.Equal(t, slices.Contains(a, d), clockOf(a...).Has(d))
		assert.Equal(t, clockOf(slices.Concat(b, a)...), clockOf(a...).Union(clockOf(b...)))
		assert.Equal(t, !slices.ContainsFunc(a, func(d dynamo.Dot) bool { return !slices.Contains(b, d) }), clockOf(a...).SubsetOf(clockOf(b...)))
	})
	assert.Equal(t, "[P1:2+4..5+7, P1':0+3, P2:1]", clockOf(dot(0, 1), dot(0, 2), dot(0, 4), dot(0, 5), dot(0, 7), dot(1, 3), dot(2, 1)).String())
}

// lattice has three replicas change their own values and merge each other's, old ones too. It checks the laws of merging on all that they have had.
func lattice[V any](t *rapid.T, merge func(a, b V) V, change func(v V, actor int) V) (all V) {
	replicas, past := make([]V, len(actors)), make([]V, 1)
	var printed []string
	for range rapid.IntRange(1, 25).Draw(t, "steps") {
		i := rapid.IntRange(0, len(actors)-1).Draw(t, "replica")
		if printed = append(printed, fmt.Sprint(past[len(past)-1])); rapid.Bool().Draw(t, "merges") {
			replicas[i] = merge(replicas[i], rapid.SampledFrom(past).Draw(t, "other"))
		} else {
			replicas[i] = change(replicas[i], i)
		}
		past = append(past, replicas[i])
	}
	a, b, c := rapid.SampledFrom(past).Draw(t, "a"), rapid.SampledFrom(past).Draw(t, "b"), rapid.SampledFrom(past).Draw(t, "c")
	same := func(law string, x, y V) { require.Equal(t, fmt.Sprint(x), fmt.Sprint(y), law) }
	same("commutative", merge(a, b), merge(b, a))
	same("associative", merge(merge(a, b), c), merge(a, merge(b, c)))
	same("idempotent", merge(a, a), a)
	same("zero adds nothing", merge(past[0], a), a)
	for i, v := range past {
		all = merge(all, v)
		if i < len(printed) {
			require.Equal(t, printed[i], fmt.Sprint(v), "no value ever changes")
		}
	}
	return all
}

func TestSiblingsAreJustTheWritesThatNoneHasSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unseen, numbers := map[int]bool{}, make([]int, len(actors))
		merge := func(a, b dynamo.Siblings[int]) dynamo.Siblings[int] {
			merged, news := a.Merge(b, dynamo.Dots{})
			require.Equal(t, fmt.Sprint(merged) != fmt.Sprint(a), news)
			return merged
		}
		all := lattice(t, merge, func(s dynamo.Siblings[int], actor int) dynamo.Siblings[int] {
			read := s[:rapid.IntRange(0, len(s)).Draw(t, "seen")].Result("k")
			for _, v := range read.Values {
				delete(unseen, v)
			}
			numbers[actor]++
			v := 100*actor + numbers[actor]
			unseen[v] = true
			return merge(s, dynamo.Siblings[int]{{Tag: dynamo.Dots{}.Tag(nil, dot(actor, numbers[actor]), read.Context.Clock), Value: v}})
		})
		assert.ElementsMatch(t, slices.Collect(maps.Keys(unseen)), all.Result("k").Values)
	})
}

func TestACounterCountsEachAmountOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sum int64
		all := lattice(t, dynamo.Counter.Merge, func(c dynamo.Counter, actor int) dynamo.Counter {
			amount := rapid.Int64Range(-9, 9).Draw(t, "amount")
			sum += amount
			require.Equal(t, c.Value()+amount, c.Add(actors[actor], amount).Value())
			return c.Add(actors[actor], amount)
		})
		assert.Equal(t, sum, all.Value())
	})
}

func TestASetHasTheAdditionsThatNoRemovalHasSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		standing := map[dynamo.Addition[int]]bool{}
		all := lattice(t, dynamo.Set[int].Merge, func(s dynamo.Set[int], actor int) dynamo.Set[int] {
			item, adds := rapid.IntRange(0, 2).Draw(t, "item"), rapid.Bool().Draw(t, "adds")
			maps.DeleteFunc(standing, func(a dynamo.Addition[int], _ bool) bool { return a.Item == item && s.Seen.Has(a.Dot) })
			if s = s.Remove(item); adds {
				s = s.Add(actors[actor], item)
				standing[s.Additions[slices.IndexFunc(s.Additions, func(a dynamo.Addition[int]) bool { return a.Item == item })]] = true
			}
			require.Equal(t, adds, s.Has(item))
			return s
		})
		var items upon.Set[int]
		for a := range standing {
			items.Add(a.Item)
		}
		assert.ElementsMatch(t, items.Items(), all.Items())
	})
}

func TestATreeDependsOnlyOnWhatItHas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var grown, fresh dynamo.Tree
		want := map[string]dynamo.Digest{}
		for range 3 { // the tree splits, and then loses keys or changes them
			d := dynamo.Digest(rapid.Uint64Range(0, 2).Draw(t, "digest"))
			for i := range rapid.IntRange(0, 700).Draw(t, "keys") {
				grown.Set(fmt.Sprint(i), d*dynamo.Digest(i+1))
				want[fmt.Sprint(i)] = d * dynamo.Digest(i+1)
			}
		}
		maps.DeleteFunc(want, func(_ string, d dynamo.Digest) bool { return d == 0 })
		for key, d := range want {
			fresh.Set(key, d)
		}
		require.Equal(t, len(want), grown.Summary(dynamo.Range{}).Keys)
		for r := (dynamo.Range{}); r.Depth < 4; r = r.Split()[rapid.IntRange(0, 15).Draw(t, "part")] {
			sum := dynamo.Summary{Range: r}
			for _, part := range r.Split() {
				sum.Keys, sum.Digest = sum.Keys+grown.Summary(part).Keys, sum.Digest+grown.Summary(part).Digest
			}
			require.Equal(t, sum, grown.Summary(r))
			require.Equal(t, fresh.Summary(r), grown.Summary(r))
			require.Equal(t, slices.Collect(fresh.Entries(r)), slices.Collect(grown.Entries(r)))
			for e := range grown.Entries(r) {
				require.Equal(t, want[e.Key], e.Digest)
			}
		}
	})
}

func first(n int) (g upon.Group) {
	for id := range upon.ID(n) {
		g.Add(id)
	}
	return g
}

func TestANodeThatJoinsTakesOnlyKeysThatItOwns(t *testing.T) {
	const n, keys = 10, 10_000
	before, after, moved := dynamo.NewRing(first(n), 256), dynamo.NewRing(first(n+1), 256), 0
	for i := range keys {
		key := fmt.Sprint(i)
		list := slices.Collect(after.Preference(key))
		require.Equal(t, first(n+1), upon.GroupOf(list...))
		require.Equal(t, upon.GroupOf(list[:3]...), after.Owners(key, 3))
		require.Equal(t, slices.Collect(before.Preference(key)), slices.DeleteFunc(list, func(q upon.ID) bool { return q == n }))
		if before.Owners(key, 1) != after.Owners(key, 1) {
			moved++
		}
	}
	assert.InEpsilon(t, keys/(n+1), moved, 0.25)
}

func TestManyTokensShareTheRingEvenly(t *testing.T) {
	const n, keys = 20, 100_000
	most := func(tokens int) (worst float64) {
		ring, load := dynamo.NewRing(first(n), tokens), map[upon.Group]float64{}
		for i := range keys {
			load[ring.Owners(fmt.Sprint(i), 1)] += 1.0 * n / keys
		}
		for _, share := range load {
			worst = max(worst, share-1, 1-share)
		}
		return worst
	}
	assert.Less(t, most(256), 0.25)
	assert.Greater(t, most(1), 1.0)
}

// Stored keys are where this order has put them.
func TestTheRingIsTheSameInEveryRelease(t *testing.T) {
	assert.Equal(t, "[P7 P3 P6 P4 P1 P5 P8 P2]", fmt.Sprint(slices.Collect(dynamo.NewRing(first(8), 256).Preference("cart"))))
}
