package snapshottest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/snapshot"
)

var (
	consistency = spec.Property{
		Code: "SN1", Name: "consistency", Unordered: true, Judge: eachSnapshot(inconsistent),
		Statement: "The recorded states are those of a cut that has the sending of each message whose delivery it has.",
	}
	channels = spec.Property{
		Code: "SN2", Name: "channels", Unordered: true, Judge: eachSnapshot(misrecorded),
		Statement: "Each channel has just what was sent on it within the cut and not delivered within it, in order.",
	}
	recency = spec.Property{
		Code: "SN3", Name: "recency", Unordered: true, Judge: stale,
		Statement: "Each snapshot answers a request of its own, and has all that its initiator did before that request.",
	}
	termination = spec.Property{
		Code: "SN4", Name: "termination", Unordered: true, Liveness: true, Judge: unanswered,
		Statement: "Each request of a correct process for a snapshot is eventually answered.",
	}
)

type link struct{ from, to upon.ID }

// traffic is what one channel has carried, each list in its own order.
type traffic struct {
	sent      []any // within the cut
	delivered []spec.Event
	later     []any // delivered beyond the cut
}

// inTransit gives what is sent and not delivered within the cut, or else a delivery that lacks its sending.
func (t *traffic) inTransit() (left []any, orphan *spec.Event) {
	payloads := make([]any, len(t.delivered))
	for i, e := range t.delivered {
		payloads[i] = e.Value
	}
	left, lacking := without(t.sent, payloads)
	if lacking >= 0 {
		return nil, &t.delivered[lacking]
	}
	return left, nil
}

// cut is a snapshot, laid over the history up to it.
type cut struct {
	spec.Event
	snapshot.Global[int]
	events []int // how many each process has had
	links  map[link]*traffic
}

func (c *cut) on(from, to upon.ID) *traffic {
	if c.links[link{from, to}] == nil {
		c.links[link{from, to}] = &traffic{}
	}
	return c.links[link{from, to}]
}

