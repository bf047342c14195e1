package upon

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/upon/upon/internal/source"
)

// Runtime is what the world does for one process. With [Host] it is the whole
// seam between the algorithms and whatever runs them. A method may refuse what
// it is given by panicking with a [*Breach].
type Runtime interface {
	// Send takes a message, to let it leave once the step has ended.
	Send(to ID, m any)
	// Now reads the process's clock, which starts at zero or above.
	Now() time.Duration
	// Choose draws from 0 … n-1.
	Choose(n int) int
	// Store saves what value points to, as it is now. The pointer is the runtime's to keep.
	Store(key string, value any)
	// Load copies what was stored into what value points to, if anything was.
	Load(key string, value any) bool
	// Erase forgets a key.
	Erase(key string)
	// Keys gives those that have a prefix, in any order.
	Keys(prefix string) []string
}

// Fallible is a [Runtime] in which a bound on delays may turn out to be wrong.
type Fallible interface {
	// AssumeSynchrony serves [Process.AssumeSynchrony], and Condemn [Module.Condemn].
	AssumeSynchrony()
	Condemn(q ID)
}

// Observer is told what goes on within a step.
type Observer interface {
	// Indicated is called for each indication of each module, just before it is handled.
	Indicated(m *Module, name string, from ID, value any)
	// Handling is called before a module's handler, guard or timer runs.
	Handling(m *Module)
}

// HostConfig describes the process that a [Host] runs.
type HostConfig struct {
	Self     ID
	N        int
	Runtime  Runtime
	Observer Observer // may be nil
	// StepLimit is how many messages, indications, guards, timers and stores make a
	// step count as endless. Zero means DefaultStepLimit.
	StepLimit int
	// Quorum, if set, stands in for ⌊n/2⌋+1 in [Process.Majority].
	Quorum func(n int) int
	// Overreach has [Process.Tolerate] accept any number of faults.
	Overreach bool
	// These are what [Process.Past] and [Process.Diskless] give.
	Past     Past
	Diskless bool
	// Strict is for a runtime that passes values as they are. It refuses those that a real one could not decode: see [Register].
	Strict bool
}

// DefaultStepLimit is the limit on a step when [HostConfig] gives none.
const DefaultStepLimit = 10_000_000

// Host is one process, as its runtime sees it. Do, Receive and Timeout each run
// one step. An error from them is a [*Breach], after which the process takes no
// more steps. A Host is not safe for concurrent use.
type Host struct{ p Process }

// step is what is known of the step under way.
type step struct {
	running  bool
	left     int // of limit
	limit    int
	observer Observer

	// What went round most says what kind of endless step this is.
	indicated int
	outlet    *outlet
	guarded   int
	guard     guard
}

// NewHost makes a process with no modules. Build its stack in a first call of Do.
func NewHost(c HostConfig) *Host {
	h := &Host{Process{self: c.Self, n: c.N, quorum: c.Quorum, overreach: c.Overreach, past: c.Past, diskless: c.Diskless, runtime: c.Runtime, strict: c.Strict}}
	p := &h.p
	if p.quorum == nil {
		p.quorum = majority
	}
	p.step = step{limit: c.StepLimit, observer: c.Observer}
	if c.StepLimit == 0 {
		p.step.limit = DefaultStepLimit
	}
	p.net.module = Module{process: p, name: "the network"}
	p.net.deliveries.outlet = outlet{module: &p.net.module, strict: true}
	p.last = &p.net.module
	p.modules, p.ready = p.room[:0:4], p.room[4:4]
	p.types = p.typeRoom[:0]
	return h
}

// Process is what the stack is built on.
func (h *Host) Process() *Process { return &h.p }

// Network is the bottom of the stack.
func (h *Host) Network() Network { return &h.p.net }

// Do runs an outside request as one step.
func (h *Host) Do(request func()) (err error) {
	if err := h.p.begin(); err != nil {
		return err
	}
	defer h.p.end(&err)
	request()
	h.p.runGuards()
	h.p.drain()
	h.p.demandScoped()
	return nil
}

// Receive hands the process a message from the network, as one step.
func (h *Host) Receive(from ID, m any) (err error) {
	if err := h.p.begin(); err != nil {
		return err
	}
	defer h.p.end(&err)
	types := len(h.p.types)
	h.p.dispatch(&h.p.net.deliveries.outlet, from, m)
	if h.p.drain(); h.p.strict { // only now, since a message that nobody handles has a better diagnosis
		h.p.demand("got a message", m, types)
		h.p.demandScoped()
	}
	return nil
}

// Timeout fires the next timer as one step. The runtime first brings its clock
// to the time that NextTimer gave, which must have reported a timer.
func (h *Host) Timeout() error { return h.Do(h.p.timers.running[0].fire) }

// RunningTimer describes a timer that is yet to fire.
type RunningTimer struct {
	Timer   *Timer // to tell it from others, not to be used
	Serial  int    // orders those that fall due together
	Module  *Module
	Handler func()        // to tell timers apart, not to be called
	Delay   time.Duration // that it was set to
	Due     time.Duration // on the process's clock
}

func (t *Timer) describe() RunningTimer {
	return RunningTimer{t, t.serial, t.module, t.do, t.delay, t.due}
}

// NextTimer gives the timer that falls due first, if any is running.
func (h *Host) NextTimer() (RunningTimer, bool) {
	if len(h.p.timers.running) == 0 {
		return RunningTimer{}, false
	}
	return h.p.timers.running[0].describe(), true
}

// Timers gives every running timer.
func (h *Host) Timers() iter.Seq[RunningTimer] {
	return func(yield func(RunningTimer) bool) {
		for _, t := range h.p.timers.running {
			if !yield(t.describe()) {
				return
			}
		}
	}
}

// ReadsClock reports whether a module has ever called [Process.Now].
func (h *Host) ReadsClock() bool { return h.p.timely }

// Modules gives the mounted modules from the bottom up, with those of open scopes.
func (h *Host) Modules() []*Module { return withScoped(nil, h.p.modules) }

func withScoped(all, modules []*Module) []*Module {
	for _, m := range modules {
		all = append(all, m)
		if m.scopes != nil {
			for _, key := range slices.Sorted(maps.Keys(m.scopes.open)) {
				all = withScoped(all, m.scopes.open[key].modules)
			}
		}
	}
	return all
}

// Progress counts the indications of the topmost module that has any: it
// grows when the process has something new to show.
func (h *Host) Progress() int {
	for _, m := range slices.Backward(h.p.modules) {
		if m.indicates {
			return m.triggered
		}
	}
	return 0
}

func (p *Process) begin() error {
	if p.breach != nil {
		return p.breach
	}
	if p.step.running {
		p.misuse("started a step inside another", "Within a handler, make a request by calling it.")
	}
	p.step.running, p.step.left, p.step.indicated, p.step.guarded = true, p.step.limit, 0, 0
	return nil
}

// end closes the step, and turns whatever stopped it into a breach.
func (p *Process) end(err *error) {
	p.step.running, p.step.left = false, 0
	if r := recover(); r != nil && p.breach == nil {
		b, ok := r.(*Breach)
		if !ok {
			b = panicked(r)
		}
		if b.Where == nil && b.Kind == Misuse {
			b.Where = source.Users()
		} else if b.Where == nil && b.Kind != Endless {
			b.Where = source.Callers()
		}
		b.Process = p.self
		p.breach = b
	}
	if p.breach != nil {
		*err = p.breach
	}
}

// spend counts one effect against the limit of the step.
func (p *Process) spend() {
	if p.step.left--; p.step.left < 0 {
		p.overspent()
	}
}
