package explore

import (
	"math/bits"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

// end judges liveness in each way that a run can come to rest from a state, at the cost of so
// many more faults. With no timer running, the run has really ended. Otherwise the simulator
// settles it from there, as it does a random run.
func (s *Search) end(from state, number uint32, faults int) {
	w := s.worlds.table[from[s.N]]
	var chosen [MaxProcesses]*stride
	var choose func(at, faults int)
	choose = func(at, faults int) {
		switch {
		case at == s.N && faults == 0:
			s.judgeRest(&w, from[s.N], number, chosen[:s.N])
		case at == s.N:
		case from[at] == crashed:
			choose(at+1, faults)
		default:
			for cost, lv := range s.cells.table[from[at]].levels[:faults+1] {
				for i := 0; i < len(lv.rests) && s.spend(1); i++ {
					chosen[at] = &lv.rests[i]
					choose(at+1, faults-cost)
				}
			}
		}
	}
	choose(0, faults)
}

func (s *Search) judgeRest(w *world, id, number uint32, rests []*stride) {
	var room [MaxProcesses]*local
	all, key, ticking := room[:0], mix(uint64(id)), false
	for _, r := range rests {
		if r != nil {
			l := s.cells.table[r.next].local
			all, key, ticking = append(all, l), mix(key+uint64(l.number)*golden), ticking || l.alarm >= 0
		}
	}
	if !truthful(w, all) || s.ended[key] {
		return
	}
	if s.ended[key] = true; !ticking && s.Ends {
		s.ends = append(s.ends, w.monitor)
	}
	if w.missing || ticking && s.Stack.Repeats() {
		r := s.routeTo(number)
		for at, rest := range rests {
			if rest != nil {
				r.moves = append(r.moves, move{at: upon.ID(at), stride: rest})
			}
		}
		r.ending, r.standing = loses, standing(all, w)
		s.doubt(r, !ticking)
	}
}

// truthful reports whether the oracles of the living may keep for ever to what they now say.
func truthful(w *world, living []*local) bool {
	var classes sim.Class
	var suspected, witnessed, leaders mask
	for _, l := range living {
		if classes, suspected = classes|l.view.classes, suspected|l.view.suspected; w.correct.has(l.at) {
			witnessed |= l.view.suspected
		}
		if l.view.classes&sim.Omega != 0 {
			leaders |= only(upon.ID(l.view.leader)) // a process at rest has one
		}
	}
	return bits.OnesCount16(uint16(leaders)) <= 1 && (!classes.Suspects() || w.down&^witnessed == 0 && w.correct&^suspected&^w.tainted != 0)
}

// standing gives, by process, the false suspicions that it ends with.
func standing(living []*local, w *world) (suspected [MaxProcesses]mask) {
	for _, l := range living {
		suspected[l.at] = l.view.suspected &^ w.down
	}
	return suspected
}

// runOn lets a few of the runs that the bound on messages has cut go on by themselves. They
// prove nothing, but an algorithm that never gets anywhere must not pass for want of an end.
func (s *Search) runOn(from state, number uint32) {
	const first = 16
	if s.worlds.table[from[s.N]].missing && !s.endless {
		if s.cutRuns++; s.cutRuns <= first || bits.OnesCount(uint(s.cutRuns)) <= 2 {
			r := s.routeTo(number)
			r.ending, r.cut = settles, true
			for _, id := range from[:s.N] {
				if id != crashed {
					r.requests = slices.Concat(r.requests, s.cells.table[id].local.pending)
				}
			}
			s.doubt(r, false)
		}
	}
}
