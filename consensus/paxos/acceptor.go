package paxos

import "github.com/upon/upon"

// Acceptor is the memory of Paxos. It never acts by itself, and never goes back on its
// word, even after a crash: it stores each promise and vote in the step that sends it.
type Acceptor[V any] struct {
	net    upon.Network
	stable *upon.Stable[promise[V]]

	rnd  int // the highest ballot that it has promised
	vRnd int // that of its last vote
	vVal *V  // and the value; nil is ⊥
}

// NewAcceptor builds an acceptor, or brings one back. net must be at least fair-loss.
func NewAcceptor[V any](p *upon.Process, net upon.Network) *Acceptor[V] {
	a := &Acceptor[V]{net: net}
	a.stable = upon.NewStable[promise[V]](p.Mount("acceptor", a), "word")
	word, _ := a.stable.Load() // UC4: a majority that forgot would not meet the next one
	if a.rnd, a.vRnd = word.Ballot, word.VRnd; a.vRnd > 0 {
		a.vVal = &word.VVal
	}
	upon.Deliver(net, a.onPrepare)
	upon.Deliver(net, a.onAccept)
	return a
}

// upon event ⟨Deliver | q, [1A, c-rnd]⟩
func (a *Acceptor[V]) onPrepare(q upon.ID, m prepare[V]) {
	if m.Ballot > a.rnd {
		a.rnd = m.Ballot
		word := promise[V]{Ballot: a.rnd, VRnd: a.vRnd}
		if a.vVal != nil {
			word.VVal = *a.vVal
		}
		a.stable.Store(word)
		a.net.Send(q, word)
	}
}

// upon event ⟨Deliver | q, [2A, c-rnd, c-val]⟩
func (a *Acceptor[V]) onAccept(q upon.ID, m accept[V]) {
	if m.Ballot >= a.rnd { // UC4: a promise shuts out the lower ballots
		a.rnd = m.Ballot // UC4: a vote is a promise too, if the 1A never came
		a.vRnd, a.vVal = m.Ballot, &m.Value
		a.stable.Store(promise[V]{a.rnd, a.vRnd, m.Value})
		a.net.Send(q, accepted[V](m))
	}
}
