package sim

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// watcher holds modules to the rule that a message never changes once sent.
type watcher struct {
	latest   any    // the last message of this step: a loop of sends is examined once
	watch    *watch // and its watch
	watched  []*watch
	admitted int
}

// watch pairs a message that could change with the copy that its receivers share, so
// that a change to either shows. The copy has no spare capacity: to append to one of
// its slices is no change. Most messages hold no reference, and have a nil watch.
type watch struct {
	from          upon.ID
	message, copy any
	pristine      any // a copy that nobody gets if the run is vigilant, or else the same
}

// Every message is examined when it is received, and the first few also later on.
const (
	mostAudited  = 10_000
	mostUntraced = 64
	mostVigilant = 200
)

func (w *watcher) admit(from upon.ID, m any, c *Config) *watch {
	if m != nil && value.Identical(m, w.latest) {
		return w.watch
	}
	w.latest, w.watch = m, nil
	if !c.Trusting && !value.Frozen(m) {
		copied, flaw := value.Copy(m)
		if flaw != nil {
			panic(upon.Uncarried("sent a message", flaw.What, flaw.Remedy))
		}
		if w.watch = (&watch{from, m, copied, copied}); c.Vigilant {
			w.watch.pristine, _ = value.Copy(m)
		}
		if w.admitted++; w.admitted <= mostUntraced || c.Trace && w.admitted <= mostAudited {
			w.watched = append(w.watched, w.watch)
		}
	}
	return w.watch
}

func (w *watch) asSent(m any) any {
	if w == nil {
		return m
	}
	return w.pristine
}

func (w *watch) asReceived(m any) any {
	if w == nil {
		return m
	}
	return w.copy
}

func (w *watch) changed() bool { return !value.Unchanged(w.message, w.copy) }

// Audit examines the messages sent so far, and ends the run if one has changed.
func (w *World) Audit() error {
	for _, watch := range w.watcher.watched {
		if w.err == nil && watch.changed() {
			w.err = w.changed(watch, nobody)
		}
	}
	if !w.config.Trace { // a long run settles often, and is not for checking
		w.watcher.watched = w.watcher.watched[:0]
	}
	return w.err
}

// suspectOfChange blames any change on the process that has just taken a step.
func (w *World) suspectOfChange(culprit upon.ID) {
	watched := w.watcher.watched
	if len(watched) > mostVigilant {
		return // a change found now might be that of an earlier step
	}
	for _, watch := range watched {
		if watch.changed() {
			w.err = w.changed(watch, culprit)
			return
		}
	}
}

func (w *World) changed(watch *watch, culprit upon.ID) *upon.Breach {
	was, is := w.config.Names.Show(watch.pristine), w.config.Names.Show(watch.message)
	if was == is {
		is = w.config.Names.Show(watch.copy)
	}
	b := &upon.Breach{
		Kind: upon.Changed, Process: culprit,
		Remedy: "A slice, map or pointer in a message is shared by its sender and all its receivers. " +
			"Send a copy of what you go on using, and copy what you received before you change it: " +
			"see slices.Clone and maps.Clone.",
	}
	switch culprit {
	case nobody:
		b.Process, b.What = watch.from, fmt.Sprintf("sent a message that has since been changed: its copies now read %s and %s", was, is)
	case watch.from:
		b.What = fmt.Sprintf("changed a message after sending it: %s became %s", was, is)
	default:
		b.What = fmt.Sprintf("changed a message that %s had sent: %s became %s", w.name(watch.from), was, is)
	}
	return b
}
