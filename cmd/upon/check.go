package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace/picture"
)

type checked struct {
	Verdict    spec.Verdict `json:"verdict"`
	Model      string       `json:"model"`
	Seed       uint64       `json:"seed"`
	Schedules  int          `json:"schedules"`
	States     *int         `json:"states,omitempty"`
	Executions *uint64      `json:"executions,omitempty"`
	Violations *uint64      `json:"violations,omitempty"`
	Counts     []countJSON  `json:"counts,omitempty"`
	Bounds     []boundsJSON `json:"bounds,omitempty"`
	Stopped    string       `json:"stopped,omitempty"`
	// Counterexample is the first of those below, or null.
	Counterexample *string      `json:"counterexample"`
	Properties     []resultJSON `json:"properties"`
	Breach         *breachJSON  `json:"breach,omitempty"`
}

type resultJSON struct {
	propertyJSON
	Verdict        spec.Verdict `json:"verdict"`
	Violation      string       `json:"violation,omitempty"`
	Counterexample string       `json:"counterexample,omitempty"`
}

type breachJSON struct {
	Kind    upon.BreachKind `json:"kind"`
	Message string          `json:"message"`
}

func describeBreach(b *upon.Breach) *breachJSON {
	if b == nil {
		return nil
	}
	return &breachJSON{b.Kind, b.Error()}
}

func (a *app) checkCommand() *cobra.Command {
	var s subject
	var schedules int
	cmd := &cobra.Command{
		Use:   "check NAME [SETTING=VALUE]... [over NAME]...",
		Short: "Check an algorithm under random schedules",
		Long: `Check runs an algorithm under thousands of random schedules, with every fault that
its model allows. It shrinks a run that violates a property, draws it, and prints a
scenario that "upon play" replays.`,
		Example: `  upon check lazy-rb
  upon check lazy-rb --property uniform-agreement --save lazy.upon
  upon check majority-urb -n 4 --crashes 2
  upon check paxos --allow amnesia`,
		RunE: func(cmd *cobra.Command, args []string) error {
			stack, options, err := s.resolve(cmd, args)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("schedules") {
				options = append(options, check.Schedules(schedules))
			}
			return a.verify(cmd, check.Sample, stack, options, &s)
		},
	}
	s.addTo(cmd, scenario.MaxProcesses, fmt.Sprintf("1 to %d", check.DefaultLargest))
	cmd.Flags().IntVar(&schedules, "schedules", 0,
		fmt.Sprintf("number of random schedules (default %d, or %d for a consensus)", check.DefaultSchedules, check.DeepSchedules))
	return cmd
}

// verify runs a check of either kind, and reports on it.
func (a *app) verify(cmd *cobra.Command, run func(*scenario.Stack, ...check.Option) (*check.Report, error),
	stack *scenario.Stack, options []check.Option, s *subject,
) error {
	meter := newMeter(cmd.ErrOrStderr())
	report, err := run(stack, append(options, check.Progress(meter.show))...)
	meter.erase()
	if err != nil {
		return err
	}
	if report.Breach != nil {
		if err := mismatch(report.Breach.Breach); err != nil {
			return err
		}
	}
	data := summarise(report)
	err = a.finish(cmd, report.Verdict, data, func() string { return report.Text(repeat(cmd, stack, report.Seed)) })
	if data.Counterexample != nil {
		err = errors.Join(err, save(s.save, *data.Counterexample))
	}
	if s.output.files == nil {
		return err
	}
	return errors.Join(err, illustrate(cmd, report, options, &s.output))
}

// illustrate writes the first failure. If there is none it writes a random run, so that no picture of an old one stays behind.
func illustrate(cmd *cobra.Command, report *check.Report, options []check.Option, o *output) error {
	if first := append(report.Counterexamples(), report.Unsettled)[0]; first != nil {
		return o.write(cmd, func(extent check.Extent) *picture.Run { return report.Picture(first, extent) })
	}
	run, err := randomRun(report.Stack, options)
	if err != nil {
		return err
	}
	tell(cmd, "No counterexample was found, so this draws one random run.")
	return o.write(cmd, func(extent check.Extent) *picture.Run {
		p := run.Picture(extent)
		if p != nil {
			p.Opening = fmt.Sprintf("The %s found no counterexample, and its verdict is: %s. This is one random run.",
				map[bool]string{true: "check", false: "search"}[report.Search == nil], report.Verdict)
		}
		return p
	})
}

func summarise(report *check.Report) checked {
	data := checked{Verdict: report.Verdict, Model: report.Stack.Model.String(), Seed: report.Seed, Schedules: report.Schedules}
	if search := report.Search; search != nil {
		data.States, data.Bounds, data.Stopped = &search.States, describeBounds(search.Covered), search.Stopped
		for _, count := range search.Counts {
			data.Counts = append(data.Counts, countJSON(count))
		}
		if executions, violations := search.Total(); search.Counts != nil {
			data.Executions, data.Violations = &executions, &violations
		}
	}
	for _, result := range report.Results {
		r := resultJSON{propertyJSON: describe(result.Property), Verdict: result.Verdict}
		if c := result.Counterexample; c != nil {
			r.Violation, r.Counterexample = c.Violation.What, c.Scenario
		}
		data.Properties = append(data.Properties, r)
	}
	if all := report.Counterexamples(); len(all) > 0 {
		data.Counterexample, data.Breach = &all[0].Scenario, describeBreach(all[0].Breach)
	}
	return data
}

// mismatch turns the breach that comes of asking for the wrong model, or the wrong
// stack, into bad usage: no algorithm is at fault.
func mismatch(b *upon.Breach) error {
	switch {
	case b != nil && b.Kind == upon.NoOracle && strings.Contains(b.What, "LockStep"):
		return fmt.Errorf(`the algorithm %s. Put it "over timed-rounds" or "over crash-synchronizer"`, b.What)
	case b != nil && b.Kind == upon.NoOracle:
		return fmt.Errorf("the algorithm %s. Use a model that has it, such as fail-stop", b.What)
	case b != nil && b.Kind == upon.Refused && !strings.HasPrefix(b.What, "needs"):
		return fmt.Errorf("the algorithm %s. %s", b.What, strings.TrimSuffix(b.Remedy, "."))
	case b != nil && b.Kind == upon.Refused:
		return fmt.Errorf("the algorithm %s. Give the number of processes and of liars, with -n and -f", b.What)
	default:
		return nil
	}
}

// save writes a scenario if a file is named. It never replaces one, which may be a
// scenario that somebody has worked on.
func save(file, scenario string) error {
	if file == "" {
		return nil
	}
	if err := create(file, scenario); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}

func create(file, scenario string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(scenario)
	return errors.Join(err, f.Close())
}

// meter shows the progress of long work, on a terminal only.
type meter struct {
	out   io.Writer // nil if it is no terminal
	next  time.Time
	shown bool
}

func newMeter(out io.Writer) *meter {
	if f, ok := out.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return &meter{}
	}
	return &meter{out: out, next: time.Now().Add(400 * time.Millisecond)}
}

func (m *meter) show(done, total int) {
	if m.out != nil && time.Now().After(m.next) {
		m.next, m.shown = time.Now().Add(100*time.Millisecond), true
		line := fmt.Sprintf("%d states", done)
		if total > 0 {
			line = fmt.Sprintf("%d of %d schedules (%d%%)", done, total, 100*done/total)
		}
		_, _ = fmt.Fprintf(m.out, "\r%-20s", line) // a lost update does no harm
	}
}

func (m *meter) erase() {
	if m.shown {
		_, _ = fmt.Fprintf(m.out, "\r%60s\r", "")
	}
}
