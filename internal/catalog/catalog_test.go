package catalog_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

var schedules = flag.Int("schedules", 600, "for each algorithm; a whole stack gets a quarter")

// stackOf takes the name of a stack, and then set-up lines, all joined by semicolons.
func stackOf(t *testing.T, name string) *scenario.Stack {
	t.Helper()
	lines := strings.Split(name, "; ")
	stack, err := catalog.Stack(lines[0])
	require.NoError(t, err)
	for _, line := range lines[1:] {
		stack, err = stack.With(line)
		require.NoError(t, err)
	}
	return stack
}

func holds(t *testing.T, stack *scenario.Stack, options ...check.Option) {
	t.Helper()
	report, err := check.Sample(stack, options...)
	require.NoError(t, err)
	assert.Equal(t, check.Holds, report.Verdict, "\n%v", report)
}

func TestEveryAlgorithmMeetsItsSpecification(t *testing.T) {
	for _, name := range catalog.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holds(t, stackOf(t, name), check.Schedules(*schedules))
		})
	}
}

// With no detector in the model, any oracle in these stacks would be a breach.
func TestWholeStacksNeedNoOracle(t *testing.T) {
	const causal = "causal over lazy-rb over beb over acked-link over heartbeat-fd"
	for name, links := range map[string]sim.Links{
		causal:                           sim.FairLossLinks,
		causal + "; timing asynchronous": sim.FairLossLinks, // lazy broadcast needs only completeness

		"lazy-rb over heartbeat-fd":                                           sim.PerfectLinks,
		"all-ack-urb over ping-fd":                                            sim.PerfectLinks,
		"ack-tree arity=1 over ping-fd":                                       sim.PerfectLinks,
		"ack-tree arity=3 over heartbeat-fd":                                  sim.PerfectLinks,
		"omega over adaptive-fd; links fair-loss":                             sim.FairLossLinks,
		"fifo over eager-rb over perfect-link":                                sim.FairLossLinks,
		"lamport-to over beb over fifo-link over acked-link":                  sim.FairLossLinks,
		"lamport-to over fifo over beb; links perfect":                        sim.PerfectLinks,
		"abcast over windowed-link window=1":                                  sim.FairLossLinks,
		"abcast over acked-link":                                              sim.FairLossLinks,
		"causal-link over acked-link":                                         sim.FairLossLinks,
		"hierarchical over heartbeat-fd":                                      sim.PerfectLinks,
		"uniform-hierarchical over ping-fd":                                   sim.PerfectLinks,
		"strong-consensus over heartbeat-fd":                                  sim.PerfectLinks,
		"failover-sequencer over heartbeat-fd":                                sim.PerfectLinks,
		"chandra-toueg over acked-link over adaptive-fd":                      sim.FairLossLinks,
		"ben-or over acked-link":                                              sim.FairLossLinks,
		"paxos over omega over adaptive-fd":                                   sim.FairLossLinks,
		"consensus-to over paxos over acked-link over omega over adaptive-fd": sim.FairLossLinks,
		"floodset over synchronizer over acked-link":                          sim.FairLossLinks,
		"early-stopping over crash-synchronizer over heartbeat-fd":            sim.PerfectLinks,
		"three-phase-commit over crash-synchronizer over heartbeat-fd":        sim.PerfectLinks,
		"three-phase-commit over timed-rounds":                                sim.PerfectLinks,
		"delta-floodset rule=default over timed-rounds length=15ms":           sim.PerfectLinks,
		"phase-king over timed-rounds":                                        sim.PerfectLinks,
		"eig over synchronizer":                                               sim.PerfectLinks,
		"chandy-lamport over fifo-link over acked-link":                       sim.FairLossLinks,
		"chandy-lamport topology=ring over fifo-link over acked-link":         sim.FairLossLinks,
		"chandy-lamport topology=star over fifo-link":                         sim.PerfectLinks,
		"termination-detection over fifo-link over acked-link":                sim.FairLossLinks,
		"ricart-agrawala over acked-link":                                     sim.FairLossLinks,
		"token-ring ring=descending over acked-link":                          sim.FairLossLinks,
		"failover-mutex over monarchical over heartbeat-fd":                   sim.PerfectLinks,
		"chang-roberts ring=alternating over heartbeat-fd":                    sim.PerfectLinks,
		"bully over ping-fd":                                                  sim.PerfectLinks,
		"dynamo repair=off over adaptive-fd":                                  sim.FairLossLinks,
		"fifo over bracha":                                                    sim.PerfectLinks,
		"sequencer over majority-urb over acked-link":                         sim.FairLossLinks,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := stackOf(t, name)
			stack.Model.Detectors = 0
			require.Equal(t, links, stack.Model.Links)
			holds(t, stack, check.Schedules(*schedules/4))
		})
	}
}

