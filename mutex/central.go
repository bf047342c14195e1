package mutex

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// Central is mutual exclusion by a coordinator, which hands out one token in causal order.
//
// To serve requests as they arrive is not fair: one may overtake another that happened before it,
// and the coordinator cannot wait for a request that it has never heard of. So every message, the
// application's too, carries how many requests of each process its sender knows of. A request is
// eligible once all those that it knows of have been served.
//
//	Implements  fair mutual exclusion (ME1 to ME4), and perfect links
//	Uses        perfect links
//	Model       failure-free: asynchronous, no crash
//	Cost        3 messages for an entry; n counts in a request, and in each message of the application
//
// Why it works:
//
//   - ME1, ME4: there is one token, and it goes only to a process that has asked.
//   - ME3: a request counts each that happened before it, and waits for those.
//   - ME2: among the requests that wait, one has none before it. It is eligible once it has arrived.
type Central struct {
	Client
	self, coordinator upon.ID
	pl                upon.Network
	deliver           *upon.Deliveries

	v clock.Vector // the requests that it knows of

	// At the coordinator:
	reqList   []waiter
	reqDone   clock.Vector
	haveToken bool
}

type waiter struct {
	client upon.ID
	v      clock.Vector
}

type (
	request struct{ V clock.Vector }
	release struct{}
	// stamped is a message of the application, with its sender's clock.
	stamped[Clock any] struct {
		Clock Clock
		Body  any
	}
)

// NewCentral builds a fair lock. The coordinator is the same at all, and may use the lock too.
// pl must be perfect, and need not be FIFO.
func NewCentral(p *upon.Process, pl upon.Network, coordinator upon.ID) *Central {
	zeros := clock.NewVector(p.N())
	me := &Central{self: p.Self(), coordinator: coordinator, pl: pl, v: zeros, reqDone: zeros, haveToken: true}
	m := p.Mount("mutex", me)
	me.Client, me.deliver = NewClient(m), upon.NewDeliveries(m)
	upon.Deliver(pl, me.onStamped)
	upon.Deliver(pl, me.onToken)
	upon.Deliver(pl, me.onRequest)
	upon.Deliver(pl, me.onRelease)
	return me
}

// OnDeliver subscribes to the messages of the application.
func (me *Central) OnDeliver(h upon.Handler) { me.deliver.Handle(h) }

// Send is upon event ⟨mutex, Send | q, m⟩.
func (me *Central) Send(q upon.ID, m any) { me.pl.Send(q, stamped[clock.Vector]{me.v, m}) }

// upon event ⟨pl, Deliver | q, [STAMPED, v, m]⟩
func (me *Central) onStamped(q upon.ID, m stamped[clock.Vector]) {
	me.v = me.v.Merge(m.Clock) // ME3: before the application can answer with a request
	me.deliver.Trigger(q, m.Body)
}

// Acquire is upon event ⟨mutex, Acquire⟩.
func (me *Central) Acquire() {
	me.Want()
	me.v = me.v.Tick(me.self)
	me.pl.Send(me.coordinator, request{me.v})
}

// upon event ⟨pl, Deliver | coordinator, [TOKEN]⟩
func (me *Central) onToken(upon.ID, token[Central]) { me.Enter() }

// Release is upon event ⟨mutex, Release⟩.
func (me *Central) Release() {
	me.Leave()
	me.pl.Send(me.coordinator, release{})
}

// upon event ⟨pl, Deliver | q, [REQUEST, v]⟩
func (me *Central) onRequest(q upon.ID, m request) {
	me.reqList = append(me.reqList, waiter{q, m.V})
	me.checkReq()
}

// upon event ⟨pl, Deliver | q, [RELEASE]⟩
func (me *Central) onRelease(upon.ID, release) {
	me.haveToken = true
	me.checkReq()
}

func (me *Central) checkReq() {
	if !me.haveToken {
		return
	}
	if i := slices.IndexFunc(me.reqList, me.eligible); i >= 0 {
		q := me.reqList[i].client
		me.reqList = slices.Delete(me.reqList, i, i+1)
		me.reqDone, me.haveToken = me.reqDone.Tick(q), false
		me.pl.Send(q, token[Central]{})
	}
}

func (me *Central) eligible(w waiter) bool {
	return w.v.LessEq(me.reqDone.Tick(w.client)) // ME2: not equal, for requests that it never knew of may have been served
}
