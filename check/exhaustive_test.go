package check_test

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

var effort = flag.Int("effort", 0, "the effort with which every algorithm is searched")

func stackNamed(t *testing.T, name string, lines ...string) *scenario.Stack {
	t.Helper()
	stack, err := catalog.Stack(name)
	for _, line := range lines {
		require.NoError(t, err)
		stack, err = stack.With(line)
	}
	require.NoError(t, err)
	return stack
}

func explored(t *testing.T, stack *scenario.Stack, options ...check.Option) *check.Report {
	t.Helper()
	report, err := check.Explore(stack, options...)
	require.NoError(t, err)
	return report
}

func paxosApart(t *testing.T, roles string, lines ...string) (*scenario.Stack, []check.Option) {
	stack := stackNamed(t, "paxos", lines...)
	n, calls, err := catalog.Cast(stack, strings.Split(roles, ","))
	require.NoError(t, err)
	return stack, []check.Option{check.Processes(n, n), check.Requests(calls...), check.Depth(0)}
}

// playsAgain reads a counterexample as a file, and plays it.
func playsAgain(t *testing.T, stack *scenario.Stack, c *check.Counterexample) {
	t.Helper()
	script, err := scenario.Parse("found.upon", strings.NewReader(c.Scenario), func(string) (*scenario.Stack, error) { return stack, nil })
	require.NoError(t, err)
	run, err := check.Play(script)
	require.NoError(t, err)
	assert.Equal(t, check.Holds, run.Verdict, "%v", run)
}

func TestEveryAlgorithmHoldsUnderExhaustiveSearchAtLength(t *testing.T) {
	seeded.AtLength(t)
	for _, name := range catalog.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := stackNamed(t, name)
			report := explored(t, stack, check.Effort(*effort))
			require.Equal(t, check.Holds, report.Verdict, "%v", report)
			assert.Empty(t, report.Search.Hidden)
			assert.GreaterOrEqual(t, report.Most, 3)
			if executions, _ := report.Search.Total(); stack.Model.LockStep {
				assert.Greater(t, executions, uint64(100))
			} else {
				assert.Contains(t, report.String(), fmt.Sprintf("Bounds, at %d processes: ", report.Most))
			}
		})
	}
}

func TestTheVerdictStatesItsBounds(t *testing.T) {
	for want, report := range map[string]*check.Report{
		"6 fixed workloads of up to 2 requests; every run, with every crash that the model allows.": explored(t, stackNamed(t, "lazy-rb")),
		"2 fixed workloads of up to 3 requests; every run with up to 1 fault (crashes, timeouts), without mistakes, restarts, duplicates or losses, " +
			"until a process has sent 9 messages. Where timers go on,": explored(t, stackNamed(t, "paxos"),
			check.Depth(1), check.Sends(9), check.Without(check.Mistakes|check.Restarts|check.Duplicates|check.Losses)),
		"every run with no fault. Only some results of the widest random choices": explored(t, stackNamed(t, "gossip"), check.Depth(0)),
	} {
		assert.Contains(t, strings.Join(strings.Fields(report.String()), " "), want)
	}
}

func TestTheSearchIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var reports []string
	for _, cores := range []int{1, 4, 4} {
		runtime.GOMAXPROCS(cores)
		right, options := paxosApart(t, "proposer=3,acceptor=3")
		wrong, more := paxosApart(t, "proposer=2,acceptor=4", "allow half-quorums")
		reports = append(reports, explored(t, right, options...).String()+explored(t, wrong, more...).String())
	}
	assert.Contains(t, reports[0], "UC4 (uniform-agreement) is violated")
	assert.Equal(t, []string{reports[0], reports[0], reports[0]}, reports)
}

