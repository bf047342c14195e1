// Package scenario reads, plays and writes .upon files. A scenario is one run as a
// teacher would dictate it, with what is expected of it:
//
//	algorithm lazy-rb
//	processes P1 P2 P3
//
//	P1 broadcasts m
//	P1 crashes reaching P2
//	P2 receives m from P1
//	settle
//	expect P3 delivered m
//
// The package knows the network, faults and time. The requests and indications come
// with the [Stack] that it is handed. docs/scenarios.md has the whole language.
package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// The limits on a scenario.
const (
	MaxBytes     = 1 << 20
	MaxLines     = 10_000
	MaxProcesses = 100
)

// Script is a scenario, ready to play.
type Script struct {
	File  string
	Stack *Stack
	Names trace.Names
	Roles map[string]upon.Group
	Seed  uint64
	// OwnCopiesDelayed makes a process's messages to itself wait like any other.
	OwnCopiesDelayed bool
	Lines            []Line
	// Opening is the comments of the set-up, and Closing those after the last line.
	Opening, Closing string
	// ModelLine is the line of the file that settles the model: "model", or else "algorithm".
	ModelLine int
}

// Op is what a [Line] does.
type Op uint8

// The kinds of line, with the fields of [Line] that each uses.
const (
	Request   Op = iota // Call
	Receive             // At, from Peer, Pick
	Lose                // from Peer, to At, Pick
	Duplicate           // from Peer, to At, Pick
	Crash               // At, and Reaching or Silently
	Recover             // At, Blank
	Omit                // At
	Lie                 // At
	Say                 // At, to Reaching, Said
	Detect              // At, Peer
	Suspect             // At, Peer, ForGood
	Restore             // At, Peer
	Trust               // At, Peer
	Draw                // At, Seed
	Idle                // At, Time
	Timeout             // At
	Wait                // Time
	Partition           // Sides, OneWay
	Heal
	EndRound // Round
	Loop
	Settle // Time, and Seed or Bursts
	Repeat
	Expect
)

func (op Op) repeats() bool { return op == Receive || op == Lose || op == Timeout }

// InRound reports whether such a line may name a round.
func (op Op) InRound() bool { return op == Lose || op == Crash || op == Omit || op == Lie || op == Say }

// Line is one move or expectation.
type Line struct {
	Number   int // in the file, if it comes from one
	Op       Op
	At, Peer upon.ID
	Call     spec.Call
	Pick     Pick
	// Reaching, if set, loses all that the process has in flight to any others.
	Reaching          *upon.Group
	Silently, ForGood bool
	Time              time.Duration
	Seed              uint64
	Blank, Bursts     bool
	OneWay            bool
	Sides             [][]upon.ID
	Said              Speech
	// Round, if above zero, is the round in lock step in which the move is made.
	Round int
	// Times repeats a Receive, a Lose or a Timeout; zero is once.
	Times int
	// Comment is what the file says just before the line, and at its end.
	Comment string

	source   string // of an expectation
	expect   expectation
	property *spec.Property // if it speaks of one
}

