package raft

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// ballot is what stable storage has besides the log. What is committed need not be there: the next leader says it again.
type ballot struct {
	Term     int
	VotedFor upon.ID
}

// install stands for the paper's InstallSnapshot: the leader has no entries up to Index. Package smr fetches its checkpoint.
type install struct {
	Term, Index int
	Beat        bool
}

func (r *raft) store() { r.stable.Store(ballot{r.currentTerm, r.votedFor}) }

// Start is upon event ⟨Init⟩ and ⟨Recovery⟩.
func (r *raft) Start(from smr.Mark) {
	if b, found := r.stable.Load(); found {
		r.currentTerm, r.votedFor = b.Term, b.VotedFor
	}
	r.log.Load(from)
	r.committed = from
	r.findMembers()
	r.pace.Wait()
}

// upon event ⟨Deliver | q, [INSTALL, term, index]⟩
func (r *raft) onInstall(q upon.ID, m install) {
	switch {
	case !r.follows(q, m.Term, m.Beat):
	case r.committed.Index < m.Index:
		r.behind.Trigger(q)
	default:
		r.acknowledge(r.committed.Index)
	}
}

// Skip is upon event ⟨Skip | mark⟩.
func (r *raft) Skip(to smr.Mark) {
	if to.Index <= r.committed.Index {
		r.log.Trim(to.Index)
		return
	}
	if r.role != follower {
		r.stepDown()
	}
	if r.observe(to.Term); r.log.At(to.Index).Term != to.Term { // LOG4: if it matches, what follows may have been acknowledged
		r.log.Cut(r.committed.Index)
	}
	r.log.Rebase(to)
	r.committed = to
	if r.findMembers(); r.leader != smr.Nobody {
		r.acknowledge(to.Index)
	}
}
