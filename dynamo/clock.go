package dynamo

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
)

// Actor is a node that numbers writes. One that has lost its disk no longer knows which
// numbers it has used, so it draws a new Life, and is another actor.
type Actor struct {
	Node upon.ID
	Life int64
}

func newActor(p *upon.Process) Actor {
	const half = 1<<31 - 1
	return Actor{p.Self(), int64(p.Choose(half))<<31 | int64(p.Choose(half))}
}

func (a Actor) compare(b Actor) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Life, b.Life))
}

// Show leaves out the life.
func (a Actor) Show(func(upon.ID) string) any { return a.Node }

// Dot names one write of a key: the actor's first, second, and so on.
type Dot struct {
	Actor  Actor
	Number int
}

func (d Dot) compare(e Dot) int {
	return cmp.Or(d.Actor.compare(e.Actor), cmp.Compare(d.Number, e.Number))
}

// Clock is a set of dots: the writes that a version has seen, and its own. The zero Clock is empty, and none ever changes.
//
// Nearly always it has the first so many of each actor, and is then a version vector: [R1:2, R2:1]. But two clients may
// read [R1:1] and both write through R1. The second has not seen the write 2, and to call it [R1:3] would say that
// it had. So a clock can have gaps, and this one is shown as [R1:1+3]. A second life of R1 in one clock is shown as R1'.
type Clock []Run

// Run is the dots of an actor from one number to another. Those of a clock are in order, and do not touch.
type Run struct {
	Actor    Actor
	From, To int
	// Touched is for [Vectors] that are cut short: the entry with the least is the oldest.
	Touched int `cbor:",omitempty"`
}

// Has is d ∈ c.
func (c Clock) Has(d Dot) bool { return c.covers(Run{Actor: d.Actor, From: d.Number, To: d.Number}) }

func (c Clock) covers(part Run) bool {
	return slices.ContainsFunc(c, func(r Run) bool { return r.Actor == part.Actor && r.From <= part.From && part.To <= r.To })
}

// SubsetOf is c ⊆ other: for vectors, that no entry is greater.
func (c Clock) SubsetOf(other Clock) bool {
	return !slices.ContainsFunc(c, func(r Run) bool { return !other.covers(r) })
}

// With is c ∪ {d}.
func (c Clock) With(d Dot) Clock {
	return c.Union(Clock{{Actor: d.Actor, From: d.Number, To: d.Number}})
}

// Union is c ∪ other: for vectors, the greater of each entry.
func (c Clock) Union(other Clock) Clock {
	all := slices.Concat(c, other)
	slices.SortFunc(all, func(a, b Run) int { return Dot{a.Actor, a.From}.compare(Dot{b.Actor, b.From}) })
	union := all[:0]
	for _, r := range all {
		if last := len(union) - 1; last >= 0 && union[last].Actor == r.Actor && r.From <= union[last].To+1 {
			union[last].To, union[last].Touched = max(union[last].To, r.To), max(union[last].Touched, r.Touched)
		} else {
			union = append(union, r)
		}
	}
	return slices.Clip(union)
}

// next gives the dot after an actor's last.
func (c Clock) next(a Actor) Dot {
	d := Dot{a, 1}
	for _, r := range c {
		if r.Actor == a {
			d.Number = r.To + 1
		}
	}
	return d
}

// String gives "[P1:2, P2:1]".
func (c Clock) String() string { return "[" + strings.Join(c.entries(upon.ID.String), ", ") + "]" }

// Show has pictures and scenarios write a clock as String does, with their own names.
func (c Clock) Show(name func(upon.ID) string) any {
	var all []word
	for _, entry := range c.entries(name) {
		all = append(all, word(entry))
	}
	return all
}

// word is shown without quotes.
type word string

func (w word) String() string { return string(w) }

func (c Clock) entries(name func(upon.ID) string) (all []string) {
	primes := ""
	for i, r := range c {
		if i == 0 || c[i-1].Actor != r.Actor {
			if primes += "'"; i == 0 || c[i-1].Actor.Node != r.Actor.Node {
				primes = ""
			}
			all = append(all, name(r.Actor.Node)+primes+":")
		}
		switch entry := &all[len(all)-1]; {
		case r.From == 1:
			*entry += strconv.Itoa(r.To)
			continue
		case strings.HasSuffix(*entry, ":"):
			*entry += "0"
		}
		if all[len(all)-1] += "+" + strconv.Itoa(r.From); r.To > r.From {
			all[len(all)-1] += ".." + strconv.Itoa(r.To)
		}
	}
	return all
}
