package mutex

import (
	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// RicartAgrawala is mutual exclusion in which a process asks all the others.
//
// With no coordinator, two processes that ask at once must settle it between them, and the same way
// at both ends. So each request has a stamp, and stamps are totally ordered. A process answers at
// once, unless its own request is older: then it answers when it releases.
//
//	Implements  fair mutual exclusion (ME1 to ME4), and perfect links
//	Uses        perfect links
//	Model       failure-free: asynchronous, no crash
//	Cost        2(n-1) messages and 2 delays for an entry
//
// Why it works:
//
//   - ME1: of two requests that overlap, the process with the older stamp holds back its answer. It
//     cannot have given it before it asked, for it would then have drawn a later stamp.
//   - ME2: the oldest request that waits gets every answer.
//   - ME3: a request that happened before another has the older stamp.
//   - ME4: a process enters on the answers to its own request, and there are no others.
//
// The usual pseudocode looks at the answers only when one comes, so a process that is alone never enters.
type RicartAgrawala struct {
	Client
	p       *upon.Process
	pl      upon.Network
	deliver *upon.Deliveries

	clock    clock.Lamport
	myreq    clock.Stamp // unless the lock is released
	numOK    int
	pendingQ upon.Group
}

type (
	ask struct{ Time clock.Lamport }
	ok  struct{}
)

// NewRicartAgrawala builds a fair lock. pl must be perfect, and need not be FIFO.
func NewRicartAgrawala(p *upon.Process, pl upon.Network) *RicartAgrawala {
	me := &RicartAgrawala{p: p, pl: pl}
	m := p.Mount("mutex", me)
	me.Client, me.deliver = NewClient(m), upon.NewDeliveries(m)
	upon.Deliver(pl, me.onStamped)
	upon.Deliver(pl, me.onAsk)
	upon.Deliver(pl, me.onOK)
	m.When(me.allAgree, me.Enter)
	return me
}

// OnDeliver subscribes to the messages of the application.
func (me *RicartAgrawala) OnDeliver(h upon.Handler) { me.deliver.Handle(h) }

// Send is upon event ⟨mutex, Send | q, m⟩.
func (me *RicartAgrawala) Send(q upon.ID, m any) { me.pl.Send(q, stamped[clock.Lamport]{me.clock, m}) }

// upon event ⟨pl, Deliver | q, [STAMPED, t, m]⟩
func (me *RicartAgrawala) onStamped(q upon.ID, m stamped[clock.Lamport]) {
	me.clock.Witness(m.Clock) // ME3: this message may overtake the request of which it speaks
	me.deliver.Trigger(q, m.Body)
}

// Acquire is upon event ⟨mutex, Acquire⟩.
func (me *RicartAgrawala) Acquire() {
	me.Want()
	me.myreq, me.numOK = clock.Stamp{Time: me.clock.Tick(), ID: me.p.Self()}, 0
	for _, q := range me.p.All() {
		if q != me.p.Self() {
			me.pl.Send(q, ask{me.myreq.Time})
		}
	}
}

// upon event ⟨pl, Deliver | q, [ASK, t]⟩
func (me *RicartAgrawala) onAsk(q upon.ID, m ask) {
	me.clock.Witness(m.Time) // ME1: its next request must be later than one that it has let pass
	theirs := clock.Stamp{Time: m.Time, ID: q}
	if me.Phase() == Released || theirs.Compare(me.myreq) < 0 { // ME1, ME2: of equal times, exactly one gives way
		me.pl.Send(q, ok{})
	} else {
		me.pendingQ.Add(q)
	}
}

// upon event ⟨pl, Deliver | q, [OK]⟩
func (me *RicartAgrawala) onOK(upon.ID, ok) { me.numOK++ }

// upon wanted ∧ numOK = n-1
func (me *RicartAgrawala) allAgree() bool { return me.Phase() == Wanted && me.numOK == me.p.N()-1 }

// Release is upon event ⟨mutex, Release⟩.
func (me *RicartAgrawala) Release() {
	me.Leave()
	for q := range me.pendingQ.All() {
		me.pl.Send(q, ok{})
	}
	me.pendingQ = upon.Group{}
}
