package link

import "github.com/upon/upon"

// Perfect is the perfect link that filters a stubborn one.
//
// A stubborn link delivers each message, and never stops. So the receiver remembers
// what it has delivered, and lets only the first copy through.
//
//	Implements  perfect links (PL1 to PL3)
//	Uses        stubborn links
//	Model       asynchronous, any number of crashes
//	Cost        one stubborn send for each message
//
// Why it works:
//
//   - PL1: some copy arrives (SL1), and the first is delivered.
//   - PL2: delivered stops all later ones.
//   - PL3: it delivers only what the link below delivers (SL2).
//
// The usual pseudocode looks the message itself up in delivered, which takes for
// granted that no two are equal. Here each gets a number, or the second of two equal
// payloads would be taken for a copy of the first.
type Perfect struct {
	sl      upon.Network
	deliver *upon.Deliveries

	sent      []int // how many to each process
	delivered upon.Seen
}

// NewPerfect builds perfect links on sl, which must be stubborn links.
func NewPerfect(p *upon.Process, sl upon.Network) *Perfect {
	pl := &Perfect{sl: sl, sent: make([]int, p.N())}
	pl.deliver = upon.NewDeliveries(p.Mount("pl", pl))
	upon.Deliver(sl, pl.onData)
	return pl
}

// OnDeliver subscribes to ⟨pl, Deliver | p, m⟩.
func (pl *Perfect) OnDeliver(h upon.Handler) { pl.deliver.Handle(h) }

// Send is upon event ⟨pl, Send | q, m⟩.
func (pl *Perfect) Send(q upon.ID, m any) {
	pl.sent[q]++
	pl.sl.Send(q, data[Perfect]{Seq: pl.sent[q], Body: m})
}

// upon event ⟨sl, Deliver | p, m⟩
func (pl *Perfect) onData(p upon.ID, d data[Perfect]) {
	if pl.delivered.Add(upon.MessageID{Origin: p, Seq: d.Seq}) { // PL2: only the first copy counts
		pl.deliver.Trigger(p, d.Body)
	}
}
