package raft

import "github.com/upon/upon/consensus/smr"

// The members change by one process at a time, so a majority of the old meets any majority of the new, and it does not matter
// that processes switch at different moments. Each goes by the last Change in its log, committed or not: it cannot
// wait to hear of the commit, which the leader may already be building on.

// put adds a record at the end of the log.
func (r *raft) put(i int, record smr.Record) {
	r.log.Put(i, record)
	if change, ok := record.Entry.(smr.Change); ok {
		r.members, r.changedAt = change.Members, i
	}
}

// cut deletes the records after an index.
func (r *raft) cut(last int) {
	if r.log.Cut(last); r.changedAt > last { // election safety: a change that is overwritten is undone
		r.findMembers()
	}
}

func (r *raft) findMembers() {
	mark := r.committed
	for mark.Index < r.log.Last() {
		mark = mark.After(r.log.At(mark.Index + 1))
	}
	r.members, r.changedAt = mark.Members, mark.Era
}

func (r *raft) isCurrent() bool { return r.committed.Term == r.currentTerm }

// isSettled keeps any two sets of members that are in use within one process of each other (election safety). The last change
// must be committed. So must an entry of this term, which shuts out any change that an earlier leader has left in another log.
func (r *raft) isSettled() bool { return r.changedAt <= r.committed.Index && r.isCurrent() }

// mayLead lets a process stand whose dismissal is not yet committed, since it may be the only one to have that entry (LOG1).
func (r *raft) mayLead() bool { return r.members.Has(r.p.Self()) || r.changedAt > r.committed.Index }

func (r *raft) resignIfDismissed() {
	if !r.mayLead() {
		r.onHeartbeat()
		r.stepDown()
	}
}
