package broadcast

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// AckTree is broadcast down a tree, with acknowledgements gathered on the way back.
//
// A sender that wants to know that all have its message would get n acknowledgements
// at once: an implosion. So the processes form a tree with the sender at its root.
// Each passes the message to its k children, and acknowledges for its whole subtree.
// When a child crashes, its parent adopts its children.
//
//	Implements  best-effort broadcast with confirmation (BEB1 to BEB3, ACK1, ACK2)
//	Uses        perfect links, the perfect failure detector
//	Model       fail-stop: any number of crashes, all detected in the end
//	Cost        2(n-1) messages and 2 log n / log k delays; a process gets at most k
//	            acknowledgements, and up to k more for each crash below it
//	Memory      the messages whose subtree has yet to answer
//
// Why it works:
//
//   - BEB1, ACK2: a correct process that has the message hands it to each child, or to
//     that child's children once the child is detected (PFD1). By induction on the
//     height, its whole subtree gets the message, and it hears back.
//   - BEB2: delivered lets only the first copy through.
//   - BEB3: a relay keeps the id, and with it the origin.
//   - ACK1: a process stops waiting for a child only on its acknowledgement, or if it
//     has truly crashed (PFD2), and then waits for its children instead.
type AckTree struct {
	p       *upon.Process
	pl      upon.Network
	deliver *upon.Deliveries
	confirm *upon.Indication[any]
	arity   int

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	dead      upon.Group
	open      upon.Map[upon.MessageID, *branch] // not yet acknowledged by this process
}

type branch struct {
	message data[AckTree]
	parents []upon.ID // more than one after an adoption; none at the root
	awaited upon.Set[upon.ID]
}

type subtreeDone struct{ ID upon.MessageID }

// NewAckTree builds the tree on pl, which must be perfect links, with k = arity, at least 1.
func NewAckTree(p *upon.Process, pl upon.Network, detector fd.Perfect, arity int) *AckTree {
	t := &AckTree{p: p, pl: pl, arity: max(arity, 1), last: upon.MessageID{Origin: p.Self()}}
	m := p.Mount("tree", t)
	t.deliver, t.confirm = upon.NewDeliveries(m), upon.NewIndication[any](m, "Confirm")
	upon.Deliver(pl, t.onData)
	upon.Deliver(pl, t.onSubtreeDone)
	detector.OnCrash(t.onCrash)
	return t
}

// OnDeliver subscribes to ⟨tree, Deliver | s, m⟩.
func (t *AckTree) OnDeliver(h upon.Handler) { t.deliver.Handle(h) }

// OnConfirm subscribes to ⟨tree, Confirm | m⟩.
func (t *AckTree) OnConfirm(h func(any)) { t.confirm.Handle(h) }

// Broadcast is upon event ⟨tree, Broadcast | m⟩.
func (t *AckTree) Broadcast(m any) {
	t.start(&branch{message: data[AckTree]{ID: t.last.Next(), Body: m}})
}

// upon event ⟨pl, Deliver | p, [DATA, s, m]⟩
func (t *AckTree) onData(p upon.ID, d data[AckTree]) {
	if b, ok := t.open.Get(d.ID); ok {
		b.parents = append(b.parents, p) // ACK2: p has adopted this process, and waits for it
	} else if t.delivered.Has(d.ID) { // BEB2
		t.pl.Send(p, subtreeDone{d.ID}) // ACK2: the first acknowledgement died with the old parent
	} else {
		t.start(&branch{message: d, parents: []upon.ID{p}})
	}
}

// upon event ⟨pl, Deliver | p, [DONE, id]⟩
func (t *AckTree) onSubtreeDone(p upon.ID, done subtreeDone) {
	if b, ok := t.open.Get(done.ID); ok && b.awaited.Remove(p) {
		t.tryFinish(b)
	}
}

// upon event ⟨P, Crash | q⟩
func (t *AckTree) onCrash(q upon.ID) {
	t.dead.Add(q)
	for _, b := range t.open.All() {
		if b.awaited.Remove(q) {
			t.sendBelow(q, b) // BEB1: q may have died before it passed the message on
			t.tryFinish(b)
		}
	}
}

func (t *AckTree) start(b *branch) {
	t.delivered.Add(b.message.ID)
	t.deliver.Trigger(b.message.ID.Origin, b.message.Body)
	t.open.Put(b.message.ID, b)
	t.sendBelow(t.p.Self(), b)
	t.tryFinish(b)
}

// sendBelow sends to the children of q, and past those that are dead. Counted from the
// origin, the children of place i are ki+1 … ki+k.
func (t *AckTree) sendBelow(q upon.ID, b *branch) {
	n, root := t.p.N(), int(b.message.ID.Origin)
	first := (int(q)-root+n)%n*t.arity + 1
	for place := first; place < min(first+t.arity, n); place++ {
		if child := upon.ID((root + place) % n); t.dead.Has(child) {
			t.sendBelow(child, b)
		} else {
			b.awaited.Add(child)
			t.pl.Send(child, b.message)
		}
	}
}

// upon awaited = ∅
func (t *AckTree) tryFinish(b *branch) {
	if b.awaited.Len() > 0 { // ACK1
		return
	}
	t.open.Delete(b.message.ID)
	for _, p := range b.parents {
		t.pl.Send(p, subtreeDone{b.message.ID})
	}
	if b.message.ID.Origin == t.p.Self() {
		t.confirm.Trigger(b.message.Body)
	}
}
