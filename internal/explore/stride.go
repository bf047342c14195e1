package explore

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

// A quiet edge commutes with all that the other processes do. So any run can be put in an order
// in which each process takes its quiet edges just before its next loud one, or at the very end,
// and no application can tell. The search makes only such strides, and never stores a state
// that is in the middle of one: a proposer goes from no promise to a majority of them at once.
//
// Of two strides with the same effect, one is needless if the other can get to where it ends
// by a quiet edge. That leaves in flight each message that would only be put by for later.

// level is what a cell can do at the cost of one number of faults.
type level struct {
	strides []stride
	rests   []stride // those that are quiet to the end, and after which the process is owed nothing
	cut     bool     // one has met the bound on messages
}

// stride is some quiet edges, and then a loud one.
type stride struct {
	next   uint32
	effect *effect
	first  *edge   // nil for a rest where the cell is
	then   *stride // nil after the loud edge
}

// levelOf works out the levels of a cell up to one. Quiet edges use up a message, a notice or a
// fault, so that comes to an end.
func (s *Search) levelOf(id uint32, faults int) *level {
	c := s.cells.table[id]
	for len(c.levels) <= faults {
		lv := s.learnLevel(id, len(c.levels))
		if lv.rests != nil {
			c.cheapest = min(c.cheapest, len(c.levels))
		}
		c.levels = append(c.levels, lv)
		s.cells.bytes += 64 + 34*(len(lv.strides)+len(lv.rests))
	}
	return &c.levels[faults]
}

func (s *Search) learnLevel(id uint32, faults int) (lv level) {
	c := s.cells.table[id]
	var strideRoom, restRoom [24]stride
	strides, rests := strideRoom[:0], restRoom[:0]
	rest := func(r stride) {
		same := func(other stride) bool { return s.cells.table[other.next].local == s.cells.table[r.next].local }
		if !slices.ContainsFunc(rests, same) && !slices.ContainsFunc(c.levels, func(lv level) bool { return slices.ContainsFunc(lv.rests, same) }) {
			rests = append(rests, r)
		}
	}
	if s.restCost(c, faults) == faults {
		rest(stride{next: id})
	}
	for cost := 0; cost <= min(faults, 1) && s.err == nil; cost++ {
		edges := s.edgesOf(id, cost)
		for i := range edges {
			switch e := &edges[i]; {
			case e.quiet && s.err == nil:
				after := s.levelOf(e.next, faults-cost)
				for k, t := range after.strides {
					strides = append(strides, stride{t.next, t.effect, e, &after.strides[k]})
				}
				for k, r := range after.rests {
					rest(stride{r.next, nil, e, &after.rests[k]})
				}
				lv.cut = lv.cut || after.cut
			case cost == faults:
				strides = append(strides, stride{e.next, e.effect, e, nil})
			}
		}
	}
	s.spend(1 + (len(strides)+len(rests)*len(rests)/8)/2)
	return level{append([]stride(nil), s.needed(c, strides)...), append([]stride(nil), rests...), lv.cut || c.cut}
}

type result struct{ effect, next uint32 }

// needed leaves out the strides that repeat another, or that another of no more cost makes needless.
func (s *Search) needed(c *cell, strides []stride) []stride {
	if !slices.ContainsFunc(strides, func(t stride) bool { return t.then != nil }) {
		return strides
	}
	needless := s.cells.needless
	clear(needless)
	onward := func(t stride, cost int) {
		if t.next != crashed && s.err == nil {
			for _, e := range s.edgesOf(t.next, cost) {
				if e.quiet {
					needless[result{t.effect.number, e.next}] = true
				}
			}
		}
	}
	for faults, lv := range c.levels {
		for _, t := range lv.strides {
			if needless[result{t.effect.number, t.next}] = true; faults == len(c.levels)-1 {
				onward(t, 1)
			}
		}
	}
	for _, t := range strides {
		onward(t, 0)
	}
	slices.SortStableFunc(strides, func(a, b stride) int { return a.length() - b.length() })
	return slices.DeleteFunc(strides, func(t stride) bool {
		key := result{t.effect.number, t.next}
		was := needless[key]
		needless[key] = true
		return was
	})
}

func (t *stride) length() (edges int) {
	for ; t != nil; t = t.then {
		edges++
	}
	return edges
}

// restCost gives how many messages must be lost for a process to be owed nothing, or -1 if no
// loss will do. What the weaker oracles owe depends on the other processes: see truthful.
func (s *Search) restCost(c *cell, faults int) (lost int) {
	v := c.local.view
	switch {
	case c.local.asks,
		v.classes&sim.Perfect != 0 && c.down&^v.detected != 0,
		v.classes.TellsAll() && c.down&^v.suspected != 0,
		v.classes.SparesAllInTime() && v.suspected&^c.down != 0,
		v.classes&sim.Omega != 0 && (v.leader < 0 || !s.correct(c.health).has(upon.ID(v.leader))):
		return -1
	}
	for _, m := range c.inbox {
		if c.owed(m) {
			lost++
		}
	}
	if lost > 0 && (faults == 0 || !s.lossy || s.exact() || !s.allows(Losses)) {
		return -1
	}
	return lost
}