func TestALimitIsInconclusive(t *testing.T) {
	stack, options := paxosApart(t, "proposer=4,acceptor=3")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for why, limit := range map[string][]check.Option{
		"its limit of 5000 states": {check.States(5000)},
		"its limit of 2 MB":        {check.Memory(2 << 20)},
		"stopped (context canceled)": {check.Context(ctx), check.Progress(func(states, _ int) {
			if states > 5000 {
				cancel()
			}
		})},
	} {
		report := explored(t, stack, append(limit, options...)...)
		assert.Equal(t, check.Inconclusive, report.Verdict)
		assert.Contains(t, report.Search.Stopped, why)
		assert.Contains(t, report.Search.Stopped, "at 0 faults among 7 processes")
		assert.Less(t, report.Search.States, 50_000)
	}
}

func TestSymmetry(t *testing.T) {
	stack, options := paxosApart(t, "proposer=3,acceptor=3")
	all, fewer := explored(t, stack, options...), explored(t, stack, append(options, check.Symmetric(stack.Cast["acceptor"]))...)
	assert.Equal(t, check.Holds, fewer.Verdict)
	assert.Less(t, 4*fewer.Search.States, all.Search.States)

	_, err := check.Explore(stack, append(options, check.Symmetric(stack.Cast["proposer"]))...)
	require.ErrorContains(t, err, "called interchangeable are not")

	stack, options = paxosApart(t, "proposer=2,acceptor=3", "allow amnesia")
	wrong := explored(t, stack, append(options, check.Symmetric(stack.Cast["acceptor"]), check.Depth(1), check.Without(^check.Restarts), check.FailFast())...)
	require.Equal(t, check.Violated, wrong.Verdict)
	assert.Contains(t, wrong.Counterexamples()[0].Scenario, "recovers blank")
	playsAgain(t, stackNamed(t, "paxos"), wrong.Counterexamples()[0])
}

func TestBadLimitsAreRefused(t *testing.T) {
	for cause, option := range map[string]check.Option{
		"at most 16 processes": check.Processes(17, 17), "from 0 to 100 faults": check.Depth(-1), "messages of a process": check.Sends(0),
		"limit on states": check.States(0), "limit on memory": check.Memory(0), "not among 3": check.Symmetric(upon.GroupOf(2, 3)),
		"fits no request": check.Requests(spec.Call{Verb: "sings"}),
	} {
		_, err := check.Explore(stackNamed(t, "beb"), option)
		assert.ErrorContains(t, err, cause)
	}
}

// bound gives a stack of relays, for a test to program.
func bound(t *testing.T, s spec.Spec[broadcast.Broadcaster], model sim.Model, program func(*relay)) *scenario.Stack {
	stack, err := scenario.Bind(s, model, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		r := newRelay(p, net)
		program(r)
		return r
	})
	require.NoError(t, err)
	return stack
}

func TestAPropertyMaySpanProcessesInRealTime(t *testing.T) {
	s := broadcasttest.BestEffort.Promising("ranked broadcast", spec.Property{Code: "R", Name: "in-rank", Judge: func(h *spec.History) *spec.Violation {
		if len(h.Events) == 3 && h.Events[1].At > h.Events[2].At { // neither process can tell, and no shorter run shows it
			return h.Violation("P2 was first.")
		}
		return nil
	}})
	stack := bound(t, s, sim.FailureFree, func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if m.Name == "A" {
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
	report := explored(t, stack, oneBroadcast()...)
	require.Len(t, report.Counterexamples(), 1)
	assert.Equal(t, "R", report.Counterexamples()[0].Property.Code)
}

// rally has A and B go round for ever. Its payload is the names that have come, up to the last two.
func rally(enough func(r *relay, m part) bool) func(*relay) {
	return func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if r.net.Send(r.p.Self(), m); enough(r, m) && r.have.Add("done") {
				r.deliver.Trigger(0, m.Body)
			}
			before, _ := r.payload.(string)
			r.payload = before[len(before)/2:] + m.Name
		})
	}
}

