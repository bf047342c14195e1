// Package ordertest has the specifications of package order. Those of a broadcast
// include RB1 to RB4, and have the scenario lines of package broadcasttest.
//
// Causal order and uniform total order bind faulty processes too. FIFO order and total
// order speak only of correct ones.
package ordertest

import (
	"math/rand/v2"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/link/linktest"
)

// The specifications. Each broadcast can also be asked about every other order.
var (
	// FIFO is RB1 to RB4, and FIFO.
	FIFO = ordered("FIFO reliable broadcast", broadcasttest.Reliable, fifo)
	// Causal is RB1 to RB4, and CB.
	Causal = ordered("causal reliable broadcast", broadcasttest.Reliable, causal)
	// Total is RB1 to RB4, and TO.
	Total = ordered("total order broadcast", broadcasttest.Reliable, total)
	// CausalTotal is RB1 to RB4, TO and CB.
	CausalTotal = ordered("causal total order broadcast", broadcasttest.Reliable, total, causal)
	// UniformTotal is RB1 to RB4, URB4, TO and UTO.
	UniformTotal = ordered("uniform total order broadcast", broadcasttest.Uniform, total, uniformTotal)
	// CausalLink is PL1 to PL3, and CB between pairs.
	CausalLink = linktest.Perfect.Promising("causal links", CausalPairs)
)

// Orders are the properties of order, for [spec.Spec.Knowing].
var Orders = []spec.Property{fifo, causal, total, uniformTotal}

// CausalPairs is causal order for links.
var CausalPairs = linktest.Messages.Causal("CB",
	"A process delivers a message only after all the messages to it that causally precede that one.")

var (
	fifo = broadcasttest.Messages.FIFO("FIFO",
		"A correct process delivers a message only after all that its sender had broadcast before it.")
	causal = broadcasttest.Messages.Causal("CB",
		"A process delivers a message only after all the messages that causally precede it.")
	total = spec.Property{
		Code: "TO", Name: "total-order", Unordered: true,
		Statement: "If two correct processes both deliver two messages, they deliver them in the same order.",
		Judge:     func(h *spec.History) *spec.Violation { return disorder(h, false) },
	}
	uniformTotal = spec.Property{
		Code: "UTO", Name: "uniform-total-order", Unordered: true,
		Statement: "If any two processes, correct or not, both deliver two messages, they deliver them in the same order.",
		Judge:     func(h *spec.History) *spec.Violation { return disorder(h, true) },
	}
)

func ordered(name string, base spec.Spec[broadcast.Broadcaster], promises ...spec.Property) spec.Spec[broadcast.Broadcaster] {
	s := base.Promising(name, promises...).Knowing(Orders...)
	s.Workload = func(r *rand.Rand, n int) []spec.Call {
		calls := base.Workload(r, n)
		if len(calls) == 1 { // one message has no order
			return base.Workload(r, n)
		}
		return calls
	}
	return s
}

// disorder finds two processes that deliver two messages in opposite orders.
func disorder(h *spec.History, uniform bool) *spec.Violation {
	sequences := make([][]*spec.Event, h.N())
	var longest []*spec.Event
	for i := range h.Events {
		if e := &h.Events[i]; e.Verb == broadcasttest.Messages.Deliver && (uniform || h.Correct.Has(e.At)) {
			if sequences[e.At] = append(sequences[e.At], e); len(sequences[e.At]) > len(longest) {
				longest = sequences[e.At]
			}
		}
	}
	if !slices.ContainsFunc(sequences, func(s []*spec.Event) bool { return parting(s, longest) >= 0 }) {
		return nil // the usual case: all are prefixes of one
	}
	for p := range sequences {
		for q := range p {
			if v := compare(h, sequences[q], sequences[p]); v != nil {
				return v
			}
		}
	}
	return nil
}

// parting gives the first place at which two sequences of deliveries differ, or -1.
func parting(a, b []*spec.Event) int {
	for i := range min(len(a), len(b)) {
		if identify(a[i]) != identify(b[i]) {
			return i
		}
	}
	return -1
}

type identity struct {
	from    upon.ID
	payload any
}

func identify(e *spec.Event) identity { return identity{e.Peer, e.Value} }

// compare looks only at messages of which both processes have delivered every equal
// copy. Of any other, it cannot be known which copy a process has.
func compare(h *spec.History, a, b []*spec.Event) *spec.Violation {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	whole := map[identity]bool{}
	for _, m := range broadcasttest.Messages.Of(h) {
		whole[identity{m.From, m.Payload}] = m.Delivered[a[0].At] == m.Sent && m.Delivered[b[0].At] == m.Sent
	}
	partial := func(e *spec.Event) bool { return !whole[identify(e)] }
	a, b = slices.DeleteFunc(slices.Clone(a), partial), slices.DeleteFunc(slices.Clone(b), partial)
	i := parting(a, b)
	if i < 0 {
		return nil
	}
	name := func(e *spec.Event) string { return h.Violation("%s from %v", h.Names.Show(e.Value), e.Peer).What }
	return h.Violation("%v delivered %s before %s, and %v delivered them the other way round.", a[i].At, name(a[i]), name(b[i]), b[i].At).
		At(*a[i], "before "+name(b[i])).At(*b[i], "before "+name(a[i]))
}
