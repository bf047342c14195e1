package explore

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// state is a cell for each process, and then a world.
type state []uint32

// move is one way from a state to the next: a stride, a fault, or time that passes.
type move struct {
	at     upon.ID
	stride *stride
	fault  *story
	wait   time.Duration
	lost   []*message // by the restart that ends the stride
}

// expander lists the successors of states, always in the same order. One that may not learn
// reads the tables and nothing else, so several can work at once; it gives up on a state for
// which they lack an entry.
type expander struct {
	*Search
	learns bool
	next   []uint32 // the successors, end to end
	moves  *[]move  // if set, gets the move to each
	breach move

	from  state
	notes notes
}

// notes are what a state calls for, besides going on.
type notes uint8

const (
	unknown  notes = 1 << iota // a table lacks an entry
	mayEnd                     // each process can come to rest
	cutShort                   // a move is beyond the bound on messages
	breaks                     // a move breaches the contract
)

// givesUp is for a table that lacks an entry. An expander that may not learn it notes that, and reports so.
func (x *expander) givesUp() bool {
	if !x.learns {
		x.notes |= unknown
	}
	return !x.learns
}

// expand appends to next where the moves lead that cost so many faults.
func (x *expander) expand(from state, faults int) notes {
	x.from, x.notes = from, 0
	if x.Stack.Inputs != nil && x.input(faults) {
		return x.notes
	}
	world, toRest := from[x.N], 0
	for at, id := range from[:x.N] {
		if id == crashed {
			continue
		}
		c := x.cells.table[id]
		if faults >= len(c.levels) {
			if x.givesUp() {
				return x.notes
			}
			x.levelOf(id, faults)
		}
		lv := &c.levels[faults]
		for i := range lv.strides {
			if t := &lv.strides[i]; t.effect.special {
				x.special(upon.ID(at), t)
			} else if x.affect(from, at, t.next, t.effect) && x.moves != nil {
				x.made(move{at: upon.ID(at), stride: t})
			}
		}
		if toRest += c.cheapest; lv.cut {
			x.notes |= cutShort
		}
	}
	if toRest <= faults && x.worlds.table[world].judged {
		x.notes |= mayEnd
	}
	if faults == 1 && x.Without&Crashes == 0 {
		x.failures()
	} else if faults == 0 && x.timed {
		x.tick()
	}
	return x.notes
}

// input makes the next request, where they all come first. It reports whether there was one.
func (x *expander) input(faults int) bool {
	at := slices.IndexFunc(x.from[:x.N], func(id uint32) bool { return id != crashed && x.cells.table[id].local.asks })
	if at >= 0 && faults == 1 && x.Stack.Model.Lies && x.Without&Crashes == 0 {
		x.failures()
	}
	if at < 0 || faults > 0 || len(x.cells.table[x.from[at]].levels) == 0 && x.givesUp() {
		return at >= 0
	}
	lv := x.levelOf(x.from[at], 0)
	for i := range lv.strides {
		if t := &lv.strides[i]; t.first.step != nil && t.first.step.input.kind == trace.Request {
			x.special(upon.ID(at), t)
		}
	}
	return true
}

// successor appends a copy of a state, to be changed.
func (x *expander) successor(of state) state {
	x.next = append(x.next, of...)
	return x.next[len(x.next)-len(of):]
}

// made notes the move to the latest successor.
func (x *expander) made(m move) {
	if x.moves != nil {
		*x.moves = append(*x.moves, m)
	}
}

// withdraw takes back the latest successor, which is beyond the bounds.
func (x *expander) withdraw() { x.next, x.notes = x.next[:len(x.next)-len(x.from)], x.notes|cutShort }

// affect appends a state after the effect of a step that leaves a process with a cell. It reports
// whether that is within the bounds.
func (x *expander) affect(from state, at int, cell uint32, e *effect) bool {
	next, with := x.successor(from), &x.cells.with
	next[at] = cell
	for i, sent := range e.posts {
		id := next[sent.to]
		if id == crashed {
			continue
		}
		fuller := with.get(id, sent.number)
		if fuller == 0 && !x.givesUp() {
			fuller = x.learnWith(id, e.sends[i])
		}
		if next[sent.to] = fuller; fuller == beyond {
			x.withdraw()
			return false
		}
	}
	if world := &next[len(next)-1]; e.story != nil {
		*world = x.worldAfter(*world, e.story)
	}
	return true
}

func (x *expander) worldAfter(world uint32, t *story) uint32 {
	id := x.worlds.after.get(world, t.number)
	if id == 0 && !x.givesUp() {
		id = x.learnAfter(world, t)
	}
	return id
}

