package broadcast

import (
	"slices"

	"github.com/upon/upon"
)

// Gossip is epidemic broadcast: each process tells a few others, chosen at random.
//
// Reliable broadcast has some process send n messages, or all of them n². In a large
// group that is too much. If each process passes a new message on to just k others, it
// spreads as an epidemic does, and misses few, whoever crashes on the way.
//
//	Implements  probabilistic broadcast (PB1 to PB3)
//	Uses        links; it can bear some loss
//	Model       asynchronous, any number of crashes
//	Cost        at most k messages from each process; about log n / log k delays
//	Memory      a gap in delivered for each message that never came
//
// Why it works:
//
//   - PB1, validity: the sender delivers its own message at once. Without faults, a
//     process is missed if none of those reached picks it, so in a large group the share
//     r that is reached solves r = 1 - e^(-kr): 80% for k = 2, 94% for 3, 99.3% for 5.
//     To reach all in most runs takes a k above ln n.
//   - PB2, no duplication: delivered lets only the first copy through.
//   - PB3, no creation: a relay keeps the id, and with it the origin.
//
// The usual pseudocode also counts rounds down, to stop the epidemic. Relaying only the
// first copy stops it already, and a limit on rounds could only lower the reach.
type Gossip struct {
	p       *upon.Process
	net     upon.Network
	deliver *upon.Deliveries
	fanout  int

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
}

// NewGossip builds gossip on net, with k = fanout, or all the others if they are fewer.
func NewGossip(p *upon.Process, net upon.Network, fanout int) *Gossip {
	pb := &Gossip{p: p, net: net, fanout: min(fanout, p.N()-1), last: upon.MessageID{Origin: p.Self()}}
	pb.deliver = upon.NewDeliveries(p.Mount("pb", pb))
	upon.Deliver(net, pb.onData)
	return pb
}

// OnDeliver subscribes to ⟨pb, Deliver | s, m⟩.
func (pb *Gossip) OnDeliver(h upon.Handler) { pb.deliver.Handle(h) }

// Broadcast is upon event ⟨pb, Broadcast | m⟩.
func (pb *Gossip) Broadcast(m any) {
	pb.onData(pb.p.Self(), data[Gossip]{ID: pb.last.Next(), Body: m})
}

// upon event ⟨net, Deliver | p, [GOSSIP, s, m]⟩
func (pb *Gossip) onData(_ upon.ID, d data[Gossip]) {
	if pb.delivered.Add(d.ID) { // PB2: only the first copy counts
		pb.deliver.Trigger(d.ID.Origin, d.Body)
		pb.gossip(d)
	}
}

// gossip sends to k different processes, other than this one.
func (pb *Gossip) gossip(m any) {
	told := append(make([]upon.ID, 0, 8), pb.p.Self())
	for len(told) <= pb.fanout {
		if q := upon.ID(pb.p.Choose(pb.p.N())); !slices.Contains(told, q) {
			told = append(told, q)
			pb.net.Send(q, m)
		}
	}
}
