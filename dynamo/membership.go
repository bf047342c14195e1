package dynamo

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
)

// Membership says which processes are on the ring, and spreads the news by gossip.
//
// A node that is merely silent stays, for to move its keys away and back would cost far more than to wait. So a change
// is a request, which any process may make for any other, even for one that is dead. Nobody waits for agreement on it:
// for each process there is a count of the times that it has joined or left, and the higher count wins.
//
//	Uses   fair-loss links, stable storage
//	Model  asynchronous, crash-recovery
//	Cost   n messages for a change; from the first change on, one from each process in each period
//
// Why it works: counts only grow, and each process tells each other one again and again, so all that stay up
// end with the same. Until then they may disagree on the owners of a key, which [Handoff] puts right.
type Membership struct {
	p       *upon.Process
	fl      upon.Network
	config  Config
	stable  *upon.Stable[[]int]
	changed *upon.Indication[upon.Group]
	timer   *upon.Timer

	changes []int // by process
	ring    *Ring
	told    upon.ID // by the last gossip
}

type gossip struct{ Changes []int }

// NewMembership builds it, or brings it back. fl must be at least fair-loss.
func NewMembership(p *upon.Process, fl upon.Network, c Config) *Membership {
	ms := &Membership{p: p, fl: fl, config: c.complete(p), changes: make([]int, p.N()), told: p.Self()}
	m := p.Mount("members", ms)
	ms.stable, ms.changed = upon.NewStable[[]int](m, "changes"), upon.NewIndication[upon.Group](m, "Members")
	ms.timer = m.Every(ms.config.Period, ms.onTimeout)
	stored, _ := ms.stable.Load()
	copy(ms.changes, stored)
	if ms.lay(); ms.Epoch() == 0 {
		ms.timer.Stop() // there is no news
	}
	upon.Deliver(fl, ms.onGossip)
	return ms
}

// OnMembers subscribes to ⟨Members | members⟩, which comes whenever the Epoch has grown.
func (ms *Membership) OnMembers(h func(members upon.Group)) { ms.changed.Handle(h) }

// Ring is that of the members, as this process knows them. If all have left, it is that of the founders.
func (ms *Membership) Ring() *Ring { return ms.ring }

// Owners are the N nodes that are to have a key.
func (ms *Membership) Owners(key string) upon.Group { return ms.ring.Owners(key, ms.config.N) }

// Epoch counts the changes that this process knows of.
func (ms *Membership) Epoch() (epoch int) {
	for _, count := range ms.changes {
		epoch += count
	}
	return epoch
}

// Join is upon event ⟨Join | q⟩.
func (ms *Membership) Join(q upon.ID) { ms.change(q, true) }

// Leave is upon event ⟨Leave | q⟩. If q is up it hands its keys over, and still serves requests.
func (ms *Membership) Leave(q upon.ID) { ms.change(q, false) }

func (ms *Membership) change(q upon.ID, member bool) {
	if q < 0 || int(q) >= ms.p.N() {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: fmt.Sprintf("had ID(%d) join or leave, in a system of %d", int(q), ms.p.N()),
			Remedy: "Give the system all the processes that may ever join, and name the first members in Config.Founders.",
		})
	}
	if ms.has(q) != member {
		ms.changes[q]++
		ms.adopt()
		for _, other := range ms.p.All() {
			ms.fl.Send(other, gossip{slices.Clone(ms.changes)})
		}
	}
}

// upon event ⟨Timeout⟩
func (ms *Membership) onTimeout() {
	ms.told = (ms.told + 1) % upon.ID(ms.p.N())
	ms.fl.Send(ms.told, gossip{slices.Clone(ms.changes)})
}

// upon event ⟨fl, Deliver | q, [GOSSIP, changes]⟩
func (ms *Membership) onGossip(_ upon.ID, g gossip) {
	before := ms.Epoch()
	for q, count := range g.Changes {
		ms.changes[q] = max(ms.changes[q], count)
	}
	if ms.Epoch() > before {
		ms.adopt()
	}
}

func (ms *Membership) adopt() {
	ms.stable.Store(ms.changes)
	ms.lay()
	ms.timer.Reset(ms.config.Period)
	ms.changed.Trigger(ms.ring.Members())
}

func (ms *Membership) has(q upon.ID) bool { return ms.config.Founders.Has(q) == (ms.changes[q]%2 == 0) }

func (ms *Membership) lay() {
	members := upon.GroupOf(slices.DeleteFunc(ms.p.All(), func(q upon.ID) bool { return !ms.has(q) })...)
	if members.Len() == 0 { // KV3: the keys must be somewhere
		members = ms.config.Founders
	}
	ms.ring = NewRing(members, ms.config.Tokens)
}
