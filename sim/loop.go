package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/trace"
)

// loop is where a stretch of a run begins that is to repeat.
type loop struct {
	printer fingerprint.Printer
	event   int
	began   time.Duration
	state   snapshot
}

type snapshot struct {
	processes []fingerprint.Sum
	flight    map[parcel]int // with its copies
}

// parcel is a message in flight, with all that tells it from others.
type parcel struct {
	from, to upon.ID
	value    fingerprint.Sum
	place    int           // on a FIFO link
	age      time.Duration // in a synchronous model
}

// Loop marks the start of a stretch that [World.Repeat] is to end. The run needs a trace.
func (w *World) Loop() error {
	if w.err == nil && !w.config.Trace {
		return refuse("Set Config.Trace.", "only a run with a trace can repeat")
	}
	if !w.move(trace.Event{Kind: trace.Loop}) {
		return w.err
	}
	w.loop = &loop{event: len(w.events), began: w.now}
	return w.photograph(&w.loop.printer, &w.loop.state)
}

// Repeat settles a run by showing that it can go on for ever, fairly and with nothing more
// to see: its state is what it was at [World.Loop], and nothing that must happen is left out.
func (w *World) Repeat() error {
	const mend = "Make the lines between the two a whole round."
	if w.err != nil {
		return w.err
	} else if w.loop == nil {
		return refuse(`Put "loop" before the first line that repeats.`, "nothing says what is to repeat")
	}
	var now snapshot
	if err := w.photograph(&w.loop.printer, &now); err != nil {
		return err
	}
	if at := now.differs(&w.loop.state); at >= 0 {
		return refuse(mend, `%s is not in the state that it had at "loop"`, w.name(at))
	}
	if !w.sameFlight(&w.loop.printer, &w.loop.state) {
		return refuse(mend, `the messages in flight are not those at "loop"`)
	}
	if flaw := w.unfairness(); flaw != "" {
		return refuse(mend, "a run cannot repeat these lines for ever: %s", flaw)
	}
	w.lull = 0
	return w.finish("it is back where the loop began")
}

// differs gives a process that is in another state, or nobody.
func (s *snapshot) differs(other *snapshot) upon.ID {
	for at, sum := range s.processes {
		if sum != other.processes[at] {
			return upon.ID(at)
		}
	}
	return nobody
}

func (w *World) sameFlight(printer *fingerprint.Printer, s *snapshot) bool {
	return maps.Equal(w.parcels(printer), s.flight)
}

func (w *World) photograph(printer *fingerprint.Printer, s *snapshot) error {
	s.processes, s.flight = make([]fingerprint.Sum, w.config.N), w.parcels(printer)
	for at := range upon.ID(w.config.N) {
		if inside, _ := w.Inside(at); !w.down.Has(at) {
			timing := fingerprint.Durations
			if inside.Host.ReadsClock() {
				timing = fingerprint.Clock
			}
			seen := printer.Process(inside, timing)
			if s.processes[at] = seen.Sum; seen.Hidden != "" {
				return refuse("Keep it in plain values, slices or maps.", "%s has state that cannot be compared, in %s", w.name(at), seen.Hidden)
			}
		}
	}
	return nil
}

func (w *World) parcels(printer *fingerprint.Printer) map[parcel]int {
	flight, places := map[parcel]int{}, map[[2]upon.ID]int{}
	for m := range w.network.from(0) {
		p := parcel{from: m.From, to: m.To, value: printer.Message(m.Value)}
		if link := [2]upon.ID{m.From, m.To}; w.config.Model.Links == FIFOLinks {
			p.place, places[link] = places[link], places[link]+1
		}
		if w.config.Model.MaxDelay > 0 {
			p.age = w.now - m.Sent
		}
		flight[p]++
	}
	return flight
}

// unfairness says what keeps the stretch since the loop from being a fair run's last.
func (w *World) unfairness() string {
	received := map[parcel]bool{}
	for _, e := range w.events[w.loop.event:] {
		switch {
		case e.Kind == trace.Receive:
			received[parcel{from: e.Peer, to: e.At, value: w.loop.printer.Message(e.Value)}] = true
		case !slices.Contains([]trace.Kind{trace.Send, trace.Trigger, trace.Timeout, trace.Idle}, e.Kind):
			return `they have "` + w.config.Names.Say(e) + `", and may have only receipts and timeouts that show nothing`
		}
	}
	for m := range w.network.from(0) {
		if w.Correct(m.From) && w.Correct(m.To) && !received[parcel{from: m.From, to: m.To, value: w.loop.printer.Message(m.Value)}] {
			return w.config.Names.Show(m.Value) + " would never reach " + w.name(m.To)
		}
	}
	for range w.owed() {
		return "a detector would never tell the truth"
	}
	switch timed := w.config.Model.MaxDelay > 0; {
	case !timed && w.Ticking():
		return "a timer is running, and messages may in the end be quicker than it"
	case timed && w.Ticking() && w.now == w.loop.began:
		return "time would stand still"
	case slices.ContainsFunc(w.processes, func(p process) bool { return p.drew > w.loop.event }):
		return "a random choice may in the end fall otherwise"
	}
	return ""
}
