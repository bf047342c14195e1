// Package catalog is the one table of algorithms behind the command and the tests.
package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Entry is one algorithm.
type Entry struct {
	Name    string
	Summary string
	Uses    []string
	Cost    string
	Model   sim.Model
	// Over names the algorithm that it runs on unless told otherwise; empty for the
	// simulator's own links.
	Over string

	algorithm
}

// algorithm is the part of an entry that knows its Go types.
type algorithm struct {
	Implements string
	Properties []spec.Property

	fits  func(below algorithm) bool
	zero  any // a nil pointer to its interface
	build func(p *upon.Process, below any) any
	bind  func(sim.Model, func(*upon.Process, upon.Network) any) (*scenario.Stack, error)
}

// implement describes an algorithm for the abstraction M that runs on a Below.
func implement[M, Below any](s spec.Spec[M], build func(*upon.Process, Below) M) algorithm {
	return algorithm{
		Implements: s.Name, Properties: s.Properties, zero: (*M)(nil),
		fits:  func(below algorithm) bool { return below.zero == any((*Below)(nil)) },
		build: func(p *upon.Process, below any) any { return build(p, below.(Below)) },
		bind: func(model sim.Model, whole func(*upon.Process, upon.Network) any) (*scenario.Stack, error) {
			return scenario.Bind(s, model, func(p *upon.Process, net upon.Network) M { return whole(p, net).(M) })
		},
	}
}

// All gives the algorithms, in the order of the course.
func All() []Entry { return broadcasts() }

// Names gives the name of each.
func Names() []string {
	var names []string
	for _, e := range All() {
		names = append(names, e.Name)
	}
	return names
}

// Find gives the algorithm of a name, in any letter case.
func Find(name string) (Entry, error) {
	for _, e := range All() {
		if strings.EqualFold(e.Name, name) {
			return e, nil
		}
	}
	return Entry{}, text.Unknown("algorithm", name, Names())
}

// Stack builds what a name asks for: "lazy-rb", or "majority-urb over eager-rb". The
// specification and the model are those of the algorithm on top.
func Stack(name string) (*scenario.Stack, error) {
	layers, named, err := layersOf(strings.Fields(name))
	if err != nil {
		return nil, err
	}
	stack, err := layers[0].bind(layers[0].Model, func(p *upon.Process, net upon.Network) any {
		var top any = net
		for i := len(layers) - 1; i >= 0; i-- {
			top = layers[i].build(p, top)
		}
		return top
	})
	if err == nil {
		stack.Setup = []string{"algorithm " + strings.Join(named, " over ")}
	}
	return stack, err
}

// layersOf gives a stack from the top down, with the usual layers under those named.
func layersOf(words []string) (layers []Entry, named []string, err error) {
	const mostLayers = 8
	if len(words) == 0 {
		return nil, nil, errors.New(`no algorithm is named. Start with a line such as "algorithm lazy-rb"`)
	}
	for i, word := range words {
		if i%2 == 1 {
			if !strings.EqualFold(word, "over") || i == len(words)-1 || i >= 2*mostLayers-1 {
				return nil, nil, fmt.Errorf(`a stack is up to %d algorithms joined by "over", as in "majority-urb over beb"`, mostLayers)
			}
			continue
		}
		e, err := Find(word)
		if err != nil {
			return nil, nil, err
		}
		if above := len(layers) - 1; above >= 0 && !layers[above].fits(e.algorithm) {
			return nil, nil, fmt.Errorf("%s cannot run over %s: it uses %s", layers[above].Name, e.Name, layers[above].Uses[0])
		}
		layers, named = append(layers, e), append(named, e.Name)
	}
	for err == nil && layers[len(layers)-1].Over != "" {
		var e Entry
		e, err = Find(layers[len(layers)-1].Over)
		layers = append(layers, e)
	}
	return layers, named, err
}
