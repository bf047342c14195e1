package picture

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// scene is a layout as pieces of SVG, which a file has all of, and a page shows as its reader steps.
type scene struct {
	Width   float64  `json:"width"`
	Top     float64  `json:"top"`
	Bottom  float64  `json:"bottom"`
	Figures []figure `json:"figures"` // from the back
	Stops   []pause  `json:"stops"`

	used    [symbols]bool
	section string // its name
}

// figure is one piece. It is there from one step on, and complete at another.
type figure struct {
	Part  part    `json:"part"`
	Left  float64 `json:"left"`
	Right float64 `json:"right"`
	Step  int     `json:"step"`
	Until int     `json:"until"`
	// Layers, unless there are none, are those of which one must be switched on.
	Layers []string `json:"layers,omitempty"`
	SVG    string   `json:"svg"`
}

// part is what a figure is, and so what it lies on top of.
type part uint8

const (
	spanPart part = iota // which grows with time
	rulePart
	arrowPart
	endPart // of an arrow
	labelPart
	dotPart
)

// pause is a step at which a player stops.
type pause struct {
	Step   int      `json:"step"`
	X      float64  `json:"x"`
	Layers []string `json:"layers,omitempty"`
}

func (sc *scene) add(p part, left, right float64, step, until int, svg string, layers ...string) {
	sc.Figures = append(sc.Figures, figure{p, math.Floor(left), math.Ceil(right), step, until, layers, svg})
}

func (l *layout) scene() *scene {
	sc := &scene{Width: math.Ceil(l.reach), Top: firstLane - laneGap/4, Bottom: l.bottom() - footroom + laneGap/4, Stops: []pause{}}
	l.lives(sc)
	for _, a := range l.arrows {
		l.arrow(sc, a)
	}
	for k, i := range l.drawn {
		// The receipts of a round are part of its transition.
		heard := l.lockStep && l.Steps[i].Kind == trace.Receive && k+1 < len(l.drawn) && l.Steps[l.drawn[k+1]].At == l.Steps[i].At &&
			l.together(i, l.drawn[k+1]) && l.Steps[i].Marks == nil
		if !heard {
			sc.Stops = append(sc.Stops, pause{i, math.Round(l.xOf(i)), l.needs(i)})
		}
		if !heard || l.symbol(&l.Steps[i]) != stepSymbol {
			l.step(sc, i)
		}
	}
	for i := l.from; i < l.to; i++ { // an expectation speaks of its own moment, so that has a stop even if it is not drawn
		if k, has := slices.BinarySearchFunc(sc.Stops, i, func(p pause, step int) int { return p.Step - step }); l.Steps[i].expects() && has {
			sc.Stops[k].Layers = nil
		} else if l.Steps[i].expects() {
			sc.Stops = slices.Insert(sc.Stops, k, pause{Step: i, X: math.Round(l.xOf(i))})
		}
	}
	for _, cut := range l.Cuts {
		if corners := l.cutPath(cut); corners != nil {
			rest := "L"
			for _, p := range corners[1:] {
				rest += p.String() + " "
			}
			byX := func(a, b point) int { return cmp.Compare(a.x, b.x) }
			sc.add(rulePart, slices.MinFunc(corners, byX).x, slices.MaxFunc(corners, byX).x, cut.end(), cut.end(), path("cut", corners[0], rest))
			sc.used[cutSymbol], sc.Bottom = true, max(sc.Bottom, corners[len(corners)-1].y)
		}
	}
	for _, x := range l.breaks {
		for q := range upon.ID(len(l.Processes)) {
			sc.add(dotPart, x, x, 0, 0, glyph(breakSymbol, point{x, lane(q)}))
		}
		sc.used[breakSymbol] = true
	}
	for _, label := range l.labels {
		var layers []string
		if label.layer != "" {
			layers = []string{label.layer}
		}
		sc.add(labelPart, label.x, label.right(), label.step, label.step, label.svg(), layers...)
		sc.Top, sc.Bottom = min(sc.Top, math.Floor(label.y-4)), max(sc.Bottom, math.Ceil(label.y+label.h+4))
	}
	slices.SortStableFunc(sc.Figures, func(a, b figure) int { return cmp.Compare(a.Part, b.Part) })
	return sc
}

// needs gives the layers of all that a step does, or none if it does something that is always shown.
func (l *layout) needs(i int) (layers []string) {
	s := &l.Steps[i]
	layer := s.Layer
	if m := l.flights[s.Message]; m != nil {
		layer = m.layer
	}
	if layer == "" || s.Marks != nil || s.Spans != nil {
		return nil
	}
	layers = []string{layer}
	for _, e := range s.Effects {
		if e.Sent == nil && e.Label != "" {
			return nil
		} else if e.Sent != nil && !slices.Contains(layers, e.Layer) {
			layers = append(layers, e.Layer)
		}
	}
	return layers
}

