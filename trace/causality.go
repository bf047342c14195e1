package trace

import (
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// Causality gives happened-before over the trace, with each event numbered by its
// index in Events. A receipt follows the send of its message, or of the message of
// which it is a duplicate. What the network does, such as a loss, is at no process:
// those events are counted at one more, with ID n, and come before no other.
func (t *Trace) Causality() *clock.Causality {
	var c clock.Causality
	sends := map[int]int{} // message → event
	for i, e := range t.Events {
		switch e.Kind {
		case Receive:
			c.Add(e.At, sends[e.Message])
		case Duplicate:
			original, _ := strconv.Atoi(e.Name) // the simulator wrote it
			sends[e.Message] = sends[original]
			fallthrough
		case Lose, Partition, Heal, Settle, Leap, Settled:
			c.Add(upon.ID(len(t.Names)))
		case Send:
			sends[e.Message] = i
			fallthrough
		default:
			c.Add(e.At)
		}
	}
	return &c
}
