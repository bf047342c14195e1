package clock

import "github.com/upon/upon"

// Causality is happened-before over the events of a run, which are added in an order
// in which they could have happened and numbered from 0. The zero Causality has no
// events. For a simulated run, trace.Trace.Causality makes one.
type Causality struct {
	vectors []Vector           // by event
	latest  map[upon.ID]Vector // by process
}

// Add records an event at a process, and gives its number. Its causes are events
// elsewhere that it directly follows: for a receipt, the send.
func (c *Causality) Add(at upon.ID, causes ...int) int {
	v := c.latest[at]
	for _, cause := range causes {
		v = v.Merge(c.vectors[cause])
	}
	if c.latest == nil {
		c.latest = map[upon.ID]Vector{}
	}
	c.latest[at] = v.Tick(at)
	c.vectors = append(c.vectors, c.latest[at])
	return len(c.vectors) - 1
}

// Vector counts, for each process, its events that are this one or happened before it.
func (c *Causality) Vector(event int) Vector { return c.vectors[event] }

// Order says how event a stands to event b.
func (c *Causality) Order(a, b int) Order { return c.vectors[a].Order(c.vectors[b]) }
