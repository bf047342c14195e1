package election

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Ring puts the processes in a circle, so that each has one neighbour to send to. It sends nothing
// itself. A closing ring skips the processes that have crashed; what was sent to one is lost.
type Ring struct {
	leave *upon.Indication[upon.ID]

	ahead []upon.ID // those that are left, from the neighbour round to this process
}

// NewRing builds a ring that never changes. The order has each process once, and is the same at all.
func NewRing(p *upon.Process, order []upon.ID) *Ring {
	if !slices.Equal(slices.Sorted(slices.Values(order)), p.All()) {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: fmt.Sprintf("built a ring in the order %v, in a system of %d", order, p.N()),
			Remedy: "Name each process exactly once. Process.All gives them in rank order.",
		})
	}
	next := slices.Index(order, p.Self()) + 1
	r := &Ring{ahead: slices.Concat(order[next:], order[:next])}
	r.leave = upon.NewIndication[upon.ID](p.Mount("ring", r), "Leave")
	return r
}

// NewClosingRing builds a ring that closes round each process that the detector announces.
func NewClosingRing(p *upon.Process, order []upon.ID, detector fd.Perfect) *Ring {
	r := NewRing(p, order)
	detector.OnCrash(r.onCrash)
	return r
}

// Next is the neighbour, which is this process itself if no other is left.
func (r *Ring) Next() upon.ID { return r.ahead[0] }

// Has reports whether a process is still in the ring.
func (r *Ring) Has(q upon.ID) bool { return slices.Contains(r.ahead, q) }

// OnLeave subscribes to ⟨ring, Leave | q⟩, which comes once the ring has closed round q.
func (r *Ring) OnLeave(h func(upon.ID)) { r.leave.Handle(h) }

// upon event ⟨P, Crash | q⟩
func (r *Ring) onCrash(q upon.ID) {
	r.ahead = slices.DeleteFunc(r.ahead, func(id upon.ID) bool { return id == q })
	r.leave.Trigger(q)
}
