// Package explore searches every run of a stack, within bounds, with no help from its code.
//
// A process is a function of its inputs. So each step from each local state is computed once,
// by replaying that one process (solo.go), and looked up ever after (local.go). A process with
// the messages that wait for it is a cell (cell.go). A global state is a cell for each process,
// and one number for all the rest (world.go).
//
// Three reductions keep the states few, and none loses a verdict:
//
//   - A step that nobody else can notice is put off until its process next does something that
//     they can, and is then made only if it matters to that (stride.go).
//   - A message that does nothing is dropped. That it never will is a guess, which is verified;
//     if it was wrong, the search starts again, wiser (verify.go).
//   - States that differ only by a renaming of interchangeable processes count as one (symmetry.go).
//
// The search goes by depth: first all runs with no fault, then all with one, and so on. A state
// is visited once, at the least depth that reaches it (search.go). Liveness is judged where a run
// can end (ending.go) or go round for ever (loop.go). Whatever looks wrong is played again in a
// whole system (replay.go), and only that run counts.
//
// A model in lock step has a search of its own, on the same local steps (census.go).
package explore

import (
	"errors"
	"runtime"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// MaxProcesses is the size of the largest system.
const MaxProcesses = 16

// Job is one run on the caller's stage, which it opens with start.
type Job = func(stage *scenario.Stage, start func(sim.Config)) error

// Config is one search: of one workload, among one number of processes.
type Config struct {
	Stack      *scenario.Stack
	Properties []spec.Property
	N          int
	Calls      []spec.Call
	// Without are the kinds of fault that are left out.
	Without Faults
	// Symmetric are groups of processes, each interchangeable within itself.
	Symmetric []upon.Group

	// Run does a job, and gives its stage. All of the stack's code runs in it. If the job is
	// solo, which is for one process, it may give nil for one that is known never to return.
	Run func(job Job, solo bool) (*scenario.Stage, error)
	// Judge is shown each run that has been played again because it may go wrong, and
	// reports whether it has. The search then ends with [ErrFound]. A run that was cut has
	// gone on beyond the bounds, and need not have an end.
	Judge func(stage *scenario.Stage, cut bool) bool
	// Poll is called now and then, at the same points in each run. Its error ends the search.
	Poll func() error

	// The rest is for comparing one search with another. Eager puts off no step.
	Eager bool
	// Wary audits the library's own modules as it does all others.
	Wary bool
	// Ends has it note each run that ends with no timer running, and not only those that matter.
	Ends bool
}

// Faults is a set of kinds of fault. Each one that happens takes a run one depth down.
type Faults uint8

// The kinds of fault.
const (
	Crashes  Faults = 1 << iota // and omissions
	Timeouts                    // where time is asynchronous
	Mistakes                    // of an oracle
	Restarts
	Duplicates
	Losses // between correct processes; for safety, a message that is late is as good as lost
	Lies   // each message that a liar makes up; to turn liar counts as a crash
)

// Bounds say which runs to search.
type Bounds struct {
	Depth int // the most faults
	Sends int // the most messages that a process sends; in a synchronous model, timeouts count too
}

// Reach says what a search has covered.
type Reach struct {
	Bounds
	Faults Faults // the kinds that could happen at all
	Cut    bool   // the bound on messages has ended some run
	Spent  bool   // more faults would add nothing
	Whole  bool   // wider bounds would add nothing
	Coins  bool   // some step had too many random results to try them all
	Timers bool   // some timer runs
	Clocks bool   // it matters when a step happens, and only some instants are tried
	Maps   bool   // a process may have ranged over a Go map
	Shown  bool   // some application gets an indication
	// Hidden, if not empty, says why some local states are told apart by their histories.
	Hidden string
	// Refuted says that this was found out the hard way, so that no earlier Reach without it holds.
	Refuted bool
}

// Search is a search under way. It is not safe for concurrent use.
type Search struct {
	Config
	locals
	frontier
	cells  cells
	worlds worlds
	// Lies are the messages that a liar may send, once Usual has learnt them.
	Lies     []any
	renaming [][]upon.ID // each of those that are allowed, the identity first

	names              trace.Names
	fifo, lossy, timed bool
	circling           bool // messages may go round for ever with no fault
	endless            bool // a run that was cut has gone on until its budget
	possible           Faults
	bounds             Bounds
	work, polled       int
	err                error
}

// The errors that end a search, besides those of Poll.
var (
	ErrFound      = errors.New("a run has gone wrong")
	ErrAsymmetric = errors.New("the processes that are called interchangeable are not")
	errWiser      = errors.New("a guess was wrong")
)

// Unrepeatable is the error for a stack whose processes are no functions of their inputs.
type Unrepeatable struct {
	Step    string   // in words; empty if no one step is to blame
	Modules []string // those that may be at fault
}

func (u *Unrepeatable) Error() string { return "the same inputs gave two different runs" }

// New prepares a search.
func New(c Config) *Search {
	model := c.Stack.Model
	s := &Search{
		Config: c, names: trace.Numbered(c.N), renaming: renamings(c.N, c.Symmetric),
		fifo: model.Links == sim.FIFOLinks, lossy: model.Links == sim.FairLossLinks, timed: model.MaxDelay > 0,
	}
	if s.cores, s.stale, s.depth = runtime.GOMAXPROCS(0), true, -1; s.timed {
		s.timing = fingerprint.Durations
	}
	return s
}

// Cover searches the runs within bounds, which are no narrower than the last. If it is the last
// call, the states need not be kept. After an error, the search is of no more use.
func (s *Search) Cover(b Bounds, last bool) (Reach, error) {
	if s.depth < 0 || b.Sends != s.bounds.Sends && s.cells.cut {
		s.err = errWiser
	}
	for s.bounds = b; errors.Is(s.err, errWiser) || s.err == nil && s.depth < b.Depth; {
		if s.err != nil {
			s.restart()
		}
		s.deepen(!last || s.depth+1 < b.Depth)
		s.verify()
	}
	// It takes one depth more to see that nothing else can go wrong after the last crash.
	bounded := s.possible == 0 && b.Depth > 0 || s.possible == Crashes && b.Depth > s.mostCrashes()
	return Reach{
		Bounds: b, Faults: s.possible, Cut: s.cells.cut, Spent: bounded, Whole: bounded && !s.cells.cut,
		Coins: s.someCoins, Timers: s.someTimers, Clocks: s.timing == fingerprint.Clock || s.timing > fingerprint.Order && s.someTimers,
		Shown: s.worlds.shown, Maps: s.someMaps, Refuted: s.distrusted, Hidden: s.hidden,
	}, s.err
}

// mostCrashes counts omissions too.
func (s *Search) mostCrashes() int {
	most := s.Stack.Model.Crashes.Of(s.N)
	if s.Stack.Model.Omissions {
		most *= 2
	}
	return most
}

// States is how many have been visited.
func (s *Search) States() int { return s.visited.count }

// Work is what the search has cost so far, in units of about what one state does.
func (s *Search) Work() int { return s.work }

// Bytes is about how much memory the search holds.
func (s *Search) Bytes() int {
	return 2*(s.bytes+s.cells.bytes+s.worlds.bytes) + s.footprint() // the tables make garbage
}

// spend counts work, and reports whether the search is to go on.
func (s *Search) spend(work int) bool {
	const between = 4096
	if s.work += work; s.err == nil && s.work-s.polled >= between {
		s.polled, s.err = s.work, s.Poll()
	}
	return s.err == nil
}

func (s *Search) stop(err error) {
	if s.err == nil {
		s.err = err
	}
}

// allows reports whether a kind of fault is searched, having found that it could happen.
func (s *Search) allows(kind Faults) bool {
	s.possible |= kind &^ s.Without
	return s.Without&kind == 0
}

// lazy reports whether quiet steps are put off. A deadline forbids that, and in a run that goes
// round for ever they would pile up.
func (s *Search) lazy() bool { return !s.Eager && !s.exact() }

// exact reports whether a run may go on for ever with no fault, so that each state must be one of it.
func (s *Search) exact() bool { return s.timed || s.circling }
