// Package round runs algorithms that go in synchronous rounds.
//
// In each round every process sends, then hears all that was sent to it in that round, and
// then changes its state. So silence says something: a message that was due and is not there
// proves that its sender has crashed. A process that crashes in a round gets any part of that
// round's messages out, and does not take its transition.
//
//	     round 1   round 2
//	P1 --s-----t---s-X          s sends, t is the transition
//	      \         \
//	P2 --s-----t---s-----t--    P2 hears from P1 in round 2,
//	P3 --s-----t---s-----t--    and P3 does not
//
// An [Algorithm] is those two steps, and a [Runner] calls them. It promises:
//
//   - R1, order: a process goes through rounds 1, 2, …, sending and then hearing in each,
//     until its algorithm halts.
//   - R2, no creation: what it hears from q in a round, q sent to it in that round.
//   - R3, completeness: if p and q both take the transition of a round, q hears what p
//     sent to it in that round.
//   - R4, progress: if every correct process starts, each goes on until it halts.
//
// The same algorithm runs on any of these:
//
//	                     needs                          may crash    messages in a round
//	oracle.LockStep      the simulator                  all but one  the algorithm's
//	[Synchronizer]       nothing                        none         n(n-1)
//	[CrashSynchronizer]  P                              all but one  2n(n-1)
//	[Timed]              a bound on delays, and clocks  all but one  the algorithm's
//
// Package roundtest checks the properties.
package round

import (
	"fmt"
	"iter"

	"github.com/upon/upon"
)

// Algorithm is a round-based algorithm whose messages have the type M. Rounds count from 1.
type Algorithm[M any] interface {
	// Messages says what this process sends in round r.
	Messages(r int, out *Outbox[M])
	// Transition takes in what it has heard in round r, and reports whether it halts.
	Transition(r int, in Inbox[M]) (halt bool)
}

// Runner takes one algorithm through its rounds.
type Runner interface {
	// Start requests round 1. It is made once, when the algorithm has its input.
	Start()
	// OnRound takes the algorithm. Call it through [Attach], and implement it with [Steps.Set].
	OnRound(Steps)
}

// Attach makes a the algorithm of a runner. A constructor calls it, as it would [upon.Deliver].
func Attach[M any](p *upon.Process, runner Runner, a Algorithm[M]) {
	upon.Register[M](p)
	runner.OnRound(Steps{&attached[M]{p: p, algorithm: a}})
}

// Outbox takes the messages of one round, at most one for each process. That for the sender
// itself does not travel: it is never lost, and is not counted.
type Outbox[M any] struct {
	owner *attached[M]
	send  func(to upon.ID, m any) // nil once Messages has returned
	sent  upon.Group
}

// To sends m to one process.
func (o *Outbox[M]) To(q upon.ID, m M) { o.put(q, m) }

// ToOthers sends m to all but this process.
func (o *Outbox[M]) ToOthers(m M) {
	var boxed any = m
	for q := range upon.ID(o.owner.p.N()) {
		if q != o.owner.p.Self() {
			o.put(q, boxed)
		}
	}
}

// ToAll sends m to every process, this one included.
func (o *Outbox[M]) ToAll(m M) {
	o.To(o.owner.p.Self(), m)
	o.ToOthers(m)
}

func (o *Outbox[M]) put(q upon.ID, m any) {
	switch p := o.owner.p; {
	case o.send == nil:
		misuse("used an outbox after Messages had returned", "Keep what is to be sent in a field, and send it in the next round.")
	case q < 0 || int(q) >= p.N():
		misuse(fmt.Sprintf("sent to ID(%d), in a system of %d", int(q), p.N()), "IDs run from 0 to n-1, and ranks and rounds from 1.")
	case !o.sent.Add(q):
		misuse(fmt.Sprintf("sent two messages to %v in one round", q), "Send one message that holds both.")
	case q == p.Self():
		o.owner.own = m
	default:
		o.send(q, m)
	}
}

func misuse(what, remedy string) { panic(&upon.Breach{Kind: upon.Misuse, What: what, Remedy: remedy}) }

// Inbox is what a process has heard in one round.
type Inbox[M any] struct {
	senders  upon.Group
	messages []M // by sender
}

// From gives the message of one process, or M's zero and false if it was silent.
func (in Inbox[M]) From(q upon.ID) (m M, ok bool) {
	if !in.senders.Has(q) {
		return m, false
	}
	return in.messages[q], true
}

// Senders gives those who were heard.
func (in Inbox[M]) Senders() upon.Group { return in.senders }

// All iterates over the messages, in the rank order of their senders.
func (in Inbox[M]) All() iter.Seq2[upon.ID, M] {
	return func(yield func(upon.ID, M) bool) {
		for q := range in.senders.All() {
			if !yield(q, in.messages[q]) {
				return
			}
		}
	}
}
