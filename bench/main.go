// Command bench runs upon and its peers in turn on the same work, and prints medians.
//
//	go -C bench run . sim|algorithms|consensus|rounds|coordination|explore|link|dynamo|log [--json] [--rounds 5] [--only eager] [--cpuprofile FILE]
//
// It is a module of its own, so that no peer is a dependency of the library.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"
)

// match is one piece of work, done by both sides. Each gives how many units it did,
// having verified them.
type match struct {
	name, unit, peer string
	ours, theirs     func(t *testing.T) int
}

// figure is what one round has measured.
type figure struct {
	unit         string
	ours, theirs float64
	cost         bool // less is better
}

// contest is a match that takes its own measurements, of any number of figures.
type contest struct {
	name, peer string
	round      func(t *testing.T) []figure
}

func (m match) contest() contest {
	return contest{m.name, m.peer, func(t *testing.T) []figure {
		return []figure{{unit: m.unit, ours: rate(t, m.ours), theirs: rate(t, m.theirs)}}
	}}
}

var suites = map[string]func() []match{
	"sim": simMatches, "algorithms": algorithmMatches, "consensus": consensusMatches, "rounds": roundMatches, "coordination": coordinationMatches,
}

// apart are the suites that take their own measurements.
var apart = map[string]func() []contest{"explore": exploreContests, "link": linkContests, "dynamo": dynamoContests, "log": logContests}

type result struct {
	Case   string  `json:"case"`
	Peer   string  `json:"peer"`
	Unit   string  `json:"unit"`
	Ours   float64 `json:"ours"`
	Theirs float64 `json:"theirs"`
	Ratio  float64 `json:"ratio"` // above 1 if upon is ahead
}

var (
	asJSON   = pflag.Bool("json", false, "write an array of results")
	rounds   = pflag.Int("rounds", 5, "times that each side does each case")
	only     = pflag.String("only", "", "run only the cases with this in their name")
	profile  = pflag.String("cpuprofile", "", "profile upon's side into this file, and leave the peers out; not for explore, link, dynamo or log")
	keys     = pflag.Int("keys", 1_000_000, "how many a large store has, in a case of dynamo")
	length   = pflag.Duration("length", time.Second, "how long each side is timed for, in a case of log")
	messages = pflag.Int("messages", 1_000_000, "how many upon sends in a case of link; a slow peer sends fewer")
)

func main() {
	if task, isChild := os.LookupEnv(childVariable); isChild {
		exploreAlone(task)
		return
	}
	pflag.Parse()
	var matches []match
	var contests []contest
	switch suite := suites[pflag.Arg(0)]; {
	case suite != nil && pflag.NArg() == 1 && *rounds > 0:
		matches = slices.DeleteFunc(suite(), func(m match) bool { return !strings.Contains(m.name, *only) })
		for _, m := range matches {
			contests = append(contests, m.contest())
		}
	case apart[pflag.Arg(0)] != nil && pflag.NArg() == 1 && *rounds > 0 && *messages > 0 && *keys >= 100 && *profile == "":
		contests = slices.DeleteFunc(apart[pflag.Arg(0)](), func(c contest) bool { return !strings.Contains(c.name+", "+c.peer, *only) })
	default:
		fmt.Fprintf(os.Stderr, "usage: bench %s|explore|link|dynamo|log [flags]\n%s", strings.Join(slices.Sorted(maps.Keys(suites)), "|"), pflag.CommandLine.FlagUsages())
		os.Exit(2)
	}
	// synctest needs a *testing.T, which only the test runner can make. What the runner
	// prints goes to the standard error, and its exit code is that of the program.
	out := os.Stdout
	os.Args, os.Stdout = os.Args[:1], os.Stderr
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "bench", F: func(t *testing.T) {
		if err := run(t, out, matches, contests); err != nil {
			t.Fatal(err)
		}
	}}}, nil, nil)
}

func run(t *testing.T, out io.Writer, matches []match, contests []contest) error {
	if len(contests) == 0 {
		return fmt.Errorf("no case has %q in its name", *only)
	}
	if *profile != "" {
		return profileOurs(t, out, matches)
	}
	var results []result
	for _, c := range contests {
		results = append(results, c.play(t)...)
	}
	if *asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(results)
	}
	lines := "case\tpeer\tunit\tours\ttheirs\tratio\n"
	for _, r := range results {
		lines += fmt.Sprintf("%s\t%s\t%s\t%.0f\t%.0f\t%.1f\n", r.Case, r.Peer, r.Unit, r.Ours, r.Theirs, r.Ratio)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, lines)
	return errors.Join(err, table.Flush())
}

func (c contest) play(t *testing.T) (results []result) {
	var all [][]figure
	for range *rounds {
		all = append(all, c.round(t))
	}
	for i, f := range all[0] {
		var ours, theirs []float64
		for _, figures := range all {
			ours, theirs = append(ours, figures[i].ours), append(theirs, figures[i].theirs)
		}
		r := result{c.name, c.peer, f.unit, median(ours), median(theirs), median(ours) / median(theirs)}
		if f.cost {
			r.Ratio = 1 / r.Ratio
		}
		results = append(results, r)
	}
	return results
}

func profileOurs(t *testing.T, out io.Writer, matches []match) error {
	f, err := os.Create(*profile)
	if err != nil {
		return err
	}
	err = pprof.StartCPUProfile(f)
	for _, m := range matches {
		for range *rounds {
			_, failure := fmt.Fprintf(out, "%s: %.0f %s\n", m.name, rate(t, m.ours), m.unit)
			err = errors.Join(err, failure)
		}
	}
	pprof.StopCPUProfile()
	return errors.Join(err, f.Close())
}

func rate(t *testing.T, work func(*testing.T) int) float64 {
	runtime.GC()
	start := time.Now()
	return float64(work(t)) / time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
