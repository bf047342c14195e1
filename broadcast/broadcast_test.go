package broadcast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

type builder = func(*upon.Process, upon.Network) broadcast.Broadcaster

func bestEffort(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewBestEffort(p, net)
}

func lazy(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewLazy(p, bestEffort(p, net), oracle.Perfect(p))
}

func eager(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewEager(p, bestEffort(p, net))
}

func allAck(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewAllAck(p, bestEffort(p, net), oracle.Perfect(p))
}

func majorityAck(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewMajorityAck(p, bestEffort(p, net))
}

var anyCrashes = sim.FailSilent.WithCrashes(sim.AllButOne)

func TestBestEffort(t *testing.T) { check.Random(t, broadcasttest.BestEffort, anyCrashes, bestEffort) }
func TestLazy(t *testing.T)       { check.Random(t, broadcasttest.Reliable, sim.FailStop, lazy) }
func TestEager(t *testing.T)      { check.Random(t, broadcasttest.Reliable, anyCrashes, eager) }
func TestAllAck(t *testing.T)     { check.Random(t, broadcasttest.Uniform, sim.FailStop, allAck) }
func TestMajorityAck(t *testing.T) {
	check.Random(t, broadcasttest.Uniform, sim.FailSilent, majorityAck)
}

func TestTwoAlgorithmsShareALowerModule(t *testing.T) {
	check.Random(t, broadcasttest.Uniform, sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		beb := bestEffort(p, net)
		other := broadcast.NewEager(p, beb)
		upon.Deliver(other, func(upon.ID, string) {})
		other.Broadcast("m1")
		return broadcast.NewMajorityAck(p, beb)
	}, check.Schedules(500))
}

func TestWhatEachAlgorithmDoesNotGive(t *testing.T) {
	for name, c := range map[string]struct {
		build    builder
		model    sim.Model
		property string
	}{
		"best-effort is not reliable":   {bestEffort, anyCrashes, "agreement"},
		"lazy is not uniform":           {lazy, sim.FailStop, "uniform-agreement"},
		"eager is not uniform":          {eager, sim.FailSilent, "uniform-agreement"},
		"majority-ack needs a majority": {majorityAck, anyCrashes, "validity"},
		"eager needs perfect links":     {eager, sim.FailSilent.WithLinks(sim.FairLossLinks), "validity"},
	} {
		report, err := check.RandomReport(broadcasttest.Reliable, c.model, c.build, check.Properties(c.property))
		require.NoError(t, err)
		assert.Equal(t, check.Violated, report.Verdict, name)
	}
}

func TestMessagesOfOneBroadcast(t *testing.T) {
	for _, n := range []int{1, 2, 5, 8, 70} {
		for name, c := range map[string]struct {
			build builder
			cost  int
		}{
			"best-effort": {bestEffort, n}, "lazy": {lazy, n}, "eager": {eager, n + n*n},
			"all-ack": {allAck, n * n}, "majority-ack": {majorityAck, n * n},
		} {
			t.Run(fmt.Sprintf("%s among %d", name, n), func(t *testing.T) {
				delivered := 0
				system, err := sim.New(sim.Config{Model: sim.FailStop, N: n}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
					b := c.build(p, net)
					upon.Deliver(b, func(upon.ID, string) { delivered++ })
					return b
				})
				require.NoError(t, err)
				require.NoError(t, system.Do(0, func(b broadcast.Broadcaster) { b.Broadcast("m") }))
				require.NoError(t, system.Settle())
				assert.Equal(t, c.cost, system.Sent())
				assert.Equal(t, n, delivered)
			})
		}
	}
}
