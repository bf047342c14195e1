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
//   - Every process, while blank, has shown it the same list of all their nonces. So all were blank at once, when the last
//     of those was drawn: the system is new. A founder vouches for any process on that list which is still waiting.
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
	// Nonces has one for each process that it has found blank, and its own.
	Nonces []int
	Lost   bool // it is known to have run before
}

type roll struct {
	Nonces  []int
	Founded bool // by those
}

func (i *identity) blank() bool { return i.Life == life{} }

func (l *log) storedPapers() *upon.Stable[papers] {
	return upon.NewStable[papers](l.module, "identity")
}

func (l *log) loadIdentity() {
	i, past := &l.identity, l.p.Past()
	if l.config.RollCall {
		past = upon.UnknownPast
	}
	stored, found := l.storedPapers().Load()
	switch i.papers = stored; {
	case !i.blank() || !found && past == upon.NeverRan:
		i.Life.Starts++ // LOG2, LOG7: a batch or an ask of the last life must not pass for one of this
	case !found:
		i.Nonces, i.Lost = make([]int, l.p.N()), past == upon.HasRun
		i.Nonces[l.p.Self()] = 1 + l.p.Choose(math.MaxInt-1)
	}
	l.storedPapers().Store(i.papers)
}

// nonce is 0 for a process that has never been blank.
func (l *log) nonce() int {
	if l.identity.Nonces == nil {
		return 0
	}
	return l.identity.Nonces[l.p.Self()]
}

// upon event ⟨Init⟩, and then ⟨Timeout⟩ for as long as it is blank
func (l *log) callRoll() {
	if l.identity.blank() {
		l.identity.timer = l.module.After(l.config.Timeout/beatsInATimeout, l.callRoll)
		l.sendRoll(upon.GroupOf(l.p.All()...))
		l.countRoll()
	}
}

func (l *log) sendRoll(to upon.Group) {
	SendToOthers(l.p, l.net, to, roll{slices.Clone(l.identity.Nonces), !l.identity.blank()})
}

// upon event ⟨Deliver | q, [ROLL, nonces, founded]⟩
func (l *log) onRoll(q upon.ID, m roll) {
	switch i := &l.identity; {
	case m.Founded:
		if i.blank() && m.Nonces[l.p.Self()] == l.nonce() { // LOG5: it does not speak for a later life
			i.Nonces = slices.Clone(m.Nonces)
			l.speakAs(life{Starts: 1})
		}
	case i.blank():
		if !i.Lost {
			l.onBlank(q, m)
		}
	case i.Life.Rejoined == 0 && i.Nonces != nil && i.Nonces[q] == m.Nonces[q]:
		l.sendRoll(upon.GroupOf(q))
	case l.leads():
		l.roster.present.Remove(q)
		l.onRejoin(Change{Rejoins: q, Nonce: m.Nonces[q]})
	}
}

func (l *log) onBlank(q upon.ID, m roll) {
	i := &l.identity
	if i.Nonces[q] != m.Nonces[q] { // LOG5: that each was blank at some time is not enough
		i.Nonces[q], i.echoed = m.Nonces[q], upon.Group{}
		to := upon.GroupOf(q)
		if !slices.Contains(i.Nonces, 0) {
			to = upon.GroupOf(l.p.All()...)
		}
		l.sendRoll(to)
	}
	if slices.Equal(m.Nonces, i.Nonces) && !slices.Contains(i.Nonces, 0) {
		i.echoed.Add(q)
		l.countRoll()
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
		l.pledge(terms{Length: l.config.Lease}) // LOG7: a leader may still count on a pledge that it has lost
	}
}

func (l *log) speakAs(life life) {
	l.identity.timer.Stop()
	l.identity.Life, l.identity.echoed = life, upon.Group{}
	l.storedPapers().Store(l.identity.papers)
	l.restrain()
}
