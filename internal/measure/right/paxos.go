package right

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/sim/oracle"
)

// decidingAtOnce is Paxos in one module and one type of message. Its proposer decides in the
// step that completes its votes, and then tells the others.
func decidingAtOnce(p *upon.Process, net upon.Network) consensus.Consensus[string] {
	c, leader := newAgreement(p), upon.ID(-1)
	words, counts := upon.NewStable[ballot](c.Module, "word"), upon.NewStable[int](c.Module, "count")
	word, _ := words.Load()
	count, _ := counts.Load()
	var own, outcome ballot
	var wanted *string
	var heard upon.Group
	var timer *upon.Timer
	try := func() {
		if wanted == nil || c.decided {
			return
		}
		timer.Reset(time.Duration(1+count*count) * 20 * time.Millisecond)
		if leader != p.Self() {
			toAll(p, net, ballot{Kind: "ask"})
			return
		}
		count++ // it climbs one ballot at a time, however far a rival has got
		counts.Store(count)
		own, heard = ballot{Kind: "promise", Round: count*p.N() + int(p.Self()), Value: *wanted}, upon.Group{}
		toAll(p, net, ballot{Kind: "prepare", Round: own.Round})
	}
	timer = c.After(time.Hour, try)
	c.propose = func(v string) {
		wanted = &v
		try()
	}
	oracle.Omega(p).OnTrust(func(q upon.ID) {
		leader = q
		try()
	})
	upon.Deliver(net, func(q upon.ID, b ballot) {
		switch {
		case b.Kind == "ask" && c.decided:
			net.Send(q, outcome)
		case b.Kind == "decided":
			outcome = b
			c.settleOn(b.Value)
		case b.Kind == "prepare" && b.Round > word.Round:
			word.Round = b.Round
			words.Store(word)
			net.Send(q, ballot{"promise", b.Round, word.Stamp, word.Value})
		case b.Kind == "accept" && b.Round >= word.Round:
			word = ballot{Round: b.Round, Stamp: b.Round, Value: b.Value}
			words.Store(word)
			net.Send(q, ballot{Kind: "accepted", Round: b.Round})
		case b.Kind != own.Kind || b.Round != own.Round:
		case b.Kind == "promise":
			if b.Stamp > own.Stamp {
				own.Stamp, own.Value = b.Stamp, b.Value
			}
			if heard.Add(q); heard.Len() == p.Majority() {
				own.Kind, heard = "accepted", upon.Group{}
				toAll(p, net, ballot{Kind: "accept", Round: own.Round, Value: own.Value})
			}
		case heard.Add(q) && heard.Len() == p.Majority():
			outcome = ballot{Kind: "decided", Value: own.Value}
			c.settleOn(own.Value)
			toAll(p, net, outcome)
		}
	})
	return c
}
