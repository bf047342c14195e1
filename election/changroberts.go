package election

import "github.com/upon/upon"

// ChangRoberts is election on a ring.
//
// A process knows only its neighbour, and any number may call an election at once. Each sends its
// name round the ring, where a higher process swallows it and stands itself. Only the highest name
// comes back to its owner, which then sends the result round.
//
//	Implements  election (LE1 to LE4)
//	Uses        perfect links, a ring
//	Model       asynchronous; no crash, or on a closing ring any number
//	Cost        n to 2n-1 messages with one initiator, at most n(n+1)/2 with all; and n for the result
//
// Why it works:
//
//   - LE4, hence LE2: a name that comes back has passed every process that had not crashed, and
//     none of those was higher.
//   - LE1, LE3: a name is swallowed only by a process that has sent a higher one in that election,
//     so the highest stands in the end, and nobody stops it. A crash may lose any of this, so each
//     calls a new election. The last comes after all the crashes, and is not disturbed.
//
// The usual pseudocode never clears awake, so that a second election dies at the first higher
// process. Here elections are numbered, which also keeps a late message out of a later one.
type ChangRoberts struct {
	self  upon.ID
	pl    upon.Network
	ring  *Ring
	elect *upon.Indication[upon.ID]

	number int  // of the latest election that it knows of
	awake  bool // it has sent a name in that one
	over   bool // and has heard the result
}

type (
	election struct {
		Number    int
		Candidate upon.ID
	}
	leader election
)

// NewChangRoberts builds election. pl must be perfect, and need not be FIFO.
func NewChangRoberts(p *upon.Process, pl upon.Network, ring *Ring) *ChangRoberts {
	le := &ChangRoberts{self: p.Self(), pl: pl, ring: ring}
	le.elect = upon.NewIndication[upon.ID](p.Mount("le", le), "Leader")
	upon.Deliver(pl, le.onElection)
	upon.Deliver(pl, le.onLeader)
	ring.OnLeave(le.onLeave)
	return le
}

// OnElect subscribes to ⟨le, Leader | p⟩.
func (le *ChangRoberts) OnElect(h func(upon.ID)) { le.elect.Handle(h) }

// Start is upon event ⟨le, Start⟩.
func (le *ChangRoberts) Start() {
	if !le.awake || le.over { // or else the result is on its way
		le.call()
	}
}

func (le *ChangRoberts) call() {
	le.join(le.number + 1)
	le.nominate(le.self)
}

// join reports whether an election is the latest.
func (le *ChangRoberts) join(number int) bool {
	if number > le.number {
		le.number, le.awake, le.over = number, false, false // LE3: or it would swallow a name and send none
	}
	return number == le.number
}

func (le *ChangRoberts) nominate(j upon.ID) {
	le.awake = true
	le.pl.Send(le.ring.Next(), election{le.number, j})
}

// upon event ⟨pl, Deliver | q, [ELECTION, j]⟩
func (le *ChangRoberts) onElection(_ upon.ID, m election) {
	switch j := m.Candidate; {
	case !le.join(m.Number): // it is left over from an earlier election
	case !le.ring.Has(j): // LE1: nobody would stop the name of a dead process, or claim it
		le.call()
	case j > le.self:
		le.nominate(j)
	case j == le.self:
		le.pl.Send(le.ring.Next(), leader(m))
	case !le.awake:
		le.nominate(le.self)
	}
}

// upon event ⟨pl, Deliver | q, [LEADER, j]⟩
func (le *ChangRoberts) onLeader(_ upon.ID, m leader) {
	if m.Number != le.number { // it has called another since
		return
	}
	le.over = true
	le.elect.Trigger(m.Candidate)
	if m.Candidate != le.self {
		le.pl.Send(le.ring.Next(), m)
	}
}

// upon event ⟨ring, Leave | q⟩
func (le *ChangRoberts) onLeave(upon.ID) {
	if le.number > 0 { // LE1: q may have led, or have taken a message with it
		le.call()
	}
}
