package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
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

// addAllSteps adds the flag, and gives the number of steps to draw.
func addAllSteps(cmd *cobra.Command) func() int {
	all := cmd.Flags().Bool("all-steps", false, "draw every step of a long run")
	return func() int {
		if *all {
			return trace.AllSteps
		}
		return 0
	}
}

func (a *app) playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play FILE",
		Short: "Play a scenario, and check what it expects",
		Long: `Play runs a .upon file line by line and draws the run. It holds when every "expect"
line does, even one that expects a violation. A FILE of - is the standard input.`,
		Example: "  upon play examples/exercises/lazy-rb-not-uniform.upon",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`name one scenario, as in "upon play exercise.upon"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"upon"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	layers, steps := cmd.Flags().Bool("layers", false, layersHelp), addAllSteps(cmd)
	seeds := cmd.Flags().Int("seeds", 0, "play it under this many seeds, and count how often each expectation is met")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		script, err := read(cmd, args[0])
		if err != nil {
			return err
		} else if cmd.Flags().Changed("seeds") {
			return a.odds(cmd, script, *seeds)
		}
		var options []check.Option
		if *layers {
			options = append(options, check.Layers())
		}
		run, err := check.Play(script, options...)
		if err != nil {
			if run != nil && !a.json { // what went before may explain the line
				err = errors.Join(a.finish(cmd, run.Verdict, nil, func() string { return run.Text(steps()) }), err)
			}
			return err
		}
		if err := mismatch(run.Breach); err != nil {
			return &scenario.Error{File: script.File, Line: script.ModelLine, Err: err}
		}
		return a.finish(cmd, run.Verdict, describeRun(run), func() string { return run.Text(steps()) })
	}
	return cmd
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

func read(cmd *cobra.Command, file string) (*scenario.Script, error) {
	if file == "-" {
		return scenario.Parse("stdin", cmd.InOrStdin(), catalog.Stack)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return scenario.Parse(file, f, catalog.Stack)
}

func (a *app) runCommand() *cobra.Command {
	const usual = 3
	var s subject
	cmd := &cobra.Command{
		Use:     "run NAME [SETTING=VALUE]... [over NAME]...",
		Short:   "Draw one random run of an algorithm",
		Long:    "Run makes one random run of an algorithm, draws it, and judges each property on it.\nEach seed gives another run.",
		Example: "  upon run eager-rb\n  upon run lazy-rb -n 4 --seed 7 --layers",
	}
	s.addTo(cmd, scenario.MaxProcesses, fmt.Sprint(usual))
	steps := addAllSteps(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stack, options, err := s.resolve(cmd, args)
		if err != nil {
			return err
		}
		options = append([]check.Option{check.Processes(usual, usual)}, options...)
		script, err := check.Draw(stack, options...)
		if err != nil {
			return err
		}
		run, err := check.Play(script, options...)
		if err == nil {
			err = mismatch(run.Breach)
		}
		if err != nil {
			return err
		}
		data := describeRun(run)
		data.Scenario = script.String()
		return errors.Join(a.finish(cmd, run.Verdict, data, func() string { return run.Text(steps()) }), save(s.output, data.Scenario))
	}
	return cmd
}
