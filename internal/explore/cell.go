package explore

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/trace"
)

// cell is a process with the messages that wait for it, and with who has failed.
type cell struct {
	levels   []level // by the number of faults, as far as they are known
	cheapest int     // the first of them that has a rest

	local *local
	inbox []*message // by number; or on FIFO links by sender, and then oldest first
	health
	edges [2][]edge // those that are free, and those that are faults
	known [2]bool
	cut   bool // it has a step that is beyond the bound on messages
}

// The cells that stand for something else.
const (
	crashed = 0
	beyond  = math.MaxUint32 // the bound on messages
)

// cells are made anew for each start of the search, since they rest on its guesses and bounds.
type cells struct {
	table []*cell
	keys  []uint64 // for the hash of a state: by cell, and then by renaming
	index map[string]uint32

	with   pairs // by cell and message: the cell with that one more
	failed pairs // by cell and the story of a fault
	passed map[passage]uint32

	needless map[result]bool // room for Search.needed

	cut      bool
	cutSteps []*step
	bytes    int
}

type passage struct {
	cell uint32
	wait time.Duration
}

func (s *Search) newCells() cells {
	return cells{
		table: []*cell{nil}, keys: make([]uint64, len(s.renaming)),
		index: map[string]uint32{}, passed: map[passage]uint32{}, needless: map[result]bool{},
	}
}

// cellOf guesses that a message which does nothing now never will, and drops it.
func (s *Search) cellOf(l *local, inbox []*message, h health) uint32 {
	var room [32]*message
	kept := room[:0]
	for _, m := range inbox {
		if !s.drops(l, m) {
			kept = append(kept, m)
		}
	}
	return s.intern(l, kept, h)
}

func (s *Search) drops(l *local, m *message) bool {
	// In a run that goes round they would pile up, and to a process that reads a common clock they are time.
	if s.circling || s.timed && s.timing == fingerprint.Clock {
		return false
	}
	st := s.stepOf(l, m.receipt)
	if st == nil || st.kept || !st.idle() {
		return false
	}
	if !st.dropped {
		st.dropped = true
		for _, image := range s.mirror(st) {
			image.dropped = !image.kept
		}
	}
	return true
}

func (s *Search) intern(l *local, inbox []*message, h health) uint32 {
	all := &s.cells
	key := binary.AppendUvarint(make([]byte, 0, 64), uint64(l.number))
	key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(h.down)), uint64(h.omitting))
	for _, m := range inbox {
		key = binary.AppendUvarint(key, uint64(m.number))
	}
	id, known := all.index[string(key)]
	if known {
		return id
	}
	id = uint32(len(all.table))
	c := &cell{local: l, inbox: append([]*message(nil), inbox...), health: h, cheapest: math.MaxInt16}
	all.table, all.index[string(key)] = append(all.table, c), id
	all.keys, all.bytes = append(all.keys, make([]uint64, len(s.renaming))...), all.bytes+220+10*len(inbox)+10*len(s.renaming)
	s.spend(3)
	for r := range s.renaming {
		image := id
		if r > 0 && s.err == nil {
			image = s.cellImage(c, r)
		}
		all.keys[int(id)*len(s.renaming)+r] = mix(uint64(2*image) * golden)
	}
	return id
}

// order is that of an inbox, in which a new message goes after its equals.
func (s *Search) order(a, b *message) int {
	if s.fifo {
		return cmp.Compare(a.from, b.from)
	}
	return cmp.Compare(a.number, b.number)
}

// learnWith gives a cell with one more message.
func (s *Search) learnWith(id uint32, m *message) uint32 {
	c, next := s.cells.table[id], id
	switch {
	case s.drops(c.local, m):
	case len(c.inbox) >= s.N*s.bounds.Sends: // from a process that sends, and stays as it was
		next, s.cells.cut = beyond, true
	default:
		var room [32]*message
		at := len(c.inbox)
		for at > 0 && s.order(c.inbox[at-1], m) > 0 {
			at--
		}
		next = s.intern(c.local, slices.Insert(append(room[:0], c.inbox...), at, m), c.health)
	}
	s.cells.bytes += 36
	return s.cells.with.put(id, m.number, next)
}

// learnFailed gives a cell after a process has crashed or begun to omit.
func (s *Search) learnFailed(id uint32, fault *story) uint32 {
	c := s.cells.table[id]
	s.cells.bytes += 36
	return s.cells.failed.put(id, fault.number, s.intern(c.local, c.inbox, c.after(fault)))
}

// soonest is how long it is until a message's time is up, and until that or a timeout.
func (c *cell) soonest() (message, anything time.Duration) {
	message = math.MaxInt64
	for _, m := range c.inbox {
		message = min(message, m.left)
	}
	if c.local.alarm >= 0 {
		return message, min(message, c.local.alarm)
	}
	return message, message
}

// learnPassed gives a cell after some time, in a synchronous model.
func (s *Search) learnPassed(p passage) uint32 {
	c := s.cells.table[p.cell]
	l := c.local
	if l.alarm >= 0 || s.timing == fingerprint.Clock {
		st := s.stepOf(l, s.inputOf(input{kind: trace.Idle, wait: p.wait}))
		if st == nil { // the search has ended
			return beyond
		}
		s.take(st)
		l = st.to
	}
	var inbox []*message
	for _, m := range c.inbox {
		inbox = append(inbox, s.aged(m, m.left-p.wait))
	}
	slices.SortStableFunc(inbox, s.order)
	s.cells.passed[p] = s.intern(l, inbox, c.health)
	s.cells.bytes += 64
	return s.cells.passed[p]
}

// within reports whether a step keeps to the bound on messages.
func (s *Search) within(c *cell, st *step) bool {
	if st.effect.breaks || st.from.sent+s.weight(st) <= s.bounds.Sends {
		return true
	}
	c.cut, s.cells.cut, s.cells.cutSteps = true, true, append(s.cells.cutSteps, st)
	return false
}

// losses gives each cell that one can become when a sender crashes and recovers, on links that
// lose nothing else: itself first.
func (s *Search) losses(id uint32, sender upon.ID) []uint32 {
	all := []uint32{id}
	for i := 0; i < len(all) && id != crashed && s.spend(1); i++ {
		c := s.cells.table[all[i]]
		for k, m := range c.inbox {
			if last := k+1 == len(c.inbox) || c.inbox[k+1].from != sender; m.from == sender && (last || !s.fifo) {
				if fewer := s.intern(c.local, slices.Concat(c.inbox[:k], c.inbox[k+1:]), c.health); !slices.Contains(all, fewer) {
					all = append(all, fewer)
				}
			}
		}
	}
	return all
}
