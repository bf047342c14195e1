// Command pacelc shows what consistency costs when there is no partition: latency. For each N, R and W it simulates a
// client that puts a value and gets it back as soon as the put is confirmed. Each message takes a random time up to 10 ms.
//
//	go run ./examples/pacelc [-n 3] [-pairs 5000] [-o chart.svg]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/register"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

const slowest = 10 * time.Millisecond

// row is what the client saw of one kind of store.
type row struct {
	name       string
	puts, gets []time.Duration
	stale      int
}

// client puts a number and gets one.
type client struct {
	put func(v int, done func())
	get func(done func(latest int))
}

func quorums(q dynamo.Quorums) func(*upon.Process, upon.Network) client {
	return func(p *upon.Process, net upon.Network) client {
		store := dynamo.New[int](p, net, oracle.EventuallyPerfect(p), dynamo.Config{Quorums: q})
		var seen dynamo.Context
		return client{
			put: func(v int, done func()) {
				store.Put("k", v, seen, func(own dynamo.Context, _ error) { seen = own; done() })
			},
			get: func(done func(int)) {
				store.Get("k", func(r dynamo.Result[int], _ error) { done(slices.Max(append(r.Values, 0))) })
			},
		}
	}
}

func atomic(p *upon.Process, net upon.Network) client {
	r := register.NewABD[int](p, net, time.Second)
	return client{
		put: func(v int, done func()) { r.Write("k", v, done) },
		get: func(done func(int)) { r.Read("k", func(v int, _ bool) { done(v) }) },
	}
}

// measure has so many pairs made, one after another.
func measure(name string, n, pairs int, build func(*upon.Process, upon.Network) client) (row, error) {
	r := row{name: name}
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: n}, build)
	if err != nil {
		return r, err
	}
	var pair func(c client)
	pair = func(c client) {
		v, start := len(r.puts)+1, system.Now()
		c.put(v, func() {
			confirmed := system.Now()
			c.get(func(latest int) {
				if r.puts, r.gets = append(r.puts, confirmed-start), append(r.gets, system.Now()-confirmed); latest != v {
					r.stale++
				}
				if v < pairs {
					pair(c)
				}
			})
		})
	}
	err = errors.Join(system.Do(0, pair), system.SettleWith(sim.Calm{
		Within: slowest, Seed: 1, Patience: sim.Hasty, Progress: func() int { return len(r.gets) }, Missing: func() bool { return len(r.gets) < pairs },
	}))
	slices.Sort(r.puts)
	slices.Sort(r.gets)
	return r, err
}

// table has a row for each N up to some, each R and each W, and one for a register on as many nodes.
func table(most, pairs int) (rows []row, err error) {
	add := func(r row, failure error) { rows, err = append(rows, r), errors.Join(err, failure) }
	for n := 1; n <= most; n++ {
		for i := range n * n {
			q := dynamo.Quorums{N: n, R: 1 + i/n, W: 1 + i%n}
			add(measure(fmt.Sprintf("N=%d R=%d W=%d", q.N, q.R, q.W), n, pairs, quorums(q)))
		}
	}
	add(measure("ABD among "+strconv.Itoa(most), most, pairs, atomic))
	return rows, err
}

// ms gives a percentile.
func ms(sorted []time.Duration, percent int) float64 {
	return float64(sorted[len(sorted)*percent/100]) / float64(time.Millisecond)
}

func (r row) stalePercent() float64 { return 100 * float64(r.stale) / float64(len(r.gets)) }

func write(out io.Writer, rows []row) error {
	text := "| Store | Put, ms: median | 99% | Get, ms: median | 99% | Stale gets |\n| --- | --- | --- | --- | --- | --- |\n"
	for _, r := range rows {
		text += fmt.Sprintf("| %s | %4.1f | %4.1f | %4.1f | %4.1f | %4.1f%% |\n", r.name, ms(r.puts, 50), ms(r.puts, 99), ms(r.gets, 50), ms(r.gets, 99), r.stalePercent())
	}
	_, err := io.WriteString(out, text)
	return err
}

// The defaults.
const usualCopies, usualPairs = 3, 5000

func main() {
	most, pairs, file := flag.Int("n", usualCopies, "the most copies, up to 7"), flag.Int("pairs", usualPairs, "puts and gets for each row, up to 100,000"), flag.String("o", "", "write a chart to this SVG file")
	if flag.Parse(); *most < 1 || *most > 7 || *pairs < 1 || *pairs > 100_000 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	rows, err := table(*most, *pairs)
	if err == nil {
		err = write(os.Stdout, rows)
	}
	if err == nil && *file != "" {
		err = os.WriteFile(*file, []byte(chart(rows)), 0o644) //nolint:gosec // a picture is no secret
	}
	if err != nil {
		log.Fatal(err)
	}
}
