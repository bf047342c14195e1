package sim

import (
	"math/rand/v2"
	"time"

	"github.com/upon/upon"
)

// transit draws the arrival of messages whose delay has a bound. Arrivals fall on
// the ticks of a clock that divides the bound in ten.
type transit struct {
	pcg      rand.PCG
	tick     time.Duration
	span     int64         // ticks in the bound
	deadline time.Duration // the model's own bound, if it has one

	now     time.Duration
	nowTick int64
}

func newTransit(w *World, within time.Duration, seed uint64) transit {
	t := transit{tick: max(within/10, 1), span: min(int64(within), 10), deadline: w.config.Model.MaxDelay}
	t.pcg.Seed(seed, 0)
	return t
}

// draw gives the tick of a message's arrival. The two extremes are as likely as all
// that lies between, since they are what breaks a timeout.
func (t *transit) draw(m *Message, now time.Duration) int64 {
	if now != t.now {
		t.now, t.nowTick = now, int64(now/t.tick)
	}
	oneIn21 := int64(t.pcg.Uint64() >> 32 * 21 >> 32)
	return t.timely(m, t.nowTick+min(max(oneIn21-5, 0), t.span))
}

// timely brings an arrival forward as far as the model's own bound demands.
func (t *transit) timely(m *Message, tick int64) int64 {
	if t.deadline > 0 {
		return max(t.nowTick, min(tick, int64((m.Sent+t.deadline)/t.tick)))
	}
	return tick
}

// post brings the messages of a settling run, at constant cost for each: oldest
// first, or in the order of the arrivals that it draws. No arrival is more than a few
// ticks ahead, so a small wheel of queues does the work of a heap.
type post struct {
	timed, bursts bool
	transit
	enrolled int // the first message that it has not looked at
	order    linkOrder

	wheel   [16][]int // message numbers, by tick
	at      int64     // the earliest tick that may have any
	read    int       // how far into that tick's queue
	waiting int
}

func (p *post) reset(w *World, calm Calm) {
	p.timed, p.bursts, p.enrolled, p.read, p.waiting = calm.Within > 0, calm.Bursts, 0, 0, 0
	if p.timed {
		p.transit = newTransit(w, calm.Within, calm.Seed)
		clear(p.order)
		for i := range p.wheel {
			p.wheel[i] = p.wheel[i][:0]
		}
	}
}

// due gives the next message, if it arrives no later than a time, with its arrival.
func (p *post) due(w *World, by time.Duration) (*Message, time.Duration) {
	net := &w.network
	for i := max(p.enrolled-net.base, net.head); i < len(net.flight); i++ {
		switch m := &net.flight[i]; {
		case m.Number == 0 || w.blocked(m):
		case p.timed:
			p.enrol(w, m)
		default:
			p.enrolled = m.Number
			return m, w.now
		}
	}
	p.enrolled = net.next()
	for p.waiting > 0 && time.Duration(p.at)*p.tick <= by {
		queue := &p.wheel[p.at&15]
		if p.read == len(*queue) {
			*queue, p.read = (*queue)[:0], 0
			p.at++
			continue
		}
		m := net.get((*queue)[p.read])
		p.read++
		if p.waiting--; m != nil {
			return m, max(w.now, time.Duration(p.at)*p.tick)
		}
	}
	return nil, 0
}

func (p *post) enrol(w *World, m *Message) {
	tick := p.draw(m, w.now)
	if p.bursts {
		tick = p.timely(m, (p.nowTick/p.span+1)*p.span)
	}
	if w.config.Model.Links == FIFOLinks {
		tick = p.order.keep(m, tick)
	}
	// The wheel may stand a tick ahead of the clock, or anywhere if it has run empty.
	if p.waiting == 0 || p.nowTick < p.at {
		if p.waiting == 0 {
			p.wheel[p.at&15] = p.wheel[p.at&15][:0]
		}
		p.at, p.read = p.nowTick, 0
	}
	p.wheel[tick&15] = append(p.wheel[tick&15], m.Number)
	p.waiting++
}

// linkOrder holds the last key given on each FIFO link.
type linkOrder map[[2]upon.ID]int64

// keep raises a key as far as it must, so that keys never go down along a link.
func (o *linkOrder) keep(m *Message, key int64) int64 {
	if *o == nil {
		*o = linkOrder{}
	}
	link := [2]upon.ID{m.From, m.To}
	key = max(key, (*o)[link])
	(*o)[link] = key
	return key
}
