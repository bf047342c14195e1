package planted

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
)

const disagree, manyRounds = "C4 UC4", "3 rounds or more"

var (
	twoRounds = Search{Processes: 3, Depth: 1, Sends: 14, Only: check.Mistakes, Requests: proposals("a", "b", "c")}
	oneSlot   = Search{Processes: 3, Depth: 1, Sends: 20, Only: check.Crashes, Requests: burst(1)}
)

// apart is a search of Paxos with three acceptors and its parts apart, which goes much deeper.
func apart(proposers, depth int, only check.Faults) Search {
	return Search{Roles: fmt.Sprintf("proposer=%d,acceptor=3", proposers), Depth: depth, Sends: 21, Only: only}
}

func proposals(values ...string) (calls []spec.Call) {
	for at, v := range values {
		calls = append(calls, spec.Call{At: upon.ID(at), Verb: "proposes", Args: []string{v}})
	}
	return calls
}

func withDetectors() []Fault {
	hierarchical, uniform := in("hierarchical", "consensus/hierarchical.go"), in("uniform-hierarchical", "consensus/uniformhierarchical.go")
	strong, ct := in("strong-consensus", "consensus/strong.go"), in("chandra-toueg", "consensus/chandratoueg.go")
	const adoption, nack = "if v, ok := c.proposed.Get(c.round); ok {", "c.pl.Send(c.coordinator(), nack[V]{c.round})"
	return []Fault{
		hierarchical("adopts-a-late-message", "C4", " && d.Round > c.proposer", "").shownBy("late-message-among-four", "late-message-among-three"),
		hierarchical("drops-an-early-message", "C1", "c.delivered.Add(q) ", "if d.Round == c.round { c.delivered.Add(q) } ").shownBy("early-message"),
		hierarchical("lets-a-late-proposal-win", "C4", "if c.proposal == nil {", "if true {"),
		hierarchical("takes-zero-for-no-value", "C1", "c.proposal != nil &&", `c.proposal != nil && any(*c.proposal) != "" &&`),

		uniform("adopts-nothing", disagree, adoption, "if v, ok := c.proposed.Get(c.round); ok && false {"),
		uniform("adopts-whatever-came-last", disagree, "c.proposed.Put(m.Round, m.Value)", "c.proposal = &m.Value"),
		uniform("lets-a-late-proposal-win", disagree, "if c.proposal == nil {", "if true {"),
		uniform("waits-for-a-majority", disagree, "Len() == c.p.N()", "Len() >= c.p.Majority() && c.ackRanks.Len() > 0"),
		uniform("announces-by-best-effort", "C1", "c.rb.Broadcast(", "c.beb.Broadcast(", "upon.Deliver(rb,", "upon.Deliver(beb,"),
		uniform("leads-again-and-again", "endless-step", "c.led = true", ""),
		uniform("announces-again-and-again", "endless-step", "c.announced = true", ""),

		strong("has-one-round-too-few", disagree+" C1", "return c.p.N() }", "return max(1, c.p.N()-1) }").shownBy("one-round-too-few"),
		strong("skips-the-intersection", disagree, "c.known = c.known.Intersection(known)", "_ = known").shownBy("no-intersection"),
		strong("keeps-quiet-without-news", "C1", "c.beb.Broadcast(delta[V]{c.round, news})", "if news != nil { c.beb.Broadcast(delta[V]{c.round, news}) }"),

		ct("sends-no-nack", "C1", nack, ""),
		ct("waits-for-acks-alone", "C1", "c.replies.Put(n.Round, q, false)", ""),
		ct("overlooks-a-nack", disagree, "adopted && acked", "adopted || acked").beyond(manyRounds),
		ct("heeds-only-the-last-reply", disagree, "adopted && acked", "acked").beyond(manyRounds),
		ct("ignores-timestamps", disagree, "e.Timestamp > latest", "latest < 0").within(twoRounds),
		ct("takes-any-adopted-estimate", disagree, "e.Timestamp > latest", "e.Timestamp > latest && latest < 1").beyond(manyRounds),
		ct("stamps-a-refusal", disagree, nack, "c.timestamp = c.round; "+nack).within(twoRounds),
		ct("stamps-only-a-new-value", disagree, "c.estimate, c.timestamp = v, c.round", "if c.timestamp == 0 || any(v) != any(c.estimate) { c.estimate, c.timestamp = v, c.round }").
			beyond(manyRounds),
		ct("counts-the-acks-of-any-round", disagree, "c.replies.Put(a.Round,", "c.replies.Put(max(a.Round, c.round),").rare().beyond(manyRounds),
		ct("drops-an-early-estimate", "C1", "c.estimates.Put(e.Round, q, e)", "if e.Round == c.round { c.estimates.Put(e.Round, q, e) }"),
		ct("decides-at-each-announcement", "C3", "if c.phase != done {", "if true {"),
	}
}

