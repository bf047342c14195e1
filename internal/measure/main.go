// Command measure measures the checker, with its default settings and over many
// seeds: it must catch every planted fault, and pass every right solution. So must an
// exhaustive search, for each fault that fits its bounds. The median and the worst are
// numbers of schedules.
//
//	go run ./internal/measure [-seeds 100] [-shrunk 100] [-right-seeds 10] [-search=false] [-only lazy-rb] [-share 1]
//
// For each fault it builds itself again with that fault in, and runs the result as
// a probe. It exits 1 if the checker falls short.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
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
	shrunk := flag.Int("shrunk", 100, "of those, how many have their counterexamples shrunk and replayed")
	rightSeeds := flag.Int("right-seeds", 10, "seeds for each right solution")
	only := flag.String("only", "", "measure only the names that match this regular expression")
	exhaustive := flag.Bool("search", true, "also try each with an exhaustive search")
	share := flag.Int("share", 0, "1 to 16: measure only every sixteenth planted fault and right solution, from that one on")
	probed := flag.Bool("probe", false, "read a task as JSON, check the algorithm as it was built, and write the outcomes")
	flag.Parse()
	var err error
	if *probed {
		err = serve()
	} else {
		err = measure(os.Stdout, *only, *share, *rightSeeds, task{Seeds: *seeds, Shrunk: *shrunk, Search: *exhaustive})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve() error {
	var t task
	if err := json.NewDecoder(os.Stdin).Decode(&t); err != nil {
		return err
	}
	found, err := probe(t)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

// row is one line of the table, and what is wrong if anything is.
type row struct {
	text string
	err  error
}

func (r row) and(more row) row { return row{r.text + more.text, errors.Join(r.err, more.err)} }

func measure(out io.Writer, pattern string, share, rightSeeds int, each task) error {
	seeds, exhaustive := each.Seeds, each.Search
	only, err := regexp.Compile(pattern)
	if err != nil {
		return err
	} else if share < 0 || share > 16 {
		return fmt.Errorf("there is no share %d: give 1 to 16", share)
	}
	var faults, solutions []func() row
	for i, f := range planted.All() {
		if only.MatchString(f.ID()) && (share == 0 || share == 1+i%16) && (seeds > 0 || exhaustive) {
			faults = append(faults, func() row { return hunt(task{f, seeds, each.Shrunk, exhaustive}) })
		}
	}
	for i, s := range right.All() {
		if only.MatchString(s.Name) && (share == 0 || share == 1+i%16) && (rightSeeds > 0 || exhaustive) {
			solutions = append(solutions, func() row {
				r := row{text: fmt.Sprintf(nameFormat, s.Name)}
				if exhaustive {
					r = r.and(vindicate(s))
				}
				if rightSeeds > 0 {
					r = r.and(acquit(s, rightSeeds))
				}
				return r
			})
		}
	}
	if len(faults)+len(solutions) == 0 {
		return fmt.Errorf("there is nothing to measure whose name matches %q", pattern)
	}
	header := func(name string, sampled bool, columns string) string {
		line := fmt.Sprintf(nameFormat, name)
		if exhaustive {
			line += fmt.Sprintf(searchFormat, "exhaustive", "time", "lines")
		}
		if sampled {
			line += columns
		}
		return line
	}
	return cmp.Or(
		table(out, header("planted fault", seeds > 0, fmt.Sprintf(faultFormat, "caught", "median", "worst", "lines", "slowest", "by")), faults),
		table(out, "\n"+header("right solution", rightSeeds > 0, fmt.Sprintf(rightFormat, "passed", "time of one check")), solutions))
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
