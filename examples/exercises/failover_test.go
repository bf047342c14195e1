package exercises_test

import (
	"slices"
	"testing"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// recipe is the usual way to replace a sequencer, which is wrong: the survivors report to
// the successor, and it goes on from the highest number that they tell it of.
type recipe struct {
	broadcast.Broadcaster
	deliver *upon.Deliveries

	next, given int
	queue       []message
	orders      []slot
	reporters   upon.Group
	leads       bool
}

type (
	message struct {
		From upon.ID
		Body any
	}
	slot struct {
		Body   any
		Number int
	}
	report struct {
		Next   int
		Orders []slot
	}
)

func (to *recipe) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

func (to *recipe) numberTheRest() {
	for _, m := range to.queue {
		if to.leads && !slices.ContainsFunc(to.orders, func(o slot) bool { return o.Body == m.Body }) {
			to.orders = append(to.orders, slot{m.Body, -1}) // it waits for its own copy to deliver
			to.Broadcast(slot{m.Body, to.given})
			to.given++
		}
	}
}

func (to *recipe) due() int {
	return slices.IndexFunc(to.queue, func(m message) bool { return slices.Contains(to.orders, slot{m.Body, to.next}) })
}

// newRecipe resumes at the highest next number to deliver or, by orders, after the highest order.
func newRecipe(byOrders bool) func(*upon.Process, upon.Network) broadcast.Broadcaster {
	return func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		detector, alive := oracle.Perfect(p), upon.GroupOf(p.All()...)
		to := &recipe{Broadcaster: broadcast.NewLazy(p, broadcast.NewBestEffort(p, net), detector), leads: p.Self() == 0}
		m := p.Mount("to", to)
		to.deliver = upon.NewDeliveries(m)
		upon.Deliver(to.Broadcaster, func(from upon.ID, body string) {
			to.queue = append(to.queue, message{from, body})
			to.numberTheRest()
		})
		upon.Deliver(to.Broadcaster, func(_ upon.ID, o slot) { to.orders = append(to.orders, o) })
		m.When(func() bool { return to.due() >= 0 }, func() {
			i := to.due()
			to.deliver.Trigger(to.queue[i].From, to.queue[i].Body)
			to.queue, to.next = slices.Delete(to.queue, i, i+1), to.next+1
		})
		detector.OnCrash(func(q upon.ID) {
			if alive.Remove(q); q == 0 {
				net.Send(1, report{to.next, slices.Clone(to.orders)})
			}
		})
		upon.Deliver(net, func(q upon.ID, r report) {
			to.reporters.Add(q)
			to.given = max(to.given, r.Next)
			for i := 0; byOrders && i < len(r.Orders); i++ {
				to.orders, to.given = append(to.orders, r.Orders[i]), max(to.given, r.Orders[i].Number+1)
			}
		})
		m.When(func() bool { return !to.leads && alive.SubsetOf(to.reporters) }, func() {
			to.leads = true
			to.numberTheRest()
		})
		return to
	}
}

func TestTheUsualRecipeForANewSequencerFails(t *testing.T) {
	check.Scenario(t, "testdata/recipe-highest-delivered.upon", ordertest.UniformTotal, sim.FailStop, newRecipe(false))
	for _, name := range []string{"highest-order", "hole", "late-order", "orphan", "no-prefix", "not-uniform"} {
		check.Scenario(t, "testdata/recipe-"+name+".upon", ordertest.UniformTotal, sim.FailStop, newRecipe(true))
	}
}
