package round

import "github.com/upon/upon"

// Synchronizer makes rounds on an asynchronous network where nothing fails.
//
// Without a clock, a process cannot tell a message that is late from one that was never sent,
// so it cannot know when a round is over. Here there is no silence: in each round it sends
// exactly one pulse to each other process, empty if the algorithm has nothing to say, and the
// round is over when it has one from each.
//
//	Implements  synchronous rounds (R1 to R4)
//	Uses        perfect links
//	Model       failure-free: asynchronous, no crash
//	Cost        n(n-1) messages and one delay for a round, and as many to halt
//
// Why it works:
//
//   - R1: a round begins when the one before has ended.
//   - R2: a pulse carries its round. One that is early, from a process a round ahead, waits.
//   - R3: a round ends only with a pulse from each process that is in it.
//   - R4: a process in the lowest round has had its pulse sent by all the others, or the
//     news that they have halted.
//
// One crash stops it for ever: see [CrashSynchronizer].
type Synchronizer struct {
	p     *upon.Process
	pl    upon.Network
	steps Steps

	pulse   int // the round that it is in, or 0 before the first and after the last
	awaited upon.Group
	inbox   upon.Inbox[any]
	leaving upon.Tally[int] // by the first round that they miss
}

// NewSynchronizer builds rounds. pl must be perfect, and need not be FIFO.
func NewSynchronizer(p *upon.Process, pl upon.Network) *Synchronizer {
	s := &Synchronizer{p: p, pl: pl, awaited: others(p)}
	p.Mount("rounds", s).When(s.roundIsOver, s.endRound)
	upon.Deliver(pl, s.onPulse)
	upon.Deliver(pl, s.onHalted)
	return s
}

// OnRound takes the algorithm.
func (s *Synchronizer) OnRound(algorithm Steps) { s.steps.Set(algorithm) }

// Start is upon event ⟨rounds, Start⟩.
func (s *Synchronizer) Start() { s.begin(1) }

func (s *Synchronizer) begin(r int) {
	s.pulse = r
	messages := s.steps.all(r, s.p.N())
	for q := range s.awaited.All() {
		s.pl.Send(q, pulse[Synchronizer]{r, messages[q]}) // R4: even if it is empty
	}
}

// upon event ⟨pl, Deliver | q, [PULSE, r, m]⟩
func (s *Synchronizer) onPulse(q upon.ID, m pulse[Synchronizer]) {
	s.inbox.Put(m.Round, q, m.Body) // R2: under its own round, whichever this process is in
}

// upon event ⟨pl, Deliver | q, [HALTED, r]⟩
func (s *Synchronizer) onHalted(q upon.ID, m halted[Synchronizer]) {
	s.leaving.Add(m.Round, q) // R3: not before that round, since its last pulse may still be on its way
}

// upon each awaited process has sent its pulse, or has halted
func (s *Synchronizer) roundIsOver() bool {
	return s.pulse > 0 && s.awaited.SubsetOf(s.inbox.Senders(s.pulse).Union(s.leaving.Of(s.pulse)))
}

func (s *Synchronizer) endRound() {
	r := s.pulse
	s.awaited = s.awaited.Intersection(s.inbox.Senders(r))
	halt := s.steps.Transition(r, s.inbox.Of(r))
	s.inbox.Close(r)
	s.leaving.Forget(r)
	if !halt {
		s.begin(r + 1)
		return
	}
	s.pulse = 0
	for q := range s.awaited.All() {
		s.pl.Send(q, halted[Synchronizer]{r + 1}) // R4: the others may go on for longer
	}
}
