package raft

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// An election has two rounds. In the first a process asks whether it would win, which changes nothing anywhere. Without that,
// one that is cut off would raise its term again and again, and on its return unseat a leader that was doing well.
type (
	requestVote struct{ Term, LastIndex, LastTerm int }
	vote        struct {
		Term    int
		Granted bool
	}
	// In these two, Term is the one that is to come, but in a refusal that of the voter.
	preVote  requestVote
	preVoted vote
)

// observe is the rule for all servers: a later term makes a follower of any.
func (r *raft) observe(term int) {
	if term > r.currentTerm {
		r.currentTerm, r.votedFor = term, smr.Nobody
		r.store()
		r.stepDown()
	}
}

func (r *raft) stepDown() {
	if r.role == leader {
		r.pace.Wait()
	}
	r.role, r.leader, r.votes, r.peers = follower, smr.Nobody, upon.Group{}, nil
}

// upon event ⟨Timeout⟩: no word of a leader or, for a leader, of a majority
func (r *raft) onTimeout() {
	if r.stepDown(); r.restraint != smr.Free || !r.mayLead() {
		return
	}
	r.role = preCandidate
	m := preVote(r.request(r.currentTerm + 1))
	smr.SendToOthers(r.p, r.net, r.members, m)
	r.onPreVoted(r.p.Self(), preVoted{m.Term, true})
}

func (r *raft) request(term int) requestVote {
	return requestVote{term, r.log.Last(), r.log.At(r.log.Last()).Term}
}

// deserves is the election restriction, on which leader completeness rests.
func (r *raft) deserves(m requestVote) bool {
	own := r.request(0)
	return m.LastTerm > own.LastTerm || m.LastTerm == own.LastTerm && m.LastIndex >= own.LastIndex
}

// upon event ⟨Deliver | q, [PRE-VOTE, term, lastIndex, lastTerm]⟩
func (r *raft) onPreVote(q upon.ID, m preVote) {
	if r.restraint != smr.Free {
		return
	}
	if r.pace.Heard(q); m.Term > r.currentTerm && r.leader == smr.Nobody && r.deserves(requestVote(m)) {
		r.net.Send(q, preVoted{m.Term, true})
	} else {
		r.net.Send(q, preVoted{r.currentTerm, false})
	}
}

// upon event ⟨Deliver | q, [PRE-VOTED, term, granted]⟩
func (r *raft) onPreVoted(q upon.ID, m preVoted) {
	if r.pace.Heard(q); !m.Granted {
		r.observe(m.Term)
	} else if r.role == preCandidate && m.Term == r.currentTerm+1 && r.restraint == smr.Free && r.wins(q) {
		r.campaign()
	}
}

func (r *raft) wins(voter upon.ID) bool {
	r.votes.Add(voter)
	return smr.Quorum(r.p, r.votes, r.members)
}

// isFirstCandidate spares a new system its first wait: the founder of the lowest rank stands at once.
func (r *raft) isFirstCandidate() bool {
	return r.currentTerm == 0 && r.restraint == smr.Free && smr.Lowest(r.members) == r.p.Self()
}

func (r *raft) campaign() {
	r.currentTerm, r.votedFor = r.currentTerm+1, r.p.Self()
	r.store()
	r.role, r.votes = candidate, upon.Group{}
	r.pace.Wait()
	smr.SendToOthers(r.p, r.net, r.members, r.request(r.currentTerm))
	r.onVote(r.p.Self(), vote{r.currentTerm, true})
}

// upon event ⟨Deliver | q, [REQUEST-VOTE, term, lastIndex, lastTerm]⟩
//
// A mute process has lost a vote that some candidate may yet count. But that one lacks the entry by which the
// process rejoins, which a majority of the others has: so the old vote elects nobody.
func (r *raft) onRequestVote(q upon.ID, m requestVote) {
	if r.restraint != smr.Free {
		return
	}
	r.observe(m.Term)
	granted := m.Term == r.currentTerm && (r.votedFor == smr.Nobody || r.votedFor == q) && r.deserves(m)
	if granted {
		r.votedFor = q
		r.store() // election safety: a crash must not free it to vote again
		r.pace.Wait()
	}
	r.net.Send(q, vote{r.currentTerm, granted})
}

// upon event ⟨Deliver | q, [VOTE, term, granted]⟩
func (r *raft) onVote(q upon.ID, m vote) {
	r.pace.Heard(q)
	if r.observe(m.Term); r.role == candidate && m.Term == r.currentTerm && m.Granted && r.wins(q) {
		r.lead()
	}
}

func (r *raft) lead() {
	r.role, r.leader, r.votes, r.peers = leader, r.p.Self(), upon.Group{}, make([]peer, r.p.N())
	for q := range r.peers {
		r.peers[q].nextIndex = r.log.Last() + 1
	}
	r.pace.Lead()
	r.Append(smr.Opening{Leader: r.leader}) // LOG4: only with an entry of its own can it commit those of earlier terms
}
