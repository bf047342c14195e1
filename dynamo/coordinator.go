package dynamo

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Coordinator serves the requests of its process, by quorums: it asks N replicas, and waits for the first R or W.
//
// To wait for all would let one slow node stop the store. If R+W > N, the nodes that answer a get include one of those
// that confirmed each earlier write. That is a strict quorum, and it waits for as long as too many owners are away. A sloppy
// one asks the next node of the preference list in the place of each owner that is suspected. It is answered sooner,
// and a get and a write may then have no node in common.
//
//	Implements  a key-value store: KV1, KV2 and KV6; with [Handoff] and [AntiEntropy] also KV3 to KV5
//	Uses        fair-loss links, ◇P, [Membership], stable storage, and a [Replica] at each member
//	Model       asynchronous, crash-recovery; in the end R and W of the nodes that it may ask stay up
//	Cost        2N messages and 2 delays for a request; a write stores once here, and at each replica
//
// Why it works:
//
//   - KV1, KV2: a get gives the merge of what replicas have, and they have only what was written.
//   - KV3: no dot is used twice, so a write is replaced only by one that has seen it. It is confirmed once
//     W nodes have stored it, each for another owner.
//   - KV6: in the end ◇P suspects just the nodes that are down, and the others are asked until they answer.
type Coordinator[V any] struct {
	Store[V] // its requests

	p        *upon.Process
	fl       upon.Network
	members  *Membership
	config   Config
	numbers  *upon.StableMap[int] // of the last write of each key by this actor
	answered *upon.Indication[func()]
	heard    *upon.Indication[Reading[V]]
	timer    *upon.Timer

	actor     Actor
	last      ticket
	turn      int // whose requests are sent again next
	suspected upon.Group
	pending   upon.Map[int, *request[V]]
	obsolete  obsolete
}

type identity struct {
	Actor  Actor
	Starts int64
}

// ticket tells a request from all others, even from those before a crash, whose replies may still come.
type ticket struct {
	Start  int64
	Number int
}

func (t ticket) Show(func(upon.ID) string) any { return t.Number }

// Reading is what each owner that answered a get had, and the merge of all the answers.
type Reading[V any] struct {
	Key     string
	Owners  []upon.ID
	Answers []Siblings[V]
	Merged  Siblings[V]
}

// NewCoordinator builds one, or brings it back. fl must be at least fair-loss, and the detector ◇P.
func NewCoordinator[V any](p *upon.Process, fl upon.Network, detector fd.Suspector, members *Membership, config Config) *Coordinator[V] {
	c := &Coordinator[V]{p: p, fl: fl, members: members, config: config.complete(p)}
	c.Store = client[V]{c, c.config.Quorums}
	m := p.Mount("coordinator", c)
	c.numbers = upon.NewStableMap[int](m, "numbers")
	stable := upon.NewStable[identity](m, "identity")
	self, found := stable.Load()
	if !found { // KV3: the disk may have been lost, and with it the numbers that this node has used
		self.Actor = newActor(p)
	}
	self.Starts++
	stable.Store(self)
	c.actor, c.last.Start = self.Actor, self.Actor.Life+self.Starts
	c.answered, c.heard = upon.NewIndication[func()](m, "Answer"), upon.NewIndication[Reading[V]](m, "Reading")
	c.answered.Handle(func(tell func()) { tell() })
	c.timer = m.Every(c.config.Retry, c.onTimeout)
	c.timer.Stop()
	upon.Deliver(fl, c.onReply)
	upon.Deliver(fl, c.onPortion)
	detector.OnSuspect(c.onSuspect)
	detector.OnRestore(c.onRestore)
	return c
}

// OnReading subscribes to ⟨Reading | r⟩, which follows a get once its slower replicas have had time to answer.
func (c *Coordinator[V]) OnReading(h func(Reading[V])) { c.heard.Handle(h) }

// upon event ⟨Get | key⟩
func (c *Coordinator[V]) onGet(key string, q Quorums, done func(Siblings[V], error)) {
	c.begin(&request[V]{key: key, copies: q.N, quorum: q.R, done: done})
}

// upon event ⟨Put | key, v, context⟩, or ⟨Delete | key, context⟩
func (c *Coordinator[V]) onWrite(key string, v Version[V], seen Clock, q Quorums, done func(Siblings[V], error)) {
	number, _ := c.numbers.Load(key)
	c.numbers.Store(key, number+1) // KV3: no dot twice, even across a crash
	seen = c.obsolete.widen(key, seen)
	v.Tag = c.config.Versioning.Tag(c.p, Dot{c.actor, number + 1}, seen)
	c.begin(&request[V]{key: key, writes: true, seen: seen, versions: Siblings[V]{v}, copies: q.N, quorum: q.W, done: done})
}

