// Package snapshot records the state of a whole system, while it runs.
//
// No instant is common to all processes, so their states cannot be read at one. A cut takes some
// first part of the events of each. It is consistent if it has the sending of each message whose
// delivery it has: the system could then have been in that state, for all that anybody can tell.
//
//	P1 --a--|-----      P1 --|--a-----
//	      \                      \
//	P2 --|-b------      P2 -------b-|-
//	consistent, with    not consistent
//	a message in transit
//
// A snapshot is such a cut, with what was in transit:
//
//   - SN1, consistency: the recorded states are those of a consistent cut.
//   - SN2, channels: each channel has just what was sent on it within the cut and not delivered
//     within it, in order.
//   - SN3, recency: each snapshot answers a request, and has all that its initiator did before that.
//   - SN4, termination: each request is eventually answered.
//
// A property is stable if it stays true once it is. If it holds of a snapshot it holds now, and if
// it held when the snapshot was asked for, it holds of the snapshot. [Termination] and [Deadlock] find
// two such properties with [ChandyLamport]. For one that is not stable, trace.Lattice asks whether it
// possibly or definitely held in a recorded run. Package snapshottest checks the properties.
package snapshot

import (
	"fmt"
	"slices"
	"time"

	"github.com/upon/upon"
)

// Snapshotter carries the messages of an application whose state has the type S, and takes
// snapshots of it. S must be fit to travel in a message.
type Snapshotter[S any] interface {
	upon.Network
	// OnRecord gives the function that reads the application's state. It is called between two
	// handlers, or from within Take. What it returns must not change afterwards, so copy a slice.
	OnRecord(state func() S)
	// Take requests a snapshot. Any processes may, at any time, and before the last has ended.
	Take()
	// OnSnapshot subscribes to ⟨Snapshot | g⟩, for those that this process has requested.
	OnSnapshot(func(Global[S]))
}

// Global is the state of a system.
type Global[S any] struct {
	States   []S       // by process
	Channels []Channel // those that are not empty
}

// Channel is the messages in transit from one process to another, oldest first.
type Channel struct {
	From, To upon.ID
	Messages []any
}

// Poll has one process take a snapshot a period from now, and a period after each result, for as
// long as look says to go on. At the others it does nothing.
func Poll[S any](p *upon.Process, m *upon.Module, s Snapshotter[S], monitor upon.ID, period time.Duration, look func(Global[S]) (again bool)) {
	switch {
	case !slices.Contains(p.All(), monitor):
		misuse(fmt.Sprintf("has the monitor ID(%d), in a system of %d", int(monitor), p.N()), "Name one of Process.All. IDs count from 0.")
	case period <= 0:
		misuse(fmt.Sprintf("is to take a snapshot every %v", period), "Give it a period above zero.")
	case p.Self() != monitor:
		return
	}
	timer := m.After(period, s.Take)
	s.OnSnapshot(func(g Global[S]) {
		if look(g) {
			timer.Reset(period)
		}
	})
}
