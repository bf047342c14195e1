package round

import (
	"iter"

	"github.com/upon/upon"
)

// Steps is an algorithm as its runner sees it, whatever the type of its messages. [Attach]
// makes one. It sees to a process's messages to itself, so the runner need not.
type Steps struct{ untyped }

type untyped interface {
	messages(r int, send func(to upon.ID, m any))
	transition(r int, heard iter.Seq2[upon.ID, any]) bool
}

// Set keeps an algorithm. A runner's OnRound method is this one call.
func (s *Steps) Set(algorithm Steps) {
	if s.untyped != nil {
		misuse("attached a second algorithm to one runner of rounds", "Give each algorithm a runner of its own.")
	}
	*s = algorithm
}

// Messages calls send with each message of round r, at most once for each other process.
func (s Steps) Messages(r int, send func(to upon.ID, m any)) {
	if s.untyped == nil {
		misuse("started rounds with no algorithm", "Call round.Attach in the constructor.")
	}
	s.messages(r, send)
}

// Transition ends round r, and reports whether the algorithm halts. Of what was heard, nil
// stands for silence, and a sender counts once.
func (s Steps) Transition(r int, heard iter.Seq2[upon.ID, any]) (halt bool) {
	return s.transition(r, heard)
}

type attached[M any] struct {
	p         *upon.Process
	algorithm Algorithm[M]
	own       any // this round's message to itself
}

func (a *attached[M]) messages(r int, send func(upon.ID, any)) {
	out := Outbox[M]{owner: a, send: send}
	a.algorithm.Messages(r, &out)
	out.send = nil
}

func (a *attached[M]) transition(r int, heard iter.Seq2[upon.ID, any]) bool {
	in := Inbox[M]{messages: make([]M, a.p.N())}
	hear := func(q upon.ID, m any) bool {
		if m, ok := m.(M); ok && in.senders.Add(q) { // only a liar sends another type, or twice
			in.messages[q] = m
		}
		return true
	}
	hear(a.p.Self(), a.own)
	heard(hear)
	a.own = nil
	return a.algorithm.Transition(r, in)
}

// all gives the messages of round r by receiver, with nil for none.
func (s Steps) all(r, n int) []any {
	messages := make([]any, n)
	s.Messages(r, func(q upon.ID, m any) { messages[q] = m })
	return messages
}

// others is Π without this process.
func others(p *upon.Process) upon.Group {
	g := upon.GroupOf(p.All()...)
	g.Remove(p.Self())
	return g
}

// The messages of the runners. The parameter names the runner, which gives each types of its own.
type (
	// pulse carries one round's message, or nil.
	pulse[Runner any] struct {
		Round int
		Body  any
	}
	// halted stands for the pulses of this round and of all after it.
	halted[Runner any] struct{ Round int }
)
