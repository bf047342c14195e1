package chain

import (
	"encoding/binary"
	"math/bits"

	"github.com/upon/upon"
)

// graph has the patterns of crashes, and what each correct process sees of each. Who hears whom does
// not depend on the inputs, so that is worked out once for all 2^n of them.
type graph struct {
	System
	patterns []pattern // the first has no crash
	finals   []int32   // by pattern and process, the shape at the end, or dead
	shapes   []shape
	members  []int32 // the patterns in which a correct process ends with each shape
	views    int32

	index map[string]int32
}

// pattern is a crash, and the pattern that has all the others.
type pattern struct {
	rest, reaching int32
	process, round int8
}

// shape is a view without its inputs.
type shape struct {
	sees       int32 // whose inputs it shows
	firstView  int32
	first, end int32 // in members
}

const dead = -1

func newGraph(s System) *graph {
	g := &graph{System: s, index: map[string]int32{}}
	for p := range s.N {
		g.shapes = append(g.shapes, shape{sees: 1 << p})
	}
	g.enumerate(pattern{process: -1}, 0, make([]pattern, s.N))
	for _, number := range g.finals {
		if number != dead {
			g.shapes[number].end++
		}
	}
	total := int32(0)
	for i := range g.shapes {
		sh := &g.shapes[i]
		count := sh.end
		if sh.first, sh.end, sh.firstView, total = total, total, g.views, total+count; count > 0 {
			g.views += 1 << bits.OnesCount32(uint32(sh.sees))
		}
	}
	g.members = make([]int32, total)
	for i, number := range g.finals {
		if number != dead {
			g.members[g.shapes[number].end] = int32(i / s.N)
			g.shapes[number].end++
		}
	}
	return g
}

// enumerate adds a pattern, and those with more crashes of later processes. fates has it by process.
func (g *graph) enumerate(last pattern, crashes int, fates []pattern) {
	number := int32(len(g.patterns))
	g.patterns, g.finals = append(g.patterns, last), append(g.finals, g.play(fates)...)
	for p := last.process + 1; int(p) < g.N && crashes < g.F; p++ {
		for round := 1; round <= g.Rounds; round++ {
			for reaching := range int32(1) << g.N {
				if reaching>>p&1 == 0 {
					fates[p] = pattern{number, reaching, p, int8(round)}
					g.enumerate(fates[p], crashes+1, fates)
				}
			}
		}
		fates[p] = pattern{}
	}
}

// play gives the shape that each process ends with.
func (g *graph) play(fates []pattern) []int32 {
	now, next := make([]int32, g.N), make([]int32, g.N)
	for p := range now {
		now[p] = int32(p)
	}
	var key []byte
	for round := int8(1); int(round) <= g.Rounds; round++ {
		for p := range now {
			if next[p] = dead; now[p] == dead || fates[p].round == round {
				continue
			}
			sees := int32(0)
			key = append(key[:0], byte(p))
			for q, theirs := range now {
				if fates[q].round == round && fates[q].reaching>>p&1 == 0 {
					theirs = dead
				}
				if key = binary.AppendUvarint(key, uint64(theirs+1)); theirs != dead {
					sees |= g.shapes[theirs].sees
				}
			}
			number, known := g.index[string(key)]
			if !known {
				number = int32(len(g.shapes))
				g.index[string(key)], g.shapes = number, append(g.shapes, shape{sees: sees})
			}
			next[p] = number
		}
		now, next = next, now
	}
	return now
}

func (g *graph) shapesOf(pattern int32) []int32 { return g.finals[int(pattern)*g.N:][:g.N] }

func (g *graph) execution(number, inputs int32) Execution {
	e := Execution{Inputs: make([]int, g.N)}
	for p := range e.Inputs {
		e.Inputs[p] = int(inputs >> p & 1)
	}
	for ; number > 0; number = g.patterns[number].rest {
		p := g.patterns[number]
		c := Crash{Process: upon.ID(p.process), Round: int(p.round)}
		for q := range upon.ID(g.N) {
			if p.reaching>>q&1 != 0 {
				c.Reaching.Add(q)
			}
		}
		e.Crashes = append([]Crash{c}, e.Crashes...)
	}
	return e
}
