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

// pace keeps memory bounded. Links count in messages, so it turns its limits in bytes into those, by the size of the latest.
type pace struct {
	links   []backlogged
	size    int             // of the largest message of late
	scale   int             // the bits of that size when the limits were set
	most    int             // backlog for one peer, at which requests wait
	lagging []time.Duration // by peer: since when it has been silent and beyond that, or 0
}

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
	const mostWindow, mostBacklog, backlogBytes = 4096, 16384, 16 << 20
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

// behind reports whether some process that counts as alive has more than so many messages to acknowledge.
func (c *core) behind(most int) bool {
	for q := 0; q < len(c.Hosts) && c.links != nil; q++ {
		if c.backlog(upon.ID(q)) > most && c.port.peers[q].verdict.Load() == alive {
			return true
		}
	}
	return false
}

// admit takes the lock once there is room for a request, unless it gives an error.
func (c *core) admit() error {
	c.mu.Lock()
	for c.err == nil && (c.full() || c.behind(c.most)) {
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
		to, heard := upon.ID(id), q.heard.Swap(false)
		switch backlog := c.backlog(to); {
		case backlog > 0 && q.verdict.Load() != alive:
			c.tellLinks(backlogged.Abandon, to)
		case heard || backlog <= c.most || to == c.Self:
			c.lagging[id] = 0
		case c.lagging[id] == 0:
			c.lagging[id] = c.now
		case c.now-c.lagging[id] > c.Patience:
			c.Logger.Warn("a peer is silent and far behind, and is declared dead", "peer", to, "messages", backlog)
			q.verdict.CompareAndSwap(alive, deadForThisLife)
			c.lagging[id] = 0
		}
	}
}
