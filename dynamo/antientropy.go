package dynamo

import (
	"slices"

	"github.com/upon/upon"
)

// AntiEntropy has the owners of a key end with the same versions of it, though nobody reads it.
//
// A write is confirmed before it has reached every owner, and its coordinator may then die. So each node keeps, for each other,
// a [Tree] of the keys that both own. In each period it sends the root of one. While two summaries differ, the nodes answer each
// other with those of the parts, down to a range that is small enough to list. Then they swap just the keys that differ.
//
//	Uses   fair-loss links, a [Replica], [Membership]
//	Model  asynchronous, crash-recovery
//	Cost   a message in each period; for each key that differs, 16 summaries at each level of the tree
//
// Why it works (KV5): in the end all have one ring. Two owners that differ then have different roots, so some
// exchange gets through to a key that differs, and leaves both with the merge. Merging only ever adds knowledge.
type AntiEntropy[V any] struct {
	p       *upon.Process
	fl      upon.Network
	replica *Replica[V]
	members *Membership
	config  Config
	timer   *upon.Timer

	trees   []Tree // by the other owner
	turn    upon.ID
	running bool       // it has had a key in common with some node
	busy    upon.Group // with whom exchanges follow each other, without the timer
}

// An exchange lists a range of so few keys, and follows at most so many ranges at once.
const few, widest = 16, 64

type (
	summaries[V any] struct {
		Epoch  int
		Ranges []Summary
		Again  bool // it follows an exchange that found much
	}
	listing[V any] struct {
		Range   Range
		Entries []Entry
	}
	wanted[V any] struct{ Keys []string }
)

// NewAntiEntropy builds it, or brings it back. fl must be at least fair-loss.
func NewAntiEntropy[V any](p *upon.Process, fl upon.Network, replica *Replica[V], members *Membership, c Config) *AntiEntropy[V] {
	ae := &AntiEntropy[V]{p: p, fl: fl, replica: replica, members: members, config: c.complete(p), turn: p.Self()}
	ae.timer = p.Mount("entropy", ae).Every(ae.config.Period, ae.onTimeout)
	ae.timer.Stop()
	ae.onMembers(upon.Group{})
	replica.OnChange(ae.onChange)
	members.OnMembers(ae.onMembers)
	upon.Deliver(fl, ae.onSummaries)
	upon.Deliver(fl, ae.onListing)
	upon.Deliver(fl, ae.onWanted)
	return ae
}

// upon event ⟨members, Members⟩
func (ae *AntiEntropy[V]) onMembers(upon.Group) {
	ae.trees = make([]Tree, ae.p.N())
	for _, key := range ae.replica.Keys() {
		ae.onChange(Change{Key: key})
	}
}

// upon event ⟨replica, Change | key⟩
func (ae *AntiEntropy[V]) onChange(c Change) {
	others := ae.members.Owners(c.Key)
	if !others.Remove(ae.p.Self()) {
		return
	}
	digest := ae.replica.Versions(c.Key).digest(c.Key)
	for q := range others.All() {
		if ae.trees[q].Set(c.Key, digest); !ae.running {
			ae.running = true
			ae.timer.Reset(ae.config.Period)
		}
	}
}

// upon event ⟨Timeout⟩
func (ae *AntiEntropy[V]) onTimeout() {
	for range ae.p.N() {
		if ae.turn = (ae.turn + 1) % upon.ID(ae.p.N()); ae.trees[ae.turn].Summary(Range{}).Keys > 0 && !ae.busy.Remove(ae.turn) {
			ae.begin(ae.turn, false)
			return
		}
	}
}

func (ae *AntiEntropy[V]) begin(q upon.ID, again bool) {
	ae.fl.Send(q, summaries[V]{ae.members.Epoch(), []Summary{ae.trees[q].Summary(Range{})}, again})
}

// upon event ⟨fl, Deliver | q, [SUMMARIES, epoch, ranges]⟩
func (ae *AntiEntropy[V]) onSummaries(q upon.ID, m summaries[V]) {
	if m.Epoch != ae.members.Epoch() { // the two trees are of different keys
		return
	} else if m.Again {
		ae.busy.Add(q)
	}
	tree := &ae.trees[q]
	differing := slices.DeleteFunc(slices.Clone(m.Ranges), func(theirs Summary) bool { return tree.Summary(theirs.Range) == theirs })
	if len(differing) > widest { // KV5: not always the first, which may be keys that never rest
		differing = slices.Concat(differing, differing)[ae.p.Choose(len(differing)):][:widest]
	}
	var parts []Summary
	listed := 0
	for _, theirs := range differing {
		if r := theirs.Range; max(theirs.Keys, tree.Summary(r).Keys) <= few || r.Split() == nil {
			ae.fl.Send(q, listing[V]{r, slices.Collect(tree.Entries(r))})
			listed++
			continue
		}
		for _, part := range theirs.Range.Split() {
			parts = append(parts, tree.Summary(part))
		}
	}
	if parts != nil {
		ae.fl.Send(q, summaries[V]{Epoch: m.Epoch, Ranges: parts})
	} else if listed >= widest/2 { // there is likely to be much more, as after the loss of a disk
		ae.busy.Add(q)
		ae.begin(q, true)
	}
}

// upon event ⟨fl, Deliver | q, [LISTING, range, entries]⟩
func (ae *AntiEntropy[V]) onListing(q upon.ID, m listing[V]) {
	ours := slices.Collect(ae.trees[q].Entries(m.Range))
	ae.onWanted(q, wanted[V]{keysBeyond(ours, m.Entries)})
	if keys := keysBeyond(m.Entries, ours); keys != nil {
		ae.fl.Send(q, wanted[V]{keys})
	}
}

// upon event ⟨fl, Deliver | q, [WANTED, keys]⟩
func (ae *AntiEntropy[V]) onWanted(q upon.ID, m wanted[V]) {
	for _, key := range m.Keys {
		sendUpdate(ae.fl, q, key, ae.replica.Versions(key))
	}
}

// keysBeyond gives the keys of some entries that others lack, or have with another digest.
func keysBeyond(entries, others []Entry) (keys []string) {
	for _, e := range entries {
		if !slices.Contains(others, e) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}
