package planted

import "slices"

// What may catch a log that loses or changes an entry.
const lostEntry = "LOG1 LOG2 LOG4 LOG5 LOG6 LOG7 LOG8 LOG9 panic"

func logs() []Fault {
	faults := slices.Concat(rafts(), multiPaxoses(), sharedByLogs(), replicas())
	for i, f := range faults {
		faults[i] = f.beyond("not tried: a search of a log ends within its first reign or two")
	}
	return faults
}

func rafts() []Fault {
	election, replication := in("raft", "consensus/raft/election.go"), in("raft", "consensus/raft/replication.go")
	membership, recovery := in("raft", "consensus/raft/membership.go"), in("raft", "consensus/raft/recovery.go")
	return []Fault{
		election("votes-twice-in-a-term", lostEntry, "(r.votedFor == smr.Nobody || r.votedFor == q) && ", ""),
		election("votes-for-any-log", lostEntry, "return m.LastTerm > own.LastTerm ||", "return true || m.LastTerm > own.LastTerm ||"),
		election("votes-for-the-longer-log", lostEntry, "m.LastTerm > own.LastTerm || m.LastTerm == own.LastTerm && ", ""),
		election("compares-only-last-terms", lostEntry, " && m.LastIndex >= own.LastIndex", ""),
		election("checks-the-log-only-in-the-pre-vote", lostEntry, " && r.deserves(m)\n", "\n").rare(),
		election("counts-a-vote-of-an-earlier-term", lostEntry, "r.role == candidate && m.Term == r.currentTerm && ", "r.role == candidate && "),
		election("forgets-its-vote", lostEntry, "		r.store() // election safety: a crash must not free it to vote again\n", "").rare(),
		election("leads-on-in-a-later-term", lostEntry, "		r.store()\n		r.stepDown()\n", "		r.store()\n"),
		replication("commits-an-earlier-term-by-counting", lostEntry, " && r.log.At(i).Term == r.currentTerm; i--", "; i--").shownBy("earlier-term-counted"),
		replication("commits-beyond-what-matched", lostEntry, "min(m.Commit, matched)", "min(m.Commit, r.log.Last())"),
		replication("checks-no-previous-term", lostEntry, "r.log.At(m.PrevIndex).Term != m.PrevTerm", "m.PrevIndex > r.log.Last()"),
		replication("cuts-its-log-at-every-append", lostEntry, " && r.log.At(i).Term != record.Term {", " {"),
		replication("follows-an-earlier-term", lostEntry, "term < r.currentTerm {", "term < 0 {"),
		recovery("forgets-its-term", lostEntry, "r.currentTerm, r.votedFor = b.Term, b.VotedFor", "_ = b"),
		recovery("drops-its-log-for-a-checkpoint", lostEntry, "		r.log.Trim(to.Index)\n", "		r.log.Trim(to.Index)\n		if r.role == follower {\n			r.cut(r.committed.Index)\n		}\n"),
		membership("changes-before-the-last-is-committed", lostEntry, "r.changedAt <= r.committed.Index && r.isCurrent()", "r.isCurrent()"),
		membership("reads-before-it-has-committed", "LOG7", "return r.committed.Term == r.currentTerm", "return true"),
		recovery("recovers-with-the-committed-members", lostEntry, "	r.committed = from\n	r.findMembers()", "	r.committed, r.members = from, from.Members"),
		in("raft; allow amnesia", "consensus/raft/replication.go")("counts-a-process-that-lost-its-disk", lostEntry, "r.restraint == smr.Mute}", "false}").rare(),
	}
}

func multiPaxoses() []Fault {
	file := func(name string) func(string, string, ...string) Fault {
		return in("multi-paxos", "consensus/multipaxos/"+name+".go")
	}
	election, replication, catchUp, recovery := file("election"), file("replication"), file("catchup"), file("recovery")
	return []Fault{
		election("takes-the-first-vote-for-a-slot", lostEntry, "vote.Term > latest[i].Term", "latest[i].Term == 0"),
		election("leaves-out-its-own-votes", lostEntry, "		x.promises[x.p.Self()] = x.report(x.reign(x.ballot), x.decided.Index)\n", ""),
		election("counts-a-promise-for-an-earlier-ballot", lostEntry, " && m.Ballot == x.reign(x.ballot)", " && m.Ballot.Era == x.decided.Era"),
		election("promises-a-lower-ballot", lostEntry, "m.Ballot.Number < x.promised || ", "", "if ballot > x.promised {", "if ballot != x.promised {"),
		election("forgets-its-promise", lostEntry, "		x.store() // LOG5: a majority that forgot would not meet the next one\n", ""),
		replication("votes-in-a-lower-ballot", lostEntry, "ballot.Number < x.promised:", "ballot.Number < 0:"),
		catchUp("decides-a-vote-of-any-ballot", lostEntry, "x.reign(x.votes.At(x.decided.Index+1).Term) == ballot", "x.votes.At(x.decided.Index+1).Term > 0 && ballot.Era == x.decided.Era"),
		recovery("forgets-its-votes", lostEntry, "	x.pace.Wait()\n", "	x.votes.Cut(x.decided.Index)\n	x.pace.Wait()\n"),
		in("multi-paxos; allow amnesia", "consensus/smr/log.go")("votes-though-it-lost-its-disk", lostEntry, "now = Mute", "now = Free"),
	}
}

