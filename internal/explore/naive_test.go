package explore_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// problem is what both explorers are given.
type problem struct {
	stack *scenario.Stack
	n     int
	calls []spec.Call
	explore.Bounds
}

// lies are those of the real search.
func (p problem) lies() []any {
	if !p.stack.Model.Lies {
		return nil
	}
	s := explore.New(searchConfig(p, false))
	_, _ = s.Usual()
	return s.Lies
}

// findings are what an explorer has seen.
type findings struct {
	histories map[string]bool // of all runs
	ends      map[string]bool // of those that are over
	violated  map[string]bool // by code
	cut       bool            // some run went past the bound on messages
}

func newFindings() findings {
	return findings{map[string]bool{}, map[string]bool{}, map[string]bool{}, false}
}

// worded gives a history as each process has seen it, or with the order of all its events.
func worded(h *spec.History, ordered bool) string {
	seen := make([]string, h.N())
	for _, e := range h.Events {
		at := e.At
		if ordered {
			at = 0
		}
		seen[at] += fmt.Sprint(e.At, " ", e.Verb, " ", e.Peer, e.Args, e.Value, "; ")
	}
	return fmt.Sprint(strings.Join(seen, "| "), h.Up)
}

// naive tries every move that the simulator allows, and plays each run from its start. It has
// no table, merges nothing and puts nothing off.
type naive struct {
	problem
	findings
	ordered bool
	menu    []any
	stage   scenario.Stage
	left    int // runs; negative once there have been too many
}

type option struct {
	cost int
	do   func(*scenario.Stage) error
	at   upon.ID
	kind trace.Kind // Request or Recover, if it changes what the process has yet to ask
	// choice says that it is a step of a process, whose outputs a crash may lose.
	choice bool
}

type position struct {
	path    []option
	draws   [][]int
	pending [][]spec.Call
	faults  int
}

const undecided = 8 // draws of each process that are forced to zero, so that they show in the trace

// exploreNaively reports whether it could try all the runs.
func exploreNaively(p problem, ordered bool, mostRuns int) (findings, bool) {
	x := &naive{problem: p, findings: newFindings(), ordered: ordered, menu: p.lies(), left: mostRuns}
	start := position{draws: make([][]int, p.n), pending: make([][]spec.Call, p.n)}
	for _, call := range p.calls {
		if call.When == nil {
			start.pending[call.At] = append(start.pending[call.At], call)
		}
	}
	x.visit(start)
	return x.findings, x.left >= 0
}

func (x *naive) play(at position) bool {
	forced := make([][]int, x.n)
	for p := range forced {
		forced[p] = slices.Concat(at.draws[p], make([]int, undecided))
	}
	_ = x.stage.Open(x.stack, sim.Config{N: x.n, Forced: forced})
	for _, call := range x.calls {
		if call.When != nil {
			_ = x.stage.Make(call)
		}
	}
	return !slices.ContainsFunc(at.path, func(o option) bool { return o.do(&x.stage) != nil })
}

func (x *naive) visit(at position) {
	const mostDraws = 4 // of one process; a loop that draws until it is lucky has no end
	if x.left--; x.left < 0 || !x.play(at) {
		return
	}
	spent, draws := make([]int, x.n), make([]int, x.n)
	for _, e := range x.stage.Trace().Events {
		switch {
		case e.Kind == trace.Send, e.Kind == trace.Timeout && x.stack.Model.MaxDelay > 0:
			spent[e.At]++
		case e.Kind == trace.Draw && draws[e.At] == len(at.draws[e.At]):
			if draws[e.At] == mostDraws && x.Sends == unbounded {
				x.left = -1
			}
			faces := e.Message
			if faces > 1<<16 { // it is an identifier
				faces = 1
			}
			for face := 0; face < faces && draws[e.At] < mostDraws; face++ {
				thrown := at
				thrown.draws = slices.Clone(at.draws)
				thrown.draws[e.At] = append(slices.Clone(at.draws[e.At]), face)
				x.visit(thrown)
			}
			return
		case e.Kind == trace.Draw:
			draws[e.At]++
		}
	}
	if slices.Max(spent) > x.Sends {
		x.cut = true
		return
	}
	options := x.options(at)
	x.note(at)
	for _, o := range options {
		next := position{append(slices.Clip(at.path), o), at.draws, slices.Clone(at.pending), at.faults + o.cost}
		if o.kind == trace.Request {
			next.pending[o.at] = next.pending[o.at][1:]
		} else if o.kind == trace.Recover && x.stack.Recovered != nil {
			next.pending[o.at] = explore.AfterRecovery(x.stack, o.at)
		}
		if next.faults <= x.Depth {
			x.visit(next)
		}
	}
}

