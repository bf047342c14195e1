// Package chain runs the proof that agreement takes f+1 rounds.
//
// Whatever the algorithm, a process decides by its view: its input, and all that it has heard. If
// it is correct in two executions and has the same view in both, it decides the same in both, and by
// agreement so does every other correct process. A chain of such links from the execution in which
// all start with 0 to that in which all start with 1 would have both decide alike, which validity
// forbids. So where there is a chain, there is no algorithm.
package chain

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// The limits.
const (
	MaxProcesses  = 100
	MaxRounds     = 100
	MaxExecutions = 20_000_000
	// MaxViews is the most that executions × processes × rounds may be.
	MaxViews = 400_000_000
)

// System is the executions of N processes with inputs 0 and 1, of which at most F crash, over so many
// rounds. In each round every live process tells every other its whole view.
type System struct{ N, F, Rounds int }

// Execution is one of them.
type Execution struct {
	Inputs  []int
	Crashes []Crash // in rank order
}

// Crash is a process, the round in which it crashes, and those whom it reaches in that round.
type Crash struct {
	Process  upon.ID
	Round    int
	Reaching upon.Group
}

// Link is an execution of a chain, with a correct process that cannot tell it from the next.
type Link struct {
	Execution
	Witness upon.ID // negative in the last
}

// Size counts the executions: the inputs, and for each process that crashes a round and any subset of the others.
func (s System) Size() *big.Int {
	ways, sum := new(big.Int).Lsh(big.NewInt(int64(s.Rounds)), uint(s.N-1)), new(big.Int)
	for k := range int64(s.F + 1) {
		term := new(big.Int).Exp(ways, big.NewInt(k), nil)
		sum.Add(sum, term.Mul(term, new(big.Int).Binomial(int64(s.N), k)))
	}
	return sum.Lsh(sum, uint(s.N))
}

func (s System) validate() error {
	switch {
	case s.N < 1 || s.N > MaxProcesses:
		return fmt.Errorf("a system has 1 to %d processes, not %d", MaxProcesses, s.N)
	case s.F < 0 || s.F >= s.N:
		return fmt.Errorf("of %d processes, 0 to %d may crash, not %d", s.N, s.N-1, s.F)
	case s.Rounds < 0 || s.Rounds > MaxRounds:
		return fmt.Errorf("an execution has 0 to %d rounds, not %d", MaxRounds, s.Rounds)
	}
	most := min(MaxExecutions, MaxViews/(s.N*max(s.Rounds, 1)))
	if size := s.Size(); size.Cmp(big.NewInt(int64(most))) > 0 {
		return fmt.Errorf("with n = %d, f = %d and %s there are %s executions, and the limit is %d. Take fewer processes, crashes or rounds",
			s.N, s.F, text.Count(s.Rounds, "round"), text.Huge(size), most)
	}
	return nil
}

// Shortest gives a shortest chain from the execution with no crash and all inputs 0 to that with all 1,
// or nil if there is none. Its error is for a system that makes no sense, or is too large.
func (s System) Shortest() ([]Link, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	g := newGraph(s)
	// The search is over views, from which executions follow. A view is a shape with the inputs that show in it.
	type visit struct {
		pattern, inputs, from int32
		witness               int8
	}
	all, ones := int32(1)<<s.N, int32(1)<<s.N-1
	queue, reached := []visit{{from: -1}}, make([]bool, len(g.patterns)<<s.N)
	followed := make([]bool, g.views)
	reached[0] = true
	for i := 0; i < len(queue) && !reached[ones]; i++ {
		at := queue[i]
		for p, number := range g.shapesOf(at.pattern) {
			if number == dead {
				continue
			}
			shape := &g.shapes[number]
			view := shape.firstView + pack(at.inputs, shape.sees)
			if followed[view] {
				continue
			}
			followed[view] = true
			for _, pattern := range g.members[shape.first:shape.end] {
				// Each way to set the inputs that the view does not show.
				for free, hidden := int32(0), ones&^shape.sees; ; free = (free - hidden) & hidden {
					if inputs := at.inputs&shape.sees | free; !reached[pattern*all+inputs] {
						reached[pattern*all+inputs] = true
						queue = append(queue, visit{pattern, inputs, int32(i), int8(p)})
					}
					if free == hidden {
						break
					}
				}
			}
		}
	}
	var links []Link
	witness := upon.ID(-1)
	for i := slices.IndexFunc(queue, func(v visit) bool { return v.pattern == 0 && v.inputs == ones }); i >= 0; i = int(queue[i].from) {
		links = append(links, Link{g.execution(queue[i].pattern, queue[i].inputs), witness})
		witness = upon.ID(queue[i].witness)
	}
	slices.Reverse(links)
	return links, nil
}

// pack gathers the bits that a mask picks.
func pack(bits, mask int32) (packed int32) {
	for place := 0; mask != 0; mask, place = mask&(mask-1), place+1 {
		if bits&mask&-mask != 0 {
			packed |= 1 << place
		}
	}
	return packed
}