func withCoins() []Fault {
	benOr := in("ben-or", "consensus/benor.go")
	return []Fault{
		benOr("decides-on-one-ratification", disagree, "len(ratified) == c.p.Majority()", "len(ratified) > 0").
			within(Search{Processes: 3, Sends: 15, Requests: proposals("a", "a", "b")}),
		benOr("draws-despite-a-ratification", disagree, "c.nextRound(ratified[0])", "c.nextRound(c.draw())").beyond(manyRounds),
		benOr("stops-without-a-word", "C1", "c.beb.Broadcast(d)", ""),
	}
}

func paxos() []Fault {
	acceptor, proposer := in("paxos", "consensus/paxos/acceptor.go"), in("paxos", "consensus/paxos/proposer.go")
	led, learner := in("paxos", "consensus/paxos/consensus.go"), in("paxos", "consensus/paxos/learner.go")
	const (
		stall    = "C1 C5"
		promised = "if c.answered.Add(q); c.answered.Len() == c.quorum {\n\t\tc.phase, c.answered = 2, upon.Group{}"
		voted    = "if c.answered.Add(q); c.answered.Len() == c.quorum {\n\t\tc.phase = 0"
		counter  = "cRnd     int"
	)
	return []Fault{
		acceptor("forgets-everything", disagree, "word, _ := a.stable.Load()", "var word promise[V]"),
		acceptor("forgets-its-promise", disagree, "a.stable.Store(word)", "").within(apart(2, 1, check.Restarts)),
		acceptor("forgets-its-vote", disagree, "a.stable.Store(promise[V]{a.rnd, a.vRnd, m.Value})", "").within(apart(2, 1, check.Restarts)),
		acceptor("recovers-its-vote-as-recent", disagree, "word.Ballot, word.VRnd; a.vRnd > 0 {", "word.Ballot, word.VRnd; a.vRnd > 0 { a.vRnd = a.rnd").
			within(apart(3, 1, check.Restarts)),
		acceptor("votes-below-its-promise", disagree, "m.Ballot >= a.rnd", "m.Ballot >= a.vRnd").within(apart(2, 1, check.Losses)),
		acceptor("promises-a-lower-ballot", disagree, "m.Ballot > a.rnd", "m.Ballot > a.vRnd").within(apart(2, 1, check.Losses)),
		acceptor("does-not-take-a-vote-for-a-promise", disagree, "a.rnd = m.Ballot // UC4", "// UC4").within(apart(3, 1, check.Losses)),

		proposer("keeps-its-own-value", disagree, "m.VRnd > c.latest", "false"),
		proposer("takes-the-last-vote-it-hears-of", disagree, "m.VRnd > c.latest", "m.VRnd > 0").within(apart(3, 1, check.Losses)),
		proposer("takes-the-first-vote-it-hears-of", disagree, "m.VRnd > c.latest", "m.VRnd > 0 && c.latest == 0").within(apart(3, 1, check.Losses)),
		proposer("keeps-the-latest-of-an-old-ballot", disagree, "v, 1, upon.Group{}, 0", "v, 1, upon.Group{}, c.latest").within(apart(2, 1, check.Timeouts)),
		proposer("counts-an-old-promise", disagree, "c.phase != 1 || m.Ballot != c.cRnd", "c.phase != 1").within(apart(2, 1, check.Timeouts)),
		proposer("counts-an-old-vote", disagree, "c.phase != 2 || m.Ballot != c.cRnd", "c.phase != 2").within(apart(2, 2, check.Timeouts)),
		proposer("counts-a-promise-twice", disagree, counter, counter+"; count int", "c.stable.Store(c.cRnd)", "c.count = 0; c.stable.Store(c.cRnd)",
			promised, "if c.count++; c.count == c.quorum { c.phase = 2").shownBy("promise-counted-twice").within(apart(2, 1, check.Duplicates)),
		proposer("counts-a-vote-twice", disagree, counter, counter+"; count int", "c.stable.Store(c.cRnd)", "c.count = 0; c.stable.Store(c.cRnd)",
			voted, "if c.count++; c.count == c.quorum { c.phase = 0").within(apart(2, 1, check.Duplicates)),
		proposer("chooses-again-on-a-late-promise", disagree, counter, counter+"; promised upon.Group", "c.phase != 1 || ", "c.phase == 0 && c.promised.Len() == 0 || ",
			"c.stable.Store(c.cRnd)", "c.promised = upon.Group{}; c.stable.Store(c.cRnd)",
			promised, "if c.promised.Add(q); c.promised.Len() >= c.quorum { c.phase, c.answered = 2, upon.Group{}").shownBy("phase-two-again").
			within(apart(2, 1, check.Timeouts)),
		proposer("reuses-a-ballot-after-a-restart", disagree, "c.cRnd, _ = c.stable.Load()", "").shownBy("ballot-reused").
			within(apart(1, 3, check.Restarts|check.Duplicates)),
		proposer("resends-the-same-ballot", stall+" "+disagree, "c.cRnd = above + 1", "if c.phase != 0 && c.outbid <= c.cRnd { above = c.cRnd - 1 }; c.cRnd = above + 1").shownBy("prepare-resent"),

		learner("decides-at-each-announcement", "C3", "if l.decision == nil {", "if true {"),
		led("never-asks-the-leader", stall, "c.net.Send(c.leader, request[V]{*c.proposal})", ""),
		led("never-waits-longer", stall, "c.patience += min(c.patience/3, 64*c.timeout)", "").beyond(slowLinks),
	}
}

