package multipaxos

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// A leader says only how far the slots are decided. That is enough for a process that has voted for them in the leader's own
// ballot. Any other has to ask for the entries, and whoever knows them can answer.
type (
	lacks  struct{ After int }
	chosen struct {
		After   int
		Entries []smr.Record
		More    bool
	}
	// forgotten says that the sender has only a checkpoint for the slots up to one.
	forgotten struct{ Slot int }
)

// learn takes in that the leader of a ballot has decided the slots up to one.
func (x *paxos) learn(leader upon.ID, ballot smr.Reign, slot int, again bool) {
	// LOG5: a vote from an earlier ballot may be for an entry that lost.
	for x.decided.Index < slot && x.reign(x.votes.At(x.decided.Index+1).Term) == ballot {
		x.decide()
	}
	if x.decided.Index < slot {
		x.catchUp(leader, again)
	}
}

// decide commits the next slot, for which it has the entry that was chosen.
func (x *paxos) decide() {
	if x.commitNext(); x.isChange(x.decided.Index) {
		x.beginEra()
	}
}

func (x *paxos) commitNext() {
	record := x.votes.At(x.decided.Index + 1)
	x.decided, x.asked = x.decided.After(record), false
	x.commit.Trigger(smr.Commit{Index: x.decided.Index, Record: record})
}

// catchUp asks once, and then again at each heartbeat.
func (x *paxos) catchUp(q upon.ID, again bool) {
	if !x.asked || again {
		x.asked = true
		x.net.Send(q, lacks{x.decided.Index})
	}
}

// upon event ⟨Deliver | q, [LACKS, after]⟩
func (x *paxos) onLacks(q upon.ID, m lacks) {
	if m.After < x.votes.Base() {
		x.net.Send(q, forgotten{x.votes.Base()})
	} else if entries := x.votes.Some(m.After+1, x.decided.Index); entries != nil {
		x.net.Send(q, chosen{m.After, entries, m.After+len(entries) < x.decided.Index})
	}
}

// upon event ⟨Deliver | q, [CHOSEN, after, entries, more]⟩
func (x *paxos) onChosen(q upon.ID, m chosen) {
	known := x.decided.Index - m.After
	if known < 0 || known >= len(m.Entries) {
		return
	}
	x.makeWay()
	for _, record := range m.Entries[known:] {
		x.votes.Put(x.decided.Index+1, record)
		x.decide()
	}
	if x.store(); m.More {
		x.catchUp(q, false)
	} else if x.promises != nil {
		x.prepare()
	}
}

// makeWay is for a process that learns of a decision from another. A leader must then stop (LOG5): the
// others would take its own entry for that slot to be the one decided, as soon as it said how far it has got.
func (x *paxos) makeWay() {
	if x.leads() {
		x.stepDown()
	}
}

// upon event ⟨Deliver | q, [FORGOTTEN, slot]⟩
func (x *paxos) onForgotten(q upon.ID, m forgotten) {
	if x.decided.Index < m.Slot {
		x.behind.Trigger(q)
	}
}