// special makes a stride that depends on the others, or does more to them than send.
func (x *expander) special(at upon.ID, t *stride) {
	world, m := x.from[x.N], move{at: at, stride: t}
	if message, _ := x.soonest(); t.effect.timesOut && message == 0 {
		return // a message whose time is up comes first
	}
	if suspect := t.effect.taints; suspect != 0 {
		if x.worlds.table[world].restsOn(suspect) {
			return
		}
		if world = x.worlds.tainting.get(world, uint32(suspect)); world == 0 && !x.givesUp() {
			world = x.learnTaint(x.from[x.N], suspect)
		}
	}
	var room [MaxProcesses + 1]uint32
	from := append(room[:0], x.from...)
	switch from[at], from[x.N] = t.next, world; {
	case t.effect.breaks:
		x.notes, x.breach = x.notes|breaks, m
	case !t.effect.restarts:
		x.complete(from, x.N, m)
	case !x.givesUp():
		x.complete(from, 0, m)
	}
}

// restsOn reports whether one process is the last that weak accuracy could spare.
func (w *world) restsOn(one mask) bool { return w.correct&^w.tainted == one }

// complete makes a stride, after each loss of what its process has in flight to those from one rank on.
func (x *expander) complete(from state, to int, m move) {
	if to == x.N {
		if x.affect(from, int(m.at), from[m.at], m.stride.effect) {
			x.made(m)
		}
		return
	}
	whole, lost := from[to], m.lost
	for _, id := range x.losses(whole, m.at) {
		if from[to], m.lost = id, lost; id != whole {
			m.lost = slices.Concat(lost, missing(x.cells.table[whole].inbox, x.cells.table[id].inbox))
		}
		x.complete(from, to+1, m)
	}
	from[to] = whole
}

// missing gives what has been taken out of an inbox.
func missing(before, after []*message) (lost []*message) {
	for _, m := range before {
		if len(after) > 0 && after[0] == m {
			after = after[1:]
		} else {
			lost = append(lost, m)
		}
	}
	return lost
}

// failures has each process crash for good, or begin to omit, if the model lets it. A liar turns
// before anything has happened, since it can say all that it would have said while it was honest.
func (x *expander) failures() {
	model, w := &x.Stack.Model, x.worlds.table[x.from[x.N]]
	if model.Lies && slices.ContainsFunc(x.from[:x.N], func(id uint32) bool {
		return id != crashed && x.cells.table[id].local.origin.input.kind != trace.Start
	}) {
		return
	}
	room := x.N-bits.OnesCount16(uint16(w.correct)) < model.Crashes.Of(x.N)
	for at := range upon.ID(x.N) {
		if w.down.has(at) || w.correct.has(at) && !room || model.Immune.Has(at) || w.tainted != 0 && w.restsOn(only(at)) {
			continue
		}
		if x.possible&Crashes == 0 && !x.givesUp() {
			x.allows(Crashes)
		}
		if x.fail(at, x.faults[at][0], crashed); model.Omissions && w.correct.has(at) {
			x.fail(at, x.faults[at][1], x.from[at])
		}
	}
}

func (x *expander) fail(at upon.ID, fault *story, cell uint32) {
	next := x.successor(x.from)
	x.made(move{at: at, fault: fault})
	next[at], next[x.N] = cell, x.worldAfter(next[x.N], fault)
	for i, id := range next[:x.N] {
		if id != crashed {
			if next[i] = x.cells.failed.get(id, fault.number); next[i] == 0 && !x.givesUp() {
				next[i] = x.learnFailed(id, fault)
			}
		}
	}
}

// soonest is that of all the cells, in a synchronous model.
func (x *expander) soonest() (message, anything time.Duration) {
	message, anything = math.MaxInt64, math.MaxInt64
	for _, id := range x.from[:x.N] {
		if x.timed && id != crashed {
			m, a := x.cells.table[id].soonest()
			message, anything = min(message, m), min(anything, a)
		}
	}
	return message, anything
}

// tick moves all clocks to the next instant at which anything falls due. A message that would
// arrive in between can as well arrive then, ahead of the timers.
func (x *expander) tick() {
	_, wait := x.soonest()
	if wait == 0 || wait == math.MaxInt64 {
		return
	}
	next := x.successor(x.from)
	for at, id := range next[:x.N] {
		if id == crashed {
			continue
		}
		later, known := x.cells.passed[passage{id, wait}]
		if !known && !x.givesUp() {
			later = x.learnPassed(passage{id, wait})
		}
		if next[at] = later; later == beyond {
			x.withdraw()
			return
		}
	}
	x.made(move{at: x.worlds.table[x.from[x.N]].correct.first(), wait: wait})
}

// hash is the same for all the renamings of a state. Each cell and each world has a random key,
// so two different sums are equal with a chance of 2^-64.
func (s *Search) hash(of state) uint64 {
	size, least := len(s.renaming), uint64(math.MaxUint64)
	cells, world := of[:len(of)-1], int(of[len(of)-1])*size
	for r, sum := range s.worlds.keys[world : world+size] {
		keys := s.cells.keys[r:]
		for _, id := range cells {
			sum += keys[int(id)*size]
		}
		least = min(least, sum)
	}
	return max(mix(least), 1)
}
