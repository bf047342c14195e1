package check

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// job is one run: it starts the stage, and then makes its moves.
type job = func(stage *scenario.Stage, start opener) error

type opener = func(sim.Config)

// runner runs jobs on one stage, in a goroutine that a watchdog can abandon. Nothing
// else can get away from a handler that loops or blocks without calling upon.
type runner struct {
	stack    *scenario.Stack
	settings *settings
	stage    scenario.Stage
	start    opener
	stopAt   int64 // the step of a job that is not to run; zero for none

	// The watchdog reads these.
	steps     atomic.Int64 // in all jobs
	current   atomic.Pointer[attempt]
	abandoned atomic.Bool
}

type attempt struct {
	job      job
	schedule int
	before   int64 // steps
}

func newRunner(stack *scenario.Stack, s *settings) *runner {
	r := &runner{stack: stack, settings: s}
	gate := func() bool {
		if r.abandoned.Load() {
			runtime.Goexit()
		}
		return r.steps.Add(1) != r.stopAt
	}
	r.start = func(c sim.Config) {
		c.Gate = gate
		_ = r.stage.Open(stack, c) // the stage keeps the error
	}
	return r
}

// run does a job. The stage is good until the next.
func (r *runner) run(schedule int, j job) (*scenario.Stage, error) {
	r.current.Store(&attempt{j, schedule, r.steps.Load()})
	return &r.stage, j(&r.stage, r.start)
}

// hang is a step that never ended.
type hang struct {
	*attempt
	step   int64 // of that job, from 1
	breach upon.Breach
}

// supervise runs work to its end, or until one step has been stuck for too long. It
// counts ticks rather than reading a clock, so that a pause of the whole program, by
// a debugger or a laptop's lid, does not count.
func (r *runner) supervise(work func()) *hang {
	const ticks, slow = 50, 2000 // in a timeout; steps in a tick
	ended, id := make(chan *upon.Breach, 1), make(chan []byte, 1)
	var panicked any
	go func() {
		id <- goroutineHeader()
		breach := &upon.Breach{
			Kind: upon.Misuse, What: "ended its goroutine, as t.Fatal and runtime.Goexit do",
			Remedy: "A handler must return. To stop on something unexpected, panic.",
		}
		defer func() {
			if p := recover(); p != nil { // from a specification: a host catches those of a module
				panicked = fmt.Sprintf("%v\n\n%s", p, debug.Stack())
			} else if breach != nil {
				breach.Where = source.Callers()
			}
			ended <- breach
		}()
		work()
		breach = nil
	}()
	header, ticker := <-id, time.NewTicker(max(r.settings.timeout/ticks, time.Millisecond))
	defer ticker.Stop()
	for last, still := int64(0), 0; ; still++ {
		select {
		case breach := <-ended:
			if panicked != nil {
				panic(panicked)
			}
			return r.abandon(breach)
		case <-ticker.C:
		}
		steps := r.steps.Load()
		if steps != last {
			still = 0
		}
		if steps-last < slow {
			if breach := r.inspect(header, still >= ticks); breach != nil && r.steps.Load() == steps {
				return r.abandon(breach)
			}
		}
		last = steps
	}
}

// inspect looks at the stack of a goroutine that is making little progress, or none.
func (r *runner) inspect(header []byte, stuck bool) *upon.Breach {
	stack := stackOf(header)
	where, inStep := source.Blame(stack)
	breach := &upon.Breach{
		Kind: upon.Endless, Where: where,
		What: fmt.Sprintf("has a handler that had not returned after %v", r.settings.timeout),
		Remedy: "A handler must return, and nothing arrives while it runs: it cannot loop, sleep or block " +
			"until something happens. To wait, use When or After.",
	}
	switch {
	case inStep && stuck:
		return breach
	case inStep && stack[0].Function == "time.Sleep" && r.stopAt == 0:
		breach.Kind, breach.What = upon.Misuse, "sleeps in a handler, where no simulated time passes"
		return breach
	default:
		return nil
	}
}

func (r *runner) abandon(breach *upon.Breach) *hang {
	if breach == nil {
		return nil
	}
	r.abandoned.Store(true)
	current := r.current.Load()
	return &hang{current, r.steps.Load() - current.before, *breach}
}

// diagnose runs the job of a hang again, up to the step that it must not enter. The
// run is not shrunk, since every try could leave another goroutine spinning.
func (r *runner) diagnose(h *hang) *Counterexample {
	again := newRunner(r.stack, r.settings)
	again.stopAt = h.step
	c := &Counterexample{Breach: &h.breach, Schedule: h.schedule}
	if again.supervise(func() { _, _ = again.run(h.schedule, h.job) }) == nil {
		c.Model, c.Trace = again.stage.Config().Model, again.stage.Trace()
		h.breach.Process = c.Trace.Events[len(c.Trace.Events)-1].At
		c.encore = encore{stack: r.stack, settings: r.settings, job: h.job, stopAt: h.step}
		c.Scenario = scenario.Record(again.stage.Stack(), c.Trace, again.stage.Seed(), false).String()
	}
	return c
}

// goroutineHeader gives the start of this goroutine's entry in a dump: "goroutine 7 ".
func goroutineHeader() []byte {
	dump := make([]byte, 64)
	dump = dump[:runtime.Stack(dump, false)]
	return append([]byte("\n"), dump[:bytes.IndexByte(dump, '[')]...)
}

var framePattern = regexp.MustCompile(`(?m)^(.+)\([^()]*\)\n\t(.+):(\d+)`)

// stackOf gives the stack of another goroutine, which only a dump of all can show.
func stackOf(header []byte) []source.Frame {
	var dump []byte
	for size := 64 << 10; len(dump) == cap(dump); size *= 4 {
		dump = make([]byte, size)
		dump = dump[:runtime.Stack(dump, true)]
	}
	dump = slices.Concat([]byte("\n"), dump)
	_, dump, _ = bytes.Cut(dump, header)
	dump, _, _ = bytes.Cut(dump, []byte("\n\n"))
	var stack []source.Frame
	for _, m := range framePattern.FindAllSubmatch(dump, -1) {
		line, _ := strconv.Atoi(string(m[3])) // the pattern allows only digits
		stack = append(stack, source.Frame{Function: string(m[1]), File: string(m[2]), Line: line})
	}
	return stack
}