// Error is a fault in a scenario, as against one in the algorithm that plays it.
type Error struct {
	File string
	Line int
	Err  error // the cause, then the likely mend
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", text.Safe(e.File), e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

func mistake(mend, cause string, args ...any) error {
	return &sim.Refusal{Cause: fmt.Sprintf(cause, args...), Mend: mend}
}

// String writes the script as a file.
func (s *Script) String() string {
	const mostNamed = 10
	names := strings.Join(s.Names, " ")
	if len(s.Names) > mostNamed && slices.Equal(s.Names, trace.Numbered(len(s.Names))) {
		names = strconv.Itoa(len(s.Names))
	}
	lines := slices.Concat(commented(s.Opening), s.Stack.Setup, []string{"processes " + names})
	for role, members := range s.Roles {
		lines = append(lines, "role "+role+" "+s.group(members))
	}
	slices.Sort(lines[len(lines)-len(s.Roles):])
	if s.OwnCopiesDelayed {
		lines = append(lines, "own copies delayed")
	}
	if s.Seed != 0 {
		lines = append(lines, "seed "+strconv.FormatUint(s.Seed, 10))
	}
	lines = append(lines, "")
	for i := 0; i < len(s.Lines); {
		l, first := s.Lines[i], s.Write(s.Lines[i])
		for i++; l.Op.repeats() && s.Lines[i-1].Times == 0 && i < len(s.Lines) && s.Write(s.Lines[i]) == first && s.Lines[i].Comment == ""; i++ {
			l.Times = max(l.Times, 1) + 1
		}
		if l.Comment != "" && lines[len(lines)-1] != "" {
			lines = append(lines, "")
		}
		lines = append(append(lines, commented(l.Comment)...), s.Write(l))
	}
	return strings.Join(append(lines, commented(s.Closing)...), "\n") + "\n"
}

func commented(paragraph string) (lines []string) {
	for _, line := range text.Wrap(paragraph, text.Columns) {
		if line != "" {
			lines = append(lines, "# "+line)
		}
	}
	return lines
}

func (s *Script) group(g upon.Group) string {
	return strings.Join(s.Names.List(slices.Collect(g.All())), " ")
}

// Write gives one line as a file has it.
func (s *Script) Write(l Line) string {
	at, peer := s.Names.Of(l.At), s.Names.Of(l.Peer)
	words := []string{at, verbs[l.Op]}
	switch l.Op {
	case Request:
		words = s.writeCall(l.Call)
	case Receive:
		words = append(append(words, l.Pick.words()...), "from", peer)
	case Lose, Duplicate:
		words = append(append(words[1:], l.Pick.words()...), "from", peer, "to", at)
	case Crash:
		switch {
		case l.Silently:
			words = append(words, trace.Silently)
		case l.Reaching != nil && l.Reaching.Len() == 0:
			words = append(words, "reaching nobody")
		case l.Reaching != nil:
			words = append(words, "reaching", s.group(*l.Reaching))
		}
	case Say:
		words = append(words, l.Said.write(s.Names), "to", s.group(*l.Reaching))
	case EndRound:
		return "after round " + strconv.Itoa(l.Round)
	case Detect, Suspect, Restore, Trust:
		if words = append(words, peer); l.ForGood {
			words = append(words, trace.ForGood)
		}
	case Draw:
		words = append(words, strconv.FormatUint(l.Seed, 10))
	case Idle:
		words = append(words, l.Time.String())
	case Recover:
		if l.Blank {
			words = append(words, trace.Blank)
		}
	case Timeout:
		words = append(words, "out")
	case Wait:
		words = append(words[1:], l.Time.String())
	case Partition:
		if words = words[1:]; l.OneWay {
			words = append(words, trace.OneWay)
		}
		words = append(words, s.Names.Sides(l.Sides))
	case Heal, Loop, Settle, Repeat:
		if words = words[1:]; l.Time > 0 && l.Bursts {
			words = append(words, "in bursts every", l.Time.String())
		} else if l.Time > 0 {
			words = append(words, "within", l.Time.String(), "seed", strconv.FormatUint(l.Seed, 10))
		}
	case Expect:
		return l.source
	}
	if round := "in round " + strconv.Itoa(l.Round); l.Round > 0 && l.Op == Crash {
		words = slices.Insert(words, 2, round)
	} else if l.Round > 0 {
		words = append(words, round)
	}
	if l.Times > 0 {
		words = append(words, strconv.Itoa(l.Times), "times")
	}
	return strings.Join(words, " ")
}

func (s *Script) writeCall(c spec.Call) []string {
	words := []string{s.Names.Of(c.At), s.Names.Fill(string(s.Stack.request(c.Verb).form), c.Peer, trace.Args(c.Args))}
	if c.When != nil {
		if words = append(words, "when it", c.When.Verb); c.When.Value != "" {
			words = append(words, text.Word(c.When.Value))
		}
	}
	return words
}

// verbs has the word by which each kind of line is known.
var verbs = [...]string{
	Request: "", Receive: "receives", Lose: "lose", Duplicate: "duplicate",
	Crash: "crashes", Recover: "recovers", Omit: "omits", Lie: "lies", Say: "says",
	Detect: "detects", Suspect: "suspects", Restore: "restores", Trust: "trusts",
	Draw: "draws", Idle: "idles", Timeout: "times", Wait: "wait", Partition: "partition", Heal: "heal",
	EndRound: "after", Loop: "loop", Settle: "settle", Repeat: "repeat", Expect: "expect",
}
