package picture

import (
	"math"
	"slices"
	"time"

	"github.com/upon/upon"
)

// polish moves each label to its best place now that all the lines are known, and adds those
// that are welcome if there is room: a second one on a long arrow or among unlike ones, the times, and those of the cuts.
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
			top, bottom := path[0], path[len(path)-1]
			caption.offer(0, around(point{top.x, top.y - 9}, caption.w, caption.h), around(point{bottom.x, bottom.y + 9}, caption.w, caption.h))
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
		far := !l.lockStep && a.b.x-a.a.x > long && a.b.x-a.fan.right() > long/2
		if bare := !a.fan.placed || !l.fanOf(a.flight).alone && !a.crosses(a.fan.box); a.From != a.To && a.Fate != Dropped && (far || bare) {
			again := newLabel(a.fan.class, a.origin, a.fan.lines...)
			again.layer = a.layer
			again.along(a.line)
			again.places = slices.DeleteFunc(again.places, func(p place) bool { return !bare && p.x < a.fan.right()+long/4 || l.crossings(p.box, a.fan) > 0 })
			l.welcome(again, crowded)
		}
	}
	var last time.Duration
	for _, i := range l.drawn {
		if s := &l.Steps[i]; s.Time != last && s.At != Nobody {
			stamp := newLabel(timeClass, i, rounded(s.Time).String())
			stamp.offer(0, around(point{l.xOf(i), l.bottom() + lineHeight/2}, stamp.w+8, stamp.h))
			last = s.Time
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
