package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// MaxProcesses is the size of the largest system.
const MaxProcesses = 100_000

// Config describes a run. Model and N are enough.
type Config struct {
	Model Model
	N     int
	// Names are those of the processes; by default P1, P2, …
	Names trace.Names
	// Roles are what [Role] answers.
	Roles map[string]upon.Group
	// Seed fixes the results of [upon.Process.Choose].
	Seed uint64
	// Trace records the run. Layers adds the indications between modules, and who sent each message.
	Trace, Layers bool
	// Stepped, if set, is called after each step of a process, with its number in the trace.
	Stepped func(step int, at upon.ID)
	// OwnCopiesAtOnce has a process receive what it sends itself before any other move.
	OwnCopiesAtOnce bool
	// Vigilant looks for a changed message after every step, which finds who changed
	// it. Otherwise a message is examined when it is received, and by [World.Audit].
	Vigilant bool
	// Trusting never looks: a message is passed as it is, for code that is known not to change one.
	Trusting bool
	// Budget is the most moves and messages, counted together; by default 100 million.
	Budget int
	// StepLimit is that of [upon.HostConfig].
	StepLimit int
	// Gate, if set, is asked before each step runs. If it says no, the run is over.
	Gate func() bool
	// Forced are the first random choices of each process. One out of range is the last there is.
	Forced [][]int
	// Solo, if set, is the only process that runs: see [World.Feed].
	Solo *upon.ID
	// Top, if set, gives what the application of a process holds of its stack.
	Top func(at upon.ID) any
}

// ErrBudget ends a run that has used up its budget, or that its gate has stopped.
var ErrBudget = errors.New("the run has used up its budget")

// Refusal is the error for a move that the model forbids, or that makes no sense
// at this point. The run can go on.
type Refusal struct{ Cause, Mend string }

func (r *Refusal) Error() string { return r.Cause + ". " + r.Mend }

func refuse(mend, cause string, args ...any) error {
	return &Refusal{Cause: fmt.Sprintf(cause, args...), Mend: mend}
}

// World is one run. A move fails with a [*Refusal], with a [*upon.Breach] or with
// [ErrBudget]; after either of the last two, every move fails in the same way.
// A World is not safe for concurrent use, and must not be copied.
type World struct {
	config    Config
	build     func(*upon.Process, upon.Network)
	processes []process
	network   network
	detectors detectors
	watcher   watcher
	alarms    agenda // when each process's next timer falls due
	courier   courier
	post      post
	kinds     kinds
	inboxes   [][]int // room for the end of a round
	events    []trace.Event
	progress
}

// progress is the part of a World that each run starts from nothing.
type progress struct {
	now      time.Duration
	shortest time.Duration // of the delays that timers were seen to have
	longest  time.Duration
	lull     int // see trace.Trace
	down     upon.Group
	omitting upon.Group
	liars    upon.Group // are down too
	told     bool       // a stack has asked how many faults to bear
	round    int        // in lock step, the latest to have begun
	midRound bool

	draws   int
	moves   int
	last    lastStep
	settled int // the move at which the run last settled
	loop    *loop
	err     error
}

// lastStep is what the latest step did.
type lastStep struct {
	at                 upon.ID
	move               int
	event              int // index of its cause
	message            int // number of its first message, if it sent any
	indicated, reacted bool
}

// Start begins a run, in which build makes the stack of each process. It may be
// called again, which reuses the memory of the last run, its trace included.
func (w *World) Start(c Config, build func(*upon.Process, upon.Network)) error {
	if w.err = c.validate(); w.err != nil {
		return w.err
	}
	c.Budget = cmp.Or(c.Budget, 100_000_000)
	c.Trace = c.Trace || c.Layers
	c.OwnCopiesAtOnce = c.OwnCopiesAtOnce && !c.Model.LockStep
	if c.Names == nil {
		c.Names = trace.Numbered(c.N)
	}
	w.config, w.build, w.progress = c, build, progress{settled: -1}
	w.processes = append(w.processes[:0], make([]process, c.N)...)
	w.network = network{flight: w.network.flight[:0], base: 1}
	w.detectors = detectors{leader: nobody}
	w.watcher.latest, w.watcher.watched, w.watcher.admitted = nil, w.watcher.watched[:0], 0
	w.alarms, w.events = w.alarms[:0], w.events[:0]
	for i := range w.processes {
		p := &w.processes[i]
		p.world, p.id, p.alarm = w, upon.ID(i), never
		if i < len(c.Forced) {
			p.forced = slices.Clip(c.Forced[i])
		}
	}
	for i := range w.processes {
		if c.Solo == nil || *c.Solo == upon.ID(i) {
			w.boot(&w.processes[i], trace.Start, "")
		}
	}
	return w.follow(1)
}

func (c *Config) validate() error {
	switch {
	case c.N < 1 || c.N > MaxProcesses:
		return fmt.Errorf("a system has 1 to %d processes, not %d", MaxProcesses, c.N)
	case c.Names != nil && len(c.Names) != c.N:
		return fmt.Errorf("there are %d names for %d processes", len(c.Names), c.N)
	}
	return c.Model.Validate()
}

func (w *World) boot(p *process, kind trace.Kind, how string) {
	c := upon.HostConfig{Self: p.id, N: w.config.N, Runtime: p, StepLimit: w.config.StepLimit, Overreach: w.config.Model.Overreach}
	c.Strict, c.Past = w.config.Trace && !w.config.Trusting, upon.HasRun
	if kind == trace.Start {
		c.Past = upon.NeverRan
	}
	if w.config.Layers {
		c.Observer = p
	}
	if w.config.Model.HalfQuorums {
		c.Quorum = func(n int) int { return (n + 1) / 2 }
	}
	p.host, p.view = upon.NewHost(c), view{leader: nobody}
	if w.begin(trace.Event{Kind: kind, At: p.id, Name: how}) {
		w.end(p, p.host.Do(func() { w.build(p.host.Process(), p.host.Network()) }))
	}
	if p.alarm != never {
		for t := range p.host.Timers() {
			w.longest = max(w.longest, t.Delay)
		}
	}
}

