package link

import (
	"slices"
	"time"

	"github.com/upon/upon"
)

// Windowed is the perfect FIFO link that one would use: a sliding window with selective
// acknowledgements, after TCP and QUIC.
//
// [Acked] pays a timer and an acknowledgement for each message, guesses its timeout, floods
// a slow peer, and takes the first message of a restarted one for a duplicate. Here only a
// window of messages is in flight, and the receiver reports all that it has, once for each
// burst. Every transmission has a number of its own, so a report that echoes one says which
// earlier ones are lost, with no wait, and how long a round trip takes. A timer is left for
// when no report comes: it sends one message, ever more rarely.
//
// Each start of a process draws a number, its life. Messages go in a stream from one life to
// one life, so numbering starts afresh with either, and no life takes what was meant for another.
//
//	Implements  FIFO links (PL1 to PL3, FIFO)
//	Uses        fair-loss links
//	Model       asynchronous, any number of crashes; a process may restart, and then
//	            misses what was transmitted before its sender knew
//	Cost        2 messages to open a stream; then 1 for each message, and a report for each burst
//	Memory      what is not yet acknowledged; at a receiver, a window for each life of each sender
//
// Why it works:
//
//   - PL1: until a message is known to have arrived it has a transmission in tries, and the timer
//     runs. It repeats one after another until a report comes, which settles it and all before it.
//     That takes FL1 for transmissions that differ in their numbers, as a real wire gives.
//   - PL2, FIFO: the hold-back queue of a stream lets each number through once, and in order.
//   - PL3: it delivers only what the link below delivers (FL3).
type Windowed struct {
	p       *upon.Process
	module  *upon.Module
	fl      upon.Network
	deliver *upon.Deliveries

	life     int
	window   int
	out      []outStream // by receiver
	in       map[streamID]*inStream
	owed     []streamID // a report
	reporter *upon.Timer
}

type outStream struct {
	id, life int            // of the stream; of its receiver, or 0 until that has answered
	base     int            // the number of the first in unacked
	unacked  queue[any]     // those in the window, and then those that wait for it
	flying   int            // how many of them have been sent
	tries    queue[attempt] // one for each that is not known to have arrived, oldest first
	last     int            // the number of the latest transmission
	trip     roundTrip
	timer    *upon.Timer
	running  bool
}

type attempt struct {
	try, seq int
	at       time.Duration
}

type streamID struct {
	from upon.ID
	id   int
}

type inStream struct {
	pending upon.HoldBack[any]
	early   runs // the numbers in pending
	echo    int  // the latest transmission to have come
}

type (
	hello   struct{ Stream int }
	welcome struct{ Stream, Life int }
	segment struct {
		Stream, Life, Seq, Try int
		Body                   any
	}
	report struct {
		Stream, Next, Echo int
		Early              runs
	}
)

// NewWindowed builds FIFO links on fl, which must be at least fair-loss. timeout is the first guess at a
// round trip, and window is the most messages in flight to one process.
func NewWindowed(p *upon.Process, fl upon.Network, timeout time.Duration, window int) *Windowed {
	const lives = 1<<31 - 1<<20
	l := &Windowed{p: p, fl: fl, life: 1 + p.Choose(lives), out: make([]outStream, p.N()), in: map[streamID]*inStream{}}
	l.module = p.Mount("fpl", l)
	l.deliver = upon.NewDeliveries(l.module)
	l.SetWindow(window)
	for q := range l.out {
		l.out[q] = outStream{id: l.life, trip: newRoundTrip(timeout)}
	}
	upon.Deliver(fl, l.onHello)
	upon.Deliver(fl, l.onWelcome)
	upon.Deliver(fl, l.onSegment)
	upon.Deliver(fl, l.onReport)
	return l
}

// OnDeliver subscribes to ⟨fpl, Deliver | p, m⟩.
func (l *Windowed) OnDeliver(h upon.Handler) { l.deliver.Handle(h) }

// Send is upon event ⟨fpl, Send | q, m⟩.
func (l *Windowed) Send(q upon.ID, m any) {
	if q < 0 || int(q) >= len(l.out) {
		l.fl.Send(q, m) // which says what is wrong
	}
	s := &l.out[q]
	if s.unacked.push(m); s.life == 0 && !s.running {
		l.fl.Send(q, hello{s.id})
	}
	l.fill(q)
}

// fill sends what the window has room for, and keeps the timer running while anything is unacknowledged.
func (l *Windowed) fill(q upon.ID) {
	s := &l.out[q]
	for ; s.life != 0 && s.flying < min(l.window, s.unacked.len()); s.flying++ {
		l.transmit(q, s.base+s.flying)
	}
	switch wanted := s.unacked.len() > 0; {
	case wanted && s.timer == nil:
		s.timer = l.module.After(s.trip.timeout, func() { l.onTimeout(q) })
	case wanted && !s.running:
		s.timer.Reset(s.trip.timeout)
	case !wanted:
		s.timer.Stop()
	}
	s.running = s.unacked.len() > 0
}

