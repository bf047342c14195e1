// Package linktest has the specifications of package link, to hand to check.Random with
// any [upon.Network]. Their payloads are strings.
//
// No duplication and no creation bind faulty processes too. The others speak only of
// correct ones. "Infinitely often" is judged as "still, when the run has settled".
//
// In a scenario they add these lines, of which the second is for fair-loss links:
//
//	P1 sends m to P2
//	P1 repeats m to P2
//	expect P2 delivered m from P1
package linktest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

// The specifications.
var (
	// FairLoss is FL1 to FL3.
	FairLoss = fairLoss()
	// Stubborn is SL1 and SL2.
	Stubborn = repeating(1, links.Promising("stubborn links", sl1, noCreation.Coded("SL2")))
	// Perfect is PL1 to PL3.
	Perfect = links.Promising("perfect links", pl1, pl2, noCreation)
	// FIFO is PL1 to PL3, and FIFO.
	FIFO = Perfect.Promising("FIFO links", fifo)
)

// Messages gives a property of one's own the messages of a history.
var Messages = spec.Messages{Send: "sends", Also: "repeats", Sent: "sent", Deliver: "delivers", Addressed: true}

var links = spec.Spec[upon.Network]{
	Requests:    []spec.Request[upon.Network]{spec.Sends[upon.Network]()},
	Indications: []spec.Indication[upon.Network]{spec.Delivers[upon.Network]()},
	Workload:    Messages.Workload,
	Small:       Messages.Small,
	Long:        Messages.Long,
	Related:     []spec.Property{pl1, pl2, noCreation, fifo},
}

func repeating(news int, s spec.Spec[upon.Network]) spec.Spec[upon.Network] {
	s.Repeats = news
	return s
}

// fairLoss has an application that sends some of its messages again and again.
func fairLoss() spec.Spec[upon.Network] {
	const period, finitelyMany = 10 * time.Millisecond, 100
	s := repeating(finitelyMany, links.Promising("fair-loss links", fl1, fl2, noCreation.Coded("FL3")))
	s.Requests = append(slices.Clone(s.Requests), spec.Request[upon.Network]{
		Form: "repeats <message> to <process>",
		Do: func(net upon.Network, c spec.Call) {
			net.Send(c.Peer, c.Args[0])
			c.Process.Mount("application", nil).Every(period, func() { net.Send(c.Peer, c.Args[0]) })
		},
	})
	s.Workload = func(r *rand.Rand, n int) []spec.Call {
		calls := Messages.Workload(r, n)
		if r.IntN(2) == 0 {
			calls[0].Verb = Messages.Also
		}
		return calls
	}
	return s
}

var (
	noCreation = Messages.NoCreation("PL3", "If a process delivers a message with sender s, then s sent it to that process before.")
	pl2        = Messages.NoDuplication("PL2", "No message is delivered more than once.")
	fifo       = Messages.FIFO("FIFO", "A correct process delivers a message only after all that its sender had sent it before.")

	pl1 = liveness("PL1", "reliable-delivery", "A message from a correct process to a correct one is eventually delivered.",
		func(h *spec.History, m *spec.Message) *spec.Violation {
			if !between(h, m) || m.Delivered[m.To] >= m.Sent {
				return nil
			}
			if m.Delivered[m.To] > 0 {
				return h.Violation("%v sent %v to %v %s, and both are correct, but it was delivered only %s (equal payloads are different messages).",
					m.From, m, m.To, text.Times(m.Sent), text.Times(m.Delivered[m.To]))
			}
			return h.Violation("%v sent %v to %v, and both are correct, but it was never delivered.", m.From, m, m.To)
		})
	sl1 = liveness("SL1", "stubborn-delivery", "A message from a correct process to a correct one is delivered infinitely often.", dwindles)
	fl1 = liveness("FL1", "fair-loss", "A message sent infinitely often from a correct process to a correct one is delivered infinitely often.",
		func(h *spec.History, m *spec.Message) *spec.Violation {
			if !repeated(h, m) {
				return nil
			}
			return dwindles(h, m)
		})
	fl2 = liveness("FL2", "finite-duplication", "A message sent finitely often is not delivered infinitely often.",
		func(h *spec.History, m *spec.Message) *spec.Violation {
			if repeated(h, m) || !slices.ContainsFunc(h.Lull, m.Is) {
				return nil
			}
			return h.Violation("%v sent %v to %v only %s, but it was delivered %s and was still coming when the run settled.",
				m.From, m, m.To, text.Times(m.Sent), text.Times(m.Delivered[m.To]))
		})
)

// liveness makes a property that is judged message by message.
func liveness(code, name, statement string, judge func(*spec.History, *spec.Message) *spec.Violation) spec.Property {
	return spec.Property{Code: code, Name: name, Unordered: true, Statement: statement, Liveness: true, Judge: func(h *spec.History) *spec.Violation {
		messages := Messages.Of(h)
		for i := range messages {
			if m := &messages[i]; m.Sent > 0 {
				if v := judge(h, m); v != nil {
					return v.At(m.Sendings(h)[m.Sent-1], "this message")
				}
			}
		}
		return nil
	}}
}

func between(h *spec.History, m *spec.Message) bool {
	return h.Correct.Has(m.From) && h.Correct.Has(m.To)
}

func repeated(h *spec.History, m *spec.Message) bool {
	return slices.ContainsFunc(h.Events, func(e spec.Event) bool { return e.Verb == Messages.Also && m.Is(e) })
}

// dwindles finds a message that has stopped coming. Where a timer has backed off too far
// to be seen in the lull, some repetition has to do for endless repetition.
func dwindles(h *spec.History, m *spec.Message) *spec.Violation {
	const some = 8
	delivery := func(e spec.Event) bool { return e.Verb == Messages.Deliver && m.Is(e) }
	if !between(h, m) || slices.ContainsFunc(h.Lull, delivery) || h.Slowing && m.Delivered[m.To] >= some {
		return nil
	}
	return h.Violation("%v sent %v to %v, and both are correct, but it was delivered only %s.", m.From, m, m.To, text.Times(m.Delivered[m.To]))
}
