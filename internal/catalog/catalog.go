// Package catalog is the one table of algorithms behind the command and the tests.
package catalog

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Entry is one algorithm.
type Entry struct {
	Name     string
	Summary  string
	Topic    string
	Uses     []Use
	Settings []Setting
	Cost     string
	Model    sim.Model

	roles *scenario.Roles
	// stores says that it has stable storage.
	stores bool
	// drift, if set, gives the bound on drift that its settings assume.
	drift func(kit) int
	// heir says that its model is that of the last module that it uses.
	heir bool
	algorithm
	// instead has, for a setting such as "rule=default", the algorithm that then has another specification.
	instead map[string]algorithm
}

// Use is one module that an algorithm runs on, and what stands there unless a stack
// names another: an algorithm of the catalogue, or something of the simulator's.
type Use struct {
	What string

	kind      reflect.Type
	usual     string
	series    bool // of instances of that algorithm
	simulated func(*upon.Process, upon.Network) any
}

// algorithm is the part of an entry that knows its Go types.
type algorithm struct {
	Implements string
	Properties []spec.Property

	kind  reflect.Type // its interface
	build func(kit) any
	// instance builds a consensus for a series.
	instance func(kit) consensus.Instance[order.Batch]
	bind     func(sim.Model, func(*upon.Process, upon.Network) any) (*scenario.Stack, error)
}

// implement describes an algorithm for the abstraction M.
func implement[M any](s spec.Spec[M], build func(kit) M) algorithm {
	return algorithm{
		Implements: s.Name, Properties: s.Properties, kind: reflect.TypeFor[M](),
		build: func(k kit) any { return build(k) },
		bind: func(model sim.Model, whole func(*upon.Process, upon.Network) any) (*scenario.Stack, error) {
			return scenario.Bind(s, model, func(p *upon.Process, net upon.Network) M { return whole(p, net).(M) })
		},
	}
}

// kit is what an algorithm is built from: a module for each of its Uses, in order, and
// a value for each of its Settings.
type kit struct {
	p      *upon.Process
	below  [4]any
	values []int64
	means  *Means
}

func (k kit) links(i int) upon.Network { return k.below[i].(upon.Network) }

func usually[M any](what, name string) Use {
	return Use{What: what, kind: reflect.TypeFor[M](), usual: name}
}

func simulated[M any](what string, build func(*upon.Process) M) Use {
	return Use{What: what, kind: reflect.TypeFor[M](), simulated: func(p *upon.Process, _ upon.Network) any { return build(p) }}
}

// wire is the simulator's own network, which the entry's model makes as good as it says.
func wire(what string) Use {
	return Use{What: what, kind: reflect.TypeFor[upon.Network](), simulated: func(_ *upon.Process, net upon.Network) any { return net }}
}

// anyCrashes has no detector, and keeps one process correct.
var anyCrashes = sim.FailSilent.WithCrashes(sim.AllButOne)

// All gives the algorithms, from the wire up.
func All() []Entry { return slices.Clone(table()) }

var table = sync.OnceValue(func() []Entry {
	return slices.Concat(
		about("Links", links()), about("Failure detectors", detectors()), about("Broadcast", broadcasts()), about("Consensus", agreements()),
		about("Order", orders()), about("Rounds", runners()), about("Agreement and commit in rounds", inRounds()),
		about("Election", elections()), about("Mutual exclusion", locks()), about("Snapshots", snapshots()), about("Replication", replications()),
		about("Replicated state machines", logs()))
})

func about(topic string, entries []Entry) []Entry {
	for i := range entries {
		entries[i].Topic = topic
	}
	return entries
}

// Names gives the name of each.
func Names() []string {
	var names []string
	for _, e := range All() {
		names = append(names, e.Name)
	}
	return names
}

// Find gives the algorithm of a name, in any letter case.
func Find(name string) (Entry, error) { return find(name, table()) }

func find(name string, among []Entry) (Entry, error) {
	if i := slices.IndexFunc(among, func(e Entry) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return among[i], nil
	}
	var names []string
	for _, e := range among {
		names = append(names, e.Name)
	}
	return Entry{}, text.Unknown("algorithm", name, names)
}
