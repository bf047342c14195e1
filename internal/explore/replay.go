package explore

import (
	"cmp"
	"errors"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/forge"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// route is a run, as the tables have it.
type route struct {
	starts   []*step
	moves    []move
	ending   ending
	cut      bool               // by the bound on messages
	round    []move             // that repeats
	requests []spec.Call        // that are made before it settles
	standing [MaxProcesses]mask // the false suspicions that are for good
}

// ending is how a run goes on after its moves.
type ending uint8

const (
	stops ending = iota
	settles
	loses // all that it can, and then settles
	repeats
)

var errAstray = errors.New("the run has left the route")

// doubt has a run judged that may go wrong, or is sure to if the tables are right.
func (s *Search) doubt(r route, sure bool) {
	if s.err != nil {
		return
	}
	stage, err := s.replay(r)
	switch {
	case s.Judge(stage, r.cut):
		s.stop(ErrFound)
	case r.cut && errors.Is(err, sim.ErrBudget):
		s.endless = true
	case sure || err != nil:
		s.verifyGuesses()
		s.suspect()
	}
}

// suspect is for a whole run that has gone otherwise than the tables say.
func (s *Search) suspect() {
	if s.err == nil && !s.distrusted && s.foreign {
		s.distrust("a place that no module leads to, such as a global variable")
	} else if s.err == nil {
		s.blame(nil)
	}
}

func (s *Search) simulation() sim.Config {
	budget, step := scenario.Limits(s.N, len(s.Calls))
	return sim.Config{Model: s.Stack.Model, N: s.N, Names: s.names, Budget: budget, StepLimit: step}
}

func (s *Search) cue(stage *scenario.Stage) {
	for _, call := range s.Calls {
		if call.When != nil {
			_ = stage.Make(call) // Usual has shown that it fits
		}
	}
}

// Usual gives the most that a process sends if nothing fails and each message arrives in its
// turn. Timers fire only in a synchronous model, for a few rounds.
func (s *Search) Usual() (most int, err error) {
	const rounds, mostHops = 4, 64
	if s.Stack.Model.Lies {
		s.learnLies()
	}
	_, err = s.Run(func(stage *scenario.Stage, start func(sim.Config)) error {
		start(s.simulation())
		agenda := stage.Agenda(s.Calls)
		ask := func() {
			for agenda.Ready() {
				agenda.Make()
			}
		}
		ask()
		for at := range upon.ID(s.N) {
			_ = stage.Trust(at, 0) // refused if there is no Ω
		}
		for m := range stage.InFlight() {
			if m.Number > mostHops*s.N*s.N*(len(s.Calls)+1) || stage.Receive(m.Number) != nil {
				break
			}
			ask()
		}
		if _, longest := stage.TimerRange(); s.timed {
			_ = stage.Wait(rounds * max(longest, s.Stack.Model.MaxDelay))
		}
		sent := make([]int, s.N)
		for _, e := range stage.Trace().Events {
			if e.Kind == trace.Send || e.Kind == trace.Timeout {
				sent[e.At]++
			}
		}
		most = max(s.N, slices.Max(sent))
		return agenda.Err
	}, false)
	return most, err
}

// learnLies lists what a liar may say: each message of a run without faults, with any words and bools in it.
func (s *Search) learnLies() {
	const mostOfOne = 64
	for _, p := range s.rehearse(s.Calls).phrases {
		variations, ok := forge.Variations([]any{p.Value}, s.Stack.Words(s.Calls), mostOfOne)
		if !ok {
			variations = []any{p.Value}
		}
		for _, lie := range variations {
			if !slices.ContainsFunc(s.Lies, func(other any) bool { return value.Equal(lie, other) }) {
				s.Lies = append(s.Lies, lie)
			}
		}
	}
}

// rehearsal is what a run without faults has shown.
type rehearsal struct {
	phrases []sim.Phrase
	rounds  int
	shown   int  // the last round with an indication
	cut     bool // it was too long
	halts   bool
}

func (s *Search) rehearse(calls []spec.Call) (r rehearsal) {
	const longest = 300_000
	_, _ = s.Run(func(stage *scenario.Stage, start func(sim.Config)) error {
		config := s.simulation()
		config.Trusting = !config.Model.Lies // only liars look into the messages
		config.Budget = min(config.Budget, longest)
		start(config)
		r.phrases = stage.Rehearse(calls)
		r.cut = errors.Is(stage.Err(), sim.ErrBudget)
		r.rounds, _ = stage.Round()
		r.halts = !stage.Stepping()
		for _, e := range stage.History().Events {
			if !r.cut {
				r.shown = max(r.shown, e.Round)
			}
		}
		return nil
	}, false) // the job gives no error
	return r
}

// replay makes a route's moves in a whole system, by the simulator's own rules and with no table.
func (s *Search) replay(r route) (*scenario.Stage, error) {
	config := s.simulation()
	config.Forced = make([][]int, s.N)
	for _, st := range r.starts {
		config.Forced[st.from.at] = slices.Clone(st.draws)
	}
	var last [MaxProcesses][MaxProcesses]*stride // at which one process suspects another
	for _, m := range r.moves {
		for t := m.stride; t != nil && t.first != nil; t = t.then {
			if st := t.first.step; st != nil {
				if config.Forced[m.at] = append(config.Forced[m.at], st.draws...); st.input.kind == trace.Suspect {
					last[m.at][st.input.peer] = t
				}
			}
		}
	}
	stage, err := s.Run(func(stage *scenario.Stage, start func(sim.Config)) error {
		start(config)
		s.cue(stage)
		p := player{s, stage, nil}
		for i, m := range r.moves {
			p.move(m, func(t *stride, q upon.ID) bool {
				return r.standing[m.at].has(q) && last[m.at][q] == t && !slices.ContainsFunc(r.moves[i+1:], func(m move) bool { return m.has(t) })
			})
		}
		p.finish(r)
		return cmp.Or(stage.Audit(), p.err)
	}, false)
	s.spend(50 + 4*len(r.moves) + stage.Spent())
	return stage, err
}

func (m *move) has(part *stride) bool {
	t := m.stride
	for t != nil && t != part {
		t = t.then
	}
	return t != nil
}

// player makes moves until one fails.
type player struct {
	*Search
	stage *scenario.Stage
	err   error
}

func (p *player) try(move func() error) {
	if p.err == nil {
		p.err = move()
	}
}

func (p *player) finish(r route) {
	stage := p.stage
	switch r.ending {
	case stops:
		return
	case repeats:
		round := func() {
			for _, m := range r.round {
				p.move(m, nil)
			}
		}
		// The messages that the search has dropped repeat too, once those from before have arrived.
		for start := stage.Now(); p.err == nil && p.timed && stage.Now()-start <= p.Stack.Model.MaxDelay; {
			round()
		}
		p.try(stage.Loop)
		round()
		p.try(stage.Repeat)
		return
	case loses:
		for _, m := range slices.Backward(slices.Collect(stage.InFlight())) {
			_ = stage.Lose(m.Number) // refused for one that must arrive, and then does nothing
		}
	}
	stage.Awaited, stage.Patience = p.Properties, sim.Hasty
	p.try(func() error { return stage.Agenda(r.requests).Finish(sim.Calm{}) })
}

func (p *player) move(m move, forGood func(*stride, upon.ID) bool) {
	switch stage := p.stage; {
	case m.wait > 0:
		p.try(func() error { return stage.Idle(m.at, m.wait) })
	case m.fault != nil && m.fault.fault == trace.Omit:
		p.try(func() error { return stage.Omit(m.at) })
	case m.fault != nil && p.Stack.Model.Lies:
		p.try(func() error { return stage.Turn(m.at) })
	case m.fault != nil:
		p.try(func() error { return stage.Crash(m.at) })
	}
	for t := m.stride; t != nil && t.first != nil; t = t.then {
		st := t.first.step
		if st == nil {
			p.try(func() error { return p.lose(t.first.message, false) })
			continue
		}
		if st.late {
			p.try(func() error { return p.stage.Idle(m.at, st.from.alarm) })
		}
		p.try(func() error { return p.step(t.first, st.input.kind == trace.Suspect && forGood(t, st.input.peer)) })
		if st.input.silenced {
			p.try(func() error { return p.stage.CrashSilently(m.at) })
		}
		if st.input.restarts() {
			for _, lost := range slices.Backward(m.lost) {
				p.try(func() error { return p.lose(lost, true) })
			}
			p.try(func() error { return bringBack(p.stage, m.at, st.input.blank) })
		}
	}
}

func (p *player) step(e *edge, forGood bool) error {
	switch stage, at, in := p.stage, e.step.from.at, e.step.input; in.kind {
	case trace.Receive:
		if e.message == nil {
			return stage.Forge(in.peer, upon.GroupOf(at), in.message.value)
		}
		return p.receive(e.message, e.copies)
	case trace.Request:
		return stage.Make(e.step.from.pending[0])
	case trace.Timeout:
		return stage.Timeout(at)
	case trace.Detect:
		return stage.Detect(at, in.peer)
	case trace.Suspect:
		return stage.Suspect(at, in.peer, forGood)
	case trace.Restore:
		return stage.Restore(at, in.peer)
	case trace.Trust:
		return stage.Trust(at, in.peer)
	default:
		return stage.Crash(at)
	}
}

func (p *player) is(wanted *message, m sim.Message) bool {
	return (!p.timed || m.Sent+p.Stack.Model.MaxDelay-p.stage.Now() == wanted.left) && p.printer.Message(m.Value) == wanted.sum
}

// receive first brings what is ahead on a FIFO link, which the search has dropped as idle.
func (p *player) receive(wanted *message, copies bool) (err error) {
	for m := range p.stage.Between(wanted.from, wanted.to) {
		switch found := p.is(wanted, m); {
		case found && copies:
			err = p.stage.Duplicate(m.Number)
			fallthrough
		case found:
			return cmp.Or(err, p.stage.Receive(m.Number))
		case p.fifo:
			err = cmp.Or(err, p.stage.Receive(m.Number))
		}
	}
	return errAstray
}

// lose takes with it what is behind on a FIFO link, unless that need not go first.
func (p *player) lose(wanted *message, newest bool) error {
	all := slices.Collect(p.stage.Between(wanted.from, wanted.to))
	at := -1
	for i, m := range all {
		if (at < 0 || newest) && p.is(wanted, m) {
			at = i
		}
	}
	if at < 0 {
		return errAstray
	} else if p.stage.Lose(all[at].Number) == nil {
		return nil
	}
	var err error
	for _, m := range slices.Backward(all[at:]) {
		err = cmp.Or(err, p.stage.Lose(m.Number))
	}
	return err
}
