package right

import (
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// watchful relays on each tick of a fast timer, but only once an origin has been
// silent for ten thousand of them. It also has a slow timer that does nothing.
func watchful(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	var seen upon.Seen
	var kept []note
	var lastHeard time.Duration
	c.broadcast = func(n note) { toAll(p, net, n) }
	upon.Deliver(net, func(_ upon.ID, n note) {
		if seen.Add(n.ID) {
			kept, lastHeard = append(kept, n), p.Now()
			c.deliver(n)
		}
	})
	c.Every(time.Hour, func() {})
	c.Every(10*time.Millisecond, func() {
		if p.Now()-lastHeard > 100*time.Second {
			for _, n := range kept {
				toAll(p, net, n)
			}
			kept = nil
		}
	})
	return c
}

// logged keeps all that it has delivered on stable storage, and resends it for ever.
func logged(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	stored := upon.NewStable[[]note](c.Module, "log")
	log, _ := stored.Load()
	for _, n := range log {
		if n.ID.Origin == p.Self() {
			c.last = n.ID
		}
	}
	c.broadcast = func(n note) {
		if !slices.Contains(log, n) {
			log = append(log, n)
			stored.Store(log)
			c.deliver(n)
		}
	}
	upon.Deliver(net, func(_ upon.ID, n note) { c.broadcast(n) })
	turn := p.Self()
	c.Every(time.Second, func() {
		turn = (turn + 1) % upon.ID(p.N())
		for _, n := range log {
			net.Send(turn, n)
		}
	})
	return c
}
