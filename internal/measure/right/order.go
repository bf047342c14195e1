package right

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
)

func orders() []Solution {
	return []Solution{
		solve("causal/with-the-whole-past", ordertest.Causal, sim.FailSilent, wholePast),
		solve("total/a-stack-at-the-last-process", ordertest.UniformTotal, sim.FailureFree, lastInFirstOut),
	}
}

// wholePast never waits: a message brings all that precedes it.
func wholePast(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	rb := broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
	c := mount(p)
	var seen upon.Seen
	var past any
	type chain struct {
		Note   note
		Before any
	}
	var learn func(link any)
	learn = func(link any) {
		if link, ok := link.(chain); ok {
			if learn(link.Before); seen.Add(link.Note.ID) {
				past = chain{link.Note, past}
				c.deliver(link.Note)
			}
		}
	}
	c.broadcast = func(n note) {
		learn(chain{n, nil})
		rb.Broadcast(past)
	}
	upon.Deliver(rb, func(_ upon.ID, link chain) { learn(link) })
	return c
}

// lastInFirstOut has one process gather messages, and number each batch backwards.
func lastInFirstOut(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c, given := mount(p), 0
	type batch struct {
		Number int
		Notes  []note
	}
	var gathered []note
	var batches upon.HoldBack[[]note]
	c.broadcast = func(n note) { net.Send(upon.ID(p.N()-1), n) }
	upon.Deliver(net, func(_ upon.ID, n note) {
		if gathered = append(gathered, n); len(gathered) == 1 {
			c.After(beat, func() {
				toAll(p, net, batch{given, gathered})
				given, gathered = given+1, nil
			})
		}
	})
	upon.Deliver(net, func(_ upon.ID, b batch) {
		batches.Put(b.Number, b.Notes)
		for notes := range batches.Ready() {
			for _, n := range slices.Backward(notes) {
				c.deliver(n)
			}
		}
	})
	return c
}
