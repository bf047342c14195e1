package right

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/link"
	"github.com/upon/upon/link/linktest"
	"github.com/upon/upon/sim"
)

func links() []Solution {
	lossy := sim.FailSilent.WithCrashes(sim.AllButOne).WithLinks(sim.FairLossLinks)
	return []Solution{
		solve("stubborn/ever-more-rarely", linktest.Stubborn, lossy, backingOff),
		solve("perfect-link/ever-more-rarely", linktest.Perfect, lossy, func(p *upon.Process, net upon.Network) upon.Network {
			return link.NewPerfect(p, backingOff(p, net))
		}),
		solve("fifo-link/stop-and-wait", linktest.FIFO, lossy, stopAndWait),
	}
}

// pipe is a link whose state is all in closures.
type pipe struct {
	*closures
	send func(upon.ID, any)
}

func (l *pipe) Send(to upon.ID, m any) { l.send(to, m) }

func backingOff(p *upon.Process, net upon.Network) upon.Network {
	l := &pipe{closures: mount(p)}
	var again func(upon.ID, any, time.Duration)
	again = func(to upon.ID, m any, wait time.Duration) {
		net.Send(to, note{Body: m})
		l.After(wait, func() { again(to, m, 2*wait) })
	}
	l.send = func(to upon.ID, m any) { again(to, m, time.Millisecond) }
	upon.Deliver(net, func(from upon.ID, n note) { l.Trigger(from, n.Body) })
	return l
}

// stopAndWait has one message in flight on each link, and sends only on the ticks of one timer.
func stopAndWait(p *upon.Process, net upon.Network) upon.Network {
	l := &pipe{closures: mount(p)}
	queues, acked, got := make([][]any, p.N()), make([]int, p.N()), make([]int, p.N())
	l.send = func(to upon.ID, m any) { queues[to] = append(queues[to], m) }
	l.Every(time.Millisecond, func() {
		for q, queue := range queues {
			if acked[q] < len(queue) {
				net.Send(upon.ID(q), note{upon.MessageID{Seq: acked[q]}, queue[acked[q]]})
			}
		}
	})
	upon.Deliver(net, func(from upon.ID, count int) { acked[from] = max(acked[from], count) })
	upon.Deliver(net, func(from upon.ID, n note) {
		if n.ID.Seq == got[from] {
			got[from]++
			l.Trigger(from, n.Body)
		}
		net.Send(from, got[from])
	})
	return l
}
