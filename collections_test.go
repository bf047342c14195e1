package upon_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// Each collection faces a Go map.

func TestGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.Map(rapid.OneOf(rapid.IntRange(0, 5), rapid.IntRange(60, 90)), func(i int) upon.ID { return upon.ID(i) })
		var g upon.Group
		twin := map[upon.ID]bool{}
		for _, id := range rapid.SliceOf(ids).Draw(t, "ids") {
			before := g
			if rapid.Bool().Draw(t, "add") {
				require.Equal(t, !twin[id], g.Add(id))
				require.True(t, before.SubsetOf(g))
				require.Equal(t, twin[id], g.SubsetOf(before))
				twin[id] = true
			} else {
				require.Equal(t, twin[id], g.Remove(id))
				delete(twin, id)
			}
		}
		members := slices.Sorted(maps.Keys(twin))
		require.Equal(t, members, slices.Collect(g.All()))
		require.Equal(t, len(members), g.Len())
		require.Equal(t, upon.GroupOf(members...), g, "equal groups are ==")

		other := rapid.SliceOf(ids).Draw(t, "other")
		require.Equal(t, upon.GroupOf(slices.Concat(members, other)...), g.Union(upon.GroupOf(other...)))
		common := slices.DeleteFunc(slices.Clone(other), func(id upon.ID) bool { return !twin[id] })
		require.Equal(t, upon.GroupOf(common...), g.Intersection(upon.GroupOf(other...)))

		encoded, err := g.MarshalBinary()
		require.NoError(t, err)
		var decoded upon.Group
		require.NoError(t, decoded.UnmarshalBinary(encoded))
		require.Equal(t, g, decoded)
	})
}

func TestInbox(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inbox := upon.Inbox[int]{Limit: rapid.IntRange(0, 3).Draw(t, "limit")}
		twin, closed := map[int]map[upon.ID]int{}, 0
		for m := range rapid.IntRange(0, 40).Draw(t, "moves") {
			round, from := rapid.IntRange(1, 5).Draw(t, "round"), upon.ID(rapid.IntRange(-1, 4).Draw(t, "from"))
			if from < 0 {
				inbox.Close(round - 1)
				closed = max(closed, round-1)
				maps.DeleteFunc(twin, func(r int, _ map[upon.ID]int) bool { return r <= closed })
				continue
			}
			inbox.Put(round, from, m)
			if twin[round] == nil && round > closed {
				twin[round] = map[upon.ID]int{}
			}
			if _, has := twin[round][from]; !has && round > closed && (inbox.Limit == 0 || len(twin[round]) < inbox.Limit) {
				twin[round][from] = m
			}
			require.Equal(t, slices.Sorted(maps.Keys(twin[round])), slices.Collect(inbox.Senders(round).All()))
			require.Equal(t, inbox.Limit > 0 && len(twin[round]) == inbox.Limit, inbox.Full(round))
		}
		require.Equal(t, twin, maps.Collect(inbox.All()))
	})
}

func TestSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var seen upon.Seen
		twin := map[upon.MessageID]bool{}
		for range rapid.IntRange(0, 12).Draw(t, "runs") {
			id := upon.MessageID{Origin: upon.ID(rapid.IntRange(0, 9).Draw(t, "origin") / 5 * 8), Seq: rapid.IntRange(-2, 150).Draw(t, "from")}
			for range rapid.IntRange(1, 140).Draw(t, "length") {
				next := id.Next()
				require.Equal(t, twin[next], seen.Has(next))
				require.Equal(t, !twin[next], seen.Add(next))
				twin[next] = true
			}
		}
		require.Equal(t, slices.SortedFunc(maps.Keys(twin), upon.MessageID.Compare), slices.Collect(seen.All()))
	})
}

func TestSeenTakesNoRoomForAnUnbrokenRun(t *testing.T) {
	var seen upon.Seen
	var last upon.MessageID
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for range 10_000 {
			seen.Add(last.Next())
		}
	}))
}

func TestSetAndMapIterateInOrder(t *testing.T) {
	type key struct {
		round int
		name  string
	}
	rapid.Check(t, func(t *rapid.T) {
		var set upon.Set[key]
		var byRound upon.Map[int, string]
		twin := map[int]string{}
		for _, round := range rapid.SliceOf(rapid.IntRange(-5, 5)).Draw(t, "rounds") {
			_, had := twin[round]
			if k := (key{round, "x"}); rapid.Bool().Draw(t, "add") {
				require.Equal(t, !had, set.Add(k))
				byRound.Put(round, "x")
				twin[round] = "x"
			} else {
				require.Equal(t, []bool{had, had}, []bool{set.Remove(k), byRound.Delete(round)})
				delete(twin, round)
			}
		}
		var ofSet, ofMap []int
		for k := range set.All() {
			ofSet = append(ofSet, k.round)
		}
		for round := range byRound.All() {
			ofMap = append(ofMap, round)
		}
		require.Equal(t, slices.Sorted(maps.Keys(twin)), ofSet)
		require.Equal(t, ofSet, ofMap)
	})
}

func TestTallyCountsEachSenderOnce(t *testing.T) {
	var acks upon.Tally[string]
	acks.Add("m", 2)
	acks.Add("other", 1)
	acks.Add("m", 2)
	assert.Equal(t, "{P1, P3}", acks.Add("m", 0).String())
	acks.Forget("m")
	assert.Equal(t, map[string]upon.Group{"other": upon.GroupOf(1)}, maps.Collect(acks.All()))
}

func TestHoldBackReleasesEachPrefixAsItCompletes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h upon.HoldBack[int]
		arrived, released := map[int]bool{}, 0
		for _, number := range rapid.SliceOf(rapid.IntRange(0, 8)).Draw(t, "numbers") {
			h.Put(number, number)
			arrived[number] = true
			for v := range h.Ready() {
				require.Equal(t, released, v)
				released++
			}
			require.False(t, arrived[released])
			require.Len(t, slices.Collect(h.All()), len(arrived)-h.Next())
		}
	})
}
