package trace

import (
	"slices"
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
		case Duplicate:
			original, _ := strconv.Atoi(e.Name) // the simulator wrote it
			sends[e.Message] = sends[original]
		case Send:
			sends[e.Message] = i
		}
		switch {
		case e.Kind == Receive:
			c.Add(e.At, sends[e.Message])
		case e.Kind.IsAtProcess():
			c.Add(e.At)
		default:
			c.Add(upon.ID(len(t.Names)))
		}
	}
	return &c
}

// Past gives the part of the trace that some events depend on: their own steps, the steps
// that happened before those, and the crashes of which a detector speaks in them.
func (t *Trace) Past(events ...int) Trace {
	var (
		kept          []Event
		involved      upon.Group // have a later step that is kept
		accused       upon.Group
		wanted        = map[int]bool{} // messages
		end, required = len(t.Events), false
	)
	for i, e := range slices.Backward(t.Events) {
		required = required || slices.Contains(events, i) || e.Kind == Send && wanted[e.Message]
		if e.Kind.IsEffect() {
			continue
		}
		switch e.Kind {
		case Duplicate:
			original, _ := strconv.Atoi(e.Name) // the simulator wrote it
			required = wanted[e.Message]
			wanted[original] = wanted[original] || required
		case Lose, Partition, Heal, Loop, Leap, Settled:
		case Start, Settle, Omit, Idle, Round:
			required = true
		default:
			if required = required || involved.Has(e.At) || e.Kind == Crash && accused.Has(e.At); required {
				involved.Add(e.At)
				switch e.Kind {
				case Receive:
					wanted[e.Message] = true
				case Detect, Suspect:
					accused.Add(e.Peer)
				}
			}
		}
		for k := end - 1; required && k >= i; k-- {
			kept = append(kept, t.Events[k])
		}
		end, required = i, false
	}
	slices.Reverse(kept)
	return Trace{Names: t.Names, Events: kept, Tolerated: t.Tolerated}
}
