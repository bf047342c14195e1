package sim

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

// Turn makes a process a liar. Its program stops, as in a crash, and from then on it says what
// [World.Forge] has it say: anything, to anybody, but only under its own name.
func (w *World) Turn(at upon.ID) error {
	if w.err == nil && !w.config.Model.Lies {
		return refuse(`Add "allow 1 liar".`, "in this %s model nobody lies", w.config.Model.name())
	}
	if err := w.mayFail(at, false); err != nil {
		return err
	}
	w.liars.Add(at)
	w.crash(at, trace.Lying)
	return w.err
}

// Lies reports whether a process has turned liar.
func (w *World) Lies(id upon.ID) bool { return w.liars.Has(id) }

// Forge has a liar send a message to some processes. They receive it at once or, in lock step, at
// the end of the round.
func (w *World) Forge(liar upon.ID, to upon.Group, m any) error {
	if err := w.need(append(slices.Collect(to.All()), liar)...); err != nil {
		return err
	}
	for earlier := range w.network.from(0) {
		if !w.config.Model.LockStep {
			break
		} else if earlier.From == liar && to.Has(earlier.To) && w.liars.Has(liar) {
			return refuse("Keep one of the two: a process hears one message from each in a round.",
				"%s has already sent %s a message in this round", w.name(liar), w.name(earlier.To))
		}
	}
	switch _, flaw := value.Copy(m); {
	case !w.liars.Has(liar):
		return refuse(`Put "`+w.name(liar)+` lies" before this.`, "%s is no liar", w.name(liar))
	case flaw != nil:
		return refuse(flaw.Remedy, "no wire can carry this lie: %s", flaw.What)
	case w.config.Model.LockStep && !w.midRound:
		return refuse(`Add "in round 1", or another.`, "in lock step a message is sent in a round")
	case !w.begin(trace.Event{Kind: trace.Forge, At: liar}):
		return w.err
	}
	first := w.network.next()
	for q := range to.All() {
		if !w.down.Has(q) {
			w.processes[liar].Send(q, m)
		}
	}
	w.watcher.latest = nil
	for number, end := first, w.network.next(); number < end && !w.config.Model.LockStep; number++ {
		if m := w.network.get(number); m != nil && !w.blocked(m) {
			w.receive(m, true)
			_ = w.follow(w.last.message) // the world keeps any error
		}
	}
	return w.err
}

// Phrase is a message that a run has carried.
type Phrase struct {
	Round int // in lock step
	From  upon.ID
	To    upon.Group
	Value any
}

// Phrases gives what honest processes have sent, from an event of the trace on. The copies that a
// loop of sends makes are one phrase.
func (w *World) Phrases(first int) (all []Phrase) {
	round, honest := 0, true
	for i := first; i < len(w.events); i++ {
		switch e := &w.events[i]; {
		case e.Kind == trace.Round:
			round = e.Message
		case !e.Kind.IsEffect():
			honest = e.Kind != trace.Forge
		case e.Kind != trace.Send || !honest:
		case w.events[i-1].Kind == trace.Send && value.Identical(e.Value, w.events[i-1].Value):
			all[len(all)-1].To.Add(e.Peer)
		default:
			all = append(all, Phrase{round, e.At, upon.GroupOf(e.Peer), e.Value})
		}
	}
	return all
}
