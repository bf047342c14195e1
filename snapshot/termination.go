package snapshot

import (
	"slices"
	"time"

	"github.com/upon/upon"
)

// Terminator carries the messages of a computation, and finds out when it has ended. A process is
// active at first, and whenever a message is delivered to it. Only an active one sends or rests.
// The computation has terminated once all are passive, and no message is in transit.
//
//   - TD1, accuracy: termination is announced only once it has happened.
//   - TD2, detection: if it happens, some process eventually announces it.
type Terminator interface {
	upon.Network
	// Rest makes this process passive.
	Rest()
	// OnTerminate subscribes to ⟨Terminated⟩.
	OnTerminate(func())
}

// Termination detects termination by snapshots.
//
// To ask each process whether it is passive is not enough. One may say yes, and then be woken by
// another, which is passive by the time that it is asked. A snapshot has no such gap: that message is
// in transit in it, or else its sender is still active. So a monitor takes one after another.
//
//	Implements  termination detection (TD1, TD2), and the links below
//	Uses        snapshots
//	Model       that of the snapshots
//	Cost        a snapshot in each period, until the end
//
// Why it works:
//
//   - TD1: a snapshot is a state from which the present one can be reached (SN1, SN2), and from a
//     state that has terminated no other can.
//   - TD2: a snapshot that is asked for after the end has all that the monitor did (SN3), and its
//     markers find all the others at their end too.
type Termination struct {
	snapshots  Snapshotter[bool]
	deliver    *upon.Deliveries
	terminated *upon.Indication[struct{}]

	active bool
}

// work is a message of the computation.
type work struct{ Body any }

// NewTermination builds termination detection, which is announced at the monitor. The snapshots are its own.
func NewTermination(p *upon.Process, snapshots Snapshotter[bool], monitor upon.ID, period time.Duration) *Termination {
	td := &Termination{snapshots: snapshots, active: true}
	m := p.Mount("td", td)
	td.deliver, td.terminated = upon.NewDeliveries(m), upon.NewIndication[struct{}](m, "Terminated")
	upon.Deliver(snapshots, td.onWork)
	snapshots.OnRecord(func() bool { return td.active })
	Poll(p, m, snapshots, monitor, period, td.onSnapshot)
	return td
}

// OnDeliver subscribes to the messages of the computation.
func (td *Termination) OnDeliver(h upon.Handler) { td.deliver.Handle(h) }

// OnTerminate subscribes to ⟨td, Terminated⟩.
func (td *Termination) OnTerminate(h func()) { td.terminated.Handle(func(struct{}) { h() }) }

// Send is upon event ⟨td, Send | q, m⟩.
func (td *Termination) Send(q upon.ID, m any) {
	if !td.active { // TD1: termination would not be stable
		misuse("sent a message while it was passive", "Only a message wakes a process. Call Rest after the last Send.")
	}
	td.snapshots.Send(q, work{m})
}

// Rest is upon event ⟨td, Rest⟩.
func (td *Termination) Rest() { td.active = false }

// upon event ⟨snapshot, Deliver | q, [WORK, m]⟩
func (td *Termination) onWork(q upon.ID, w work) {
	td.active = true
	td.deliver.Trigger(q, w.Body)
}

// upon event ⟨snapshot, Snapshot | g⟩
func (td *Termination) onSnapshot(g Global[bool]) (again bool) {
	if slices.Contains(g.States, true) || len(g.Channels) > 0 { // TD1: a message in transit will wake somebody
		return true
	}
	td.terminated.Trigger(struct{}{})
	return false
}