// Request has the application of a process make a request, as one step. The trace
// words it by its form, as [trace.Names.Fill] does.
func (w *World) Request(at upon.ID, form string, peer upon.ID, args trace.Args, do func()) error {
	if err := w.needUp(at); err != nil {
		return err
	}
	if w.round > 0 {
		return refuse("Move it up.", "in lock step a request comes before round 1")
	}
	e := trace.Event{Kind: trace.Request, At: at, Peer: peer, Name: form}
	if w.config.Trace {
		e.Value = args
	}
	return w.step(e, do)
}

// Indicate records, during a step, that the application got an indication. It
// gives the process whose step it is.
func (w *World) Indicate(form string, peer upon.ID, value any) upon.ID {
	w.last.indicated = true
	w.effect(trace.Indicate, w.last.at, peer, w.round, form, value)
	return w.last.at
}

// React records, during a step, that the application answers with a request.
func (w *World) React(form string, peer upon.ID, args trace.Args) {
	w.last.reacted = true
	w.effect(trace.React, w.last.at, peer, 0, form, args)
}

// step runs do at a process, with all that must follow at once.
func (w *World) step(cause trace.Event, do func()) error {
	if p := &w.processes[cause.At]; w.begin(cause) {
		w.end(p, p.host.Do(do))
	}
	return w.follow(w.last.message)
}

// move counts and records a cause, unless the run is over.
func (w *World) move(cause trace.Event) bool {
	if !w.count() {
		return false
	}
	if w.config.Trace {
		cause.Step, cause.Time = w.moves, w.now
		w.events = append(w.events, cause)
	}
	return true
}

func (w *World) count() bool {
	if w.err == nil && w.Spent() >= w.config.Budget {
		w.err = ErrBudget
	}
	if w.err == nil {
		w.moves++
	}
	return w.err == nil
}

// begin opens a step, and reports whether it is to run.
func (w *World) begin(cause trace.Event) bool { return w.move(cause) && w.enter(cause.At) }

// enter opens the step of the cause that has just been recorded.
func (w *World) enter(at upon.ID) bool {
	l := &w.last
	l.at, l.move, l.event, l.message, l.indicated, l.reacted = at, w.moves, len(w.events)-1, w.network.next(), false, false
	if w.config.Gate != nil && !w.config.Gate() {
		w.err = ErrBudget
	}
	return w.err == nil
}

func (w *World) end(p *process, err error) {
	if w.config.Layers {
		p.handling = ""
	}
	if w.config.Stepped != nil {
		w.config.Stepped(w.moves, p.id)
	}
	if err != nil {
		w.err = err
		return
	}
	w.watcher.latest = nil
	if _, ok := p.host.NextTimer(); ok || p.alarm != never {
		w.setAlarm(p)
	}
	if w.config.Vigilant {
		w.suspectOfChange(p.id)
	}
}

// record adds an event to the trace. It fills it in place, which for sends and
// receipts is much quicker than to pass one.
func (w *World) record(kind trace.Kind, at, peer upon.ID, message int, name string, value any) *trace.Event {
	w.events = slices.Grow(w.events, 1)[:len(w.events)+1]
	e := &w.events[len(w.events)-1]
	e.Kind, e.Auto, e.At, e.Peer, e.Step, e.Message, e.Time = kind, false, at, peer, w.moves, message, w.now
	e.Name, e.Value = name, value
	return e
}

func (w *World) effect(kind trace.Kind, at, peer upon.ID, message int, name string, value any) {
	if w.config.Trace {
		w.record(kind, at, peer, message, name, value)
	}
}

// need refuses any move of a run that is over, and IDs out of range.
func (w *World) need(ids ...upon.ID) error {
	if w.err != nil {
		return w.err
	}
	for _, id := range ids {
		if id < 0 || int(id) >= w.config.N {
			return refuse("IDs run from 0 to n-1.", "there is no process ID(%d) among %d", int(id), w.config.N)
		}
	}
	return nil
}

func (w *World) needUp(at upon.ID, others ...upon.ID) error {
	if err := cmp.Or(w.need(at), w.need(others...)); err != nil {
		return err
	}
	if w.liars.Has(at) {
		return refuse(`A liar runs no program: move this up, or write what it "says".`, "%s has turned liar", w.name(at))
	}
	if w.down.Has(at) {
		return refuse("A crashed process takes no step: move this before the crash.", "%s has crashed", w.name(at))
	}
	return nil
}

func (w *World) name(id upon.ID) string { return w.config.Names.Of(id) }

// Err is what ended the run, if anything has.
func (w *World) Err() error { return w.err }

// Config is what the run was started with, defaults filled in.
func (w *World) Config() Config { return w.config }

// Trace is the run so far, if it is being recorded. It shares the World's memory.
func (w *World) Trace() trace.Trace {
	return trace.Trace{
		Names: w.config.Names, Events: w.events, Lull: w.lull, Slowing: w.longest > 64*w.shortest,
		Tolerated: w.config.Model.Crashes.Of(w.config.N),
	}
}

// Spent is how much of the budget is gone.
func (w *World) Spent() int { return w.moves + w.Sent() }

// Modules gives the stack of a process from the bottom up. Those of a crashed
// process are as it left them.
func (w *World) Modules(at upon.ID) []*upon.Module { return w.processes[at].host.Modules() }
