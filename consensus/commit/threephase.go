package commit

import (
	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// ThreePhase is Skeen's atomic commit that does not block, with its termination protocol.
//
// [TwoPhase] blocks because a process may be uncertain while another has committed. Here a state
// stands between the two: a coordinator commits only once it has made all the living ready. So
// whoever takes over can tell what is safe from their states alone. Each process in rank order
// coordinates three rounds: it collects the states, announces, and then confirms a commit.
//
//	Implements  non-blocking atomic commit (AC1 to AC5)
//	Uses        synchronous rounds
//	Model       any number of crashes
//	Cost        3 rounds and 3(n-1) messages to decide without a crash; 3n and 3n(n-1) to halt
//
// Why it works:
//
//   - Once a process has committed, none of the living is uncertain. Once one has aborted, none
//     of the living is ready. Each round keeps that so: a coordinator commits at the end of a
//     round in which it has reached all (R3), and aborts only if it finds nobody ready.
//   - AC1: so after a commit no coordinator finds a reason to abort, nor the reverse.
//   - AC2: the first to be ready is the leader, with n votes of yes.
//   - AC3: a process that has decided changes no more.
//   - AC5, hence AC4: a correct process gets its turn, and then brings all the living to a decision.
//
// It relies on the rounds in full. Were a coordinator to take its transition and then lose that
// round's messages in a crash, it would commit with the others uncertain.
//
// The usual pseudocode confirms a commit in the third round whatever the coordinator has
// decided. Here it does so only after a commit, which spares n-1 messages in each other turn.
type ThreePhase struct {
	p      *upon.Process
	rounds round.Runner
	decide *upon.Indication[bool]

	vote   bool
	status status
}

// status is the state of a process, and also what it sends: its own, or the one that a
// coordinator wants of all.
type status uint8

const (
	uncertain status = iota
	ready
	aborted
	committed
)

func (s status) String() string {
	return [...]string{"uncertain", "ready", "aborted", "committed"}[s%4]
}

func (s status) decided() bool { return s == aborted || s == committed }

// The three rounds of a turn.
const (
	collect = iota
	announce
	confirm
)

// NewThreePhase builds atomic commit, led at first by the first process in rank.
func NewThreePhase(p *upon.Process, rounds round.Runner) *ThreePhase {
	c := &ThreePhase{p: p, rounds: rounds}
	c.decide = upon.NewIndication[bool](p.Mount("commit", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨ac, Decide | commit⟩.
func (c *ThreePhase) OnDecide(h func(commit bool)) { c.decide.Handle(h) }

// Vote is upon event ⟨ac, Vote | yes⟩.
func (c *ThreePhase) Vote(yes bool) {
	c.vote = yes
	c.rounds.Start()
}

func turn(r int) (coordinator upon.ID, step int) { return leader + upon.ID((r-1)/3), (r - 1) % 3 }

// Messages has all report to the coordinator, which then sends its own status, and again if it has committed.
func (c *ThreePhase) Messages(r int, out *round.Outbox[status]) {
	switch coordinator, step := turn(r); {
	case r == 1 && !c.vote:
		out.To(coordinator, aborted) // a vote is a status too: no is aborted, and yes is uncertain
	case step == collect:
		out.To(coordinator, c.status)
	case coordinator == c.p.Self() && (step == announce || c.status == committed):
		out.ToOthers(c.status)
	}
}

// Transition has the coordinator choose, and the others follow it.
func (c *ThreePhase) Transition(r int, in round.Inbox[status]) (halt bool) {
	coordinator, step := turn(r)
	wanted, heard := in.From(coordinator)
	switch {
	case r == 1 && !c.vote:
		c.become(aborted)
	case coordinator != c.p.Self():
		if heard {
			c.become(wanted)
		}
	case step == collect:
		c.become(c.choose(r == 1, in))
	case step == announce && c.status == ready:
		c.become(committed) // AC1: only now are all the living ready
	}
	return r == 3*c.p.N() // AC5: even a process that has decided must stay, for the sake of the others
}

// choose gives the coordinator's next status.
func (c *ThreePhase) choose(first bool, reports round.Inbox[status]) status {
	count := map[status]int{}
	for _, s := range reports.All() {
		count[s]++
	}
	switch {
	case count[aborted] > 0:
		return aborted
	case count[committed] > 0:
		return committed
	case count[ready] > 0: // AC1: a dead process may have committed, and so none has aborted
		return ready
	case first && count[uncertain] == c.p.N():
		return ready
	default: // AC1: a dead process may have aborted, and none has committed
		return aborted
	}
}

func (c *ThreePhase) become(s status) {
	if c.status.decided() { // AC3
		return
	}
	if c.status = s; s.decided() {
		c.decide.Trigger(s == committed)
	}
}