func sharedByLogs() []Fault {
	file := func(algorithm, name string) func(string, string, ...string) Fault {
		return in(algorithm, "consensus/smr/"+name+".go")
	}
	reads, lease := file("raft", "reads"), file("raft lease=200ms drift=90", "lease")
	return []Fault{
		reads("reads-at-a-leader-unasked", "LOG7", "s.Current && l.holdsLease(s.Members)", "s.Current"),
		reads("vouches-for-any-leader", "LOG7", "m.Reign == l.reign && !l.identity.blank()", "!l.identity.blank()"),
		reads("counts-loyalty-from-an-earlier-poll", "LOG7", "m.Round != l.poll.round || ", "").shownBy("old-loyalty").rare(),
		reads("takes-the-answer-to-an-earlier-ask", "LOG7", " && m.Ask == l.lastAsk()", ""),
		reads("answers-before-it-has-caught-up", "LOG7", " && r.due[0].index <= l.ledger.Mark.Index", ""),
		lease("allows-for-no-drift", "LOG7", "(1-l.config.Drift)", "1").rare(),
		file("multi-paxos lease=5s", "lease")("forgets-its-pledge", "LOG7", "	l.pledge(terms{Length: l.lease.longest})\n", ""),
		file("raft lease=300ms", "lease")("counts-a-lease-from-the-answer", "LOG7", "t.Sent+time.Duration", "l.p.Now()+time.Duration").rare(),
		file("raft", "forward")("delivers-a-batch-again", "LOG2 LOG6", "if !b.follows(*last) {", "if false {"),
		file("raft", "rejoin")("forgets-that-it-restarted", "LOG1 LOG6 LOG7", "i.Life.Starts++", "i.Life.Starts = 1"),
		file("multi-paxos", "checkpoint")("restores-an-older-checkpoint", lostEntry, "t.index <= l.ledger.Mark.Index", "t.index < 0"),
		file("multi-paxos", "checkpoint")("restores-without-the-senders", lostEntry, "	l.ledger = from.clone()", "	from.Senders = l.ledger.Senders\n	l.ledger = from.clone()"),
		file("multi-paxos", "protocol")("counts-those-that-are-no-members", lostEntry, "some.Intersection(members).Len()", "some.Len()"),
		file("raft", "protocol")("forgets-the-members-in-a-checkpoint", lostEntry, "m.Era, m.Members = m.Index, change.Members", "m.Era, _ = m.Index, change.Members"),
	}
}

func replicas() []Fault {
	const twice = "SMR2 SMR3 SMR4"
	sessions, snapshot := in("replicated-store", "consensus/smr/sessions.go"), in("replicated-store over multi-paxos", "consensus/smr/snapshot.go")
	return []Fault{
		sessions("applies-a-retry-again", twice, "known && t.Number == s.number", "known && t.Number == -1"),
		sessions("applies-a-late-retry", twice, "known && t.Number < s.number", "known && t.Number < 0"),
		sessions("applies-for-a-client-that-it-forgot", twice, "!known && t.Since < r.sessions.horizon", "!known && t.Since < 0"),
		snapshot("leaves-sessions-out-of-a-checkpoint", twice, "all = append(all, kept[R]{client, one.number, one.position, one.outcome})", "_, _ = client, one"),
		in("replicated-store", "consensus/smr/replica.go")("reads-its-own-copy", "SMR2", "{ r.log.Sync(done) }", "{ r.later.Trigger(done) }"),
		in("replicated-store", "consensus/smr/kv/kv.go")("restores-on-top-of-its-state", "SMR2 SMR4", "	*m = Machine{}\n", ""),
	}
}
