// Package snapshottest has the specifications of package snapshot, to hand to check.Random with a
// model in which nothing fails.
//
// For snapshots, an application of its own runs on top. Its state is the number of messages that it has
// sent and delivered, so a recorded state says where the cut is. Any consistent cut passes that is recent
// enough, whichever algorithm found it. In a scenario it adds these lines:
//
//	P1 sends m to P2
//	P1 snapshots
//	expect P1 recorded Global([1, 0], [Channel(P1, P2, [m])])
//
// For termination detection, beside "sends" and "delivered":
//
//	P1 rests
//	expect P1 announced
//
// For deadlock detection:
//
//	P1 awaits P2
//	expect P2 blocked P1        # P2 has heard that P1 waits for it
//	P2 answers P1
//	expect P1 heard P2
//	expect P1 found {P1, P2}
package snapshottest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/snapshot"
)

// Consistent is SN1 to SN4, and PL1 to PL3 for the messages of the application, on a complete
// graph. Its stack returns [New] of a snapshotter.
var Consistent = On(snapshot.Complete)

const snapshots, records = "snapshots", "records"

var messages = linktest.Messages

// On is Consistent for an application that sends only along a topology.
func On(topology snapshot.Topology) spec.Spec[*Probe] {
	send := spec.Sends[*Probe]()
	return spec.Spec[*Probe]{
		Requests: []spec.Request[*Probe]{send, {Form: snapshots, Do: func(b *Probe, _ spec.Call) { b.Take() }}},
		Indications: []spec.Indication[*Probe]{spec.Delivers[*Probe](), {
			Form: records + " <snapshot>", Past: "recorded", Subscribe: func(b *Probe, tell func(upon.ID, any)) {
				b.OnSnapshot(func(g snapshot.Global[int]) { tell(0, g) })
			},
		}},
		Workload: func(r *rand.Rand, n int) []spec.Call { return workload(r, n, topology) },
		Small:    func(n int) [][]spec.Call { return small(n, topology) },
		Cuts:     cuts,
	}.Promising("snapshots", slices.Concat([]spec.Property{consistency, channels, recency, termination}, linktest.Perfect.Properties)...)
}

// Probe is the application by which snapshots are judged.
type Probe struct {
	below   snapshot.Snapshotter[int]
	deliver *upon.Deliveries
	events  int
}

// New puts a probe on a snapshotter.
func New(p *upon.Process, s snapshot.Snapshotter[int]) *Probe {
	b := &Probe{below: s}
	b.deliver = upon.NewDeliveries(p.Mount("probe", b))
	upon.Deliver(s, func(from upon.ID, m any) { b.deliver.Trigger(from, m) })
	upon.Deliver(b, func(upon.ID, any) { b.events++ })
	s.OnRecord(func() int { return b.events })
	return b
}

// OnDeliver subscribes to the messages that the probe gets.
func (b *Probe) OnDeliver(h upon.Handler) { b.deliver.Handle(h) }

// Take requests a snapshot.
func (b *Probe) Take() { b.below.Take() }

// OnSnapshot subscribes to the results.
func (b *Probe) OnSnapshot(h func(snapshot.Global[int])) { b.below.OnSnapshot(h) }

// Send counts an event once the message has gone, so a snapshotter that records from within Send is found out.
func (b *Probe) Send(to upon.ID, m any) {
	b.below.Send(to, m)
	b.events++
}

// neighbour draws the end of a channel, which is seldom the process itself.
func neighbour(r *rand.Rand, n int, topology snapshot.Topology, from upon.ID) upon.ID {
	for _, to := range r.Perm(n) {
		if topology.Has(n, from, upon.ID(to)) && (upon.ID(to) != from || r.IntN(4) == 0) {
			return upon.ID(to)
		}
	}
	return from
}

func send(from, to upon.ID, number int) spec.Call {
	return spec.Call{At: from, Verb: messages.Send, Peer: to, Args: []string{"m" + strconv.Itoa(number)}}
}

// workload has bursts on one channel, equal payloads and answers, with up to three snapshots among them.
func workload(r *rand.Rand, n int, topology snapshot.Topology) (calls []spec.Call) {
	for i := range []int{1, 2, 3, 4, 6, 10}[r.IntN(6)] {
		from := upon.ID(r.IntN(n))
		c := send(from, neighbour(r, n, topology, from), i+1)
		switch k := r.IntN(8); {
		case i == 0 || k > 3:
		case k == 0:
			c = calls[i-1]
		case k == 1:
			c = send(calls[i-1].Peer, neighbour(r, n, topology, calls[i-1].Peer), i+1)
			c.When = &spec.Cue{Verb: messages.Deliver}
		default:
			c.At, c.Peer = calls[i-1].At, calls[i-1].Peer
		}
		calls = append(calls, c)
	}
	for at, left := upon.ID(r.IntN(n)), []int{1, 1, 2, 3}[r.IntN(4)]; left > 0; left-- {
		if r.IntN(2) == 0 {
			at = upon.ID(r.IntN(n))
		}
		take := spec.Call{At: at, Verb: snapshots}
		if r.IntN(5) == 0 {
			take.When = &spec.Cue{Verb: []string{messages.Deliver, records}[r.IntN(2)]}
		}
		calls = slices.Insert(calls, r.IntN(len(calls)+1), take)
	}
	return calls
}

// small has a message sent after a snapshot begins; two on their way to its initiator; and among two, two snapshots at once.
func small(n int, topology snapshot.Topology) [][]spec.Call {
	var next, before upon.ID
	for q := range upon.ID(n) {
		if topology.Has(n, 0, q) {
			next = q
		}
		if topology.Has(n, q, 0) {
			before = q
		}
	}
	take := spec.Call{Verb: snapshots}
	all := [][]spec.Call{{take, send(0, next, 1)}, {send(before, 0, 1), send(before, 0, 2), take}}
	if n > 2 {
		return all
	}
	return append(all, []spec.Call{take, send(0, next, 1), take}, []spec.Call{take, send(before, 0, 1), {At: before, Verb: snapshots}})
}
