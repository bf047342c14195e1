package explore

import (
	"slices"

	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// verify ends a depth.
func (s *Search) verify() {
	if s.verifyGuesses(); s.err == nil && (s.foreign || s.Wary) && !s.distrusted {
		s.auditMerges()
	}
	if s.err == nil && s.exact() && s.circles() {
		s.findLoops()
	}
}

func (s *Search) verifyGuesses() {
	if s.err != nil {
		return
	}
	wrong := s.verifyDrops()
	wrong = s.verifyCuts() || wrong
	if !s.circling && !s.timed && s.circles() {
		s.circling, wrong = true, true
	}
	if s.spend(len(s.steps) / 4); wrong {
		s.stop(errWiser)
	}
	s.verified = s.work
}

// verifyDrops checks that each message that was dropped does nothing in any state that follows.
// From now on the message is kept in every state from which it could yet do something.
func (s *Search) verifyDrops() (wrong bool) {
	droppers := make([][]*local, len(s.given))
	for _, st := range s.steps[1:] {
		if st.dropped {
			droppers[st.input.message.receipt] = append(droppers[st.input.message.receipt], st.from)
		}
	}
	before := map[*local][]*local{}
	for receipt, queue := range droppers {
		clear(before)
		var woken []*local
		for _, l := range queue {
			before[l] = nil
		}
		for i := 0; i < len(queue) && s.spend(1); i++ {
			l := queue[i]
			if st := s.stepOf(l, uint32(receipt)); st == nil || st.kept || !st.idle() {
				woken = append(woken, l)
				continue
			}
			for _, st := range l.taken {
				if _, seen := before[st.to]; !seen {
					queue = append(queue, st.to)
				}
				before[st.to] = append(before[st.to], l)
			}
		}
		for ; len(woken) > 0 && s.err == nil; woken = woken[1:] {
			for _, l := range before[woken[0]] {
				if st := s.stepOf(l, uint32(receipt)); !st.kept {
					st.kept, st.dropped, woken, wrong = true, false, append(woken, l), true
				}
			}
		}
	}
	return wrong
}

// verifyCuts finds the local states that can be reached with fewer messages than was thought,
// and reports whether a step that was cut off is then within the bound.
func (s *Search) verifyCuts() bool {
	for again := s.cells.cut; again; {
		again = false
		for _, l := range s.all {
			for _, st := range l.taken {
				if sent := l.sent + s.weight(st); sent < st.to.sent {
					st.to.sent, again = sent, true
				}
			}
		}
	}
	return slices.ContainsFunc(s.cells.cutSteps, func(st *step) bool { return st.from.sent+s.weight(st) <= s.bounds.Sends })
}

// circles reports whether messages could keep a run going for ever with no fault. Such a run
// repeats local states, so all its steps are on cycles of their processes, and each message
// that it receives is sent by one of them. In a synchronous model, timeouts alone may do it.
func (s *Search) circles() (found bool) {
	causes, inside := make([][]*message, len(s.messages)), make([]bool, len(s.all))
	components(len(s.all), func(v int, visit func(int)) {
		for _, st := range s.all[v].taken {
			if s.recurs(st) {
				visit(int(st.to.number))
			}
		}
	}, func(component []int) {
		mark := func(is bool) {
			for _, v := range component {
				inside[v] = is
			}
		}
		mark(true)
		defer mark(false)
		for _, v := range component {
			for _, st := range s.all[v].taken {
				if !s.recurs(st) || !inside[st.to.number] {
					continue
				} else if m := st.input.message; m != nil {
					causes[m.number] = append(causes[m.number], st.sends...)
				}
				found = found || st.input.kind == trace.Timeout
			}
		}
	})
	components(len(causes), func(v int, visit func(int)) {
		for _, m := range causes[v] {
			found = found || int(m.number) == v
			visit(int(m.number))
		}
	}, func(component []int) { found = found || len(component) > 1 })
	return found
}

// recurs reports whether a step is of a kind that a run with no more faults can make without end.
func (s *Search) recurs(st *step) bool {
	kind := st.input.kind
	return !st.input.silenced && (kind == trace.Receive || s.timed && (kind == trace.Timeout || kind == trace.Idle))
}

// auditMerges looks for state that reflection has missed, such as a global variable. Where a second
// history has led to a local state, it runs that one too, and goes on by steps known from the first.
func (s *Search) auditMerges() {
	const ahead, thorough = 8, 4096
	for i := 1; i < len(s.steps) && s.err == nil; i++ {
		for merge := s.steps[i]; merge != nil && s.err == nil; merge = merge.other {
			if merge.audited || !merge.taken && !merge.dropped || merge.to.origin == merge {
				continue
			}
			ways := len(merge.to.taken)
			if s.audits > thorough {
				ways = min(ways, 1)
			}
			for merge.audited = ways > 0; ways > 0 && s.err == nil; ways-- {
				s.audits++
				history := append(historyOf(merge.from), merge)
				for k := 0; k < ahead && merge.to == merge.from && s.audits%2 == 0; k++ {
					history = append(history, merge) // it may be counted
				}
				known := len(history)
				for l := merge.to; len(l.taken) > 0 && len(history) < known+ahead; l = history[len(history)-1].to {
					history = append(history, l.taken[s.audits%len(l.taken)])
				}
				s.audit(history, known)
			}
		}
	}
}

func (s *Search) audit(history []*step, known int) {
	differs := false
	stage := s.run(history, func(stage *scenario.Stage, i int, events []trace.Event) bool {
		differs = stage.Audit() != nil || !resembles(events, history[i]) || i >= known && s.read(history[i], events).effect != history[i].effect
		return !differs
	})
	if differs || stage == nil {
		s.distrust("a place that no module leads to, such as a global variable")
	}
}

// compare plays a state's run in a whole system. It goes otherwise if processes share memory.
func (s *Search) compare(number uint32) {
	if s.err != nil || !s.foreign && !s.Wary {
		return
	}
	r := s.routeTo(number)
	if s.err != nil {
		return
	}
	var told []trace.Event
	for _, st := range r.starts {
		told = append(told, st.effect.story.all()...)
	}
	for _, m := range r.moves {
		if told = append(told, m.fault.all()...); m.stride != nil {
			told = append(told, m.stride.effect.story.all()...)
		}
	}
	stage, err := s.replay(r)
	for _, e := range stage.Trace().Events {
		if !visible(e.Kind) && e.Kind != trace.Omit {
			continue
		}
		if len(told) == 0 || s.printer.Value(told[0]).Sum != s.printer.Value(bare(e)).Sum {
			err = errAstray
			break
		}
		told = told[1:]
	}
	if err != nil || len(told) > 0 {
		s.doubt(r, true)
	}
}
