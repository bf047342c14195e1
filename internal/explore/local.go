package explore

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// input is what a process can be given. A Request without a call is its next one, and a Recover crashes it first.
type input struct {
	kind     trace.Kind
	silenced bool // a silent crash follows, and a recovery
	blank    bool // a recovery loses the stable storage
	peer     upon.ID
	message  *message
	wait     time.Duration // of an Idle
	call     *spec.Call
	heard    *heard // in the round before a Round
}

func (in *input) restarts() bool { return in.silenced || in.kind == trace.Recover }

// message is one value on one link.
type message struct {
	number   uint32
	from, to upon.ID
	value    any
	sum      fingerprint.Sum
	receipt  uint32 // the number of the input that it is

	// In a synchronous model, one that has been in flight for a while is another.
	fresh *message
	left  time.Duration

	images []*message // by renaming
}

// local is a state of one process.
type local struct {
	at     upon.ID
	number uint32
	origin *step   // the first that led here; nil before the process starts
	taken  []*step // those that the search has made

	sent    int    // the fewest messages that the process can have sent on its way here
	log     uint32 // what its application has seen
	pending []spec.Call
	asks    bool          // it can make the first of them
	alarm   time.Duration // until its next timer falls due; negative if there is none
	view    view
	maps    bool // it has a Go map of several entries

	images []*local
}

type view struct {
	classes             sim.Class
	detected, suspected mask
	leader              int8 // negative for none
	running, halted     bool // in lock step
	round               int32
}

// step is one result of one input.
type step struct {
	from, to *local // to is nil if the step breaches the contract
	input    *input
	draws    []int
	late     bool  // the clock first moves on to the next timer
	other    *step // the next result of the same input

	sends  []*message // in the order of sending
	effect *effect

	taken, audited bool
	// For a receipt that does nothing: whether the message has been dropped, or must not be.
	dropped, kept bool
}

// effect is all that the rest of the system can tell of a step.
type effect struct {
	posts   []post // the sends, as the search reads them for each move
	story   *story // nil if the application sees nothing
	special bool   // it is not always possible, or has more to it than those two
	effectKind
	number uint32
	sends  []*message // in an order that says no more than the links do
}

type post struct{ to, number uint32 }

type effectKind struct {
	breaks, restarts, timesOut bool
	taints                     mask // one whom a detector that must spare somebody can no longer spare
}

func (e *effect) quiet() bool { return e.sends == nil && e.story == nil && !e.special }

// call gives the request that a step makes.
func (st *step) call() spec.Call {
	if st.input.call != nil {
		return *st.input.call
	}
	return st.from.pending[0]
}

func (st *step) idle() bool { return st.to == st.from && st.other == nil && st.effect.quiet() }

// locals is the tables of all processes. They outlast a new start of the search, unless stale.
type locals struct {
	tables
	stale bool

	// What has been learnt of the stack.
	timing     fingerprint.Timing
	distrusted bool // states that look the same have not been so
	foreign    bool // it has code that is not the library's
	hidden     string
	someCoins  bool
	someTimers bool
	someMaps   bool
}

type tables struct {
	printer   fingerprint.Printer
	states    map[localKey]*local
	all       []*local
	inputs    map[input]uint32
	given     []*input // by number
	steps     []*step  // the first result of each input, from 1
	stepAt    pairs    // by local and input
	messages  map[messageKey]*message
	effects   map[string]*effect
	repeated  map[likeness]int
	audits    int
	recovered [][]spec.Call // what each application asks for after a recovery
	bytes     int
	lastRead  struct {
		value any
		fingerprint.Reading
	}
	stories
}

type localKey struct {
	at, pending int
	ticking     bool
	log         uint32
	view        view
	sum         fingerprint.Sum
}

type messageKey struct {
	from, to upon.ID
	sum      fingerprint.Sum
	left     time.Duration
}

func newTables() tables {
	return tables{
		states: map[localKey]*local{}, inputs: map[input]uint32{}, steps: []*step{nil}, messages: map[messageKey]*message{},
		effects: map[string]*effect{}, repeated: map[likeness]int{}, stories: newStories(),
	}
}

func (s *Search) inputOf(in input) uint32 {
	number, known := s.inputs[in]
	if !known {
		number = uint32(len(s.given))
		s.inputs[in], s.given = number, append(s.given, new(in))
	}
	return number
}

func (s *Search) messageOf(from, to upon.ID, body any) *message {
	if s.lastRead.value == nil || !value.Identical(body, s.lastRead.value) { // a loop of sends is read once
		s.lastRead.value, s.lastRead.Reading = body, s.printer.Value(body) // the trace has it as a receiver gets it
	}
	seen := s.lastRead
	key := messageKey{from, to, seen.Sum, s.Stack.Model.MaxDelay}
	m := s.messages[key]
	if m == nil {
		m = &message{number: uint32(len(s.messages)), from: from, to: to, value: body, sum: key.sum, left: key.left}
		m.fresh, m.receipt = m, s.inputOf(input{kind: trace.Receive, peer: from, message: m})
		s.messages[key] = m
		s.bytes += 400 + 2*seen.Size
	}
	return m
}

// aged gives a message with so much time left.
func (s *Search) aged(m *message, left time.Duration) *message {
	key := messageKey{m.from, m.to, m.sum, left}
	if s.messages[key] == nil {
		older := *m
		older.number, older.left = uint32(len(s.messages)), left
		s.messages[key] = &older
	}
	return s.messages[key]
}

