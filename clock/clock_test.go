package clock_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
	"github.com/upon/upon/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func ExampleVector() {
	sent := clock.NewVector(3).Tick(0)
	received := clock.NewVector(3).Merge(sent).Tick(1)
	elsewhere := clock.NewVector(3).Tick(2)
	fmt.Println(sent, sent.Order(received), received)
	fmt.Println(elsewhere, elsewhere.Order(received), received)
	// Output:
	// [1 0 0] before [1 1 0]
	// [0 0 1] concurrent [1 1 0]
}

const size = 6 // beyond any length that is drawn

var vectors = rapid.Map(rapid.SliceOfN(rapid.IntRange(0, 2), 0, 4), func(v []int) clock.Vector { return v })

// The naive twin of a vector is an array that is long enough.
func padded(v clock.Vector) (a [size]int) {
	copy(a[:], v)
	return a
}

func TestVectorsOfAnyLengths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, w, id := vectors.Draw(t, "v"), vectors.Draw(t, "w"), rapid.IntRange(0, size-1).Draw(t, "id")
		a, b := padded(v), padded(w)
		merged, ticked, less, more := a, a, false, false
		ticked[id]++
		for i := range size {
			merged[i], less, more = max(a[i], b[i]), less || a[i] < b[i], more || a[i] > b[i]
		}
		want := map[[2]bool]clock.Order{{}: clock.Equal, {true}: clock.Before, {false, true}: clock.After, {true, true}: clock.Concurrent}
		require.Equal(t, want[[2]bool{less, more}], v.Order(w))
		require.Equal(t, merged, padded(v.Merge(w)))
		require.Equal(t, ticked, padded(v.Tick(upon.ID(id))))
		require.Equal(t, a[id], v.At(upon.ID(id)))
		require.Equal(t, [2][size]int{a, b}, [2][size]int{padded(v), padded(w)}, "neither has changed")
	})
}

func TestMatricesOfAnyShapes(t *testing.T) {
	full := func(m clock.Matrix) (a [size][size]int) {
		for j, row := range m {
			a[j] = padded(row)
		}
		return a
	}
	rapid.Check(t, func(t *rapid.T) {
		matrices := rapid.OneOf(rapid.Just(clock.NewMatrix(3)),
			rapid.Map(rapid.SliceOfN(vectors, 0, 4), func(m []clock.Vector) clock.Matrix { return m }))
		m, other := matrices.Draw(t, "m"), matrices.Draw(t, "other")
		j, k := rapid.IntRange(0, size-1).Draw(t, "j"), rapid.IntRange(0, size-1).Draw(t, "k")
		a, b := full(m), full(other)
		merged, ticked := a, a
		ticked[j][k]++
		for i := range size * size {
			merged[i/size][i%size] = max(a[i/size][i%size], b[i/size][i%size])
		}
		require.Equal(t, merged, full(m.Merge(other)))
		require.Equal(t, ticked, full(m.Tick(upon.ID(j), upon.ID(k))))
		require.Equal(t, a[j][k], m.At(upon.ID(j), upon.ID(k)))
		require.Equal(t, a, full(m), "it has not changed")
	})
}

// The naive twin of happened-before is the set of each event's ancestors, and that of a
// Lamport time is the length of the longest chain that ends in the event.
func TestClocksAgreeWithTheChainsOfARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var causality clock.Causality
		var clocks [4]clock.Lamport
		var times []clock.Lamport
		var ancestors []map[int]bool
		latest := map[upon.ID]int{}
		for event := range rapid.IntRange(1, 25).Draw(t, "events") {
			at := upon.ID(rapid.IntRange(0, 3).Draw(t, "at"))
			var causes []int
			if event > 0 && rapid.Bool().Draw(t, "receipt") {
				causes = append(causes, rapid.IntRange(0, event-1).Draw(t, "send"))
				times = append(times, clocks[at].Witness(times[causes[0]]))
			} else {
				times = append(times, clocks[at].Tick())
			}
			require.Equal(t, event, causality.Add(at, causes...))
			if previous, ok := latest[at]; ok {
				causes = append(causes, previous)
			}
			past, longest := map[int]bool{}, clock.Lamport(0)
			for _, cause := range causes {
				past[cause] = true
				for older := range ancestors[cause] {
					past[older] = true
				}
			}
			for older := range past {
				longest = max(longest, times[older])
			}
			ancestors, latest[at] = append(ancestors, past), event
			require.Equal(t, longest+1, times[event])
			for older := range event {
				require.Equal(t, map[bool]clock.Order{true: clock.Before, false: clock.Concurrent}[past[older]], causality.Order(older, event))
			}
		}
	})
}

func TestAQueueIsASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q clock.Queue[[2]int]
		var twin [][2]int
		for range rapid.IntRange(0, 60).Draw(t, "steps") {
			if v := [2]int{rapid.IntRange(0, 9).Draw(t, "time"), rapid.IntRange(0, 3).Draw(t, "id")}; len(twin) == 0 || v[1] > 0 {
				q.Push(clock.Stamp{Time: clock.Lamport(v[0]), ID: upon.ID(v[1])}, v)
				twin = append(twin, v)
				slices.SortFunc(twin, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
			} else {
				_, first := q.First()
				require.Equal(t, twin[0], first)
				q.Pop()
				twin = twin[1:]
			}
		}
		require.True(t, slices.Equal(twin, slices.Collect(q.All())))
	})
}
