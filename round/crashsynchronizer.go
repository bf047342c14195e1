package round

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// CrashSynchronizer makes rounds on an asynchronous network where processes crash.
//
// A perfect detector tells [Synchronizer] whom to stop waiting for, but that is not enough. A
// process could hear from all, take its transition and crash, with its own pulses still in
// flight and now lost. It would have acted on a round that it had not finished sending, which
// no synchronous run allows. So, as in Awerbuch's synchronizer α, pulses are acknowledged, and
// a process ends a round only once its own have arrived.
//
//	Implements  synchronous rounds (R1 to R4)
//	Uses        perfect links, the perfect failure detector
//	Model       fail-stop: any number of crashes
//	Cost        2n(n-1) messages and two delays for a round, and n(n-1) to halt
//
// Why it works:
//
//   - R1 and R2 are as in Synchronizer.
//   - R3: of p and q, let p take the transition first. Then q was alive, and not detected
//     (PFD2), so it had acknowledged the pulse of p. If q is first, it waited for that pulse.
//   - R4: a process in the lowest round gets from each other a pulse and an acknowledgement,
//     or the news that it has halted, or that it has crashed (PFD1).
type CrashSynchronizer struct {
	p     *upon.Process
	pl    upon.Network
	steps Steps

	pulse   int // the round that it is in, or 0 before the first and after the last
	awaited upon.Group
	acked   upon.Group // have its pulse of this round
	inbox   upon.Inbox[any]
	leaving upon.Tally[int] // by the first round that they miss
}

type ack struct{ Round int }

// NewCrashSynchronizer builds rounds. pl must be perfect, and need not be FIFO.
func NewCrashSynchronizer(p *upon.Process, pl upon.Network, detector fd.Perfect) *CrashSynchronizer {
	s := &CrashSynchronizer{p: p, pl: pl, awaited: others(p)}
	p.Mount("rounds", s).When(s.roundIsOver, s.endRound)
	upon.Deliver(pl, s.onPulse)
	upon.Deliver(pl, s.onAck)
	upon.Deliver(pl, s.onHalted)
	detector.OnCrash(s.onCrash)
	return s
}

// OnRound takes the algorithm.
func (s *CrashSynchronizer) OnRound(algorithm Steps) { s.steps.Set(algorithm) }

// Start is upon event ⟨rounds, Start⟩.
func (s *CrashSynchronizer) Start() { s.begin(1) }

func (s *CrashSynchronizer) begin(r int) {
	s.pulse, s.acked = r, upon.Group{}
	messages := s.steps.all(r, s.p.N())
	for q := range s.awaited.All() {
		s.pl.Send(q, pulse[CrashSynchronizer]{r, messages[q]})
	}
}

// upon event ⟨pl, Deliver | q, [PULSE, r, m]⟩
func (s *CrashSynchronizer) onPulse(q upon.ID, m pulse[CrashSynchronizer]) {
	s.inbox.Put(m.Round, q, m.Body)
	s.pl.Send(q, ack{m.Round})
}

// upon event ⟨pl, Deliver | q, [ACK, r]⟩
func (s *CrashSynchronizer) onAck(q upon.ID, m ack) {
	if m.Round == s.pulse {
		s.acked.Add(q)
	}
}

// upon event ⟨pl, Deliver | q, [HALTED, r]⟩
func (s *CrashSynchronizer) onHalted(q upon.ID, m halted[CrashSynchronizer]) {
	s.leaving.Add(m.Round, q)
}

// upon event ⟨P, Crash | q⟩
func (s *CrashSynchronizer) onCrash(q upon.ID) { s.awaited.Remove(q) }

// upon each awaited process has sent its pulse and acknowledged this one's, or has halted
func (s *CrashSynchronizer) roundIsOver() bool {
	safe := s.inbox.Senders(s.pulse).Intersection(s.acked) // R3: to have heard is not enough
	return s.pulse > 0 && s.awaited.SubsetOf(safe.Union(s.leaving.Of(s.pulse)))
}

func (s *CrashSynchronizer) endRound() {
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
		s.pl.Send(q, halted[CrashSynchronizer]{r + 1})
	}
}
