package dynamo

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// sizeOf counts a value, up to twice [MaxValue], and a clock if that is unusually long.
func sizeOf[V any](v V, c Clock) int {
	const perRun, framing = 64, 16
	return value.Size(v, 2*MaxValue) - framing + perRun*max(len(c)-64, 0)
}

// portions gives siblings that one message holds. There is no bound on how many a key has, so if they are too large it
// first sends each apart, and gives them bare. Whoever gets those can tell by [Siblings.lacks] whether all have come.
func (s Siblings[V]) portions(send func(Siblings[V])) Siblings[V] {
	size := 0
	for i := 0; i < len(s) && len(s) > 1 && size <= MaxValue; i++ {
		size += sizeOf(s[i].Value, s[i].Tag.Clock)
	}
	if size <= MaxValue {
		return s
	}
	bare := make(Siblings[V], len(s))
	for i, v := range s {
		send(s[i : i+1 : i+1])
		bare[i] = Version[V]{Tag: v.Tag, Bare: true}
	}
	return bare
}

// lacks reports whether some bare version has yet to come. The others of a message are known once it is merged.
func (s Siblings[V]) lacks(other Siblings[V], by Versioning) bool {
	return slices.ContainsFunc(other, func(v Version[V]) bool { return v.Bare && !s.knows(v.Tag, by) })
}

// updater gives a way to send versions of a key to a replica.
func updater[V any](fl upon.Network, q upon.ID, key string) func(Siblings[V]) {
	return func(versions Siblings[V]) { fl.Send(q, update[V]{key, versions}) }
}

func sendUpdate[V any](fl upon.Network, q upon.ID, key string, versions Siblings[V]) {
	send := updater[V](fl, q, key)
	send(versions.portions(send))
}
