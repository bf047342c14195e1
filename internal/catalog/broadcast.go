package catalog

import (
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

var (
	perfectLinks    = wire("perfect links")
	bestEffort      = usually[broadcast.Broadcaster]("best-effort broadcast", "beb")
	perfectDetector = simulated("the perfect failure detector", oracle.Perfect)
)

func (k kit) broadcast(i int) broadcast.Broadcaster { return k.below[i].(broadcast.Broadcaster) }
func (k kit) perfect(i int) fd.Perfect              { return k.below[i].(fd.Perfect) }

// broadcaster lets any broadcast be asked about order too.
func broadcaster[B broadcast.Broadcaster](s spec.Spec[B], build func(kit) B) algorithm {
	return implement(s.Knowing(ordertest.Orders...), build)
}

func broadcasts() []Entry {
	type Broadcaster = broadcast.Broadcaster
	return []Entry{{
		Name: "beb", Summary: "a loop of sends",
		Uses: []Use{perfectLinks}, Model: anyCrashes, Cost: "n messages",
		algorithm: broadcaster(broadcasttest.BestEffort, func(k kit) Broadcaster { return broadcast.NewBestEffort(k.p, k.links(0)) }),
	}, {
		Name: "lazy-rb", Summary: "relay a process's messages once it has crashed",
		Uses: []Use{bestEffort, perfectDetector}, Model: sim.FailStop, Cost: "n messages without a crash, at worst O(n²)",
		algorithm: broadcaster(broadcasttest.Reliable, func(k kit) Broadcaster { return broadcast.NewLazy(k.p, k.broadcast(0), k.perfect(1)) }),
	}, {
		Name: "eager-rb", Summary: "relay every message at first sight",
		Uses: []Use{bestEffort}, Model: anyCrashes, Cost: "n + n² messages",
		algorithm: broadcaster(broadcasttest.Reliable, func(k kit) Broadcaster { return broadcast.NewEager(k.p, k.broadcast(0)) }),
	}, {
		Name: "all-ack-urb", Summary: "deliver once every live process has relayed",
		Uses: []Use{bestEffort, perfectDetector}, Model: sim.FailStop, Cost: "n² messages",
		algorithm: broadcaster(broadcasttest.Uniform, func(k kit) Broadcaster { return broadcast.NewAllAck(k.p, k.broadcast(0), k.perfect(1)) }),
	}, {
		Name: "majority-urb", Summary: "deliver once a majority has relayed",
		Uses: []Use{bestEffort}, Model: sim.FailSilent, Cost: "n² messages",
		algorithm: broadcaster(broadcasttest.Uniform, func(k kit) Broadcaster { return broadcast.NewMajorityAck(k.p, k.broadcast(0)) }),
	}, {
		Name: "gossip", Summary: "pass each new message to a few processes, chosen at random",
		Uses: []Use{wire("links")}, Settings: []Setting{countSetting("fanout", 3)}, Model: anyCrashes,
		Cost:      "at most fanout messages from each process",
		algorithm: broadcaster(broadcasttest.Probabilistic, func(k kit) Broadcaster { return broadcast.NewGossip(k.p, k.links(0), k.count()) }),
	}, {
		Name: "ack-tree", Summary: "broadcast down a tree, and gather acknowledgements on the way back",
		Uses: []Use{perfectLinks, perfectDetector}, Settings: []Setting{countSetting("arity", 2)}, Model: sim.FailStop,
		Cost: "2(n-1) messages, and at most arity acknowledgements at a process",
		algorithm: broadcaster(broadcasttest.Confirmed, func(k kit) broadcast.Confirmer {
			return broadcast.NewAckTree(k.p, k.links(0), k.perfect(1), k.count())
		}),
	}, {
		Name: "bracha", Summary: "echo the sender, and deliver what enough processes are ready to; some may lie",
		Uses: []Use{bestEffort}, Model: sim.FailArbitrary, Cost: "n + 2n² messages, 3 delays",
		algorithm: broadcaster(broadcasttest.Reliable, func(k kit) Broadcaster { return broadcast.NewBracha(k.p, k.broadcast(0), k.tolerated()) }),
	}}
}
