// Package synchronous has agreement in synchronous rounds, despite crashes, liars or lost
// messages. Each algorithm is a [round.Algorithm] and a [consensus.Consensus], and each process
// proposes before round 1.
//
// The properties are those of package consensus, but validity comes in three forms:
//
//   - V1, unanimous validity: if all processes propose v, no other value is decided.
//   - V2, input validity: a value that is decided was proposed. It implies V1.
//   - V3, correct validity: if all correct processes propose v, they decide no other value.
//     Some texts call it integrity. It is the form that makes sense where processes lie.
//
// If P1 and P2 propose 1, and P3 proposes 0 and crashes, then to decide 0 keeps V1 and V2 and
// breaks V3. If P3 does not crash, to decide 7 breaks only V2.
//
//	                  bears           rounds         validity
//	[FloodSet]        f crashes       f+1            V1; V2 if its rule has it
//	[DeltaFloodSet]   f crashes       f+1            the same
//	[Rotating]        f crashes       f+1            V2
//	[EarlyStopping]   t crashes       min(t+1, f+2)  V2
//	[PhaseKing]       f liars, n>4f   2(f+1)         V3
//	[EIG]             f liars, n>3f   f+1            V3
//	[RandomAttack]    lost messages   any r          its own; it disagrees with a chance of 1/r
//
// No algorithm does with fewer than f+1 rounds in every run if n ≥ f+2, which "upon chain"
// shows for any size; and none bears f liars if n ≤ 3f. Package synchronoustest checks the
// properties.
package synchronous

import (
	"cmp"
	"slices"
)

// Rule picks the decision from the values that a process knows at the end. There is at least
// one, and all who decide have the same in the same order. V1 holds if it picks v out of
// nothing but v.
type Rule[V any] func(values []V) V

// Default decides the only value if there is only one, and else fallback. It lacks V2.
func Default[V comparable](fallback V) Rule[V] {
	return func(values []V) V {
		if slices.ContainsFunc(values, func(v V) bool { return v != values[0] }) {
			return fallback
		}
		return values[0]
	}
}

// Minimum decides the least value.
func Minimum[V cmp.Ordered](values []V) V { return slices.Min(values) }

// Commonest decides the value that occurs most often, or the first of several that do.
func Commonest[V comparable](values []V) V {
	v, _ := commonest(values)
	return v
}

func commonest[V comparable](values []V) (best V, copies int) {
	for i, v := range values {
		if copies >= len(values)-i {
			break
		}
		count := 0
		for _, other := range values[i:] {
			if other == v {
				count++
			}
		}
		if count > copies {
			best, copies = v, count
		}
	}
	return best, copies
}
