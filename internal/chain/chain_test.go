package chain_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/chain"
)

// executions lists them all, with no crash and all inputs 0 first, and no crash and all 1 last.
func executions(s chain.System) (all []chain.Execution) {
	patterns := [][]chain.Crash{nil}
	for p := range upon.ID(s.N) {
		for _, others := range patterns {
			for k := 0; len(others) < s.F && k < s.Rounds<<s.N; k++ {
				c := chain.Crash{Process: p, Round: 1 + k>>s.N}
				for q := range upon.ID(s.N) {
					if k>>q&1 == 1 {
						c.Reaching.Add(q)
					}
				}
				if !c.Reaching.Has(p) {
					patterns = append(patterns, append(slices.Clone(others), c))
				}
			}
		}
	}
	for bits := range 1 << s.N {
		inputs := make([]int, s.N)
		for p := range inputs {
			inputs[p] = bits >> p & 1
		}
		for _, crashes := range patterns {
			all = append(all, chain.Execution{Inputs: inputs, Crashes: crashes})
		}
	}
	slices.Reverse(all[len(all)-len(patterns):])
	return all
}

func views(e chain.Execution, rounds int) (all []string) {
	for p := range upon.ID(len(e.Inputs)) {
		if !slices.ContainsFunc(e.Crashes, func(c chain.Crash) bool { return c.Process == p }) {
			all = append(all, p.String()+" "+e.View(p, rounds))
		}
	}
	return all
}

// naive gives the length of a shortest chain, or 0, from the views written out.
func naive(s chain.System) int {
	all, sharing := executions(s), map[string][]int{}
	for i, e := range all {
		for _, view := range views(e, s.Rounds) {
			sharing[view] = append(sharing[view], i)
		}
	}
	lengths := map[int]int{0: 1}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, view := range views(all[queue[0]], s.Rounds) {
			for _, next := range sharing[view] {
				if lengths[next] == 0 {
					lengths[next], queue = lengths[queue[0]]+1, append(queue, next)
				}
			}
			delete(sharing, view)
		}
	}
	return lengths[len(all)-1]
}

func TestTheChainIsOneAndIsShortest(t *testing.T) {
	for _, s := range []chain.System{{N: 1, F: 0, Rounds: 1}, {N: 2, F: 1, Rounds: 0}, {N: 2, F: 1, Rounds: 1}, {N: 3, F: 0, Rounds: 0}, {N: 3, F: 1, Rounds: 1}, {N: 3, F: 1, Rounds: 2}, {N: 3, F: 2, Rounds: 1}, {N: 3, F: 2, Rounds: 2}, {N: 4, F: 1, Rounds: 1}, {N: 4, F: 2, Rounds: 1}, {N: 4, F: 3, Rounds: 1}, {N: 4, F: 2, Rounds: 2}} {
		t.Run(fmt.Sprint(s), func(t *testing.T) {
			links, err := s.Shortest()
			require.NoError(t, err)
			assert.Len(t, links, naive(s))
			assert.Len(t, executions(s), int(s.Size().Int64()))
			for i := 1; i < len(links); i++ {
				a, b := links[i-1], links[i]
				shared := a.Witness.String() + " " + a.View(a.Witness, s.Rounds)
				assert.Contains(t, views(a.Execution, s.Rounds), shared)
				assert.Contains(t, views(b.Execution, s.Rounds), shared)
				assert.LessOrEqual(t, len(b.Crashes), s.F)
			}
		})
	}
}

func TestAChainExistsJustWhereTheTheoremSays(t *testing.T) {
	for n := 2; n <= 5; n++ {
		for f := range min(n, 3) {
			for rounds := range f + 2 {
				links, err := chain.System{N: n, F: f, Rounds: rounds}.Shortest()
				require.NoError(t, err)
				assert.Equal(t, rounds < min(f+1, n-1), links != nil, "n = %d, f = %d, %d rounds", n, f, rounds)
			}
		}
	}
}
