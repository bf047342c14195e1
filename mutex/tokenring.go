package mutex

import (
	"github.com/upon/upon"
	"github.com/upon/upon/election"
)

// TokenRing is Le Lann's mutual exclusion, in which the lock comes by.
//
// Nobody has to ask, or to decide between two that do. One token goes round a ring, and a process
// that wants the lock keeps the token until it has finished. The price is that the token goes round
// even if nobody wants it, and that the order of entry is that of the ring, whoever asked first.
//
//	Implements  mutual exclusion (ME1, ME2, ME4)
//	Uses        perfect links, a ring
//	Model       failure-free: asynchronous, no crash
//	Cost        1 message for an entry if all want it, n if one does; they never stop
//
// Why it works:
//
//   - ME1, ME4: there is one token, and a process enters only with it, and if it has asked.
//   - ME2: each holder passes the token on, so it comes to a process after at most n-1 other entries.
type TokenRing struct {
	Client
	self upon.ID
	pl   upon.Network
	ring *election.Ring

	haveToken bool
}

// NewTokenRing builds a lock, whose token starts at the first process in rank. pl must be perfect.
func NewTokenRing(p *upon.Process, pl upon.Network, ring *election.Ring) *TokenRing {
	me := &TokenRing{self: p.Self(), pl: pl, ring: ring}
	m := p.Mount("mutex", me)
	me.Client = NewClient(m)
	upon.Deliver(pl, me.onToken)
	m.When(me.mayEnter, me.Enter)
	if p.Self().Rank() == 1 {
		me.pass()
	}
	return me
}

// Acquire is upon event ⟨mutex, Acquire⟩.
func (me *TokenRing) Acquire() { me.Want() }

// upon event ⟨pl, Deliver | q, [TOKEN]⟩
func (me *TokenRing) onToken(upon.ID, token[TokenRing]) {
	if me.haveToken = true; me.Phase() != Wanted {
		me.pass()
	}
}

// upon wanted ∧ haveToken
func (me *TokenRing) mayEnter() bool { return me.Phase() == Wanted && me.haveToken }

// Release is upon event ⟨mutex, Release⟩.
func (me *TokenRing) Release() {
	me.Leave()
	me.pass() // ME2: even if it is about to ask again
}

func (me *TokenRing) pass() {
	if me.haveToken = me.ring.Next() == me.self; !me.haveToken { // a process that is alone keeps it
		me.pl.Send(me.ring.Next(), token[TokenRing]{})
	}
}
