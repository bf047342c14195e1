package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// glossary names the fields of each kind of message that was sent, and of the records within them.
func glossary(t trace.Trace) string {
	const mostEvents = 2000
	var kinds []string
	for _, e := range t.Events[:min(len(t.Events), mostEvents)] {
		if e.Kind != trace.Send {
			continue
		}
		for part := range t.Names.Describe(e.Value).Parts() {
			var fields []string
			for _, key := range part.Keys {
				fields = append(fields, key.Text)
			}
			if kind := part.Text + "(" + strings.Join(fields, ", ") + ")"; part.Shape == trace.Record && len(fields) > 1 && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return text.Paragraph("", text.Safe("The fields of the messages: "+cmp.Or(strings.Join(kinds, "; "), "none")+"."))
}

// explain is the failure report, for a reader who knows the course and nothing of
// this package: what is wrong, the run that shows it, and how to see it again.
func (r *Report) explain(c *Counterexample, repeat string) string {
	drawing := trace.Drawing{Marks: c.marks(), Layers: r.layers, Steps: 50}
	var parts []string
	switch {
	case c.Breach != nil:
		parts = append(parts, breachText(c.Breach, c.Trace.Names))
	case c.Property != nil:
		parts = append(parts, r.accuse(c))
	default:
		drawing.Steps = 20
		parts = append(parts, text.Paragraph("", "Inconclusive: a run met its budget before it settled, so nothing can be said to hold."),
			text.Paragraph("", busyWith(c.Trace)+" Look for messages that answer each other without end, "+
				"or for timeouts that grow without end. "+
				"If the algorithm does need this many, give it more with check.Budget; "+
				"if it needs luck, fewer processes with check.Processes."))
	}
	if len(c.Trace.Events) > 0 {
		if moves(c.Trace) > 10*drawing.Steps { // so little of it can be shown that more would not help
			drawing.Steps = 14
		}
		parts = append(parts, diagram(c.Trace, c.Model, drawing))
		if r.Stack.Led { // whose messages are mostly numbers
			parts = append(parts, glossary(c.Trace))
		}
	}
	for _, note := range r.notes(c) {
		parts = append(parts, text.Paragraph("", note))
	}
	if c.Scenario != "" {
		how := "play it with check.Scenario"
		if len(r.Stack.Setup) > 0 {
			how = `run "upon play" on it`
		}
		parts = append(parts, "To replay this run, save these lines as a .upon file and "+how+":\n\n"+indented(c.Scenario))
	}
	if repeat != "" && r.Search != nil {
		parts = append(parts, "To repeat the search:\n\n"+indented(repeat+"\n"))
	} else if repeat != "" {
		parts = append(parts, fmt.Sprintf("To repeat the check, which found this at schedule %d:\n\n%s", c.Schedule, indented(repeat+"\n")))
	}
	return strings.Join(parts, "\n")
}

// accuse states the property, and who broke it with what.
func (r *Report) accuse(c *Counterexample) string {
	return text.Paragraph("", headline(r.Stack, *c.Property)) + text.Paragraph("  ", text.Safe(c.Property.Statement)) +
		"\n" + text.Paragraph("", text.Safe(c.Violation.What))
}

func headline(stack *scenario.Stack, p spec.Property) string {
	if !stack.Promises(p) {
		return text.Safe(fmt.Sprintf("%v is violated; %s does not promise it.", p, stack.Abstraction))
	}
	return text.Safe(fmt.Sprintf("%v is violated.", p))
}

func (c *Counterexample) marks() map[int]string {
	if c.Violation != nil {
		return c.Violation.Marks
	}
	return breachMark(c.Trace, c.Breach)
}

func indented(lines string) string {
	var b strings.Builder
	for line := range strings.Lines(lines) {
		if line != "\n" {
			b.WriteString("    ")
		}
		b.WriteString(line)
	}
	return b.String()
}

func diagram(t trace.Trace, model sim.Model, d trace.Drawing) string {
	title := fmt.Sprintf("A run of %s in the model %v:", text.Count(len(t.Names), "process"), model)
	legend := trace.Legend
	if model.Lies {
		legend += "   ? liar"
	}
	return text.Paragraph("", title) + "\n" + t.Diagram(d) + "\n" + legend + "\n"
}

// notes answers "but can that really happen?".
func (r *Report) notes(c *Counterexample) (notes []string) {
	events, names := c.Trace.Events, c.Trace.Names
	lossless := r.Stack.Model.Links != sim.FairLossLinks && !r.Stack.Model.Omissions
	if lossless && slices.ContainsFunc(events, func(e trace.Event) bool { return e.Kind == trace.Lose }) {
		notes = append(notes, "Sending is not arriving: when a process crashes, any message that it still has in flight may be lost.")
	}
	if lost, later, ok := c.Trace.Overtaken(); ok && lossless {
		notes = append(notes, fmt.Sprintf("In this run %s from %s to %s is lost although %s, sent later, arrives. "+
			"Perfect links allow that, and FIFO links do not.",
			names.Show(lost.Value), names.Of(lost.Peer), names.Of(lost.At), names.Show(later.Value)))
	}
	if c.Unreadable != "" {
		notes = append(notes, "This run did happen, but a lie in it cannot be written out, so its scenario does not replay: "+c.Unreadable)
	}
	if speaks := func(e trace.Event) bool { return e.Kind == trace.Speak }; r.Stack.Model.LockStep && r.Stack.Inputs != nil &&
		c.Property != nil && c.Property.Liveness && !slices.ContainsFunc(events, speaks) {
		notes = append(notes, "No process has taken part in a round. Once it has its input, an algorithm calls Start on its runner.")
	}
	if r.Unrepeatable != "" {
		notes = append(notes, "Unrepeatable run. "+r.Unrepeatable)
	} else if !c.Replays && c.Breach == nil {
		notes = append(notes, "Unrepeatable run. This run did happen, but its scenario then went another way. "+
			"Look for a range over a Go map, math/rand, time.Now, a goroutine or a global variable.")
	}
	return notes
}

func breachText(b *upon.Breach, names trace.Names) string {
	who := "A process"
	if names != nil {
		who = names.Of(b.Process)
	}
	s := fmt.Sprintf("Breach of the contract: %s.\n\n", b.Kind) +
		text.Paragraph("", text.Clip(text.Safe(who+" "+b.What), 8*text.Columns)+".")
	for i, where := range b.Where {
		s += fmt.Sprintf("    %s %s\n", []string{"in", "by"}[min(i, 1)], text.Clip(text.Safe(where), text.Columns-7))
	}
	return s + "\n" + text.Paragraph("", b.Remedy)
}

// breachMark points at the last event, which is in the step that broke the contract.
func breachMark(t trace.Trace, b *upon.Breach) map[int]string {
	marks := map[int]string{}
	if b != nil {
		for i, e := range slices.Backward(t.Events) {
			if !e.Kind.IsEffect() {
				marks[i] = string(b.Kind)
				break
			}
		}
	}
	return marks
}

// busyWith says what a run was still doing when it was stopped.
func busyWith(t trace.Trace) string {
	for _, e := range slices.Backward(t.Events) {
		if e.Kind == trace.Receive || e.Kind == trace.Timeout {
			return fmt.Sprintf("After %s it was still at \"%s\".", text.Count(moves(t), "step"), t.Names.Say(e))
		}
	}
	return "It had hardly begun."
}