func TestDynamoHoldsWithOtherQuorumsAndWithDisksLost(t *testing.T) {
	kept := []string{"KV1", "KV2", "KV3", "KV4", "KV5", "KV6"}
	for name, properties := range map[string][]string{
		"dynamo quorum=strict": append(kept[:6:6], "freshness"), "dynamo repair=off; allow amnesia": kept, "dynamo n=5; allow 2 crashes": kept[:2],
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holds(t, stackOf(t, name), check.Schedules(*schedules/8), check.Properties(properties...))
		})
	}
}

func TestLogsHoldWithLeasesWithDisksLostAndUnderAStore(t *testing.T) {
	for _, log := range []string{"raft", "multi-paxos"} {
		for _, name := range []string{log + " lease=200ms; allow amnesia", log + " batch=1000", "replicated-store over " + log + "; allow amnesia", "to-consensus over " + log + "; model fail-silent"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				holds(t, stackOf(t, name), check.Schedules(*schedules/6))
			})
		}
	}
}

func TestConsensusAndTotalOrderMakeEachOther(t *testing.T) {
	total, agreed := []string{"RB1", "RB2", "RB3", "RB4", "TO"}, []string{"C1", "C2", "C3", "C4"}
	uniformTotal, uniform := append(slices.Clone(total), "URB4", "UTO"), append(slices.Clone(agreed), "UC4")
	for name, properties := range map[string][]string{
		"consensus-to over hierarchical":                total,
		"consensus-to over uniform-hierarchical":        uniformTotal,
		"consensus-to over strong-consensus":            uniformTotal,
		"consensus-to over chandra-toueg":               uniformTotal,
		"consensus-to over ben-or":                      uniformTotal,
		"consensus-to over paxos":                       uniformTotal,
		"consensus-to over to-consensus over sequencer": uniformTotal,
		"failover-sequencer over paxos":                 uniformTotal,
		"to-consensus over hierarchical":                agreed,
		"to-consensus over abcast":                      agreed,
		"to-consensus over failover-sequencer":          uniform,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holds(t, stackOf(t, name), check.Schedules(*schedules/4), check.Properties(properties...))
		})
	}
}

func TestFailoverCallsTheElectionThatItIsGiven(t *testing.T) {
	for _, election := range []string{"bully", "chang-roberts"} {
		holds(t, stackOf(t, "failover-mutex over "+election), check.Schedules(*schedules))
	}
}

func TestARingIsGivenByItsRanks(t *testing.T) {
	const source = `algorithm chang-roberts ring=3142
		processes 4
		P1 calls an election
		P4 receives election from P1
		P2 receives election from P4
		P3 receives election from P2
		P1 receives election from P3
		settle
		expect P2 elected P4`
	script, err := scenario.Parse("ring", strings.NewReader(source), catalog.Stack)
	require.NoError(t, err)
	run, err := check.Play(script)
	require.NoError(t, err)
	assert.Equal(t, check.Holds, run.Verdict, "\n%v", run)
}

func TestTheCheckerFindsEachLessonOfDynamoAtLength(t *testing.T) {
	seeded.AtLength(t)
	findsLessons(t, map[string]string{
		"dynamo":                         "freshness",
		"dynamo quorum=strict":           "linearizability",
		"dynamo quorum=strict r=1":       "freshness",
		"dynamo clocks=last-writer-wins": "no-lost-write",
		"dynamo clocks=truncated":        "no-superseded-value",
	})
}

