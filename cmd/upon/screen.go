package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// show says what has happened since an earlier run, if one is given; then the state, the verdicts, and the moves.
func (w *walk) show(before *check.Run) {
	const mostListed = 40
	p := w.run.Picture(check.Ending)
	if p == nil {
		return
	}
	since, checked := len(p.Steps), len(w.run.Checks)
	if before != nil {
		events := before.Trace.Events
		since, checked = min(events[len(events)-1].Step, since), len(before.Checks)-len(w.properties)
	}
	earlier := w.variables
	if w.variables = p.Variables(len(p.Steps)); before == nil {
		earlier = w.variables
	}
	parts := []string{happened(p.Steps[since:], w.output.layers), table(p, earlier, w.variables), inFlight(p)}
	var verdicts strings.Builder
	for _, c := range w.run.Checks[min(max(checked, 0), len(w.run.Checks)-len(w.verdicts())) : len(w.run.Checks)-len(w.verdicts())] {
		verdicts.WriteString(text.Paragraph("", strings.TrimSpace(fmt.Sprintf("%s: %s. %s", c.Text, c.Verdict, text.Safe(c.Found)))))
	}
	for _, c := range w.verdicts() {
		if c.Violation != nil {
			verdicts.WriteString(text.Paragraph("", text.Safe(fmt.Sprintf("%v is violated. %s", c.Property, c.Found))))
		}
	}
	if w.run.Breach != nil || w.run.Exhausted {
		verdicts.WriteString(text.Paragraph("", p.Findings[0].Headline+" "+p.Findings[0].What))
	} else if w.run.Verdict == check.Holds && before != nil {
		verdicts.WriteString("Nothing is pending, and every property holds.\n")
	}
	if liar := slices.Index(p.Faults(len(p.Steps)), "lies"); liar >= 0 {
		verdicts.WriteString(text.Paragraph("", fmt.Sprintf(`A liar may also say what nobody has: type "%s says MESSAGE to all"%s.`,
			p.Processes[liar], map[bool]string{true: `, and then "in round" and its number`}[w.script.Stack.Model.LockStep])))
	}
	parts = slices.DeleteFunc(append(parts, verdicts.String(), w.menu(mostListed)), func(part string) bool { return part == "" })
	w.say("\n" + strings.Join(parts, "\n"))
}

// happened lists some steps with their effects, less the middle if they are many.
func happened(steps []picture.Step, layers bool) string {
	const most = 24
	var lines []string
	for _, s := range steps {
		for _, remark := range s.Remarks {
			if remark.Verdict == "" {
				lines = append(lines, text.Paragraph("# ", remark.Text))
			}
		}
		lines = append(lines, text.Paragraph("", s.Text))
		for _, e := range s.Effects {
			if (e.Kind != trace.Trigger || layers) && s.Kind != trace.Duplicate {
				lines = append(lines, text.Paragraph("    ", e.Text))
			}
		}
	}
	if len(lines) > most {
		lines = slices.Replace(lines, most/2, len(lines)-most/2, fmt.Sprintf("(%s more: \"draw\" shows the run)\n", text.Count(len(lines)-most, "line")))
	}
	return strings.Join(lines, "")
}

// table has a row for each variable, the top module's first, and a column for each process. A star marks what has changed.
func table(p *picture.Run, before, now [][]picture.Change) string {
	const abreast, mostLines = 4, 4
	var rows []string
	values, margin := map[string][]string{}, 0
	for q, variables := range now {
		for _, v := range variables {
			row, star := v.Module+"."+v.Name, "* "
			if values[row] == nil {
				rows, values[row], margin = append(rows, row), make([]string, len(now)), max(margin, text.Width(row)+1)
			}
			if slices.Contains(before[q], v) {
				star = "  "
			}
			values[row][q] = star + v.Value
		}
	}
	var b strings.Builder
	faults := p.Faults(len(p.Steps))
	for first := 0; first < len(now) && rows != nil; first += abreast {
		end := min(first+abreast, len(now))
		width := max(12, (text.Columns-margin)/(end-first))
		line := func(head string, cell func(q int) string) {
			head = text.Pad(head, margin)
			for q := first; q < end; q++ {
				head += text.Pad(cell(q), width)
			}
			if head = strings.TrimRight(head, " "); head != "" {
				b.WriteString(head + "\n")
			}
		}
		line("", func(q int) string { return "  " + p.Processes[q] + strings.TrimSuffix(" ("+faults[q]+")", " ()") })
		for _, row := range rows {
			for i := 0; i < mostLines && strings.Join(values[row][first:end], "") != ""; i++ {
				line(map[int]string{0: row}[i], func(q int) string {
					star, value := values[row][q][:min(2, len(values[row][q]))], values[row][q][min(2, len(values[row][q])):]
					if lines := text.WrapWithin(value, width-3, mostLines); i < len(lines) {
						return text.Pad(map[int]string{0: star}[i], 2) + lines[i]
					}
					return ""
				})
			}
		}
	}
	return b.String()
}

func inFlight(p *picture.Run) string {
	const most = 12
	var lines []string
	for _, s := range p.Steps {
		for _, e := range s.Effects {
			if m := e.Sent; m != nil && m.Fate == picture.Pending {
				lines = append(lines, text.Clip(fmt.Sprintf("  %s -> %s: %s", p.Processes[m.From], p.Processes[m.To], m.Text), text.Columns)+"\n")
			}
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("  and %d more\n", len(lines)-most))
	} else if lines == nil {
		return ""
	}
	return "In flight:\n" + strings.Join(lines, "")
}

// menu lists the first so many moves, in as many columns as fit.
func (w *walk) menu(most int) string {
	var b strings.Builder
	shown, width := w.choices[:min(most, len(w.choices))], 0
	for _, choice := range shown {
		width = max(width, text.Width(choice)+7)
	}
	columns := max(1, text.Columns/max(width, 1))
	rows := max((len(shown)+columns-1)/columns, min(len(shown), 8))
	for row := range rows {
		line := ""
		for i := row; i < len(shown); i += rows {
			line += text.Pad(fmt.Sprintf("%3d  %s", i+1, shown[i]), width)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if len(shown) < len(w.choices) {
		fmt.Fprintf(&b, "     and %d more, which \"all\" lists\n", len(w.choices)-len(shown))
	} else if len(shown) == 0 {
		b.WriteString("Nothing more can happen. You may undo, or save.\n")
	}
	if len(w.undone) > 0 {
		b.WriteString("  r  " + w.script.Write(w.undone[len(w.undone)-1][0]) + " (redo)\n")
	}
	return b.String()
}
