// Package broadcasttest has the specifications of package broadcast, to hand to
// check.Random with any [broadcast.Broadcaster]. Their payloads are strings.
//
// No duplication, no creation and uniform agreement bind faulty processes too.
// Validity and agreement speak only of correct ones. In a model with liars, anything may be
// delivered as from a liar, and agreement demands it of all correct processes equally often.
//
// In a scenario they add these lines:
//
//	P1 broadcasts m
//	P2 broadcasts answer when it delivers m
//	expect P3 delivered m from P1, answer
package broadcasttest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

// The specifications. Each can also be asked about the properties of the others.
var (
	// BestEffort is BEB1 to BEB3.
	BestEffort = New("best-effort broadcast", beb1, beb2, beb3)
	// Reliable is RB1 to RB4.
	Reliable = New("reliable broadcast", rb1, rb2, rb3, rb4)
	// Uniform is RB1 to RB4, and URB4.
	Uniform = New("uniform reliable broadcast", rb1, rb2, rb3, rb4, urb4)
	// Probabilistic is what gossip does in every run. How far a message spreads is a
	// matter of many runs, which no one run can violate.
	Probabilistic = New("probabilistic broadcast", rb1.Coded("PB1"), rb2.Coded("PB2"), rb3.Coded("PB3"))
)

// Messages gives a property of one's own the messages of a history.
var Messages = spec.Messages{Send: "broadcasts", Sent: "broadcast", Deliver: "delivers"}

// New specifies a broadcast that promises the given properties.
func New(name string, properties ...spec.Property) spec.Spec[broadcast.Broadcaster] {
	return specify[broadcast.Broadcaster]().Promising(name, properties...)
}

func specify[B broadcast.Broadcaster]() spec.Spec[B] {
	return spec.Spec[B]{
		Requests:    []spec.Request[B]{{Form: "broadcasts <message>", Do: func(b B, c spec.Call) { b.Broadcast(c.Args[0]) }}},
		Indications: []spec.Indication[B]{spec.Delivers[B]()},
		Workload:    Messages.Workload,
		Small:       Messages.Small,
		Long:        Messages.Long,
		Related:     []spec.Property{beb1, beb2, beb3, rb1, rb2, rb3, rb4, urb4},
	}
}

const (
	noDuplication = "No message is delivered more than once."
	noCreation    = "If a process delivers a message with sender s, then s broadcast it before."
)

var (
	beb1 = spec.Property{
		Code: "BEB1", Name: "validity", Unordered: true, Liveness: true,
		Statement: "If a correct process broadcasts a message, every correct process eventually delivers it.",
		Judge:     func(h *spec.History) *spec.Violation { return validity(h, true) },
	}
	beb2 = Messages.NoDuplication("BEB2", noDuplication)
	beb3 = Messages.NoCreation("BEB3", noCreation)

	rb1 = spec.Property{
		Code: "RB1", Name: "validity", Unordered: true, Liveness: true,
		Statement: "If a correct process broadcasts a message, it eventually delivers it.",
		Judge:     func(h *spec.History) *spec.Violation { return validity(h, false) },
	}
	rb2 = Messages.NoDuplication("RB2", noDuplication)
	rb3 = Messages.NoCreation("RB3", noCreation)
	rb4 = spec.Property{
		Code: "RB4", Name: "agreement", Unordered: true, Liveness: true,
		Statement: "If a correct process delivers a message, every correct process eventually delivers it.",
		Judge:     func(h *spec.History) *spec.Violation { return agreement(h, false) },
	}
	urb4 = spec.Property{
		Code: "URB4", Name: "uniform-agreement", Unordered: true, Liveness: true,
		Statement: "If any process delivers a message, even one that then crashes, " +
			"every correct process eventually delivers it.",
		Judge: func(h *spec.History) *spec.Violation { return agreement(h, true) },
	}
)

// validity demands a correct sender's messages of the sender, or of all who are correct.
func validity(h *spec.History, everywhere bool) *spec.Violation {
	messages := Messages.Of(h)
	for i := range messages {
		m := &messages[i]
		owed := upon.GroupOf(m.From)
		if everywhere {
			owed = h.Correct
		}
		if m.Sent == 0 || !h.Correct.Has(m.From) {
			continue
		}
		if lacking := short(m, owed, m.Sent); lacking.Len() > 0 {
			failure := strings.TrimPrefix(lack(h, m, lacking), h.Names.Of(m.From)+", which is correct, ")
			v := h.Violation("%v is correct and broadcast %v%s, but %s.", m.From, m, often(m.Sent), failure)
			return v.At(m.Sendings(h)[m.Sent-1], h.Violation("never delivered by %v", lacking).What)
		}
	}
	return nil
}

// agreement demands of all who are correct what one of them delivered or, if it is
// uniform, what anybody did.
func agreement(h *spec.History, uniform bool) *spec.Violation {
	messages := Messages.Of(h)
	for i := range messages {
		m := &messages[i]
		witness, most := upon.ID(0), 0
		for id, count := range m.Delivered {
			if !h.Liars.Has(m.From) {
				count = min(count, max(m.Sent, 1)) // a duplicate breaks another property, and is owed to nobody
			}
			if count > most && (uniform || h.Correct.Has(upon.ID(id))) {
				witness, most = upon.ID(id), count
			}
		}
		if lacking := short(m, h.Correct, most); lacking.Len() > 0 {
			fate := "is correct"
			if slices.ContainsFunc(h.Events, func(e spec.Event) bool { return e.At == witness && e.Verb == spec.Crashes }) {
				fate = "crashed"
			} else if !h.Correct.Has(witness) {
				fate = "is faulty"
			}
			v := h.Violation("%v delivered %v from %v%s and %s, but %s.", witness, m, m.From, often(most), fate, lack(h, m, lacking))
			return v.At(m.Deliveries(h, witness)[most-1], h.Violation("never delivered by %v", lacking).What)
		}
	}
	return nil
}

// short gives those among a group who delivered m fewer times than they should.
func short(m *spec.Message, among upon.Group, should int) (lacking upon.Group) {
	for id := range among.All() {
		if m.Delivered[id] < should {
			lacking.Add(id)
		}
	}
	return lacking
}

func often(count int) string {
	if count == 1 {
		return ""
	}
	return " " + text.Times(count)
}

// lack words the failure of correct processes to deliver m.
func lack(h *spec.History, m *spec.Message, lacking upon.Group) string {
	for id := range lacking.All() {
		for _, other := range Messages.Of(h) {
			if other.Payload == m.Payload && other.Sent == 0 && other.From != m.From && other.Delivered[id] > 0 {
				return h.Violation("%v, which is correct, delivered it with the wrong sender, %v", id, other.From).What
			}
		}
		if count := m.Delivered[id]; count > 0 {
			return fmt.Sprintf("%s, which is correct, delivered it only %s (equal payloads are different messages)",
				h.Names.Of(id), text.Times(count))
		}
	}
	if lacking.Len() > 1 {
		return h.Violation("%v, which are correct, never delivered it", lacking).What
	}
	return h.Violation("%v, which is correct, never delivered it", lacking).What
}
