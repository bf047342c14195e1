package explore

import (
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// frontier is how far the search has got.
type frontier struct {
	depth   int
	visited visited
	trail   trail
	roots   []root
	firsts  []uint32  // the number of the first state of each depth
	depths  [][]batch // the states of each, if they are kept
	wave    []batch   // those that are yet to be expanded
	spare   [][]uint32
	held    int // bytes, in batches

	ended    map[uint64]bool // the rests that have been judged
	ends     []*monitor      // see Config.Ends
	cutRuns  int
	verified int // the work at which the guesses last were
	cores    int
	workers  []worker
	recent   []*recent // by core
}

func (f *frontier) footprint() int {
	return 8*pageSize*len(f.visited.pages) + f.trail.bytes + f.held + 32*len(f.ended)
}

// root is a first state. There is one for each way that the coins can fall as the processes start.
type root struct {
	state  state
	starts []*step
}

// batch is states that were found one after the other.
type batch struct {
	first  uint32
	states []uint32
}

const (
	batchSize = 256
	groupSize = 16 // batches that are expanded side by side
)

func (s *Search) restart() {
	if s.err = nil; s.stale {
		s.stale, s.tables = false, newTables()
		s.worlds = s.newWorlds()
		for at := range upon.ID(s.N) {
			s.faults = append(s.faults, s.faultsOf(at))
		}
		s.beget()
	}
	s.cells = s.newCells()
	s.frontier = frontier{
		depth: -1, visited: visited{pages: []*page{{}}}, ended: map[uint64]bool{}, verified: s.work, cores: s.cores, workers: s.workers,
	}
}

// beget makes the local states of processes that have yet to start, which are the first.
func (s *Search) beget() {
	for at := range upon.ID(s.N) {
		l := s.newLocal(local{at: at, alarm: -1})
		for _, call := range s.Calls {
			if call.At == at && call.When == nil {
				l.pending = append(l.pending, call)
			}
		}
		if s.Stack.Recovered != nil {
			s.recovered = append(s.recovered, AfterRecovery(s.Stack, at))
		}
	}
	s.mirrorBeginnings()
}

// AfterRecovery gives the requests of an application that has recovered, which are the same each time: the fewest of some draws.
func AfterRecovery(stack *scenario.Stack, at upon.ID) []spec.Call {
	r, draws := rand.New(rand.NewPCG(uint64(at), 0)), make([][]spec.Call, 64)
	for i := range draws {
		draws[i] = stack.Recovered(r, at)
	}
	return slices.MinFunc(draws, func(a, b []spec.Call) int { return len(a) - len(b) })
}

func (s *Search) plant(starts []*step) {
	if len(starts) < s.N {
		for st := s.stepOf(s.all[len(starts)], s.inputOf(input{kind: trace.Start})); st != nil && s.spend(1); st = st.other {
			if s.take(st); st.to == nil {
				s.doubt(route{starts: append(starts, st)}, true)
				return
			}
			s.plant(append(slices.Clip(starts), st))
		}
		return
	}
	x := expander{Search: s, learns: true, from: make(state, s.N+1)}
	x.from[s.N] = s.worldOf(worldKey{monitor: s.extend(nil, nil)})
	for at, st := range starts {
		x.from[at] = s.cellOf(st.to, nil, health{})
	}
	for at, st := range starts {
		x.next = nil
		if !x.affect(x.from, at, x.from[at], st.effect) {
			return
		}
		x.from = x.next
	}
	if s.err == nil && s.visit(x.from) {
		s.roots = append(s.roots, root{x.from, starts})
		s.admit(x.from, 0, 0)
	}
}

// deepen visits all that one more fault leads to, and keeps those states if it must.
func (s *Search) deepen(keep bool) {
	s.depth++
	s.firsts, s.depths = append(s.firsts, s.trail.len), append(s.depths, nil)
	if s.depth == 0 {
		s.plant(nil)
	}
	for depth, batches := range slices.Backward(s.depths[:s.depth]) {
		s.sweep(batches, s.depth-depth)
	}
	for waves := 1; len(s.wave) > 0 && s.err == nil; waves++ {
		wave := s.wave
		if s.wave = nil; keep || s.exact() {
			s.depths[s.depth] = append(s.depths[s.depth], wave...)
		}
		for group := range slices.Chunk(wave, groupSize) {
			s.sweep(group, 0)
			for i := 0; i < len(group) && !keep && !s.exact(); i++ {
				s.spare = append(s.spare, group[i].states[:0])
			}
		}
		if waves <= 256 || waves&(waves-1) == 0 || len(s.wave) == 0 { // a replay is as long as there have been waves
			s.compare(s.trail.len - 1)
		}
	}
}

// sweep expands batches on every core, and takes in the results in order. So neither the
// number of cores nor their timing has any say in what is found.
func (s *Search) sweep(batches []batch, faults int) {
	for group := range slices.Chunk(batches, groupSize) {
		if s.err != nil {
			return
		}
		for len(s.workers) < len(group) {
			s.workers = append(s.workers, worker{expander: expander{Search: s}})
		}
		var taken atomic.Int32
		work := func(core int) {
			for k := int(taken.Add(1)) - 1; k < len(group); k = int(taken.Add(1)) - 1 {
				s.workers[k].work(group[k], faults, s.recent[core])
			}
		}
		var others sync.WaitGroup
		for core := range min(s.cores, len(group)) {
			if core == len(s.recent) {
				s.recent = append(s.recent, &recent{})
			}
		}
		for core := 1; core < min(s.cores, len(group)); core++ {
			others.Go(func() { work(core) })
		}
		work(0)
		others.Wait()
		for k, b := range group {
			s.gather(&s.workers[k], b, faults)
		}
		if s.work > 2*s.verified+1<<16 { // a wrong guess costs less if it is found out early
			s.verifyGuesses()
		}
	}
}

func (s *Search) gather(w *worker, b batch, faults int) {
	learner, width, start, news := expander{Search: s, learns: true}, s.N+1, 0, w.news
	for i := 0; i < len(w.noted) && s.err == nil; i++ {
		from, number, noted := state(b.states[i*width:][:width]), b.first+uint32(i), w.noted[i]
		if noted&(unknown|breaks) == 0 {
			for ; len(news) > 0 && int(news[0].successor) < w.ends[i]; news = news[1:] {
				j, slot := int(news[0].successor), news[0].hash
				if w.bits == s.visited.bits {
					slot = uint64(news[0].slot)
				}
				if s.visited.add(news[0].hash, slot) {
					s.admit(w.next[j*width:][:width], number, j-start)
				}
			}
		} else {
			learner.next = learner.next[:0]
			noted = learner.expand(from, faults)
			for j := 0; j*width < len(learner.next) && s.err == nil; j++ {
				if next := learner.next[j*width:][:width]; s.visit(next) {
					s.admit(next, number, j)
				}
			}
		}
		if start = w.ends[i]; noted&breaks != 0 && s.err == nil {
			s.doubt(s.routeTo(number, learner.breach), true)
		}
		if noted&mayEnd != 0 && s.err == nil {
			s.end(from, number, faults)
		}
		if noted&cutShort != 0 && s.err == nil {
			s.runOn(from, number)
		}
	}
	s.spend(len(w.noted) + len(w.next)/width/8)
}

// visit reports whether a state is new.
func (s *Search) visit(st state) bool {
	h := s.hash(st)
	return s.visited.add(h, h)
}

func (s *Search) admit(next state, parent uint32, ordinal int) {
	number := s.trail.len
	s.trail.push(parent, ordinal)
	if n := len(s.wave); n == 0 || len(s.wave[n-1].states) == batchSize*len(next) {
		s.wave = append(s.wave, batch{number, s.room(len(next))})
	}
	last := &s.wave[len(s.wave)-1]
	last.states = append(last.states, next...)
	if s.worlds.table[next[s.N]].broken && s.err == nil {
		s.doubt(s.routeTo(number), true)
	}
}

func (s *Search) room(width int) []uint32 {
	if n := len(s.spare); n > 0 {
		room := s.spare[n-1]
		s.spare = s.spare[:n-1]
		return room
	}
	s.held += 4 * batchSize * width
	return make([]uint32, 0, batchSize*width)
}

// routeTo finds the way to a state again, from nothing but the places of its moves, and adds more.
func (s *Search) routeTo(number uint32, more ...move) route {
	type hop struct{ faults, ordinal int }
	depthOf := func(number uint32) int {
		return sort.Search(len(s.firsts), func(d int) bool { return s.firsts[d] > number })
	}
	var hops []hop
	for int(number) >= len(s.roots) {
		parent, ordinal := s.trail.at(number)
		hops, number = append(hops, hop{depthOf(number) - depthOf(parent), ordinal}), parent
	}
	var moves []move
	r, at := route{starts: s.roots[number].starts}, slices.Clone(s.roots[number].state)
	x := expander{Search: s, learns: true, moves: &moves}
	for _, h := range slices.Backward(hops) {
		x.next, moves = x.next[:0], moves[:0]
		if x.expand(at, h.faults); s.err != nil { // nothing is done with a route once the search has ended
			break
		}
		r.moves = append(r.moves, moves[h.ordinal])
		copy(at, x.next[h.ordinal*len(at):])
	}
	r.moves = append(r.moves, more...)
	return r
}
