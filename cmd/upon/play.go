package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
)

type played struct {
	Verdict      spec.Verdict      `json:"verdict"`
	Model        string            `json:"model"`
	Expectations []expectationJSON `json:"expectations"`
	Breach       *breachJSON       `json:"breach,omitempty"`
	Scenario     string            `json:"scenario,omitempty"`
}

type expectationJSON struct {
	Line    int          `json:"line,omitempty"`
	Text    string       `json:"text"`
	Verdict spec.Verdict `json:"verdict"`
	Found   string       `json:"found,omitempty"`
}

func describeRun(run *check.Run) played {
	data := played{run.Verdict, run.Script.Stack.Model.String(), []expectationJSON{}, describeBreach(run.Breach), ""}
	for _, c := range run.Checks {
		data.Expectations = append(data.Expectations, expectationJSON{c.Line, c.Text, c.Verdict, c.Found})
	}
	return data
}

func (a *app) playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play FILE",
		Short: "Play a scenario, and check what it expects",
		Long: `Play runs a .upon file line by line and draws the run. It holds when every "expect"
line does, even one that expects a violation. A FILE of - is the standard input.`,
		Example: "  upon play exercise.upon\n  upon play exercise.upon -o exercise.html -o exercise.svg",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`name one scenario, as in "upon play exercise.upon"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"upon"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	var o output
	o.addTo(cmd)
	seeds := cmd.Flags().Int("seeds", 0, "play it under this many seeds, and count how often each expectation is met")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch script, err := read(cmd, args[0], parse); {
		case errors.Is(err, fs.ErrNotExist) && slices.Contains(exerciseNames(), args[0]):
			return fmt.Errorf(`%w. For the exercise of that name, use "upon exercises %s"`, err, args[0])
		case err != nil:
			return err
		case !cmd.Flags().Changed("seeds"):
			return a.play(cmd, script, &o)
		case o.files != nil:
			return errors.New(`--seeds makes many runs, and -o draws one. Put a line "seed N" in the scenario instead`)
		default:
			return a.odds(cmd, script, *seeds)
		}
	}
	return cmd
}

func (a *app) play(cmd *cobra.Command, script *scenario.Script, o *output) error {
	if err := o.validate(); err != nil {
		return err
	}
	run, err := check.Play(script, o.options()...)
	if run == nil {
		return err
	}
	if wrong := mismatch(run.Breach); wrong != nil && err == nil {
		return &scenario.Error{File: script.File, Line: script.ModelLine, Err: wrong}
	}
	if err == nil || !a.json { // what went before may explain a line that cannot be played
		err = errors.Join(a.finish(cmd, run.Verdict, describeRun(run), func() string { return run.Text(o.drawing().Steps) }), err)
	}
	return errors.Join(err, o.write(cmd, run.Picture))
}

type oddsJSON struct {
	Verdict      spec.Verdict    `json:"verdict"`
	Seeds        int             `json:"seeds"`
	Expectations []frequencyJSON `json:"expectations"`
}

type frequencyJSON struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	Met  int    `json:"met"`
}

// odds holds only if every expectation is met under every seed.
func (a *app) odds(cmd *cobra.Command, script *scenario.Script, seeds int) error {
	meter := newMeter(cmd.ErrOrStderr())
	all, err := check.Odds(script, seeds, check.Progress(meter.show))
	if meter.erase(); err != nil {
		return err
	}
	data, prose := oddsJSON{check.Holds, seeds, []frequencyJSON{}}, fmt.Sprintf("Met, of %s:\n", text.Count(seeds, "seed"))
	for _, f := range all {
		if data.Expectations = append(data.Expectations, frequencyJSON(f)); f.Met < seeds {
			data.Verdict = check.Violated
		}
		prose += fmt.Sprintf("%9d %6.2f%%  %s\n", f.Met, 100*float64(f.Met)/float64(seeds), text.Clip(f.Text, text.Columns))
	}
	return a.finish(cmd, data.Verdict, data, func() string { return prose })
}

func parse(file string, r io.Reader) (*scenario.Script, error) {
	return scenario.Parse(file, r, catalog.Stack)
}

// read decodes a file, or for "-" the standard input.
func read[T any](cmd *cobra.Command, file string, decode func(string, io.Reader) (*T, error)) (*T, error) {
	if file == "-" {
		return decode("stdin", cmd.InOrStdin())
	}
	return readFile(file, decode)
}

func readFile[T any](file string, decode func(string, io.Reader) (T, error)) (none T, _ error) {
	f, err := os.Open(file)
	if err != nil {
		return none, err
	}
	defer f.Close()
	return decode(file, f)
}

// usual is the number of processes in one run.
const usual = 3

// randomRun draws a run, and plays it.
func randomRun(stack *scenario.Stack, options []check.Option) (*check.Run, error) {
	options = append([]check.Option{check.Processes(usual, usual)}, options...)
	script, err := check.Draw(stack, options...)
	if err != nil {
		return nil, err
	}
	run, err := check.Play(script, options...)
	if err == nil {
		err = mismatch(run.Breach)
	}
	return run, err
}

func (a *app) runCommand() *cobra.Command {
	var s subject
	cmd := &cobra.Command{
		Use:     "run NAME [SETTING=VALUE]... [over NAME]...",
		Short:   "Draw one random run of an algorithm",
		Long:    "Run makes one random run of an algorithm, draws it, and judges each property on it.\nEach seed gives another run.",
		Example: "  upon run eager-rb\n  upon run lazy-rb -n 4 --seed 7 --layers",
	}
	s.addTo(cmd, scenario.MaxProcesses, fmt.Sprint(usual))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stack, options, err := s.resolve(cmd, args)
		if err != nil {
			return err
		}
		run, err := randomRun(stack, options)
		if err != nil {
			return err
		}
		data := describeRun(run)
		data.Scenario = run.Script.String()
		err = a.finish(cmd, run.Verdict, data, func() string { return run.Text(s.output.drawing().Steps) })
		return errors.Join(err, save(s.save, data.Scenario), s.output.write(cmd, run.Picture))
	}
	return cmd
}
