package broadcast

import "github.com/upon/upon"

// BestEffort is basic broadcast: a loop of sends.
//
// A network joins pairs of processes, and an algorithm wants to speak to all of
// them. A loop does that, but not atomically: a sender that crashes may have
// reached any subset. BestEffort leaves it so, and the other algorithms of this
// package mend it.
//
//	Implements  best-effort broadcast (BEB1 to BEB3)
//	Uses        perfect links
//	Model       asynchronous, any number of crashes: sim.FailSilent.WithCrashes(sim.AllButOne)
//	Cost        n messages, one message delay
//
// Why it works:
//
//   - BEB1: a correct sender ends its loop, and perfect links lose nothing between
//     correct processes.
//   - BEB2, BEB3: each process is sent one copy, and perfect links neither repeat
//     nor invent.
type BestEffort struct {
	p       *upon.Process
	pl      upon.Network
	deliver *upon.Deliveries
}

// envelope tells a broadcast from the other traffic on the same links.
type envelope struct{ Body any }

// NewBestEffort builds best-effort broadcast on pl, which must be perfect links.
func NewBestEffort(p *upon.Process, pl upon.Network) *BestEffort {
	beb := &BestEffort{p: p, pl: pl}
	beb.deliver = upon.NewDeliveries(p.Mount("beb", beb))
	upon.Deliver(pl, beb.onEnvelope)
	return beb
}

// OnDeliver subscribes to ⟨beb, Deliver | p, m⟩.
func (beb *BestEffort) OnDeliver(h upon.Handler) { beb.deliver.Handle(h) }

// Broadcast is upon event ⟨beb, Broadcast | m⟩.
func (beb *BestEffort) Broadcast(m any) {
	var e any = envelope{m}
	for _, q := range beb.p.All() { // BEB1: the sender is owed a copy too
		beb.pl.Send(q, e)
	}
}

// upon event ⟨pl, Deliver | p, m⟩
func (beb *BestEffort) onEnvelope(p upon.ID, e envelope) {
	beb.deliver.Trigger(p, e.Body)
}
