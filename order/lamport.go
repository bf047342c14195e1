package order

import (
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/clock"
)

// Lamport is total order by logical clocks.
//
// Stamps put all messages in one order, but sort only those that have arrived: one with
// a lower stamp may still be on its way. On FIFO links a sender's stamps arrive in
// rising order. So a message is safe once every process has been heard at its time or later.
//
//	Implements  total order broadcast that is also causal (RB1 to RB4, TO, CB)
//	Uses        best-effort broadcast on FIFO links
//	Model       asynchronous, no crash: a dead process is silent for ever, and blocks all
//	Cost        n messages while everybody has something to say; n² if only one has
//
// Why it works:
//
//   - TO: a message is delivered only when none with a lower stamp can still arrive, so
//     all deliver in the order of the stamps.
//   - CB: a process's clock has passed the stamp of all that it has sent or received.
//   - RB1, RB4: a process that has received m speaks again, with a later stamp.
//   - RB2, RB3: it delivers once what the broadcast below delivers once.
//
// It leaves the usual pseudocode in two places. There a process with nothing to say
// blocks everyone: here it sends an empty message after a pause. And there the sender's
// own copy travels like any other, although the rule is right only if it arrives at
// once: here it is handled within the broadcast.
type Lamport struct {
	self    upon.ID
	module  *upon.Module
	beb     broadcast.Broadcaster
	deliver *upon.Deliveries
	pause   time.Duration

	lc      []clock.Lamport // this process's clock, and the last stamp from each other
	pending clock.Queue[any]
	silence *upon.Timer // runs while a message waits to hear from this process
}

type (
	timed struct {
		Time clock.Lamport
		Body any
	}
	idle struct{ Time clock.Lamport }
)

// NewLamport builds total order on beb, which must keep each sender's order. A process
// with nothing to say speaks up after pause: a longer one saves messages, and delays deliveries.
func NewLamport(p *upon.Process, beb broadcast.Broadcaster, pause time.Duration) *Lamport {
	to := &Lamport{self: p.Self(), beb: beb, pause: pause, lc: make([]clock.Lamport, p.N())}
	to.module = p.Mount("to", to)
	to.deliver = upon.NewDeliveries(to.module)
	upon.Deliver(beb, to.onTimed)
	upon.Deliver(beb, to.onIdle)
	return to
}

// OnDeliver subscribes to ⟨to, Deliver | s, m⟩.
func (to *Lamport) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

// Broadcast is upon event ⟨to, Broadcast | m⟩.
func (to *Lamport) Broadcast(m any) {
	now := to.speak()
	to.beb.Broadcast(timed{now, m})
	to.pending.Push(clock.Stamp{Time: now, ID: to.self}, m) // TO: before any later message can be delivered
	to.deliverSafe()
}

// upon event ⟨beb, Deliver | q, [DATA, ts, m]⟩
func (to *Lamport) onTimed(q upon.ID, d timed) {
	if q == to.self {
		return
	}
	to.pending.Push(clock.Stamp{Time: d.Time, ID: q}, d.Body)
	if to.silence == nil {
		to.silence = to.module.After(to.pause, to.onTimeout) // RB1: the others wait to hear from this process
	}
	to.hear(q, d.Time)
}

// upon event ⟨Timeout⟩
func (to *Lamport) onTimeout() { to.beb.Broadcast(idle{to.speak()}) }

// upon event ⟨beb, Deliver | q, [IDLE, ts]⟩
func (to *Lamport) onIdle(q upon.ID, d idle) {
	if q != to.self {
		to.hear(q, d.Time)
	}
}

// speak gives the time of a message that is about to leave.
func (to *Lamport) speak() clock.Lamport {
	to.silence.Stop()
	to.silence = nil
	return to.lc[to.self].Tick()
}

func (to *Lamport) hear(q upon.ID, sent clock.Lamport) {
	to.lc[to.self].Witness(sent) // CB
	to.lc[q] = sent              // TO: by FIFO, nothing earlier will come from q
	to.deliverSafe()
}

// upon exists m ∈ pending such that ts(m) ≤ min lc
func (to *Lamport) deliverSafe() {
	for safe := slices.Min(to.lc); to.pending.Len() > 0; to.pending.Pop() {
		stamp, m := to.pending.First()
		if stamp.Time > safe {
			return
		}
		to.deliver.Trigger(stamp.ID, m)
	}
}
