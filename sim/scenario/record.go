package scenario

import (
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Record writes the script that replays a trace of a stack whose own copies were
// delayed. If spelled out, what happened while the run settled gets lines too.
func Record(stack *Stack, t trace.Trace, seed uint64, spelledOut bool) *Script {
	r := recorder{spelledOut: spelledOut, model: stack.Model, names: t.Names, flight: map[link][]*candidate{}, forged: map[int]bool{}}
	for i := 0; i < len(t.Events); i++ {
		switch e := t.Events[i]; {
		case e.Kind.IsEffect():
			r.effect(e)
		case e.Kind == trace.Round:
			r.beginRound(e.Message)
		case e.Kind == trace.Speak, e.Kind == trace.Hear:
			r.cause(e, false)
		case e.Kind == trace.Forge:
			i += r.forge(e, t.Events[i+1:])
		case e.Kind == trace.Crash:
			i += r.crash(e, t.Events[i+1:])
		case e.Kind == trace.Settle:
			r.wait(e.Time)
			if r.settling = true; !spelledOut {
				calm, _ := e.Value.(sim.Calm)
				r.add(e, Line{Op: Settle, Time: calm.Within, Seed: calm.Seed, Bursts: calm.Bursts})
			}
		case e.Kind == trace.Idle:
			r.idle(e)
		case e.Kind == trace.Settled && !r.settling:
			r.add(e, Line{Op: Repeat})
		case e.Kind == trace.Settled:
			if r.settling, r.clock = false, e.Time; spelledOut {
				r.add(e, Line{Op: Settle})
			}
		case e.Kind != trace.Start && e.Kind != trace.Leap:
			timed := e.Kind == trace.Timeout && r.model.MaxDelay > 0
			r.cause(e, !e.Auto || spelledOut && r.settling && !timed && !r.model.LockStep)
		}
	}
	if r.current == len(r.lines) && r.waiting && r.model.MaxDelay > 0 {
		r.lines = append(r.lines, Line{Op: Wait, Time: t.Events[len(t.Events)-1].Time - r.clock})
	}
	if n := len(r.lines); r.round > 0 && (n == 0 || r.lines[n-1].Op != Settle) {
		r.lines = append(r.lines, Line{Op: EndRound, Round: r.round})
	}
	return &Script{Stack: stack, Names: t.Names, Roles: stack.Cast, Seed: seed, OwnCopiesDelayed: !r.model.LockStep, Lines: r.lines}
}

type link struct{ from, to upon.ID }

type recorder struct {
	spelledOut bool
	model      sim.Model
	names      trace.Names
	lines      []Line
	flight     map[link][]*candidate
	forged     map[int]bool // by number
	down       upon.Group

	round    int // in lock step
	midRound bool
	due      int // the last message that the round brings
	clock    time.Duration
	settling bool
	waiting  bool     // some step has come of time passing
	current  int      // the line that causes the step under way
	cue      spec.Cue // the latest indication
}

func (r *recorder) wait(until time.Duration) {
	if until > r.clock && r.model.MaxDelay > 0 {
		r.lines = append(r.lines, Line{Op: Wait, Time: until - r.clock})
		r.clock = until
	}
}

// idle takes in any wait before it.
func (r *recorder) idle(e trace.Event) {
	d, _ := e.Value.(time.Duration)
	if r.model.MaxDelay > 0 {
		d, r.clock = e.Time-r.clock, e.Time
	}
	r.add(e, Line{Op: Idle, At: e.At, Time: d})
}

// beginRound forgets what the last round had for processes that had halted.
func (r *recorder) beginRound(round int) {
	for l, all := range r.flight {
		r.flight[l] = slices.DeleteFunc(all, func(c *candidate) bool { return round > 1 && c.number <= r.due })
	}
	r.round, r.midRound = round, true
}

func (r *recorder) add(e trace.Event, l Line) {
	if r.wait(e.Time); l.Op.InRound() && r.midRound {
		l.Round = r.round
	} else if l.Op.InRound() && r.round > 0 {
		r.lines = append(r.lines, Line{Op: EndRound, Round: r.round})
	}
	r.current = len(r.lines)
	r.lines = append(r.lines, l)
}

func (r *recorder) effect(e trace.Event) {
	switch e.Kind {
	case trace.Send:
		l := link{e.At, e.Peer}
		if r.flight[l] = append(r.flight[l], &candidate{number: e.Message, value: e.Value}); r.midRound || r.round == 0 {
			r.due = e.Message
		}
	case trace.Indicate:
		r.cue = spec.Cue{Verb: spec.Form(e.Name).Verb()}
		if valueSlots(spec.Form(e.Name)) > 0 {
			r.cue.Value = printed(e.Value)
		}
	case trace.Draw:
		choice, _ := e.Value.(int)
		r.lines = slices.Insert(r.lines, r.current, Line{Op: Draw, At: e.At, Seed: uint64(choice)})
		r.current++
	case trace.React:
		call := callOf(e)
		call.When = new(r.cue)
		r.lines = slices.Insert(r.lines, r.current, Line{Op: Request, At: e.At, Call: call})
		r.current++
	}
}

func callOf(e trace.Event) spec.Call {
	args, _ := e.Value.(trace.Args)
	return spec.Call{At: e.At, Verb: spec.Form(e.Name).Verb(), Peer: e.Peer, Args: args}
}

var ops = map[trace.Kind]Op{
	trace.Request: Request, trace.Receive: Receive, trace.Lose: Lose, trace.Duplicate: Duplicate,
	trace.Crash: Crash, trace.Recover: Recover, trace.Omit: Omit, trace.Timeout: Timeout, trace.Partition: Partition, trace.Heal: Heal,
	trace.Detect: Detect, trace.Suspect: Suspect, trace.Restore: Restore, trace.Trust: Trust, trace.Loop: Loop,
}

// cause follows one cause, and gives it a line if it was chosen.
func (r *recorder) cause(e trace.Event, chosen bool) {
	l := Line{Op: ops[e.Kind], At: e.At, Peer: e.Peer, ForGood: e.Kind == trace.Suspect && e.Name == trace.ForGood}
	on := link{e.Peer, e.At}
	switch all := r.flight[on]; e.Kind {
	case trace.Hear:
		r.midRound = false
	case trace.Request:
		l.Call = callOf(e)
	case trace.Partition:
		l.Sides, _ = e.Value.([][]upon.ID)
		l.OneWay = e.Name == trace.OneWay
	case trace.Recover:
		r.down.Remove(e.At)
		l.Blank = e.Name == trace.Blank
	case trace.Duplicate:
		twin := &candidate{number: e.Message, value: e.Value}
		i := slices.IndexFunc(all, func(c *candidate) bool { return strconv.Itoa(c.number) == e.Name })
		l.Pick, r.flight[on] = pickOut(r.names, all, all[i]), append(all, twin)
	case trace.Receive, trace.Lose:
		i := slices.IndexFunc(all, func(c *candidate) bool { return c.number == e.Message })
		if r.midRound = r.midRound && e.Kind == trace.Lose; chosen && (len(all) > 1 || !r.model.LockStep) {
			l.Pick = pickOut(r.names, all, all[i])
		}
		copy(all[1:], all[:i]) // the oldest goes most often, and costs least
		r.flight[on] = all[1:]
	}
	if chosen {
		r.add(e, l)
	} else if timed := e.Kind == trace.Timeout || e.Kind == trace.Receive; timed && (!r.settling || r.spelledOut) && !r.forged[e.Message] {
		r.current, r.waiting = len(r.lines), true // the wait that causes it is yet to be written
	}
}

// crash writes a crash and the losses that follow it, of which it gives the number.
// A link that loses all it carries needs no line: "reaching" leaves it out.
func (r *recorder) crash(e trace.Event, after []trace.Event) int {
	r.down.Add(e.At)
	lost, count := map[upon.ID]int{}, 0
	for _, next := range after {
		if next.Kind != trace.Lose || next.Peer != e.At || next.Auto || next.Time != e.Time {
			break
		}
		lost[next.At]++
		count++
	}
	var reached, missed upon.Group
	for to := range upon.ID(len(r.names)) {
		switch carried := len(r.flight[link{e.At, to}]); {
		case carried == 0 || r.down.Has(to) && !r.model.Recovery:
		case carried == lost[to] && e.Name != trace.Silently:
			missed.Add(to)
		default:
			reached.Add(to)
		}
	}
	l := Line{Op: Crash, At: e.At, Silently: e.Name == trace.Silently}
	if e.Name == trace.Lying {
		l.Op, missed = Lie, upon.Group{}
	} else if missed.Len() > 0 {
		l.Reaching = &reached
	}
	r.add(e, l)
	for _, loss := range after[:count] {
		r.cause(loss, !missed.Has(loss.At))
	}
	return count
}

// forge writes a lie, and gives the number of its sends. Their receipts follow by themselves.
func (r *recorder) forge(e trace.Event, after []trace.Event) (sends int) {
	var to upon.Group
	for ; sends < len(after) && after[sends].Kind == trace.Send; sends++ {
		r.effect(after[sends])
		to.Add(after[sends].Peer)
		r.forged[after[sends].Message] = true
	}
	if sends == 0 {
		return 0
	}
	said := Speech{message: after[0].Value}
	if n := len(r.lines) - 1; n >= 0 && r.lines[n].Op == Say && r.lines[n].At == e.At && r.midRound && r.lines[n].Round == r.round &&
		value.Equal(r.lines[n].Said.message, said.message) && r.lines[n].Reaching.Intersection(to).Len() == 0 {
		r.lines[n].Reaching = new(to.Union(*r.lines[n].Reaching))
	} else {
		r.add(e, Line{Op: Say, At: e.At, Reaching: &to, Said: said})
	}
	return sends
}
