package live

import (
	"math/bits"
	"time"

	"github.com/upon/upon"
)

// backlogged is a link that keeps messages until they are acknowledged, as [link.Windowed] does.
type backlogged interface {
	Backlog(q upon.ID) int
	Abandon(q upon.ID)
	Restarted(q upon.ID)
	SetWindow(messages int)
}

// The backlog for one peer at which requests wait.
const mostBacklog, backlogBytes = 16384, 16 << 20

// pace keeps memory bounded. Links count in messages, so it turns its limits in bytes into those, by the size of the latest.
type pace struct {
	reliable *reliable // or nil, on the bare network
	links    []backlogged
	size     int // of the largest message of late
	scale    int // the bits of that size when the limits were set
	most     int // backlog, for links that the stack has built
	watched  []watched
}

// watched says since when a peer has been silent while it had something to acknowledge, and while it was far behind.
type watched struct{ owing, lagging time.Duration }

func (c *core) findLinks() {
	for _, m := range c.host.Modules() {
		if l, ok := m.State().(backlogged); ok {
			c.links = append(c.links, l)
		}
	}
	const guess = 16 << 10
	c.scale = 0
	(*world)(c).weigh(guess)
}

// weigh notes the size of a message.
func (w *world) weigh(size int) {
	const mostWindow = 4096
	if w.size = max(size, w.size-w.size/32); bits.Len(uint(w.size)) == w.scale {
		return
	}
	w.scale = bits.Len(uint(w.size))
	// Nothing here senses congestion, so a window must be one that a socket and a path can take at once.
	windowBytes := min(128*w.port.room, 2<<20)
	for _, l := range w.links {
		l.SetWindow(min(max(windowBytes>>w.scale, 2), mostWindow))
	}
	w.most = min(max(backlogBytes>>w.scale, 4), mostBacklog)
}

func (c *core) backlog(q upon.ID) (messages int) {
	for _, l := range c.links {
		messages += l.Backlog(q)
	}
	return messages
}

// farBehind reports whether requests are to wait for a process.
func (c *core) farBehind(q upon.ID) bool {
	if c.reliable != nil {
		return c.backlog(q) > mostBacklog || c.reliable.ledger(q).sum > backlogBytes
	}
	return c.backlog(q) > c.most
}

func (c *core) owes(q upon.ID) bool { return c.backlog(q) > 0 }

// anyAlive reports whether something holds of a process that counts as alive.
func (c *core) anyAlive(holds func(upon.ID) bool) bool {
	for q := upon.ID(0); int(q) < len(c.Hosts) && c.links != nil; q++ {
		if holds(q) && c.port.peers[q].verdict.Load() == alive {
			return true
		}
	}
	return false
}

// admit takes the lock once there is room for a request, unless it gives an error.
func (c *core) admit() error {
	c.mu.Lock()
	for c.err == nil && (c.full() || c.anyAlive(c.farBehind)) {
		c.progress.Wait()
	}
	if c.enter() {
		return nil
	}
	defer c.mu.Unlock()
	return c.err
}

// heedRestarts tells the links of each new life that the port has met. It comes before any step, and that life's
// Start returns only after the meeting, so what is sent from then on is not taken for a message to the last one.
func (c *core) heedRestarts() {
	if !c.port.reborn.Load() || !c.port.reborn.Swap(false) {
		return
	}
	for id, q := range c.port.peers {
		if q.reborn.Swap(false) {
			c.tellLinks(backlogged.Restarted, upon.ID(id))
		}
	}
}

func (c *core) tellLinks(news func(backlogged, upon.ID), q upon.ID) {
	c.fail(c.host.Do(func() {
		for _, l := range c.links {
			news(l, q)
		}
	}))
	c.progress.Broadcast()
}

// watchPeers gives up on a peer that has held requests up for too long, and drops what waits for the dead. A
// perfect link may lose messages only for a process that has crashed, so that is what the peer is then told.
func (c *core) watchPeers() {
	for id, q := range c.port.peers {
		to, w := upon.ID(id), &c.watched[id]
		heard := q.heard.Swap(false) || to == c.Self
		if heard || !c.owes(to) {
			w.owing = c.now
		}
		switch {
		case c.owes(to) && q.verdict.Load() != alive:
			c.tellLinks(backlogged.Abandon, to)
		case heard || !c.farBehind(to):
			w.lagging = c.now
		case c.now-w.lagging > c.Patience:
			c.Logger.Warn("a peer is silent and far behind, and is declared dead", "peer", to, "messages", c.backlog(to))
			q.verdict.CompareAndSwap(alive, deadForThisLife)
			w.lagging = c.now
		}
	}
	c.progress.Broadcast() // for Drain
}
