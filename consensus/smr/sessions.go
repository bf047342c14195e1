package smr

import (
	"errors"
	"slices"

	"github.com/upon/upon"
)

// Ticket names a command, so that a client may submit it again and again, at any replicas, and have it applied once.
// A client has one command under way at a time.
type Ticket struct {
	// Client is a name of up to 256 bytes that no other client has, ever: [crypto/rand.Text] gives one.
	Client string
	// Number is higher for each new command of the client, from 1.
	Number int
	// Since is any [Replica.Position] that was read before the command was first submitted: the later, the better.
	Since int
}

// The errors for a command with a ticket.
var (
	// ErrTicket refuses one with no client or too long a name, or with a Number or a Since that cannot be.
	ErrTicket = errors.New("the ticket needs a client of 1 to 256 bytes, a number from 1, and a position that a replica has given")
	// ErrSuperseded says that the client has gone on to a later command. This one was applied before that, or never will be.
	ErrSuperseded = errors.New("the client has since submitted a later command")
	// ErrExpired says that so many other clients have come since the ticket's position that this one may have been forgotten.
	// This try has had no effect, and no later one will. An earlier one may have.
	ErrExpired = errors.New("the session may have expired, so the command is not applied again")
	// ErrResultLost says that the command was applied, and that its result was too large or unfit to be kept.
	ErrResultLost = errors.New("the command was applied, but its result has not been kept")
)

// outcome is a result, or the index of an error.
type outcome[R any] struct {
	Result  R
	Refusal uint8
}

const (
	invalid = 1 + iota
	superseded
	expired
	resultLost
)

var refusals = [...]error{invalid: ErrTicket, superseded: ErrSuperseded, expired: ErrExpired, resultLost: ErrResultLost}

func (t Ticket) validate() error {
	const longest = 256
	if t != (Ticket{}) && (t.Client == "" || len(t.Client) > longest || t.Number < 1 || t.Since < 0) {
		return ErrTicket
	}
	return nil
}

// sessions has the last command of each client. It is part of the replicated state, so all replicas skip the same commands.
//
// It cannot keep every client for ever, and to forget one would let its command be applied again. So it keeps the position
// up to which it has forgotten. The command of an unknown client cannot be among those, if its ticket is from after that.
type sessions[R any] struct {
	of      upon.Map[string, session[R]]
	horizon int
}

type session[R any] struct {
	number, position int
	outcome          outcome[R]
}

// Position counts what this replica has applied. It is for [Ticket.Since].
func (r *Replica[C, R]) Position() int { return r.position }

func (r *Replica[C, R]) applyOnce(command C, t Ticket) outcome[R] {
	s, known := r.sessions.of.Get(t.Client)
	switch {
	case known && t.Number == s.number:
		return s.outcome
	case known && t.Number < s.number:
		return outcome[R]{Refusal: superseded}
	case t.Since >= r.position:
		return outcome[R]{Refusal: invalid}
	case !known && t.Since < r.sessions.horizon:
		return outcome[R]{Refusal: expired}
	}
	s = session[R]{t.Number, r.position, outcome[R]{Result: r.machine.Apply(command, r.epoch.Number)}}
	if r.sessions.of.Put(t.Client, s); r.sessions.of.Len() > r.config.Sessions {
		r.sessions.forgetOldest()
	}
	return s.outcome
}

// forgetOldest forgets a quarter at once, so that it seldom has to sort.
func (s *sessions[R]) forgetOldest() {
	var positions []int
	for _, one := range s.of.All() {
		positions = append(positions, one.position)
	}
	slices.Sort(positions)
	s.horizon = positions[(len(positions)-1)/4]
	for client, one := range s.of.All() {
		if one.position <= s.horizon {
			s.of.Delete(client)
		}
	}
}
