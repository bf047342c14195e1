// Package right keeps right solutions that look nothing like the reference ones. The
// checker must pass every one of them, on every seed.
package right

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Solution is one right solution.
type Solution struct {
	Name string
	Bind func() (*scenario.Stack, error)
}

// All gives the table.
func All() []Solution {
	return slices.Concat(links(), detectors(), broadcasts(), agreements(), orders(), inRounds(), coordination())
}

func solve[M any](name string, s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M) Solution {
	return Solution{name, func() (*scenario.Stack, error) { return scenario.Bind(s, model, build) }}
}
