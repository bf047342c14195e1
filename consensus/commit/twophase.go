package commit

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// TwoPhase is atomic commit in which a leader collects the votes, and announces the result.
//
// A process that votes no may abort at once, since nobody can commit without it. One that votes
// yes has given up its say, and must wait to be told. If the leader crashes it waits for ever:
// for all that it knows, the leader has committed, and for all that it knows, it has aborted.
//
//	Implements  blocking atomic commit (AC1 to AC4)
//	Uses        synchronous rounds
//	Model       any number of crashes
//	Cost        2 rounds, 2(n-1) messages
//
// Why it works:
//
//   - AC1: a process decides what the leader has, or aborts on its own no. The leader has then
//     heard that no or missed the vote, and has not committed.
//   - AC2: the leader commits just if it has n votes of yes, and only a crash withholds a vote.
//   - AC3: a process that has aborted on its own ignores the announcement.
//   - AC4: a leader that does not crash reaches everybody (R3).
type TwoPhase struct {
	p      *upon.Process
	rounds round.Runner
	decide *upon.Indication[bool]

	vote     bool
	decision *bool // nil is ⊥
}

// NewTwoPhase builds atomic commit, led by the first process in rank.
func NewTwoPhase(p *upon.Process, rounds round.Runner) *TwoPhase {
	c := &TwoPhase{p: p, rounds: rounds}
	c.decide = upon.NewIndication[bool](p.Mount("commit", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨ac, Decide | commit⟩.
func (c *TwoPhase) OnDecide(h func(commit bool)) { c.decide.Handle(h) }

// Vote is upon event ⟨ac, Vote | yes⟩.
func (c *TwoPhase) Vote(yes bool) {
	c.vote = yes
	c.rounds.Start()
}

// Messages has all send their votes in round 1, and the leader its decision in round 2.
func (c *TwoPhase) Messages(r int, out *round.Outbox[bool]) {
	if r == 1 {
		out.To(leader, c.vote)
	} else if c.p.Self() == leader {
		out.ToOthers(*c.decision)
	}
}

// Transition has the leader count in round 1, and the others obey in round 2.
func (c *TwoPhase) Transition(r int, in round.Inbox[bool]) (halt bool) {
	announced, heard := in.From(leader)
	switch {
	case r == 1 && c.p.Self() == leader:
		commit := in.Senders().Len() == c.p.N() // AC1: a vote that is missing may have been no
		for _, yes := range in.All() {
			commit = commit && yes
		}
		c.conclude(commit)
	case r == 1 && !c.vote:
		c.conclude(false)
	case r == 2 && heard && c.decision == nil: // AC1: without a word from the leader, either guess may be wrong
		c.conclude(announced)
	}
	return r == 2
}

func (c *TwoPhase) conclude(commit bool) {
	c.decision = &commit
	c.decide.Trigger(commit)
}
