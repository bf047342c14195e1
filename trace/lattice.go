package trace

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// Lattice is the consistent cuts of a run: all the global states that it may have gone through, for
// all that its processes can tell. A cut takes some first steps of each process, each with all its
// effects. The step in which a process starts is in every cut, and is not counted.
type Lattice struct {
	// Limit is the most cuts that Possibly and Definitely look at. There may be as many as the product
	// of the processes' numbers of steps.
	Limit int

	trace *Trace
	steps [][]step // by process, its start first
}

type step struct {
	first, end int          // in Events
	needs      clock.Vector // the least cut that has it
}

// DefaultLimit is that of a new [Lattice].
const DefaultLimit = 10_000_000

// Lattice gives the cuts of the trace, which must not change while they are in use. The simulator keeps
// a trace only if its Config says Trace; with Layers, that has the indications of every module too.
func (t *Trace) Lattice() (*Lattice, error) {
	if len(t.Events) == 0 {
		return nil, errors.New("the trace is empty, and so has no cuts: set Trace in the simulator's Config")
	}
	l := &Lattice{Limit: DefaultLimit, trace: t, steps: make([][]step, len(t.Names))}
	causality, counts := t.Causality(), make([][]int, len(t.Names)) // by process and event there, its step
	for i := 0; i < len(t.Events); {
		e, s := t.Events[i], step{first: i, end: i + 1}
		for s.end < len(t.Events) && t.Events[s.end].Kind.IsEffect() {
			s.end++
		}
		if i = s.end; !e.Kind.IsAtProcess() {
			continue
		}
		counts[e.At] = append(counts[e.At], slices.Repeat([]int{len(l.steps[e.At])}, s.end-s.first)...)
		s.needs = clock.NewVector(len(t.Names))
		for q := range s.needs {
			if events := causality.Vector(s.first).At(upon.ID(q)); events > 0 {
				s.needs[q] = counts[q][events-1]
			}
		}
		l.steps[e.At] = append(l.steps[e.At], s)
	}
	return l, nil
}

// Cut is some first steps of each process, consistent or not. Only a [Lattice] makes one.
type Cut struct {
	Steps   clock.Vector // how many, by process
	lattice *Lattice
}

func (c Cut) String() string { return fmt.Sprint(c.Steps) }

// Whole is the cut with every step.
func (l *Lattice) Whole() Cut {
	c := Cut{clock.NewVector(len(l.steps)), l}
	for p, steps := range l.steps {
		c.Steps[p] = max(len(steps)-1, 0)
	}
	return c
}

// Cut gives the one with so many steps of each process.
func (l *Lattice) Cut(steps ...int) (Cut, error) {
	if whole := l.Whole().Steps; len(steps) != len(whole) || slices.Min(steps) < 0 || !clock.Vector(steps).LessEq(whole) {
		return Cut{}, fmt.Errorf("%v is no cut of a run whose processes have %v steps", steps, []int(whole))
	}
	return Cut{slices.Clone(steps), l}, nil
}

// Consistent reports whether the cut has the sending of each message whose receipt it has.
func (c Cut) Consistent() bool {
	for p, count := range c.Steps {
		if count > 0 && !c.lattice.steps[p][count].needs.LessEq(c.Steps) {
			return false
		}
	}
	return true
}

// Events gives those of one process that are in the cut, from which a predicate works out its state.
func (c Cut) Events(p upon.ID) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		steps := c.lattice.steps[p]
		for _, s := range steps[:min(c.Steps[p]+1, len(steps))] {
			for _, e := range c.lattice.trace.Events[s.first:s.end] {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Latest gives the value of the last indication of one name that a process has triggered in the cut, or
// nil. The name has that of the module: "lamp.Switch". The run must have been traced with Layers.
func (c Cut) Latest(p upon.ID, indication string) (value any) {
	for e := range c.Events(p) {
		if e.Kind == Trigger && e.Name == indication {
			value = e.Value
		}
	}
	return value
}

// InTransit gives the Send events in the cut whose messages are not received in it, oldest first. Those that are lost are among them.
func (c Cut) InTransit() (sends []Event) {
	received := map[int]bool{}
	for p := range upon.ID(len(c.Steps)) {
		for e := range c.Events(p) {
			switch e.Kind {
			case Send:
				sends = append(sends, e)
			case Receive:
				received[e.Message] = true
			}
		}
	}
	slices.SortFunc(sends, func(a, b Event) int { return a.Message - b.Message })
	return slices.DeleteFunc(sends, func(e Event) bool { return received[e.Message] })
}

// All gives each consistent cut once, in lexical order. It keeps none of them, and has no limit.
func (l *Lattice) All() iter.Seq[Cut] {
	return func(yield func(Cut) bool) {
		for at := clock.NewVector(len(l.steps)); at != nil && yield(Cut{at, l}); {
			at = l.after(at)
		}
	}
}

// after is Garg's: add a step of the last process that can take one without those before it, and keep of
// the later processes only what is then needed.
func (l *Lattice) after(at clock.Vector) clock.Vector {
	for k := len(at) - 1; k >= 0; k-- {
		if at[k]+1 >= len(l.steps[k]) || !l.steps[k][at[k]+1].needs[:k].LessEq(at) {
			continue
		}
		next := l.steps[k][at[k]+1].needs
		for p, count := range at[:k] {
			if count > 0 {
				next = next.Merge(l.steps[p][count].needs)
			}
		}
		return slices.Clone(next)
	}
	return nil
}

func (l *Lattice) tooMany() error {
	return fmt.Errorf("the run has more than %d consistent cuts to look at: take a shorter one, or raise the lattice's Limit", l.Limit)
}

// Possibly gives a consistent cut of which a predicate holds, or nil if there is none.
func (l *Lattice) Possibly(holds func(Cut) bool) (*Cut, error) {
	left := l.Limit
	for c := range l.All() {
		if left--; left < 0 {
			return nil, l.tooMany()
		} else if holds(c) {
			return &c, nil
		}
	}
	return nil, nil
}

// Definitely reports whether a predicate holds at some point of every order in which the steps may
// have happened. As Cooper and Marzullo do, it looks level by level for a way that avoids it.
func (l *Lattice) Definitely(holds func(Cut) bool) (bool, error) {
	whole, left := l.Whole().Steps, l.Limit
	for level := []clock.Vector{clock.NewVector(len(whole))}; len(level) > 0; {
		var next []clock.Vector
		for _, at := range level {
			switch left--; {
			case left < 0:
				return false, l.tooMany()
			case holds(Cut{at, l}):
				continue
			case whole.LessEq(at):
				return false, nil
			}
			for p := range upon.ID(len(at)) {
				if c := at.Tick(p); at[p] < whole[p] && l.steps[p][c[p]].needs.LessEq(c) {
					next = append(next, c)
				}
			}
		}
		slices.SortFunc(next, slices.Compare)
		level = slices.CompactFunc(next, slices.Equal)
	}
	return true, nil
}
