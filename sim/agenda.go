package sim

// agenda is a binary heap of items, least key first, then least item. It is on the
// path of every message, where container/heap would allocate.
type agenda []entry

type entry struct {
	key  int64
	item int
}

func (e entry) before(o entry) bool { return e.key < o.key || e.key == o.key && e.item < o.item }

func (a *agenda) push(e entry) {
	h := append(*a, e)
	i := len(h) - 1
	for ; i > 0 && e.before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *a = e, h
}

// pop removes the first entry.
func (a *agenda) pop() {
	h := *a
	last, i := len(h)-1, 0
	for child := 1; child < last; child = 2*i + 1 {
		if child+1 < last && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[last]) {
			break
		}
		h[i], i = h[child], child
	}
	h[i], *a = h[last], h[:last]
}

// courier picks the next message of a storm: that with the least key, which is a
// priority or a time.
type courier struct {
	key      func(*Message) int64
	enrolled int // the first message that has no key yet
	queue    agenda
	held     []entry // found blocked
	order    linkOrder
}

func (c *courier) reset(key func(*Message) int64) {
	c.key, c.enrolled, c.queue, c.held = key, 0, c.queue[:0], c.held[:0]
	clear(c.order)
}

// peek gives the next message and its key, or nil.
func (c *courier) peek(w *World) (*Message, int64) {
	net := &w.network
	for c.enrolled = max(c.enrolled, net.base+net.head); c.enrolled < net.next(); c.enrolled++ {
		if m := net.get(c.enrolled); m != nil {
			key := c.key(m)
			if w.config.Model.Links == FIFOLinks {
				key = c.order.keep(m, key)
			}
			c.queue.push(entry{key, m.Number})
		}
	}
	for ; len(c.queue) > 0; c.queue.pop() {
		switch m := net.get(c.queue[0].item); {
		case m == nil:
		case w.blocked(m):
			c.held = append(c.held, c.queue[0])
		default:
			return m, c.queue[0].key
		}
	}
	return nil, 0
}

// postpone gives the newest message a key of the caller's choice. All others have theirs.
func (c *courier) postpone(w *World, key int64) {
	c.queue.push(entry{key, w.Sent()})
	c.enrolled = w.network.next()
}

// release gives the held messages another try, after a healing or a recovery.
func (c *courier) release() {
	for _, e := range c.held {
		c.queue.push(e)
	}
	c.held = c.held[:0]
}
