package sim

import (
	"time"

	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/trace"
)

// Calm says how a run settles. In the zero Calm, messages take no time and arrive
// oldest first.
type Calm struct {
	// Within gives each message a random delay up to this, drawn from Seed.
	Within time.Duration
	Seed   uint64
	// Progress counts what there has been to see. By default it counts the
	// indications of the top modules.
	Progress func() int
	// Enough, if set, is asked after a short lull whether the run may stop there.
	// That saves waiting for what is known to have happened already.
	Enough func() bool
}

// How long a run whose timers never stop must have shown nothing new, in periods of
// each timer. The long lull is cut to the fair one once it has cost lullBudget.
const (
	shortLull  = 8
	fairLull   = 32
	longLull   = 500
	lullBudget = 20_000
)

// Settle is [World.SettleWith] the zero Calm.
func (w *World) Settle() error { return w.SettleWith(Calm{}) }

// SettleWith stops all faults, makes the oracles truthful, and runs messages and
// timers in the order of time until the run has settled: nothing is enabled, or
// every timer that keeps running has fired many times with nothing new to see. It
// neither heals a partition nor recovers a process.
func (w *World) SettleWith(calm Calm) error {
	if w.err == nil && (calm.Within < 0 || calm.Within > never/longLull) {
		return refuse("Use a delay between zero and some hours.", "messages cannot take %v", calm.Within)
	}
	if bound := w.config.Model.MaxDelay; bound > 0 {
		calm.Within = min(calm.Within, bound)
	}
	start := trace.Event{Kind: trace.Settle}
	if w.post.reset(w, calm); calm.Within > 0 && w.config.Trace {
		start.Value = Calm{Within: calm.Within, Seed: calm.Seed}
	}
	w.move(start)
	lull := lull{world: w, calm: calm, until: w.now}
	for w.err == nil {
		if w.detectors.stale {
			w.announce()
			continue
		}
		p, alarm := w.nextAlarm(), 2*never
		if p != nil {
			alarm = p.alarm
		}
		switch m, arrival := w.post.due(w, alarm); {
		case m != nil:
			w.now = arrival
			w.receive(m, true)
		case p == nil:
			return w.finish("")
		case lull.over(p.alarm):
			return w.finish("timers go on, but bring nothing new")
		default:
			w.now = max(w.now, p.alarm)
			w.fire(p, true)
		}
		_ = w.follow(w.last.message) // the loop ends on any error
	}
	return w.err
}

func (w *World) announce() {
	w.detectors.stale = false
	for n := range w.owed() {
		if w.notify(n, true) != nil {
			return
		}
	}
}

func (w *World) finish(reason string) error {
	if w.move(trace.Event{Kind: trace.Settled, Auto: true, Name: reason}) {
		w.settled = w.moves
	}
	return w.Audit()
}

// Settled reports whether the run has nothing more to show: it has just settled,
// or no message, timer or notice is pending.
func (w *World) Settled() bool {
	if w.err != nil || w.settled == w.moves {
		return w.err == nil
	}
	for range w.network.from(0) {
		return false
	}
	for range w.owed() {
		return false
	}
	return w.nextAlarm() == nil
}

// Fair reports whether the model promises progress in the present state: the
// network is whole, and no more processes are faulty than it allows.
func (w *World) Fair() bool {
	return w.network.sides == nil && w.faulty() <= w.config.Model.Crashes.Of(w.config.N)
}

// ShortestTimer is the shortest delay that a timer has been seen to have, or zero.
func (w *World) ShortestTimer() time.Duration { return w.shortest }

// lull decides when a run has settled although its timers go on.
type lull struct {
	world *World
	calm  Calm

	progress int
	began    int                  // what the run had spent at the last progress
	kinds    map[uintptr]sighting // the timers seen since then, by their handlers
	until    time.Duration        // no need to look again before this time,
	grace    int                  // or before this many timeouts
}

type sighting struct{ at, period time.Duration }

// over is asked before each timeout, but looks at all the timers only now and then.
func (l *lull) over(next time.Duration) bool {
	if l.grace--; l.grace >= 0 && next <= l.until {
		return false
	}
	if progress := l.count(); progress != l.progress || l.kinds == nil {
		l.progress, l.began, l.kinds = progress, l.world.Spent(), map[uintptr]sighting{}
	}
	if l.calm.Enough != nil {
		if l.awaits(shortLull, false) {
			return false
		}
		if l.calm.Enough() {
			return true
		}
		l.calm.Enough = nil
	}
	if l.world.Spent()-l.began < lullBudget {
		return !l.awaits(longLull, true)
	}
	return !l.awaits(fairLull, false)
}

func (l *lull) count() int {
	if l.calm.Progress != nil {
		return l.calm.Progress()
	}
	count := 0
	for i := range l.world.processes {
		count += l.world.processes[i].host.Progress()
	}
	return count
}

// awaits reports whether some timer falls due within so many periods of when its
// kind was first seen. If the period may grow, a timer that backs off is followed.
func (l *lull) awaits(periods time.Duration, mayGrow bool) bool {
	w := l.world
	l.until, l.grace = -1, 64
	for i := range w.processes {
		p := &w.processes[i]
		if p.alarm == never {
			continue
		}
		for t := range p.host.Timers() {
			l.grace += 2
			if t.Due >= never {
				continue
			}
			kind, period := source.Code(t.Handler), max(t.Delay, l.calm.Within)
			seen, ok := l.kinds[kind]
			if !ok || seen.at == w.now && seen.period < period {
				seen = sighting{w.now, period}
				l.kinds[kind] = seen
			}
			if !mayGrow {
				period = seen.period
			}
			if due := t.Due - p.skew; (due-seen.at)/periods <= period {
				l.until = max(l.until, due)
			}
		}
	}
	return l.until >= 0
}
