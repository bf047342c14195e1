package sim

import "github.com/upon/upon/internal/fingerprint"

// circuit decides when a run has settled although its messages go round for ever, and no timer fires.
type circuit struct {
	lull
	quiet, next int // receipts with nothing new to see, and how many before it looks again

	printer fingerprint.Printer
	state   *snapshot // that it is looking for
	newest  int       // message, at that state
	draws   int
}

// closed is asked after a receipt, and gives the reason if the run is over.
//
// That nothing more will come is taken on trust only from an abstraction that is known to be restless,
// and only if nothing is missing. Otherwise the run has to come back to a state that it was in.
func (c *circuit) closed() string {
	w, n := c.world, c.world.config.N
	if c.quiet++; c.quiet%n == 0 && c.count() != c.progress || c.next == 0 {
		c.progress, c.quiet, c.next, c.state = c.count(), 0, 64+16*n, nil
	}
	if c.state != nil && c.back() {
		return "it is back in a state that it was in, and goes round like that for ever"
	} else if c.quiet < c.next || c.count() != c.progress {
		return ""
	}
	c.next, c.state = 4*c.next, nil
	switch missing := c.calm.Missing == nil || c.calm.Missing(); {
	case w.inFlight() > 2*n*n+8: // they may be multiplying
	case !missing && c.calm.Restless && (c.calm.Patience == Hasty || c.quiet > longLull):
		return "messages go on, but bring nothing new"
	case missing && !w.Ticking() && c.quiet > 2*n*n: // or it may be only a question from each to each, and the answers
		state := &snapshot{}
		if w.photograph(&c.printer, state) == nil {
			c.state, c.newest, c.draws = state, w.Sent(), w.draws
		}
	}
	return ""
}

// back looks for a while, from when all that was in flight has arrived. A coin may fall otherwise the next time.
func (c *circuit) back() bool {
	w, n := c.world, c.world.config.N
	if w.draws != c.draws || w.Ticking() || w.Sent() > c.newest+64+4*n*n {
		c.state = nil
		return false
	}
	var now snapshot
	return w.network.base+w.network.head > c.newest && w.sameFlight(&c.printer, c.state) && w.photograph(&c.printer, &now) == nil && now.differs(c.state) < 0
}

func (w *World) inFlight() (count int) {
	for range w.network.from(0) {
		count++
	}
	return count
}
