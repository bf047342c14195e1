package check

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/sim"
)

// The defaults of an exhaustive search, and the most that it can be asked for.
const (
	DefaultExplored   = 3 // processes; the smallest system has one
	DefaultEffort     = 8_000_000
	DefaultStates     = 100_000_000
	DefaultExecutions = 100_000_000
	DefaultMemory     = 1 << 30

	MaxExplored = explore.MaxProcesses
	MaxDepth    = 100
	MaxSends    = 10_000
	MaxStates   = 2_000_000_000
)

// limits are the settings that only an exhaustive search heeds.
type limits struct {
	depth, sends *int
	rounds       *int
	executions   uint64
	without      Faults
	calls        []spec.Call
	symmetric    []upon.Group

	effort, states int
	memory         int64
	context        context.Context
}

func defaultLimits() limits {
	return limits{executions: DefaultExecutions, effort: DefaultEffort, states: DefaultStates, memory: DefaultMemory, context: context.Background()}
}

// Depth has an exhaustive search cover the runs with up to so many faults, and no more. By default
// it must cover as many as the model allows crashes, and one at least; it then goes on by [Effort].
func Depth(faults int) Option { return func(s *settings) { s.depth = &faults } }

// Effort sets the work up to which an exhaustive search goes deeper than it must. It is a count,
// in units of about what one state costs, and the default takes a few seconds.
func Effort(work int) Option { return func(s *settings) { s.effort = work } }

// Sends bounds the messages that a process sends in an exhaustive search, and with them rounds
// and ballots. By default it is at least two to each process, and grows by [Effort].
func Sends(messages int) Option { return func(s *settings) { s.sends = &messages } }

// Without leaves some kinds of fault out of an exhaustive search.
func Without(kinds Faults) Option { return func(s *settings) { s.without |= kinds } }

// Requests gives an exhaustive search one workload in the place of the specification's, for the
// largest size only. Each process makes its own requests in order.
func Requests(calls ...spec.Call) Option {
	return func(s *settings) { s.calls = append([]spec.Call{}, calls...) }
}

// Symmetric says that some processes are interchangeable, so that an exhaustive search need not
// tell them apart. It is for the largest size only. The search checks that they are, and gives
// an error if not. It may be given for several groups.
func Symmetric(g upon.Group) Option {
	return func(s *settings) { s.symmetric = append(s.symmetric, g) }
}

// Rounds has a search in lock step put faults only in the first so many rounds. By default they
// fall in every round until the processes halt.
func Rounds(rounds int) Option { return func(s *settings) { s.rounds = &rounds } }

// Executions sets the size above which a search in lock step is refused, unless it is done in a moment.
func Executions(most uint64) Option { return func(s *settings) { s.executions = most } }

// States sets the number of states at which an exhaustive search gives up.
func States(n int) Option { return func(s *settings) { s.states = n } }

// Memory sets about how many bytes an exhaustive search may hold before it gives up. It counts
// them itself, so that it stops at the same point on every machine.
func Memory(bytes int64) Option { return func(s *settings) { s.memory = bytes } }

// Context has an exhaustive search give up when ctx is done.
func Context(ctx context.Context) Option { return func(s *settings) { s.context = ctx } }

func (s *settings) validateLimits(model sim.Model) error {
	ways, named := 1, upon.Group{}
	for _, g := range s.symmetric {
		k := 0
		for id := range g.All() {
			if k++; int(id) >= s.most || !named.Add(id) {
				return fmt.Errorf("%v is called interchangeable twice, or is not among %d processes", id, s.most)
			}
			if ways *= k; ways > explore.MaxRenamings {
				return fmt.Errorf("interchangeable processes may be ordered in at most %d ways, which is five of them", explore.MaxRenamings)
			}
		}
	}
	if s.calls != nil || s.symmetric != nil {
		s.least = s.most
	}
	switch {
	case model.Drift > 0:
		return errors.New("a search moves each clock by itself, and so cannot keep to a bound on drift. Use a random check")
	case model.LockStep && (s.depth != nil || s.sends != nil || s.without != 0 || s.symmetric != nil):
		return errors.New("a search in lock step covers every execution, and takes no depth, sends, symmetry or faults to leave out. Bound its faults or its rounds")
	case !model.LockStep && s.rounds != nil:
		return errors.New("only a search in lock step has a bound on rounds. Bound the messages that a process sends")
	case s.rounds != nil && (*s.rounds < 1 || *s.rounds > sim.MaxRound):
		return fmt.Errorf("the rounds of a search run from 1 to %d, and are %d", sim.MaxRound, *s.rounds)
	case s.most > MaxExplored && !model.LockStep:
		return fmt.Errorf("exhaustive search takes at most %d processes, not %d", MaxExplored, s.most)
	case s.depth != nil && (*s.depth < 0 || *s.depth > MaxDepth):
		return fmt.Errorf("the depth of a search runs from 0 to %d faults, and is %d", MaxDepth, *s.depth)
	case s.sends != nil && (*s.sends < 1 || *s.sends > MaxSends):
		return fmt.Errorf("the bound on the messages of a process runs from 1 to %d, and is %d", MaxSends, *s.sends)
	case s.states < 1 || s.states > MaxStates:
		return fmt.Errorf("the limit on states runs from 1 to %d, and is %d", MaxStates, s.states)
	case s.memory < 1:
		return errors.New("the limit on memory must be above zero")
	case s.effort < 0 || s.effort > math.MaxInt/8:
		return fmt.Errorf("the effort runs from 0 to %d, and is %d", math.MaxInt/8, s.effort)
	}
	return nil
}
