package check_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// toy is a best-effort broadcast for a test to spoil.
type toy struct {
	*upon.Module
	*upon.Deliveries
	p    *upon.Process
	net  upon.Network
	wrap func(m any) any
	on   func(from upon.ID, m parcel)
}

type parcel struct {
	Body any
	Path []int
}

func (b *toy) OnDeliver(h upon.Handler) { b.Handle(h) }

func (b *toy) Broadcast(m any) {
	wrapped := b.wrap(m)
	for _, q := range b.p.All() {
		b.net.Send(q, wrapped)
	}
}

func spoilt(spoil func(*toy)) builder {
	return func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		b := &toy{p: p, net: net, Module: p.Mount("toy", nil), on: func(upon.ID, parcel) {}}
		b.Deliveries, b.wrap = upon.NewDeliveries(b.Module), func(m any) any { return parcel{m, []int{0}} }
		upon.Deliver(net, func(from upon.ID, m parcel) {
			b.Trigger(from, m.Body)
			b.on(from, m)
		})
		spoil(b)
		return b
	}
}

func flat(s string) string { return strings.Join(strings.Fields(s), " ") }

func TestEachBreachHasItsOwnDiagnosis(t *testing.T) {
	release := make(chan struct{})
	var released atomic.Bool
	defer close(release)
	defer released.Store(true)
	for name, c := range map[string]struct {
		build builder
		kind  upon.BreachKind
		says  []string
	}{
		"changed by its sender": {spoilt(func(b *toy) {
			clock := []int{0}
			b.wrap = func(m any) any { clock[0]++; return parcel{m, clock} }
		}), upon.Changed, []string{"P1 changed a message after sending it: parcel(m1, [1]) became parcel(m1, [2])", "slices.Clone"}},
		"changed by a receiver": {spoilt(func(b *toy) {
			b.on = func(from upon.ID, m parcel) {
				if from != b.p.Self() {
					m.Path[0]++
				}
			}
		}), upon.Changed, []string{"P2 changed a message that P1 had sent"}},
		"unhandled": {spoilt(func(b *toy) { b.wrap = func(m any) any { return &parcel{Body: m} } }),
			upon.Unhandled, []string{"type *check_test.parcel from the network", "take only check_test.parcel", "upon.Deliver"}},
		"an envelope delivered": {spoilt(func(b *toy) { b.on = func(from upon.ID, m parcel) { b.Trigger(from, m) } }),
			upon.Unhandled, []string{"from toy, but its subscribers take only string", "not its own envelope"}},
		"an unexported field": {spoilt(func(b *toy) { b.wrap = func(m any) any { return struct{ body any }{m} } }),
			upon.Uncarriable, []string{"field body", "capital letter"}},
		"a function in a message": {spoilt(func(b *toy) { b.wrap = func(any) any { return parcel{Body: func() {}} } }),
			upon.Uncarriable, []string{"it holds a func()"}},
		"a type that the receiver could not decode": {spoilt(func(b *toy) {
			type dated struct{ When any }
			upon.Deliver(b.net, func(upon.ID, dated) {})
			b.on = func(from upon.ID, _ parcel) { b.net.Send(from, dated{time.January}) }
		}), upon.Uncarriable, []string{"field When of check_test.dated holds a time.Month", "upon.Register[time.Month](p)"}},
		"a panic": {spoilt(func(b *toy) { b.on = func(from upon.ID, m parcel) { _ = m.Path[from] } }),
			upon.Panicked, []string{"index out of range", "(breach_test.go:", "Mend the line named"}},
		"a handler that sends for ever": {spoilt(func(b *toy) {
			b.on = func(from upon.ID, _ parcel) {
				for {
					b.net.Send(from, 0)
				}
			}
		}), upon.Endless, []string{"has a handler that was still going", "(breach_test.go:", "use Every or When"}},
		"a handler that spins": {spoilt(func(b *toy) {
			b.on = func(upon.ID, parcel) {
				for !released.Load() { //nolint:revive // the point is to spin
				}
			}
		}), upon.Endless, []string{"P1 has a handler that had not returned", "(breach_test.go:", "^^^ endless step"}},
		"a handler that blocks": {spoilt(func(b *toy) { b.on = func(upon.ID, parcel) { <-release } }),
			upon.Endless, []string{"had not returned", "(breach_test.go:", "use When or After"}},
		"a handler that sleeps": {spoilt(func(b *toy) { b.on = func(upon.ID, parcel) { time.Sleep(20 * time.Millisecond) } }),
			upon.Misuse, []string{"sleeps in a handler", "(breach_test.go:", "use When or After"}},
		"a guard that stays true": {spoilt(func(b *toy) {
			b.on = func(upon.ID, parcel) { b.When(func() bool { return true }, func() {}) }
		}), upon.Endless, []string{"a guard in toy that still held", "must make its condition false"}},
		"indications without end": {spoilt(func(b *toy) {
			again := upon.NewIndication[int](b.Module, "Again")
			again.Handle(again.Trigger)
			again.Trigger(0)
		}), upon.Endless, []string{"trigger each other without end", "Again of toy"}},
		"two instances": {func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			beb := broadcast.NewBestEffort(p, net)
			broadcast.NewEager(p, beb)
			return broadcast.NewEager(p, beb)
		}, upon.TwoInstances, []string{"second *broadcast.Eager on beb", "upon.NewScopes"}},
		"an oracle that the model lacks": {spoilt(func(b *toy) { oracle.Perfect(b.p) }),
			upon.NoOracle, []string{"oracle.Perfect, which this fail-silent model does not have", "sim.FailStop"}},
		"a rank for an ID": {spoilt(func(b *toy) { b.net.Send(upon.ID(b.p.N()), 0) }), upon.Misuse, []string{"IDs run from 0 to n-1"}},
		"no module":        {func(*upon.Process, upon.Network) broadcast.Broadcaster { return nil }, upon.Misuse, []string{"returned nil"}},
		"t.Fatal in a handler": {spoilt(func(b *toy) { b.on = func(upon.ID, parcel) { runtime.Goexit() } }),
			upon.Misuse, []string{"ended its goroutine", "(breach_test.go:"}},
	} {
		t.Run(name, func(t *testing.T) {
			patience := time.Minute
			if strings.Contains(strings.Join(c.says, " "), "had not returned") || c.says[0] == "sleeps in a handler" {
				patience = 300 * time.Millisecond
			}
			report, err := check.RandomReport(broadcasttest.BestEffort, sim.FailSilent, c.build, check.Seed(1), check.StepTimeout(patience))
			require.NoError(t, err)
			require.NotNil(t, report.Breach, report.String())
			assert.Equal(t, check.Violated, report.Verdict)
			assert.Equal(t, c.kind, report.Breach.Breach.Kind)
			for _, words := range append(c.says, "Breach of the contract: "+string(c.kind)) {
				assert.Contains(t, flat(report.String()), words)
			}
			for _, result := range report.Results {
				assert.Equal(t, check.Inconclusive, result.Verdict, "a breach is no violation of %v", result.Property)
			}
			assertFits(t, report.String())
		})
	}
}

