package sim

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Class is a class of failure detectors, or a set of classes joined with |.
// Package fd defines them.
type Class uint16

// The classes.
const (
	Perfect           Class = 1 << iota // P
	Strong                              // S
	Quasi                               // Q
	Weak                                // W
	EventuallyPerfect                   // ◇P
	EventuallyStrong                    // ◇S
	EventuallyQuasi                     // ◇Q
	EventuallyWeak                      // ◇W
	Omega                               // Ω

	EventualDetectors = EventuallyPerfect | EventuallyStrong | EventuallyQuasi | EventuallyWeak | Omega
	AllDetectors      = Perfect | Strong | Quasi | Weak | EventualDetectors

	suspectors       = AllDetectors &^ (Perfect | Omega)
	stronglyComplete = Strong | EventuallyPerfect | EventuallyStrong
	sparesOne        = Strong | Weak
	sparesAllInTime  = Quasi | EventuallyPerfect | EventuallyQuasi
)

// name is that of the class's constructor in package oracle.
func (c Class) name() string {
	return [...]string{
		"Perfect", "Strong", "Quasi", "Weak",
		"EventuallyPerfect", "EventuallyStrong", "EventuallyQuasi", "EventuallyWeak", "Omega",
	}[bits.TrailingZeros16(uint16(c))]
}

// detectors is what the oracles of a run have in common. The oracles that suspect
// share one opinion at each process, which honours every class in use.
type detectors struct {
	used    Class
	spoken  bool       // somebody has been suspected
	tainted upon.Group // cannot be the correct process that weak accuracy spares
	leader  upon.ID    // the latest to be trusted
	stale   bool       // a notice may be owed
}

// view is what one process has been told.
type view struct {
	used                         Class
	listeners                    []listener
	detected, suspected, forGood upon.Group
	leader                       upon.ID
}

type listener struct {
	class Class
	hear  func(trace.Kind, upon.ID)
}

// Consult is how package oracle attaches a detector of one class to a process.
// hear gets each Detect, Suspect, Restore or Trust of that class from now on, and
// the result is who is detected, suspected or trusted already.
func Consult(p *upon.Process, class Class, hear func(trace.Kind, upon.ID)) upon.Group {
	lacking := &upon.Breach{Kind: upon.NoOracle}
	ours, ok := p.Runtime().(*process)
	if !ok {
		lacking.What = fmt.Sprintf("asked for oracle.%s, but only the simulator knows who has crashed", class.name())
		lacking.Remedy = "Use a detector that works from messages and timers, such as live.Perfect, live.EventuallyPerfect or live.Omega."
		panic(lacking)
	}
	w, v := ours.world, &ours.view
	if model := w.config.Model; model.Detectors&class == 0 {
		lacking.What = fmt.Sprintf("asked for oracle.%s, which this %s model does not have", class.name(), model.name())
		lacking.Remedy = "Do without that detector, or use a model that has it, such as sim.FailStop."
		if class&EventualDetectors != 0 {
			lacking.Remedy = "Do without that detector, or use a model that has it, such as sim.FailNoisy."
		}
		panic(lacking)
	}
	if class&suspectors&^w.detectors.used != 0 && w.detectors.spoken {
		lacking.What = fmt.Sprintf("asked for oracle.%s after an oracle of another class had begun to suspect", class.name())
		lacking.Remedy = "Create the oracles when the stack is built, and share them."
		panic(lacking)
	}
	w.detectors.used |= class
	w.detectors.stale = true
	v.used |= class
	v.listeners = append(v.listeners, listener{class, hear})
	switch {
	case class == Perfect:
		return v.detected
	case class != Omega:
		return v.suspected
	case v.leader != nobody:
		return upon.GroupOf(v.leader)
	default:
		return upon.Group{}
	}
}

// notice is one piece of news from an oracle.
type notice struct {
	kind     trace.Kind
	at, peer upon.ID
	forGood  bool
}

func (n notice) classes() Class {
	switch n.kind {
	case trace.Detect:
		return Perfect
	case trace.Trust:
		return Omega
	default:
		return suspectors
	}
}

// Detect has the perfect detector of a process announce a crash, as one step.
func (w *World) Detect(at, crashed upon.ID) error {
	return w.tell(notice{kind: trace.Detect, at: at, peer: crashed})
}

// Suspect has the detector of a process suspect another, as one step, if its class
// allows. Settling withdraws a false suspicion unless it is for good.
func (w *World) Suspect(at, q upon.ID, forGood bool) error {
	return w.tell(notice{trace.Suspect, at, q, forGood})
}

// Restore has the detector of a process withdraw a suspicion, as one step.
func (w *World) Restore(at, q upon.ID) error {
	return w.tell(notice{kind: trace.Restore, at: at, peer: q})
}

// Trust has the Ω of a process name a leader, as one step.
func (w *World) Trust(at, leader upon.ID) error {
	return w.tell(notice{kind: trace.Trust, at: at, peer: leader})
}

func (w *World) tell(n notice) error {
	if err := w.needUp(n.at, n.peer); err != nil {
		return err
	}
	if cause, mend := w.objection(n); cause != "" {
		return refuse(mend, cause, w.name(n.at), w.name(n.peer))
	}
	return w.notify(n, false)
}

