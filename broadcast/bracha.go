package broadcast

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// Bracha is reliable broadcast among processes of which some lie.
//
// A relay proves nothing here, since a liar can relay what was never sent, and a sender that
// lies can send each process something else. So a process echoes the first thing that the sender
// tells it, and believes what a quorum echoes. A liar may let only one process see that quorum,
// so a second exchange follows, in which the belief spreads.
//
//	Implements  reliable broadcast (RB1 to RB4), of which RB2 and RB3 speak of honest senders
//	Uses        best-effort broadcast, over links on which a process knows who has sent a message
//	Model       fail-arbitrary: asynchronous, at most f liars, with n > 3f
//	Cost        n + 2n² messages, three delays
//
// Why it works:
//
//   - All correct processes that are ready for a message id are ready for the same payload. Two
//     quorums of more than (n+f)/2 share a correct process, which echoes once; and f+1 that are
//     ready include a correct one.
//   - RB1: the n-f correct processes echo a correct sender, and are a quorum. All are then
//     ready, and they are more than 2f.
//   - RB2: an id is delivered once.
//   - RB3: no correct process echoes what a correct sender has not sent, and f are no quorum.
//   - RB4: of the 2f+1 that one process saw ready, f+1 are correct. They make all the correct
//     processes ready, who are 2f+1 in their turn.
//
// A liar can make a process keep state for any number of ids that are never delivered.
type Bracha struct {
	p       *upon.Process
	beb     Broadcaster
	deliver *upon.Deliveries
	f       int

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	pending   upon.Map[upon.MessageID, *witnessing]
}

// witnessing is the pseudocode's state, for one message id.
type witnessing struct {
	sentEcho, sentReady bool
	echoes, readies     testimony
}

// testimony counts, for each payload, the processes that vouch for it.
type testimony struct {
	witnesses upon.Group
	counts    []payloadCount
}

type payloadCount struct {
	payload any
	count   int
}

type (
	send struct {
		Seq  int
		Body any
	}
	echo  data[Bracha]
	ready data[Bracha]
)

// NewBracha builds reliable broadcast that bears f liars, and refuses to if n ≤ 3f. beb must
// be at least best-effort, and must not relay.
func NewBracha(p *upon.Process, beb Broadcaster, f int) *Bracha {
	p.Tolerate(f, 3)
	rb := &Bracha{p: p, beb: beb, f: f, last: upon.MessageID{Origin: p.Self()}}
	rb.deliver = upon.NewDeliveries(p.Mount("rb", rb))
	upon.Deliver(beb, rb.onSend)
	upon.Deliver(beb, rb.onEcho)
	upon.Deliver(beb, rb.onReady)
	return rb
}

// OnDeliver subscribes to ⟨rb, Deliver | s, m⟩.
func (rb *Bracha) OnDeliver(h upon.Handler) { rb.deliver.Handle(h) }

// Broadcast is upon event ⟨rb, Broadcast | m⟩.
func (rb *Bracha) Broadcast(m any) { rb.beb.Broadcast(send{rb.last.Next().Seq, m}) }

// upon event ⟨beb, Deliver | s, [SEND, m]⟩
func (rb *Bracha) onSend(s upon.ID, m send) {
	id := upon.MessageID{Origin: s, Seq: m.Seq} // RB3: the link says who sent it, and not the message
	if w := rb.witnessing(id); w != nil && !w.sentEcho {
		w.sentEcho = true // RB4: or it could stand in the quorums of two payloads
		rb.beb.Broadcast(echo{id, m.Body})
	}
}

// upon event ⟨beb, Deliver | p, [ECHO, s, m]⟩
func (rb *Bracha) onEcho(p upon.ID, m echo) {
	if w := rb.witnessing(m.ID); w != nil && !w.sentReady && 2*w.echoes.add(p, m.Body) > rb.p.N()+rb.f {
		rb.beReady(w, ready(m))
	}
}

// upon event ⟨beb, Deliver | p, [READY, s, m]⟩
func (rb *Bracha) onReady(p upon.ID, m ready) {
	w := rb.witnessing(m.ID)
	if w == nil {
		return
	}
	count := w.readies.add(p, m.Body)
	if count > rb.f {
		rb.beReady(w, m) // RB4: the echoes that it has seen may never be a quorum
	}
	if count > 2*rb.f {
		rb.delivered.Add(m.ID)
		rb.pending.Delete(m.ID)
		rb.deliver.Trigger(m.ID.Origin, m.Body)
	}
}

func (rb *Bracha) beReady(w *witnessing, m ready) {
	if !w.sentReady {
		w.sentReady, w.echoes = true, testimony{}
		rb.beb.Broadcast(m)
	}
}

// witnessing gives nil for an id that is delivered, or that names no process.
func (rb *Bracha) witnessing(id upon.MessageID) *witnessing {
	if id.Origin < 0 || int(id.Origin) >= rb.p.N() || rb.delivered.Has(id) {
		return nil
	}
	w, ok := rb.pending.Get(id)
	if !ok {
		w = &witnessing{}
		rb.pending.Put(id, w)
	}
	return w
}

// add gives how many now vouch for a payload, or 0 if p has spoken before.
func (t *testimony) add(p upon.ID, payload any) int {
	if !t.witnesses.Add(p) { // RB3: or one liar would be a quorum
		return 0
	}
	i := slices.IndexFunc(t.counts, func(c payloadCount) bool { return value.Equal(c.payload, payload) })
	if i < 0 {
		i, t.counts = len(t.counts), append(t.counts, payloadCount{payload: payload})
	}
	t.counts[i].count++
	return t.counts[i].count
}
