package live

import (
	"cmp"
	"crypto/cipher"
	"encoding/binary"
	"slices"
	"time"

	"github.com/upon/upon"
)

// greeting is how processes learn each other's lives. A life is believed only once it has echoed an offer that
// was never used before, so no recorded packet can pass for it; and from then on only its later packets count.
type greeting struct {
	Offer, Echo uint64
	You         uint64 // the receiver's life, as the sender believes it
	// Dead, unless zero, says that the sender has declared that life dead, and is how many processes it has.
	Dead uint16
	// First is the first in rank of those that the sender has not declared dead.
	First uint16
	// Final says that no later life will count either.
	Final bool
	Ask   bool // the sender wants an answer
}

// greet is called with the peer locked.
func (p *port) greet(to upon.ID, echo uint64) {
	q := p.peers[to]
	g := greeting{Offer: q.offer, Echo: echo, You: q.life, Ask: !q.known}
	if q.greeted = time.Now(); q.verdict.Load() != alive {
		g.Dead, g.First, g.Final = uint16(p.dead().Len()), p.first(), q.verdict.Load() == deadForEver
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	p.put(to, greetingKind, must(binary.Append(nil, order, g)))
}

// remind greets a peer, unless it has just done so.
func (p *port) remind(to upon.ID) {
	if time.Since(p.peers[to].greeted) > mostTick/2 {
		p.greet(to, 0)
	}
}

func (p *port) greeted(h header, in cipher.AEAD, body []byte) {
	var g greeting
	if size, err := binary.Decode(body, order, &g); err != nil || size != len(body) {
		p.counts.malformed.Add(1)
		return
	}
	q := p.peers[h.from]
	switch {
	case h.life == q.life && q.in != nil:
	case g.Echo != q.offer:
		p.greet(h.from, g.Offer)
		return
	default:
		if q.spoken && !p.restarts {
			p.log.Warn("a peer has started again, and a crash is for ever: it is told to stop", "peer", h.from)
			q.verdict.Store(deadForEver)
		}
		if q.in != nil {
			q.reborn.Store(true)
			p.reborn.Store(true)
		}
		q.verdict.CompareAndSwap(deadForThisLife, alive)
		q.life, q.in, q.offer, q.partials, g.Ask = h.life, in, fresh(), partials{}, true
		q.seen.from(h.counter)
	}
	if q.heard.Store(true); g.You == p.life && g.Dead > 0 && p.yields(h.from, g) {
		p.banish(h.from)
		return
	}
	first := g.You == p.life && !q.known
	if q.known = q.known || first; g.Ask || g.You != p.life {
		p.greet(h.from, g.Offer)
	} else if g.Dead > 0 {
		p.remind(h.from) // each has declared the other dead, and it is the other that must go
	}
	if first {
		p.met()
	}
}

// yields reports whether this process is to stop, now that a peer has declared it dead. Of two that have each declared the
// other, the one that has declared more is likelier to have been cut off; between equal sides, that of the first in
// rank stays. A peer that has merely run out of patience with many is declared dead in its turn.
func (p *port) yields(to upon.ID, g greeting) bool {
	q, ours, theirs := p.peers[to], p.dead().Len(), int(g.Dead)
	if q.verdict.Load() == alive {
		if g.Final || theirs <= ours+1 {
			return true
		}
		p.log.Warn("a peer has given up on several processes while it was cut off, and is declared dead", "peer", to)
		q.verdict.CompareAndSwap(alive, deadForThisLife)
		return false
	}
	return cmp.Or(cmp.Compare(ours, theirs), cmp.Compare(p.first(), g.First), cmp.Compare(p.self, to)) > 0
}

func (p *port) first() uint16 {
	return uint16(slices.IndexFunc(p.peers, func(q *peer) bool { return q.verdict.Load() == alive }))
}

// dead gives the peers that have been declared so.
func (p *port) dead() (all upon.Group) {
	for id, q := range p.peers {
		if q.verdict.Load() != alive {
			all.Add(upon.ID(id))
		}
	}
	return all
}

// strangers gives the peers that are not known to know this process.
func (p *port) strangers() (all upon.Group) {
	for id, q := range p.peers {
		if q.mu.Lock(); !q.known {
			all.Add(upon.ID(id))
		}
		q.mu.Unlock()
	}
	return all
}

// tend greets the strangers, and now and then the dead in case they can hear, and asks for missing fragments.
func (p *port) tend(age time.Duration) {
	for id, q := range p.peers {
		q.mu.Lock()
		if since := time.Since(q.greeted); !q.known && since >= min(age/16, 5*mostTick) || q.verdict.Load() != alive && since > 10*mostTick {
			p.greet(upon.ID(id), 0)
		}
		p.chase(upon.ID(id))
		q.mu.Unlock()
	}
	p.sending.Lock()
	p.kept.expire()
	p.sending.Unlock()
}