func TestARunThatRepeatsFairlyIsJudged(t *testing.T) {
	// It waits for A, B, A. Messages that come in their turn bring that, but another fair order never does.
	stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, rally(func(r *relay, m part) bool { return r.payload == "AB" && m.Name == "A" }))
	report := explored(t, stack, append(oneBroadcast(), check.Processes(1, 1))...)
	require.Equal(t, check.Violated, report.Verdict, "%v", report)
	c := report.Counterexamples()[0]
	assert.Equal(t, "BEB1", c.Property.Code)
	assert.Regexp(t, `loop\nP1 receives .*\nP1 receives .*\nrepeat\nexpect violated validity`, c.Scenario)
	playsAgain(t, stack, c)

	// Here only a run that never brings B fails, and that is unfair.
	fair := bound(t, broadcasttest.BestEffort, sim.FailureFree, rally(func(_ *relay, m part) bool { return m.Name == "B" }))
	assert.Equal(t, check.Holds, explored(t, fair, oneBroadcast()...).Verdict)

	assert.Equal(t, check.Holds, explored(t, fair, append(oneBroadcast(), check.Processes(1, 1))...).Verdict, "with a bound that cuts it at first")

	lucky := bound(t, broadcasttest.BestEffort, sim.FailureFree, rally(func(r *relay, _ part) bool { return r.p.Choose(2) == 1 }))
	assert.Equal(t, check.Holds, explored(t, lucky, oneBroadcast()...).Verdict)
}

func TestASynchronousRunMayRepeatWithItsTimers(t *testing.T) {
	// It asks again and again, and takes only an answer that comes within half the bound.
	stack := bound(t, broadcasttest.BestEffort, sim.Synchronous, func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			switch {
			case m.Name == "A":
				r.module.Every(sim.Synchronous.MaxDelay, func() {
					r.net.Send(0, part{"C", m.Body})
					r.have.Add("waiting")
					r.module.After(sim.Synchronous.MaxDelay/2, func() { r.have.Remove("waiting") })
				})
			case m.Name == "C" && r.have.Has("waiting") && r.have.Add("done"):
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
	report := explored(t, stack, append(oneBroadcast(), check.Processes(1, 1), check.Sends(20))...)
	require.Equal(t, check.Violated, report.Verdict, "%v", report)
	playsAgain(t, stack, report.Counterexamples()[0])
}

func TestAnAlgorithmThatNeverEndsDoesNotPass(t *testing.T) {
	stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
		r.counter = new(int)
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			*r.counter++
			r.net.Send(0, m)
		})
	})
	report := explored(t, stack, append(oneBroadcast(), check.Processes(1, 1))...)
	assert.Equal(t, check.Inconclusive, report.Verdict)
	assert.NotNil(t, report.Unsettled)
}

func TestEveryCoinIsThrown(t *testing.T) {
	stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if m.Name == "A" && (r.p.Choose(16) != 11 || r.p.Choose(9) != 8) {
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
	report := explored(t, stack, oneBroadcast()...)
	require.Equal(t, check.Violated, report.Verdict)
	assert.Regexp(t, `draws 11\n(.*\n)*P. draws 8\n`, report.Counterexamples()[0].Scenario)
	playsAgain(t, stack, report.Counterexamples()[0])
}

func TestABreachInASearchHasItsOwnDiagnosis(t *testing.T) {
	never := make(chan bool)
	for kind, fail := range map[upon.BreachKind]func(){upon.Panicked: func() { panic("oops") }, upon.Endless: func() { <-never }} {
		stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
			r.payload = fail
			upon.Deliver(r.net, func(_ upon.ID, m part) {
				if r.have.Add(m.Name); m.Name == "A" {
					r.deliver.Trigger(0, m.Body)
				} else if !r.have.Has("A") && r.p.Self() == 1 {
					fail()
				}
			})
		})
		report := explored(t, stack, append(oneBroadcast(), check.StepTimeout(100*time.Millisecond))...)
		require.NotNil(t, report.Breach, "%v", report)
		assert.Equal(t, kind, report.Breach.Breach.Kind)
		assert.Contains(t, report.Breach.Scenario, "P1 broadcasts m\nP2 receives ")
	}
}

