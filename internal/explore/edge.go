package explore

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// edge is one thing that can happen to a cell, whatever the others are. It is a step, or with
// none the loss of a message.
type edge struct {
	step    *step
	message *message // that it receives or loses; nil for a lie
	effect  *effect
	next    uint32
	copies  bool // the message stays in flight
	// quiet says that no other process can tell that it has happened, or take away its chance.
	quiet bool
}

// lister lists the edges of one cell.
type lister struct {
	*Search
	id    uint32
	c     *cell
	edges []edge
}

// edgesOf gives the edges that are free, or with a cost of 1 those that are faults.
func (s *Search) edgesOf(id uint32, cost int) []edge {
	c := s.cells.table[id]
	if !c.known[cost] {
		l := lister{s, id, c, make([]edge, 0, 16)}
		if cost == 0 {
			l.free()
		} else {
			l.faults()
		}
		c.edges[cost], c.known[cost] = append([]edge(nil), l.edges...), true
		s.cells.bytes += 34 * len(l.edges)
		s.spend(len(l.edges))
	}
	return c.edges[cost]
}

// add lists the results of an input, as edges like a model, which has the message if it is one.
func (l *lister) add(number uint32, model edge, taints mask) {
	var room [32]*message
	inbox := append(room[:0], l.c.inbox...)
	if place := slices.Index(inbox, model.message); place >= 0 && !model.copies {
		inbox = slices.Delete(inbox, place, place+1)
	} else if place >= 0 && l.timed { // a duplicate has all its time before it
		inbox[place] = model.message.fresh
		slices.SortStableFunc(inbox, l.order)
	}
	for st := l.stepOf(l.c.local, number); st != nil && l.err == nil; st = st.other {
		e := edge{step: st, message: model.message, effect: st.effect, copies: model.copies}
		if !l.within(l.c, st) {
			continue
		}
		if kind := e.effect.effectKind; taints != 0 {
			kind.taints = taints
			e.effect = l.effectOf(e.effect.sends, e.effect.story, kind)
		}
		if l.take(st); st.to != nil && l.err == nil {
			e.next, e.quiet = l.cellOf(st.to, inbox, l.c.health), model.quiet && l.lazy() && e.effect.quiet()
		}
		if !e.quiet || e.next != l.id {
			l.edges = append(l.edges, e)
		}
	}
}

func (l *lister) notice(kind trace.Kind, q upon.ID, postpones bool, taints mask) {
	l.add(l.inputOf(input{kind: kind, peer: q}), edge{quiet: postpones}, taints)
}

// ahead reports whether the message at a place can arrive next, and is the first of its equals.
func (l *lister) ahead(i int) bool { return i == 0 || l.order(l.c.inbox[i-1], l.c.inbox[i]) != 0 }

// owed reports whether a message is between correct processes.
func (h health) owed(m *message) bool { return (only(m.from)|only(m.to))&(h.down|h.omitting) == 0 }

// lose lists the loss of a message, and if it is a crashed process's on a FIFO link, of all behind it.
func (l *lister) lose(i int) {
	c, end := l.c, i+1
	m := c.inbox[i]
	for l.fifo && (only(m.from)|only(m.to))&c.omitting == 0 && end < len(c.inbox) && c.inbox[end].from == m.from {
		end++
	}
	next := l.intern(c.local, slices.Concat(c.inbox[:i], c.inbox[end:]), c.health)
	l.edges = append(l.edges, edge{message: m, effect: l.effectOf(nil, nil, effectKind{}), next: next, quiet: l.lazy()})
}

