// Package trace is the record of a run, and its picture: which process took which
// step, what it sent, and what it told its application.
package trace

import (
	"slices"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// Kind is what happened in an [Event].
type Kind uint8

// The causes: each begins a step, or is a move of the environment between steps.
const (
	Start     Kind = iota // At builds its stack
	Request               // At's application makes the request Name, with Peer and Value
	Receive               // At receives Message, which is Value, from Peer
	Timeout               // a timer of At's module Name fires, after its delay Value
	Detect                // At is told that Peer has crashed
	Suspect               // At is told to suspect Peer
	Restore               // At is told to stop suspecting Peer
	Trust                 // At is told to trust Peer
	Crash                 // At crashes
	Recover               // At builds its stack again, from stable storage
	Omit                  // At turns faulty: messages from it and to it may be lost
	Lose                  // Message, which is Value, is lost on its way from Peer to At
	Duplicate             // Message, which is Value, from Peer to At, is a copy of the one numbered Name
	Partition             // the network splits into Value, a [][]upon.ID
	Heal                  // the network is whole again
	Idle                  // At's clock moves on by Value, and so do all in a synchronous model
	Forge                 // At, a liar, makes up a message: the effects are its copies
	Round                 // in lock step, the round Message begins
	Speak                 // At sends its messages of the round
	Hear                  // At takes the round's transition, on the receipts just before
	Act                   // At, a real process, takes a step whose cause is not recorded, such as a timeout
	Loop                  // what follows, up to Settled, repeats for ever
	Settle                // faults stop, and the run goes on by itself
	Leap                  // every clock jumps ahead by Value
	Settled               // the run has nothing more to show
)

// The effects, which belong to the step before them.
const (
	Send     Kind = iota + Settled + 1 // At sends Message, which is Value, to Peer; with layers, from a handler of its module Name
	Indicate                           // At's application gets the indication Name, with Peer and Value; in lock step, in the round Message
	React                              // At's application answers it with the request Name
	Trigger                            // a module of At triggers Name, such as "beb.Deliver"
	Draw                               // At's random choice among Message is made to be Value
)

var kindNames = strings.Fields(`start request receive timeout detect suspect restore trust crash recover omit lose duplicate
	partition heal idle forge round speak hear act loop settle leap settled send indicate react trigger draw`)

// String gives the name of the constant, in lower case.
func (k Kind) String() string { return kindNames[k] }

// MarshalText gives the same.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads it back.
func (k *Kind) UnmarshalText(name []byte) error {
	i := slices.Index(kindNames, string(name))
	if i < 0 {
		return text.Unknown("kind of event", string(name), kindNames)
	}
	*k = Kind(i)
	return nil
}

// IsEffect reports whether events of this kind happen within a step.
func (k Kind) IsEffect() bool { return k >= Send }

// IsAtProcess reports whether it is something that a process does, and not the network or the run.
func (k Kind) IsAtProcess() bool {
	return !slices.Contains([]Kind{Lose, Duplicate, Partition, Heal, Round, Loop, Settle, Leap, Settled}, k)
}

// The Names that qualify an event.
const (
	// ForGood is a suspicion that settling does not withdraw.
	ForGood = "for good"
	// Silently is a crash that loses all the outputs of the step just before it.
	Silently = "silently"
	// Lying is a crash after which an adversary speaks for the process.
	Lying = "lying"
	// Halts is a transition after which a process takes no more steps.
	Halts = "halts"
	// Blank is a recovery without the stable storage.
	Blank = "blank"
	// OneWay is a partition that cuts only the messages from each side to those after it.
	OneWay = "one way"
)

// Event is one thing that happened. Its [Kind] says which fields matter.
type Event struct {
	Kind Kind
	// Auto marks a cause that nobody chose, such as those of a settling run.
	Auto    bool
	At      upon.ID
	Peer    upon.ID
	Step    int           // numbers the causes from 1; an effect has that of its cause
	Message int           // numbers the messages from 1
	Time    time.Duration // on the simulator's own clock
	Name    string
	Value   any
}

// Trace is a run from its start.
type Trace struct {
	Names  Names
	Events []Event
	// Lull, unless zero, is where in Events the last stretch begins of a run that
	// settled with timers still going. What happens there goes on for ever.
	Lull int
	// Slowing says that some timer has backed off so far that it may miss the lull.
	Slowing bool
	// Tolerated is the most processes that the model lets fail.
	Tolerated int
}

// Names are those of a run's processes, by ID.
type Names []string

// Numbered gives the usual names of n processes: P1, P2, …
func Numbered(n int) Names {
	names := make(Names, n)
	for i := range names {
		names[i] = upon.ID(i).String()
	}
	return names
}

// Of names a process. An ID out of range keeps its usual name.
func (n Names) Of(id upon.ID) string {
	if id < 0 || int(id) >= len(n) {
		return id.String()
	}
	return n[id]
}

// List names several processes.
func (n Names) List(ids []upon.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = n.Of(id)
	}
	return names
}
