package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
)

// exploration is one protocol with its bounds, as each side is told of it.
type exploration struct {
	Algorithm string
	Roles     string // for Paxos; or else
	N, F      int
	Requests  int // one from each of the first so many

	model   string
	defines string
	faulty  string // defines under which the model must fail
	slots   int    // log2 of the size of Spin's table, to fit its states
}

func exploreContests() (contests []contest) {
	paxos := func(proposers, acceptors, slots int) exploration {
		return exploration{
			Algorithm: "paxos", Roles: fmt.Sprintf("proposer=%d,acceptor=%d", proposers, acceptors),
			model: "paxos", defines: fmt.Sprintf("P=%d A=%d", proposers, acceptors), faulty: "P=2 A=3", slots: slots,
		}
	}
	for _, c := range []struct {
		name string
		exploration
	}{
		{"Paxos, 3 proposers, 3 acceptors", paxos(3, 3, 20)},
		{"Paxos, 4 proposers, 3 acceptors", paxos(4, 3, 26)},
		{"majority-ack URB among 5, 2 crashes", exploration{"majority-urb", "", 5, 2, 1, "majority", "N=5 F=2", "N=3 F=1", 22}},
		{"hierarchical consensus among 5, 4 crashes", exploration{"hierarchical", "", 5, 4, 5, "hierarchical", "N=5 F=4", "N=4 F=3", 18}},
	} {
		contests = append(contests, contest{c.name, "Spin", c.round})
	}
	return contests
}

// usage is what one search took.
type usage struct {
	states         float64
	search, total  time.Duration
	residentMemory float64
}

func (e exploration) round(t *testing.T) []figure {
	ours, theirs := e.ours(t), e.spin(t)
	both := func(unit string, cost bool, of func(usage) float64) figure {
		return figure{unit, of(ours), of(theirs), cost}
	}
	return []figure{
		both("ms to verdict", true, func(u usage) float64 { return float64(u.total.Milliseconds()) }),
		both("states", true, func(u usage) float64 { return u.states }),
		both("states/s", false, func(u usage) float64 { return u.states / u.search.Seconds() }),
		both("bytes/state", true, func(u usage) float64 { return u.residentMemory / u.states }),
	}
}

// childVariable has this program do one search, so that its time and memory are a process's, as Spin's are.
const childVariable = "UPON_BENCH_EXPLORE"

func (e exploration) ours(t *testing.T) usage {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	task, err := json.Marshal(e)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+string(task), "GOMAXPROCS=1")
	out, u := timed(t, cmd)
	if u.states, err = strconv.ParseFloat(strings.TrimSpace(out), 64); err != nil {
		t.Fatal(err)
	}
	return u
}

func timed(t *testing.T, cmd *exec.Cmd) (string, usage) {
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	took := time.Since(start)
	return string(out), usage{search: took, total: took, residentMemory: peakMemory(cmd.ProcessState)}
}

func exploreAlone(task string) {
	var e exploration
	if err := json.Unmarshal([]byte(task), &e); err != nil {
		log.Fatal(err)
	}
	stack, err := catalog.Stack(e.Algorithm)
	if err != nil {
		log.Fatal(err)
	}
	var calls []spec.Call
	for at := range upon.ID(e.Requests) {
		calls = append(calls, spec.Call{At: at, Verb: stack.Small(e.N)[0][0].Verb, Args: []string{fmt.Sprint("v", at.Rank())}})
	}
	if e.Roles != "" {
		if e.N, calls, err = catalog.Cast(stack, strings.Split(e.Roles, ",")); err != nil {
			log.Fatal(err)
		}
	}
	report, err := check.Explore(stack, check.Processes(e.N, e.N), check.Requests(calls...), check.Depth(e.F), check.Sends(check.MaxSends))
	if err != nil || report.Verdict != check.Holds {
		log.Fatal(report, err)
	}
	fmt.Println(report.Search.States)
}
