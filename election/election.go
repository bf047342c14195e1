// Package election has the processes choose one of them to lead.
//
//   - LE1, agreement: in the end all correct processes have the same leader, and it is correct.
//     Where elections are called, that is owed once a correct process has called one, or has a leader.
//   - LE2, accuracy: two processes that are both alive are never both elected.
//   - LE3, response: a correct process that calls an election eventually hears its result.
//   - LE4, rank: a process is elected only if all above it in rank have crashed.
//
// In this run a digit is the leader that a process elects, and X a crash:
//
//	P1 --3--------2--
//	P2 ---3-----2----
//	P3 -3---X
//
// A leader is deposed only by its death, so each algorithm must know for sure who has crashed. Ω, in
// package fd, needs no such knowledge, and in return may have two leaders for a while.
//
//	                assumes                 messages
//	[Monarchical]   P                       none
//	[ChangRoberts]  a ring; P, if it is to  2n to n²/2 + 3n/2
//	                close round a crash
//	[Bully]         synchrony               n to n²
//
// Package electiontest checks the properties.
package election

import "github.com/upon/upon"

// Leader announces leaders, without being asked.
type Leader interface {
	// OnElect subscribes to ⟨Leader | p⟩. It may name the same process again.
	OnElect(func(leader upon.ID))
}

// Election is a Leader that does nothing until some process calls for it.
type Election interface {
	Leader
	// Start calls an election. Any processes may, at any time, and again later.
	Start()
}
