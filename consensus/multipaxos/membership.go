package multipaxos

import "github.com/upon/upon/consensus/smr"

// A Change ends an era, and the slots after it belong to the next: a fresh Paxos among the new members, with ballots of its
// own. This is the stoppable Paxos of Lamport, Malkhi and Zhou. A process takes part in an era only once it knows all the slots before it.
//
// So nothing that was said in one era counts in another. That is also why a process that has lost its disk can rejoin by a
// Change: it has no say in the eras for which it may have voted, and none of its old promises holds in those that follow.

func (x *paxos) isChange(slot int) bool {
	_, is := x.votes.At(slot).Entry.(smr.Change)
	return is
}

// isEnding reports whether a leader has proposed a Change. It proposes nothing after that.
func (x *paxos) isEnding() bool { return len(x.open) > 0 && x.isChange(x.decided.Index+len(x.open)) }

// beginEra has the old leader stand at once or, if that is no longer a member, the one of the lowest rank.
func (x *paxos) beginEra() {
	heir := x.leader
	if heir != smr.Nobody && !x.decided.Members.Has(heir) {
		heir = smr.Lowest(x.decided.Members)
	}
	x.stepDown()
	x.votes.Cut(x.decided.Index) // LOG5: a leader that did not know of the Change may have proposed beyond it
	x.promised, x.ballot, x.outbid, x.heir = 0, 0, 0, heir == x.p.Self()
	x.store()
}
