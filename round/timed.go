package round

import (
	"time"

	"github.com/upon/upon"
)

// Timed makes rounds by the clock.
//
// If delays have a known bound, a process need not ask whether a round is over: it waits that
// long, and takes whatever has not come for not sent. That costs no message, and bears any
// crash. The price is that safety now rests on time. One late message looks like a crash that
// the algorithm has not allowed for, and processes that are all alive may then disagree.
//
//	Implements  synchronous rounds (R1 to R4)
//	Uses        perfect links
//	Model       synchronous: any number of crashes
//	Cost        no message of its own; each round lasts its full length
//
// Why it works:
//
//   - R1, R4: a timer ends each round, and begins the next.
//   - R2: a message carries its round. One that is early waits, and one that is late is dropped.
//   - R3: a process that takes the transition has outlived the longest delay of its messages,
//     so its crash can lose none of them.
type Timed struct {
	module *upon.Module
	pl     upon.Network
	steps  Steps
	late   *upon.Indication[upon.ID]
	length time.Duration

	ended int // how many rounds
	inbox upon.Inbox[any]
}

// NewTimed builds rounds. Their length must be at least the longest delay of pl, plus the most
// by which the processes start apart and their clocks drift.
func NewTimed(p *upon.Process, pl upon.Network, length time.Duration) *Timed {
	p.AssumeSynchrony()
	t := &Timed{pl: pl, length: length}
	t.module = p.Mount("rounds", t)
	t.late = upon.NewIndication[upon.ID](t.module, "Late")
	upon.Deliver(pl, t.onPulse)
	return t
}

// OnRound takes the algorithm.
func (t *Timed) OnRound(algorithm Steps) { t.steps.Set(algorithm) }

// OnLate subscribes to ⟨rounds, Late | q⟩: a message from q has come after the end of its
// round. The bound on delays was wrong, and what the algorithm has done may be too.
func (t *Timed) OnLate(h func(upon.ID)) { t.late.Handle(h) }

// Start is upon event ⟨rounds, Start⟩.
func (t *Timed) Start() { t.begin() }

func (t *Timed) begin() {
	r := t.ended + 1
	t.steps.Messages(r, func(q upon.ID, m any) { t.pl.Send(q, pulse[Timed]{r, m}) })
	t.module.After(t.length, t.onTimeout)
}

// upon event ⟨pl, Deliver | q, [PULSE, r, m]⟩
func (t *Timed) onPulse(q upon.ID, m pulse[Timed]) {
	if m.Round <= t.ended {
		t.late.Trigger(q)
	}
	t.inbox.Put(m.Round, q, m.Body) // R2: under its own round, which drops it if that is closed
}

// upon event ⟨Timeout⟩
func (t *Timed) onTimeout() {
	t.ended++
	halt := t.steps.Transition(t.ended, t.inbox.Of(t.ended))
	t.inbox.Close(t.ended)
	if !halt {
		t.begin()
	}
}