func (l *Windowed) transmit(q upon.ID, seq int) {
	s := &l.out[q]
	s.last++
	s.tries.push(attempt{s.last, seq, l.p.Now()})
	l.fl.Send(q, segment{s.id, s.life, seq, s.last, s.unacked.at(seq - s.base)})
}

// upon event ⟨Timeout | q⟩
func (l *Windowed) onTimeout(q upon.ID) {
	s := &l.out[q]
	if s.life == 0 {
		l.fl.Send(q, hello{s.id})
	} else {
		s.tries = slices.DeleteFunc(s.tries, func(t attempt) bool { return t.seq < s.base })
		l.transmit(q, s.tries.pop().seq) // PL1: one is enough, since its report tells of the others
	}
	s.timer.Reset(s.trip.backOff())
}

// upon event ⟨fl, Deliver | p, [HELLO, stream]⟩
func (l *Windowed) onHello(p upon.ID, h hello) { l.fl.Send(p, welcome{h.Stream, l.life}) }

// upon event ⟨fl, Deliver | q, [WELCOME, stream, life]⟩
func (l *Windowed) onWelcome(q upon.ID, w welcome) {
	s := &l.out[q]
	if w.Stream != s.id || w.Life == s.life {
		return
	}
	if s.life != 0 { // q has restarted
		s.restart(s.flying) // PL2: its last life may have delivered those
	}
	s.life, s.running = w.Life, false
	s.trip.heard()
	l.fill(q)
}

// restart begins another stream, without the first so many messages.
func (s *outStream) restart(dropped int) {
	s.unacked.drop(dropped)
	s.id, s.base, s.flying, s.tries = s.id+1, 0, 0, queue[attempt]{}
}

// upon event ⟨fl, Deliver | p, [SEGMENT, stream, life, seq, try, m]⟩
func (l *Windowed) onSegment(p upon.ID, d segment) {
	if d.Life != l.life { // PL2: it is for an earlier life of this process
		l.fl.Send(p, welcome{d.Stream, l.life})
		return
	}
	id := streamID{p, d.Stream}
	s := l.in[id]
	if s == nil {
		s = &inStream{}
		l.in[id] = s
	}
	if s.pending.Put(d.Seq, d.Body); d.Seq > s.pending.Next() {
		s.early.add(d.Seq)
	}
	for m := range s.pending.Ready() {
		l.deliver.Trigger(p, m)
	}
	s.echo = max(s.echo, d.Try)
	if l.reporter == nil { // PL1: a duplicate is owed a report too, since the last may have been lost
		l.reporter = l.module.After(0, l.onReportsDue)
	}
	if !slices.Contains(l.owed, id) {
		l.owed = append(l.owed, id)
	}
}

// upon event ⟨Timeout⟩, once a burst of segments has been handled
func (l *Windowed) onReportsDue() {
	for _, id := range l.owed {
		s := l.in[id]
		s.early.dropBelow(s.pending.Next())
		l.fl.Send(id.from, report{id.id, s.pending.Next(), s.echo, slices.Clone(s.early)})
	}
	l.owed, l.reporter = l.owed[:0], nil
}

// upon event ⟨fl, Deliver | q, [REPORT, stream, next, echo, early]⟩
func (l *Windowed) onReport(q upon.ID, r report) {
	s := &l.out[q]
	if r.Stream != s.id || r.Next < s.base || r.Next > s.base+s.flying || r.Echo > s.last { // it has been overtaken, or makes no sense
		return
	}
	arrived := r.Next - s.base
	s.running = s.running && arrived == 0 // news starts the timer anew
	s.unacked.drop(arrived)
	s.base, s.flying = r.Next, s.flying-arrived
	for s.tries.len() > 0 && s.tries.at(0).try <= r.Echo {
		t := s.tries.pop()
		if s.running = false; t.try == r.Echo {
			s.trip.measured(l.p.Now() - t.at)
		}
		if t.seq >= s.base && !r.Early.has(t.seq) { // a later transmission has arrived, and this one has not
			l.transmit(q, t.seq)
		}
	}
	l.fill(q)
}

// SetWindow changes the most messages in flight to one process. A runtime knows how large they are.
func (l *Windowed) SetWindow(window int) { l.window = max(window, 1) }

// Backlog is how many messages for q are not yet acknowledged. A runtime slows its requests by it.
func (l *Windowed) Backlog(q upon.ID) int { return l.out[q].unacked.len() }

// Abandon forgets the messages for q, which must have crashed.
func (l *Windowed) Abandon(q upon.ID) { l.reopen(q, l.Backlog(q)) }

// Restarted is for a runtime that learns of a new life of q before the link does. What is sent from now on is for that life.
func (l *Windowed) Restarted(q upon.ID) { l.reopen(q, l.out[q].flying) }

func (l *Windowed) reopen(q upon.ID, dropped int) {
	s := &l.out[q]
	s.restart(dropped)
	s.life, s.running = 0, false
	s.trip.heard()
	l.fill(q)
}
