package explore

import (
	"encoding/binary"
	"slices"

	"github.com/upon/upon/trace"
)

// A run that goes round for ever shows nothing new, so it stays within one strongly connected
// component of the states, over moves that are no faults, show nothing and throw no coin. A
// message that no move of the component receives is in flight in all of its states. So the
// component has a fair run just if each thing that one of its states is owed is done by some move.

// graph is the states of one world that such moves lead to.
type graph struct {
	*Search
	numbers map[string]int
	nodes   []node
}

type node struct {
	state  state
	source uint32 // a visited state, from which the arrivals lead here
	parent int    // negative for that state
	by     move
	arcs   []arc
}

type arc struct {
	move
	to int
}

// findLoops looks for a fair run that goes round for ever while something is missing.
func (s *Search) findLoops() {
	g := graph{Search: s, numbers: map[string]int{}}
	for _, b := range s.depths[s.depth] {
		for i := 0; i*(s.N+1) < len(b.states); i++ {
			if st := state(b.states[i*(s.N+1):][:s.N+1]); s.worlds.table[st[s.N]].missing {
				g.add(node{state: st, source: b.first + uint32(i), parent: -1})
			}
		}
	}
	held := s.held
	defer func() { s.held = held }()
	var moves []move
	x := expander{Search: s, learns: true, moves: &moves}
	for i := 0; i < len(g.nodes) && s.spend(4+len(moves)); i++ {
		x.next, moves = nil, moves[:0]
		from := g.nodes[i]
		x.expand(from.state, 0)
		for k, m := range moves {
			if next := state(x.next[k*(s.N+1):][:s.N+1]); next[s.N] == from.state[s.N] && m.repeatable() {
				from.arcs = append(from.arcs, arc{m, g.add(node{state: next, source: from.source, parent: i, by: m})})
			}
		}
		g.nodes[i].arcs, s.held = from.arcs, s.held+300+100*len(from.arcs)
	}
	components(len(g.nodes), func(v int, visit func(int)) {
		for _, a := range g.nodes[v].arcs {
			visit(a.to)
		}
	}, g.judge)
}

func (m *move) repeatable() bool {
	if m.stride == nil {
		return true
	}
	st := m.stride.first.step
	return st != nil && st.draws == nil && (st.input.kind == trace.Receive || st.input.kind == trace.Timeout)
}

func (g *graph) add(n node) int {
	key, _ := binary.Append(nil, binary.LittleEndian, []uint32(n.state)) // which cannot fail
	number, known := g.numbers[string(key)]
	if !known {
		number, g.numbers[string(key)], g.nodes = len(g.nodes), len(g.nodes), append(g.nodes, n)
	}
	return number
}

// duty is what an arc does that fairness may call for: a message's receipt or, with nil, time's passing.
func (a *arc) duty() (m *message, does bool) {
	if a.stride == nil {
		return nil, true
	}
	if m = a.stride.first.message; m != nil {
		m = m.fresh
	}
	return m, m != nil
}

func (g *graph) judge(component []int) {
	start := slices.Min(component)
	if g.err != nil || len(component) == 1 && !slices.ContainsFunc(g.nodes[start].arcs, func(a arc) bool { return a.to == start }) {
		return
	}
	inside := map[int]bool{}
	for _, v := range component {
		inside[v] = true
	}
	from := g.nodes[start].state
	w, living, ticking := g.worlds.table[from[g.N]], []*local(nil), false
	var duties []*message
	for _, id := range from[:g.N] {
		if c := g.cells.table[id]; c != nil {
			if g.restCost(&cell{local: c.local, health: c.health}, 0) != 0 {
				return // a request or a notice is owed, and no loop has either
			}
			living, ticking = append(living, c.local), ticking || c.local.alarm >= 0
			for _, m := range c.inbox {
				if c.owed(m) {
					duties = append(duties, m.fresh)
				}
			}
		}
	}
	if g.timed { // deadlines see to the messages
		duties = []*message{nil}
	}
	var round []move
	at := start
	for _, duty := range duties {
		if !g.walk(&round, &at, inside, func(a *arc) bool { m, does := a.duty(); return does && m == duty }) {
			return
		}
	}
	if !truthful(&w, living) || (at != start || round == nil) && !g.walk(&round, &at, inside, func(a *arc) bool { return a.to == start }) {
		return
	}
	var arrivals []move
	for v := start; g.nodes[v].parent >= 0; v = g.nodes[v].parent {
		arrivals = append(arrivals, g.nodes[v].by)
	}
	slices.Reverse(arrivals)
	r := g.routeTo(g.nodes[start].source, arrivals...)
	// An asynchronous timer may yet fire, and only the simulator can tell what comes of that.
	if r.ending, r.standing = settles, standing(living, &w); g.timed || !ticking {
		r.ending, r.round = repeats, round
	}
	g.doubt(r, r.ending == repeats)
}

// walk goes by a shortest way, inside a component, up to and over an arc that is wanted.
func (g *graph) walk(moves *[]move, at *int, inside map[int]bool, wanted func(*arc) bool) bool {
	type visit struct {
		arc    *arc
		before int
	}
	seen := map[int]bool{*at: true}
	for queue, i := []visit{{arc: &arc{to: *at}}}, 0; i < len(queue); i++ {
		arcs := g.nodes[queue[i].arc.to].arcs
		for k := range arcs {
			switch a := &arcs[k]; {
			case !inside[a.to]:
			case wanted(a):
				way := []move{a.move}
				for ; i > 0; i = queue[i].before {
					way = append(way, queue[i].arc.move)
				}
				slices.Reverse(way)
				*moves, *at = append(*moves, way...), a.to
				return true
			case !seen[a.to]:
				seen[a.to], queue = true, append(queue, visit{a, i})
			}
		}
	}
	return false
}

// components shows each strongly connected component of a graph to found, by Tarjan's method.
func components(size int, next func(v int, visit func(int)), found func([]int)) {
	const done = 1 << 30
	order, count := make([]int, size), 0
	var stack []int
	var search func(int) int
	search = func(v int) int {
		count++
		low, height := count, len(stack)
		order[v], stack = count, append(stack, v)
		next(v, func(w int) {
			if order[w] == 0 {
				low = min(low, search(w))
			} else {
				low = min(low, order[w])
			}
		})
		if low == order[v] {
			found(stack[height:])
			for _, w := range stack[height:] {
				order[w] = done
			}
			stack = stack[:height]
		}
		return low
	}
	for v := range size {
		if order[v] == 0 {
			search(v)
		}
	}
}
