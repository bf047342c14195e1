package sim

import (
	"slices"

	"github.com/upon/upon"
)

// march is the storm of a model in lock step. The worst that crashes can do is to keep a secret:
// one in each round, of the only process that the last one reached. So many marches go that way,
// and the others crash whoever has most to say, at a pace of their own.
func (s *storm) march() {
	w, model, n := s.w, s.w.config.Model, s.w.config.N
	most := model.Crashes.Of(n) - w.faulty()
	s.crashes = s.pick(most, most, most, s.r.IntN(most+1))
	secretive, pace := s.chance(certain/3), s.pick(certain/8, certain/4, certain/2, certain/2, certain)
	orators := s.chance(certain / 2) // only those who send to several at once
	if model.Links == FairLossLinks || model.Omissions {
		s.loss = s.pick(0, certain/16, certain/4, certain/2, 7*certain/8)
	}
	if s.chance(certain / 8) {
		s.crash(s.anyone()) // with its input made, and no word said
	}
	heir, first := nobody, 1+s.pick(0, 0, 0, 1, s.r.IntN(2*n))
	for w.err == nil && w.Stepping() && w.round < 2*QuietRounds(n) && (s.crashes > 0 || s.loss > 0 || w.faulty() > 0 && s.book != nil) {
		w.endRound()
		if !w.Stepping() {
			return
		}
		start := len(w.events)
		if w.beginRound(); w.round >= first && secretive {
			heir = s.silence(heir, orators)
		}
		for i := 0; w.round >= first && !secretive && s.chance(pace>>i); i++ {
			if victim := s.speaker(); !orators || len(s.hearers(victim)) > 1 {
				s.cutOff(victim, nobody)
			}
		}
		if s.book != nil {
			s.lieInRound(start)
		}
		for m := range w.network.from(0) {
			if s.loss > 0 && w.lossy(m) && s.chance(s.loss) {
				w.lose(m, false)
			}
		}
	}
}

// speaker draws the sender of a message in flight, or now and then anybody.
func (s *storm) speaker() upon.ID {
	net := &s.w.network
	for tries := 4; tries > 0 && net.head < len(net.flight) && s.chance(7*certain/8); tries-- {
		if m := &net.flight[net.head+s.r.IntN(len(net.flight)-net.head)]; m.Number != 0 && !s.w.down.Has(m.From) {
			return m.From
		}
	}
	return s.anyone()
}

func (s *storm) hearers(speaker upon.ID) (all []upon.ID) {
	for m := range s.w.network.from(0) {
		if m.From == speaker {
			all = append(all, m.To)
		}
	}
	return all
}

// silence crashes the keeper of the secret as soon as it speaks, and gives the next.
func (s *storm) silence(keeper upon.ID, orators bool) upon.ID {
	chosen := keeper != nobody
	if !chosen {
		keeper = s.speaker()
	}
	hearers := s.hearers(keeper)
	if orators && len(hearers) == 1 {
		hearers = nil
	}
	if len(hearers) == 0 && (orators && chosen || !orators && s.chance(certain/2)) {
		return keeper
	} else if len(hearers) == 0 {
		return nobody
	}
	heir := hearers[s.r.IntN(len(hearers))]
	if s.chance(certain / 3) {
		heir = slices.Min(hearers) // who is likely to lead next
	}
	if chosen && s.crashes == 1 && s.chance(certain/2) {
		heir = keeper // the secret dies with it
	}
	s.cutOff(keeper, heir)
	return heir
}

// cutOff crashes a process, which reaches its heir alone or, if it has none, any of the others.
func (s *storm) cutOff(victim, heir upon.ID) {
	w := s.w
	if s.crashes <= 0 || !w.Correct(victim) {
		return
	}
	if w.config.Model.Omissions && s.chance(certain/2) && w.Omit(victim) == nil {
		s.crashes--
		return
	}
	if w.Crash(victim) != nil {
		return
	}
	s.crashes--
	odds := certain
	if heir == nobody {
		odds = s.pick(certain/4, certain/2, certain/2, 3*certain/4, certain)
	}
	s.loseLastWords(victim, odds, heir)
}
