package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Run is the outcome of one script.
type Run struct {
	// Verdict is Holds if every expectation does, be it that a property is violated.
	Verdict spec.Verdict
	Script  *scenario.Script
	Trace   trace.Trace
	Checks  []scenario.Check
	// Remarks are on other lines, and have no verdict.
	Remarks []scenario.Check
	// Breach is the breach of the contract that ended the run, if one did.
	Breach *upon.Breach
	// Exhausted says that the run met its budget.
	Exhausted bool

	layers  bool
	stopped error // at a line that cannot be played
	encore  encore
}

func playJob(script *scenario.Script, s *settings, checks *[]scenario.Check) job {
	return func(stage *scenario.Stage, start opener) error {
		config := s.config(script)
		config.Layers = s.layers
		start(config)
		made, err := script.Play(stage)
		if checks != nil {
			*checks = made
		}
		return err
	}
}

// Play plays a script and checks its expectations. Its error is for a line that
// cannot be played, and comes with the run up to that line. Of the options it heeds Budget, StepTimeout and Layers.
func Play(script *scenario.Script, options ...Option) (*Run, error) {
	s, err := configure(script.Stack, options)
	if err != nil {
		return nil, err
	}
	r := newRunner(script.Stack, s)
	var checks []scenario.Check
	var failure error
	run := &Run{Verdict: Holds, Script: script, layers: s.layers}
	typed := slices.ContainsFunc(script.Lines, func(l scenario.Line) bool { return l.Number > 0 })
	run.encore = encore{stack: script.Stack, settings: s, job: playJob(script, s, nil), dictated: typed}
	if hang := r.supervise(func() { _, failure = r.run(1, playJob(script, s, &checks)) }); hang != nil {
		hang.job, run.encore.stopAt = run.encore.job, hang.step
		c := r.diagnose(hang)
		run.Verdict, run.Breach, run.Trace = Violated, c.Breach, c.Trace
		return run, nil
	}
	run.Trace, run.Breach = r.stage.Trace(), r.stage.Breach()
	run.Checks = slices.DeleteFunc(slices.Clone(checks), func(c scenario.Check) bool { return c.Verdict == "" })
	run.Remarks = slices.DeleteFunc(checks, func(c scenario.Check) bool { return c.Verdict != "" })
	for _, check := range run.Checks {
		run.Verdict = run.Verdict.And(check.Verdict)
	}
	if run.stopped = failure; failure != nil {
		run.Verdict = run.Verdict.And(Inconclusive)
	}
	// Expectations that all hold of a run cut short are violations of safety, which stand.
	run.Exhausted = errors.Is(r.stage.Err(), sim.ErrBudget)
	if run.Breach != nil {
		run.Verdict = Violated
	} else if run.Exhausted && (len(run.Checks) == 0 || script.Lines[len(script.Lines)-1].Op != scenario.Expect) {
		run.Verdict = run.Verdict.And(Inconclusive)
	}
	return run, failure
}

// Choices gives lines that could follow the script of a run, as [scenario.Script.Choices] does. It plays the script again.
func (r *Run) Choices() []string {
	var choices []string
	again := newRunner(r.Script.Stack, r.encore.settings)
	if r.Breach != nil || r.stopped != nil || again.supervise(func() {
		stage, _ := again.run(1, r.encore.job) // it had no error the first time
		choices = r.Script.Choices(stage)
	}) != nil {
		return nil
	}
	return choices
}

// Draw makes one random run of a stack, and gives it as a script that expects each
// property to hold. Of the options it heeds Seed, Processes and Properties.
func Draw(stack *scenario.Stack, options ...Option) (*scenario.Script, error) {
	const schedule = gentle + 1
	c, err := newCampaign(stack, options)
	if err != nil {
		return nil, err
	}
	var failure error
	if hang := c.runner.supervise(func() { _, failure = c.runner.run(schedule, c.job(c.schedule(schedule, c.properties))) }); hang != nil {
		return nil, c.runner.diagnose(hang).Breach
	}
	stage := &c.runner.stage
	if failure != nil {
		return nil, failure
	}
	script := scenario.Record(stage.Stack(), stage.Trace(), stage.Seed(), false)
	for _, p := range c.properties {
		script.Lines = append(script.Lines, stack.Expect(Holds, p))
	}
	return script, nil
}

// String draws the run, and then goes through its expectations.
func (r *Run) String() string { return r.Text(0) }

// Text is String with the most steps to draw, as [trace.Drawing] takes it.
func (r *Run) Text(steps int) string {
	if r.Breach != nil {
		return r.Drawn(steps)
	}
	var b strings.Builder
	b.WriteString(r.Drawn(steps) + "\n")
	if r.Exhausted {
		b.WriteString(text.Paragraph("", "The run met its budget before it settled. "+busyWith(r.Trace)) + "\n")
	}
	for _, check := range slices.Concat(r.Remarks, r.Checks) {
		r.writeCheck(&b, check)
	}
	if tally := r.tally(); tally != "" {
		b.WriteString(strings.Repeat("\n", min(len(r.Checks), 1)) + tally + "\n")
	}
	return b.String()
}

// Drawn is the first part of Text: the diagram, and any breach.
func (r *Run) Drawn(steps int) string {
	drawn := diagram(r.Trace, r.Script.Stack.Model, trace.Drawing{Marks: r.marks(), Layers: r.layers, Steps: steps})
	if r.Breach != nil {
		drawn += "\n" + breachText(r.Breach, r.Trace.Names)
	}
	return drawn
}

func (r *Run) marks() map[int]string {
	marks := breachMark(r.Trace, r.Breach)
	for _, check := range r.Checks {
		if check.Violation != nil {
			maps.Copy(marks, check.Violation.Marks)
		}
	}
	return marks
}

// tally is the verdict in a sentence, unless the run was cut short by a line or a breach.
func (r *Run) tally() string {
	counts := map[spec.Verdict]int{}
	for _, check := range r.Checks {
		counts[check.Verdict]++
	}
	switch total := text.Count(len(r.Checks), "expectation"); {
	case r.stopped != nil || r.Breach != nil:
		return ""
	case len(r.Checks) == 0:
		return fmt.Sprintf("%s: the scenario expects nothing.", r.Verdict)
	case r.Verdict == Violated:
		return fmt.Sprintf("%s: %d of %s not met.", r.Verdict, counts[Violated], total)
	default:
		return fmt.Sprintf("%s: %d of %s met.", r.Verdict, counts[Holds], total)
	}
}

func (r *Run) writeCheck(b *strings.Builder, check scenario.Check) {
	const indent = "         "
	label := map[spec.Verdict]string{Holds: "ok", Violated: "FAILED", Inconclusive: "UNKNOWN", "": "note"}[check.Verdict]
	line := check.Text
	if check.Verdict != Holds && check.Line > 0 {
		line = fmt.Sprintf("%s:%d: %s", text.Safe(r.Script.File), check.Line, line)
	}
	b.WriteString(text.Pad(label, len(indent)) + text.Clip(line, 4*text.Columns) + "\n")
	if check.Violation != nil {
		b.WriteString(text.Paragraph(indent, fmt.Sprintf("%v: %s", check.Property, check.Property.Statement)))
	}
	if check.Found != "" {
		b.WriteString(text.Paragraph(indent, text.Safe(check.Found)))
	}
}
