package check

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// Extent is how much of a run a picture is made of.
type Extent uint8

// The extents. They differ only for a long run.
const (
	// Window is all that a page or an SVG can show.
	Window Extent = iota
	// Whole is every step, for a trace that is to be kept.
	Whole
)

// nearby is how many steps a Window has on each side of the last mark: enough to see most runs settle.
const nearby = 3 * picture.MostEvents

// encore is how to make a run again. Runs are judged with no eye on their variables, which
// would be slow, so a picture is of a second one.
type encore struct {
	stack    *scenario.Stack
	settings *settings
	job      job
	stopAt   int64 // the step that never ends, if there is one
	dictated bool  // somebody chose the moves, or they have been shrunk
}

// Picture puts the run into words, with its variables. It plays the script again. It gives
// nil if there is no trace, as when a handler that never returned could not be found again.
func (r *Run) Picture(extent Extent) *picture.Run {
	if len(r.Trace.Events) == 0 {
		return nil
	}
	source, starts := r.encore.shoot(r.Trace, r.marks(), extent)
	source.Remarks = r.narration(starts)
	p := picture.Take(source)
	r.encore.entitle(p, source, r.Trace)
	if r.Script.File != "" {
		p.Title = text.Safe(strings.TrimSuffix(filepath.Base(r.Script.File), ".upon"))
	}
	p.Opening, p.Scenario, p.Verdict = r.Script.Opening, r.Script.String(), r.tally()
	if r.Breach != nil {
		p.Findings = append(p.Findings, breachFinding(r.Breach, r.Trace.Names))
	} else if r.Exhausted {
		p.Findings = append(p.Findings, unsettledFinding(r.Trace))
	}
	for _, check := range r.Checks {
		found := picture.Finding{Headline: "Not met: " + check.Text, What: text.Safe(check.Found)}
		if check.Violation != nil {
			found.Headline, found.Statement = text.Safe(check.Property.String())+" is violated.", text.Safe(check.Property.Statement)
		}
		if (check.Violation != nil || check.Verdict == Violated) && !slices.Contains(p.Findings, found) {
			p.Findings = append(p.Findings, found)
		}
	}
	const most = 6
	if more := len(p.Findings) - most; more > 0 {
		p.Findings = append(p.Findings[:most], picture.Finding{Headline: fmt.Sprintf("And %d more.", more)})
	}
	return p
}

// narration puts a comment at the first step of the line after it, and an expectation at the last step before it.
// starts has the number of the latest step when each line began.
func (r *Run) narration(starts []int) map[int][]picture.Remark {
	remarks, checks, last := map[int][]picture.Remark{}, r.Checks, moves(r.Trace)
	add := func(step int, remark picture.Remark) {
		if remark.Text != "" {
			remarks[min(step, last)] = append(remarks[min(step, last)], remark)
		}
	}
	for i, start := range starts {
		switch l := r.Script.Lines[i]; {
		case l.Op != scenario.Expect:
			add(start+1, picture.Remark{Text: l.Comment})
		case len(checks) > 0:
			add(start, picture.Remark{Text: l.Comment})
			add(start, picture.Remark{Text: checks[0].Text, Verdict: string(checks[0].Verdict), Found: text.Safe(checks[0].Found)})
			checks = checks[1:]
		}
	}
	add(last, picture.Remark{Text: r.Script.Closing})
	return remarks
}

// Picture is [Run.Picture] for one of the report's runs.
func (r *Report) Picture(c *Counterexample, extent Extent) *picture.Run {
	if len(c.Trace.Events) == 0 {
		return nil
	}
	source, _ := c.encore.shoot(c.Trace, c.marks(), extent)
	p := picture.Take(source)
	c.encore.entitle(p, source, c.Trace)
	p.Scenario, p.Notes = c.Scenario, append(p.Notes, r.notes(c)...)
	switch {
	case c.Breach != nil:
		p.Findings = []picture.Finding{breachFinding(c.Breach, c.Trace.Names)}
	case c.Property != nil:
		p.Findings = []picture.Finding{{Headline: r.headline(c), Statement: text.Safe(c.Property.Statement), What: text.Safe(c.Violation.What)}}
	default:
		p.Findings = []picture.Finding{unsettledFinding(c.Trace)}
	}
	return p
}

func breachFinding(b *upon.Breach, names trace.Names) picture.Finding {
	headline, what, _ := strings.Cut(breachText(b, names), "\n")
	return picture.Finding{Headline: headline, What: strings.Join(strings.Fields(what), " ")}
}

func unsettledFinding(t trace.Trace) picture.Finding {
	return picture.Finding{Headline: "The run met its budget before it settled.", What: busyWith(t)}
}

// entitle says what the run is of, and how long it was.
func (e encore) entitle(p *picture.Run, source *picture.Source, t trace.Trace) {
	p.Title, p.Model, p.Events = text.Safe(e.stack.Abstraction), e.stack.Model.String(), len(t.Events)
	if len(e.stack.Setup) > 0 {
		if algorithm, named := strings.CutPrefix(e.stack.Setup[0], "algorithm "); named {
			p.Title = text.Safe(algorithm)
		}
	}
	for _, event := range t.Events {
		if event.Kind == trace.Trigger {
			p.Events--
		}
	}
	if source.Camera.IsBlank() {
		p.Notes = append(p.Notes, "The variables are not shown, because the same moves gave another run the second time.")
	}
}

// shoot makes the run again with its layers and a camera. If that gives another run, the source is the first as it was.
// It also gives, for each line that a script played, the number of the step before it.
func (e encore) shoot(first trace.Trace, marks map[int]string, extent Extent) (source *picture.Source, starts []int) {
	camera := &picture.Camera{}
	if focus := slices.Max(append(slices.Collect(maps.Keys(marks)), 0)); extent == Window {
		step := first.Events[focus].Step
		camera.From = step - nearby
		if end := slices.IndexFunc(first.Events, func(e trace.Event) bool { return e.Step > step+nearby }); end >= 0 {
			first.Events = first.Events[:end]
		}
	}
	r, last := newRunner(e.stack, e.settings), moves(first)
	r.stopAt, r.stage.Playing = e.stopAt, func(scenario.Line) { starts = append(starts, moves(r.stage.Trace())) }
	hang := r.supervise(func() {
		_, _ = r.run(0, func(stage *scenario.Stage, start opener) error { // the first run has had any error
			return e.job(stage, func(c sim.Config) {
				*camera = picture.Camera{From: camera.From}
				c.Layers, c.Stepped = true, func(step int, at upon.ID) {
					if step <= last {
						camera.Shoot(first.Names, step, at, stage.Modules(at))
					}
				}
				start(c)
			})
		})
	})
	source = &picture.Source{
		Trace: first, Marks: marks, Recovery: e.stack.Model.Recovery, Dictated: e.dictated, Section: e.stack.Section, Cuts: e.stack.Cuts,
	}
	if hang != nil {
		return source, nil
	}
	second := r.stage.Trace()
	places, same := align(first, second)
	if !same {
		return source, nil
	}
	source.Trace.Events, source.Camera, source.Marks = second.Events[:places[len(first.Events)]], *camera, map[int]string{}
	for i, mark := range marks {
		source.Marks[places[i]] = mark
	}
	return source, starts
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
