package right

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func broadcasts() []Solution {
	anyCrashes := sim.FailSilent.WithCrashes(sim.AllButOne)
	return []Solution{
		solve("beb/in-random-order", broadcasttest.BestEffort, anyCrashes, shuffled),
		solve("beb/batched-after-a-countdown", broadcasttest.BestEffort, anyCrashes, batched),
		solve("beb/resent-with-back-off", broadcasttest.BestEffort, anyCrashes.WithLinks(sim.FairLossLinks), resent),
		solve("rb/local-first-over-go-maps", broadcasttest.Reliable, anyCrashes, mapped),
		solve("rb/round-a-ring", broadcasttest.Reliable, sim.FailStop, ring),
		solve("rb/by-anti-entropy", broadcasttest.Reliable, anyCrashes.WithLinks(sim.FairLossLinks), antiEntropy),
		solve("rb/lazy-on-suspicion", broadcasttest.Reliable, sim.FailNoisy, suspicious),
		solve("rb/lazy-on-a-long-silence", broadcasttest.Reliable, anyCrashes, watchful),
		solve("rb/logged-and-resent", broadcasttest.Reliable, sim.FailRecovery, logged),
		solve("urb/from-a-guard-with-half", broadcasttest.Uniform, sim.FailSilent, guarded),
		solve("urb/after-waiting-in-synchrony", broadcasttest.Uniform, sim.Synchronous, timed),
		solve("urb/in-a-scope-for-each-origin", broadcasttest.Uniform, sim.FailSilent, scoped),
	}
}

// closures is a broadcaster whose state is all in closures.
type closures struct {
	*upon.Module
	*upon.Deliveries
	last      upon.MessageID
	broadcast func(note)
}

type note struct {
	ID   upon.MessageID
	Body any
}

func mount(p *upon.Process) *closures {
	m := p.Mount("odd", nil)
	return &closures{Module: m, Deliveries: upon.NewDeliveries(m), last: upon.MessageID{Origin: p.Self()}}
}

func (c *closures) Broadcast(m any)          { c.broadcast(note{c.last.Next(), m}) }
func (c *closures) OnDeliver(h upon.Handler) { c.Handle(h) }
func (c *closures) deliver(n note)           { c.Trigger(n.ID.Origin, n.Body) }

func toAll(p *upon.Process, net upon.Network, m any) {
	for _, q := range p.All() {
		net.Send(q, m)
	}
}

func shuffled(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	c.broadcast = func(n note) {
		for left := p.All(); len(left) > 0; {
			i := p.Choose(len(left))
			net.Send(left[i], &n)
			left = slices.Delete(left, i, i+1)
		}
	}
	upon.Deliver(net, func(_ upon.ID, n *note) { c.deliver(*n) })
	return c
}

// batched shows nothing for twenty ticks, so a checker must not give up on it early.
func batched(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c, ticks := mount(p), 0
	var batch []note
	c.broadcast = func(n note) { batch = append(batch, n) }
	c.Every(time.Second, func() {
		if ticks++; ticks%20 == 0 && batch != nil {
			toAll(p, net, batch)
			batch = nil
		}
	})
	upon.Deliver(net, func(_ upon.ID, batch []note) {
		for _, n := range slices.Backward(batch) {
			c.deliver(n)
		}
	})
	return c
}

// resent doubles its timeout for ever when the receiver is dead.
func resent(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	var seen upon.Seen
	var acked upon.Tally[upon.MessageID]
	var push func(note, time.Duration)
	push = func(n note, timeout time.Duration) {
		for _, q := range p.All() {
			if !acked.Of(n.ID).Has(q) {
				net.Send(q, n)
			}
		}
		if acked.Of(n.ID).Len() < p.N() {
			c.After(timeout, func() { push(n, 2*timeout) })
		}
	}
	c.broadcast = func(n note) { push(n, time.Millisecond) }
	upon.Deliver(net, func(from upon.ID, id upon.MessageID) { acked.Add(id, from) })
	upon.Deliver(net, func(from upon.ID, n note) {
		if net.Send(from, n.ID); seen.Add(n.ID) {
			c.deliver(n)
		}
	})
	return c
}

// mapped is unrepeatable, and never sends to itself.
func mapped(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c, seen, others := mount(p), map[string]bool{}, map[upon.ID]bool{}
	for _, q := range p.All() {
		others[q] = q != p.Self()
	}
	c.broadcast = func(n note) {
		if key := fmt.Sprint(n.ID); !seen[key] {
			seen[key] = true
			for q, other := range others {
				if other {
					net.Send(q, n)
				}
			}
			c.deliver(n)
		}
	}
	upon.Deliver(net, func(_ upon.ID, n note) { c.broadcast(n) })
	return c
}