// inOtherStyles are faults in right solutions that look nothing like the reference ones.
func inOtherStyles() []Fault {
	paxos := in("consensus/paxos-in-one-piece", "internal/measure/right/paxos.go")
	flooding := in("consensus/flooding-the-largest", "internal/measure/right/consensus.go")
	return []Fault{
		paxos("forgets-its-promise", disagree, "word.Round = b.Round\n\t\t\twords.Store(word)", "word.Round = b.Round").beyond("2 faults, 2 ballots"),
		paxos("does-not-take-a-vote-for-a-promise", disagree, "word = ballot{Round: b.Round,", "word = ballot{Round: word.Round,").beyond(manyRounds),
		paxos("takes-the-last-vote-it-hears-of", disagree, "b.Stamp > own.Stamp", "b.Stamp > 0").beyond(manyRounds),
		paxos("reuses-a-ballot-after-a-restart", disagree, "counts.Store(count)", "").beyond("3 faults, 2 ballots"),
		flooding("listens-to-the-dead", disagree, "if !dead.Has(q) { //", "if q >= 0 { //").rare(),
		flooding("stops-after-three-rounds", disagree, "round <= p.N() {", "round <= 3 {").
			within(Search{Processes: 4, Requests: proposals("a", "a", "a", "b")}),
		flooding("stops-a-round-early", disagree, "round <= p.N() {", "round <= max(1, p.N()-1) {", "heard.Senders(round).Union(dead).Len() == p.N()",
			"round > 0 && heard.Senders(round).Union(dead).Len() == p.N()"),
	}
}

func equivalence() []Fault {
	batches, first := in("consensus-to", "order/byconsensus.go"), in("to-consensus", "order/firstwins.go")
	failover := in("failover-sequencer", "order/failover.go")
	const lost, split = "RB1 RB4 URB4", "TO UTO RB1 RB4 URB4"
	return []Fault{
		batches("drops-a-proposal-that-lost", lost, "slices.DeleteFunc(slices.Clone(to.proposal), to.isDelivered)", "slices.Clone(Batch(nil))"),
		batches("delivers-its-own-proposal", "TO RB1 RB4", "d.Value.deliver(", "to.proposal.deliver("),
		in("consensus-to over hierarchical", "order/order.go")("delivers-a-batch-whole", "RB2", "if delivered.Add(m.ID) {", "if delivered.Add(m.ID) || true {"),
		in("consensus-to over paxos", "consensus/series.go")("closes-without-a-last-word", lost, "s.current.Finish()", "").within(oneSlot),
		in("consensus-to over paxos", "consensus/paxos/consensus.go")("leaves-a-vote-hanging", "URB4", "c.Propose(m.Value) // q", "_ = m // q").unpromised().
			within(oneSlot),
		in("consensus-to", "scope.go")("drops-what-comes-early", lost, "} else if !s.Closed(m.Key) {", "} else if false {"),

		first("decides-at-each-delivery", "C3 C4", "c.decided = true", ""),
		first("takes-a-shortcut-for-its-own", "C4", "{ c.to.Broadcast(proposed[V]{v}) }", "{ c.to.Broadcast(proposed[V]{v}); c.onProposal(0, proposed[V]{v}) }"),

		failover("delivers-an-order-at-once", split, " && to.alive.SubsetOf(r.stored.Of(o.Number))", " && o.Number >= 0"),
		failover("acknowledges-after-its-report", split, "r := &to.reigns[q]; !r.reported", "r := &to.reigns[q]; true"),
		failover("proposes-without-waiting-for-reports", split, "to.alive.SubsetOf(to.current().reporters)", "to.current().reporters.Has(to.p.Self())"),
		failover("forgets-what-had-no-number", lost, "		to.number(id, m)\n", "		_, _ = id, m\n"),
	}
}