func (x *naive) asks(calls []spec.Call) bool {
	return len(calls) > 0 && x.stage.Refusal(calls[0]) == ""
}

func (x *naive) note(at position) {
	before, over := x.stage.Trace(), !x.stage.Ticking()
	for m := range x.stage.InFlight() {
		over = over && x.stage.Down(m.To)
	}
	h := &spec.History{}
	h.Read(before)
	over = over && x.stage.Settle() == nil && len(x.stage.Trace().Events) == len(before.Events)+2
	for p, calls := range at.pending {
		over = over && (!x.asks(calls) || x.stage.Down(upon.ID(p)))
	}
	if x.histories[worded(h, x.ordered)] = true; over {
		x.ends[worded(h, x.ordered)] = true
	}
	for _, p := range x.stack.Properties {
		if (over || !p.Liveness) && p.Judge(h) != nil {
			x.violated[p.Code] = true
		}
	}
}

func (x *naive) options(at position) (all []option) {
	stage, model := &x.stage, x.stack.Model
	timed, soonest, urgent := model.MaxDelay > 0, stage.NextTimeout()-stage.Now(), false
	idle := !stage.Ticking()
	step := func(p upon.ID, cost int, kind trace.Kind, do func(*scenario.Stage) error) {
		all = append(all, option{cost, do, p, kind, true})
		if alarm, running := stage.Alarm(p); running && alarm > 0 && !timed && kind != trace.Timeout {
			all = append(all, option{cost, both(func(s *scenario.Stage) error { return s.Idle(p, alarm) }, do), p, kind, true})
		}
	}
	for p := range upon.ID(x.n) {
		begun := slices.ContainsFunc(at.path, func(o option) bool { return o.choice })
		if model.Lies && !begun {
			all = append(all, option{cost: 1, do: func(s *scenario.Stage) error { return s.Turn(p) }})
		}
	}
	for p, calls := range at.pending {
		if x.stack.Inputs != nil && len(calls) > 0 && !stage.Down(upon.ID(p)) {
			step(upon.ID(p), 0, trace.Request, func(s *scenario.Stage) error { return s.Make(calls[0]) })
			return all
		}
	}
	for m := range stage.InFlight() {
		if stage.Down(m.To) {
			continue
		}
		receive, lossy := func(s *scenario.Stage) error { return s.Receive(m.Number) }, model.Links == sim.FairLossLinks
		step(m.To, 0, 0, receive)
		if lossy {
			step(m.To, 1, 0, both(func(s *scenario.Stage) error { return s.Duplicate(m.Number) }, receive))
		}
		if owed := stage.Correct(m.From) && stage.Correct(m.To); !owed || lossy || model.Recovery {
			all = append(all, option{cost: count(owed && lossy), do: func(s *scenario.Stage) error { return s.Lose(m.Number) }})
		}
		left := m.Sent + model.MaxDelay - stage.Now()
		soonest, urgent, idle = min(soonest, left), urgent || left == 0, false
	}
	first := upon.ID(0)
	for !stage.Correct(first) {
		first++
	}
	if timed && soonest > 0 && !idle {
		all = append(all, option{do: func(s *scenario.Stage) error { return s.Idle(first, soonest) }})
	}
	for p := range upon.ID(x.n) {
		if stage.Down(p) {
			continue
		}
		if calls := at.pending[p]; x.asks(calls) {
			step(p, 0, trace.Request, func(s *scenario.Stage) error { return s.Make(calls[0]) })
		}
		if alarm, running := stage.Alarm(p); running && (!timed || alarm == 0 && !urgent) {
			step(p, count(!timed), trace.Timeout, func(s *scenario.Stage) error { return s.Timeout(p) })
		}
		x.notices(p, first, step)
		if !model.Lies {
			all = append(all, x.failures(p, at)...)
		}
		for liar := range upon.ID(x.n) {
			for i := 0; i < len(x.menu) && stage.Down(liar); i++ {
				step(p, 1, 0, func(s *scenario.Stage) error { return s.Forge(liar, upon.GroupOf(p), x.menu[i]) })
			}
		}
	}
	return all
}

