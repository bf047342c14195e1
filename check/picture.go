package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// Extent is how much of a run a picture is made of.
type Extent uint8

// The extents. They differ only for a long run.
const (
	// Window is all that a page or an SVG can show. It has variables only as far as a page goes.
	Window Extent = iota
	// Whole is every step, for a trace that is to be kept.
	Whole
	// Ending is every step, and the variables only as they are after the last.
	Ending
)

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
	if at, ok := errors.AsType[*scenario.Error](r.stopped); ok {
		p.Findings = append(p.Findings, picture.Finding{Headline: fmt.Sprintf("The run ends before line %d, which cannot be played:", at.Line), What: text.Safe(at.Err.Error())})
	}
	for _, check := range r.Checks {
		found := picture.Finding{Headline: "Not met: " + check.Text, What: text.Safe(check.Found)}
		if check.Violation != nil {
			found.Headline, found.Statement = headline(r.Script.Stack, check.Property), text.Safe(check.Property.Statement)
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
		p.Findings = []picture.Finding{{Headline: headline(r.Stack, *c.Property), Statement: text.Safe(c.Property.Statement), What: text.Safe(c.Violation.What)}}
	default:
		p.Findings = []picture.Finding{unsettledFinding(c.Trace)}
	}
	return p
}

func breachFinding(b *upon.Breach, names trace.Names) picture.Finding {
	paragraphs := strings.Split(strings.ReplaceAll(breachText(b, names), ")\n", ").\n"), "\n\n")
	return picture.Finding{Headline: paragraphs[0], What: strings.Join(strings.Fields(strings.Join(paragraphs[1:], " ")), " ")}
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
