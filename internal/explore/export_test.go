package explore

import "github.com/upon/upon/check/spec"

// Histories shows those of the states, which must have been kept, and those of the runs that have ended.
func (s *Search) Histories(reached, ended func(*spec.History)) {
	seen := map[uint32]bool{}
	for _, batches := range s.depths {
		for _, b := range batches {
			for i := s.N; i < len(b.states); i += s.N + 1 {
				if world := b.states[i]; !seen[world] {
					seen[world] = true
					reached(s.historyAt(s.worlds.table[world].monitor))
				}
			}
		}
	}
	for _, m := range s.ends {
		ended(s.historyAt(m))
	}
}

// RouteAfterStop ends the search, and then asks for the way to each state.
func (s *Search) RouteAfterStop() {
	s.stop(ErrFound)
	for number := range s.trail.len {
		s.routeTo(number)
	}
}
