package upon

import (
	"container/heap"
	"fmt"
	"math"
	"time"
)

// Timer runs a handler later, as a step of its own. It dies with its process,
// and with its scope.
type Timer struct {
	module *Module
	do     func()
	delay  time.Duration `state:"-"`
	repeat bool
	due    time.Duration `state:"-"`
	serial int           `state:"-"` // orders timers that fall due together
	index  int           `state:"-"` // in the heap; -1 when stopped
}

// After is the pseudocode's "starttimer(d)", with do as its "upon ⟨Timeout⟩".
func (m *Module) After(d time.Duration, do func()) *Timer {
	t := &Timer{module: m, do: do, index: -1}
	t.Reset(d)
	return t
}

// Every runs do once a period, the first time one period from now.
func (m *Module) Every(period time.Duration, do func()) *Timer {
	t := &Timer{module: m, do: do, index: -1, repeat: true}
	t.Reset(period)
	return t
}

// Stop cancels the timer: its handler does not run again unless it is Reset.
// Stopping a nil, stopped or expired timer does nothing.
func (t *Timer) Stop() {
	if t != nil && t.index >= 0 {
		heap.Remove(&t.module.process.timers, t.index)
		if s := t.module.scope; s != nil {
			delete(s.timers, t)
		}
	}
}

// Reset starts the timer anew, to fall due d from now. For a timer made by
// Every, d is the new period.
func (t *Timer) Reset(d time.Duration) {
	p := t.module.process
	if t.repeat && d <= 0 {
		p.misuse(fmt.Sprintf("set a timer to repeat every %v", d), "Give Every a period above zero.")
	}
	p.spend()
	t.Stop()
	if t.module.closed() {
		return
	}
	now := p.runtime.Now()
	t.delay = max(d, 0)
	t.due = now + min(t.delay, math.MaxInt64-now) // a back-off may double for ever
	p.timers.started++
	t.serial = p.timers.started
	heap.Push(&p.timers, t)
	if s := t.module.scope; s != nil {
		if s.timers == nil {
			s.timers = map[*Timer]struct{}{}
		}
		s.timers[t] = struct{}{}
	}
}

func (t *Timer) fire() {
	if t.repeat {
		t.Reset(t.delay)
	} else {
		t.Stop()
	}
	if observer := t.module.process.step.observer; observer != nil {
		observer.Handling(t.module)
	}
	t.do()
}

// timerHeap holds the running timers of a process, the next to fall due first.
type timerHeap struct {
	running []*Timer
	started int
}

func (h *timerHeap) Len() int { return len(h.running) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := h.running[i], h.running[j]
	return a.due < b.due || a.due == b.due && a.serial < b.serial
}

func (h *timerHeap) Swap(i, j int) {
	r := h.running
	r[i], r[j] = r[j], r[i]
	r[i].index, r[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(h.running)
	h.running = append(h.running, t)
}

func (h *timerHeap) Pop() any {
	last := len(h.running) - 1
	t := h.running[last]
	h.running[last], h.running = nil, h.running[:last]
	t.index = -1
	return t
}
