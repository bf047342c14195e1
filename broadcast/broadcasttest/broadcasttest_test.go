package broadcasttest_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/trace"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// naive judges a history straight from the definitions, and gives what is violated.
func naive(events []trace.Event, n upon.ID) map[string]bool {
	count := func(events []trace.Event, kind trace.Kind, at, from upon.ID, m string) (count int) {
		for _, e := range events {
			args, _ := e.Value.(trace.Args)
			if e.Kind == kind && e.At == at && (kind == trace.Crash || kind == trace.Request && args[0] == m || e.Peer == from && e.Value == m) {
				count++
			}
		}
		return count
	}
	correct := func(p upon.ID) bool { return count(events, trace.Crash, p, 0, "") == 0 }
	broken := map[string]bool{}
	note := func(is bool, codes ...string) {
		for _, code := range codes {
			broken[code] = broken[code] || is
		}
	}
	for _, m := range []string{"a", "b"} {
		for i := range n * n * n {
			s, p, q := i%n, i/n%n, i/n/n
			sent, atP, atQ := count(events, trace.Request, s, 0, m), count(events, trace.Indicate, p, s, m), count(events, trace.Indicate, q, s, m)
			note(correct(s) && correct(p) && atP < sent, "BEB1")
			note(correct(s) && p == s && atP < sent, "RB1")
			note(correct(q) && atQ < min(atP, max(sent, 1)), "URB4")
			note(correct(q) && atQ < min(atP, max(sent, 1)) && correct(p), "RB4")
			for end := range len(events) + 1 {
				sent, atP = count(events[:end], trace.Request, s, 0, m), count(events[:end], trace.Indicate, p, s, m)
				last := end > 0 && count(events[end-1:end], trace.Indicate, p, s, m) > 0
				note(last && sent > 0 && atP > sent, "BEB2", "RB2")
				note(atP > 0 && sent == 0, "BEB3", "RB3")
			}
		}
	}
	return broken
}

func TestThePropertiesAgreeWithANaiveTwin(t *testing.T) {
	s := broadcasttest.Uniform
	var h spec.History
	outcomes := map[[2]any]bool{}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 3).Draw(t, "n")
		process := rapid.Map(rapid.IntRange(0, n-1), func(i int) upon.ID { return upon.ID(i) })
		events := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) trace.Event {
			e, m := trace.Event{At: process.Draw(t, "at")}, rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "m")
			switch e.Kind = rapid.SampledFrom([]trace.Kind{trace.Request, trace.Indicate, trace.Indicate, trace.Crash}).Draw(t, "kind"); e.Kind {
			case trace.Request:
				e.Name, e.Value = string(s.Requests[0].Form), trace.Args{m}
			case trace.Indicate:
				e.Name, e.Peer, e.Value = string(s.Indications[0].Form), process.Draw(t, "from"), m
			}
			return e
		}), 0, 10).Draw(t, "events")
		h.Read(trace.Trace{Names: trace.Numbered(n), Events: events})
		want := naive(events, upon.ID(n))
		for _, p := range slices.Concat(s.Properties, s.Related) {
			v := p.Judge(&h)
			require.Equal(t, want[p.Code], v != nil, "%v: %v", p, v)
			outcomes[[2]any{p.Code, v != nil}] = true
		}
	})
	assert.Len(t, outcomes, 16, "each of the eight was seen both to hold and to fail")
}

func TestTheWorkloadHasWhatSolutionsForget(t *testing.T) {
	r, has := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for range 1000 {
		calls := broadcasttest.Reliable.Workload(r, 2)
		has["long series"] = has["long series"] || len(calls) > 64
		for i, c := range calls[1:] {
			has["reaction"] = has["reaction"] || c.When != nil
			has["equal from one"] = has["equal from one"] || c.At == calls[i].At && c.Args[0] == calls[i].Args[0]
			has["equal from two"] = has["equal from two"] || c.At != calls[i].At && c.Args[0] == calls[i].Args[0]
		}
	}
	assert.Equal(t, map[string]bool{"long series": true, "reaction": true, "equal from one": true, "equal from two": true}, has)
}