func (s *Search) effectOf(sends []*message, story *story, kind effectKind) *effect {
	sends = slices.Clone(sends)
	slices.SortStableFunc(sends, func(a, b *message) int {
		if a.to != b.to || s.fifo {
			return cmp.Compare(a.to, b.to)
		}
		return cmp.Compare(a.number, b.number)
	})
	key := make([]byte, 0, 64)
	for _, flag := range [...]bool{kind.breaks, kind.restarts, kind.timesOut} {
		if key = append(key, 0); flag {
			key[len(key)-1] = 1
		}
	}
	key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(kind.taints)), uint64(story.id()))
	for _, m := range sends {
		key = binary.AppendUvarint(key, uint64(m.number))
	}
	e := s.effects[string(key)]
	if e == nil {
		e = &effect{nil, story, kind != effectKind{}, kind, uint32(len(s.effects)), sends}
		for _, m := range sends {
			e.posts = append(e.posts, post{uint32(m.to), m.number})
		}
		s.effects[string(key)] = e
	}
	return e
}

// stepOf gives the first result of an input, or nil once the search has ended. There is one for
// each way that the coins can fall and, where it matters, for a clock that has and has not moved.
func (s *Search) stepOf(l *local, number uint32) *step {
	if at := s.stepAt.get(l.number, number); at != 0 {
		return s.steps[at]
	}
	results, clocked := s.throw(step{from: l, input: s.given[number]}, nil)
	if in := s.given[number]; clocked && !s.timed && l.alarm > 0 && in.kind != trace.Timeout && in.kind != trace.Recover {
		results, _ = s.throw(step{from: l, input: in, late: true}, results)
	}
	if s.err != nil {
		return nil
	}
	for i, st := range results[1:] {
		results[i].other = st
	}
	s.stepAt.put(l.number, number, uint32(len(s.steps)))
	s.steps = append(s.steps, results[0])
	s.bytes += 40 + 140*len(results)
	return results[0]
}

// throw adds the results of a step under each way that its coins can fall, the shortest first.
func (s *Search) throw(model step, results []*step) (_ []*step, clocked bool) {
	const mostThrows, mostFaces = 256, 16
	for throws, queue := 0, [][]int{nil}; len(queue) > 0 && s.err == nil; throws, queue = throws+1, queue[1:] {
		if throws == mostThrows {
			s.someCoins = true
			break
		}
		st := new(model)
		st.draws = queue[0]
		o := s.compute(st)
		if clocked = clocked || o.clocked; !slices.ContainsFunc(results, func(r *step) bool { return r.to == st.to && r.effect == st.effect }) {
			results = append(results, st)
		}
		for i := len(queue[0]); i < len(o.faces) && len(queue) <= mostThrows; i++ {
			tried := min(o.faces[i], mostFaces)
			if o.faces[i] > sim.ManyFaces {
				tried = 0
			}
			s.someCoins = s.someCoins || tried < o.faces[i]
			for k := range tried {
				if face := spread(k, tried, o.faces[i]); face != st.draws[i] {
					queue = append(queue, append(slices.Clone(st.draws[:i]), face))
				}
			}
		}
	}
	return results, clocked
}

// spread gives the k-th of some faces of a die, evenly apart from its first to its last.
func spread(k, some, faces int) int {
	if k == some-1 {
		return faces - 1
	}
	return k * ((faces - 1) / (some - 1))
}

// compute fills in where a step leads, and with what effect.
func (s *Search) compute(st *step) outcome {
	o := s.observe(st)
	if st.draws, st.sends, st.effect = o.draws, o.sends, o.effect; s.err != nil || o.effect.breaks {
		return o
	}
	pending := s.pendingAfter(st)
	key := localKey{int(st.from.at), len(pending), o.alarm >= 0, s.logAfter(st.from.log, o.effect.story), o.view, o.Sum}
	byHistory := s.distrusted || o.Hidden != ""
	if st.to = s.states[key]; st.to == nil || byHistory {
		st.to = s.newLocal(local{at: st.from.at, origin: st, sent: st.from.sent + s.weight(st), log: key.log, pending: pending, asks: o.asks, alarm: o.alarm, view: o.view, maps: o.Maps})
		if s.hidden = cmp.Or(s.hidden, o.Hidden); !byHistory {
			s.states[key] = st.to
		}
	}
	return o
}

func (s *Search) pendingAfter(st *step) []spec.Call {
	switch {
	case st.input.restarts() && s.Stack.Recovered != nil:
		return s.recovered[st.from.at]
	case st.input.kind == trace.Request && st.input.call == nil:
		return st.from.pending[1:]
	default:
		return st.from.pending
	}
}

func (s *Search) newLocal(l local) *local {
	l.number, s.someTimers = uint32(len(s.all)), s.someTimers || l.alarm >= 0
	s.all = append(s.all, &l)
	s.bytes += 280
	return &l
}

// weight is what a step counts for, against the bound on messages.
func (s *Search) weight(st *step) int {
	if s.timed && st.input.kind == trace.Timeout {
		return len(st.sends) + 1
	}
	return len(st.sends)
}

// take notes that a step is part of some run.
func (s *Search) take(st *step) {
	if !st.taken && st.to != nil {
		st.taken, st.from.taken = true, append(st.from.taken, st)
		st.to.sent = min(st.to.sent, st.from.sent+s.weight(st))
		for _, image := range s.mirror(st) {
			s.take(image)
		}
	}
}