func TestTheCheckerFindsEachLesson(t *testing.T) {
	findsLessons(t, map[string]string{
		"causal":                            "total-order",
		"fifo":                              "causal-order",
		"sequencer":                         "causal-order",
		"abcast":                            "fifo-order",
		"fifo-link":                         "causal-order",
		"causal over beb":                   "BEB1",
		"causal over majority-urb":          "uniform-agreement",
		"lamport-to; links perfect":         "total-order",
		"lamport-to; allow 1 crash":         "validity",
		"sequencer; model fail-stop":        "validity",
		"heartbeat-fd; timing asynchronous": "strong-accuracy",
		"ping-fd; timing asynchronous":      "strong-accuracy",
		"adaptive-fd":                       "strong-accuracy",
		"adaptive-fd step=0":                "eventual-strong-accuracy",
		"hierarchical":                      "uniform-agreement",
		"consensus-to over hierarchical":    "uniform-total-order",
		"strong-consensus over eventually-strong-oracle":              "agreement",
		"chandra-toueg; allow half-quorums":                           "agreement",
		"chandra-toueg; model fail-stop":                              "termination",
		"paxos; allow half-quorums":                                   "agreement",
		"paxos; allow amnesia":                                        "uniform-agreement",
		"two-phase-commit":                                            "strong-termination",
		"phase-king; allow 1 liar":                                    "validity",
		"eig; allow 1 liar":                                           "agreement",
		"eig rounds=1":                                                "agreement",
		"floodset":                                                    "correct-validity",
		"floodset rule=default":                                       "input-validity",
		"floodset; allow 1 liar":                                      "agreement",
		"floodset; allow omissions":                                   "agreement",
		"floodset over synchronizer; allow 1 crash":                   "termination",
		"rotating-coordinator":                                        "early-decision",
		"rotating-coordinator over timed-rounds length=9ms":           "agreement",
		"rotating-coordinator over timed-rounds; timing asynchronous": "agreement",
		"chandy-lamport; links perfect":                               "consistency",
		"termination-detection; links perfect":                        "accuracy",
		"token-ring":                                                  "fairness",
		"token-ring; allow 1 crash":                                   "liveness",
		"ricart-agrawala; allow 1 crash":                              "liveness",
		"bully; timing asynchronous":                                  "accuracy",
		"random-attack":                                               "agreement",
		"three-phase-commit; links fair-loss":                         "agreement",
		"bracha; allow 1 liar":                                        "agreement",
		"eager-rb; model fail-arbitrary":                              "no-creation",
		"gossip":                                                      "agreement",
		"abd; allow half-quorums":                                     "linearizability",
		"raft; allow half-quorums":                                    "total-order",
		"abd; allow amnesia":                                          "linearizability",
	})
}

func findsLessons(t *testing.T, lessons map[string]string) {
	for name, property := range lessons {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := check.Sample(stackOf(t, name), check.Properties(property))
			require.NoError(t, err)
			require.Equal(t, check.Violated, report.Verdict)
			written := report.Counterexamples()[0].Scenario
			assert.LessOrEqual(t, strings.Count(written, "\n"), 35, written)
			script, err := scenario.Parse("lesson.upon", strings.NewReader(written), catalog.Stack)
			require.NoError(t, err)
			run, err := check.Play(script)
			require.NoError(t, err)
			assert.Equal(t, check.Holds, run.Verdict, "it replays")
		})
	}
	holds(t, stackOf(t, "sequencer; links fifo; allow 0 crashes"), check.Properties("causal-order"))
}

func TestAmnesiaShowsAnAcceptorThatForgets(t *testing.T) {
	report, err := check.Sample(stackOf(t, "paxos; allow amnesia"), check.Properties("agreement"))
	require.NoError(t, err)
	before, _, found := strings.Cut(report.Counterexamples()[0].Scenario, " recovers blank")
	require.True(t, found)
	forgetful := before[strings.LastIndex(before, "\n"):]
	assert.Contains(t, before, forgetful+" receives accept")
	assert.NotContains(t, before, forgetful+" proposes")
}

func TestABadStackGetsAMend(t *testing.T) {
	for name, want := range map[string]string{
		"eager-rb over heartbeat-fd":         "eager-rb cannot run over heartbeat-fd: it uses best-effort broadcast",
		"causal over":                        `joined by "over"`,
		"gossip fanuot=2":                    "Did you mean fanout?",
		"gossip fanout=0":                    "from 1 to 1000, as in fanout=3",
		"acked-link timeout=5":               "as in timeout=30ms",
		"floodset rule=max":                  "The choices are minimum, default and commonest",
		"floodset rounds=0":                  "from 1 to 1000",
		"floodset rule=default rule=minimum": "rule is set twice",
		"consensus-to over floodset":         "cannot run in a series",
		"beb period=1s":                      "There are none",
	} {
		_, err := catalog.Stack(name)
		assert.ErrorContains(t, err, want)
	}
}
