package smr

import (
	"math"
	"slices"

	"github.com/upon/upon"
)

// identity is who this process is to the others, and whether it may vote.
//
// An empty disk may be new, or may have held votes that a majority counted on. So a process that finds one is blank: it learns
// what is committed, but has no say. It draws a nonce, and calls the roll until one of two things has happened.
//
//   - Every other process answers that it is blank too. The system is new, and this is a founder.
//   - The leader has put the nonce in a [Change], and that is committed.
//
// That entry was made after the loss, and committed by others. So the process now has all that was committed with its
// old votes. And no vote of its old life can still count, beside one of the new: each protocol says why.
// A runtime that knows the process's past settles which of the two it is, and spares a founder the roll call.
type identity struct {
	papers
	echoed upon.Group
	timer  *upon.Timer
}

// papers are what stable storage has of it.
type papers struct {
	Life life // zero while it is blank
	// Nonces has its own. With it are those of the processes that it has found blank, for which a founder
	// vouches: they may not have heard from it before it ceased to be.
	Nonces []int
	Lost   bool // it is known to have run before
}

type roll struct {
	Nonce    int   // the sender's
	Yours    int   // the receiver's, as far as the sender knows
	Founders []int // their nonces, if the sender is one
	Answer   bool
}

func (i *identity) blank() bool { return i.Life == life{} }

func (l *log) storedPapers() *upon.Stable[papers] {
	return upon.NewStable[papers](l.module, "identity")
}

func (l *log) loadIdentity() {
	i, past, found := &l.identity, l.p.Past(), false
	if l.config.RollCall {
		past = upon.UnknownPast
	}
	switch i.papers, found = l.storedPapers().Load(); {
	case !i.blank() || !found && past == upon.NeverRan:
		i.Life.Starts++ // LOG2, LOG7: a batch or an ask of the last life must not pass for one of this
	case !found:
		i.Nonces, i.Lost = make([]int, l.p.N()), past == upon.HasRun
		i.Nonces[l.p.Self()] = 1 + l.p.Choose(math.MaxInt-1)
	}
	l.storedPapers().Store(i.papers)
}

func (l *log) nonce() int { return l.identity.Nonces[l.p.Self()] }

// upon event ⟨Init⟩, and then ⟨Timeout⟩ for as long as it is blank
func (l *log) callRoll() {
	if !l.identity.blank() {
		return
	}
	l.identity.timer = l.module.After(l.config.Timeout/beatsInATimeout, l.callRoll)
	for _, q := range l.p.All() {
		if q != l.p.Self() {
			l.net.Send(q, roll{Nonce: l.nonce(), Yours: l.identity.Nonces[q]})
		}
	}
	l.countRoll()
}

// upon event ⟨Deliver | q, [ROLL, nonce, yours, founders]⟩
func (l *log) onRoll(q upon.ID, m roll) {
	switch i := &l.identity; {
	case i.blank() && i.Lost:
	case i.blank():
		if !m.Answer {
			l.net.Send(q, roll{Nonce: l.nonce(), Yours: m.Nonce, Answer: true})
		}
		if m.Yours != l.nonce() { // LOG5: it may be from the time when the system was new
			return
		}
		i.Nonces[q] = m.Nonce
		if i.echoed.Add(q); m.Founders != nil {
			i.Nonces, i.echoed = slices.Clone(m.Founders), upon.GroupOf(l.p.All()...)
		}
		l.countRoll()
	case m.Answer:
	case i.Life.Rejoined == 0 && i.Nonces != nil && i.Nonces[q] == m.Nonce:
		l.net.Send(q, roll{Nonce: l.nonce(), Yours: m.Nonce, Founders: i.Nonces, Answer: true})
	case l.leads():
		l.onRejoin(Change{Rejoins: q, Nonce: m.Nonce})
	}
}

func (l *log) countRoll() {
	if l.identity.echoed.Add(l.p.Self()); l.identity.echoed.Len() == l.p.N() && !l.identity.Lost {
		l.speakAs(life{Starts: 1})
	}
}

func (l *log) onRejoin(c Change) {
	if r := &l.roster; l.ledger.Senders[c.Rejoins].Nonce != c.Nonce && !slices.Contains(r.rejoining, c) && l.protocol.Status().Settled {
		r.rejoining = append(r.rejoining, c)
	}
}

func (l *log) noteRejoining() {
	if own := l.ledger.Senders[l.p.Self()]; l.identity.blank() && own.Nonce == l.nonce() {
		l.speakAs(life{own.Rejoined, 1})
	}
}

func (l *log) speakAs(life life) {
	l.identity.timer.Stop()
	l.identity.Life, l.identity.echoed = life, upon.Group{}
	l.storedPapers().Store(l.identity.papers)
	l.restrain()
}
