package dynamo

import "github.com/upon/upon"

// Handoff is hinted handoff: it brings the keys that a node has, and does not own, to those that do.
//
// A stand-in has confirmed a write that gets will stop asking it for. So it offers the key to the owner named in the
// hint until that has stored it, and only then drops its own copy. That owner may never come back, so the others
// are offered the key too (KV5). A key with no hint is kept until all have taken it.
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

	hints  upon.Map[string, upon.Group] // the owners that must take each key before it is dropped
	untold upon.Map[string, upon.Group] // all that have yet to take it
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

// Gone reports whether this node knows that it has left the ring, and has handed over every key. It may then be shut down.
func (h *Handoff[V]) Gone() bool {
	return !h.members.Ring().Members().Has(h.p.Self()) && h.hints.Len() == 0
}

// upon event ⟨members, Members⟩
func (h *Handoff[V]) onMembers(upon.Group) {
	h.hints, h.untold, h.queues = upon.Map[string, upon.Group]{}, upon.Map[string, upon.Group]{}, make([][]string, h.p.N())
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
	} else if h.hints.Len() == 0 {
		h.timer.Reset(h.config.Period)
	}
	untold, _ := h.untold.Get(c.Key)
	for q := range owners.All() {
		if untold.Add(q) {
			h.queues[q] = append(h.queues[q], c.Key)
		}
	}
	if h.untold.Put(c.Key, untold); owners.Has(c.For) {
		owners = upon.GroupOf(c.For)
	}
	hinted, _ := h.hints.Get(c.Key)
	h.hints.Put(c.Key, hinted.Union(owners))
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
		if untold, _ := h.untold.Get(key); untold.Has(q) {
			h.fl.Send(q, offer[V]{h.members.Epoch(), key, h.replica.Versions(key).portions(updater[V](h.fl, q, key))})
			h.queues[q], count = append(h.queues[q], key), count-1
		}
	}
}

// upon event ⟨fl, Deliver | q, [OFFER, epoch, key, versions]⟩
func (h *Handoff[V]) onOffer(q upon.ID, m offer[V]) {
	if m.Epoch != h.members.Epoch() || !h.members.Owners(m.Key).Has(h.p.Self()) {
		return
	}
	if h.replica.Merge(m.Key, m.Versions); !h.replica.Versions(m.Key).lacks(m.Versions, h.config.Versioning) {
		h.fl.Send(q, taken[V]{m.Epoch, m.Key, m.Versions.digest(m.Key)})
	}
}

// upon event ⟨fl, Deliver | q, [TAKEN, epoch, key, digest]⟩
func (h *Handoff[V]) onTaken(q upon.ID, m taken[V]) {
	untold, _ := h.untold.Get(m.Key)
	if m.Epoch != h.members.Epoch() || m.Digest != h.replica.Versions(m.Key).digest(m.Key) || !untold.Remove(q) { // KV3: a write may have come since
		return
	}
	hinted, _ := h.hints.Get(m.Key)
	hinted.Remove(q)
	h.untold.Put(m.Key, untold)
	if h.hints.Put(m.Key, hinted); hinted.Len() == 0 {
		h.hints.Delete(m.Key)
		h.untold.Delete(m.Key)
		h.replica.Drop(m.Key)
	}
	if h.hints.Len() == 0 {
		clear(h.queues)
		h.timer.Stop()
	} else if len(h.queues[q]) > window { // there are more than the timer has offered
		h.send(q, 1)
	}
}
