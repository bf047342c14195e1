package picture

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// label is some lines of text that have to go somewhere.
type label struct {
	box
	lines  []string
	class  string
	step   int
	layer  string // if it is a message's
	placed bool
	early  bool // it is best by the tail of its arrow
	places []place
	// anchor, if set, is what a stem joins it to.
	anchor *point
}

// place is where a label may go, with how much worse that is than the best, in lines that it could hide instead.
type place struct {
	box
	cost float64
}

// offer adds places, each a little worse than the one before.
func (l *label) offer(cost float64, boxes ...box) {
	for i, b := range boxes {
		l.places = append(l.places, place{b, cost + 0.1*float64(i)})
	}
}

// The classes of a label, besides the colour of a message.
const (
	deedClass = "deed"
	markClass = "mark"
	ruleClass = "caption"
	timeClass = "time"
)

func newLabel(class string, step int, lines ...string) *label {
	l := &label{class: class, step: step, lines: lines}
	for _, line := range lines {
		l.w = max(l.w, measure(line, class == deedClass || class == markClass || class == ruleClass)+4)
	}
	if l.h = lineHeight * float64(len(lines)); class == markClass {
		l.w, l.h = l.w+8, l.h+6
	}
	return l
}

// deeds words what a step does at its process, with its deliveries together.
func (v *view) deeds(s *Step) (lines []string) {
	const most = 3
	add := func(words string) {
		last := len(lines) - 1
		verb, object, _ := strings.Cut(words, " ")
		if last >= 0 && object != "" && strings.HasPrefix(lines[last], verb+" ") && text.Width(lines[last]+object) < labelWidth {
			lines[last] += ", " + object
		} else if words != "" {
			lines = append(lines, text.Wrap(words, labelWidth)...)
		}
	}
	add(s.Label)
	for _, e := range s.Effects {
		if e.Kind == trace.Trigger && e.Label == "" && v.detailed {
			add(text.Clip(e.Text, labelWidth))
		} else if e.Sent == nil {
			add(e.Label)
		}
	}
	for _, span := range s.Spans {
		if span.Held {
			add("holds back " + span.Name)
		}
	}
	if len(lines) > most {
		lines = append(lines[:most-2], fmt.Sprintf("(%d more lines)", len(lines)-most+1), lines[len(lines)-1])
	}
	return lines
}

// beside gives the places above and below a dot.
func (l *label) beside(dot point, distance float64) {
	l.anchor, l.places = &dot, nil
	for i, x := range []float64{dot.x - l.w/2, dot.x - 6, dot.x + 6 - l.w} {
		l.offer(0.3*float64(i), box{x, dot.y - distance - l.h, l.w, l.h}, box{x, dot.y + distance + 2, l.w, l.h})
	}
}

// along adds places on an arrow, in the gaps between lanes: those by its tail, and that by its head. One
// that only touches the arrow could be taken for another's, so it is worse than one that hides a line.
func (l *label) along(a line) {
	rise := a.b.y - a.a.y
	if math.Abs(rise) < laneGap/4 {
		middle := point{(a.a.x + a.b.x) / 2, a.a.y + 25}
		l.offer(0, around(middle, l.w, l.h))
		l.offer(1.5, box{middle.x - 8, middle.y - 8, l.w, l.h}, around(point{middle.x, middle.y + lineHeight}, l.w, l.h))
		return
	}
	gaps, offsets, lateness := math.Ceil(math.Abs(rise)/laneGap), []float64{0, -16, 16, -32, 32}, 0.1
	if l.early {
		offsets, lateness = []float64{-32, -16, 0, 16, 32}, 0.7
	}
	for _, gap := range slices.Compact([]float64{0, min(1, gaps-1), gaps - 1}) {
		for i, offset := range offsets {
			if down := gap*laneGap + laneGap/2 + offset; down < math.Abs(rise)-12 || offset == -32 {
				p, cost := a.at(a.a.y+math.Copysign(down, rise)), lateness*(float64(i)+4*min(gap, 1))
				l.offer(cost, around(p, l.w, l.h))
				l.offer(cost+1.2, box{p.x - 14, p.y - l.h/2, l.w, l.h}, box{p.x + 14 - l.w, p.y - l.h/2, l.w, l.h})
			}
		}
	}
}

// settle puts a label at the best of its places that is free, and where it hides at most so many lines.
func (bd *board) settle(l *label, mostHidden int) bool {
	best, least := box{}, math.Inf(1)
	for _, p := range l.places {
		if p.cost >= least || p.x < 0 || !bd.free(p.box) {
			continue
		}
		for i := 0; l.anchor != nil && i < len(bd.expected); i++ {
			p.cost += float64(btoi(bd.expected[i].crosses(p.box)))
		}
		if hidden := bd.crossings(p.box, l); hidden <= mostHidden && p.cost+float64(hidden) < least {
			best, least = p.box, p.cost+float64(hidden)
		}
	}
	if l.placed = !math.IsInf(least, 1); l.placed {
		l.box = best
		bd.add(&l.box)
	}
	return l.placed
}

func (bd *board) lift(l *label) {
	if l.placed {
		l.placed = false
		bd.remove(&l.box)
	}
}