func TestASpecificationNeedsNoSmallWorkloads(t *testing.T) {
	s := broadcasttest.BestEffort
	s.Small = nil
	check.Exhaustive(t, s, sim.FailStop, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		return broadcast.NewBestEffort(p, net)
	}, check.Effort(0))
}

func TestABreachCountsWhateverItSendsAndWheneverItComes(t *testing.T) {
	runaway := func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			for r.have.Add(m.Name); !r.have.Has("A"); {
				r.net.Send(0, m)
			}
		})
	}
	for kind, program := range map[upon.BreachKind]func(*relay){upon.Endless: runaway, upon.Panicked: func(r *relay) { r.table["A"]++ }} {
		report := explored(t, bound(t, broadcasttest.BestEffort, sim.FailureFree, program), append(oneBroadcast(), check.Properties("BEB2"))...)
		require.NotNil(t, report.Breach, "%v", report)
		assert.Equal(t, kind, report.Breach.Breach.Kind)
	}
}

func TestAMessageMayMatterOnlyOnceItIsOld(t *testing.T) {
	stack := bound(t, broadcasttest.BestEffort, sim.Synchronous, func(r *relay) {
		upon.Deliver(r.net, func(upon.ID, part) {
			if r.p.Now() > 0 {
				r.deliver.Trigger(0, "made up")
			}
		})
	})
	assert.Equal(t, check.Violated, explored(t, stack, append(oneBroadcast(), check.Properties("BEB3"))...).Verdict)
}

func TestSymmetryLooksAtEveryCoin(t *testing.T) {
	search := func(faces func(upon.ID) int) error {
		_, err := check.Explore(bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
			upon.Deliver(r.net, func(_ upon.ID, _ part) { r.payload = r.p.Choose(faces(r.p.Self())) < 3 })
		}), append(oneBroadcast(), check.Processes(3, 3), check.Symmetric(upon.GroupOf(1, 2)), check.Properties("BEB2"))...)
		return err
	}
	require.NoError(t, search(func(upon.ID) int { return 10 }))
	require.ErrorContains(t, search(func(p upon.ID) int { return p.Rank() + 1 }), "interchangeable are not")
}

func TestTheSearchCanStopAnywhere(t *testing.T) {
	stack := stackNamed(t, "eager-rb", "model fail-recovery", "links perfect")
	for polls := 1; polls < 60; polls += 3 {
		ctx, cancel := context.WithCancel(t.Context())
		left := polls
		report := explored(t, stack, check.Processes(3, 3), check.Depth(3), check.Properties("RB3"), check.Context(ctx), check.Progress(func(int, int) {
			if left--; left == 0 {
				cancel()
			}
		}))
		cancel()
		assert.Equal(t, check.Inconclusive, report.Verdict)
	}
}

func TestASearchThatSeesNothingDoesNotPass(t *testing.T) {
	report := explored(t, stackNamed(t, "lazy-rb"), check.Sends(1))
	assert.Equal(t, check.Inconclusive, report.Verdict)
	assert.Contains(t, report.Search.Stopped, "before any application got an indication")

	stack := stackNamed(t, "beb")
	stack.Small = func(int) [][]spec.Call { return nil }
	_, err := check.Explore(stack)
	assert.ErrorContains(t, err, "no small workload")
}

func TestRandomIdentifiersDoNotCollide(t *testing.T) {
	stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if m.Name < "C" {
				r.net.Send(0, part{fmt.Sprint("id", r.p.Choose(1<<30)), nil})
			} else if !r.have.Add(m.Name) {
				r.deliver.Trigger(0, "a collision")
			}
		})
	})
	report := explored(t, stack, append(oneBroadcast(), check.Properties("BEB3"))...)
	assert.Equal(t, check.Holds, report.Verdict, "%v", report)
}
