// Command measure measures the checker, with its default settings and over many
// seeds: it must catch every planted fault, and pass every right solution.
//
//	go run ./internal/measure [-seeds 100] [-right-seeds 10] [-only lazy-rb]
//
// For each fault it builds itself again with that fault in, and runs the result as
// a probe. It exits 1 if the checker falls short.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"

	"github.com/upon/upon/internal/measure/planted"
	"github.com/upon/upon/internal/measure/right"
)

func main() {
	seeds := flag.Int("seeds", 100, "seeds for each planted fault")
	rightSeeds := flag.Int("right-seeds", 10, "seeds for each right solution")
	only := flag.String("only", "", "measure only the names that match this regular expression")
	probed := flag.String("probe", "", "play the files named, check this algorithm as it was built, and write the outcomes as JSON")
	asks := flag.String("asks", "", "the property that a probe judges, if not those promised")
	flag.Parse()
	var err error
	if *probed != "" {
		var outcomes []outcome
		if outcomes, err = probe(*probed, *asks, *seeds, flag.Args()); err == nil {
			err = json.NewEncoder(os.Stdout).Encode(outcomes)
		}
	} else {
		err = measure(os.Stdout, *only, *seeds, *rightSeeds)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// row is one line of the table, and what is wrong if anything is.
type row struct {
	text string
	err  error
}

func measure(out io.Writer, pattern string, seeds, rightSeeds int) error {
	only, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	var faults, solutions []func() row
	for _, f := range planted.All() {
		if only.MatchString(f.ID()) && seeds > 0 {
			faults = append(faults, func() row { return hunt(f, seeds) })
		}
	}
	for _, s := range right.All() {
		if only.MatchString(s.Name) && rightSeeds > 0 {
			solutions = append(solutions, func() row { return acquit(s, rightSeeds) })
		}
	}
	if len(faults)+len(solutions) == 0 {
		return fmt.Errorf("there is nothing to measure whose name matches %q", pattern)
	}
	header := fmt.Sprintf(faultFormat, "planted fault", "caught", "median", "worst", "lines", "by")
	return cmp.Or(
		table(out, fmt.Sprintf("%72s%s\n%s", "", "   schedules", header), faults),
		table(out, "\n"+fmt.Sprintf(rightFormat, "right solution", "passed", "time of one check"), solutions))
}

// table works on every core, and prints in order.
func table(out io.Writer, header string, rows []func() row) (failure error) {
	if len(rows) == 0 {
		return nil
	}
	results, cores := make([]chan row, len(rows)), make(chan struct{}, runtime.NumCPU())
	for i := range results {
		results[i] = make(chan row, 1)
	}
	go func() {
		for i, work := range rows {
			cores <- struct{}{}
			go func() {
				results[i] <- work()
				<-cores
			}()
		}
	}()
	_, failure = fmt.Fprintln(out, header)
	for _, result := range results {
		r := <-result
		if r.err != nil {
			r.text += "\n    FAILED: " + r.err.Error()
		}
		_, err := fmt.Fprintln(out, r.text)
		failure = cmp.Or(failure, r.err, err)
	}
	return failure
}
