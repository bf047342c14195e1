package dynamo

import "github.com/upon/upon"

// Handoff is hinted handoff: it brings the keys that a node has, and does not own, to those that do.
//
// A stand-in has confirmed a write that gets will stop asking it for. So it offers the key to the owner named in the
// hint until that has stored it, and only then drops its own copy. A key with no hint goes to all its owners.
// That serves a node that has restarted, and one that has lost keys to a change of the ring.
//
//	Uses   fair-loss links, a [Replica], [Membership]
//	Model  asynchronous, crash-recovery
//	Cost   2 messages for a key and an owner; to an owner that is away, up to 64 in each period
//
// Why no copy is lost (KV3): a node drops a key only once an owner has stored those very versions. Two nodes with
// different rings might each take the other for the owner, and both drop it. So an owner answers only within one epoch,
// and can drop the key only in a later one. Epochs grow, so every chain of handoffs ends at a node that keeps it.
type Handoff[V any] struct {
	p       *upon.Process
	fl      upon.Network
	replica *Replica[V]
	members *Membership
	config  Config
	timer   *upon.Timer

	hints  upon.Map[string, upon.Group] // the owners that have yet to take each key
	queues [][]string                   // the same by owner, in turn; some may have been taken since
}

// window is how many keys are offered to one owner at once.
const window = 64

type (
	offer[V any] struct {
		Epoch    int
		Key      string
		Versions Siblings[V]
	}
	taken[V any] struct {
		Epoch  int
		Key    string
		Digest Digest
	}
)

// NewHandoff builds it, or brings it back. fl must be at least fair-loss.
func NewHandoff[V any](p *upon.Process, fl upon.Network, replica *Replica[V], members *Membership, c Config) *Handoff[V] {
	h := &Handoff[V]{p: p, fl: fl, replica: replica, members: members, config: c.complete(p)}
	h.timer = p.Mount("handoff", h).Every(h.config.Period, h.onTimeout)
	h.onMembers(upon.Group{})
	replica.OnChange(h.onChange)
	members.OnMembers(h.onMembers)
	upon.Deliver(fl, h.onOffer)
	upon.Deliver(fl, h.onTaken)
	return h
}

// Left is how many keys this node has yet to hand over. One that has left the ring may be shut down once there are none.
func (h *Handoff[V]) Left() int { return h.hints.Len() }

// upon event ⟨members, Members⟩
func (h *Handoff[V]) onMembers(upon.Group) {
	h.hints, h.queues = upon.Map[string, upon.Group]{}, make([][]string, h.p.N())
	h.timer.Stop()
	for _, key := range h.replica.Keys() {
		h.onChange(Change{key, h.p.Self()})
	}
}

// upon event ⟨replica, Change | key, for⟩
func (h *Handoff[V]) onChange(c Change) {
	owners := h.members.Owners(c.Key)
	if owners.Has(h.p.Self()) || len(h.replica.Versions(c.Key)) == 0 {
		return
	} else if owners.Has(c.For) {
		owners = upon.GroupOf(c.For)
	}
	if h.hints.Len() == 0 {
		h.timer.Reset(h.config.Period)
	}
	owed, _ := h.hints.Get(c.Key)
	for q := range owners.All() {
		if owed.Add(q) {
			h.queues[q] = append(h.queues[q], c.Key)
		}
	}
	h.hints.Put(c.Key, owed)
}

// upon event ⟨Timeout⟩
func (h *Handoff[V]) onTimeout() {
	for _, q := range h.p.All() {
		h.send(q, window)
	}
}

// send offers q so many of its keys, which go to the back of the queue.
func (h *Handoff[V]) send(q upon.ID, count int) {
	for left := len(h.queues[q]); left > 0 && count > 0; left-- {
		key := h.queues[q][0]
		h.queues[q] = h.queues[q][1:]
		if owed, _ := h.hints.Get(key); owed.Has(q) {
			h.fl.Send(q, offer[V]{h.members.Epoch(), key, h.replica.Versions(key)})
			h.queues[q], count = append(h.queues[q], key), count-1
		}
	}
}

// upon event ⟨fl, Deliver | q, [OFFER, epoch, key, versions]⟩
func (h *Handoff[V]) onOffer(q upon.ID, m offer[V]) {
	if m.Epoch == h.members.Epoch() && h.members.Owners(m.Key).Has(h.p.Self()) {
		h.replica.Merge(m.Key, m.Versions)
		h.fl.Send(q, taken[V]{m.Epoch, m.Key, m.Versions.digest(m.Key)})
	}
}

// upon event ⟨fl, Deliver | q, [TAKEN, epoch, key, digest]⟩
func (h *Handoff[V]) onTaken(q upon.ID, m taken[V]) {
	owed, _ := h.hints.Get(m.Key)
	if m.Epoch != h.members.Epoch() || m.Digest != h.replica.Versions(m.Key).digest(m.Key) || !owed.Remove(q) { // KV3: a write may have come since
		return
	}
	if h.hints.Put(m.Key, owed); owed.Len() == 0 {
		h.hints.Delete(m.Key)
		h.replica.Drop(m.Key)
	}
	if h.hints.Len() == 0 {
		clear(h.queues)
		h.timer.Stop()
	} else if len(h.queues[q]) > window { // there are more than the timer has offered
		h.send(q, 1)
	}
}
