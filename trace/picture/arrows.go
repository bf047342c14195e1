package picture

import (
	"math"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// fan is the copies of one message that leave in one step. They share a label.
type fan struct {
	label   *label
	carrier *flight // the label is placed when this one is
	alone   bool    // no other leaves in that step
}

type fanKey struct {
	origin      int
	text, layer string
}

type arrow struct {
	line
	*flight
}

// slant is the least time that a message takes.
func (l *layout) slant(m *flight) float64 {
	if l.lockStep {
		return max(roundRoom*l.spread, 1.7*measure(m.label, false))
	}
	return 26 + 22*l.spread*math.Sqrt(math.Abs(float64(m.To-m.From)))
}

// fanOf chooses to carry the label the first copy to reach another process, or failing that any.
func (l *layout) fanOf(m *flight) *fan {
	key := fanKey{m.origin, m.Text, m.layer}
	if l.fans[key] != nil {
		return l.fans[key]
	}
	if l.colour[m.Family] == "" {
		l.colour[m.Family] = hues[len(l.colour)%len(hues)]
	}
	words := m.label
	if l.detailed {
		words = text.Clip(m.Text, 2*labelWidth)
	}
	f := &fan{carrier: m, alone: true}
	rank := func(m *flight) []int { return []int{btoi(m.From == m.To), btoi(m.Fate != Received), m.Until} }
	for _, e := range l.Steps[m.origin].Effects {
		f.alone = f.alone && (e.Sent == nil || e.Sent.Text == m.Text || e.Sent.To == m.From || !l.shows(e.Sent.Chatter))
		if other := e.Sent; other != nil && other.Text == m.Text && e.Layer == m.layer && l.shows(other.Chatter) &&
			(other.Fate != Received || l.draws(other.Until)) && slices.Compare(rank(l.flights[other.Number]), rank(f.carrier)) < 0 &&
			(other.Fate == Received || l.draws(m.origin)) {
			f.carrier = l.flights[other.Number]
		}
	}
	f.alone = f.alone && l.Steps[m.origin].Kind != trace.Forge
	if f.carrier.From == f.carrier.To {
		words = "own " + words
	}
	f.label = newLabel(l.colour[m.Family], m.origin, words)
	f.label.layer, f.label.early, l.fans[key] = m.layer, l.lockStep, f
	return f
}

// aim draws a message from where it was sent to a point.
func (l *layout) aim(t *trial, m *flight, to point) {
	f := l.fanOf(m)
	a := &arrow{line{l.departure(m), to, f.label}, m}
	if t.arrows = append(t.arrows, a); f.carrier == m {
		f.label.places = nil
		f.label.along(a.line)
		t.labels = append(t.labels, f.label)
	}
}

// likely is the way that a message takes if nothing delays it.
func (l *layout) likely(m *flight) line {
	return line{a: point{l.xOf(m.origin), lane(m.From)}, b: point{l.xOf(m.origin) + l.slant(m), lane(m.To)}}
}

// fallShort draws a message that never arrives: it stops before the line of its receiver.
func (l *layout) fallShort(t *trial, m *flight) {
	const short, most = 0.24 * laneGap, 12
	to := point{l.xOf(m.origin) + 26, lane(m.To) + 18}
	if rise := lane(m.To) - lane(m.From); rise != 0 {
		end := lane(m.To) - math.Copysign(short, rise)
		if s, stopped := l.barrier(m); stopped && s.from <= m.origin {
			q := m.From
			for !s.parts(m.From, q) {
				q += upon.ID(math.Copysign(1, rise))
			}
			end = lane(q) - math.Copysign(laneGap/2+10, rise)
		}
		to = l.likely(m).at(end)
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

// split is a partition, from one step until another.
type split struct {
	from, until int
	sides       [][]upon.ID
	oneWay      bool
}

func (r *Run) splits() (all []split) {
	for i, s := range r.Steps {
		if last := len(all) - 1; last >= 0 && (s.Kind == trace.Partition || s.Kind == trace.Heal) {
			all[last].until = min(all[last].until, i)
		}
		if s.Kind == trace.Partition {
			all = append(all, split{i, len(r.Steps), s.Sides, s.OneWay})
		}
	}
	return all
}

// side puts those that are not named last.
func (s split) side(q upon.ID) uint {
	return uint(slices.IndexFunc(s.sides, func(side []upon.ID) bool { return slices.Contains(side, q) }))
}

func (s split) parts(p, q upon.ID) bool { return s.side(p) != s.side(q) }

func (s split) cuts(from, to upon.ID) bool {
	return s.parts(from, to) && (!s.oneWay || s.side(from) < s.side(to))
}

// barrier gives the last partition to stand in the way of a message.
func (l *layout) barrier(m *flight) (split, bool) {
	for _, s := range slices.Backward(l.splits) {
		if s.from < m.Until && s.until > m.origin && s.cuts(m.From, m.To) {
			return s, true
		}
	}
	return split{}, false
}

// departure is where a message that arrives sets out: at its sending, or once the network lets it through.
func (l *layout) departure(m *flight) point {
	const aside = 9
	if s, held := l.barrier(m); held && m.Fate == Received && s.until <= m.Until {
		return point{l.xOf(s.until), lane(m.From) + math.Copysign(aside, float64(m.To-m.From))}
	}
	return point{l.xOf(m.origin), lane(m.From)}
}
