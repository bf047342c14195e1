package snapshottest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/snapshot"
	"github.com/upon/upon/snapshot/snapshottest"
	"github.com/upon/upon/trace"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// drawRun gives a run on FIFO channels, in which each step sends or delivers one message, as both the
// application and the network see it.
func drawRun(t *rapid.T) trace.Trace {
	n := rapid.IntRange(1, 3).Draw(t, "n")
	run, process := trace.Trace{Names: trace.Numbered(n)}, rapid.IntRange(0, n-1)
	for p := range upon.ID(n) {
		run.Events = append(run.Events, trace.Event{Kind: trace.Start, At: p})
	}
	var flight []trace.Event
	for number := range rapid.IntRange(0, 9).Draw(t, "steps") {
		from, to := upon.ID(process.Draw(t, "from")), upon.ID(process.Draw(t, "to"))
		if i := slices.IndexFunc(flight, func(m trace.Event) bool { return m.Peer == to }); i >= 0 && rapid.Bool().Draw(t, "delivers") {
			m := flight[i]
			flight, run.Events = slices.Delete(flight, i, i+1), append(run.Events,
				trace.Event{Kind: trace.Receive, At: to, Peer: m.At, Message: m.Message},
				trace.Event{Kind: trace.Indicate, At: to, Peer: m.At, Name: "delivers", Value: m.Value})
			continue
		}
		payload := fmt.Sprint("m", number%rapid.SampledFrom([]int{2, 100}).Draw(t, "payloads"))
		flight = append(flight, trace.Event{Kind: trace.Send, At: from, Peer: to, Message: number + 1, Value: payload})
		run.Events = append(run.Events, trace.Event{Kind: trace.Request, At: from, Peer: to, Name: "sends", Value: trace.Args{payload}}, flight[len(flight)-1])
	}
	return run
}

func accepted(run trace.Trace, g snapshot.Global[int]) bool {
	var h spec.History
	run.Events = append(slices.Clip(run.Events), trace.Event{Kind: trace.Indicate, Name: "records", Value: g})
	h.Read(run)
	return snapshottest.Consistent.Property("SN1").Judge(&h) == nil && snapshottest.Consistent.Property("SN2").Judge(&h) == nil
}

func channels(sends []trace.Event) (all []snapshot.Channel) {
	for _, m := range sends {
		all = append(all, snapshot.Channel{From: m.At, To: m.Peer, Messages: []any{m.Value}})
	}
	return all
}

// The lattice knows which receipt is of which message, and the specification only their payloads.
func TestJustTheConsistentCutsWithTheirChannelsAreAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := drawRun(t)
		lattice, err := run.Lattice()
		assert.NoError(t, err)
		whole := lattice.Whole().Steps
		for states := make([]int, len(whole)); states != nil; states = next(states, whole) {
			cut, err := lattice.Cut(states...)
			assert.NoError(t, err)
			transit := cut.InTransit()
			assert.Equal(t, cut.Consistent(), accepted(run, snapshot.Global[int]{States: states, Channels: channels(transit)}), states)

			wrong := [][]trace.Event{append(slices.Clone(transit), trace.Event{Value: "m0"})}
			for i, m := range transit {
				wrong = append(wrong, slices.Delete(slices.Clone(transit), i, i+1))
				if first := transit[0]; m.At == first.At && m.Peer == first.Peer && m.Value != first.Value && distinct(run) {
					swapped := slices.Clone(transit)
					swapped[0], swapped[i] = m, first
					wrong = append(wrong, swapped)
				}
			}
			for _, other := range wrong {
				assert.False(t, accepted(run, snapshot.Global[int]{States: states, Channels: channels(other)}), "%v with %v", states, other)
			}
		}
		assert.False(t, accepted(run, snapshot.Global[int]{States: whole.Tick(0), Channels: channels(lattice.Whole().InTransit())}), "a state that is yet to come")
		assert.False(t, accepted(run, snapshot.Global[int]{States: make([]int, len(whole)-1)}), "a state too few")
	})
}

// distinct reports whether the payloads tell the messages apart.
func distinct(run trace.Trace) bool {
	seen := map[any]bool{}
	for _, e := range run.Events {
		if e.Kind == trace.Send && seen[e.Value] {
			return false
		} else if e.Kind == trace.Send {
			seen[e.Value] = true
		}
	}
	return true
}

func TestAChannelMayBeInTheOrderOfArrivalAlthoughAnEqualMessageOvertookIt(t *testing.T) {
	run := trace.Trace{Names: trace.Numbered(2)}
	for _, m := range []string{"a", "b", "c", "c"} {
		run.Events = append(run.Events, trace.Event{Kind: trace.Request, Peer: 1, Name: "sends", Value: trace.Args{m}})
	}
	for _, m := range []string{"c", "a", "c", "b"} {
		run.Events = append(run.Events, trace.Event{Kind: trace.Indicate, At: 1, Name: "delivers", Value: m})
	}
	with := func(messages ...any) snapshot.Global[int] {
		return snapshot.Global[int]{States: []int{3, 0}, Channels: []snapshot.Channel{{To: 1, Messages: messages}}}
	}
	assert.True(t, accepted(run, with("a", "c", "b")))
	assert.True(t, accepted(run, with("a", "b", "c")))
	assert.False(t, accepted(run, with("b", "a", "c")))
	assert.False(t, accepted(run, with("c", "a", "c")))
}

func next(states, most []int) []int {
	for i := range states {
		if states[i]++; states[i] <= most[i] {
			return states
		}
		states[i] = 0
	}
	return nil
}
