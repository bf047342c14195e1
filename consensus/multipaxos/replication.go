package multipaxos

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

type (
	// accept is 2A. It says too how far the slots are decided, which spares each of them a message.
	accept struct {
		Ballot  smr.Reign
		Slot    int
		Entry   smr.Entry
		Decided int
	}
	// accepted is 2B. With no slot it answers a heartbeat.
	accepted struct {
		Ballot smr.Reign
		Slot   int
	}
	// decided is a heartbeat too.
	decided struct {
		Ballot  smr.Reign
		Decided int
		Beat    bool
	}
)

// window is the most slots that a leader has open. An acceptor votes for no more than twice as
// many beyond what it knows to be decided, so that a promise always fits in a message.
const window = 4

// Append is upon event ⟨Append | entry⟩.
func (x *paxos) Append(e smr.Entry) {
	x.propose(e)
	x.advance()
}

// propose opens the next slot, with the leader's own vote: that is stored before anything leaves this step.
func (x *paxos) propose(e smr.Entry) (slot int) {
	x.open = append(x.open, upon.GroupOf(x.leader))
	slot = x.decided.Index + len(x.open)
	x.vote(slot, smr.Record{Term: x.ballot, Entry: e})
	smr.SendToOthers(x.p, x.net, x.all, accept{x.reign(x.ballot), slot, e, x.decided.Index})
	return slot
}

// follows reports whether a message is from a leader that this process has not promised to refuse.
func (x *paxos) follows(q upon.ID, ballot smr.Reign, beat bool) bool {
	switch {
	case ballot.Era > x.decided.Era:
		x.stepDown()
		x.pace.Wait()
		x.catchUp(q, beat)
	case ballot.Era < x.decided.Era: // that leader will find no majority, and learn of the new era when it stands again
	case ballot.Number < x.promised: // LOG5: a promise shuts out the lower ballots
		x.net.Send(q, refusal{x.reign(x.promised)})
	default:
		x.promise(ballot.Number) // LOG5: a vote is a promise too, if the 1A never came
		x.stepDown()
		x.leader = q
		x.pace.Follow(q, beat)
		return true
	}
	return false
}

// upon event ⟨Deliver | q, [2A, ballot, slot, entry, decided]⟩
func (x *paxos) onAccept(q upon.ID, m accept) {
	if !x.follows(q, m.Ballot, false) {
		return
	}
	if x.learn(q, m.Ballot, m.Decided, false); m.Ballot.Era != x.decided.Era || m.Slot > x.decided.Index+2*window {
		return
	}
	if m.Slot > x.decided.Index && x.votes.At(m.Slot).Term != m.Ballot.Number {
		x.vote(m.Slot, smr.Record{Term: m.Ballot.Number, Entry: m.Entry})
	}
	x.answer(q, accepted{m.Ballot, m.Slot})
}

// answer keeps quiet for a process that has no say. That one votes only to have the entries at hand when they are decided.
func (x *paxos) answer(q upon.ID, m accepted) {
	if x.restraint != smr.Mute && x.decided.Members.Has(x.p.Self()) {
		x.net.Send(q, m)
	}
}

// upon event ⟨Deliver | q, [2B, ballot, slot]⟩
func (x *paxos) onAccepted(q upon.ID, m accepted) {
	if !x.leads() || m.Ballot != x.reign(x.ballot) { // LOG5: a vote in another ballot may be for another entry
		return
	}
	if x.pace.Heard(q); m.Slot > x.decided.Index {
		x.open[m.Slot-x.decided.Index-1].Add(q)
		x.advance()
	}
}

func (x *paxos) advance() {
	for len(x.open) > 0 && smr.Quorum(x.p, x.open[0], x.decided.Members) {
		if x.open = x.open[1:]; len(x.open) == 0 && x.isChange(x.decided.Index+1) {
			x.announce(x.decided.Index+1, false) // the era ends, and its heartbeats with it
		}
		x.decide()
	}
}

// Tell is upon event ⟨Tell | q⟩.
func (x *paxos) Tell(q upon.ID) { x.net.Send(q, decided{x.reign(x.ballot), x.decided.Index, false}) }

func (x *paxos) announce(slot int, beat bool) {
	smr.SendToOthers(x.p, x.net, x.all, decided{x.reign(x.ballot), slot, beat})
}

// upon event ⟨Timeout⟩ of a leader
func (x *paxos) onHeartbeat() {
	x.announce(x.decided.Index, true)
	for i, voters := range x.open {
		slot := x.decided.Index + 1 + i
		for q := range x.decided.Members.All() {
			if !voters.Has(q) {
				x.net.Send(q, accept{x.reign(x.ballot), slot, x.votes.At(slot).Entry, x.decided.Index})
			}
		}
	}
	x.beat.Trigger(struct{}{})
}

// upon event ⟨Deliver | q, [DECIDED, ballot, decided]⟩
func (x *paxos) onDecided(q upon.ID, m decided) {
	if !x.follows(q, m.Ballot, m.Beat) {
		return
	}
	if x.learn(q, m.Ballot, m.Decided, m.Beat); m.Beat {
		x.answer(q, accepted{Ballot: m.Ballot})
		x.beat.Trigger(struct{}{})
	}
}
