package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/seeded"
)

func TestExploreCoversEveryCrashOfLazyBroadcast(t *testing.T) {
	r := invoke("", "explore lazy-rb -n 3 -f 2 --json")
	require.Equal(t, exitHolds, r.exit, r.errOut)
	report := decode[checked](t, r)
	assert.Greater(t, *report.States, 1000)
	require.Len(t, report.Bounds, 6)
	for _, b := range report.Bounds {
		assert.True(t, b.Whole)
		assert.Equal(t, []string{"crashes"}, b.Faults)
	}
}

func TestWhatExploreFindsReplaysAndRepeatsAtLength(t *testing.T) {
	seeded.AtLength(t)
	for _, line := range []string{
		"explore lazy-rb -n 3 -f 2 --property uniform-agreement",
		"explore heartbeat-fd delay=5ms -p PFD2",
		"explore paxos --roles Proposer=2,acceptor=3 --symmetric acceptor --depth 1 --allow amnesia --without timeouts,duplicates -p UC4",
	} {
		found := invoke("", line+" --json")
		require.Equal(t, exitViolated, found.exit, found.errOut)
		assert.Equal(t, exitHolds, invoke(*decode[checked](t, found).Counterexample, "play -").exit, line)

		first := invoke("", line)
		_, command, _ := strings.Cut(first.out, "    upon ")
		command, _, _ = strings.Cut(command, "\n")
		assert.Equal(t, first, invoke("", command))
	}
}

func TestExploreIsInconclusiveAtALimit(t *testing.T) {
	for flag, why := range map[string]string{"--states 2000": "2000 states", "--memory 1": "1 MB", "--timeout 1ns": "its time was up"} {
		r := invoke("", "explore paxos --roles proposer=4,acceptor=3 --depth 0 --json "+flag)
		assert.Equal(t, exitInconclusive, r.exit)
		assert.Contains(t, decode[checked](t, r).Stopped, why)
	}
}

func TestExploreRefusesWhatMakesNoSense(t *testing.T) {
	for line, cause := range map[string]string{
		"beb -n 17":                                "at most 16 processes",
		"beb --without crash":                      "Did you mean crashes?",
		"beb --timeout -1s":                        "above zero",
		"beb --roles proposer=1":                   "has no roles",
		"paxos --roles proposer=2":                 "nobody has the role acceptor",
		"paxos --roles aceptor=3":                  "Did you mean acceptor?",
		"paxos --roles acceptor":                   "with its number",
		"paxos --roles proposer=2,acceptor=3 -n 5": "Leave out --processes",
		"paxos --roles proposer=2,acceptor=3 --symmetric learner":  "not among --roles",
		"paxos --roles proposer=2,acceptor=6 --symmetric acceptor": "five of them",
		"paxos --roles proposer=2,acceptor=3 --symmetric proposer": "interchangeable are not",
	} {
		r := invoke("", "explore "+line)
		assert.Equal(t, exitUsage, r.exit, line)
		assert.Contains(t, r.errOut, cause, line)
	}
}

func TestExploreCountsExecutionsInLockStep(t *testing.T) {
	for rounds, want := range map[string][3]uint64{"2": {180, 42, exitViolated}, "3": {424, 0, exitHolds}} {
		r := invoke("", "explore rotating-coordinator -n 4 -f 2 --json --rounds", rounds)
		got := decode[checked](t, r)
		assert.Equal(t, want, [3]uint64{*got.Executions, *got.Violations, uint64(r.exit)})
	}
	bounded := invoke("", "explore three-phase-commit -n 3 --rounds 2")
	assert.Contains(t, strings.Join(strings.Fields(bounded.out), " "), "no fault after round 2")
	for line, want := range map[string]string{
		"explore floodset -n 12 -f 6":            "about 8021690317493091783705534465 executions",
		"explore floodset --depth 2":             "takes no depth",
		"explore beb --rounds 2":                 "beb has no number of rounds",
		"explore floodset rounds=2 --rounds 3":   "rounds is set twice",
		"check floodset --model fail-stop":       "over timed-rounds",
		"check phase-king --model byzantine":     "needs n > 4f",
		"chain -n 9 -f 4":                        "70977892951523840 executions",
		"check floodset over synchronizer -p ES": "only in lock step",
		"chain -n 3 -f 3":                        "0 to 2 may crash",
		"play --seeds 0 " + lastMessageLost:      "1 to 10000000 seeds",
	} {
		r := invoke("", line)
		assert.Equal(t, exitUsage, r.exit, line)
		assert.Contains(t, r.errOut, want, line)
	}
}

const lastMessageLost = "../../examples/exercises/random-attack-last-message-lost.upon"

func TestPlayCountsOverSeeds(t *testing.T) {
	got := decode[oddsJSON](t, invoke("", "play --json --seeds 2000", lastMessageLost))
	assert.InDelta(t, 1500, got.Expectations[0].Met, 80)
}

func TestChain(t *testing.T) {
	got := decode[chained](t, invoke("", "chain -n 3 -f 1 --rounds 1 --json"))
	assert.Equal(t, uint64(104), got.Executions)
	require.Len(t, got.Chain, 9)
	assert.Equal(t, []string{"000", "111"}, []string{got.Chain[0].Inputs, got.Chain[8].Inputs})
	assert.Contains(t, invoke("", "chain").out, "| P3 sees 0-0 in both")
	none := invoke("", "chain -n 4 -f 2 --rounds 3 --json")
	assert.Equal(t, exitHolds, none.exit)
	assert.Contains(t, none.out, `"chain": null`)
}
