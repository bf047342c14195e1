package sim

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/trace"
)

// ManyFaces is the most that a random choice can have, and not be taken for the drawing of an
// identifier. A process on its own draws those, and no others, by the seed of the Config.
const ManyFaces = 1 << 16

// Feed gives the process of a [Config.Solo] a Receive, a Timeout, a notice from an oracle, or a
// Crash; or a Round, whose Value is the []Message that end the one before. Nothing is checked against the model: the rest of the system is the caller's to keep.
func (w *World) Feed(e trace.Event) error {
	switch {
	case w.err != nil:
	case e.Kind == trace.Receive:
		number := w.network.add(e.Peer, e.At, e.Value, w.now, w.watcher.admit(e.Peer, e.Value, &w.config))
		w.watcher.latest = nil
		w.receive(w.network.get(number), false)
	case e.Kind == trace.Round:
		receipts, _ := e.Value.([]Message)
		for _, m := range receipts {
			_ = w.Feed(trace.Event{Kind: trace.Receive, At: e.At, Peer: m.From, Value: m.Value}) // the world keeps any error
		}
		p := &w.processes[e.At]
		w.hear(p)
		w.round++
		w.speak(p)
	case e.Kind == trace.Timeout:
		w.fire(&w.processes[e.At], false)
	case e.Kind == trace.Crash:
		if e.Name == trace.Silently {
			w.silence()
		}
		w.crash(e.At, e.Name)
	default:
		_ = w.notify(notice{kind: e.Kind, at: e.At, peer: e.Peer}, false)
	}
	return w.err
}

// View is what the oracles of a process are, and what they have told it.
type View struct {
	Classes             Class
	Detected, Suspected upon.Group
	Leader              upon.ID // negative for none
	// In lock step, Running says that it has rounds to go, and Halted that it takes no more steps.
	Running, Halted bool
}

// Inside gives all that the future of a process depends on, besides its inputs. It shares
// the World's memory.
func (w *World) Inside(at upon.ID) (fingerprint.Process, View) {
	p := &w.processes[at]
	inside := fingerprint.Process{Host: p.host, Disk: p.disk, Clock: p.Now()}
	if w.config.Top != nil {
		inside.Top = w.config.Top(at)
	}
	return inside, View{p.view.used, p.view.detected, p.view.suspected, p.view.leader, p.running(), p.halted()}
}

// Alarm gives how long the next timer of a process has to run, if one is to fire.
func (w *World) Alarm(at upon.ID) (time.Duration, bool) {
	alarm := w.processes[at].alarm
	return alarm - w.now, alarm != never
}

// Suspects reports whether any of these classes suspects and restores.
func (c Class) Suspects() bool { return c&suspectors != 0 }

// TellsAll reports whether one of them has every process suspect one that has crashed.
func (c Class) TellsAll() bool { return c&stronglyComplete != 0 }

// SparesOne reports whether one of them never suspects some correct process.
func (c Class) SparesOne() bool { return c&sparesOne != 0 }

// SparesAllInTime reports whether one of them suspects no correct process for good.
func (c Class) SparesAllInTime() bool { return c&sparesAllInTime != 0 }
