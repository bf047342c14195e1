package order

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/clock"
)

// ABCAST is total order by proposed stamps: Skeen's algorithm, as used in ISIS.
//
// If the sender stamps a message, every receiver has to wait until nobody can send an
// earlier one. So the receivers stamp it instead. Each proposes a time later than all
// that it has seen, and the largest proposal wins. A message can then only move later
// in a receiver's queue, and one that is first and final can be delivered.
//
//	Implements  total order broadcast (RB1 to RB4, TO)
//	Uses        best-effort broadcast, perfect links
//	Model       asynchronous, no crash: a missing proposal or decision blocks the queue
//	Cost        3n messages, three delays
//
// Why it works:
//
//   - TO: all use the same final stamps, which differ since proposals do. When m is
//     delivered, every other message in the queue has a later stamp, which can only rise.
//     One that has yet to arrive gets a later proposal from this process.
//   - RB1, RB4: everyone proposes, so every message becomes final everywhere.
//   - RB2, RB3: it delivers once what the broadcast below delivers once.
//
// It is not causal, nor even FIFO: a sender's second message may be stamped first.
type ABCAST struct {
	p       *upon.Process
	beb     broadcast.Broadcaster
	pl      upon.Network
	deliver *upon.Deliveries

	last    upon.MessageID // of this process's own broadcasts
	polls   map[upon.MessageID]poll
	clock   clock.Lamport
	pending map[upon.MessageID]placed
	queue   clock.Queue[upon.MessageID] // by each stamp that a message has had
}

type poll struct {
	answers int
	largest clock.Stamp
}

type placed struct {
	body  any
	stamp clock.Stamp
	final bool
}

type (
	unstamped struct {
		ID   upon.MessageID
		Body any
	}
	proposal struct {
		ID    upon.MessageID
		Stamp clock.Stamp
	}
	agreed proposal
)

// NewABCAST builds total order on beb, and on pl, which must be perfect links.
func NewABCAST(p *upon.Process, beb broadcast.Broadcaster, pl upon.Network) *ABCAST {
	to := &ABCAST{
		p: p, beb: beb, pl: pl, last: upon.MessageID{Origin: p.Self()},
		polls: map[upon.MessageID]poll{}, pending: map[upon.MessageID]placed{},
	}
	to.deliver = upon.NewDeliveries(p.Mount("to", to))
	upon.Deliver(beb, to.onUnstamped)
	upon.Deliver(pl, to.onProposal)
	upon.Deliver(beb, to.onAgreed)
	return to
}

// OnDeliver subscribes to ⟨to, Deliver | s, m⟩.
func (to *ABCAST) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

// Broadcast is upon event ⟨to, Broadcast | m⟩.
func (to *ABCAST) Broadcast(m any) { to.beb.Broadcast(unstamped{to.last.Next(), m}) }

// upon event ⟨beb, Deliver | s, [DATA, id, m]⟩
func (to *ABCAST) onUnstamped(s upon.ID, d unstamped) {
	stamp := clock.Stamp{Time: to.clock.Tick(), ID: to.p.Self()}
	to.pending[d.ID] = placed{body: d.Body, stamp: stamp}
	to.queue.Push(stamp, d.ID) // TO: it holds back whatever might end up after it
	to.pl.Send(s, proposal{d.ID, stamp})
}

// upon event ⟨pl, Deliver | q, [PROPOSAL, id, ts]⟩
func (to *ABCAST) onProposal(_ upon.ID, p proposal) {
	poll := to.polls[p.ID]
	if poll.answers++; p.Stamp.Compare(poll.largest) > 0 { // TO: no process may see a stamp go down
		poll.largest = p.Stamp
	}
	if to.polls[p.ID] = poll; poll.answers == to.p.N() {
		delete(to.polls, p.ID)
		to.beb.Broadcast(agreed{p.ID, poll.largest})
	}
}

// upon event ⟨beb, Deliver | s, [AGREED, id, ts]⟩
func (to *ABCAST) onAgreed(_ upon.ID, a agreed) {
	to.clock.Witness(a.Stamp.Time) // TO: all later proposals come after this message
	to.pending[a.ID] = placed{body: to.pending[a.ID].body, stamp: a.Stamp, final: true}
	to.queue.Push(a.Stamp, a.ID)
	to.deliverFinal()
}

// upon the first message of the queue is final
func (to *ABCAST) deliverFinal() {
	for ; to.queue.Len() > 0; to.queue.Pop() {
		stamp, id := to.queue.First()
		switch m := to.pending[id]; {
		case m.stamp != stamp: // it has moved on, or is delivered
		case m.final:
			delete(to.pending, id)
			to.deliver.Trigger(id.Origin, m.body)
		default:
			return
		}
	}
}
