package mine

import (
	"testing"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func TestMine(t *testing.T) {
	check.Random(t, broadcasttest.Reliable, sim.FailStop,
		func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			return New(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p))
		})
}

func TestMineExhaustively(t *testing.T) {
	check.Exhaustive(t, broadcasttest.Reliable, sim.FailStop,
		func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			return New(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p))
		})
}
