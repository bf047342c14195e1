package sim

import (
	"math/rand/v2"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Probabilities and weights are in units of 1/certain.
const certain = 1024

// Keys of messages: one of late or more waits for all those below it.
const unit, late = 1 << 20, 1 << 50

// temper is what a storm draws once, and keeps to.
type temper struct {
	weights           [moveKinds]int
	length, crashes   int // left
	aim, loss, repeat int
	stall             int // timeouts in a row, once

	// In a siege:
	doomed  upon.Group
	patient bool // every request is made before the first crash
	heir    int  // the odds that a crash spares the messages to one process
}

func (s *storm) drawTemper() {
	model, n := s.w.config.Model, s.w.config.N
	s.length = (s.Requests + 1) * (n*n + n) * s.pick(1, 2, 4, 8) / 2
	if s.Restless {
		s.length = min(s.length, 5000+2*n*n)
	}
	s.weights = [moveKinds]int{
		toReceive: certain,
		toRequest: s.pick(32, 256, certain, 64*certain),
		toNotify:  s.pick(16, 256, 2*certain, 64*certain),
		toMislead: s.pick(0, 32, 128, 512),
		toFire:    s.pick(0, 32, 256, certain),
		toCrash:   s.pick(1, 8, 64),
		toRecover: s.pick(32, 256, 4*certain),
	}
	most := model.Crashes.Of(n)
	if model.Recovery {
		most = 2 * n
	}
	s.crashes = min(most, s.pick(0, 1, 2, most, most, s.r.IntN(most+1)))
	s.aim = s.pick(32, 128, 256, 512, 896)
	if model.Links == FairLossLinks || model.Omissions {
		s.loss, s.repeat = s.pick(0, 64, 256, 640), s.pick(0, 64, 256)
	}
	s.stall = s.pick(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 40, 300)
	if model.Lies {
		s.weights[toLie] = s.pick(256, certain, 4*certain, 64*certain)
	}
	if model.Partitions {
		s.weights[toSplit] = s.pick(0, 16, 64)
	}
	if s.w.detectors.used&Omega != 0 {
		leader := s.anyone()
		for at := range upon.ID(n) {
			s.notices = append(s.notices, notice{kind: trace.Trust, at: at, peer: leader})
		}
	}
	order := s.drawOrder()
	if s.crashes > 0 && model.MaxDelay == 0 && s.chance(certain/2) {
		order = s.besiege(order)
	}
	s.w.courier.reset(order)
}

// drawOrder draws how messages overtake each other.
func (s *storm) drawOrder() func(*Message) int64 {
	if bound := s.w.config.Model.MaxDelay; bound > 0 {
		t := newTransit(s.w, bound, s.r.Uint64())
		return func(m *Message) int64 { return t.draw(m, s.w.now) * int64(t.tick) }
	}
	// A memoryless delay makes every message in flight equally likely to be next.
	uniform := func(*Message) int64 { return s.key + int64(s.r.ExpFloat64()*unit) }
	salt := s.r.Uint64()
	switch s.r.IntN(6) {
	case 0: // a priority for each message, which starves a few
		return func(*Message) int64 { return s.r.Int64N(late) }
	case 1: // a priority for each link
		return func(m *Message) int64 { return scramble(salt, int(m.From)*MaxProcesses+int(m.To)) % late }
	case 2: // two sides, which hear from each other last
		return func(m *Message) int64 {
			return uniform(m)%late + late*((scramble(salt, int(m.From))^scramble(salt, int(m.To)))&1)
		}
	case 3: // the newest first, which follows one chain of events to its end
		return func(*Message) int64 { return late - int64(s.w.moves)*unit + s.r.Int64N(unit) }
	default:
		return uniform
	}
}

// scramble gives each i a number that looks random, and is not negative.
func scramble(salt uint64, i int) int64 {
	var pcg rand.PCG
	pcg.Seed(salt, uint64(i))
	return int64(pcg.Uint64() >> 1)
}

// besiege sets up the run of the impossibility proofs. As many processes as will
// crash, the first to send among them, hear only from each other for as long as they
// have anything to say. Each then crashes, just before a word of it gets out.
func (s *storm) besiege(order func(*Message) int64) func(*Message) int64 {
	s.aim, s.weights[toCrash] = s.pick(0, 0, 64), 0
	s.patient, s.heir = s.chance(certain/2), s.pick(0, certain/2, certain/2, certain)
	size := min(s.crashes, s.w.config.N-1)
	return func(m *Message) int64 {
		for next := m.From; s.doomed.Len() < size; next = s.anyone() {
			s.doomed.Add(next)
		}
		if s.escapes(m) {
			return 4*late + order(m)%late
		}
		return order(m) % (2 * late)
	}
}

// escapes reports whether a message would carry a word out of a siege.
func (s *storm) escapes(m *Message) bool {
	return s.crashes > 0 && s.doomed.Has(m.From) && !s.doomed.Has(m.To) && s.w.Correct(m.From) &&
		!s.w.config.Model.Immune.Has(m.From)
}

// drawLoss gives the odds that a crash loses each message in flight, and the
// process, if any, that gets all of them even so.
func (s *storm) drawLoss() (odds int, heir upon.ID) {
	odds, spare := s.pick(certain/2, certain, certain, certain), s.heir
	if s.doomed.Len() == 0 {
		odds, spare = s.pick(0, certain/4, certain/2, certain, certain, certain), 2*certain/3
	}
	if odds == 0 || !s.chance(spare) {
		return odds, nobody
	}
	for range 8 {
		if heir = s.anyone(); !s.w.down.Has(heir) && !s.doomed.Has(heir) {
			break
		}
	}
	return odds, heir
}