func (c *Coordinator[V]) begin(r *request[V]) {
	if c.pending.Len() == 0 {
		c.timer.Reset(c.config.Retry)
	}
	if c.config.Timeout > 0 {
		r.deadline = c.p.Now() + c.config.Timeout
	}
	c.last.Number++
	r.ticket = c.last
	c.pending.Put(r.ticket.Number, r)
	c.ask(r, nil)
}

// ask works out whom a request goes to now, and sends it to those that have not replied and were not just asked.
func (c *Coordinator[V]) ask(r *request[V], asked []target) {
	r.targets = targets(c.members.Ring().Preference(r.key), r.copies, c.suspected, c.config.Strict)
	for _, t := range r.targets {
		switch {
		case r.hasReply(t) || slices.Contains(asked, t):
		case r.writes:
			c.fl.Send(t.node, write[V]{r.ticket, t.owner, r.key, r.versions})
		default:
			c.fl.Send(t.node, read[V]{r.ticket, t.owner, r.key})
		}
	}
	c.conclude(r)
}

// upon event ⟨fl, Deliver | q, [REPLY, ticket, for, versions]⟩
func (c *Coordinator[V]) onReply(q upon.ID, m reply[V]) {
	r, t := c.waiting(m.Ticket), target{q, m.For}
	if r == nil || r.hasReply(t) {
		return
	}
	r.versions, _ = r.versions.Merge(m.Versions, c.config.Versioning)
	if r.versions.lacks(m.Versions, c.config.Versioning) {
		return // some portion has yet to come
	}
	r.replied, r.replies = append(r.replied, t), append(r.replies, m.Versions)
	c.conclude(r)
}

// upon event ⟨fl, Deliver | q, [PORTION, ticket, versions]⟩
func (c *Coordinator[V]) onPortion(_ upon.ID, m portion[V]) {
	if r := c.waiting(m.Ticket); r != nil {
		r.versions, _ = r.versions.Merge(m.Versions, c.config.Versioning)
	}
}

// waiting gives the request of a ticket, or nil if that has ended or is from before a crash.
func (c *Coordinator[V]) waiting(t ticket) *request[V] {
	if r, waits := c.pending.Get(t.Number); waits && r.ticket == t {
		return r
	}
	return nil
}

// conclude answers a request that has its quorum. A get then stays for the other replies, which may show a stale replica.
func (c *Coordinator[V]) conclude(r *request[V]) {
	if r.done != nil && r.hasQuorum(c.suspected) {
		c.answer(r, nil)
		if r.writes && r.quorum >= c.config.W { // KV3: what it replaces is obsolete only if the write is as safe as any
			c.obsolete.note(r.key, r.seen, r.versions[0].Tag.Clock, r.versions[0].Deleted)
		}
	}
	if r.done == nil && (r.writes || len(r.replied) >= len(r.targets)) {
		c.end(r)
	}
}

func (c *Coordinator[V]) answer(r *request[V], err error) {
	done, versions := r.done, r.versions
	r.done = nil
	c.answered.Trigger(func() { done(versions, err) })
}

func (c *Coordinator[V]) end(r *request[V]) {
	if c.pending.Delete(r.ticket.Number); c.pending.Len() == 0 {
		c.timer.Stop()
	}
	if !r.writes {
		c.heard.Trigger(r.reading())
	}
}

// upon event ⟨Timeout⟩
func (c *Coordinator[V]) onTimeout() {
	// Many requests wait when the nodes are overloaded, and to send all again would make that worse. So they take turns.
	const mostResent = 128
	turns := 1 + c.pending.Len()/mostResent
	c.turn = (c.turn + 1) % turns
	for number, r := range c.pending.All() {
		if r.done != nil && r.deadline > 0 && c.p.Now() >= r.deadline {
			c.answer(r, ErrTimeout)
		}
		if r.done == nil {
			c.end(r)
		} else if number%turns == c.turn {
			c.ask(r, nil) // KV6: links lose messages, and nodes restart
		}
	}
}

// upon event ⟨◇P, Suspect | q⟩
func (c *Coordinator[V]) onSuspect(q upon.ID) {
	if q == c.p.Self() {
		return
	}
	c.suspected.Add(q)
	for _, r := range c.pending.All() {
		if r.done != nil {
			c.ask(r, r.targets)
		}
	}
}

// upon event ⟨◇P, Restore | q⟩
func (c *Coordinator[V]) onRestore(q upon.ID) { c.suspected.Remove(q) }
