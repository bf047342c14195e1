package sim

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Down reports whether a process has crashed, and not recovered.
func (w *World) Down(id upon.ID) bool { return w.down.Has(id) }

// Correct reports whether a process is correct if the run has no more faults: it
// is up, and has never omitted.
func (w *World) Correct(id upon.ID) bool { return !w.down.Has(id) && !w.omitting.Has(id) }

// faulty counts the processes that are not correct.
func (w *World) faulty() int {
	count := w.down.Len()
	for id := range w.omitting.All() {
		if !w.down.Has(id) {
			count++
		}
	}
	return count
}

// mayFail refuses a fault that the model does not allow.
func (w *World) mayFail(at upon.ID, mayRecover bool) error {
	if err := w.needUp(at); err != nil {
		return err
	}
	model, n := w.config.Model, w.config.N
	if model.Immune.Has(at) {
		return refuse(`To see what happens if it does, add "model fail-stop".`, "this algorithm's model has %s never fail", w.name(at))
	}
	if faulty := w.faulty(); w.Correct(at) && faulty >= model.Crashes.Of(n) && !mayRecover {
		mend := fmt.Sprintf(`To see what happens beyond the model, add "allow %s".`, model.Faults(faulty+1))
		if faulty+1 == n {
			mend = "Leave one process correct: the properties speak of those that are."
		}
		return refuse(mend, "in this %s model at most %d of %d may fail", model.name(), model.Crashes.Of(n), n)
	}
	return w.keepAnchor(at)
}

// Crash stops a process. Its messages stay in flight, but may now be lost.
func (w *World) Crash(at upon.ID) error {
	if err := w.mayFail(at, w.config.Model.Recovery); err != nil {
		return err
	}
	w.crash(at, "")
	return w.err
}

// CrashSilently stops a process at the worst moment of the step that it has just
// taken: what it stored is durable, and its messages and indications are lost.
func (w *World) CrashSilently(at upon.ID) error {
	if err := w.mayFail(at, w.config.Model.Recovery); err != nil {
		return err
	}
	if !w.config.Model.Recovery {
		return refuse(`Use "model fail-recovery".`, "a silent crash differs from one before the step only if processes recover")
	}
	if !w.silenceable(at) {
		return refuse("Put it just after a step of that process, one in which its application makes no request.",
			"%s has no step whose outputs could be lost", w.name(at))
	}
	w.silence()
	w.crash(at, trace.Silently)
	return w.err
}

// silence takes back the outputs of the latest step.
func (w *World) silence() {
	for m := range w.network.from(w.last.message) {
		w.network.remove(m)
	}
	kept := w.events[:w.last.event+1]
	for _, e := range w.events[len(kept):] {
		if e.Kind == trace.Draw { // which is an input
			kept = append(kept, e)
		}
	}
	w.events = kept
}

func (w *World) silenceable(at upon.ID) bool {
	return w.last.at == at && w.last.move == w.moves && !w.last.reacted
}

func (w *World) crash(at upon.ID, how string) {
	if !w.move(trace.Event{Kind: trace.Crash, At: at, Name: how}) {
		return
	}
	p := &w.processes[at]
	p.crashedAfter, p.alarm = w.Sent(), never
	w.down.Add(at)
	w.detectors.stale = true
	if !w.config.Model.Recovery {
		for m := range w.network.from(0) {
			if m.To == at {
				w.network.remove(m)
			}
		}
	}
}

// Recover builds the stack of a crashed process again, as one step.
func (w *World) Recover(at upon.ID) error { return w.recover(at, "") }

// RecoverBlank is Recover for a process that has lost its stable storage.
func (w *World) RecoverBlank(at upon.ID) error { return w.recover(at, trace.Blank) }

func (w *World) recover(at upon.ID, how string) error {
	if err := w.need(at); err != nil {
		return err
	}
	switch {
	case !w.config.Model.Recovery:
		return refuse(`Use "model fail-recovery".`, "in this %s model a crash is for ever", w.config.Model.name())
	case !w.down.Has(at):
		return refuse("Crash it first.", "%s is up", w.name(at))
	case how == trace.Blank && !w.config.Model.Amnesia:
		return refuse(`Add "allow amnesia".`, "in this %s model stable storage is never lost", w.config.Model.name())
	case how == trace.Blank:
		w.processes[at].disk = nil
	}
	w.down.Remove(at)
	w.detectors.stale = true
	w.boot(&w.processes[at], trace.Recover, how)
	return w.follow(0)
}

// Omit makes a process faulty without stopping it: from now on, messages from it
// and to it may be lost.
func (w *World) Omit(at upon.ID) error {
	if w.err == nil && !w.config.Model.Omissions {
		return refuse(`Add "allow omissions".`, "this %s model has no omissions", w.config.Model.name())
	}
	if err := w.mayFail(at, false); err != nil {
		return err
	}
	if w.move(trace.Event{Kind: trace.Omit, At: at}) {
		w.omitting.Add(at)
		w.detectors.stale = true
	}
	return w.err
}
