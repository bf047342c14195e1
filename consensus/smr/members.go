package smr

import (
	"fmt"

	"github.com/upon/upon"
)

// A request to admit or dismiss is a message of the log, a wish, and so reaches every leader to come. The ledger has who
// is wanted, and the leader moves the members towards that, by one [Change] at a time.
//
// A change can stop the system for good: dismiss one of three, when another is dead. So while one is due each process
// tells the leader that it is present, and the leader makes only a change after which a majority is. That a newcomer is
// present shows too that it has caught up as far as the wish. Nothing can rule out a crash just after that.
type (
	wish struct {
		Process upon.ID
		Member  bool
	}
	present struct{ Wanted upon.Group }
)

// roster is what a leader has heard in this reign.
type roster struct {
	present   upon.Group // of late
	beats     int
	rejoining []Change // without their members
}

// Admit is upon event ⟨Admit | q⟩.
func (l *log) Admit(q upon.ID) { l.wish(wish{q, true}) }

// Dismiss is upon event ⟨Dismiss | q⟩.
func (l *log) Dismiss(q upon.ID) { l.wish(wish{q, false}) }

func (l *log) wish(w wish) {
	if w.Process < 0 || int(w.Process) >= l.p.N() {
		panic(misuse(fmt.Sprintf("named ID(%d) as a member, in a system of %d", int(w.Process), l.p.N()), "IDs run from 0 to n-1."))
	}
	l.Broadcast(w)
}

func (l *log) onWish(w wish) {
	if wanted := &l.ledger.Wanted; w.Member {
		wanted.Add(w.Process)
	} else if wanted.Len() > 1 {
		wanted.Remove(w.Process)
	}
	l.roster.present = upon.Group{}
	l.tellAll()
	l.answerPresent()
}

func (l *log) tellAll() {
	for q := range upon.ID(l.p.N()) {
		l.tell(q)
	}
}

// ageRoster is for each heartbeat of a leader.
func (l *log) ageRoster() {
	if r := &l.roster; r.present != (upon.Group{}) {
		if r.beats++; r.beats == beatsInATimeout {
			r.present, r.beats = upon.Group{}, 0
		}
	}
}

func (l *log) answerPresent() {
	if l.ledger.Wanted != l.ledger.Mark.Members && !l.identity.blank() {
		toLeader(l, present{l.ledger.Wanted}, l.onPresent)
	}
}

// upon event ⟨Deliver | q, [PRESENT, wanted]⟩
func (l *log) onPresent(q upon.ID, m present) {
	if l.leads() && m.Wanted == l.ledger.Wanted {
		l.roster.present.Add(q)
	}
}

func (l *log) canChange() bool {
	if l.roster.present == (upon.Group{}) && l.roster.rejoining == nil {
		return false
	}
	s := l.protocol.Status()
	return s.Settled && s.Room && (l.roster.rejoining != nil || l.nextMembers(s.Members) != s.Members)
}

// upon a change is due, and the protocol is settled
func (l *log) change() {
	members := l.protocol.Status().Members
	change := Change{Members: l.nextMembers(members)}
	if r := &l.roster; r.rejoining != nil {
		change, r.rejoining = r.rejoining[0], drop(r.rejoining, 1)
		change.Members = members
	}
	l.protocol.Append(change)
}

// nextMembers admits one that is present or, once none is left to admit, dismisses one.
func (l *log) nextMembers(members upon.Group) upon.Group {
	wanted, present := l.ledger.Wanted, l.roster.present
	for q := range upon.ID(l.p.N()) {
		next := members
		admits := wanted.Has(q) && present.Has(q) && next.Add(q)
		dismisses := !wanted.Has(q) && wanted.Intersection(present).SubsetOf(members) && next.Remove(q)
		if (admits || dismisses) && Quorum(l.p, present, next) {
			return next
		}
	}
	return members
}

// noteMembers follows each Change, and each checkpoint that is restored.
func (l *log) noteMembers(before upon.Group) {
	if members := l.ledger.Mark.Members; members != before {
		l.reseat.Trigger(members)
	}
	l.noteRejoining()
	l.tellAll()
}
