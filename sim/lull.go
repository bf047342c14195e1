package sim

import (
	"fmt"
	"sort"
	"time"

	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/trace"
)

// Patience is how long a run whose timers never stop goes on with nothing new to see.
//
// The usual lull is 500 periods of each timer, or 20,000 moves and messages if that
// comes first. If something is then missing, each timer gets at least 32 periods.
// Where time is asynchronous that is made quick: the clocks leap ahead, further and
// further, so that slow timers and long deadlines expire too.
type Patience uint8

// The degrees of patience.
const (
	// Thorough is Usual, but while something is missing it waits for half the budget.
	Thorough Patience = iota
	// Usual waits for the usual lull.
	Usual
	// Hasty is Thorough, but stops as soon as it finds nothing missing. Any run is hasty
	// once it has spent half its budget.
	Hasty
)

// The lengths of lulls: in periods of a timer, in moves and messages, and in leaps.
const (
	shortLull    = 8
	fairLull     = 32
	longLull     = 500
	lullBudget   = 20_000
	leapsInARow  = 48
	mostLeaps    = 4 * leapsInARow
	chasingLeaps = 1000
)

// lull decides when a run has settled although its timers go on.
type lull struct {
	world *World
	calm  Calm
	start time.Duration

	progress int
	began    int                  // what the run had spent at the last progress
	since    time.Duration        // and its time
	event    int                  // and the length of its trace
	kinds    map[uintptr]sighting // the timers seen since then, by their handlers
	missing  *bool                // once it has been asked in this lull

	until time.Duration // no need to look again before this time,
	grace int           // or before this many timeouts
	asked time.Duration // how far into the calm a hasty lull last asked

	leaps, leapsDue  int
	leapt            bool // since there was last anything new
	chasedFrom       int  // the first leap that chases the slowest timer, from 1
	nextLeap, chased time.Duration
}

type sighting struct{ at, period time.Duration }

// beat is the pace of the run's fastest round of messages.
func (l *lull) beat() time.Duration { return max(l.world.shortest, l.calm.Within, 1) }

// over is asked before each timeout, but looks at all the timers only now and then.
func (l *lull) over(next time.Duration) bool {
	w := l.world
	hasty := l.calm.Patience == Hasty || 2*w.Spent() > w.config.Budget
	if hasty && l.calm.Missing != nil && next-l.start-l.asked > max(shortLull*l.beat(), l.asked/32) {
		// It looks at a short stretch only, since a right detector's mistakes may thin out slowly.
		l.asked = next - l.start
		w.lull = sort.Search(len(w.events), func(i int) bool { return w.events[i].Time > next-shortLull/2*l.beat() })
		if !l.calm.Missing() {
			return true
		}
	}
	if l.grace--; l.grace >= 0 && next <= l.until || l.leaps < l.leapsDue {
		return false
	}
	if progress := l.count(); progress != l.progress || l.kinds == nil {
		l.progress, l.leapt = progress, false
		l.restart()
	}
	quiet := w.Spent() - l.began
	w.lull = (l.event + len(w.events)) / 2
	switch {
	case quiet < lullBudget && l.awaits(longLull, true):
		return false
	case l.calm.Missing == nil:
		return !l.awaits(fairLull, false)
	case !l.stillMissing():
		return true
	case w.config.Model.MaxDelay == 0 && !l.leapt && l.leaps < mostLeaps:
		l.leapsDue, l.leapt = l.leaps+leapsInARow, true
		return false
	case w.config.Model.MaxDelay == 0 && l.chasedFrom == 0:
		l.chasedFrom, l.leapsDue = l.leaps+1, l.leaps+chasingLeaps
		return false
	case l.calm.Patience != Usual && 2*w.Spent() < w.config.Budget && l.awaits(time.Duration(w.config.Budget), true):
		return false
	default:
		return w.config.Model.MaxDelay == 0 || !l.awaits(fairLull, false)
	}
}

func (l *lull) restart() {
	l.began, l.since, l.kinds, l.missing = l.world.Spent(), l.world.now, map[uintptr]sighting{}, nil
	l.event = len(l.world.events)
}

func (l *lull) stillMissing() bool {
	if l.missing == nil {
		l.missing = new(l.calm.Missing())
	}
	return *l.missing
}

// leap moves every clock ahead if a leap is due, twice as far as the last time, up
// to a day. A beat passes between two leaps, and an ordinary lull follows the last.
// The last series chases the slowest timer instead, for a process that backs off and
// needs hundreds of tries, as one does that must outbid a rival a ballot at a time.
func (l *lull) leap() bool {
	w := l.world
	if 4*w.Spent() > 3*w.config.Budget { // what is left is for the last lull
		l.leapsDue = l.leaps
	}
	if l.leaps == l.leapsDue || w.now < l.nextLeap {
		return false
	}
	const day = 24 * time.Hour
	length := min(l.beat(), day)
	for range l.leaps % leapsInARow {
		length = min(2*length, day)
	}
	if l.chasedFrom > 0 && l.leapsDue-l.chasedFrom == chasingLeaps-1 {
		length = min(l.farthest(), day)
		if l.chased += length; length < shortLull*l.beat() || l.chased > 100*day || 2*w.Spent() > w.config.Budget {
			l.leapsDue = l.leaps
			return false
		}
	}
	w.move(trace.Event{Kind: trace.Leap, Auto: true, Value: length})
	for i := range w.processes {
		if p := &w.processes[i]; !w.down.Has(p.id) {
			p.skew += length
			w.setAlarm(p)
		}
	}
	l.leaps, l.nextLeap, l.grace = l.leaps+1, w.now+l.beat(), 0
	l.restart()
	return true
}

// farthest is how long the slowest timer has to run.
func (l *lull) farthest() (wait time.Duration) {
	for i := range l.world.processes {
		if p := &l.world.processes[i]; p.alarm != never {
			for t := range p.host.Timers() {
				if t.Due < never {
					wait = max(wait, t.Due-p.Now())
				}
			}
		}
	}
	return wait
}

// reason tells a reader how long the run was waited for.
func (l *lull) reason() string {
	if l.leaps >= leapsInARow {
		return "timers go on, but bring nothing new even when the clocks leap days ahead"
	}
	return fmt.Sprintf("timers go on, but have brought nothing new for %v", l.world.now-max(l.since, l.start))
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
			if due := max(t.Due-p.skew, w.now); (due-seen.at)/periods <= period {
				l.until = max(l.until, due)
			}
		}
	}
	return l.until >= 0
}
