package ordertest_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/trace"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const n = 3

// run is a history of distinct messages, in which any process delivers any that it has not yet.
type run struct {
	events    []trace.Event
	sender    []upon.ID
	past      []map[int]bool
	delivered [n][]int
	crashed   upon.Group
}

func draw(t *rapid.T) (r run) {
	knows := [n]map[int]bool{{}, {}, {}}
	learn := func(into map[int]bool, from map[int]bool) map[int]bool {
		for m := range from {
			into[m] = true
		}
		return into
	}
	for range rapid.IntRange(4, 24).Draw(t, "events") {
		p, m := upon.ID(rapid.IntRange(0, n-1).Draw(t, "at")), rapid.IntRange(0, min(len(r.sender), 3)).Draw(t, "message")
		switch {
		case m == len(r.sender):
			r.sender, r.past = append(r.sender, p), append(r.past, learn(map[int]bool{}, knows[p]))
			r.events = append(r.events, trace.Event{Kind: trace.Request, At: p, Name: "broadcasts <message>", Value: trace.Args{strconv.Itoa(m)}})
		case !slices.Contains(r.delivered[p], m):
			r.delivered[p] = append(r.delivered[p], m)
			r.events = append(r.events, trace.Event{Kind: trace.Indicate, At: p, Peer: r.sender[m], Name: "delivers <message>", Value: strconv.Itoa(m)})
		}
		learn(knows[p], r.past[m])[m] = true
	}
	if rapid.Bool().Draw(t, "crash") {
		r.crashed.Add(0)
		r.events = append(r.events, trace.Event{Kind: trace.Crash})
	}
	return r
}

// naive gives what is violated, straight from the definitions.
func (r run) naive() map[string]bool {
	broken := map[string]bool{}
	for p := range upon.ID(n) {
		for i, m := range r.delivered[p] {
			for earlier := range r.past[m] {
				if !slices.Contains(r.delivered[p][:i], earlier) {
					broken["CB"] = true
					broken["FIFO"] = broken["FIFO"] || r.sender[earlier] == r.sender[m] && !r.crashed.Has(p)
				}
			}
			for q := range upon.ID(n) {
				if j := slices.Index(r.delivered[q], m); j >= 0 && slices.ContainsFunc(r.delivered[q][j:], func(later int) bool {
					return slices.Contains(r.delivered[p][:i], later)
				}) {
					broken["UTO"] = true
					broken["TO"] = broken["TO"] || !r.crashed.Has(p) && !r.crashed.Has(q)
				}
			}
		}
	}
	return broken
}

func TestThePropertiesAgreeWithANaiveTwin(t *testing.T) {
	outcomes := map[[2]any]bool{}
	rapid.Check(t, func(t *rapid.T) {
		r := draw(t)
		var h spec.History
		h.Read(trace.Trace{Names: trace.Numbered(n), Events: r.events})
		want := r.naive()
		for _, p := range ordertest.Orders {
			require.Equal(t, want[p.Code], p.Judge(&h) != nil, p.Code)
			outcomes[[2]any{p.Code, want[p.Code]}] = true
		}

		// Making payloads equal hides differences, and so must never accuse a history that was right.
		for i, e := range r.events {
			if args, ok := e.Value.(trace.Args); ok {
				r.events[i].Value = trace.Args{strconv.Itoa(int(args[0][0]) % 2)}
			} else if m, ok := e.Value.(string); ok {
				r.events[i].Value = strconv.Itoa(int(m[0]) % 2)
			}
		}
		h.Read(trace.Trace{Names: trace.Numbered(n), Events: r.events})
		for _, p := range ordertest.Orders {
			require.True(t, want[p.Code] || p.Judge(&h) == nil, p.Code)
		}
	})
	assert.Len(t, outcomes, 8, "each of the four was seen both to hold and to fail")
}
