package dynamo

import (
	"slices"

	"github.com/upon/upon"
)

// obsolete is what a coordinator's confirmed writes have made needless, by key. Its later writes count that as seen.
//
// Without it, two clients that never get would each have a gap in their clock for every write of the other. And a key that
// is made and deleted again and again would have a tombstone for each time. Both begin with a gap, so a key whose
// clocks have had none needs no entry. A crash may forget all of it, which costs only room.
type obsolete struct{ clocks upon.Map[string, Clock] }

// widen gives a context with what is obsolete.
func (o *obsolete) widen(key string, seen Clock) Clock {
	if known, has := o.clocks.Get(key); has {
		return seen.Union(known)
	}
	return seen
}

// note takes a confirmed write: what it had seen, and its own clock.
func (o *obsolete) note(key string, seen, own Clock, deletes bool) {
	known, _ := o.clocks.Get(key)
	hasGap := slices.ContainsFunc(own, func(run Run) bool { return run.From > 1 })
	if known == nil && !hasGap {
		return
	}
	if deletes { // KV4: a version that has all of a tombstone's clock does its job
		seen = own
	}
	o.clocks.Put(key, known.Union(seen))
}
