package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

const stepHelp = `  3           make that move; any line of a scenario will do too, such as "partition P1 | P2"
  # words     narrate the next move
  undo, redo  take a move back, or make it again; an empty line is redo; "u" and "r" will do
  rewind      take all moves back, to redo them one by one
  all         list every move, if there are many
  draw        draw the run so far
  save FILE   write the run as a scenario, or as .html, .svg, .jsonl or .log
  quit
`

// mostStepped bounds the list of moves, which grows with the square of the processes.
const mostStepped = 16

func (a *app) stepCommand() *cobra.Command {
	var s subject
	cmd := &cobra.Command{
		Use:   "step {NAME [SETTING=VALUE]... [over NAME]... | FILE}",
		Short: "Make a run by hand, one event at a time",
		Long: `Step lists what can happen next, lets you pick, and shows each process's variables. With
a scenario, or the name of an exercise, it goes on from the end of that. It understands:

` + stepHelp,
		Example: "  upon step lazy-rb\n  upon step paxos -n 3 --save mine.upon\n  upon step mine.upon",
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json {
				return errors.New("step is a dialogue, and has no --json. Save the run, and play that")
			}
			w, err := s.walk(cmd, args)
			if err != nil {
				return err
			}
			w.converse(cmd.InOrStdin())
			if s.save != "" {
				w.err = errors.Join(w.err, w.keep(s.save))
			}
			return errors.Join(w.err, s.output.write(cmd, func(extent check.Extent) *picture.Run { return w.whole().Picture(extent) }))
		},
	}
	s.addTo(cmd, mostStepped, fmt.Sprint(usual))
	cmd.Flags().Lookup("seed").Usage = "seed of the processes' own random choices"
	return cmd
}

// walk is a run that its user makes. It is always a script, played from the start, so what is saved replays.
type walk struct {
	cmd        *cobra.Command
	output     output
	properties []spec.Property
	script     scenario.Script
	undone     [][]scenario.Line // the last to be taken back comes last
	run        *check.Run        // of the script, and then a line for each property
	choices    []string
	variables  [][]picture.Change // as they were last shown
	comments   string             // that wait for their move
	saved      map[string]bool    // the scenarios that it may replace
	err        error              // of reading or writing
}

func (s *subject) walk(cmd *cobra.Command, args []string) (*walk, error) {
	script, err := s.opening(cmd, args)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(s.save); err == nil {
		return nil, fmt.Errorf("--save: %s is there already, and is never replaced", s.save)
	} else if _, err := os.Stat(filepath.Dir(s.save)); err != nil {
		return nil, fmt.Errorf("--save: %w", err)
	} else if len(script.Names) > mostStepped {
		return nil, tooManyToStep(len(script.Names))
	}
	w := &walk{cmd: cmd, output: s.output, script: *script, saved: map[string]bool{}}
	if w.properties, err = script.Stack.Judged(s.properties); err != nil {
		return nil, err
	}
	if err := w.try(script.Lines); err != nil {
		return nil, err
	}
	return w, errors.Join(mismatch(w.run.Breach), s.output.validate())
}

func tooManyToStep(n int) error {
	return fmt.Errorf("step takes 1 to %d processes, not %d", mostStepped, n)
}