func TestAnUnrepeatableRunIsNamedAndStillJudged(t *testing.T) {
	ranging := func(skip upon.ID) builder {
		return spoilt(func(b *toy) {
			upon.Deliver(b.net, func(upon.ID, int) {})
			b.on = func(upon.ID, parcel) {
				for i := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true} {
					b.net.Send(0, i)
				}
				if b.p.Self() == skip {
					b.Trigger(0, "invented")
				}
			}
		})
	}
	for skip, want := range map[upon.ID]any{-1: check.Holds, 3: check.Violated} {
		report, err := check.RandomReport(broadcasttest.BestEffort, sim.FailSilent, ranging(skip), check.Schedules(300))
		require.NoError(t, err)
		assert.Equal(t, want, report.Verdict)
		assert.Contains(t, flat(report.String()), "Unrepeatable run. The same moves gave two different runs. In the step")
		assert.Contains(t, flat(report.String()), "use upon.Map, upon.Set or upon.Group")
	}
}

func TestARunThatNeverSettlesIsNoPass(t *testing.T) {
	report, err := check.RandomReport(broadcasttest.BestEffort, sim.FailSilent, spoilt(func(b *toy) {
		upon.Deliver(b.net, func(from upon.ID, i int) { b.net.Send(from, i+1) })
		b.on = func(from upon.ID, _ parcel) { b.net.Send(from, 0) }
	}), check.Budget(5000))
	require.NoError(t, err)
	assert.Equal(t, check.Inconclusive, report.Verdict)
	for _, result := range report.Results {
		assert.Equal(t, check.Inconclusive, result.Verdict)
	}
	assert.Contains(t, flat(report.String()), "met its budget before it settled")
	assert.Contains(t, report.Unsettled.Scenario, "P1 broadcasts m1\nsettle\n")
	assertFits(t, report.String())
}

func TestAppendingToAReceivedSliceChangesNoMessage(t *testing.T) {
	check.Random(t, broadcasttest.BestEffort, sim.FailSilent, spoilt(func(b *toy) {
		b.wrap = func(m any) any { return parcel{m, make([]int, 1, 8)} }
		upon.Deliver(b.net, func(upon.ID, []int) {})
		b.on = func(from upon.ID, m parcel) { b.net.Send(from, append(m.Path, int(b.p.Self()))) }
	}), check.Schedules(200))
}
