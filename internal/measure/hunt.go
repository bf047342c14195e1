package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/measure/planted"
	"github.com/upon/upon/internal/measure/right"
	"github.com/upon/upon/sim/scenario"
)

const (
	nameFormat   = "%-64s"
	searchFormat = " %-22s %6v %5v"
	faultFormat  = " %7s %7v %6v %6v %8v  %s"
	rightFormat  = " %7s  %v"
)

// outcome is what one seed found.
type outcome struct {
	By        string // a property's code or a kind of breach; empty if nothing
	Schedules int
	Lines     int // of the counterexample, without set-up and expectation
	Replays   bool
	Spare     int // a line of it that can be deleted, or 0
	Took      time.Duration
}

// task is what a probe is to do, with the fault built in.
type task struct {
	Fault  planted.Fault
	Seeds  int
	Shrunk int // how many of the seeds have their counterexamples shrunk, and timed
	Search bool
}

// outcomes are those of each seed, and that of the exhaustive search if there was one.
type outcomes struct {
	Seeds  []outcome
	Search *outcome
}

func probe(t task) (all outcomes, err error) {
	for _, file := range t.Fault.Scenarios {
		source, err := os.ReadFile(file)
		if err = cmp.Or(err, play(file, string(source), catalog.Stack)); err != nil {
			return all, err
		}
	}
	stack, err := stackOf(t.Fault.Algorithm)
	if err != nil {
		return all, err
	}
	options := []check.Option{check.FailFast(), check.Properties(strings.Fields(t.Fault.Asks)...)}
	for seed := range uint64(max(t.Seeds, 0)) {
		own, shrunk, start := []check.Option{check.Seed(seed + 1)}, int(seed) < t.Shrunk, time.Now()
		if !shrunk {
			own = append(own, check.Unshrunk())
		}
		report, err := check.Sample(stack, slices.Concat(options, own)...)
		if err != nil {
			return all, err
		}
		took := time.Since(start)
		o := outcomeOf(report, shrunk)
		o.Took = took
		all.Seeds = append(all.Seeds, o)
	}
	if t.Search && t.Fault.Search.Beyond == "" {
		all.Search, err = search(stack, t.Fault.Search, options)
	}
	return all, err
}

func outcomeOf(report *check.Report, shrunk bool) outcome {
	o := outcome{Schedules: report.Schedules}
	for _, c := range report.Counterexamples() {
		_, moves, _ := strings.Cut(c.Scenario, "\n\n")
		if o.Lines, o.Replays = strings.Count(moves, "\n")-1, c.Replays; c.Breach != nil {
			o.By = strings.ReplaceAll(string(c.Breach.Kind), " ", "-")
		} else if o.By = c.Property.Code; shrunk {
			o.Spare = spareLine(c.Scenario, report.Stack)
		}
		if !shrunk {
			o.Lines, o.Replays = 0, true
		}
	}
	return o
}

// flaw says what is wrong with how a fault was caught.
func (o outcome) flaw(f planted.Fault, by string) error {
	if slices.Contains(f.Breaks, o.By) && o.Replays && o.Spare == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s gave %+v, and should replay a violation of one of %v, with no line to spare", f.ID(), by, o, f.Breaks)
}

func stackOf(name string) (*scenario.Stack, error) {
	for _, s := range right.All() {
		if s.Name == name {
			return s.Bind()
		}
	}
	lines := strings.Split(name, "; ")
	stack, err := catalog.Stack(lines[0])
	for i := 1; i < len(lines) && err == nil; i++ {
		stack, err = stack.With(lines[i])
	}
	return stack, err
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
func probeWith(t task) (all outcomes, err error) {
	f := t.Fault
	found, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return all, err
	}
	root := strings.TrimSpace(string(found))
	dir, err := os.MkdirTemp("", "upon-planted-")
	if err != nil {
		return all, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	binary, err := f.Build(root, "./internal/measure", dir)
	if err != nil {
		return all, err
	}
	order, err := json.Marshal(t)
	if err != nil {
		return all, err
	}
	cmd := exec.Command(binary, "-probe")
	cmd.Dir, cmd.Stdin = root, bytes.NewReader(order)
	if found, err = output(cmd); err != nil {
		return all, err
	}
	return all, json.Unmarshal(found, &all)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return out, err
}

// hunt builds a fault in, and has it looked for in both ways.
func hunt(t task) row {
	found, err := probeWith(t)
	if err != nil {
		return row{t.Fault.ID(), err}
	}
	r := row{text: fmt.Sprintf(nameFormat, t.Fault.ID())}
	if t.Search {
		r = r.and(searched(t.Fault, found.Search))
	}
	if t.Seeds > 0 {
		r = r.and(sampled(t.Fault, found.Seeds))
	}
	return r
}

// sampled demands that 99 seeds in 100 catch a fault, by a property that it does break,
// and with a counterexample that replays and has no line to spare.
func sampled(f planted.Fault, outcomes []outcome) row {
	by, caught, longest, seeds := map[string]int{}, 0, 0, len(outcomes)
	var schedules []int
	var slowest time.Duration
	var err error
	for i, o := range outcomes {
		if schedules = append(schedules, o.Schedules); o.By == "" {
			continue
		}
		by[o.By]++
		caught, longest, slowest = caught+1, max(longest, o.Lines), max(slowest, o.Took)
		err = cmp.Or(o.flaw(f, fmt.Sprint("seed ", i+1)), err)
	}
	if 100*caught < 99*seeds && !f.Rare {
		err = fmt.Errorf("%s is caught on only %d of %d seeds", f.ID(), caught, seeds)
	}
	var catchers []string
	for _, name := range slices.Sorted(maps.Keys(by)) {
		catchers = append(catchers, fmt.Sprintf("%s (%d)", name, by[name]))
	}
	slices.Sort(schedules)
	return row{fmt.Sprintf(faultFormat, fmt.Sprintf("%d/%d", caught, seeds),
		schedules[seeds/2], schedules[seeds-1], longest, slowest.Round(100*time.Millisecond), strings.Join(catchers, ", ")), err}
}

// acquit demands that every seed pass a right solution.
func acquit(s right.Solution, seeds int, options ...check.Option) row {
	stack, err := s.Bind()
	if err != nil {
		return row{err: err}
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
	return row{fmt.Sprintf(rightFormat, fmt.Sprintf("%d/%d", passed, seeds), each), err}
}
