package fingerprint

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/upon/upon"
)

// Process is one process, between two steps.
type Process struct {
	Host  *upon.Host
	Top   any // the module that its application uses, which need not be mounted
	Disk  map[string]any
	Clock time.Duration
}

// Timing is how much of time counts as state.
type Timing uint8

// Each timing has all of the one before.
const (
	Order     Timing = iota // in which the timers fall due
	Durations               // until they do, and their periods
	Clock
)

// Process reads a process.
func (p *Printer) Process(in Process, timing Timing) Reading {
	if timing == Clock {
		p.number(int(in.Clock))
	}
	p.add(in.Host)
	p.add(in.Top)
	timers := slices.SortedFunc(in.Host.Timers(), func(a, b upon.RunningTimer) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), a.Serial-b.Serial)
	})
	p.number(len(timers))
	for _, t := range timers {
		if p.add(t.Timer); timing >= Durations {
			p.number(int(t.Due - in.Clock))
			p.number(int(t.Delay))
		}
	}
	if len(in.Disk) > 0 {
		for _, key := range slices.Sorted(maps.Keys(in.Disk)) {
			p.number(len(key))
			p.out = append(p.out, key...)
			p.add(in.Disk[key])
		}
	}
	return p.finish()
}
