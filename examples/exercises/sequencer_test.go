package exercises_test

import (
	"testing"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
)

// bySender is a sequencer whose orders name only the sender, which is wrong. It keeps
// to what this one exercise needs: an order arrives in turn, and after its message.
type bySender struct {
	broadcast.Broadcaster
	deliver *upon.Deliveries
}

type order struct{ Sender upon.ID }

func (to bySender) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

func TestOrdersThatNameOnlyTheSenderBreakTotalOrder(t *testing.T) {
	check.Scenario(t, "testdata/orders-by-sender.upon", ordertest.Total, sim.FailureFree,
		func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			to, waiting := bySender{broadcast.NewBestEffort(p, net), upon.NewDeliveries(p.Mount("to", nil))}, map[upon.ID][]string{}
			upon.Deliver(to.Broadcaster, func(s upon.ID, m string) {
				if waiting[s] = append(waiting[s], m); p.Self() == 0 {
					to.Broadcast(order{s})
				}
			})
			upon.Deliver(to.Broadcaster, func(_ upon.ID, o order) {
				to.deliver.Trigger(o.Sender, waiting[o.Sender][0])
				waiting[o.Sender] = waiting[o.Sender][1:]
			})
			return to
		})
}
