package mutex

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/fd"
)

// Failover is mutual exclusion by a coordinator, which is replaced when it crashes.
//
// The queue dies with the coordinator, and so does the knowledge of who holds the lock. Its last
// token may even be on its way. But each client knows where it stands itself. So it tells each new
// coordinator, and from then on takes no token from an old one. The new one grants nothing until
// it has heard from all the living.
//
//	Implements  mutual exclusion (ME1, ME2, ME4)
//	Uses        perfect links, the perfect failure detector, leader election
//	Model       fail-stop: any number of crashes
//	Cost        3 messages for an entry, and n-1 for a new coordinator
//
// Why it works:
//
//   - ME1: a coordinator grants only if no live process holds the lock, or has its token to come.
//     A client that took an old token did so before it reported, and so reported that it holds.
//     A process is forgotten only once it has crashed (PFD2).
//   - ME2: in the end all follow one correct coordinator (LE1), and have told it what they want. It
//     serves them in turn, and stops waiting for one that has crashed (PFD1).
//   - ME4: a coordinator sends one token for a request, and only the latest coordinator's counts.
type Failover struct {
	Client
	p  *upon.Process
	pl upon.Network

	coordinator *upon.ID // nil is ⊥
	entries     int      // that it has finished

	// At a coordinator:
	unheard  upon.Group // neither reported nor crashed
	detected upon.Group
	known    []status // by client
	queue    []upon.ID
}

// status is where a client stands. It only ever goes forwards, so of two reports that have
// overtaken each other, the later can be told.
type status struct {
	Entries int
	Phase   Phase
}

func (s status) after(other status) bool {
	return s.Entries > other.Entries || s.Entries == other.Entries && s.Phase > other.Phase
}

// NewFailover builds a lock. pl must be perfect, and need not be FIFO. le must elect the highest
// in rank that has not crashed (LE4). If it waits for an election to be called, this calls one.
func NewFailover(p *upon.Process, pl upon.Network, detector fd.Perfect, le election.Leader) *Failover {
	me := &Failover{p: p, pl: pl, known: make([]status, p.N())}
	if p.Self().Rank() < p.N() { // ME1: any but the first coordinator inherits a lock that may be held
		me.unheard = upon.GroupOf(p.All()...)
	}
	m := p.Mount("mutex", me)
	me.Client = NewClient(m)
	upon.Deliver(pl, me.onStatus)
	upon.Deliver(pl, me.onToken)
	detector.OnCrash(me.onCrash)
	le.OnElect(me.onElect)
	m.When(me.mayGrant, me.grantNext)
	if called, is := le.(election.Election); is {
		called.Start()
	}
	return me
}

// Acquire is upon event ⟨mutex, Acquire⟩.
func (me *Failover) Acquire() {
	me.Want()
	me.report()
}

// Release is upon event ⟨mutex, Release⟩.
func (me *Failover) Release() {
	me.Leave()
	me.entries++
	me.report()
}

func (me *Failover) report() {
	if me.coordinator != nil {
		me.pl.Send(*me.coordinator, status{me.entries, me.Phase()})
	}
}

// upon event ⟨le, Leader | q⟩
func (me *Failover) onElect(q upon.ID) {
	if me.coordinator != nil && q >= *me.coordinator { // ME2: old news, since leaders only go down in rank
		return
	}
	if me.coordinator = &q; q.Rank() < me.p.N() || me.Phase() != Released { // the first coordinator waits for no report
		me.report()
	}
}

// upon event ⟨pl, Deliver | q, [TOKEN]⟩
func (me *Failover) onToken(q upon.ID, _ token[Failover]) {
	if q == *me.coordinator { // ME1: the new coordinator has been told that it does not hold the lock
		me.Enter()
	}
}

// upon event ⟨pl, Deliver | q, [STATUS, s]⟩
func (me *Failover) onStatus(q upon.ID, s status) {
	me.unheard.Remove(q)
	if me.detected.Has(q) || !s.after(me.known[q]) { // ME2: a dead process would never release
		return
	}
	if me.known[q] = s; s.Phase == Wanted {
		me.queue = append(me.queue, q)
	}
}

// upon event ⟨P, Crash | q⟩
func (me *Failover) onCrash(q upon.ID) {
	me.detected.Add(q)
	me.unheard.Remove(q)
	me.known[q].Phase = Released // ME2: this frees the lock of a dead holder
	me.queue = slices.DeleteFunc(me.queue, func(id upon.ID) bool { return id == q })
}

// upon all have been heard ∧ somebody waits ∧ nobody holds
func (me *Failover) mayGrant() bool {
	return me.unheard.Len() == 0 && len(me.queue) > 0 && !slices.ContainsFunc(me.known, func(s status) bool { return s.Phase == Held })
}

func (me *Failover) grantNext() {
	q := me.queue[0]
	me.queue, me.known[q].Phase = me.queue[1:], Held
	me.pl.Send(q, token[Failover]{})
}
