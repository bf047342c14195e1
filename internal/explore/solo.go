package explore

import (
	"reflect"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// outcome is what one run of a step has shown.
type outcome struct {
	sends        []*message
	effect       *effect
	draws, faces []int // of each die
	clocked      bool  // it could have gone otherwise a little later

	fingerprint.Reading
	view  view
	asks  bool
	alarm time.Duration
}

// likeness is what steps have in common that are likely to run the same code.
type likeness struct {
	kind         trace.Kind
	message      reflect.Type
	sends, shown int
}

// observe runs a step and, if the code is not the library's, runs it again to see that it repeats.
// A range over a Go map of two entries takes the second first only one time in eight. So a step
// that may have made one is run very often, and so are the first few of any sort.
func (s *Search) observe(st *step) outcome {
	const mostRepeats = 80 // all miss that with a chance of 1 in 40,000
	history := append(historyOf(st.from), st)
	o := s.play(history)
	if s.err != nil || o.effect.breaks || !s.foreign && !s.Wary {
		return o
	}
	sort := likeness{kind: st.input.kind, sends: len(o.sends), shown: len(o.effect.story.all())}
	if m := st.input.message; m != nil {
		sort.message = reflect.TypeOf(m.value)
	}
	s.repeated[sort]++
	repeats := max(1, mostRepeats/2/s.repeated[sort])
	if (o.Maps || st.from.maps) && s.printer.MayRange() {
		repeats, s.someMaps = mostRepeats, true
	}
	for range repeats {
		switch again := s.play(history); {
		case s.err != nil:
			return o
		case again.effect != o.effect || again.alarm != o.alarm || !slices.Equal(again.faces, o.faces):
			s.blame(st)
		case again.Sum != o.Sum && again.Hidden == "" && o.Hidden == "" && !s.distrusted:
			s.distrust("a variable that differs between two runs of the same steps")
		}
	}
	return o
}

// distrust has the search start again, and tell all local states apart by their histories.
func (s *Search) distrust(why string) {
	s.distrusted, s.stale, s.hidden = true, true, why
	s.stop(errWiser)
}

// blame ends the search for a step that has gone two ways, or for no step in particular.
func (s *Search) blame(st *step) {
	at, u := upon.ID(0), &Unrepeatable{}
	if st != nil {
		at, u.Step = st.from.at, s.names.Say(s.cause(st))
	}
	if stage := s.run([]*step{{from: &local{at: at}}}, nil); stage != nil {
		for _, m := range stage.Modules(at) {
			if t := reflect.TypeOf(m.State()); t == nil || t.Kind() != reflect.Pointer || !source.Ours(t.Elem().PkgPath()) {
				u.Modules = append(u.Modules, m.Name())
			}
		}
	}
	s.stop(u)
}

func historyOf(l *local) (history []*step) {
	for ; l.origin != nil; l = l.origin.from {
		history = append(history, l.origin)
	}
	slices.Reverse(history)
	return history
}

// cause gives the event with which a step begins.
func (s *Search) cause(st *step) trace.Event {
	e := trace.Event{Kind: st.input.kind, At: st.from.at, Peer: st.input.peer}
	switch e.Kind {
	case trace.Receive:
		e.Value = st.input.message.value
	case trace.Request:
		call := st.call()
		e.Name, e.Peer, e.Value = s.Stack.Form(call.Verb), call.Peer, trace.Args(call.Args)
	case trace.Round:
		receipts := make([]sim.Message, 0, s.N)
		for h := st.input.heard; h != nil; h = h.before {
			receipts = append(receipts, sim.Message{From: h.last.from, Value: h.last.value})
		}
		slices.Reverse(receipts)
		e.Message, e.Value = int(st.from.view.round), receipts
		s.spend(len(receipts))
	case trace.Timeout:
		e.Name, e.Value = "a module", st.from.alarm
	}
	return e
}

// watchedSteps is how many steps in lock step show that the library's own code changes no message.
const watchedSteps = 2000

// run makes the steps of one process on a fresh stage. It shows the events of each to see,
// which reports whether to go on.
func (s *Search) run(history []*step, see func(stage *scenario.Stage, i int, events []trace.Event) bool) *scenario.Stage {
	at := history[0].from.at
	s.spend(12 + len(history))
	stage, _ := s.Run(func(stage *scenario.Stage, start func(sim.Config)) error {
		config := s.simulation()
		config.Solo, config.Forced = &at, make([][]int, at+1)
		config.Trusting = config.Model.LockStep && !s.foreign && !s.Wary && len(s.steps) > watchedSteps
		if last := history[len(history)-1]; last.input != nil { // each step has identifiers of its own
			config.Seed = uint64(last.from.number)<<32 | uint64(s.inputs[*last.input])
		}
		for _, st := range history {
			config.Forced[at] = append(config.Forced[at], st.draws...)
		}
		start(config)
		s.cue(stage)
		for i, before := 0, 0; i < len(history) && see != nil; i++ {
			if i > 0 {
				s.feed(stage, history[i])
			}
			events := stage.Trace().Events
			if !see(stage, i, events[min(before, len(events)):]) {
				break
			}
			before = len(events)
		}
		return nil
	}, true) // the stage keeps any error
	return stage
}

// feed leaves it to the stage to keep a breach.
func (s *Search) feed(stage *scenario.Stage, st *step) {
	at, in := st.from.at, st.input
	if st.late {
		_ = stage.Idle(at, st.from.alarm)
	}
	crash := trace.Event{Kind: trace.Crash, At: at}
	switch in.kind {
	case trace.Request:
		_ = stage.Make(st.call())
	case trace.Idle:
		_ = stage.Idle(at, in.wait)
	case trace.Recover:
	default:
		_ = stage.Feed(s.cause(st))
	}
	if in.silenced {
		crash.Name = trace.Silently
	}
	if in.restarts() && stage.Feed(crash) == nil {
		_ = bringBack(stage, at, in.blank)
	}
}

func bringBack(stage *scenario.Stage, at upon.ID, blank bool) error {
	if blank {
		return stage.RecoverBlank(at)
	}
	return stage.Recover(at)
}

// play runs a history, and looks at its last step and at the state after it.
func (s *Search) play(history []*step) (o outcome) {
	last, oldest := history[len(history)-1], 0
	var astray *step
	stage := s.run(history, func(stage *scenario.Stage, i int, events []trace.Event) bool {
		switch {
		case history[i] == last:
			o = s.read(last, events)
		case stage.Err() != nil || !resembles(events, history[i]):
			astray = history[i]
		case i == len(history)-2:
			inside, _ := stage.Inside(last.from.at)
			_, oldest = serials(inside.Host)
		}
		return astray == nil
	})
	if astray != nil {
		s.blame(astray)
	}
	if stage == nil || s.err != nil || stage.Audit() != nil {
		o.effect = s.effectOf(nil, nil, effectKind{breaks: true})
		return o
	}
	inside, told := stage.Inside(last.from.at)
	first, newest := serials(inside.Host)
	if inside.Host.ReadsClock() {
		s.heed(fingerprint.Clock)
	} else if first != newest {
		s.heed(fingerprint.Durations)
	}
	o.clocked = s.timing == fingerprint.Clock || first <= oldest && oldest < newest // a timer has started beside an older one
	if !told.Halted || s.foreign {                                                  // one that has halted has no future, but other code may have made a map on the way
		o.Reading = s.printer.Process(inside, s.timing)
	}
	pending := s.pendingAfter(last)
	o.asks = len(pending) > 0 && stage.Refusal(pending[0]) == ""
	round, _ := stage.Round()
	o.view = view{told.Classes, maskOf(told.Detected), maskOf(told.Suspected), int8(told.Leader), told.Running, told.Halted, int32(round)}
	if alarm, running := stage.Alarm(last.from.at); running {
		o.alarm = alarm
	} else {
		o.alarm = -1
	}
	s.foreign = s.foreign || o.Foreign
	s.spend(o.Size / 32)
	return o
}

// heed has the search start again if more of time counts than it had guessed. In an asynchronous
// model, how long a timer runs matters only to a process that has another, or reads its clock.
func (s *Search) heed(timing fingerprint.Timing) {
	if timing > s.timing {
		s.timing, s.stale = timing, true
		s.stop(errWiser)
	}
}

// serials gives the least and the greatest among the running timers, or zeros.
func serials(h *upon.Host) (least, greatest int) {
	for t := range h.Timers() {
		if greatest = max(greatest, t.Serial); least == 0 || t.Serial < least {
			least = t.Serial
		}
	}
	return least, greatest
}

// resembles checks cheaply that a step has gone as it did the first time.
func resembles(events []trace.Event, st *step) bool {
	sends, shown := len(st.sends), len(st.effect.story.all())
	for i := range events {
		if kind := events[i].Kind; kind == trace.Send {
			sends--
		} else if visible(kind) {
			shown--
		}
	}
	return sends == 0 && shown == 0
}

func visible(k trace.Kind) bool {
	return k == trace.Request || k == trace.React || k == trace.Indicate || k == trace.Crash || k == trace.Recover
}

// bare is an event without its place in a run.
func bare(e trace.Event) trace.Event {
	return trace.Event{Kind: e.Kind, Message: e.Message, At: e.At, Peer: e.Peer, Name: e.Name, Value: e.Value}
}

// read gives what the events of a step say.
func (s *Search) read(st *step, events []trace.Event) (o outcome) {
	var shown []trace.Event
	for _, e := range events {
		switch {
		case e.Kind == trace.Send:
			o.sends = append(o.sends, s.messageOf(e.At, e.Peer, e.Value))
		case e.Kind == trace.Draw:
			o.draws, o.faces = append(o.draws, e.Value.(int)), append(o.faces, e.Message)
		case visible(e.Kind):
			shown = append(shown, bare(e))
		}
	}
	kind := effectKind{restarts: st.input.restarts() && !s.lossy, timesOut: st.input.kind == trace.Timeout && s.timed}
	o.effect = s.effectOf(o.sends, s.storyOf(shown, 0), kind)
	return o
}