func (x *naive) notices(p, first upon.ID, step func(upon.ID, int, trace.Kind, func(*scenario.Stage) error)) {
	_, told := x.stage.Inside(p)
	for q := range upon.ID(x.n) {
		down := x.stage.Down(q)
		if told.Classes&sim.Perfect != 0 && down {
			step(p, 0, 0, func(s *scenario.Stage) error { return s.Detect(p, q) })
		}
		if told.Classes&sim.Omega != 0 {
			step(p, count(q != first && (q > first || told.Leader >= 0)), 0, func(s *scenario.Stage) error { return s.Trust(p, q) })
		}
		if told.Suspected.Has(q) {
			step(p, count(down), 0, func(s *scenario.Stage) error { return s.Restore(p, q) })
		} else if told.Classes.Suspects() {
			step(p, count(!down), 0, func(s *scenario.Stage) error { return s.Suspect(p, q, false) })
			if !down {
				step(p, 1, 0, func(s *scenario.Stage) error { return s.Suspect(p, q, true) })
			}
		}
	}
}

func (x *naive) failures(p upon.ID, at position) (all []option) {
	model, faulty := x.stack.Model, 0
	for q := range upon.ID(x.n) {
		faulty += count(!x.stage.Correct(q))
	}
	crash := func(s *scenario.Stage) error { return s.Crash(p) }
	if faulty < model.Crashes.Of(x.n) || !x.stage.Correct(p) {
		all = append(all, option{cost: 1, do: crash})
	}
	if model.Omissions && x.stage.Correct(p) {
		all = append(all, option{cost: 1, do: func(s *scenario.Stage) error { return s.Omit(p) }})
	}
	for _, back := range []func(*scenario.Stage) error{
		func(s *scenario.Stage) error { return s.Recover(p) }, func(s *scenario.Stage) error { return s.RecoverBlank(p) },
	}[:count(model.Recovery)+count(model.Amnesia)] {
		all = append(all, option{cost: 1, do: both(crash, back), at: p, kind: trace.Recover})
		if n := len(at.path); n > 0 && at.path[n-1].choice && at.path[n-1].at == p {
			events := x.stage.Trace().Events
			shown := slices.ContainsFunc(events, func(e trace.Event) bool {
				return (e.Kind == trace.Indicate || e.Kind == trace.Send && model.Links == sim.FairLossLinks) && e.Step == events[len(events)-1].Step
			})
			silently := func(s *scenario.Stage) error { return s.CrashSilently(p) }
			if shown || x.Sends == unbounded { // or it would only take messages off the count
				all = append(all, option{cost: 1 - count(shown)*at.path[n-1].cost, do: both(silently, back), at: p, kind: trace.Recover})
			}
		}
	}
	return all
}

func both(first, second func(*scenario.Stage) error) func(*scenario.Stage) error {
	return func(s *scenario.Stage) error {
		if err := first(s); err != nil {
			return err
		}
		return second(s)
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
