package catalog

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/link"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
)

func links() []Entry {
	type Network = upon.Network
	fairLoss, lossy := wire("fair-loss links"), anyCrashes.WithLinks(sim.FairLossLinks)
	perfect, fifo := linktest.Perfect.Knowing(ordertest.CausalPairs), linktest.FIFO.Knowing(ordertest.CausalPairs)
	return []Entry{{
		Name: "stubborn-link", Summary: "send everything again, for ever",
		Uses: []Use{fairLoss}, Settings: []Setting{timeSetting("period", 30*time.Millisecond, time.Microsecond)}, Model: lossy,
		Cost:      "one message for each ever sent, in every period",
		algorithm: implement(linktest.Stubborn, func(k kit) Network { return link.NewStubborn(k.p, k.links(0), k.time(0)) }),
	}, {
		Name: "perfect-link", Summary: "let only the first copy through",
		Uses: []Use{usually[Network]("stubborn links", "stubborn-link")}, Model: lossy, Cost: "one stubborn send",
		algorithm: implement(perfect, func(k kit) Network { return link.NewPerfect(k.p, k.links(0)) }),
	}, {
		Name: "acked-link", Summary: "send again until acknowledged",
		Uses: []Use{fairLoss}, Settings: []Setting{timeSetting("timeout", 30*time.Millisecond, time.Microsecond)}, Model: lossy,
		Cost:      "2 messages if none is lost or late",
		algorithm: implement(perfect, func(k kit) Network { return link.NewAcked(k.p, k.links(0), k.time(0)) }),
	}, {
		Name: "windowed-link", Summary: "keep a window of messages in flight, and resend those that a report shows lost",
		Uses: []Use{fairLoss}, Settings: []Setting{timeSetting("timeout", 30*time.Millisecond, time.Microsecond), countSetting("window", 4)}, Model: lossy,
		Cost:      "2 messages to open a stream; then 1, and a report for each burst",
		algorithm: implement(fifo, func(k kit) Network { return link.NewWindowed(k.p, k.links(0), k.time(0), int(k.values[1])) }),
	}, {
		Name: "fifo-link", Summary: "number the messages, and hold back those that come early",
		Uses: []Use{perfectLinks}, Model: anyCrashes, Cost: "1 message",
		algorithm: implement(fifo, func(k kit) Network { return link.NewFIFO(k.p, k.links(0)) }),
	}}
}
