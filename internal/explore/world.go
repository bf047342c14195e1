package explore

import (
	"encoding/binary"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/trace"
)

// story is what one move adds to a history. All its events are of one process.
type story struct {
	number uint32 // from 1
	events []trace.Event
	codes  []uint32   // a number for each
	fault  trace.Kind // Crash or Omit, if that is all that it is
	images []*story
}

func (t *story) id() uint32 {
	if t == nil {
		return 0
	}
	return t.number
}

func (t *story) all() []trace.Event {
	if t == nil {
		return nil
	}
	return t.events
}

func (t *story) has(kind trace.Kind) bool {
	return slices.ContainsFunc(t.all(), func(e trace.Event) bool { return e.Kind == kind })
}

type stories struct {
	told   map[string]*story
	events map[fingerprint.Sum]uint32
	logs   pairs // a sequence of events, by the one before it and its last
	faults [][2]*story
}

func newStories() stories {
	return stories{told: map[string]*story{}, events: map[fingerprint.Sum]uint32{}}
}

func (s *Search) storyOf(events []trace.Event, fault trace.Kind) *story {
	if events == nil {
		return nil
	}
	t, key := &story{number: uint32(len(s.told) + 1), events: events, fault: fault}, []byte(nil)
	for _, e := range events {
		sum := s.printer.Value(e).Sum
		if s.events[sum] == 0 {
			s.events[sum] = uint32(len(s.events) + 1)
		}
		t.codes, key = append(t.codes, s.events[sum]), binary.AppendUvarint(key, uint64(s.events[sum]))
	}
	if s.told[string(key)] == nil {
		s.told[string(key)] = t
	}
	return s.told[string(key)]
}

// faultsOf gives the stories in which a process crashes or turns liar, and in which it begins to omit.
func (s *Search) faultsOf(at upon.ID) (both [2]*story) {
	for i, kind := range []trace.Kind{trace.Crash, trace.Omit} {
		e := trace.Event{Kind: kind, At: at}
		if kind == trace.Crash && s.Stack.Model.Lies { // and a liar may be as silent as the dead
			e.Name = trace.Lying
		}
		both[i] = s.storyOf([]trace.Event{e}, kind)
	}
	return both
}

func (s *Search) logAfter(log uint32, t *story) uint32 {
	for i := range t.all() {
		longer := s.logs.get(log, t.codes[i])
		if longer == 0 {
			longer = s.logs.put(log, t.codes[i], uint32(s.logs.count+1))
		}
		log = longer
	}
	return log
}

// monitor is what the properties know of a run. It stands for all the histories that they
// cannot tell apart, and has the first of them.
type monitor struct {
	before *monitor
	last   *story
	monitorKey
	images []*monitor
}

type monitorKey struct {
	logs    [MaxProcesses]uint32 // what each process has seen; or, if order counts, all in the first
	broken  bool                 // a safety property is
	missing bool                 // a liveness property is, if the run ends here
}

// world is all of a state that is in no cell.
type world struct {
	worldKey
	correct mask
	judged  bool // it matters whether a run can end here
}

type worldKey struct {
	*monitor
	health
	tainted mask // have been suspected by a class that must spare one
}

// health is who has failed.
type health struct{ down, omitting mask }

func (h health) after(fault *story) health {
	switch at := only(fault.events[0].At); fault.fault {
	case trace.Crash:
		h.down |= at
	case trace.Omit:
		h.omitting |= at
	}
	return h
}

func (s *Search) correct(h health) mask { return (only(upon.ID(s.N)) - 1) &^ h.down &^ h.omitting }

type worlds struct {
	table    []world  // from 1
	keys     []uint64 // for the hash of a state: by world, and then by renaming
	index    map[worldKey]uint32
	after    pairs // by world and story
	tainting pairs // by world and process
	monitors map[monitorKey]*monitor
	ordered  bool
	shown    bool
	events   []trace.Event // room for the history
	history  spec.History
	bytes    int
}

func (s *Search) newWorlds() worlds {
	return worlds{
		table: make([]world, 1), keys: make([]uint64, len(s.renaming)), index: map[worldKey]uint32{}, monitors: map[monitorKey]*monitor{},
		ordered: slices.ContainsFunc(s.Properties, func(p spec.Property) bool { return !p.Unordered }),
	}
}

func (s *Search) worldOf(key worldKey) uint32 {
	all := &s.worlds
	id, known := all.index[key]
	if known {
		return id
	}
	id = uint32(len(all.table))
	all.table = append(all.table, world{key, s.correct(key.health), key.missing || s.Stack.Repeats() || s.Ends})
	all.index[key], all.keys, all.bytes = id, append(all.keys, make([]uint64, len(s.renaming))...), all.bytes+200
	for r := range s.renaming {
		image := id
		if r > 0 {
			image = s.worldOf(s.worldImage(key, r))
		}
		all.keys[int(id)*len(s.renaming)+r] = mix(uint64(2*image+1) * golden)
	}
	return id
}

func (s *Search) learnAfter(id uint32, t *story) uint32 {
	key := s.worlds.table[id].worldKey
	key.monitor, key.health = s.extend(key.monitor, t), key.after(t)
	s.worlds.shown = s.worlds.shown || t.has(trace.Indicate)
	s.worlds.bytes += 36
	return s.worlds.after.put(id, t.number, s.worldOf(key))
}

func (s *Search) learnTaint(id uint32, suspect mask) uint32 {
	key := s.worlds.table[id].worldKey
	key.tainted |= suspect
	return s.worlds.tainting.put(id, uint32(suspect), s.worldOf(key))
}

// extend judges a history with one more story, or with nil the empty one. The verdict is part of
// what tells monitors apart, so it is right for this history even if their orders differ.
func (s *Search) extend(before *monitor, t *story) *monitor {
	m := monitor{before: before, last: t}
	if t != nil {
		at := t.events[0].At
		if m.logs = before.logs; s.worlds.ordered {
			at = 0
		}
		m.logs[at] = s.logAfter(m.logs[at], t)
	}
	h := s.historyAt(&m)
	for _, p := range s.Properties {
		if p.Judge(h) != nil {
			m.broken, m.missing = m.broken || !p.Liveness, m.missing || p.Liveness
		}
	}
	if s.spend(8 + 2*len(h.Events)); s.worlds.monitors[m.monitorKey] == nil {
		s.worlds.monitors[m.monitorKey], s.worlds.bytes = new(m), s.worlds.bytes+400
	}
	return s.worlds.monitors[m.monitorKey]
}

func (s *Search) historyAt(m *monitor) *spec.History {
	all := &s.worlds
	all.events = all.events[:0]
	for ; m != nil; m = m.before {
		for _, e := range slices.Backward(m.last.all()) {
			all.events = append(all.events, e)
		}
	}
	slices.Reverse(all.events)
	all.history.Read(trace.Trace{Names: s.names, Events: all.events, Tolerated: s.Stack.Model.Crashes.Of(s.N)})
	return &all.history
}