func (c *cut) sortedLinks() []link {
	return slices.SortedFunc(maps.Keys(c.links), func(a, b link) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
}

func eachSnapshot(judge func(*spec.History, *cut) *spec.Violation) func(*spec.History) *spec.Violation {
	return func(h *spec.History) *spec.Violation {
		for i, e := range h.Events {
			if g, is := e.Value.(snapshot.Global[int]); is {
				if v := judge(h, lay(h, i, g)); v != nil {
					return v.At(e, "this snapshot")
				}
			}
		}
		return nil
	}
}

func lay(h *spec.History, end int, g snapshot.Global[int]) *cut {
	c := &cut{Event: h.Events[end], Global: g, events: make([]int, h.N()), links: map[link]*traffic{}}
	for _, e := range h.Events[:end] {
		switch counts, within := count(c.events, e, g); {
		case !counts:
		case e.Verb == messages.Deliver && within:
			t := c.on(e.Peer, e.At)
			t.delivered = append(t.delivered, e)
		case e.Verb == messages.Deliver:
			t := c.on(e.Peer, e.At)
			t.later = append(t.later, e.Value)
		case within:
			t := c.on(e.At, e.Peer)
			t.sent = append(t.sent, e.Args[0])
		}
	}
	return c
}

// count adds an event to those of its process if the probe does, and says on which side of a snapshot it is.
func count(events []int, e spec.Event, g snapshot.Global[int]) (counts, within bool) {
	if e.Verb != messages.Send && e.Verb != messages.Deliver {
		return false, false
	}
	events[e.At]++
	return true, int(e.At) < len(g.States) && events[e.At] <= g.States[e.At]
}

// cuts has one for each snapshot, for the pictures.
func cuts(h *spec.History) (all []spec.Cut) {
	for end, result := range h.Events {
		g, is := result.Value.(snapshot.Global[int])
		if !is {
			continue
		}
		c, events := spec.Cut{Beyond: []spec.Event{result}}, make([]int, h.N())
		for _, e := range h.Events[:end] {
			if counts, within := count(events, e, g); within {
				c.Within = append(c.Within, e)
			} else if counts {
				c.Beyond = append(c.Beyond, e)
			}
		}
		all = append(all, c)
	}
	return all
}

func inconsistent(h *spec.History, c *cut) *spec.Violation {
	if len(c.States) != h.N() {
		return h.Violation("%v got a snapshot with %s, and there are %s.", c.At, text.Count(len(c.States), "state"), text.Count(h.N(), "process"))
	}
	for p, state := range c.States {
		if state < 0 || state > c.events[p] {
			return h.Violation("The snapshot has %v after %s, and it has had only %d.", upon.ID(p), text.Count(state, "event"), c.events[p])
		}
	}
	for _, l := range c.sortedLinks() {
		if _, e := c.links[l].inTransit(); e != nil {
			return h.Violation("The snapshot has %v after it delivered %s, and %v before it sent that.", l.to, h.Names.Show(e.Value), l.from).
				At(*e, "in the cut, and its sending is not")
		}
	}
	return nil
}

// misrecorded lets a channel be in the order of sending or of delivery, which differ only without FIFO.
// Of equal messages, any may be the one in transit.
func misrecorded(h *spec.History, c *cut) *spec.Violation {
	if inconsistent(h, c) != nil {
		return nil // that breaks another property, and leaves nothing to compare with
	}
	recorded := map[link][]any{}
	for _, channel := range c.Channels {
		l := link{channel.From, channel.To}
		c.on(l.from, l.to)
		recorded[l] = append(recorded[l], channel.Messages...)
	}
	for _, l := range c.sortedLinks() {
		sent, _ := c.links[l].inTransit()
		if got, t := recorded[l], c.links[l]; !permutes(got, sent) || !among(got, t.sent) && !among(got, t.later) {
			return h.Violation("The snapshot has %s in the channel from %v to %v, but its cut has %s in transit there.",
				h.Names.Show(got), l.from, l.to, h.Names.Show(sent))
		}
	}
	return nil
}

func permutes(some, others []any) bool {
	left, lacking := without(others, some)
	return lacking < 0 && len(left) == 0
}

// without takes each of some messages out of a list once. It gives what is left, and the index of
// the first that was not there, or -1.
func without(all, some []any) (left []any, lacking int) {
	left = slices.Clone(all)
	for i, m := range some {
		k := slices.Index(left, m)
		if k < 0 {
			return nil, i
		}
		left = slices.Delete(left, k, k+1)
	}
	return left, -1
}

// among reports whether some messages come in this order in a longer list.
func among(some, all []any) bool {
	for _, m := range all {
		if len(some) > 0 && some[0] == m {
			some = some[1:]
		}
	}
	return len(some) == 0
}

// stale matches the results at a process with its requests, the earliest with the earliest, since they may come in any order.
func stale(h *spec.History) *spec.Violation {
	events, asked, cuts := make([]int, h.N()), make([][]int, h.N()), make([][]int, h.N())
	for _, e := range h.Events {
		g, isResult := e.Value.(snapshot.Global[int])
		switch {
		case e.Verb == snapshots:
			asked[e.At] = append(asked[e.At], events[e.At])
		case e.Verb == messages.Send, e.Verb == messages.Deliver:
			events[e.At]++
		case !isResult || len(g.States) != h.N():
		case len(cuts[e.At]) == len(asked[e.At]):
			return h.Violation("%v got more snapshots than it had asked for.", e.At).At(e, "not asked for")
		default:
			cuts[e.At] = append(cuts[e.At], g.States[e.At])
			slices.Sort(cuts[e.At])
			for i, state := range cuts[e.At] {
				if before := asked[e.At][i]; state < before {
					return h.Violation("%v asked for a snapshot after %s, and got one that has it after %d.", e.At, text.Count(before, "event"), state).At(e, "too old")
				}
			}
		}
	}
	return nil
}

func unanswered(h *spec.History) *spec.Violation {
	open := make([][]spec.Event, h.N())
	for _, e := range h.Events {
		if e.Verb == snapshots {
			open[e.At] = append(open[e.At], e)
		} else if e.Verb == records && len(open[e.At]) > 0 {
			open[e.At] = open[e.At][1:]
		}
	}
	for p := range h.Correct.All() {
		if len(open[p]) > 0 {
			return h.Violation("%v asked for a snapshot, and never got it.", p).At(open[p][0], "never answered")
		}
	}
	return nil
}
