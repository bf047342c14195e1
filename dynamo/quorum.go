package dynamo

import (
	"iter"
	"slices"
	"time"

	"github.com/upon/upon"
)

// request is a get or a write that a [Coordinator] has under way.
type request[V any] struct {
	ticket         ticket
	key            string
	writes         bool
	versions       Siblings[V] // the one to write, or the merge of those read so far
	seen           Clock       // by a write
	copies, quorum int
	deadline       time.Duration
	done           func(Siblings[V], error) // nil once it is answered

	targets, replied []target
	replies          []Siblings[V] // one for each in replied
}

// target is a node that is asked in the name of an owner: that owner itself, or a stand-in.
type target struct{ node, owner upon.ID }

// targets gives the first n of a preference list. Unless the quorum is strict, each of them that is suspected gives its
// place to the next node after them that is not, while there are any.
func targets(preference iter.Seq[upon.ID], n int, suspected upon.Group, strict bool) (all []target) {
	for q := range preference {
		if len(all) < n {
			all = append(all, target{q, q})
			continue
		}
		away := slices.IndexFunc(all, func(t target) bool { return suspected.Has(t.node) })
		if strict || away < 0 {
			break
		} else if !suspected.Has(q) {
			all[away].node = q
		}
	}
	return all
}

func (r *request[V]) hasReply(t target) bool { return slices.Contains(r.replied, t) }

// hasQuorum counts only the present targets. Two nodes that replied for one owner, at different times, will leave one copy (KV3).
//
// A get also waits for an owner, if one seems to be up. A stand-in has nothing of what was written before it stood
// in, so stand-ins alone could answer "no value" for ever (KV5).
func (r *request[V]) hasQuorum(suspected upon.Group) bool {
	replies, ownerUp, ownerReplied := 0, false, false
	for _, t := range r.targets {
		if r.hasReply(t) {
			replies++
		}
		if t.node == t.owner {
			ownerUp, ownerReplied = ownerUp || !suspected.Has(t.node), ownerReplied || r.hasReply(t)
		}
	}
	return replies >= min(r.quorum, len(r.targets)) && (r.writes || ownerReplied || !ownerUp)
}

func (r *request[V]) reading() Reading[V] {
	reading := Reading[V]{Key: r.key, Merged: r.versions}
	for i, t := range r.replied {
		if t.node == t.owner {
			reading.Owners, reading.Answers = append(reading.Owners, t.node), append(reading.Answers, r.replies[i])
		}
	}
	return reading
}
