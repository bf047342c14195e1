package check_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
)

type builder = func(*upon.Process, upon.Network) broadcast.Broadcaster

func bestEffort(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewBestEffort(p, net)
}

func assertFits(t *testing.T, report string) {
	t.Helper()
	for line := range strings.Lines(report) {
		assert.LessOrEqual(t, text.Width(strings.TrimSuffix(line, "\n")), 100, line)
	}
}

func saved(t *testing.T, scenario string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "saved.upon")
	require.NoError(t, os.WriteFile(file, []byte(scenario), 0o600))
	return file
}

func TestTheFailureReport(t *testing.T) {
	report, err := check.RandomReport(broadcasttest.Reliable, sim.FailSilent, bestEffort, check.Seed(1))
	require.NoError(t, err)
	want, err := os.ReadFile("testdata/report.txt")
	require.NoError(t, err)
	assert.Equal(t, string(want), report.Text("go test"))
}

func TestOneSeedGivesOneReport(t *testing.T) {
	reportOf := func(options ...check.Option) string {
		report, err := check.RandomReport(broadcasttest.Uniform, sim.FailRecovery, bestEffort, options...)
		require.NoError(t, err)
		return report.Text("again")
	}
	seven := reportOf(check.Seed(7))
	assert.Equal(t, seven, reportOf(check.Seed(7)))
	assert.NotEqual(t, seven, strings.ReplaceAll(reportOf(check.Seed(8)), "seed 8", "seed 7"))
	t.Setenv("UPON_SEED", " 7 ")
	assert.Equal(t, seven, reportOf())
}

func TestCounterexamplesReplayAndHaveNoLineToSpare(t *testing.T) {
	for seed := range uint64(10) {
		model := []sim.Model{sim.FailSilent, sim.FailRecovery, sim.Synchronous}[seed%3]
		report, err := check.RandomReport(broadcasttest.Uniform, model, bestEffort, check.Seed(seed), check.Schedules(500))
		require.NoError(t, err)
		require.NotEmpty(t, report.Counterexamples())
		assertFits(t, report.String())
		for _, c := range report.Counterexamples() {
			holds := func(scenario string) bool {
				run, err := check.ScenarioReport(saved(t, scenario), broadcasttest.Uniform, model, bestEffort)
				return err == nil && run.Verdict == check.Holds
			}
			require.True(t, c.Replays && holds(c.Scenario), c.Scenario)
			setup, moves, _ := strings.Cut(c.Scenario, "\n\n")
			lines := slices.Collect(strings.Lines(moves))
			assert.LessOrEqual(t, len(lines), 8, c.Scenario)
			for i, line := range lines[:len(lines)-1] {
				without := setup + "\n" + strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "")
				assert.False(t, line != "settle\n" && holds(without), "%q is needless in\n%s", line, c.Scenario)
			}
		}
	}
}

func TestEverySizeIsTried(t *testing.T) {
	sizes := map[int]bool{}
	check.Random(t, broadcasttest.BestEffort, sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		sizes[p.N()] = true
		return bestEffort(p, net)
	})
	assert.Equal(t, map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true}, sizes)
}

func TestADuplicateLongAfterAllIsDoneIsCaught(t *testing.T) {
	report, err := check.RandomReport(broadcasttest.BestEffort, sim.FailSilent, spoilt(func(b *toy) {
		b.on = func(from upon.ID, m parcel) {
			ticks := 0
			b.Every(time.Second, func() {
				if ticks++; ticks == 200 {
					b.Trigger(from, m.Body)
				}
			})
		}
	}), check.Properties("no-duplication"))
	require.NoError(t, err)
	require.Equal(t, check.Violated, report.Verdict)
	assert.True(t, report.Counterexamples()[0].Replays)
	assert.Less(t, strings.Count(report.String(), "\n"), 130, report.String())
}

func TestTheReportSaysWhenARunLeansOnLinksThatAreNotFIFO(t *testing.T) {
	inOrder := broadcasttest.New("gapless broadcast", spec.Property{
		Code: "G", Name: "gapless", Statement: "Whoever gets a message gets the sender's earlier ones.", Liveness: true,
		Judge: func(h *spec.History) *spec.Violation {
			messages := broadcasttest.Messages.Of(h)
			for p := range h.Correct.All() {
				if len(messages) == 2 && messages[0].From == messages[1].From && messages[0].Sent+messages[1].Sent == 2 &&
					messages[0].Delivered[p] < messages[1].Delivered[p] {
					return h.Violation("%v has a gap.", p)
				}
			}
			return nil
		},
	})
	report, err := check.RandomReport(inOrder, sim.FailStop, bestEffort)
	require.NoError(t, err)
	assert.Contains(t, flat(report.String()), "is lost although m2, sent later, arrives. Perfect links allow that, and FIFO links do not.")
	check.Random(t, inOrder, sim.FailStop.WithLinks(sim.FIFOLinks), bestEffort)
}

