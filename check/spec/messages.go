package spec

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// Messages describes an abstraction that carries messages, for the properties that
// all such have in common. The first slot of its request is the payload, and its
// indication carries that string, with the sender as its process.
type Messages struct {
	Send, Deliver string // the two verbs
	Sent          string // the first as it follows "had": "sent", "broadcast"
	// Also is another request that sends, if there is one.
	Also string
	// Addressed says that a message is for the request's process, and not for all.
	Addressed bool
}

// Message stands for all the messages that an application cannot tell apart: they
// have one sender, one payload and, if addressed, one receiver. So they are counted.
type Message struct {
	From, To  upon.ID // To is zero unless messages are addressed
	Payload   string
	Sent      int
	Delivered []int // how often, by process

	kind Messages
}

// String gives the payload, as a scenario would have it.
func (m *Message) String() string { return text.Clip(text.Word(m.Payload), 40) }

// ledger is the account of a history's messages, which its properties share.
type ledger struct {
	valid    bool
	kind     Messages
	messages []Message
	position map[identity]int
	counts   []int

	created, duplicated excess
}

type identity struct {
	from, to upon.ID
	payload  string
}

// excess is the first delivery of its sort for which no sending accounts.
type excess struct {
	delivery    *Event
	message     int
	sent, times int // by then
}

// Of gives the messages of a history, in the order of their first appearance. The
// result is good until the next call with other Messages.
func (k Messages) Of(h *History) []Message {
	l := &h.ledger
	if l.valid && l.kind == k {
		return l.messages
	}
	*l = ledger{valid: true, kind: k, messages: l.messages[:0], position: l.position, counts: l.counts[:0]}
	if clear(l.position); l.position == nil {
		l.position = map[identity]int{}
	}
	for i := range h.Events {
		e := &h.Events[i]
		id, ok := k.identify(e)
		if !ok {
			continue
		}
		at, known := l.position[id]
		if !known {
			at = len(l.messages)
			l.position[id] = at
			l.counts = append(l.counts, make([]int, h.N())...)
			counts := l.counts[len(l.counts)-h.N():]
			l.messages = append(l.messages, Message{From: id.from, To: id.to, Payload: id.payload, Delivered: counts, kind: k})
		}
		l.count(e, at, h.Liars.Has(id.from))
	}
	return l.messages
}

func (l *ledger) count(e *Event, at int, fromLiar bool) {
	m := &l.messages[at]
	if e.Verb != l.kind.Deliver {
		m.Sent++
		return
	}
	if m.Delivered[e.At]++; fromLiar { // who may have sent anything, any number of times
		return
	}
	if m.Sent == 0 && l.created.delivery == nil {
		l.created = excess{e, at, 0, 1}
	}
	if m.Sent > 0 && m.Delivered[e.At] > m.Sent && l.duplicated.delivery == nil {
		l.duplicated = excess{e, at, m.Sent, m.Delivered[e.At]}
	}
}

func (k Messages) identify(e *Event) (id identity, ok bool) {
	switch {
	case (e.Verb == k.Send || e.Verb == k.Also) && len(e.Args) > 0:
		id = identity{e.At, e.Peer, e.Args[0]}
	case e.Verb == k.Deliver:
		payload, isString := e.Value.(string)
		if !isString {
			payload = fmt.Sprint(e.Value)
		}
		id = identity{e.Peer, e.At, payload}
	default:
		return id, false
	}
	if !k.Addressed {
		id.to = 0
	}
	return id, true
}

// Is reports whether an event sends or delivers m.
func (m *Message) Is(e Event) bool {
	id, ok := m.kind.identify(&e)
	return ok && id == identity{m.From, m.To, m.Payload}
}

// Sendings gives the requests that sent m.
func (m *Message) Sendings(h *History) []Event { return m.events(h, false, m.From) }

// Deliveries gives the deliveries of m at one process.
func (m *Message) Deliveries(h *History, at upon.ID) []Event { return m.events(h, true, at) }

func (m *Message) events(h *History, deliveries bool, at upon.ID) []Event {
	var events []Event
	for _, e := range h.Events {
		if m.Is(e) && deliveries == (e.Verb == m.kind.Deliver) && e.At == at {
			events = append(events, e)
		}
	}
	return events
}

// NoCreation is the property that a message delivered with sender s was sent by s,
// before, unless s lies. It binds faulty processes too.
func (k Messages) NoCreation(code, statement string) Property {
	return Property{Code: code, Name: "no-creation", Unordered: true, Statement: statement, Judge: func(h *History) *Violation {
		messages := k.Of(h)
		e := h.ledger.created.delivery
		if e == nil {
			return nil
		}
		m := &messages[h.ledger.created.message]
		v := h.Violation("%v delivered %v as a message from %v, but %v had not %s it.", e.At, m, m.From, m.From, k.Sent)
		for _, other := range messages {
			if other.Payload == m.Payload && other.From != m.From && other.Sent > 0 {
				v.What += h.Violation(" It was %s by %v.", k.Sent, other.From).What
				break
			}
		}
		return v.At(*e, "not from "+h.Names.Of(m.From))
	}}
}

// NoDuplication is the property that a process delivers a message at most once, so
// that equal messages are delivered no more often than they were sent. It binds
// faulty processes too.
func (k Messages) NoDuplication(code, statement string) Property {
	return Property{Code: code, Name: "no-duplication", Unordered: true, Statement: statement, Judge: func(h *History) *Violation {
		messages := k.Of(h)
		extra := h.ledger.duplicated
		if extra.delivery == nil {
			return nil
		}
		e, m := extra.delivery, &messages[extra.message]
		return h.Violation("%v delivered %v from %v %s, though %v had %s it only %s.", e.At, m, m.From,
			text.Times(extra.times), m.From, k.Sent, text.Times(extra.sent)).At(*e, "once too often")
	}}
}

// Delivers is the indication "delivers <message> from <process>" of any module that
// delivers, for payloads that are strings.
func Delivers[M upon.Deliverer]() Indication[M] {
	return Indication[M]{
		Form: "delivers <message> from <process>",
		Past: "delivered",
		Subscribe: func(m M, tell func(upon.ID, any)) {
			upon.Deliver(m, func(from upon.ID, payload string) { tell(from, payload) })
		},
	}
}

// Sends is the request "sends <message> to <process>" of any module that is a network.
func Sends[M upon.Network]() Request[M] {
	return Request[M]{Form: "sends <message> to <process>", Do: func(net M, c Call) { net.Send(c.Peer, c.Args[0]) }}
}
