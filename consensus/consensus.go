// Package consensus has processes agree on one of the values that they propose.
//
//   - C1, termination: if every correct process proposes, every correct process
//     eventually decides.
//   - C2, validity: a value that is decided was proposed.
//   - C3, integrity: no process decides twice.
//   - C4, agreement: no two correct processes decide differently.
//   - UC4, uniform agreement: no two processes decide differently, correct or not.
//
// In both of these runs a letter is a decision, and X a crash:
//
//	P1 --a--X      P1 --a--X
//	P2 ------b-    P2 ------a-
//	P3 -------b    P3 -------a
//	regular        uniform
//
// No deterministic algorithm does this in an asynchronous system where one process may
// crash (Fischer, Lynch and Paterson): to wait for a silent process may be to wait for
// ever, and to go on without it may be to contradict it. Each algorithm assumes more.
//
//	                       assumes   may crash    uniform
//	[Hierarchical]         P         all but one  no
//	[UniformHierarchical]  P         all but one  yes
//	[Strong]               S         all but one  yes
//	[ChandraToueg]         ◇S        a minority   yes
//	[BenOr]                coins     a minority   yes
//	package paxos          Ω         a minority   yes, and processes may recover
//
// A [Series] runs one instance after another, and package order makes total order of
// that. Package consensustest checks the properties.
package consensus

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Consensus is one instance of consensus. V must be fit to travel in a message, and its
// zero is a value like any other.
type Consensus[V any] interface {
	// Propose requests that v be decided. A process proposes once, at any time: it may
	// have decided already.
	Propose(v V)
	// OnDecide subscribes to ⟨Decide | v⟩.
	OnDecide(func(v V))
}

// Instance is a consensus that can be thrown away once it has decided, as a [Series] does.
type Instance[V any] interface {
	Consensus[V]
	// Finish is called after the decision, and then the instance hears nothing more. It
	// sends whatever the others still need of this process in order to decide, even if it
	// has never proposed.
	Finish()
}

// The messages that several algorithms have. The first parameter names the algorithm,
// which gives each a type of its own, so that two can share a lower module.
type (
	proposal[Algorithm, V any] struct {
		Round int
		Value V
	}
	ack[Algorithm any]        struct{ Round int }
	decided[Algorithm, V any] proposal[Algorithm, V]
)

// leaderOf gives the process whose turn a round is. Rounds count from 1.
func leaderOf(p *upon.Process, round int) upon.ID { return upon.ID((round - 1) % p.N()) }

// input is a proposed value, with the process that proposed it.
type input[V any] struct {
	Origin upon.ID
	Value  V
}

// follow keeps suspected equal to the output of a detector.
func follow(detector fd.Suspector, suspected *upon.Group) {
	detector.OnSuspect(func(q upon.ID) { suspected.Add(q) })
	detector.OnRestore(func(q upon.ID) { suspected.Remove(q) })
}
