package dynamo

import (
	"cmp"
	"slices"

	"github.com/upon/upon"
)

// LastWriterWins keeps one version of a key: that with the latest time on its coordinator's clock.
//
// There are never siblings, and replicas converge. But of two concurrent writes one is dropped, although it was confirmed
// and nobody has seen it; and after a write by a clock that is ahead, so are later ones. It breaks KV3 and KV4, and is here to show that.
type LastWriterWins struct{}

// Tag reads the clock.
func (LastWriterWins) Tag(p *upon.Process, write Dot, seen Clock) Tag {
	return Tag{Dot: write, Clock: seen.With(write), Time: p.Now()}
}

// Replaces compares the times, and then the dots.
func (LastWriterWins) Replaces(newer, older Tag) bool {
	return cmp.Or(cmp.Compare(newer.Time, older.Time), newer.Dot.compare(older.Dot)) > 0
}

// Vectors is version vectors as the usual pseudocode has them: a put copies its context, and adds one to the
// coordinator's entry. That breaks KV3 in three ways, and is here to show them.
//
//   - Two puts with one context, through one coordinator, get the same vector. A write that has seen one replaces both.
//   - A put with no context gets [R1:1], which an earlier [R1:2] replaces at once.
//   - A vector that is cut short may seem concurrent with its parent, or even older than an ancestor, which then replaces it.
type Vectors struct {
	// Entries, if above zero, is the most in a vector. Beyond that, the one that has gone longest without a change is dropped.
	Entries int
}

// Tag is V := context; V[r] := V[r]+1.
func (vs Vectors) Tag(p *upon.Process, write Dot, seen Clock) Tag {
	byAge := func(a, b Run) int { return cmp.Compare(a.Touched, b.Touched) }
	entry := Run{Actor: Actor{Node: p.Self()}, From: 1, Touched: 1}
	if entry.To = seen.next(entry.Actor).Number; len(seen) > 0 {
		entry.Touched += slices.MaxFunc(seen, byAge).Touched
	}
	vector := seen.Union(Clock{entry})
	for vs.Entries > 0 && len(vector) > vs.Entries {
		oldest := slices.Index(vector, slices.MinFunc(vector, byAge))
		vector = slices.Delete(vector, oldest, oldest+1)
	}
	return Tag{Dot: write, Clock: vector}
}

// Replaces reports whether no entry of the older is greater, and one is less.
func (Vectors) Replaces(newer, older Tag) bool {
	return older.Clock.SubsetOf(newer.Clock) && !newer.Clock.SubsetOf(older.Clock)
}
