package right

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func agreements() []Solution {
	return []Solution{
		solve("consensus/flooding-the-largest", consensustest.Uniform, sim.FailStop, flooding),
		solve("consensus/by-quorums-of-the-leader's-word", consensustest.Uniform, sim.FailNoisy, mostefaouiRaynal),
		solve("consensus/paxos-by-luck-with-no-leader", consensustest.Recoverable, sim.FailRecovery, leaderless),
		solve("consensus/paxos-in-one-piece", consensustest.Uniform, sim.FailRecovery, decidingAtOnce),
	}
}

// agreement is a consensus whose state is all in closures.
type agreement struct {
	*upon.Module
	propose func(string)
	decide  *upon.Indication[string]
	decided bool
}

func newAgreement(p *upon.Process) *agreement {
	m := p.Mount("odd", nil)
	return &agreement{Module: m, decide: upon.NewIndication[string](m, "Decide")}
}

func (c *agreement) Propose(v string)        { c.propose(v) }
func (c *agreement) OnDecide(h func(string)) { c.decide.Handle(h) }

// settleOn reports whether this is the first decision.
func (c *agreement) settleOn(v string) bool {
	first := !c.decided
	if c.decided = true; first {
		c.decide.Trigger(v)
	}
	return first
}

// ballot is every message of these solutions.
type ballot struct {
	Kind         string
	Round, Stamp int
	Value        string
}

// flooding passes on the largest value for n rounds.
func flooding(p *upon.Process, net upon.Network) consensus.Consensus[string] {
	c, round, largest := newAgreement(p), 0, ""
	var dead upon.Group
	var heard upon.Inbox[string]
	next := func() {
		if round++; round <= p.N() { // one for each process that may crash, and one more
			toAll(p, net, ballot{Round: round, Value: largest})
		} else {
			c.settleOn(largest)
		}
	}
	c.propose = func(v string) {
		largest = v
		next()
	}
	oracle.Perfect(p).OnCrash(func(q upon.ID) { dead.Add(q) })
	upon.Deliver(net, func(q upon.ID, b ballot) { heard.Put(b.Round, q, b.Value) })
	c.When(func() bool { return heard.Senders(round).Union(dead).Len() == p.N() }, func() {
		for q, v := range heard.Of(round) {
			if !dead.Has(q) { // its earlier message may have been lost to all, and this would be news too late
				largest = max(largest, v)
			}
		}
		next()
	})
	return c
}

// mostefaouiRaynal has all echo the coordinator's value, or say that they gave up on it.
func mostefaouiRaynal(p *upon.Process, net upon.Network) consensus.Consensus[string] {
	c, round, echoed, estimate := newAgreement(p), 0, 0, ""
	var words upon.Inbox[string]
	echoes := upon.Inbox[ballot]{Limit: p.Majority()}
	suspected, detector := fd.NewSuspicions(p.Mount("suspected", nil)), oracle.EventuallyStrong(p)
	detector.OnSuspect(suspected.Add)
	detector.OnRestore(func(q upon.ID) { suspected.Remove(q) })
	coordinator := func() upon.ID { return upon.ID(p.N() - 1 - round%p.N()) }
	c.propose = func(v string) {
		if round, estimate = round+1, v; coordinator() == p.Self() {
			toAll(p, net, ballot{Kind: "word", Round: round, Value: v})
		}
	}
	announce := func(v string) {
		if c.settleOn(v) {
			toAll(p, net, ballot{Kind: "decided", Value: v})
		}
	}
	upon.Deliver(net, func(q upon.ID, b ballot) {
		switch b.Kind {
		case "word":
			words.Put(b.Round, q, b.Value)
		case "decided":
			announce(b.Value)
		default:
			echoes.Put(b.Round, q, b)
		}
	})
	c.When(func() bool {
		return !c.decided && echoed < round && (words.Senders(round).Len() > 0 || suspected.Has(coordinator()))
	}, func() {
		echo := ballot{Kind: "silence", Round: round}
		for _, v := range words.Of(round) {
			echo.Kind, echo.Value = "echo", v
		}
		echoed = round
		toAll(p, net, echo)
	})
	c.When(func() bool { return !c.decided && echoed == round && echoes.Full(round) }, func() {
		all := true
		for _, b := range echoes.Of(round) {
			if all = all && b.Kind == "echo"; b.Kind == "echo" {
				estimate = b.Value
			}
		}
		if all {
			announce(estimate)
		} else {
			c.propose(estimate)
		}
	})
	return c
}

// leaderless is Paxos in which all try at ever longer random intervals, and votes go to all.
func leaderless(p *upon.Process, net upon.Network) consensus.Consensus[string] {
	c := newAgreement(p)
	disk := upon.NewStable[ballot](c.Module, "word")
	word, _ := disk.Load()
	own, window, best := ballot{}, time.Millisecond, ballot{}
	var promised upon.Group
	var votes upon.Tally[int]
	c.propose = func(v string) {
		if c.decided {
			return
		}
		// Its own promise is stored first, which keeps its ballots apart across a crash.
		word.Round = (word.Round/p.N()+1)*p.N() + int(p.Self())
		disk.Store(word)
		own, promised, best = ballot{Kind: "prepare", Round: word.Round}, upon.Group{}, ballot{Value: v}
		toAll(p, net, own)
		window += min(window, time.Second)
		c.After(window/8*time.Duration(1+p.Choose(16)), func() { c.propose(v) })
	}
	upon.Deliver(net, func(q upon.ID, b ballot) {
		switch {
		case b.Kind == "accepted":
			if votes.Add(b.Round, q).Len() == p.Majority() {
				c.settleOn(b.Value)
			}
		case b.Kind == "promise" && b.Round == own.Round && promised.Len() < p.Majority():
			if b.Stamp > best.Stamp {
				best = b
			}
			if promised.Add(q); promised.Len() == p.Majority() {
				toAll(p, net, ballot{Kind: "accept", Round: own.Round, Value: best.Value})
			}
		case b.Kind == "promise" || b.Round < word.Round:
		case b.Kind == "prepare":
			word.Round, word.Kind = b.Round, "promise"
			disk.Store(word)
			net.Send(q, word)
		default:
			word = ballot{"accepted", b.Round, b.Round, b.Value}
			disk.Store(word)
			toAll(p, net, word)
		}
	})
	return c
}
