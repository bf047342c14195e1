package explore

import (
	"fmt"
	"math/big"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
)

// TooLarge is the error for a census that would not finish.
type TooLarge struct {
	N, F int
	// Executions is how many there are, if each sends as much as one without faults. With AtLeast,
	// there are too many even to reckon.
	Executions *big.Int
	AtLeast    bool
}

func (e *TooLarge) Error() string {
	about := "about"
	if e.AtLeast {
		about = "more than"
	}
	return fmt.Sprintf("with n = %d and f = %d there are %s %s executions, which is too many", e.N, e.F, about, text.Huge(e.Executions))
}

// reckon learns from some runs without faults how long and how large the census will be.
func (c *Census) reckon() error {
	const mostScripts, fewProcesses = 16, 8
	model := c.Stack.Model
	c.estimate = &TooLarge{N: c.N, F: model.Crashes.Of(c.N)}
	if len(c.Counted) == 0 { // its specification will not list that many
		c.estimate.Executions, c.estimate.AtLeast = new(big.Int).Lsh(big.NewInt(1), uint(c.N)), true
		return c.estimate
	}
	c.calm = c.rehearse(c.Counted[0])
	if c.horizon = c.Rounds; c.Rounds == 0 {
		c.horizon = max(c.calm.shown+c.estimate.F, sim.QuietRounds(c.N))
	}
	c.scripts = c.calm.phrases
	for i, more := 1, min(mostScripts, len(c.Counted)-1); i <= more && model.Lies && c.N <= fewProcesses; i++ {
		c.scripts = append(c.scripts, c.rehearse(c.Counted[i*(len(c.Counted)-1)/more]).phrases...)
	}
	c.estimate.Executions = c.size()
	if c.estimate.AtLeast || !c.estimate.Executions.IsUint64() {
		c.estimate.AtLeast = c.estimate.AtLeast || c.calm.cut
		return c.estimate
	} else if c.estimate.Executions.Cmp(new(big.Int).SetUint64(c.Most)) > 0 {
		c.trial = c.work + c.Trial
	}
	return nil
}

// size sums, over the sets of faulty processes, the product of the ways in which each can fail.
func (c *Census) size() *big.Int {
	model, f, rounds := c.Stack.Model, c.estimate.F, min(c.horizon, c.calm.rounds)
	if !c.calm.halts && c.calm.shown > 0 {
		rounds = min(rounds, c.calm.shown)
	}
	power := func(base, exponent int) *big.Int {
		return new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	}
	sent, total := make([]int, c.N*(rounds+1)), 0
	for _, p := range c.calm.phrases {
		if round := max(p.Round, 1); round <= rounds {
			sent[round*c.N+int(p.From)] += p.To.Len()
			total += p.To.Len()
		}
	}
	lies := big.NewInt(1) // that a liar can tell one process in a whole run
	for round := 1; round <= rounds && model.Lies && f > 0 && !c.estimate.AtLeast; round++ {
		menu, ok := c.menu(c.scripted(round))
		if c.estimate.AtLeast = !ok; ok {
			lies.Mul(lies, big.NewInt(int64(len(menu)+1)))
		} else {
			lies.Mul(lies, big.NewInt(mostLies))
		}
	}
	bySize := []*big.Int{big.NewInt(1)}
	for at := range upon.ID(c.N) {
		ways := big.NewInt(int64(bit(model.Lies)))
		for round := 1; round <= rounds && !model.Lies; round++ {
			ways.Add(ways, power(2, sent[round*c.N+int(at)]))
		}
		if model.Omissions {
			ways.Add(ways, power(2, 2*total/c.N))
		}
		if len(bySize) <= f {
			bySize = append(bySize, new(big.Int))
		}
		for k := len(bySize) - 1; k > 0 && !model.Immune.Has(at); k-- {
			bySize[k].Add(bySize[k], new(big.Int).Mul(bySize[k-1], ways))
		}
	}
	sum := new(big.Int)
	for k, ways := range bySize {
		ways.Mul(ways, big.NewInt(int64(len(c.Counted))))
		if model.Lies { // whose inputs do not count
			ways.Mul(ways, new(big.Int).Exp(lies, big.NewInt(int64(k*(c.N-k))), nil)).Rsh(ways, uint(k*int(bit(len(c.Counted) == 1<<c.N))))
		}
		sum.Add(sum, ways)
	}
	if c.lossy {
		sum.Mul(sum, power(2, total))
	}
	return sum
}