func TestNonsenseIsAnErrorAndNoVerdict(t *testing.T) {
	empty, stray, idle := broadcasttest.Reliable, broadcasttest.Reliable, broadcasttest.Reliable
	empty.Properties, idle.Workload = nil, nil
	stray.Workload = func(*rand.Rand, int) []spec.Call { return []spec.Call{{Verb: "shouts"}} }
	for want, s := range map[string]spec.Spec[broadcast.Broadcaster]{"has no property": empty, "fits no request": stray, "has no workload": idle} {
		_, err := check.RandomReport(s, sim.FailSilent, bestEffort)
		require.ErrorContains(t, err, want)
	}
	for want, option := range map[string]check.Option{
		"at least one schedule": check.Schedules(0), "1 to 100 processes": check.Processes(1, 101), "Did you mean RB4": check.Properties("RB44"),
	} {
		_, err := check.RandomReport(broadcasttest.Reliable, sim.FailSilent, bestEffort, option)
		require.ErrorContains(t, err, want)
	}
	t.Setenv("UPON_SEED", "seven")
	_, err := check.RandomReport(broadcasttest.Reliable, sim.FailSilent, bestEffort)
	require.ErrorContains(t, err, "UPON_SEED")
}

func TestScenarioPlaysAFileAgainstAnyStack(t *testing.T) {
	check.Scenario(t, saved(t, "algorithm unheard-of\nprocesses 2\nP1 broadcasts m\nsettle\nexpect P2 delivered m"),
		broadcasttest.BestEffort, sim.FailSilent, bestEffort)
}

// What fails a test is seen from outside: the package in testdata fails on purpose.
func TestGoTestShowsEachPropertyAsASubtest(t *testing.T) {
	cmd := exec.Command("go", "test", "-v", "./testdata/failing")
	cmd.Env = append(os.Environ(), "UPON_SEED=5", "TMPDIR="+t.TempDir())
	raw, err := cmd.CombinedOutput()
	out := string(raw)
	require.Error(t, err, out)
	for _, want := range []string{
		"--- PASS: TestMine/RB1", "--- PASS: TestMine/RB3", "--- FAIL: TestMine/RB4", "RB4 (agreement) is violated.", "failing_test.go:",
		"go test -run '^TestMine$/^RB4$' github.com/upon/upon/check/testdata/failing", "UPON_SEED=5",
		"--- FAIL: TestBreach/RB1", "Breach of the contract",
		"--- FAIL: TestUnsettled/BEB2", "met its budget",
		"--- FAIL: TestScenario", "wrong.upon:4: expect P2 delivered nothing", "P2 has delivered m from P1.",
		"TestBreach.html", "TestUnsettled.html", "TestScenario.upon",
	} {
		assert.Contains(t, out, want)
	}
}

func TestWaitingIsNoAcknowledgement(t *testing.T) {
	// Both send a fixed number of times, and then assume that the message has arrived.
	hopeful := func(deliverAtTheEnd bool) builder {
		return func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			b := &hoping{p: p, net: net, Module: p.Mount("hoping", nil), last: upon.MessageID{Origin: p.Self()}, waits: deliverAtTheEnd}
			b.Deliveries = upon.NewDeliveries(b.Module)
			upon.Deliver(net, func(_ upon.ID, m hope) { b.spread(m) })
			return b
		}
	}
	for property, model := range map[string]sim.Model{"URB4": sim.FailStop, "BEB1": sim.FailureFree.WithLinks(sim.FairLossLinks)} {
		report, err := check.RandomReport(broadcasttest.Uniform, model, hopeful(property == "URB4"), check.Properties(property))
		require.NoError(t, err)
		require.Equal(t, check.Violated, report.Verdict, property)
		assert.Contains(t, report.String(), " times\n")
		assert.Less(t, strings.Count(report.String(), "\n"), 90, report.String())
	}
}

type hope struct {
	ID   upon.MessageID
	Body any
}

type hoping struct {
	*upon.Module
	*upon.Deliveries
	p     *upon.Process
	net   upon.Network
	last  upon.MessageID
	seen  upon.Seen
	waits bool
}

func (b *hoping) OnDeliver(h upon.Handler) { b.Handle(h) }
func (b *hoping) Broadcast(m any)          { b.spread(hope{b.last.Next(), m}) }

func (b *hoping) spread(m hope) {
	if !b.seen.Add(m.ID) {
		return
	}
	var tick func(left int)
	tick = func(left int) {
		if left == 100 || !b.waits && left > 80 {
			for _, q := range b.p.All() {
				b.net.Send(q, m)
			}
		}
		if b.waits == (left == 0) && (left == 0 || left == 100) {
			b.Trigger(m.ID.Origin, m.Body)
		}
		if left > 0 {
			b.After(time.Millisecond, func() { tick(left - 1) })
		}
	}
	tick(100)
}
