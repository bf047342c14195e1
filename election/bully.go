package election

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Bully is Garcia-Molina's election, in which a process wins by hearing nothing.
//
// A process that calls an election asks all those above it. One that is alive answers, and takes
// the election over. Where delays have a bound, silence proves a crash, so a process that gets no
// answer in time is the highest left, and says so.
//
//	Implements  election (LE1 to LE4)
//	Uses        perfect links; the perfect failure detector, only to learn that a leader has crashed
//	Model       synchronous: any number of crashes
//	Cost        n messages if the highest calls it, at most n² if the lowest does; more after a crash
//
// Why it works:
//
//   - LE4, hence LE2: a live process above would have answered within two delays.
//   - LE3: a process that has had an answer hears from a winner, or times out and asks again.
//   - LE1: the highest correct process wins once it is asked, and tells all. Whoever has elected
//     another learns of its crash (PFD1), and asks.
//
// In the usual pseudocode, a challenge that comes after the result starts all over again, and
// an election may then take n³ messages. Here the leader just tells the challenger once more.
// If one answer is late, two live processes win.
type Bully struct {
	p      *upon.Process
	module *upon.Module
	pl     upon.Network
	elect  *upon.Indication[upon.ID]
	delay  time.Duration
	timer  *upon.Timer

	electing bool
	leader   *upon.ID // nil is ⊥
	detected upon.Group
}

type (
	challenge   struct{}
	answer      struct{}
	coordinator struct{}
)

// NewBully builds election. No message of pl may take longer than delay.
func NewBully(p *upon.Process, pl upon.Network, detector fd.Perfect, delay time.Duration) *Bully {
	p.AssumeSynchrony()
	le := &Bully{p: p, pl: pl, delay: delay}
	le.module = p.Mount("le", le)
	le.elect = upon.NewIndication[upon.ID](le.module, "Leader")
	upon.Deliver(pl, le.onChallenge)
	upon.Deliver(pl, le.onAnswer)
	upon.Deliver(pl, le.onCoordinator)
	detector.OnCrash(le.onCrash)
	return le
}

// OnElect subscribes to ⟨le, Leader | p⟩.
func (le *Bully) OnElect(h func(upon.ID)) { le.elect.Handle(h) }

// Start is upon event ⟨le, Start⟩.
func (le *Bully) Start() {
	if !le.electing {
		le.ask()
	}
}

func (le *Bully) ask() {
	le.electing = true
	higher := le.p.All()[le.p.Self()+1:]
	if len(higher) == 0 {
		le.win()
		return
	}
	for _, q := range higher {
		le.pl.Send(q, challenge{})
	}
	le.await(2*le.delay, le.win) // LE4: there and back
}

func (le *Bully) await(d time.Duration, then func()) {
	le.timer.Stop()
	le.timer = le.module.After(d, then)
}

// upon event ⟨pl, Deliver | q, [CHALLENGE]⟩
func (le *Bully) onChallenge(q upon.ID, _ challenge) {
	switch {
	case le.leader == nil:
		le.pl.Send(q, answer{})
		le.Start()
	case *le.leader == le.p.Self():
		le.pl.Send(q, coordinator{})
	default: // LE3: q has asked that leader too; if it is dead, this process will learn of it, and ask
		le.pl.Send(q, answer{})
	}
}

// upon event ⟨pl, Deliver | q, [ANSWER]⟩
func (le *Bully) onAnswer(upon.ID, answer) {
	if le.electing {
		le.await(4*le.delay, le.ask) // LE3: q may crash before anybody wins
	}
}

// upon event ⟨Timeout⟩, with no answer
func (le *Bully) win() {
	for _, q := range le.p.All()[:le.p.Self()+1] {
		le.pl.Send(q, coordinator{})
	}
}

// upon event ⟨pl, Deliver | q, [COORDINATOR]⟩
func (le *Bully) onCoordinator(q upon.ID, _ coordinator) {
	if le.detected.Has(q) { // LE1: no second notice would depose it
		return
	}
	le.timer.Stop()
	le.electing, le.leader = false, &q
	le.elect.Trigger(q)
}

// upon event ⟨P, Crash | q⟩
func (le *Bully) onCrash(q upon.ID) {
	if le.detected.Add(q); le.leader != nil && *le.leader == q {
		le.leader = nil
		le.Start()
	}
}
