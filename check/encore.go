package check

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// sequel is how many events a Window has after the last mark: enough to see most runs settle.
const sequel = 5 * picture.MostEvents

// encore is how to make a run again. Runs are judged with no eye on their variables, which
// would be slow, so a picture is of a second one.
type encore struct {
	stack    *scenario.Stack
	settings *settings
	job      job
	stopAt   int64           // the step that never ends, if there is one
	dictated bool            // somebody chose the moves, or they have been shrunk
	camera   *picture.Camera // of a run that cannot be made again, and has brought its own
}

// shoot makes the run again with its layers and a camera. If that keeps giving another run, the source is the first as it was.
// It also gives, for each line that a script played, the number of the step before it.
func (e encore) shoot(first trace.Trace, marks map[int]string, extent Extent) (source *picture.Source, starts []int) {
	from, to := 0, moves(first)
	var closing []trace.Event
	switch extent {
	case Window:
		focus := slices.Max(append(slices.Collect(maps.Keys(marks)), 0))
		from, to = stepAfter(first, focus, -picture.MostEvents), stepAfter(first, focus, picture.MostEvents)
		last := stepAfter(first, focus, sequel)
		if quiet, isLong := longQuiet(first); isLong && quiet < last {
			closing = slices.Clone(first.Events[len(first.Events)-1:])
			last, to, closing[0].Step = quiet, min(to, quiet), quiet+1
		}
		if end := slices.IndexFunc(first.Events, func(e trace.Event) bool { return e.Step > last }); end >= 0 {
			first.Events = first.Events[:end]
		}
	case Ending:
		from = math.MaxInt
	}
	source = &picture.Source{
		Trace: first, Marks: marks, Recovery: e.stack.Model.Recovery, Dictated: e.dictated, Section: e.stack.Section, Cuts: e.stack.Cuts,
	}
	defer func() { source.Trace.Events = append(slices.Clip(source.Trace.Events), closing...) }()
	if e.camera != nil {
		source.Camera = *e.camera
		return source, nil
	}
	// A range over a small map soon goes the same way again.
	const tries, effort = 2000, 30_000
	for range min(tries, 1+effort/len(first.Events)) {
		second, camera, starts := e.film(first, from, to)
		if camera == nil {
			break
		}
		if places, same := align(first, second); same {
			source.Trace.Events, source.Camera, source.Marks = second.Events[:places[len(first.Events)]], *camera, map[int]string{}
			for i, mark := range marks {
				source.Marks[places[i]] = mark
			}
			return source, starts
		}
	}
	return source, nil
}

// longQuiet reports whether a run settles only after very many steps that nobody chose and no application saw. It gives a step well into those.
func longQuiet(t trace.Trace) (step int, isLong bool) {
	end := len(t.Events) - 1
	start := end
	for start > 0 && t.Events[start].Kind != trace.Indicate && t.Events[start].Kind != trace.Settle {
		start--
	}
	return stepAfter(t, start, picture.MostEvents/5), t.Events[end].Kind == trace.Settled && end-start > picture.MostEvents
}

// stepAfter gives the step that lies so many events from one, counted as a page counts them.
func stepAfter(t trace.Trace, event, events int) int {
	for direction := cmp.Compare(events, 0); events != 0 && event+direction >= 0 && event+direction < len(t.Events); {
		if event += direction; t.Events[event].Kind != trace.Trigger {
			events -= direction
		}
	}
	return t.Events[event].Step
}

// film does the job once, and notes the variables between two steps. There is no camera if a step did not end.
func (e encore) film(first trace.Trace, from, to int) (trace.Trace, *picture.Camera, []int) {
	var camera *picture.Camera
	var starts []int
	r := newRunner(e.stack, e.settings)
	r.stopAt, r.stage.Playing = e.stopAt, func(scenario.Line) { starts = append(starts, moves(r.stage.Trace())) }
	if r.supervise(func() {
		_, _ = r.run(0, func(stage *scenario.Stage, start opener) error { // the first run has had any error
			return e.job(stage, func(c sim.Config) {
				camera = &picture.Camera{From: from}
				c.Layers, c.Stepped = true, func(step int, at upon.ID) {
					if step <= to {
						camera.Shoot(first.Names, step, at, stage.Modules(at))
					}
				}
				start(c)
			})
		})
		camera.CatchUp(first.Names)
	}) != nil {
		return trace.Trace{}, nil, nil
	}
	return r.stage.Trace(), camera, starts
}

// align finds each event of a trace in another that has its layers, and may go on for longer. The last place is where it ends there.
func align(first, second trace.Trace) (places []int, same bool) {
	next := 0
	skip := func(want trace.Kind) {
		for want != trace.Trigger && next < len(second.Events) && second.Events[next].Kind == trace.Trigger {
			next++
		}
	}
	for _, e := range first.Events {
		if skip(e.Kind); next == len(second.Events) {
			return nil, false
		}
		if e.Kind == trace.Send {
			e.Name = cmp.Or(e.Name, second.Events[next].Name)
		}
		if !alike(first.Names, e, second.Events[next]) {
			return nil, false
		}
		places, next = append(places, next), next+1
	}
	skip(trace.Start)
	return append(places, next), true
}
