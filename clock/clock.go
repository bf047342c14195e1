// Package clock orders events where no shared time exists.
//
// Event a happened before b, written a → b, if they are at one process and a came
// first, if a sends the message that b receives, or by a chain of such steps. Two
// events with no chain between them are concurrent (Lamport, 1978).
//
//	clock      size   tells
//	Lamport    1      a → b implies L(a) < L(b), but not the reverse
//	Vector     n      a → b exactly if V(a) < V(b)
//	Matrix     n²     that, and a count for each pair of processes
//
// A Vector and a Matrix never change: each operation returns another. So one can go
// into a message as it is. [Causality] answers "a → b?" for a whole run.
package clock

import (
	"cmp"
	"strconv"

	"github.com/upon/upon"
)

// Lamport is Lamport's logical clock. It starts at zero.
type Lamport int

// Tick advances the clock for a local event or a send, and gives the event's time.
func (c *Lamport) Tick() Lamport {
	*c++
	return *c
}

// Witness advances the clock past the time in a message, and gives the time of its receipt.
func (c *Lamport) Witness(sent Lamport) Lamport {
	*c = max(*c, sent)
	return c.Tick()
}

// Stamp is a time with the process whose clock gave it. Stamps are totally ordered,
// in a way that agrees with happened-before.
type Stamp struct {
	Time Lamport
	ID   upon.ID
}

// Compare orders by time, and breaks a tie by rank.
func (s Stamp) Compare(other Stamp) int {
	return cmp.Or(cmp.Compare(s.Time, other.Time), cmp.Compare(s.ID, other.ID))
}

// String gives "3.P2".
func (s Stamp) String() string { return strconv.Itoa(int(s.Time)) + "." + s.ID.String() }
