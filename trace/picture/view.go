package picture

import (
	"fmt"
	"slices"

	"github.com/upon/upon/trace"
)

// How much of a run is drawn.
const (
	// MostEvents is the window of a page, counted as [Header.Events] is.
	MostEvents = 10_000
	// MostSteps is that of an SVG, unless its [Drawing] gives another.
	MostSteps = 120
)

// Drawing says what a picture shows.
type Drawing struct {
	// Layers adds the indications between modules and the envelopes of messages, and to an SVG all chatter.
	Layers bool
	// Steps is the most steps in an SVG: [MostSteps] if zero, and all if [trace.AllSteps].
	Steps int
}

// view is the part of a run that one scene draws.
type view struct {
	*Run
	flights  map[int]*flight
	detailed bool    // with layers
	chatter  Chatter // that is shown
	lockStep bool
	from, to int          // the window
	folded   map[int]bool // steps that give way to a break in the lines
}

func (r *Run) view(d Drawing) view {
	lockStep := slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Kind == trace.Round })
	return view{Run: r, detailed: d.Layers, flights: r.flights(), chatter: r.Subject, lockStep: lockStep, to: len(r.Steps)}
}

func (v *view) shows(c Chatter) bool { return c&^v.chatter == 0 }

// worth reports whether a step is anything but hidden chatter, or a formality.
func (v *view) worth(i int) bool {
	s := &v.Steps[i]
	speaks := slices.ContainsFunc(s.Effects, func(e Effect) bool {
		return e.Sent != nil && v.shows(e.Sent.Chatter) || e.Sent == nil && e.Label != ""
	})
	switch {
	case speaks || s.Marks != nil:
		return true
	case s.Kind == trace.Receive || s.Kind == trace.Lose:
		return v.shows(v.flights[s.Message].Chatter)
	default:
		return s.Kind != trace.Start && s.Kind != trace.Speak && s.Kind != trace.Duplicate && v.shows(s.Chatter)
	}
}

// narrow makes the window as heavy as it may be. It starts with the run, unless it must
// start later to have the last mark, and a little of what follows.
func (v *view) narrow(most int, weight func(step int) int) {
	v.to = 0
	for i, s := range v.Steps {
		if s.Marks != nil {
			v.to = i
		}
	}
	total := weight(v.to)
	v.from, v.to = v.to, v.to+1
	forwards := func(limit int) {
		for ; v.to < len(v.Steps) && total+weight(v.to) <= limit; v.to++ {
			total += weight(v.to)
		}
	}
	for forwards(most / 8); v.from > 0 && total+weight(v.from-1) <= most; v.from-- {
		total += weight(v.from - 1)
	}
	forwards(most)
}

// window says that a picture has only some of the events, if that is so.
func (v *view) window() string {
	before, within := 0, 0
	for i := range v.Steps[:v.to] {
		if i < v.from {
			before += v.Steps[i].events()
		} else {
			within += v.Steps[i].events()
		}
	}
	if within >= v.Events {
		return ""
	}
	return fmt.Sprintf("This is a window on a longer run: it shows events %d to %d, of %d.", before+1, before+within, v.Events)
}

// fold takes out each long stretch in which messages and timers only do what their like have done before.
func (v *view) fold() {
	const usual, long, tail = 2, 30, 8
	v.folded = map[int]bool{}
	times := map[string]int{}
	var stretch []int
	end := func(kept int) {
		for i := 0; len(stretch) >= long && i < len(stretch)-kept; i++ {
			v.folded[stretch[i]] = true
		}
		stretch = stretch[:0]
	}
	for i, s := range v.Steps {
		if !v.worth(i) {
			continue
		}
		deed := fmt.Sprint(s.Kind, s.At)
		if m := v.flights[s.Message]; m != nil {
			deed += fmt.Sprint(m.From, m.Family)
		}
		for _, e := range s.Effects {
			if e.Sent == nil {
				deed += e.Label
			}
		}
		switch times[deed]++; {
		case s.Kind == trace.Settle || s.Kind == trace.Settled:
		case (s.Auto || s.Message != 0 || s.Kind == trace.Timeout) && s.Marks == nil && times[deed] > usual && !v.lockStep || s.Kind == trace.Leap:
			stretch = append(stretch, i)
		default:
			end(tail)
		}
	}
	end(0)
}

// lastWord gives the step from which on a run that settles only repeats itself, or the number of steps.
func (v view) lastWord() int {
	v.chatter = AllChatter
	v.fold()
	end := len(v.Steps)
	if v.Steps[end-1].Kind != trace.Settled {
		return end
	}
	for i := end - 2; i > 0 && v.Steps[i].Kind != trace.Settle && (v.folded[i] || !v.worth(i)); i-- {
		if v.folded[i] {
			end = i
		}
	}
	return end
}
