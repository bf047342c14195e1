// Package commit has processes agree whether a transaction takes effect. It differs from
// consensus in that any one of them has a veto, and that any number may crash.
//
//   - AC1, agreement: no two processes decide differently, correct or not.
//   - AC2, validity: a process commits only if all have voted to; and if all have, and nothing
//     fails, none aborts.
//   - AC3, integrity: no process decides twice.
//   - AC4, weak termination: if nothing fails, every process decides.
//   - AC5, strong termination: every correct process decides.
//
// An algorithm that lacks AC5 blocks. In this run of [TwoPhase], all vote to commit:
//
//	P1 --hears the votes--commits--X
//	P2 --votes-----------------------?   P1 may have committed, or missed
//	P3 --votes-----------------------?   a vote and aborted
//
// [ThreePhase] does not block. Both go in synchronous rounds, and each process votes before
// round 1. Package committest checks the properties.
package commit

import "github.com/upon/upon"

// Commit is the atomic commit of one transaction.
type Commit interface {
	// Vote says whether this process is able to commit. A process votes once.
	Vote(yes bool)
	// OnDecide subscribes to ⟨Decide | commit⟩.
	OnDecide(func(commit bool))
}

// leader is the process that collects the votes.
const leader upon.ID = 0
