package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/measure/planted"
)

var long = flag.Bool("long", false, "run the long tests of real processes too")

// TestMain lets the test binary be a member of a cluster.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "node" {
		main()
	}
	m.Run()
}

// clusterHolds allows the machine a long stall before it is taken for a crash.
func clusterHolds(t *testing.T, line string) clustered {
	t.Helper()
	if runtime.GOOS == "windows" {
		line += " --pause 0"
	}
	r := invoke("", "cluster --json --delay 2s --timeout 1m "+line)
	require.Equal(t, exitHolds, r.exit, "%s: %s%s", line, r.out, r.errOut)
	return decode[clustered](t, r)
}

// together runs subtests that mostly wait, more of them at once than there are cores.
func together(t *testing.T, names []string, test func(t *testing.T, name string)) {
	room := make(chan struct{}, 5)
	for _, name := range names {
		room <- struct{}{}
		go func() {
			defer func() { <-room }()
			t.Run(name, func(t *testing.T) { test(t, name) })
		}()
	}
	for range cap(room) {
		room <- struct{}{}
	}
}

func TestClustersHoldUnderLossPausesAndKills(t *testing.T) {
	together(t, []string{"causal --kill 1", "majority-urb --kill 2", "consensus-to --kill 2 --tcp", "paxos --kill 2", "ricart-agrawala",
		"dynamo --kill 1 --partition 1", "abd --kill 2 --partition 1"}, func(t *testing.T, name string) {
		run := clusterHolds(t, name+" -n 5 --loss 0.1 --duplicate 0.1 --jitter 1ms --pause 1 --requests 30")
		assert.Greater(t, run.Events, 5*run.Requests)
		assert.Equal(t, strings.Contains(name, "kill"), len(run.Killed) > 0)
	})
}

func TestEveryAlgorithmHoldsInACluster(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	var names []string
	for _, e := range catalog.All() {
		names = append(names, fmt.Sprint(e.Name, " --kill ", min(1, e.Model.Crashes.Of(5))))
	}
	together(t, names, func(t *testing.T, name string) {
		clusterHolds(t, name+" -n 5 --loss 0.1 --pause 1 --partition 1 --outage 100ms --requests 15")
	})
}

// No process stores the decision, and often all are killed at once: only the acceptors' files keep agreement.
func TestPaxosKeepsItsPromisesAcrossRestarts(t *testing.T) {
	restarts := map[bool]int{false: 10, true: 200}[*long]
	run := clusterHolds(t, fmt.Sprint("paxos --loss 0.1 --restart ", restarts))
	assert.Greater(t, run.Requests, restarts)
}

func TestStoresKeepTheirWritesAcrossRestarts(t *testing.T) {
	restarts := map[bool]int{false: 5, true: 60}[*long]
	together(t, []string{"dynamo -n 4", "abd"}, func(t *testing.T, name string) {
		clusterHolds(t, fmt.Sprint(name, " --loss 0.1 --partition 1 --restart ", restarts))
	})
}

func TestAClusterShowsAViolationAndDrawsIt(t *testing.T) {
	page := filepath.Join(t.TempDir(), "run.html")
	r := invoke("", "cluster causal over beb -p total-order --loss 0.3 --jitter 20ms -o", page)
	require.Equal(t, exitViolated, r.exit, r.errOut)
	assert.Contains(t, r.out, "^^^ before m")
	drawn, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(drawn), "TO (total-order) is violated")
}

func TestAClusterCatchesPlantedFaults(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	for id, faults := range map[string]string{
		"causal/is-only-fifo":                      "-n 5 --loss 0.3 --requests 200",
		"majority-urb/starts-again-on-a-late-copy": "-n 5 --loss 0.1 --kill 1 --requests 5 --timeout 3s",
		"paxos/forgets-its-vote":                   "--restart 60",
	} {
		fault := planted.All()[slices.IndexFunc(planted.All(), func(f planted.Fault) bool { return f.ID() == id })]
		binary, err := fault.Build(root, "./cmd/upon", t.TempDir())
		require.NoError(t, err)
		cmd := exec.Command(binary, strings.Fields("cluster "+fault.Algorithm+" "+faults)...)
		said, _ := cmd.CombinedOutput()
		assert.Equal(t, exitViolated, cmd.ProcessState.ExitCode(), "%s: %s", id, said)
		assert.Regexp(t, `(?m)^  (`+strings.Join(fault.Breaks, "|")+`) .* violated$`, string(said))
	}
}

func TestAClusterShowsWhatKillsBeyondTheModelBreak(t *testing.T) {
	together(t, []string{"majority-urb --kill 2 -f 2", "ricart-agrawala --kill 1 -f 1 --seed 2"}, func(t *testing.T, name string) {
		r := invoke("", "cluster "+name)
		assert.Equal(t, exitViolated, r.exit, r.out)
	})
}

func TestAPauseThatEndsAProcessOrFillsItsPipeHoldsInACluster(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	together(t, []string{"heartbeat-fd --pause 1 --outage 6s", "beb -n 2 --requests 10000 --pause 1"}, func(t *testing.T, name string) { clusterHolds(t, name) })
}

func TestAWrongBoundOnDelaysIsNoVerdict(t *testing.T) {
	r := invoke("", "cluster lazy-rb --partition 1 --outage 1200ms --delay 400ms")
	assert.Equal(t, exitInconclusive, r.exit, r.out)
	assert.Contains(t, strings.Join(strings.Fields(r.out), " "), "has stopped: this process counts as crashed")
}

func TestAClusterRefusesWhatItsModelOrTheMachineCannotHave(t *testing.T) {
	for line, want := range map[string]string{
		"ricart-agrawala --kill 1": "at most 0 of 3 may crash", "causal --restart 1": "a crash is for ever", "beb -n 33": "32", "beb --loss 10": "loss is a chance",
		"beb --model fail-stop": "is for the simulator", "lazy-rb --delay 0": "give the command --delay", "beb --requests 10001": "from 1 to 10000",
	} {
		r := invoke("", "cluster "+line)
		assert.Equal(t, exitUsage, r.exit, line)
		assert.Contains(t, r.errOut, want)
	}
}
