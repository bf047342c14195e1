package register

import (
	"cmp"
	"time"

	"github.com/upon/upon"
)

// ABD is the majority register of Attiya, Bar-Noy and Dolev, for many writers, and for processes that recover.
//
// Each process has a copy with a stamp, and any two majorities meet. So a read that asks a majority finds every write that has
// ended. The difficulty is a write that has not: one read may find it, and a later read miss it. So a read does not answer
// until it has itself imposed what it found on a majority. Both requests then have the same two phases:
//
//	consult  ask a majority for their copies, and take the one with the highest stamp
//	impose   send that to a majority or, for a write, the new value with a higher stamp
//
//	Implements  atomic registers (AR1, AR2)
//	Uses        fair-loss links, stable storage
//	Model       asynchronous, crash-recovery; in the end a majority stays up
//	Cost        4n messages and 4 delays for a request
//
// Why it works:
//
//   - AR1: each phase is sent again until a majority has answered.
//   - AR2: order the requests by their stamps, each write before the reads of it. When a request ends, a majority has
//     its stamp or a higher one. A later request consults one of them, so its stamp is no lower, and for a write higher.
type ABD[V any] struct {
	p        *upon.Process
	fl       upon.Network
	retry    time.Duration
	copies   *upon.StableMap[stamped[V]]
	answered *upon.Indication[func()]
	timer    *upon.Timer

	last    ticket
	pending upon.Map[ticket, *request[V]]
}

// ticket tells a request from all others, even from those before a crash.
type ticket struct {
	Process      upon.ID
	Life, Number int
}

// stamped is a value with its stamp. Writes that draw the same Count are told apart by their tickets.
type stamped[V any] struct {
	Count int // 0 until it is written
	By    ticket
	Value V
}

func (s stamped[V]) after(t stamped[V]) bool {
	return cmp.Or(s.Count-t.Count, int(s.By.Process-t.By.Process), s.By.Life-t.By.Life, s.By.Number-t.By.Number) > 0
}

type request[V any] struct {
	key      string
	writes   *V // nil for a read
	done     func(V, bool)
	imposing bool
	highest  stamped[V]
	answers  upon.Group // in this phase
}

type (
	consult[V any] struct {
		Ticket ticket
		Key    string
	}
	report[V any] struct {
		Ticket ticket
		Copy   stamped[V]
	}
	impose[V any] struct {
		Ticket ticket
		Key    string
		Copy   stamped[V]
	}
	ack[V any] struct{ Ticket ticket }
)

// NewABD builds atomic registers, or brings them back after a crash. fl must be at least fair-loss. retry is how often a phase is sent again.
func NewABD[V any](p *upon.Process, fl upon.Network, retry time.Duration) *ABD[V] {
	r := &ABD[V]{p: p, fl: fl, retry: retry}
	m := p.Mount("abd", r)
	r.copies = upon.NewStableMap[stamped[V]](m, "copies")
	lives := upon.NewStable[int](m, "lives")
	life, _ := lives.Load()
	lives.Store(life + 1) // AR2: an answer, or a stamp, of the last life must not pass for one of this
	r.last = ticket{Process: p.Self(), Life: life + 1}
	r.answered = upon.NewIndication[func()](m, "Answer")
	r.answered.Handle(func(tell func()) { tell() })
	r.timer = m.Every(retry, r.onTimeout)
	r.timer.Stop()
	upon.Deliver(fl, r.onConsult)
	upon.Deliver(fl, r.onReport)
	upon.Deliver(fl, r.onImpose)
	upon.Deliver(fl, r.onAck)
	return r
}

// Read is upon event ⟨Read | key⟩.
func (r *ABD[V]) Read(key string, done func(v V, found bool)) {
	r.begin(&request[V]{key: key, done: done})
}

// Write is upon event ⟨Write | key, v⟩.
func (r *ABD[V]) Write(key string, v V, done func()) {
	r.begin(&request[V]{key: key, writes: &v, done: func(V, bool) {
		if done != nil {
			done()
		}
	}})
}

func (r *ABD[V]) begin(op *request[V]) {
	if r.pending.Len() == 0 {
		r.timer.Reset(r.retry)
	}
	r.last.Number++
	r.pending.Put(r.last, op)
	r.ask(r.last, op)
}

// ask sends the present phase to all that have not answered it.
func (r *ABD[V]) ask(t ticket, op *request[V]) {
	var m any = consult[V]{t, op.key}
	if op.imposing {
		m = impose[V]{t, op.key, op.highest}
	}
	for _, q := range r.p.All() {
		if !op.answers.Has(q) {
			r.fl.Send(q, m)
		}
	}
}

// upon event ⟨fl, Deliver | q, [CONSULT, ticket, key]⟩
func (r *ABD[V]) onConsult(q upon.ID, m consult[V]) {
	own, _ := r.copies.Load(m.Key)
	r.fl.Send(q, report[V]{m.Ticket, own})
}

// upon event ⟨fl, Deliver | q, [REPORT, ticket, copy]⟩
func (r *ABD[V]) onReport(q upon.ID, m report[V]) {
	op, waits := r.pending.Get(m.Ticket)
	if !waits || op.imposing {
		return
	}
	if m.Copy.after(op.highest) {
		op.highest = m.Copy
	}
	if op.answers.Add(q); op.answers.Len() == r.p.Majority() {
		if op.writes != nil {
			op.highest = stamped[V]{op.highest.Count + 1, m.Ticket, *op.writes}
		}
		op.imposing, op.answers = true, upon.Group{} // AR2: a read too, lest a later one miss what it has found
		r.ask(m.Ticket, op)
	}
}

// upon event ⟨fl, Deliver | q, [IMPOSE, ticket, key, copy]⟩
func (r *ABD[V]) onImpose(q upon.ID, m impose[V]) {
	if own, _ := r.copies.Load(m.Key); m.Copy.after(own) { // AR2: a late message must not bring back an old value
		r.copies.Store(m.Key, m.Copy)
	}
	r.fl.Send(q, ack[V]{m.Ticket})
}

// upon event ⟨fl, Deliver | q, [ACK, ticket]⟩
func (r *ABD[V]) onAck(q upon.ID, m ack[V]) {
	op, waits := r.pending.Get(m.Ticket)
	if !waits || !op.answers.Add(q) || op.answers.Len() < r.p.Majority() {
		return
	}
	if r.pending.Delete(m.Ticket); r.pending.Len() == 0 {
		r.timer.Stop()
	}
	r.answered.Trigger(func() { op.done(op.highest.Value, op.highest.Count > 0) })
}

// upon event ⟨Timeout⟩
func (r *ABD[V]) onTimeout() {
	for t, op := range r.pending.All() {
		r.ask(t, op)
	}
}