// opening gives the script that the arguments name: a file, an exercise, or a stack with no move yet.
func (s *subject) opening(cmd *cobra.Command, args []string) (*scenario.Script, error) {
	_, unknown := catalog.Find(args[0])
	if _, absent := os.Stat(args[0]); len(args) == 1 && unknown != nil {
		script, err := findExercise(args[0])
		if absent == nil || err != nil && strings.ContainsAny(args[0], `./\`) {
			script, err = read(cmd, args[0], parse)
		} else if err != nil {
			return nil, unknown
		}
		for _, flag := range []string{"processes", "crashes", "rounds", "model", "links", "allow", "seed"} {
			if cmd.Flags().Changed(flag) {
				return nil, fmt.Errorf("--%s: a scenario has its own set-up. Change that instead", flag)
			}
		}
		return script, err
	}
	stack, _, err := s.resolve(cmd, args)
	if !cmd.Flags().Changed("processes") {
		for s.processes = max(usual, s.crashes+1); err == nil && stack.Model.Lies && stack.Model.Crashes < 0 && stack.Model.Crashes.Of(s.processes) == 0; {
			s.processes++
		}
	}
	if err == nil && (s.processes < 1 || s.processes > mostStepped) {
		return nil, tooManyToStep(s.processes)
	}
	return &scenario.Script{Stack: stack, Names: trace.Numbered(max(s.processes, 0)), Seed: s.seed}, err
}

// try makes some lines the run, if they can be played.
func (w *walk) try(lines []scenario.Line) error {
	script := w.script
	script.Lines = slices.Clone(lines)
	for _, p := range w.properties {
		script.Lines = append(script.Lines, script.Stack.Expect(check.Holds, p))
	}
	run, err := check.Play(&script)
	if err == nil {
		w.script.Lines, w.run, w.choices = lines, run, run.Choices()
	}
	return err
}

// verdicts gives those on the properties. A step that never ends leaves none.
func (w *walk) verdicts() []scenario.Check {
	return w.run.Checks[max(0, len(w.run.Checks)-len(w.properties)):]
}

// whole is the run as it is saved: it ends by expecting the verdict on each property that has one.
func (w *walk) whole() *check.Run {
	script := w.script
	moves := len(script.Lines)
	for moves > 0 && script.Lines[moves-1].Op == scenario.Expect {
		moves--
	}
	for i, c := range w.verdicts() {
		line := script.Stack.Expect(c.Verdict, w.properties[i])
		if c.Verdict != check.Inconclusive && !slices.ContainsFunc(script.Lines[moves:], func(l scenario.Line) bool { return script.Write(l) == script.Write(line) }) {
			script.Lines = append(slices.Clip(script.Lines), line)
		}
	}
	run, _ := check.Play(&script) // these moves have been played
	return run
}

func (w *walk) say(words string) {
	if _, err := io.WriteString(w.cmd.OutOrStdout(), words); w.err == nil {
		w.err = err
	}
}

func (w *walk) converse(in io.Reader) {
	w.say(text.Paragraph("", fmt.Sprintf(`%s, in the model %v. Type a number, or "help".`,
		strings.TrimPrefix(w.script.Stack.Setup[0], "algorithm "), w.script.Stack.Model)))
	w.show(nil)
	lines := bufio.NewScanner(text.Decoded(in))
	for w.say("> "); w.err == nil && lines.Scan(); w.say("> ") {
		typed := strings.TrimSpace(lines.Text())
		if slices.Contains([]string{"quit", "q", "exit"}, text.Fold(typed)) {
			return
		} else if err := w.obey(typed); err != nil {
			if located, ok := errors.AsType[*scenario.Error](err); ok {
				err = located.Err
			}
			w.say(text.Paragraph("", "No: "+strings.Replace(text.Safe(strings.TrimSuffix(err.Error(), "."))+".", "?.", "?", 1)))
		}
	}
	w.say("\n")
	w.err = errors.Join(w.err, lines.Err())
}

func (w *walk) obey(typed string) error {
	word, rest, _ := strings.Cut(strings.Join(strings.Fields(typed), " "), " ")
	word = text.Fold(word)
	if number, err := strconv.Atoi(typed); err == nil && (number < 1 || number > len(w.choices)) {
		return fmt.Errorf("there is no move %d, among %d", number, len(w.choices))
	} else if err == nil {
		return w.move(w.choices[number-1])
	}
	switch isProcess := slices.ContainsFunc(w.script.Names, func(name string) bool { return text.Fold(name) == word }); {
	case word == "save" && !isProcess:
		return w.save(strings.Trim(strings.TrimSpace(typed[len(strings.Fields(typed)[0]):]), `"'`))
	case rest != "":
		return w.move(typed)
	case word == "undo" || word == "u":
		return w.undo(1)
	case word == "rewind":
		return w.undo(len(w.script.Lines))
	case word == "redo" || word == "r" || word == "":
		return w.redo()
	case word == "all":
		w.say(w.menu(len(w.choices)))
	case word == "draw":
		w.say(w.run.Trace.Diagram(trace.Drawing{Layers: w.output.layers, Steps: w.output.drawing().Steps}) + trace.Legend + "\n")
	case word == "help" || word == "h" || word == "?":
		w.say(stepHelp)
	default:
		return w.move(typed)
	}
	return nil
}

// move reads a line as if it stood in a file with this set-up.
func (w *walk) move(typed string) error {
	lines, err := w.script.ParseLines(w.comments + typed)
	switch {
	case err != nil:
	case lines == nil:
		w.comments += typed + "\n"
		return nil
	case slices.ContainsFunc(lines, isMove):
		err = w.advance(lines, nil)
	default:
		err = w.advance(lines, w.undone)
	}
	if err == nil {
		w.comments = ""
	}
	return err
}

func isMove(l scenario.Line) bool { return l.Op != scenario.Expect }

// advance plays more lines, and if it can, leaves those that there then are to redo.
func (w *walk) advance(lines []scenario.Line, undone [][]scenario.Line) error {
	before := w.run
	if len(w.script.Lines)+len(lines)+2*len(w.properties) > scenario.MaxLines {
		return fmt.Errorf("a scenario has at most %d lines", scenario.MaxLines)
	} else if err := w.try(slices.Concat(w.script.Lines, lines)); err != nil {
		return err
	}
	w.undone = undone
	w.show(before)
	return nil
}

func (w *walk) redo() error {
	last := len(w.undone) - 1
	if last < 0 {
		return errors.New(`nothing has been taken back. Type a number, or "help"`)
	}
	return w.advance(w.undone[last], w.undone[:last])
}

// undo takes back so many moves, each with the expectations that follow it.
func (w *walk) undo(moves int) error {
	lines := w.script.Lines
	if len(lines) == 0 {
		return errors.New("no move has been made")
	}
	for ; moves > 0 && len(lines) > 0; moves-- {
		start := len(lines) - 1
		for start > 0 && !isMove(lines[start]) {
			start--
		}
		w.undone, lines = append(w.undone, lines[start:]), lines[:start]
	}
	if err := w.try(lines); err != nil {
		return err
	}
	w.show(nil)
	return nil
}

func (w *walk) save(file string) error {
	if _, isPicture := formatOf(file); isPicture {
		o := w.output
		o.files = []string{file}
		return o.write(w.cmd, w.whole().Picture)
	} else if extension := text.Fold(filepath.Ext(file)); file == "" || extension != "" && extension != ".upon" {
		return errors.New("name a file for a scenario (.upon), or " + formatsHelp)
	}
	return w.keep(file)
}

// keep writes the scenario. It replaces only a file that this walk has written.
func (w *walk) keep(file string) (err error) {
	if source := w.whole().Script.String(); w.saved[filepath.Clean(file)] {
		err = os.WriteFile(file, []byte(source), 0o666)
	} else {
		err = create(file, source)
	}
	if err == nil {
		w.saved[filepath.Clean(file)] = true
		w.say(text.Safe("Wrote "+file+".") + "\n")
	}
	return err
}
