package raft

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

type (
	// appendEntries is a heartbeat too, with no entries.
	appendEntries struct {
		Term, PrevIndex, PrevTerm int
		Entries                   []smr.Record
		Commit                    int
		Beat                      bool
	}
	// appended says that the sender's log matches the leader's up to Index.
	appended struct {
		Term, Index int
		Mute        bool
	}
	// rejected says that it does not at PrevIndex, and where to try next.
	rejected struct{ Term, PrevIndex, Next int }
)

// peer is what a leader knows of another process.
type peer struct {
	nextIndex, matchIndex int
	flying                int // messages with entries that may be on their way
}

// window is the most entries that a leader has uncommitted, and the most messages on their way to one process.
const window = 8

// Append is upon event ⟨Append | entry⟩.
func (r *raft) Append(e smr.Entry) {
	r.put(r.log.Last()+1, smr.Record{Term: r.currentTerm, Entry: e})
	for q := range r.all.All() {
		r.feed(q)
	}
	r.advance()
}

// feed sends a process what it lacks, as far as the window goes.
func (r *raft) feed(q upon.ID) {
	for p := &r.peers[q]; q != r.leader && p.flying < window && p.nextIndex <= r.log.Last(); p.flying++ {
		if !r.send(q, r.log.Last(), false) {
			p.flying = window
			return
		}
	}
}

// send sends entries up to an index, so none for 0, and counts on them to arrive. It reports whether it still has those that are next.
func (r *raft) send(q upon.ID, last int, beat bool) bool {
	p := &r.peers[q]
	prev := p.nextIndex - 1
	if prev < r.log.Base() {
		r.net.Send(q, install{r.currentTerm, r.log.Base(), beat})
		return false
	}
	entries := r.log.Some(p.nextIndex, last)
	p.nextIndex += len(entries)
	r.net.Send(q, appendEntries{r.currentTerm, prev, r.log.At(prev).Term, entries, r.committed.Index, beat})
	return true
}

// Tell is upon event ⟨Tell | q⟩.
func (r *raft) Tell(q upon.ID) { r.send(q, 0, false) }

// upon event ⟨Timeout⟩ of a leader. A process that has missed any entries rejects the heartbeat, which has them sent again.
func (r *raft) onHeartbeat() {
	for q := range r.all.All() {
		if q != r.leader {
			r.send(q, 0, true)
		}
	}
	r.beat.Trigger(struct{}{})
}

// follows reports whether a message is from the leader of the latest term. Any other is told that it is out of date.
func (r *raft) follows(q upon.ID, term int, beat bool) bool {
	if r.observe(term); term < r.currentTerm {
		r.net.Send(q, rejected{Term: r.currentTerm})
		return false
	}
	r.role, r.leader, r.votes = follower, q, upon.Group{}
	r.pace.Follow(q, beat)
	if beat {
		r.beat.Trigger(struct{}{})
	}
	return true
}

// upon event ⟨Deliver | q, [APPEND-ENTRIES, term, prevIndex, prevTerm, entries, commit]⟩
func (r *raft) onAppend(q upon.ID, m appendEntries) {
	if !r.follows(q, m.Term, m.Beat) {
		return
	}
	// What is committed matches, and may be gone.
	if m.PrevIndex > r.committed.Index && r.log.At(m.PrevIndex).Term != m.PrevTerm { // log matching
		r.net.Send(q, rejected{r.currentTerm, m.PrevIndex, r.retryFrom(m.PrevIndex)})
		return
	}
	for k, record := range m.Entries {
		// LOG4: it cuts only at a conflict. A late message may be shorter than one that it has acknowledged.
		if i := m.PrevIndex + 1 + k; i > r.committed.Index && r.log.At(i).Term != record.Term {
			r.cut(i - 1)
			r.put(i, record)
		}
	}
	matched := m.PrevIndex + len(m.Entries)
	r.commitUpTo(min(m.Commit, matched)) // LOG5: what it has beyond may be of another leader
	r.acknowledge(max(matched, r.committed.Index))
}

func (r *raft) acknowledge(index int) {
	r.net.Send(r.leader, appended{r.currentTerm, index, r.restraint == smr.Mute})
}

// retryFrom passes over all the entries of a term that conflicts, where the paper goes back by one.
func (r *raft) retryFrom(i int) int {
	if i > r.log.Last() {
		return r.log.Last() + 1
	}
	for term := r.log.At(i).Term; i-1 > r.committed.Index && r.log.At(i-1).Term == term; {
		i--
	}
	return i
}

// upon event ⟨Deliver | q, [REJECTED, term, prevIndex, next]⟩
func (r *raft) onRejected(q upon.ID, m rejected) {
	if r.observe(m.Term); r.role != leader || m.Term != r.currentTerm || m.Next == 0 { // with no Next, it answers a message of an earlier term
		return
	}
	if p := &r.peers[q]; m.PrevIndex < p.nextIndex { // or else it has gone back already
		p.nextIndex, p.flying = m.Next, window-1 // one message, until it knows where the logs part
		r.feed(q)
	}
}

// upon event ⟨Deliver | q, [APPENDED, term, index]⟩
func (r *raft) onAppended(q upon.ID, m appended) {
	if r.observe(m.Term); r.role != leader || m.Term != r.currentTerm { // LOG5: in another term it matched another log
		return
	}
	p := &r.peers[q]
	p.nextIndex = max(p.nextIndex, m.Index+1)
	p.flying = min(p.flying, p.nextIndex-1-m.Index)
	if r.feed(q); !m.Mute {
		p.matchIndex = max(p.matchIndex, m.Index)
		r.pace.Heard(q)
		r.advance()
	}
}

// advance is the commit rule. That a majority has an entry of an earlier term is not enough: a process whose last entry is
// of a term in between may yet be elected, and overwrite it, as the paper's figure 8 shows.
func (r *raft) advance() {
	r.peers[r.leader].matchIndex = r.log.Last() // it is stored before anything leaves this step
	for i := r.log.Last(); i > r.committed.Index && r.log.At(i).Term == r.currentTerm; i-- {
		var holders upon.Group
		for q, p := range r.peers {
			if p.matchIndex >= i {
				holders.Add(upon.ID(q))
			}
		}
		if smr.Quorum(r.p, holders, r.members) {
			r.commitUpTo(i)
			r.resignIfDismissed()
			return
		}
	}
}

func (r *raft) commitUpTo(index int) {
	for r.committed.Index < index {
		record := r.log.At(r.committed.Index + 1)
		r.committed = r.committed.After(record)
		r.commit.Trigger(smr.Commit{Index: r.committed.Index, Record: record})
	}
}
