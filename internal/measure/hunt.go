package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/measure/planted"
	"github.com/upon/upon/internal/measure/right"
	"github.com/upon/upon/sim/scenario"
)

const (
	faultFormat = "%-64s %7s %7v %6v %6v  %s"
	rightFormat = "%-64s %7s  %v"
)

// outcome is what one seed found.
type outcome struct {
	By        string // a property's code or a kind of breach; empty if nothing
	Schedules int
	Lines     int // of the counterexample, without set-up and expectation
	Replays   bool
	Spare     int // a line of it that can be deleted, or 0
}

func probe(algorithm, asks string, seeds int, scenarios []string) ([]outcome, error) {
	for _, file := range scenarios {
		source, err := os.ReadFile(file)
		if err = cmp.Or(err, play(file, string(source), catalog.Stack)); err != nil {
			return nil, err
		}
	}
	stack, err := stackOf(algorithm)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for seed := range uint64(max(seeds, 0)) {
		report, err := check.Sample(stack, check.Seed(seed+1), check.FailFast(), check.Properties(strings.Fields(asks)...))
		if err != nil {
			return nil, err
		}
		o := outcome{Schedules: report.Schedules}
		for _, c := range report.Counterexamples() {
			_, moves, _ := strings.Cut(c.Scenario, "\n\n")
			if o.Lines, o.Replays = strings.Count(moves, "\n")-1, c.Replays; c.Breach != nil {
				o.By = strings.ReplaceAll(string(c.Breach.Kind), " ", "-")
			} else {
				o.By, o.Spare = c.Property.Code, spareLine(c.Scenario, stack)
			}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func stackOf(name string) (*scenario.Stack, error) {
	for _, s := range right.All() {
		if s.Name == name {
			return s.Bind()
		}
	}
	return catalog.Stack(name)
}

// play gives an error unless a scenario holds.
func play(name, source string, find func(string) (*scenario.Stack, error)) error {
	script, err := scenario.Parse(name, strings.NewReader(source), find)
	if err != nil {
		return err
	}
	run, err := check.Play(script)
	if err == nil && run.Verdict != check.Holds {
		err = fmt.Errorf("%s does not hold:\n%v", name, run)
	}
	return err
}

// spareLine gives the number of a move without which a counterexample still is one, or 0.
func spareLine(source string, stack *scenario.Stack) int {
	lines := strings.SplitAfter(source, "\n")
	for i := slices.Index(lines, "\n") + 1; !strings.HasPrefix(lines[i], "expect"); i++ {
		if play("", strings.Join(slices.Concat(lines[:i], lines[i+1:]), ""), func(string) (*scenario.Stack, error) { return stack, nil }) == nil {
			return i + 1
		}
	}
	return 0
}

// probeWith builds this command with a fault in, and runs it as a probe.
func probeWith(f planted.Fault, seeds int) (outcomes []outcome, err error) {
	found, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return nil, err
	}
	root := strings.TrimSpace(string(found))
	source, err := f.Apply(root)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "upon-planted-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	faulty, overlay, binary := filepath.Join(dir, "faulty.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "probe.exe")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(root, f.File): faulty}})
	if err = errors.Join(err, os.WriteFile(faulty, []byte(source), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return nil, err
	}
	if _, err = output(exec.Command("go", "-C", root, "build", "-overlay", overlay, "-ldflags=-s -w", "-o", binary, "./internal/measure")); err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, append([]string{"-probe", f.Algorithm, "-asks", f.Asks, "-seeds", strconv.Itoa(seeds)}, f.Scenarios...)...)
	cmd.Dir = root
	if found, err = output(cmd); err != nil {
		return nil, err
	}
	return outcomes, json.Unmarshal(found, &outcomes)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return out, err
}

// hunt demands that 99 seeds in 100 catch a fault, by a property that it does break,
// and with a counterexample that replays and has no line to spare.
func hunt(f planted.Fault, seeds int) row {
	outcomes, err := probeWith(f, seeds)
	if err != nil {
		return row{f.ID(), err}
	}
	by, caught, longest := map[string]int{}, 0, 0
	var schedules []int
	for i, o := range outcomes {
		if schedules = append(schedules, o.Schedules); o.By == "" {
			continue
		}
		by[o.By]++
		caught, longest = caught+1, max(longest, o.Lines)
		if !slices.Contains(f.Breaks, o.By) || !o.Replays || o.Spare > 0 {
			err = fmt.Errorf("%s: seed %d gave %+v, and should replay a violation of one of %v, with no line to spare", f.ID(), i+1, o, f.Breaks)
		}
	}
	if 100*caught < 99*seeds && !f.Rare {
		err = fmt.Errorf("%s is caught on only %d of %d seeds", f.ID(), caught, seeds)
	}
	var catchers []string
	for _, name := range slices.Sorted(maps.Keys(by)) {
		catchers = append(catchers, fmt.Sprintf("%s (%d)", name, by[name]))
	}
	slices.Sort(schedules)
	return row{fmt.Sprintf(faultFormat, f.ID(), fmt.Sprintf("%d/%d", caught, seeds),
		schedules[seeds/2], schedules[seeds-1], longest, strings.Join(catchers, ", ")), err}
}

// acquit demands that every seed pass a right solution.
func acquit(s right.Solution, seeds int, options ...check.Option) row {
	stack, err := s.Bind()
	if err != nil {
		return row{s.Name, err}
	}
	passed, start := 0, time.Now()
	for seed := range uint64(max(seeds, 0)) {
		switch report, failure := check.Sample(stack, append(options, check.Seed(seed+1))...); {
		case failure != nil:
			err = failure
		case report.Verdict != check.Holds:
			err = fmt.Errorf("%s is right, but:\n%v", s.Name, report)
		default:
			passed++
		}
	}
	each := (time.Since(start) / time.Duration(seeds)).Round(10 * time.Millisecond)
	return row{fmt.Sprintf(rightFormat, s.Name, fmt.Sprintf("%d/%d", passed, seeds), each), err}
}
