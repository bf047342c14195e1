package picture

import (
	"math"
	"slices"
	"strings"
	"time"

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
	fans   map[fanKey]*fan
	arrows []*arrow
	labels []*label
	colour map[string]int // by family
}

// fan is the copies of one message that leave in one step. They share a label.
type fan struct {
	label   *label
	carrier *flight // the label is placed when this one is
}

type fanKey struct {
	origin      int
	text, layer string
}

type arrow struct {
	line
	*flight
	colour int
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
	if spread := min(slide/l.reach, widest); spread > 1.1 {
		l = layOutBy(v, spread)
	}
	return l
}

func layOutBy(v view, spread float64) *layout {
	l := &layout{
		spread: spread, view: v, board: board{map[int][]*box{}, map[int][]line{}}, x: make([]float64, v.to-v.from),
		latest: make([]float64, len(v.Processes)), fans: map[fanKey]*fan{}, colour: map[string]int{},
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
		x = max(x, l.xOf(m.origin)+l.slant(m))
	}
	return x
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// slant is the least time that a message takes.
func (l *layout) slant(m *flight) float64 {
	if l.lockStep {
		return roundRoom * l.spread
	}
	return 26 + 22*l.spread*math.Sqrt(math.Abs(float64(m.To-m.From)))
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
	for i := first; i < end; i++ {
		s := &l.Steps[i]
		if !l.draws(i) {
			continue
		}
		if s.Kind == trace.Receive {
			l.aim(&t, l.flights[s.Message], point{x, lane(s.At)})
		}
		for _, e := range s.Effects {
			if m := e.Sent; m != nil && l.shows(m.Chatter) && m.Fate != Received && (m.From != m.To || m.Fate != Dropped) {
				l.fallShort(&t, l.flights[m.Number])
			}
		}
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
	}
}

// describe gives the labels of a step, with their places.
func (l *layout) describe(i int, x float64) (labels []*label) {
	s := &l.Steps[i]
	if isRule(s) {
		caption := newLabel(ruleClass, i, s.Label)
		caption.places = []box{{x + 3, captionY, caption.w, caption.h}}
		return []*label{caption}
	}
	dot := point{x, lane(max(s.At, 0))}
	if s.Marks != nil {
		mark := newLabel(markClass, i, wrapped(strings.Join(slices.Compact(slices.Clone(s.Marks)), "; "), labelWidth, 2)...)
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

// fanOf chooses to carry the label the first copy to reach another process, or failing that any.
func (l *layout) fanOf(m *flight) *fan {
	key := fanKey{m.origin, m.Text, m.layer}
	if l.fans[key] != nil {
		return l.fans[key]
	}
	if l.colour[m.Family] == 0 {
		l.colour[m.Family] = 1 + len(l.colour)%len(hues)
	}
	words := m.label
	if l.detailed {
		words = text.Clip(m.Text, 2*labelWidth)
	}
	f := &fan{label: newLabel(hues[l.colour[m.Family]-1], m.origin, words), carrier: m}
	rank := func(m *flight) []int { return []int{btoi(m.From == m.To), btoi(m.Fate != Received), m.Until} }
	for _, e := range l.Steps[m.origin].Effects {
		if other := e.Sent; other != nil && other.Text == m.Text && e.Layer == m.layer && l.shows(other.Chatter) &&
			(other.Fate != Received || l.draws(other.Until)) && slices.Compare(rank(l.flights[other.Number]), rank(f.carrier)) < 0 &&
			(other.Fate == Received || l.draws(m.origin)) {
			f.carrier = l.flights[other.Number]
		}
	}
	f.label.layer, f.label.early, l.fans[key] = m.layer, l.lockStep, f
	return f
}

// aim draws a message from where it was sent to a point.
func (l *layout) aim(t *trial, m *flight, to point) {
	f := l.fanOf(m)
	a := &arrow{line{point{l.xOf(m.origin), lane(m.From)}, to, f.label}, m, l.colour[m.Family] - 1}
	if t.arrows = append(t.arrows, a); f.carrier == m {
		f.label.places = nil
		f.label.along(a.line)
		t.labels = append(t.labels, f.label)
	}
}

// fallShort draws a message that never arrives: it stops before the line of its receiver.
func (l *layout) fallShort(t *trial, m *flight) {
	const short, most = 0.24 * laneGap, 12
	to := point{l.xOf(m.origin) + 26, lane(m.To) + 18}
	if rise := lane(m.To) - lane(m.From); rise != 0 {
		to = line{a: point{l.xOf(m.origin), lane(m.From)}, b: point{l.xOf(m.origin) + l.slant(m), lane(m.To)}}.at(lane(m.To) - math.Copysign(short, rise))
	}
	for try := 0; try < most && !l.free(around(to, 10, 10)); try++ {
		to.x += 14
	}
	cross := new(around(to, 10, 10))
	l.add(cross)
	t.crosses = append(t.crosses, cross)
	l.aim(t, m, to)
}

// finishArrows draws the messages that are received out of sight, as far as the edge or the break.
func (l *layout) finishArrows() {
	for _, i := range l.drawn {
		for _, e := range l.Steps[i].Effects {
			if m := e.Sent; m != nil && m.Fate == Received && l.shows(m.Chatter) && !l.draws(m.Until) {
				var t trial
				l.aim(&t, l.flights[m.Number], point{l.xOf(m.Until), lane(m.To)})
				l.arrows = append(l.arrows, t.arrows...)
				l.draw(t.arrows[0].line)
			}
		}
	}
}

// polish moves each label to its best place now that all the lines are known, and adds those
// that are welcome if there is room: a second one on a long arrow, the times, and those of the cuts.
func (l *layout) polish() {
	const long = 260
	for _, cut := range l.Cuts {
		path := l.cutPath(cut)
		for i := 1; i < len(path); i++ {
			if a, b := path[i-1], path[i]; a.x <= b.x {
				l.draw(line{a: a, b: b})
			} else {
				l.draw(line{a: b, b: a})
			}
		}
		if path != nil {
			caption := newLabel(ruleClass, cut.end(), "cut")
			caption.places = []box{around(point{path[0].x, path[0].y - 9}, caption.w, caption.h), around(point{path[len(path)-1].x, path[len(path)-1].y + 9}, caption.w, caption.h)}
			l.welcome(caption, crowded)
		}
	}
	for range 2 {
		for _, label := range l.labels {
			before := label.box
			if l.lift(label); !l.settle(label, math.MaxInt) {
				label.box, label.placed = before, true
				l.add(&label.box)
			}
			l.reach = max(l.reach, label.right()+8)
		}
	}
	for _, a := range l.arrows {
		if a.From != a.To && a.Fate == Received && a.b.x-a.a.x > long && a.b.x-a.fan.right() > long/2 {
			again := newLabel(a.fan.class, a.origin, a.fan.lines...)
			again.layer = a.layer
			again.along(line{a: a.at(a.b.y - math.Copysign(laneGap, a.b.y-a.a.y)), b: a.b})
			again.places = slices.DeleteFunc(again.places, func(b box) bool { return b.x < a.fan.right()+long/4 || l.crossings(b, a.fan) > 0 })
			l.welcome(again, crowded)
		}
	}
	var last time.Duration
	for _, i := range l.drawn {
		if s := &l.Steps[i]; s.Time != last && s.At != Nobody {
			stamp := newLabel(timeClass, i, rounded(s.Time).String())
			stamp.places, last = []box{around(point{l.xOf(i), l.bottom() + lineHeight/2}, stamp.w+8, stamp.h)}, s.Time
			l.welcome(stamp, crowded)
		}
	}
}

func (l *layout) welcome(label *label, mostHidden int) {
	if l.settle(label, mostHidden) {
		l.labels, l.reach = append(l.labels, label), max(l.reach, label.right())
	}
}

// rounded keeps about four digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 10_000 {
		unit *= 10
	}
	return d.Round(unit)
}

// end is the step by which a cut is complete.
func (c Cut) end() (step int) {
	for _, p := range c {
		step = max(step, p.Step)
	}
	return step
}

// cutPath gives the corners of a cut, or none if it is not all in sight.
func (l *layout) cutPath(c Cut) (path []point) {
	const overhang = 46
	for q, p := range c {
		if p.Step >= l.to || max(p.Step, 0) < l.from || l.folded[p.Step] {
			return nil
		}
		path = append(path, point{l.xOf(p.Step) + stride/2*float64(btoi(p.After)), lane(upon.ID(q))})
	}
	first, last := path[0], path[len(path)-1]
	return slices.Concat([]point{{first.x, first.y - overhang}}, path, []point{{last.x, last.y + overhang}})
}
