package picture

import (
	"math"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Time runs to the right, in the order of the run. Each step goes as far left as it can: clear of the last
// step of its process, late enough for its message to slant, and where its labels find room.
const (
	laneGap   = 112.0
	firstLane = 80.0
	captionY  = 4.0
	footroom  = 66.0 // below the last lane
	stride    = 14.0 // from one step to the next
	laneStep  = 30.0 // and to the next of its process
	roundRoom = 110.0
)

// layout says where everything in a view goes.
type layout struct {
	view
	board
	spread float64   // multiplies the distances in time
	x      []float64 // by step of the window, drawn or not
	drawn  []int
	breaks []float64
	now    float64 // the x of the latest step
	reach  float64 // the rightmost thing so far
	latest []float64
	spoke  float64 // in lock step, the x at which this round's messages left
	splits []split
	fans   map[fanKey]*fan
	arrows []*arrow
	labels []*label
	colour map[string]string // by family
}

func lane(q upon.ID) float64 { return firstLane + laneGap*float64(q) }

func (l *layout) bottom() float64 { return lane(upon.ID(len(l.Processes)-1)) + footroom }

// xOf gives the place of any step. Those beyond the window are at its edges.
func (l *layout) xOf(step int) float64 {
	switch {
	case step < l.from:
		return 0
	case step >= l.to:
		return l.reach
	default:
		return l.x[step-l.from]
	}
}

func (l *layout) draws(step int) bool {
	return step >= l.from && step < l.to && !l.folded[step] && l.worth(step)
}

// layOut spreads a short run out, to about the width of a slide.
func layOut(v view) *layout {
	const slide, widest = 1150, 2.6
	l := layOutBy(v, 1)
	if spread := min(slide/l.reach, widest-float64(btoi(v.lockStep))); spread > 1.1 {
		l = layOutBy(v, spread)
	}
	return l
}

func layOutBy(v view, spread float64) *layout {
	l := &layout{
		spread: spread, view: v, splits: v.splits(), board: board{boxes: map[int][]*box{}, lines: map[int][]line{}}, x: make([]float64, v.to-v.from),
		latest: make([]float64, len(v.Processes)), fans: map[fanKey]*fan{}, colour: map[string]string{},
	}
	for i := v.from; i < v.to; {
		end := i + 1
		switch {
		case l.folded[i]:
			l.breakLines()
		case l.draws(i):
			for end < v.to && l.together(i, end) {
				end++
			}
			l.column(i, end)
		}
		for ; i < end; i++ {
			l.x[i-v.from] = l.now
		}
	}
	l.reach = max(l.reach, l.now) + 24
	l.expected = nil
	l.finishArrows()
	l.polish()
	return l
}

// together reports whether two steps are drawn one above the other, as those of one phase of a round are.
func (l *layout) together(first, next int) bool {
	phase := func(k trace.Kind) trace.Kind {
		if k == trace.Receive {
			return trace.Hear
		}
		return k
	}
	kind := phase(l.Steps[first].Kind)
	return l.lockStep && kind == phase(l.Steps[next].Kind) &&
		(kind == trace.Speak || kind == trace.Hear || kind == trace.Forge || kind == trace.Request && l.Steps[next].At > l.Steps[next-1].At)
}

func (l *layout) breakLines() {
	if len(l.breaks) == 0 || l.breaks[len(l.breaks)-1] != l.now {
		l.now = max(l.now, l.reach) + 50
		l.breaks, l.reach = append(l.breaks, l.now), l.now
		for q := range l.latest {
			l.latest[q] = l.now + 16
		}
	}
}

// isRule reports whether a step is drawn as a line across all processes.
func isRule(s *Step) bool { return s.At == Nobody && s.Label != "" }

// earliest is the least x that a step can have.
func (l *layout) earliest(i int) float64 {
	s, x := &l.Steps[i], l.now+stride*l.spread
	switch {
	case isRule(s):
		return max(l.now+20, l.reach*float64(btoi(l.lockStep))+10)
	case s.Kind == trace.Lose && !l.lockStep && s.Marks == nil:
		return max(l.now, l.xOf(l.flights[s.Message].origin)+0.7*l.slant(l.flights[s.Message]))
	case s.At == Nobody && s.Marks == nil || s.Kind == trace.Idle:
		return l.now
	case s.At != Nobody:
		x = max(x, l.latest[s.At]+laneStep*math.Sqrt(l.spread))
	}
	if s.Kind == trace.Receive {
		m := l.flights[s.Message]
		x = max(x, l.departure(m).x+l.slant(m))
	} else if s.Kind == trace.Hear && l.spoke > 0 {
		x = max(x, l.spoke+roundRoom*l.spread)
	}
	return x
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// column places some steps at one x. It moves them to the right until all their labels fit, and at first
// also until those hide no line. A label for which there is no room even then is left out.
func (l *layout) column(first, end int) {
	const choosy, hopeless, shift = 5, 40, 12
	x := l.now
	for i := first; i < end; i++ {
		if l.draws(i) {
			l.drawn, x = append(l.drawn, i), max(x, l.earliest(i))
		}
	}
	for try := 0; ; try, x = try+1, x+shift {
		for i := first; i < end; i++ {
			l.x[i-l.from] = x
		}
		t := l.attempt(first, end, x)
		fits := true
		for _, label := range t.labels {
			if fits = l.settle(label, crowded*btoi(try >= choosy)) && fits; !fits && try < hopeless {
				break
			}
		}
		if fits || try == hopeless {
			l.keep(t, first, end, x)
			return
		}
		for _, label := range t.labels {
			l.lift(label)
		}
		for _, cross := range t.crosses {
			l.remove(cross)
		}
	}
}

// trial is what some steps add to a picture, if they stay where they are.
type trial struct {
	arrows  []*arrow
	labels  []*label
	crosses []*box
}

func (l *layout) attempt(first, end int, x float64) (t trial) {
	l.expected = l.expected[:0]
	for i := first; i < end; i++ {
		s := &l.Steps[i]
		if !l.draws(i) {
			continue
		}
		if s.Kind == trace.Receive {
			l.aim(&t, l.flights[s.Message], point{x, lane(s.At)})
		}
		for _, e := range s.Effects {
			switch m := e.Sent; {
			case m == nil || !l.shows(m.Chatter):
			case m.Fate == Received:
				l.expect(l.likely(l.flights[m.Number]))
			case m.From != m.To || m.Fate != Dropped:
				l.fallShort(&t, l.flights[m.Number])
			}
		}
	}
	for _, a := range t.arrows {
		l.expect(a.line)
	}
	messages := t.labels
	t.labels = nil
	for i := first; i < end; i++ {
		if l.draws(i) {
			t.labels = append(t.labels, l.describe(i, x)...)
		}
	}
	t.labels = append(t.labels, messages...)
	return t
}

func (l *layout) keep(t trial, first, end int, x float64) {
	l.now, l.arrows = x, append(l.arrows, t.arrows...)
	for _, a := range t.arrows {
		l.draw(a.line)
		if l.reach = max(l.reach, a.b.x); l.fanOf(a.flight).carrier != a.flight && a.From != a.To && len(a.fan.places) < 200 {
			a.fan.along(a.line)
		}
	}
	for _, label := range t.labels {
		if label.placed {
			l.labels, l.reach = append(l.labels, label), max(l.reach, label.right())
		}
	}
	for i := first; i < end; i++ {
		if s := &l.Steps[i]; isRule(s) {
			l.draw(line{a: point{x, captionY + lineHeight + 1}, b: point{x, l.bottom()}})
			for q := range l.latest {
				l.latest[q] = x
			}
		} else if s.At != Nobody && s.Kind != trace.Idle {
			l.latest[s.At] = x
		}
		if kind := l.Steps[i].Kind; kind == trace.Speak || kind == trace.Round {
			l.spoke = x * float64(btoi(kind == trace.Speak))
		}
	}
}

// describe gives the labels of a step, with their places.
func (l *layout) describe(i int, x float64) (labels []*label) {
	s := &l.Steps[i]
	if isRule(s) {
		caption := newLabel(ruleClass, i, s.Label)
		caption.offer(0, box{x + 3, captionY, caption.w, caption.h})
		return []*label{caption}
	}
	dot := point{x, lane(max(s.At, 0))}
	if s.Marks != nil {
		mark := newLabel(markClass, i, text.WrapWithin(strings.Join(slices.Compact(slices.Clone(s.Marks)), "; "), labelWidth, 2)...)
		mark.beside(dot, 18)
		labels = append(labels, mark)
	}
	if lines := l.deeds(s); lines != nil {
		deed := newLabel(deedClass, i, lines...)
		deed.beside(dot, 13)
		labels = append(labels, deed)
	}
	return labels
}
