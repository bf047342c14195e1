package catalog

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/order"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
)

func orders() []Entry {
	type Broadcaster = broadcast.Broadcaster
	reliable, steadySequencer := usually[Broadcaster]("reliable broadcast", "lazy-rb"), sim.FailStop
	steadySequencer.Immune = upon.GroupOf(0)
	return []Entry{{
		Name: "fifo", Summary: "number each sender's messages, and hold back those that come early",
		Uses: []Use{reliable}, Model: sim.FailStop, Cost: "one reliable broadcast",
		algorithm: implement(ordertest.FIFO, func(k kit) Broadcaster { return order.NewFIFO(k.p, k.broadcast(0)) }),
	}, {
		Name: "causal", Summary: "hold a message back until the past in its vector is delivered",
		Uses: []Use{reliable}, Model: sim.FailStop, Cost: "one reliable broadcast, with n counts",
		algorithm: implement(ordertest.Causal, func(k kit) Broadcaster { return order.NewCausal(k.p, k.broadcast(0)) }),
	}, {
		Name: "causal-link", Summary: "causal order between pairs, by a matrix of who has sent to whom",
		Uses: []Use{perfectLinks}, Model: sim.FailureFree, Cost: "1 message, with n² counts",
		algorithm: implement(ordertest.CausalLink, func(k kit) upon.Network { return order.NewCausalLink(k.p, k.links(0)) }),
	}, {
		Name: "lamport-to", Summary: "deliver by Lamport stamps, once nobody can send an earlier one",
		Uses:     []Use{usually[Broadcaster]("best-effort broadcast on FIFO links", "beb")},
		Settings: []Setting{timeSetting("pause", 5*time.Millisecond, 0)},
		Model:    sim.FailureFree.WithLinks(sim.FIFOLinks), Cost: "n messages if everybody speaks, n² if only one does",
		algorithm: implement(ordertest.CausalTotal, func(k kit) Broadcaster { return order.NewLamport(k.p, k.broadcast(0), k.time(0)) }),
	}, {
		Name: "abcast", Summary: "the receivers propose stamps, and the largest wins",
		Uses: []Use{bestEffort, perfectLinks}, Model: sim.FailureFree, Cost: "3n messages",
		algorithm: implement(ordertest.Total, func(k kit) Broadcaster { return order.NewABCAST(k.p, k.broadcast(0), k.links(1)) }),
	}, {
		Name: "sequencer", Summary: "the first process numbers all messages",
		Uses: []Use{reliable}, Model: steadySequencer, Cost: "two reliable broadcasts",
		algorithm: implement(ordertest.UniformTotal, func(k kit) Broadcaster { return order.NewSequencer(k.p, k.broadcast(0), 0) }),
	}, {
		Name: "consensus-to", Summary: "one consensus for each batch of messages",
		Uses: []Use{eager, seriesOf("a series of consensus", "chandra-toueg")}, Model: sim.FailNoisy, heir: true,
		Cost:      "one reliable broadcast, and a share of one consensus",
		algorithm: implement(ordertest.Total, func(k kit) Broadcaster { return order.NewByConsensus(k.p, k.broadcast(0), k.series(1)) }),
	}, {
		Name: "to-consensus", Summary: "decide the first proposal in a total order",
		Uses: []Use{usually[Broadcaster]("total order broadcast", "consensus-to")}, Model: sim.FailNoisy, heir: true,
		Cost: "n broadcasts", algorithm: agree(consensustest.Regular, firstWins[string], firstWins[order.Batch]),
	}, {
		Name: "failover-sequencer", Summary: "a sequencer whose survivors agree on its final log",
		Uses: []Use{bestEffort, perfectDetector, seriesOf("a series of uniform consensus", "uniform-hierarchical")}, Model: sim.FailStop,
		Cost: "2n + n² messages; n² and a consensus for each sequencer that crashes",
		algorithm: implement(ordertest.UniformTotal, func(k kit) Broadcaster {
			return order.NewFailover(k.p, k.broadcast(0), k.perfect(1), k.series(2))
		}),
	}}
}
