package sim

import (
	"slices"

	"github.com/upon/upon"
)

// timetable says in which act each message of a storm of [rounds] is due. Most are due at
// once. Those that are late come some acts later, or go stale: they wait for a newer message
// of their kind, and then follow it, to be mistaken for one of its own.
//
// Once a process has indicated, the kind of message that would tell the others is hushed: one
// process has decided, and the rest must go on without knowing. The first kind of all may be a
// secret too, which only its sender gets.
type timetable struct {
	s   *storm
	act int64

	// With sides, each act leaves a minority out. Without, each fan of messages from one step
	// reaches a bare majority of its own, or is thin and reaches fewer.
	sides   bool
	outside upon.Group
	fan     fan
	thinned fan // the latest that was thin

	// Odds: that a lone message is late; that the first fan of an act is thin, and that a later
	// one is; that the answer to a thin fan goes stale, and that any late message does.
	late, thinFirst, thinLater, staleAnswer, goesStale int

	answering      bool // the step just taken was a receipt
	mute           bool // and of a thin fan
	reorders       bool // the links allow it
	stale          []staleMessage
	hushed, secret *kind
	secretive      bool
	held           []int
}

type staleMessage struct {
	number int
	to     upon.ID
	kind   kind
}

// fan is the messages of one step to several processes.
type fan struct{ first, last, reach int }

const actShift = 32 // a key is an act, and then an order within it

func (t *timetable) drawUp(s *storm) {
	w := s.w
	t.s, t.reorders = s, w.config.Model.Links != FIFOLinks
	t.late, t.goesStale = s.pick(32, 32, 100), s.pick(0, 300, 400)
	// Sides suit a rotating coordinator, whose rounds follow each other with no kick.
	if t.sides = s.chance(certain / 8); w.detectors.used&suspectors != 0 && w.detectors.used&Omega == 0 {
		t.sides = s.chance(7 * certain / 8)
	}
	if t.thinFirst, t.thinLater = s.pick(0, 100), s.pick(150, 300); s.chance(2 * certain / 5) {
		t.thinFirst, t.thinLater, t.staleAnswer = 0, 800, 900
	}
	if t.secretive = !s.Deep && s.chance(certain/2); w.kinds == nil {
		w.kinds = kinds{}
	}
	w.courier.reset(t.keyOf)
	t.beginAct(0)
}

// beginAct draws the minority that is left out, if there are sides.
func (t *timetable) beginAct(star upon.ID) {
	t.outside, t.answering, t.mute = upon.Group{}, false, false
	for n := t.s.w.config.N; t.sides && t.outside.Len() < min(n-1, max(1, (n-1)/2)); {
		if id := t.s.anyone(); id != star {
			t.outside.Add(id)
		}
	}
}

func (t *timetable) keyIn(acts int) int64 {
	return (t.act+int64(acts))<<actShift + t.s.r.Int64N(1<<actShift)
}

func (t *timetable) keyOf(m *Message) int64 {
	const afterTheEnd = 100
	if t.secretive && t.secret == nil {
		t.secret = new(t.s.w.kinds.of(m.Value))
	}
	switch s := t.s; {
	case t.secretive && t.s.w.kinds.of(m.Value) == *t.secret:
		if m.From == m.To {
			return t.keyIn(0)
		}
		return t.keyIn(afterTheEnd)
	case t.mute && !s.w.fansOut(m) && m.Number > t.fan.last && s.chance(t.staleAnswer):
	case !t.isLate(m):
		return t.keyIn(0)
	case !s.chance(max(t.goesStale, t.staleAnswer)):
		return t.keyIn(s.pick(1, 1, 2, 2, 3, 4))
	}
	t.stale = append(t.stale, staleMessage{m.Number, m.To, t.s.w.kinds.of(m.Value)})
	return t.keyIn(afterTheEnd)
}

// fansOut reports whether the next message goes from the same process to a later one.
func (w *World) fansOut(m *Message) bool {
	next := w.network.get(m.Number + 1)
	return next != nil && next.From == m.From && next.To > m.To
}

func (t *timetable) isLate(m *Message) bool {
	s, f := t.s, &t.fan
	if t.sides {
		return t.outside.Has(m.From) != t.outside.Has(m.To) || m.From != m.To && s.chance(t.late)
	}
	if m.Number > f.last {
		for f.first, f.last = m.Number, m.Number; s.w.fansOut(s.w.network.get(f.last)); {
			f.last++
		}
		if f.first == f.last {
			return s.chance(t.late)
		}
		thin := t.thinFirst
		if t.answering && t.hushed == nil {
			thin = t.thinLater
		}
		if f.reach = (f.last-f.first+1)/2 + 1; s.chance(thin) {
			f.reach, t.thinned = max(s.r.IntN(f.reach), min(t.staleAnswer, 1)), *f
		}
	}
	reached := s.r.IntN(f.last-m.Number+1) < f.reach
	if reached {
		f.reach--
	}
	return !reached
}

// next gives a message that is due, or nil.
func (t *timetable) next() *Message {
	for w := t.s.w; ; w.courier.queue.pop() {
		m, key := w.courier.peek(w)
		if m == nil || key>>actShift > t.act {
			return nil
		}
		if t.hushed == nil || !t.reorders || w.kinds.of(m.Value) != *t.hushed {
			return m
		}
		t.held = append(t.held, m.Number)
	}
}

// noteReceipt is told of each message that has just been received.
func (t *timetable) noteReceipt(m *Message) {
	w := t.s.w
	t.answering, t.mute = true, t.thinned.first <= m.Number && m.Number <= t.thinned.last
	if w.last.indicated && t.hushed == nil {
		news := m // unless the process tells the others itself
		if sent := w.network.get(w.Sent()); sent != nil && sent.Number >= w.last.message {
			news = sent
		}
		t.hushed = new(w.kinds.of(news.Value))
	}
	var received *kind
	for i, old := range slices.Backward(t.stale) {
		if !t.reorders || old.to != m.To || old.number > m.Number-w.config.N {
			continue
		}
		if received == nil {
			received = new(w.kinds.of(m.Value))
		}
		if old.kind == *received {
			t.stale = slices.Delete(t.stale, i, i+1)
			w.courier.queue.push(entry{0, old.number})
			return
		}
	}
}
