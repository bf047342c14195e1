package dynamo

import "github.com/upon/upon"

// ReadRepair sends what a get has found to each owner whose answer lacked some of it.
//
// The get has already paid for finding out who is stale, so the keys that are read most are mended
// soonest. Nothing rests on it: the update may be lost, and a key that nobody reads is for [AntiEntropy].
//
//	Uses  fair-loss links, a [Coordinator], and a [Replica] at each member
//	Cost  one message for each stale answer
type ReadRepair[V any] struct{ fl upon.Network }

// NewReadRepair builds it.
func NewReadRepair[V any](p *upon.Process, fl upon.Network, coordinator *Coordinator[V]) *ReadRepair[V] {
	rr := &ReadRepair[V]{fl: fl}
	p.Mount("repair", rr)
	coordinator.OnReading(rr.onReading)
	return rr
}

// upon event ⟨coordinator, Reading | key, answers, merged⟩
func (rr *ReadRepair[V]) onReading(r Reading[V]) {
	for i, q := range r.Owners {
		if r.Answers[i].digest(r.Key) != r.Merged.digest(r.Key) {
			sendUpdate(rr.fl, q, r.Key, r.Merged)
		}
	}
}
