// Package broadcast sends a message to every process, with three degrees of
// reliability. They differ only in what they promise when processes crash.
//
// Best-effort broadcast ([BestEffort]) promises nothing if the sender crashes.
//
//   - BEB1, validity: if a correct process broadcasts a message, every correct
//     process eventually delivers it.
//   - BEB2, no duplication: no message is delivered more than once.
//   - BEB3, no creation: a message delivered with sender s was broadcast by s.
//
// Reliable broadcast ([Lazy], [Eager]) makes the correct processes agree.
//
//   - RB1, validity: if a correct process broadcasts a message, it eventually
//     delivers it.
//   - RB2 and RB3 are BEB2 and BEB3.
//   - RB4, agreement: if a correct process delivers a message, every correct
//     process eventually delivers it.
//
// Uniform reliable broadcast ([AllAck], [MajorityAck]) has RB1 to RB4, and also
// answers for what a process delivered before it crashed.
//
//   - URB4, uniform agreement: if any process delivers a message, correct or not,
//     every correct process eventually delivers it.
//
// In each of these runs P1 broadcasts, d is a delivery and X a crash:
//
//	P1 --d--X      P1 --d--X      P1 --d--X
//	P2 ----d---    P2 ----d--X    P2 ----d--X
//	P3 --------    P3 --------    P3 ------d-
//	best-effort    reliable       uniform
//
// Two more are for large groups, where n messages at one process or n² in all are too
// many: [AckTree] is a [Confirmer], and [Gossip] reaches most processes, most of the time.
//
// [Bracha] is reliable among processes that lie. What it delivers from a liar may be anything, but
// is the same at all correct processes.
//
// Two broadcasts of equal payloads are two messages. None of these algorithms
// promises an order of delivery. Package broadcasttest checks the properties.
package broadcast

import "github.com/upon/upon"

// Broadcaster is a broadcast of any reliability. It delivers each message with
// the process that first broadcast it, whoever relayed it on the way.
type Broadcaster interface {
	// Broadcast requests that m be delivered to every process, this one included.
	Broadcast(m any)
	upon.Deliverer
}

// Confirmer is a best-effort broadcast that tells the sender when it has finished.
//
//   - ACK1, honest confirmation: a message is confirmed only once every process that
//     has not crashed has delivered it.
//   - ACK2, confirmation: a correct sender's message is eventually confirmed.
type Confirmer interface {
	Broadcaster
	// OnConfirm subscribes to ⟨Confirm | m⟩, for this process's own broadcasts.
	OnConfirm(func(m any))
}

// data is the pseudocode's [DATA, s, m], with s in ID.Origin. The parameter names
// the algorithm, which gives each a type of its own: two different algorithms can
// share a lower module without getting each other's messages.
type data[Algorithm any] struct {
	ID   upon.MessageID
	Body any
}

// Scoped is the share of b that belongs to a scope, for an instance that
// broadcasts. b is one of the modules given to [upon.NewScopes].
func Scoped(scope *upon.Scope, b Broadcaster) Broadcaster {
	return scoped{scope.Deliverer(b), scope, b}
}

type scoped struct {
	upon.Deliverer
	scope *upon.Scope
	below Broadcaster
}

func (s scoped) Broadcast(m any) { s.below.Broadcast(s.scope.Wrap(m)) }