// ring hands each message to the next live process, and all of them again when that dies.
func ring(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	detector, c := oracle.Perfect(p), mount(p)
	var dead upon.Group
	var log []note
	next := func() upon.ID {
		q := (p.Self() + 1) % upon.ID(p.N())
		for dead.Has(q) {
			q = (q + 1) % upon.ID(p.N())
		}
		return q
	}
	c.broadcast = func(n note) {
		if !slices.Contains(log, n) {
			log = append(log, n)
			c.deliver(n)
			net.Send(next(), n)
		}
	}
	upon.Deliver(net, func(_ upon.ID, n note) { c.broadcast(n) })
	detector.OnCrash(func(q upon.ID) {
		before := next()
		if dead.Add(q); q == before {
			for _, n := range log {
				net.Send(next(), n)
			}
		}
	})
	return c
}

// antiEntropy never falls silent: each period, it tells one process all that it knows.
func antiEntropy(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c, turn := mount(p), p.Self()
	var seen upon.Seen
	var known any // a chain, which never changes and so needs no copy
	type chain struct {
		Note note
		Rest any
	}
	c.broadcast = func(n note) {
		if seen.Add(n.ID) {
			known = chain{n, known}
			c.deliver(n)
		}
	}
	c.Every(50*time.Millisecond, func() {
		if turn = (turn + 1) % upon.ID(p.N()); known != nil {
			net.Send(turn, known)
		}
	})
	upon.Deliver(net, func(_ upon.ID, link chain) {
		for more := true; more; link, more = link.Rest.(chain) {
			c.broadcast(link.Note)
		}
	})
	return c
}

// suspicious relays an origin's messages while it is suspected, rightly or not.
func suspicious(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	detector, c := oracle.EventuallyStrong(p), mount(p)
	var suspected upon.Group
	var seen upon.Seen
	kept := map[upon.MessageID]note{}
	relay := func() {
		for _, id := range slices.SortedFunc(maps.Keys(kept), upon.MessageID.Compare) {
			if suspected.Has(id.Origin) {
				toAll(p, net, kept[id])
				delete(kept, id)
			}
		}
	}
	c.broadcast = func(n note) { toAll(p, net, n) }
	upon.Deliver(net, func(_ upon.ID, n note) {
		if seen.Add(n.ID) {
			kept[n.ID] = n
			c.deliver(n)
			relay()
		}
	})
	detector.OnSuspect(func(q upon.ID) { suspected.Add(q); relay() })
	detector.OnRestore(func(q upon.ID) { suspected.Remove(q) })
	return c
}

// guarded waits for only half of an even system, which still outnumbers a minority.
func guarded(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	var pending []note
	var relayed upon.Seen
	var acks upon.Tally[upon.MessageID]
	c.broadcast = func(n note) {
		if relayed.Add(n.ID) {
			pending = append(pending, n)
			toAll(p, net, n)
		}
	}
	upon.Deliver(net, func(from upon.ID, n note) { acks.Add(n.ID, from); c.broadcast(n) })
	ready := func() int {
		return slices.IndexFunc(pending, func(n note) bool { return 2*acks.Of(n.ID).Len() >= p.N() })
	}
	c.When(func() bool { return ready() >= 0 }, func() {
		i := ready()
		c.deliver(pending[i])
		pending = slices.Delete(pending, i, i+1)
	})
	return c
}

// timed relays, and delivers at the very instant when its relay must have arrived.
func timed(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := mount(p)
	var seen upon.Seen
	c.broadcast = func(n note) {
		if seen.Add(n.ID) {
			toAll(p, net, n)
			c.After(sim.Synchronous.MaxDelay, func() { c.deliver(n) })
		}
	}
	upon.Deliver(net, func(_ upon.ID, n note) { c.broadcast(n) })
	return c
}

// scoped runs one instance of the reference algorithm for each origin.
func scoped(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	beb := broadcast.NewBestEffort(p, net)
	scopes := upon.NewScopes(p, "origin", beb)
	c := mount(p)
	for _, origin := range p.All() {
		scopes.Open(int(origin), func(s *upon.Scope) {
			urb := broadcast.NewMajorityAck(p, broadcast.Scoped(s, beb))
			upon.Deliver(urb, func(_ upon.ID, n note) { c.deliver(n) })
			if origin == p.Self() {
				c.broadcast = func(n note) { urb.Broadcast(n) }
			}
		})
	}
	return c
}