// free lists what is no fault. A message that need not arrive just stays in flight, and its loss
// is an edge only if it would be in the way.
func (l *lister) free() {
	c, v := l.c, l.c.local.view
	for i, m := range c.inbox {
		if l.ahead(i) {
			l.add(m.receipt, edge{message: m, quiet: true}, 0)
			if l.timed && m.left == 0 && !c.owed(m) || l.fifo && (only(m.from)|only(m.to))&c.omitting != 0 {
				l.lose(i)
			}
		}
	}
	if c.local.asks {
		l.notice(trace.Request, 0, false, 0)
	}
	if l.timed && c.local.alarm == 0 {
		l.notice(trace.Timeout, 0, false, 0)
	}
	for q := range c.down.all() {
		if v.classes&sim.Perfect != 0 && !v.detected.has(q) {
			l.notice(trace.Detect, q, true, 0)
		}
		if v.classes.Suspects() && !v.suspected.has(q) {
			l.notice(trace.Suspect, q, true, 0)
		}
	}
	for q := range (v.suspected &^ c.down).all() {
		l.notice(trace.Restore, q, false, 0) // a crash would make it a mistake
	}
	for q := range l.rightful().all() {
		l.notice(trace.Trust, q, v.leader < 0, 0)
	}
}

// rightful gives those whom Ω may name without a mistake: the first correct process, and as its
// first word, which may be late, any that was that before.
func (l *lister) rightful() mask {
	first := only(l.correct(l.c.health).first())
	switch v := l.c.local.view; {
	case v.classes&sim.Omega == 0:
		return 0
	case v.leader < 0:
		return first | (first - 1)
	default:
		return first &^ only(upon.ID(v.leader))
	}
}

func (l *lister) faults() {
	c := l.c
	if c.local.alarm >= 0 && !l.timed && l.allows(Timeouts) {
		l.notice(trace.Timeout, 0, true, 0)
	}
	if c.local.view.classes&^sim.Perfect != 0 && l.allows(Mistakes) {
		l.mistakes()
	}
	for i, m := range c.inbox {
		if !l.lossy || !l.ahead(i) {
			continue
		}
		if l.allows(Duplicates) {
			l.add(m.receipt, edge{message: m, copies: true, quiet: true}, 0)
		}
		if l.exact() && c.owed(m) && l.allows(Losses) {
			l.lose(i)
		}
	}
	for liar := range c.down.all() {
		for i := 0; i < len(l.Lies) && l.allows(Lies); i++ {
			l.add(l.messageOf(liar, c.local.at, l.Lies[i]).receipt, edge{quiet: true}, 0)
		}
	}
	if model := &l.Stack.Model; model.Recovery && !model.Immune.Has(c.local.at) && l.allows(Restarts) {
		if l.restarts(false); model.Amnesia {
			l.restarts(true)
		}
	}
}

func (l *lister) mistakes() {
	v, rightful := l.c.local.view, l.rightful()
	for q := range upon.ID(l.N) {
		if v.classes&sim.Omega != 0 && upon.ID(v.leader) != q && !rightful.has(q) {
			l.notice(trace.Trust, q, true, 0)
		}
		switch down := l.c.down.has(q); {
		case !v.classes.Suspects():
		case down && v.suspected.has(q):
			l.notice(trace.Restore, q, true, 0)
		case down || v.suspected.has(q) || v.classes&sim.Quasi != 0:
		case v.classes.SparesOne():
			l.notice(trace.Suspect, q, false, only(q))
		default:
			l.notice(trace.Suspect, q, true, 0)
		}
	}
}

// restarts lists a crash and recovery between two steps, and one that loses the outputs of a step.
// The second is more than the first only if it loses an indication, or what would count as a loss.
func (l *lister) restarts(blank bool) {
	l.add(l.inputOf(input{kind: trace.Recover, blank: blank}), edge{}, 0)
	var last edge
	for _, e := range slices.Concat(l.edgesOf(l.id, 0), l.edges) {
		if t := e.effect.story; !t.has(trace.Indicate) && (!l.lossy || e.effect.sends == nil) || t.has(trace.React) || e.step.input.restarts() ||
			last.step != nil && last.step.input == e.step.input && last.message == e.message && last.copies == e.copies {
			continue
		}
		in := *e.step.input
		in.silenced, in.blank, last = true, blank, e
		l.add(l.inputOf(in), edge{message: e.message, copies: e.copies}, 0)
	}
}
