package broadcasttest

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check/spec"
)

// Confirmed is BEB1 to BEB3, ACK1 and ACK2. It adds "expect P1 confirmed m" to scenarios.
var Confirmed = confirmed()

const confirms = "confirms"

func confirmed() spec.Spec[broadcast.Confirmer] {
	s := specify[broadcast.Confirmer]().Promising("confirmed best-effort broadcast", beb1, beb2, beb3, spec.Property{
		Code: "ACK1", Name: "honest-confirmation", Unordered: true, Judge: honestConfirmation,
		Statement: "A message is confirmed only once every process that has not crashed has delivered it.",
	}, spec.Property{
		Code: "ACK2", Name: "confirmation", Unordered: true, Liveness: true, Judge: confirmation,
		Statement: "If a correct process broadcasts a message, that message is eventually confirmed.",
	})
	s.Indications = append(s.Indications, spec.Indication[broadcast.Confirmer]{
		Form: confirms + " <message>", Past: "confirmed",
		Subscribe: func(b broadcast.Confirmer, tell func(upon.ID, any)) { b.OnConfirm(func(m any) { tell(0, m) }) },
	})
	return s
}

// honestConfirmation counts, since equal payloads are different messages.
func honestConfirmation(h *spec.History) *spec.Violation {
	type key struct {
		at, from upon.ID
		verb     string
		payload  string
	}
	var crashed upon.Group
	counts := map[key]int{}
	for _, e := range h.Events {
		payload, _ := e.Value.(string)
		switch e.Verb {
		case spec.Crashes:
			crashed.Add(e.At)
		case Messages.Deliver:
			counts[key{e.At, e.Peer, e.Verb, payload}]++
		case confirms:
			counts[key{e.At, e.At, confirms, payload}]++
			for p := range upon.ID(h.N()) {
				if !crashed.Has(p) && counts[key{p, e.At, Messages.Deliver, payload}] < counts[key{e.At, e.At, confirms, payload}] {
					return h.Violation("%v had %s confirmed while %v was up and had yet to deliver it.", e.At, h.Names.Show(e.Value), p).
						At(e, "too early")
				}
			}
		}
	}
	return nil
}

func confirmation(h *spec.History) *spec.Violation {
	events := slices.DeleteFunc(slices.Clone(h.Events), func(e spec.Event) bool { return e.Verb != confirms })
	messages := Messages.Of(h)
	for i := range messages {
		m, count := &messages[i], 0
		for _, e := range events {
			if payload, _ := e.Value.(string); e.At == m.From && payload == m.Payload {
				count++
			}
		}
		if count < m.Sent && h.Correct.Has(m.From) {
			return h.Violation("%v is correct and broadcast %v%s, but a confirmation never came.", m.From, m, often(m.Sent)).
				At(m.Sendings(h)[m.Sent-1], "never confirmed")
		}
	}
	return nil
}
