// Package raft is the Raft of Ongaro and Ousterhout, with the pre-vote and the membership changes of Ongaro's thesis.
//
// Time is divided into terms, each with at most one leader. The leader appends entries to its log, and makes the others'
// logs equal to its own. The difficulty is a new leader: it overwrites whatever differs, so it must already have every
// entry that was ever committed. Paxos has a new leader fetch those. Raft elects only one that has them:
// a process votes for no candidate whose log is behind its own.
//
//	election.go     terms and votes (§5.2, §5.4.1 of the paper)
//	replication.go  AppendEntries, and when an entry is committed (§5.3, §5.4.2)
//	membership.go   whose majority counts (chapter 4 of the thesis)
//	recovery.go     stable storage and checkpoints (§7)
//
//	Implements  a replicated log (LOG1 to LOG9), with package smr
//	Uses        fair-loss links, stable storage
//	Model       asynchronous, crash-recovery; in the end a majority of the members stays up, and delays have a bound
//	Cost        2(n-1) messages, 2 delays and a store at each process for an entry; 4(n-1) for an election
//
// Why it works, in the paper's words for the steps:
//
//   - Election safety: a term has one leader, since each member votes once in it and any two majorities meet.
//   - Log matching: two logs with the same term at an index agree up to there. One leader made that entry, and a
//     follower takes it only after one that matches.
//   - Leader completeness: say a majority took an entry in the very term in which it was made. Any later leader had the vote
//     of one of them, so its log was no further behind, and by induction on the terms it has the entry.
//   - LOG5: a leader commits only such an entry, and those before it. So no other is ever committed at their indices.
//   - LOG1: once delays are shorter than the waits, some candidate is left alone for long enough, and nobody unseats it.
//
// It differs from the paper in that requests and replies are separate messages, which may be lost or overtaken,
// and a leader does not wait for one reply before it sends more. Reads and client sessions are in package smr.
package raft

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// raft is the state of the paper's figure 2.
type raft struct {
	p      *upon.Process
	net    upon.Network
	all    upon.Group
	pace   *smr.Pacemaker
	stable *upon.Stable[ballot]
	commit *upon.Indication[smr.Commit]
	beat   *upon.Indication[struct{}]
	behind *upon.Indication[upon.ID]

	// On stable storage:
	currentTerm int
	votedFor    upon.ID
	log         *smr.Journal

	role      role
	leader    upon.ID
	restraint smr.Restraint
	committed smr.Mark   // its Index is the paper's commitIndex
	members   upon.Group // by the last Change in the log
	changedAt int        // the index of that
	votes     upon.Group // of a candidate
	peers     []peer     // of a leader
}

type role uint8

const (
	follower role = iota
	preCandidate
	candidate
	leader
)

func (r role) String() string {
	return [...]string{"follower", "pre-candidate", "candidate", "leader"}[r]
}

// New builds a log on Raft, or brings it back after a crash. net must be at least fair-loss.
func New(p *upon.Process, net upon.Network, c smr.Config) smr.Log {
	r := &raft{p: p, net: net, all: upon.GroupOf(p.All()...), votedFor: smr.Nobody, leader: smr.Nobody}
	m := p.Mount("raft", r)
	r.stable, r.log = upon.NewStable[ballot](m, "ballot"), smr.NewJournal(m, c)
	r.pace = smr.NewPacemaker(m, c, func() upon.Group { return r.members }, r.onHeartbeat, r.onTimeout)
	r.commit = upon.NewIndication[smr.Commit](m, "Commit")
	r.beat, r.behind = upon.NewIndication[struct{}](m, "Beat"), upon.NewIndication[upon.ID](m, "Behind")
	upon.Deliver(net, r.onPreVote)
	upon.Deliver(net, r.onPreVoted)
	upon.Deliver(net, r.onRequestVote)
	upon.Deliver(net, r.onVote)
	upon.Deliver(net, r.onAppend)
	upon.Deliver(net, r.onAppended)
	upon.Deliver(net, r.onRejected)
	upon.Deliver(net, r.onInstall)
	m.When(r.isFirstCandidate, r.campaign)
	return smr.NewLog(p, net, r, c)
}

func (r *raft) Name() string                     { return "Raft" }
func (r *raft) OnCommit(h func(smr.Commit))      { r.commit.Handle(h) }
func (r *raft) OnBeat(h func(struct{}))          { r.beat.Handle(h) }
func (r *raft) OnBehind(h func(upon.ID))         { r.behind.Handle(h) }
func (r *raft) Restrain(restraint smr.Restraint) { r.restraint = restraint }

func (r *raft) Status() smr.Status {
	s := smr.Status{Reign: smr.Reign{Number: r.currentTerm}, Leader: r.leader}
	if r.role == leader {
		s.Members, s.Committed = r.members, r.committed.Index
		s.Room, s.Current, s.Settled = r.log.Last()-r.committed.Index < window, r.isCurrent(), r.isSettled()
	}
	return s
}
