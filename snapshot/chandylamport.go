package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upon/upon"
)

// ChandyLamport takes snapshots without stopping anybody.
//
// If each process recorded its state when it was told to, one might first get a message that another
// had sent after recording. So the order to record travels in the channels themselves. A process
// that records sends a marker down each, ahead of anything else, and a marker makes its receiver
// record if it has not. What comes between the recording and a channel's marker was in transit.
//
//	Implements  snapshots (SN1 to SN4), and FIFO links
//	Uses        FIFO links
//	Model       failure-free: asynchronous, no crash, any strongly connected topology
//	Cost        a marker on each channel, and for each process one message along its path to the initiator
//
// Why it works:
//
//   - SN1: what is sent after recording is behind the marker (FIFO), so its receiver has recorded too.
//   - SN2: what is sent before recording is ahead of the marker. It is in the receiver's state if it came
//     before that was recorded, and is noted for the channel if it came after.
//   - SN3: the initiator records as soon as the handler that asked has returned.
//   - SN4: markers reach every process, and so every channel carries one.
//
// The usual pseudocode takes one snapshot, and leaves its parts where they are. Here each has an id,
// so that several can be under way, and the parts go to the process that asked.
type ChandyLamport[S any] struct {
	p        *upon.Process
	fpl      upon.Network
	channels neighbourhood
	state    func() S
	deliver  *upon.Deliveries
	begin    *upon.Indication[upon.MessageID]
	snapshot *upon.Indication[Global[S]]

	last      upon.MessageID
	red       upon.Seen // the snapshots for which it has recorded
	recording upon.Map[upon.MessageID, *recording[S]]
	gathered  upon.Map[upon.MessageID, []part[S]] // at their initiator
}

type recording[S any] struct {
	state    S
	open     upon.Group // the channels in which the marker is yet to come
	messages upon.Map[upon.ID, []any]
}

type (
	data   struct{ Body any }
	marker struct{ ID upon.MessageID }
	// part is what one process has recorded.
	part[S any] struct {
		ID       upon.MessageID
		Process  upon.ID
		State    S
		Channels []Channel
	}
)

// NewChandyLamport builds snapshots. fpl must be FIFO, and is used only along the topology.
func NewChandyLamport[S any](p *upon.Process, fpl upon.Network, topology Topology) *ChandyLamport[S] {
	s := &ChandyLamport[S]{p: p, fpl: fpl, channels: topology.around(p), last: upon.MessageID{Origin: p.Self()}}
	m := p.Mount("snapshot", s)
	s.deliver = upon.NewDeliveries(m)
	s.begin, s.snapshot = upon.NewIndication[upon.MessageID](m, "Begin"), upon.NewIndication[Global[S]](m, "Snapshot")
	s.begin.Handle(s.turnRed)
	upon.Deliver(fpl, s.onData)
	upon.Deliver(fpl, s.onMarker)
	upon.Deliver(fpl, s.onPart)
	return s
}

// OnDeliver subscribes to the messages of the application.
func (s *ChandyLamport[S]) OnDeliver(h upon.Handler) { s.deliver.Handle(h) }

// OnRecord gives the function that reads the application's state.
func (s *ChandyLamport[S]) OnRecord(state func() S) { s.state = state }

// OnSnapshot subscribes to ⟨snapshot, Snapshot | g⟩.
func (s *ChandyLamport[S]) OnSnapshot(h func(Global[S])) { s.snapshot.Handle(h) }

// Send is upon event ⟨snapshot, Send | q, m⟩.
func (s *ChandyLamport[S]) Send(q upon.ID, m any) {
	if !s.channels.out.Has(q) {
		misuse(fmt.Sprintf("sent to %v, to which it has no channel", q), "Send only along the topology, or use snapshot.Complete.")
	}
	s.fpl.Send(q, data{m})
}

// Take is upon event ⟨snapshot, Take⟩.
func (s *ChandyLamport[S]) Take() {
	s.begin.Trigger(s.last.Next()) // not at once, in case the caller is halfway through a change
}

func (s *ChandyLamport[S]) turnRed(id upon.MessageID) {
	if s.state == nil {
		misuse("has no state to record in a snapshot", "Call OnRecord at every process, when its stack is built.")
	}
	s.red.Add(id)
	s.recording.Put(id, &recording[S]{state: s.state(), open: s.channels.in})
	for q := range s.channels.out.All() {
		s.fpl.Send(q, marker{id})
	}
}

// upon event ⟨fpl, Deliver | q, [DATA, m]⟩
func (s *ChandyLamport[S]) onData(q upon.ID, d data) {
	for _, r := range s.recording.All() {
		if r.open.Has(q) { // SN2: after the marker, its sending is not in the cut either
			before, _ := r.messages.Get(q)
			r.messages.Put(q, append(before, d.Body))
		}
	}
	s.deliver.Trigger(q, d.Body)
}

// upon event ⟨fpl, Deliver | q, [MARKER, id]⟩
func (s *ChandyLamport[S]) onMarker(q upon.ID, m marker) {
	if !s.red.Has(m.ID) {
		s.turnRed(m.ID)
	}
	r, _ := s.recording.Get(m.ID)
	if r.open.Remove(q); r.open.Len() > 0 {
		return
	}
	s.recording.Delete(m.ID)
	own := part[S]{ID: m.ID, Process: s.p.Self(), State: r.state}
	for from, messages := range r.messages.All() {
		own.Channels = append(own.Channels, Channel{from, s.p.Self(), messages})
	}
	s.onPart(q, own)
}

// upon event ⟨fpl, Deliver | q, [PART, id, state, channels]⟩
func (s *ChandyLamport[S]) onPart(_ upon.ID, m part[S]) {
	if initiator := m.ID.Origin; initiator != s.p.Self() {
		s.fpl.Send(s.channels.towards[initiator], m)
		return
	}
	parts, _ := s.gathered.Get(m.ID)
	if parts = append(parts, m); len(parts) < s.p.N() {
		s.gathered.Put(m.ID, parts)
		return
	}
	s.gathered.Delete(m.ID)
	slices.SortFunc(parts, func(a, b part[S]) int { return cmp.Compare(a.Process, b.Process) })
	var g Global[S]
	for _, each := range parts {
		g.States, g.Channels = append(g.States, each.State), append(g.Channels, each.Channels...)
	}
	s.snapshot.Trigger(g)
}

func misuse(what, remedy string) { panic(&upon.Breach{Kind: upon.Misuse, What: what, Remedy: remedy}) }
