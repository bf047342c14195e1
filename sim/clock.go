package sim

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// never is where simulated time ends: a timer that falls due later does not fire.
// A back-off that doubles for ever thus stops long before it could overflow.
const never = 365 * 24 * time.Hour

// Now reads the world's clock. Where the model is asynchronous, that of a process
// may be ahead of it.
func (w *World) Now() time.Duration { return w.now }

// setAlarm notes when the next timer of a process falls due, after a step.
func (w *World) setAlarm(p *process) {
	if w.config.Model.LockStep {
		w.err = &upon.Breach{
			Kind: upon.NoOracle, Process: p.id, What: "set a timer, and a model in lock step has no clock",
			Remedy: "Count rounds instead, or use a model with time, such as sim.Synchronous.",
		}
		return
	}
	alarm := never
	if t, ok := p.host.NextTimer(); ok && t.Due < never {
		alarm = max(t.Due-p.skew, w.now)
		if t.Delay > 0 && (w.shortest == 0 || t.Delay < w.shortest) {
			w.shortest = t.Delay
		}
		w.longest = max(w.longest, t.Delay)
	}
	if alarm != p.alarm {
		if p.alarm = alarm; alarm < never {
			w.alarms.push(entry{int64(alarm), int(p.id)})
		}
	}
}

// nextAlarm gives the process whose timer falls due first, or nil.
func (w *World) nextAlarm() *process {
	for ; len(w.alarms) > 0; w.alarms.pop() {
		if p := &w.processes[w.alarms[0].item]; int64(p.alarm) == w.alarms[0].key {
			return p
		}
	}
	return nil
}

// fire runs the next timer of a process, whose clock jumps ahead if it must.
func (w *World) fire(p *process, auto bool) {
	t, _ := p.host.NextTimer()
	w.hurry(p, t.Due-p.Now())
	p.timeouts++
	if !w.count() {
		return
	}
	if w.config.Trace {
		w.record(trace.Timeout, p.id, 0, 0, t.Module.Name(), t.Delay).Auto = auto
	}
	if w.enter(p.id) {
		w.end(p, p.host.Timeout())
	}
}

// hurry moves one clock ahead. Under a bound on drift the others follow, as slowly as that allows. Their timers may then be overdue.
func (w *World) hurry(p *process, d time.Duration) {
	if d <= 0 {
		return
	}
	p.skew += d
	for i, drift := 0, time.Duration(w.config.Model.Drift); drift > 0 && i < len(w.processes); i++ {
		if q := &w.processes[i]; q != p {
			if q.skew += d - d/100*drift; q.alarm != never {
				w.setAlarm(q)
			}
		}
	}
}

// Timeout fires the next timer of a process. In an asynchronous model nothing else
// happens. In a synchronous one all clocks agree, so it is a [World.Wait], unless the
// timer is due already: then only the messages whose time is up come before it.
func (w *World) Timeout(at upon.ID) error {
	if err := w.needUp(at); err != nil {
		return err
	}
	p := &w.processes[at]
	switch {
	case p.alarm == never:
		return refuse("Move this after the step that starts the timer.", "%s has no timer running", w.name(at))
	case w.config.Model.MaxDelay > 0 && p.alarm > w.now:
		return w.Wait(p.alarm - w.now)
	case w.config.Model.MaxDelay > 0:
		if w.wait(0, false) != nil || p.alarm > w.now { // a message may have stopped it
			return w.err
		}
	}
	w.fire(p, false)
	return w.follow(w.last.message)
}

// Idle lets time pass at a process, and stops just short of what falls due at its end. In
// an asynchronous model only that clock moves, and not beyond its next timer.
func (w *World) Idle(at upon.ID, d time.Duration) error {
	if err := w.needUp(at); err != nil {
		return err
	}
	switch p := &w.processes[at]; {
	case d <= 0 || d >= never-p.Now():
		return refuse("Give another time.", "time runs forwards, and for at most a year")
	case w.config.Model.MaxDelay > 0 && w.config.Solo == nil:
		if w.Wait(d-1) == nil {
			w.now++
		}
	case d > p.alarm-w.now:
		return refuse("Let that timer fire first.", "a timer of %s falls due in %v", w.name(at), p.alarm-w.now)
	default:
		w.hurry(p, d)
		w.setAlarm(p)
	}
	w.move(trace.Event{Kind: trace.Idle, At: at, Value: d})
	return w.err
}

// Wait lets time pass. Timers fire as they fall due. Messages stay in flight,
// except that in a synchronous model each arrives when its time is up, before any
// timer of the same instant.
func (w *World) Wait(d time.Duration) error { return w.wait(d, true) }

func (w *World) wait(d time.Duration, timers bool) error {
	if w.err == nil && (d < 0 || d >= never-w.now) {
		return refuse("Wait for less.", "time runs forwards, and for at most a year")
	}
	until, bound := w.now+d, w.config.Model.MaxDelay
	w.post.reset(w, Calm{})
	for w.err == nil {
		var m *Message
		if bound > 0 {
			m, _ = w.post.due(w, never)
		}
		switch p := w.nextAlarm(); {
		case m != nil && m.Sent+bound <= until && (p == nil || m.Sent+bound <= p.alarm):
			w.now = max(w.now, m.Sent+bound)
			w.receive(m, true)
		case timers && p != nil && p.alarm <= until:
			w.now = max(w.now, p.alarm)
			w.fire(p, true)
		default:
			w.now = until
			return nil
		}
		_ = w.follow(w.last.message) // the loop ends on any error
	}
	return w.err
}

// NextTimeout is when the next timer of any process falls due, on the world's clock, or
// the end of simulated time if none is running.
func (w *World) NextTimeout() time.Duration {
	if p := w.nextAlarm(); p != nil {
		return p.alarm
	}
	return never
}

// Ticking reports whether any timer is running.
func (w *World) Ticking() bool { return w.nextAlarm() != nil }
