package catalog

import (
	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func broadcasts() []Entry {
	type Broadcaster = broadcast.Broadcaster
	const bestEffort, perfect = "best-effort broadcast", "the perfect failure detector"
	anyCrashes := sim.FailSilent.WithCrashes(sim.AllButOne)
	return []Entry{{
		Name: "beb", Summary: "a loop of sends",
		Uses: []string{"perfect links"}, Model: anyCrashes, Cost: "n messages",
		algorithm: implement(broadcasttest.BestEffort, func(p *upon.Process, net upon.Network) Broadcaster {
			return broadcast.NewBestEffort(p, net)
		}),
	}, {
		Name: "lazy-rb", Summary: "relay a process's messages once it has crashed",
		Uses: []string{bestEffort, perfect}, Over: "beb", Model: sim.FailStop,
		Cost: "n messages without a crash, at worst O(n²)",
		algorithm: implement(broadcasttest.Reliable, func(p *upon.Process, beb Broadcaster) Broadcaster {
			return broadcast.NewLazy(p, beb, oracle.Perfect(p))
		}),
	}, {
		Name: "eager-rb", Summary: "relay every message at first sight",
		Uses: []string{bestEffort}, Over: "beb", Model: anyCrashes, Cost: "n + n² messages",
		algorithm: implement(broadcasttest.Reliable, func(p *upon.Process, beb Broadcaster) Broadcaster {
			return broadcast.NewEager(p, beb)
		}),
	}, {
		Name: "all-ack-urb", Summary: "deliver once every live process has relayed",
		Uses: []string{bestEffort, perfect}, Over: "beb", Model: sim.FailStop, Cost: "n² messages",
		algorithm: implement(broadcasttest.Uniform, func(p *upon.Process, beb Broadcaster) Broadcaster {
			return broadcast.NewAllAck(p, beb, oracle.Perfect(p))
		}),
	}, {
		Name: "majority-urb", Summary: "deliver once a majority has relayed",
		Uses: []string{bestEffort}, Over: "beb", Model: sim.FailSilent, Cost: "n² messages",
		algorithm: implement(broadcasttest.Uniform, func(p *upon.Process, beb Broadcaster) Broadcaster {
			return broadcast.NewMajorityAck(p, beb)
		}),
	}}
}
