package dynamo

import "slices"

// Counter is a number that several actors may add to and take from at once: a PN-counter.
//
// Of two siblings 5 and 7, neither the greater nor the sum is right: it depends on what they have in common. So each actor
// has a share, with all that it has added and all that it has taken. Both only grow, so the greater is the later.
//
// The zero Counter is 0, and none ever changes. Use it through an [Editor].
type Counter []Share

// Share is what one actor has done to a [Counter]. They are in the order of their actors.
type Share struct {
	Actor        Actor
	Added, Taken int64
}

// Value is all that was added, less all that was taken.
func (c Counter) Value() (sum int64) {
	for _, s := range c {
		sum += s.Added - s.Taken
	}
	return sum
}

// Add gives the counter with an amount added, which may be negative. c must have all that the actor has done to it.
func (c Counter) Add(by Actor, amount int64) Counter {
	own := Share{Actor: by}
	if i, found := c.find(by); found {
		own = c[i]
	}
	return c.Merge(Counter{{by, own.Added + max(amount, 0), own.Taken + max(-amount, 0)}})
}

// Merge takes the later share of each actor.
func (c Counter) Merge(other Counter) Counter {
	c = append(Counter(nil), c...)
	for _, s := range other {
		if i, found := c.find(s.Actor); found {
			c[i] = Share{s.Actor, max(c[i].Added, s.Added), max(c[i].Taken, s.Taken)}
		} else {
			c = slices.Insert(c, i, s)
		}
	}
	return c
}

func (c Counter) find(a Actor) (place int, found bool) {
	return slices.BinarySearchFunc(c, a, func(s Share, a Actor) int { return s.Actor.compare(a) })
}
