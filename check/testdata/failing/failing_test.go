// Package failing fails on purpose, for a test of what go test then prints.
package failing

import (
	"testing"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
)

func bestEffort(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	return broadcast.NewBestEffort(p, net)
}

func TestMine(t *testing.T) { check.Random(t, broadcasttest.Reliable, sim.FailStop, bestEffort) }

func TestBreach(t *testing.T) {
	check.Random(t, broadcasttest.Reliable, sim.FailStop, func(*upon.Process, upon.Network) broadcast.Broadcaster { panic("oops") })
}

func TestUnsettled(t *testing.T) {
	check.Random(t, broadcasttest.BestEffort, sim.FailStop, bestEffort, check.Budget(12))
}

func TestScenario(t *testing.T) {
	check.Scenario(t, "wrong.upon", broadcasttest.BestEffort, sim.FailStop, bestEffort)
}
