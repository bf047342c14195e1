package synchronous

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// RandomAttack is Varghese and Lynch's answer to the coordinated attack: all must attack, or
// none, and any message may be lost.
//
// No deterministic algorithm does it. Whoever sends the last message cannot know that it has
// arrived, so must act the same without it, and so on back to the first. But the losses can
// keep the processes only one level of knowledge apart: a process is at level k+1 once it knows
// that all the others have been at k. So P1 draws a secret level from 1 to r, and a process
// attacks if it gets that far. To split them, the losses have to hit the secret.
//
//	Implements  coordinated attack (C1, C3, CA), and agreement with a chance of 1 - 1/r
//	Uses        synchronous rounds
//	Model       no crash; any message may be lost, but not by one who reads it
//	Cost        r rounds, r·n(n-1) messages of n levels
//
// Why it works:
//
//   - C1, C3: a process decides at the end of round r, and halts.
//   - CA: at level 1 it has heard of every input, and it attacks only if all were for it. If
//     nothing is lost, all reach level r, which no key exceeds.
//   - The levels at the end depend on the losses alone, and differ by at most one. Processes
//     disagree only if the key is the higher of the two, which is one of its r values.
//
// No algorithm of r rounds does better than 1/(r+1).
type RandomAttack struct {
	p      *upon.Process
	rounds round.Runner
	decide *upon.Indication[bool]
	r      int

	known knowledge
}

type knowledge struct {
	Levels  []int // the highest that each process is known to have reached, or -1
	Key     int   // 0 while it is unknown
	Retreat bool  // some process is known to be against
}

// NewRandomAttack builds an attack of r rounds, which must be at least one.
func NewRandomAttack(p *upon.Process, rounds round.Runner, r int) *RandomAttack {
	c := &RandomAttack{p: p, rounds: rounds, r: r, known: knowledge{Levels: slices.Repeat([]int{-1}, p.N())}}
	c.decide = upon.NewIndication[bool](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | attack⟩.
func (c *RandomAttack) OnDecide(h func(attack bool)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | attack⟩.
func (c *RandomAttack) Propose(attack bool) {
	c.known.Retreat, c.known.Levels[c.p.Self()] = !attack, 0
	if c.p.Self().Rank() == 1 {
		c.known.Key = 1 + c.p.Choose(c.r)
	}
	c.rounds.Start()
}

// Messages sends all that this process knows.
func (c *RandomAttack) Messages(_ int, out *round.Outbox[knowledge]) {
	out.ToOthers(knowledge{slices.Clone(c.known.Levels), c.known.Key, c.known.Retreat})
}

// Transition takes in what the others know, and rises to one above the lowest of them.
func (c *RandomAttack) Transition(r int, in round.Inbox[knowledge]) (halt bool) {
	k := &c.known
	for _, m := range in.All() {
		k.Key, k.Retreat = max(k.Key, m.Key), k.Retreat || m.Retreat
		for q, level := range m.Levels {
			k.Levels[q] = max(k.Levels[q], level)
		}
	}
	level := r
	for q, theirs := range k.Levels {
		if upon.ID(q) != c.p.Self() {
			level = min(level, theirs+1)
		}
	}
	if k.Levels[c.p.Self()] = level; r < c.r {
		return false
	}
	c.decide.Trigger(k.Key > 0 && level >= k.Key && !k.Retreat) // CA: with the key unknown, level 0 is not enough
	return true
}