// lives draws the line of each process and what lasts: being down, sections, held messages and partitions.
func (l *layout) lives(sc *scene) {
	span := func(from, until int, draw func(left, right float64) string) bool {
		inSight := from < l.to && until >= l.from && (!l.folded[from] || l.xOf(from) < l.xOf(until))
		if left, right := l.xOf(from), l.xOf(until); inSight {
			sc.add(spanPart, left, right+12, from, until, draw(left, right))
		}
		return inSight
	}
	since, class := make([]int, len(l.Processes)), slices.Repeat([]string{"lane"}, len(l.Processes))
	live := func(q upon.ID, until int, next string) {
		span(since[q]-btoi(since[q] == 0), until, func(left, right float64) string { return path(class[q], point{left, lane(q)}, "H"+number(right)) })
		since[q], class[q] = until, next
	}
	for _, s := range l.splits {
		for q := upon.ID(1); int(q) < len(l.Processes); q++ {
			if s.parts(q-1, q) && span(s.from, s.until, func(left, right float64) string { return zigzag(point{left, lane(q) - laneGap/2}, right) }) {
				sc.used[partitionSymbol] = true
			}
		}
	}
	for i, s := range l.Steps[:l.to] {
		switch {
		case s.Kind == trace.Crash && s.Label == turnsLiar:
			live(s.At, i, "lane dashed")
		case s.Kind == trace.Crash:
			live(s.At, i, "dead")
		case s.Kind == trace.Recover:
			live(s.At, i, "lane")
		}
	}
	for q := range upon.ID(len(l.Processes)) {
		live(q, l.to, "")
	}
	for i, s := range l.Steps[:l.to] {
		for _, each := range s.Spans {
			draw, symbol := section, sectionSymbol
			if each.Held {
				draw, symbol = hold, heldSymbol
			} else {
				sc.section = each.Name
			}
			if span(i, each.Until, func(left, right float64) string { return draw(point{left, lane(s.At)}, right) }) {
				sc.used[symbol] = true
			}
		}
	}
}

func (l *layout) arrow(sc *scene, a *arrow) {
	var end string
	hue, class, symbol := a.fan.class, "arrow ", messageSymbol
	switch a.Fate {
	case Received:
		gap := 3.0
		if l.draws(a.Until) && l.symbol(&l.Steps[a.Until]) != stepSymbol {
			gap = 7
		}
		end = headShort("tip "+hue, a.line, gap)
	case Lost:
		end, symbol = strike(a.b), lostSymbol
	case Dropped:
		class, hue, end, symbol = "arrow faint", "", stop(a.line), droppedSymbol
	default:
		class, end, symbol = "arrow dashed ", head("hollow thin "+hue, a.line), pendingSymbol
	}
	sc.used[symbol] = true
	words := a.Text + " from " + l.Processes[a.From] + " to " + l.Processes[a.To]
	sent, svg := point{l.xOf(a.origin), lane(a.From)}, tooltip(words)+shaft(class+hue, a.line)
	if sent != a.a { // it has waited at a partition
		svg += path("arrow dashed "+hue, sent, "L"+point{min(sent.x+8, a.a.x), a.a.y}.String()+" "+a.a.String())
		sc.used[waitSymbol] = true
	}
	sc.add(arrowPart, sent.x, a.b.x, a.step, a.Until, svg, a.layer)
	shown := a.Until
	if a.Fate == Pending {
		shown = a.step
	}
	sc.add(endPart, a.b.x-20, a.b.x+6, shown, a.Until, end, a.layer)
}

// symbol is that of the weightiest thing in a step.
func (l *layout) symbol(s *Step) symbol {
	has := func(kind trace.Kind, prefix string) bool {
		return slices.ContainsFunc(s.Effects, func(e Effect) bool { return e.Kind == kind && e.Label != "" && strings.HasPrefix(e.Label, prefix) })
	}
	switch {
	case s.Kind == trace.Crash && s.Label == turnsLiar:
		return liarSymbol
	case s.Kind == trace.Crash:
		return crashSymbol
	case s.Kind == trace.Recover:
		return recoverySymbol
	case has(trace.Indicate, "decides"):
		return decisionSymbol
	case s.Kind >= trace.Detect && s.Kind <= trace.Trust || has(trace.Trigger, "") || has(trace.Indicate, "suspects") || has(trace.Indicate, "detects"):
		return suspicionSymbol
	case s.Kind == trace.Request:
		return requestSymbol
	case has(trace.Indicate, ""):
		return indicationSymbol
	case s.Kind == trace.Timeout:
		return timeoutSymbol
	default:
		return stepSymbol
	}
}

func (l *layout) step(sc *scene, i int) {
	s, x := &l.Steps[i], l.xOf(i)
	dot := point{x, lane(max(s.At, 0))}
	svg := tooltip(s.Text)
	switch {
	case isRule(s):
		sc.add(rulePart, x, x, i, i, path("rule", point{x, captionY}, "V"+number(l.bottom()-footroom+laneGap/4)))
		return
	case s.At != Nobody && s.Kind != trace.Idle:
		svg += glyph(l.symbol(s), dot)
		sc.used[l.symbol(s)] = true
	case s.Marks == nil:
		return
	}
	if s.Marks != nil {
		svg += glyph(violationSymbol, dot)
		sc.used[violationSymbol] = true
	}
	sc.add(dotPart, x-14, x+14, i, i, svg, l.needs(i)...)
}
