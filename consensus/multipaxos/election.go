package multipaxos

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

type (
	// prepare is 1A, for all the slots after those that its sender knows to be decided.
	prepare struct {
		Ballot  smr.Reign
		Decided int
	}
	// promise is 1B, with the votes for those slots.
	promise struct {
		Ballot  smr.Reign
		Decided int
		Votes   []smr.Record
	}
	// refusal tells a proposer how high it must go.
	refusal struct{ Promised smr.Reign }
)

func (x *paxos) stepDown() {
	if x.leads() {
		x.pace.Wait()
	}
	x.leader, x.promises, x.open, x.opening, x.heir = smr.Nobody, nil, nil, 0, false
}

// upon event ⟨Timeout⟩: no word of a leader or, for a leader, of a majority
func (x *paxos) onTimeout() {
	if x.stepDown(); x.restraint == smr.Free && x.decided.Members.Has(x.p.Self()) {
		x.campaign()
	}
}

// campaign takes the next ballot of this process. It promises that only when its own promise is the last one missing, so
// one that is cut off does not, on its return, refuse a leader that was doing well.
func (x *paxos) campaign() {
	x.stepDown()
	n := x.p.N() // the ballots of rank k are k, n+k, 2n+k, …, so no two processes share one
	x.ballot = (max(x.ballot, x.promised, x.outbid)+n-1)/n*n + x.p.Self().Rank()
	x.store() // LOG5: after a crash, old promises must not pass for those of a new attempt
	x.promises = make([]promise, n)
	x.pace.Wait()
	x.prepare()
}

func (x *paxos) prepare() {
	smr.SendToOthers(x.p, x.net, x.decided.Members, prepare{x.reign(x.ballot), x.decided.Index})
	x.count()
}

// upon event ⟨Deliver | q, [1A, ballot, decided]⟩
func (x *paxos) onPrepare(q upon.ID, m prepare) {
	switch {
	case m.Decided < x.decided.Index: // LOG5: its votes for those slots may be gone. The candidate learns them, and asks again.
		x.onLacks(q, lacks{m.Decided})
	case m.Ballot.Era > x.decided.Era: // it has missed a Change, and learns that first
		x.net.Send(q, lacks{x.decided.Index})
	case x.restraint != smr.Free:
	case m.Ballot.Number < x.promised || x.leader != smr.Nobody && x.leader != q: // LOG1: it does not desert a leader that it still hears
		x.pace.Heard(q)
		x.net.Send(q, refusal{x.reign(x.promised)})
	default:
		x.pace.Heard(q)
		if m.Ballot.Number > x.promised && (x.promises == nil || m.Ballot.Number > x.ballot) { // a candidate with a higher one goes on
			x.stepDown()
		}
		x.promise(m.Ballot.Number)
		x.pace.Wait()
		x.net.Send(q, x.report(m.Ballot, m.Decided))
	}
}

func (x *paxos) promise(ballot int) {
	if ballot > x.promised {
		x.promised = ballot
		x.store() // LOG5: a majority that forgot would not meet the next one
	}
}

func (x *paxos) report(ballot smr.Reign, after int) promise {
	return promise{ballot, after, x.votes.Copy(after+1, x.votes.Last())}
}

// upon event ⟨Deliver | q, [REFUSAL, promised]⟩
func (x *paxos) onRefusal(q upon.ID, m refusal) {
	if m.Promised.Era != x.decided.Era {
		return
	}
	x.pace.Heard(q)
	if x.outbid = max(x.outbid, m.Promised.Number); x.leads() && x.outbid > x.ballot {
		x.stepDown()
		x.heir = true // if it is still the leader to most, it need not wait
	}
}

// upon event ⟨Deliver | q, [1B, ballot, decided, votes]⟩
func (x *paxos) onPromise(q upon.ID, m promise) {
	if x.pace.Heard(q); x.promises != nil && m.Ballot == x.reign(x.ballot) {
		x.promises[q] = m
		x.count()
	}
}

// count ends phase 1 once the promises, with its own to come, are those of a majority.
func (x *paxos) count() {
	promisers := upon.GroupOf(x.p.Self())
	for q, m := range x.promises {
		if m.Ballot.Number > 0 {
			promisers.Add(upon.ID(q))
		}
	}
	if smr.Quorum(x.p, promisers, x.decided.Members) && x.restraint == smr.Free {
		x.promise(x.ballot)
		x.promises[x.p.Self()] = x.report(x.reign(x.ballot), x.decided.Index)
		x.lead()
	}
}

// lead proposes again what may have been chosen, and a no-op for a gap, since the slots after it cannot be delivered until it is filled.
func (x *paxos) lead() {
	latest := x.latestVotes()
	x.leader, x.promises = x.p.Self(), nil
	x.pace.Lead()
	for _, vote := range latest {
		if x.propose(vote.Entry); x.isEnding() {
			break
		}
	}
	if !x.isEnding() {
		x.opening = x.propose(smr.Opening{Leader: x.leader})
	}
	x.advance()
}

// latestVotes gives the vote with the highest ballot for each slot after those decided (LOG5).
func (x *paxos) latestVotes() (latest []smr.Record) {
	for _, m := range x.promises {
		for i, vote := range m.Votes[min(x.decided.Index-m.Decided, len(m.Votes)):] {
			if i == len(latest) {
				latest = append(latest, vote)
			} else if vote.Term > latest[i].Term {
				latest[i] = vote
			}
		}
	}
	return latest
}
