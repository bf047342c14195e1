// Package smr replicates a state machine: replicas that apply the same commands in the same order stay
// alike, and to their clients look like one machine that does not fail.
//
//	[Replica]   applies commands; client sessions; when to take a checkpoint; checksums
//	[Log]       total order broadcast, reads, membership, checkpoints and their transfer
//	[Protocol]  agreement on a sequence of entries, under a leader: package raft or multipaxos
//
// A protocol has only what its paper has. All that a working system needs besides is here, once.
// Package smrlive runs a replica on sockets and a disk, and package smrtest checks a log.
//
// The sequence of a process is what it has delivered since it last started, after whatever a checkpoint stands for.
//
//   - LOG1, validity: a message is in the end in the sequence of its sender, unless that crashes.
//   - LOG2, no duplication: a sequence has no message twice, and never gets shorter.
//   - LOG3, no creation: a sequence has only messages that were broadcast.
//   - LOG4, uniform agreement: whatever is in any sequence is in the end in that of every process that stays up.
//   - LOG5, total order: of any two sequences, one begins with the other.
//   - LOG6, FIFO order: a message follows all that its sender had broadcast before it, since it last started.
//   - LOG7, freshness: when a Sync is answered, the sequence has all that any process had when it was asked.
//   - LOG8, termination: each Sync is answered, unless its process crashes.
//   - LOG9, membership: a process that is admitted becomes a member, and one that is dismissed ceases to be.
//
// Safety needs no assumption about time or crashes. Liveness needs a majority of the members to stay up in the
// end, and delays to have some bound; a new system needs all its processes once, for a [Config.RollCall]. In the first of these runs P1 had delivered b, which its crash may not undo:
//
//	P1  a b X           P1  a b X
//	P2  a       c       P2  a       b c
//	not a log           a log
package smr

import (
	"cmp"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// Log is a total order broadcast that outlives crashes. Every process may broadcast and delivers, but only
// the members vote. A process that recovers delivers again, from its last checkpoint or from the start.
type Log interface {
	// Broadcaster takes messages of up to [MaxMessage] bytes.
	broadcast.Broadcaster
	Membership
	// OnConfirm subscribes to ⟨Confirm | count⟩: the Deliver or Restore just before has brought so many more of
	// the messages that this process has broadcast since it last started.
	OnConfirm(func(count int))
	// Sync requests that done be called once this process has delivered all that any process has so far.
	Sync(done func())
	// OnEpoch subscribes to ⟨Epoch | e⟩, which has the same place among the deliveries at every process.
	OnEpoch(func(Epoch))
	// Checkpoint requests that the log forget what it has delivered. Within this step, and between two
	// deliveries, it calls save for the state that stands for them, in parts of up to [MaxMessage] bytes.
	// It does not if nothing has been committed since the last.
	Checkpoint(save func() (parts []any))
	// OnRestore subscribes to ⟨Restore | parts⟩, which comes in the place of the deliveries that some process's
	// checkpoint stands for. A subscriber calls [upon.Register] for the types of the parts.
	OnRestore(func(parts []any))
}

// Membership says who votes. The members change one at a time, and only so that a majority of them
// answers afterwards: a request waits until that is so, and a later one for the same process replaces it.
type Membership interface {
	// Admit requests that a process be a member.
	Admit(q upon.ID)
	// Dismiss requests that it not be, unless it is the last.
	Dismiss(q upon.ID)
	// OnMembers subscribes to ⟨Members | g⟩, which comes when they differ from the founders, or from the last told.
	OnMembers(func(upon.Group))
}

// Epoch is a stretch of the log with one leader. If two commands have the same, no other has led between them.
type Epoch struct {
	Number int // rises, though not by one
	Leader upon.ID
}

// MaxMessage is the most bytes in a message of a log, by an estimate that adds about ten for each field and element.
const MaxMessage = 1 << 20

// Config sets up a log. The zero Config is safe, and suits a local network.
type Config struct {
	// Founders are the first members: by default, all. They are the same at every process, and at every start.
	Founders upon.Group
	// Timeout is the least silence of a leader that starts an election: by default 300 ms. It grows if it proves too short.
	Timeout time.Duration
	// Lease, if above zero, lets a leader answer a Sync by itself for so long after a majority has vouched for it. No
	// other can be elected meanwhile. LOG7 then rests on Drift, which must be set: the largest share by which one
	// clock may run slower than another, such as 0.01. A clock that stops while its machine sleeps breaks any bound.
	// Both are the same at every process.
	Lease time.Duration
	Drift float64
	// Batch is the most messages in an entry, and the most entries in a message. By default only their size, 256 KiB, bounds them.
	Batch int
	// Trail is how many bytes of the log a checkpoint leaves, so that a process just behind needs no transfer: by default
	// 8 MiB, and none if it is negative.
	Trail int
	// RollCall has a process with empty stable storage ask all the others whether the system is new, even where its
	// runtime knows its [upon.Process.Past], as the simulator does. It always asks where that does not. If all have lost their disks, they found a new system.
	RollCall bool
}

// batchBytes is the size beyond which no batch is made larger.
const batchBytes = 256 << 10

func (c Config) filled(p *upon.Process) Config {
	all := upon.GroupOf(p.All()...)
	switch {
	case !c.Founders.SubsetOf(all) || c.Timeout < 0 || c.Timeout > 0 && c.Timeout < time.Microsecond || c.Lease < 0 || c.Batch < 0:
		panic(misuse("was given a smr.Config with a field out of range", "Take the founders from the processes, and have no time or batch below zero."))
	case c.Lease > 0 && !(0 < c.Drift && c.Drift < 1):
		panic(misuse("was given a lease with no bound on drift", "Set Drift in its smr.Config, above 0 and below 1, or leave out the Lease."))
	}
	c.Founders, c.Timeout = cmp.Or(c.Founders, all), cmp.Or(c.Timeout, 300*time.Millisecond)
	c.Batch, c.Trail = cmp.Or(c.Batch, batchBytes), cmp.Or(c.Trail, 8<<20)
	return c
}

func misuse(what, remedy string) *upon.Breach {
	return &upon.Breach{Kind: upon.Misuse, What: what, Remedy: remedy}
}