// objection says why an oracle may not give a notice. The cause is a format for
// the names of the two processes, and empty if it may.
func (w *World) objection(n notice) (cause, mend string) {
	const needless = "Delete this line."
	v, used, alive := &w.processes[n.at].view, w.detectors.used, !w.down.Has(n.peer)
	switch {
	case v.used&n.classes() == 0:
		return "%s has no oracle that could say this of %s",
			`A perfect detector "detects", Ω "trusts", and the other classes say "suspects" and "restores".`
	case alive && (n.kind == trace.Detect || n.kind == trace.Suspect && used&Quasi != 0):
		return "the detector of %s is never wrong, and %s has not crashed", "Crash it first."
	case n.kind == trace.Detect && v.detected.Has(n.peer):
		return "%s has already detected %s", needless
	case n.kind == trace.Trust && v.leader == n.peer:
		return "%s already trusts %s", needless
	case n.kind == trace.Restore && !v.suspected.Has(n.peer):
		return "%s does not suspect %s", needless
	case n.kind == trace.Restore && v.forGood.Has(n.peer):
		return "%s suspects %s for good", needless
	case n.kind != trace.Suspect:
		return "", ""
	case v.suspected.Has(n.peer):
		return "%s already suspects %s", needless
	case n.forGood && alive && used&sparesAllInTime != 0:
		return "the detector of %s is right in the end, and %s is up", `Leave out "for good".`
	case w.taints(n) && w.soleAnchor(n.peer):
		return "the detector of %s must spare some correct process, and only %s is left", "Suspect fewer processes."
	}
	return "", ""
}

func (w *World) taints(n notice) bool { return n.forGood || w.detectors.used&sparesOne != 0 }

// soleAnchor reports whether weak accuracy rests on q alone.
func (w *World) soleAnchor(q upon.ID) bool {
	for id := range upon.ID(w.config.N) {
		if anchor := w.Correct(id) && !w.detectors.tainted.Has(id); anchor != (id == q) {
			return false
		}
	}
	return true
}

func (w *World) keepAnchor(failing upon.ID) error {
	if w.detectors.tainted != (upon.Group{}) && w.soleAnchor(failing) {
		return refuse("Suspect fewer processes before this.",
			"the detector must spare some correct process, and only %s is left", w.name(failing))
	}
	return nil
}

func (w *World) notify(n notice, auto bool) error {
	v, d := &w.processes[n.at].view, &w.detectors
	cause := trace.Event{Kind: n.kind, Auto: auto, At: n.at, Peer: n.peer}
	switch n.kind {
	case trace.Detect:
		v.detected.Add(n.peer)
	case trace.Suspect:
		v.suspected.Add(n.peer)
		if d.spoken = true; w.taints(n) {
			d.tainted.Add(n.peer)
		}
		if n.forGood {
			v.forGood.Add(n.peer)
			cause.Name = trace.ForGood
		}
	case trace.Restore:
		v.suspected.Remove(n.peer)
	default:
		v.leader, d.leader = n.peer, n.peer
	}
	d.stale = d.stale || !auto
	return w.step(cause, func() {
		for _, l := range v.listeners {
			if l.class&n.classes() != 0 {
				l.hear(n.kind, n.peer)
			}
		}
	})
}

// owed gives the notices that would make every oracle truthful, and no more: a
// weakly complete class tells only one process of a crash.
func (w *World) owed() iter.Seq[notice] {
	return func(yield func(notice) bool) {
		for at := range upon.ID(w.config.N) {
			v := &w.processes[at].view
			if v.used == 0 || w.down.Has(at) {
				continue
			}
			for q := range w.down.All() {
				if v.used&Perfect != 0 && !v.detected.Has(q) && !yield(notice{kind: trace.Detect, at: at, peer: q}) {
					return
				}
				if w.mustSuspect(at, q) && !yield(notice{kind: trace.Suspect, at: at, peer: q}) {
					return
				}
			}
			for q := range v.suspected.All() {
				if !w.down.Has(q) && !v.forGood.Has(q) && !yield(notice{kind: trace.Restore, at: at, peer: q}) {
					return
				}
			}
			if v.used&Omega != 0 {
				if leader := w.finalLeader(); leader != v.leader && !yield(notice{kind: trace.Trust, at: at, peer: leader}) {
					return
				}
			}
		}
	}
}

func (w *World) mustSuspect(at, crashed upon.ID) bool {
	if v := &w.processes[at].view; v.used&suspectors == 0 || v.suspected.Has(crashed) {
		return false
	}
	if w.detectors.used&stronglyComplete != 0 {
		return true
	}
	for id := range upon.ID(w.config.N) {
		if w.Correct(id) && w.processes[id].view.suspected.Has(crashed) {
			return false
		}
	}
	return w.Correct(at)
}

// finalLeader is the latest process to be trusted if it is correct, or else the
// first that is.
func (w *World) finalLeader() upon.ID {
	if latest := w.detectors.leader; latest != nobody && w.Correct(latest) {
		return latest
	}
	for id := range upon.ID(w.config.N) {
		if w.Correct(id) {
			return id
		}
	}
	return 0
}
