// Package multipaxos is Lamport's Paxos for a sequence of slots, as Chandra, Griesemer and Redstone ran it.
//
// To run the Paxos of package paxos once for each slot would take two round trips and two stores for each. But phase 1 does
// not depend on the value. So a leader runs it once, for all the slots that are open, and from then on needs only phase 2.
// The difficulty is what it finds: slots for which its predecessors have votes, and gaps between them.
//
//	election.go     phase 1, and what a new leader must propose again
//	replication.go  phase 2, for several slots at once
//	catchup.go      how a process learns a slot that it has missed
//	membership.go   eras, each with its own members
//	recovery.go     stable storage and checkpoints
//
//	Implements  a replicated log (LOG1 to LOG9), with package smr
//	Uses        fair-loss links, stable storage
//	Model       asynchronous, crash-recovery; in the end a majority of the members stays up, and delays have a bound
//	Cost        2(n-1) messages, 2 delays and a store at each process for an entry; 2(n-1) for an election
//
// Why it works:
//
//   - LOG5: each slot is an instance of Paxos. A promise is one for all slots, and reports the last vote in each. So once a
//     majority has voted for an entry in one ballot, every later leader proposes that entry for that slot.
//   - A process commits a slot only after those before it, which say whose majority counts.
//   - LOG1: once delays are shorter than the waits, some candidate is left alone for long enough, and nobody unseats it.
//
// Unlike Raft, it can elect a process that lacks entries which may have been chosen: a candidate need only have learnt what its
// voters know to be decided. And a process can vote for a slot without having those before it.
package multipaxos

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// paxos is one process in all three roles.
type paxos struct {
	p      *upon.Process
	net    upon.Network
	all    upon.Group
	pace   *smr.Pacemaker
	stable *upon.Stable[word]
	commit *upon.Indication[smr.Commit]
	beat   *upon.Indication[struct{}]
	behind *upon.Indication[upon.ID]

	// The acceptor:
	promised  int
	votes     *smr.Journal // the last for each slot, with its ballot for a term; up to decided, the decisions
	restraint smr.Restraint

	// The learner:
	decided smr.Mark // with the era, and its members
	leader  upon.ID
	asked   bool // for what follows decided

	// The proposer:
	ballot   int          // the last that it has tried in this era
	outbid   int          // the highest that it has heard of
	heir     bool         // it is to stand without waiting
	promises []promise    // while it is a candidate: by process, and zero until it has come
	open     []upon.Group // while it leads: who has voted for each slot that it has proposed, after decided
	opening  int          // the slot of its Opening, or 0 if it has none
}

// New builds a log on Multi-Paxos, or brings it back after a crash. net must be at least fair-loss.
func New(p *upon.Process, net upon.Network, c smr.Config) smr.Log {
	x := &paxos{p: p, net: net, all: upon.GroupOf(p.All()...), leader: smr.Nobody}
	m := p.Mount("paxos", x)
	x.stable, x.votes = upon.NewStable[word](m, "word"), smr.NewJournal(m, c)
	x.pace = smr.NewPacemaker(m, c, func() upon.Group { return x.decided.Members }, x.onHeartbeat, x.onTimeout)
	x.commit = upon.NewIndication[smr.Commit](m, "Commit")
	x.beat, x.behind = upon.NewIndication[struct{}](m, "Beat"), upon.NewIndication[upon.ID](m, "Behind")
	upon.Deliver(net, x.onPrepare)
	upon.Deliver(net, x.onPromise)
	upon.Deliver(net, x.onRefusal)
	upon.Deliver(net, x.onAccept)
	upon.Deliver(net, x.onAccepted)
	upon.Deliver(net, x.onDecided)
	upon.Deliver(net, x.onLacks)
	upon.Deliver(net, x.onChosen)
	upon.Deliver(net, x.onForgotten)
	m.When(func() bool { return x.heir && x.restraint == smr.Free }, x.campaign)
	return smr.NewLog(p, net, x, c)
}

func (x *paxos) Name() string                     { return "Multi-Paxos" }
func (x *paxos) OnCommit(h func(smr.Commit))      { x.commit.Handle(h) }
func (x *paxos) OnBeat(h func(struct{}))          { x.beat.Handle(h) }
func (x *paxos) OnBehind(h func(upon.ID))         { x.behind.Handle(h) }
func (x *paxos) Restrain(restraint smr.Restraint) { x.restraint = restraint }

func (x *paxos) leads() bool { return x.leader == x.p.Self() }

// reign gives a ballot of this era.
func (x *paxos) reign(ballot int) smr.Reign { return smr.Reign{Era: x.decided.Era, Number: ballot} }

func (x *paxos) Status() smr.Status {
	s := smr.Status{Reign: x.reign(x.promised), Leader: x.leader}
	if x.leads() {
		s.Members, s.Committed = x.decided.Members, x.decided.Index
		s.Room, s.Current = len(x.open) < window && !x.isEnding(), 0 < x.opening && x.opening <= x.decided.Index
		s.Settled = s.Current && !x.isEnding()
	}
	return s
}
