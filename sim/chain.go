package sim

import "github.com/upon/upon"

// chain is the storm behind the bound of f+1 rounds. A process crashes having told only one
// other, which crashes having passed that on to only one more, and so on. The rest are kept in
// step, so that each crash costs them one round.
func (s *storm) chain() {
	w := s.w
	for s.made < s.Requests {
		s.request()
	}
	victim, since := s.anyone(), s.pick(0, 0, 0, w.Sent())
	most := w.config.Model.Crashes.Of(w.config.N)
	for left := s.pick(most, most, most-1); left > 0 && w.err == nil; left-- {
		s.isolate(victim, since)
		heir := s.anyone()
		for w.down.Has(heir) || heir == victim {
			heir = s.anyone()
		}
		if w.Crash(victim) != nil {
			return
		}
		since = w.Sent()
		for number := since; number >= w.network.base+w.network.head; number-- {
			if m := w.network.get(number); m != nil && m.From == victim && (m.To != heir || w.last.indicated && left == 1) {
				w.lose(m, false)
			}
		}
		s.bringAll(func(m *Message) bool { return m.From == victim })
		for s.announce(victim); len(s.notices) > 0; {
			s.notifyOne()
		}
		victim = heir
	}
}

// isolate lets the run go on until a process sends, and then lets the others go as far as they
// can without those messages.
func (s *storm) isolate(victim upon.ID, since int) {
	w, spoke := s.w, false
	lastWord := func(m *Message) bool { return m.From == victim && m.Number > since }
	s.bringAll(func(*Message) bool {
		for m := range w.network.from(since) {
			spoke = spoke || lastWord(m)
		}
		return !spoke
	})
	s.bringAll(func(m *Message) bool { return !lastWord(m) && m.To != victim })
}

// bringAll brings the messages that pass a test, oldest first, with those that they cause.
func (s *storm) bringAll(wanted func(*Message) bool) {
	w, n := s.w, s.w.config.N
	last := w.Sent() + 4*n*n
	for m := range w.network.from(0) {
		if m.Number > last || w.err != nil {
			return
		}
		if wanted(m) {
			_ = w.Receive(m.Number) // FIFO links may refuse
		}
	}
}
