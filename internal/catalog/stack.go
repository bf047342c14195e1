package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Plan is a stack, worked out from its name. For each module that a layer uses, it
// takes the nearest named layer below that fits, or else the usual one. Layers that
// take the same module share it.
type Plan struct {
	// Model is that of the top layer, made as kind as the other layers need.
	Model sim.Model

	means *Means // if it is for a real runtime
	named []*layer
	order []*layer // from the bottom up
}

type layer struct {
	Entry
	words     []string // that name it
	values    []int64
	below     []int // in the plan's order
	simulated func(*upon.Process, upon.Network) any
	use       Use  // if it is simulated
	series    bool // it is a series of instances of the algorithm
	place     int  // in the plan's order, from 1; zero until it has one
}

// Stack builds what a name asks for, such as "causal over eager-rb over acked-link
// timeout=5ms". The specification is that of the algorithm on top.
func Stack(name string) (*scenario.Stack, error) {
	plan, err := NewPlan(name)
	if err != nil {
		return nil, err
	}
	return plan.stack()
}

func (plan *Plan) stack() (*scenario.Stack, error) {
	stack, err := plan.named[0].bind(plan.Model, plan.Build)
	if err != nil {
		return nil, err
	}
	var layers []string
	for _, l := range plan.named {
		layers = append(layers, strings.Join(l.words, " "))
	}
	stack.Roles = plan.named[0].roles
	stack.Setup = []string{"algorithm " + strings.Join(layers, " over ")}
	return stack, nil
}

// NewPlan reads the name of a stack.
func NewPlan(name string) (*Plan, error) {
	plan := &Plan{}
	if err := plan.read(strings.Fields(name)); err != nil {
		return nil, err
	}
	plan.place(plan.named[0], 1)
	for i, l := range plan.named {
		if l.place == 0 {
			var uses []string
			for _, use := range plan.named[i-1].Uses {
				uses = append(uses, use.What)
			}
			return nil, fmt.Errorf("%s cannot run over %s: it uses %s", plan.named[i-1].Name, l.Name, text.List(uses, "and"))
		}
	}
	for _, l := range plan.order {
		if l.series && l.instance == nil {
			return nil, fmt.Errorf("%s cannot run in a series: all its processes must propose at the same time", l.Name)
		}
	}
	plan.chooseModel()
	return plan, nil
}

func (plan *Plan) read(words []string) error {
	const mostLayers = 8
	malformed := fmt.Errorf(`a stack is up to %d algorithms joined by "over", as in "causal over eager-rb over acked-link timeout=5ms"`, mostLayers)
	if len(words) == 0 {
		return errors.New(`no algorithm is named. For one of the library's, start with a line such as "algorithm lazy-rb". For your own, use check.Scenario in a test`)
	}
	wantsName := true
	for _, word := range words {
		switch setting, value, isSetting := strings.Cut(word, "="); {
		case wantsName && len(plan.named) < mostLayers:
			e, err := find(word, nameable())
			if err != nil {
				return err
			}
			plan.named, wantsName = append(plan.named, newLayer(e)), false
		case !wantsName && isSetting:
			if err := plan.named[len(plan.named)-1].set(setting, value); err != nil {
				return err
			}
		case !wantsName && strings.EqualFold(word, "over"):
			wantsName = true
		default:
			return malformed
		}
	}
	if wantsName {
		return malformed
	}
	return nil
}

var nameable = sync.OnceValue(func() []Entry { return append(All(), oracles()...) })

func newLayer(e Entry) *layer {
	l := &layer{Entry: e, words: []string{e.Name}}
	for _, s := range e.Settings {
		l.values = append(l.values, s.usual)
	}
	return l
}

func (l *layer) set(name, typed string) (err error) {
	var names []string
	for i, s := range l.Settings {
		if names = append(names, s.Name); strings.EqualFold(s.Name, name) {
			l.values[i], err = s.parse(typed)
			word := s.Name + "=" + s.show(l.values[i])
			if slices.ContainsFunc(l.words, func(w string) bool { return w != word && strings.HasPrefix(w, s.Name+"=") }) && err == nil {
				return fmt.Errorf("%s is set twice for %s", s.Name, l.Name)
			}
			if other, differs := l.instead[word]; differs {
				l.algorithm = other
			}
			if !slices.Contains(l.words, word) {
				l.words = append(l.words, word)
			}
			return err
		}
	}
	return text.Unknown("setting of "+l.Name+" called", name, names)
}

// place puts a layer in the order after all that it uses, which it looks for among the
// named layers from one on. It gives the layer's index.
func (plan *Plan) place(l *layer, from int) int {
	if l.place > 0 {
		return l.place - 1
	}
	for _, use := range l.Uses {
		fits := func(named *layer) bool {
			return named.kind.AssignableTo(use.kind) ||
				named.kind == reflect.TypeFor[fd.Perfect]() && use.kind == reflect.TypeFor[fd.Suspector]()
		}
		lower, next := &layer{Entry: Entry{Name: use.kind.String() + use.What}, simulated: use.simulated, use: use}, from
		if i := slices.IndexFunc(plan.named[from:], fits); i >= 0 {
			lower, next = plan.named[from+i], from+i+1
		} else if use.usual != "" {
			e, _ := Find(use.usual) // a test builds every entry
			if l.series && e.Name == "lazy-rb" {
				e, _ = Find(eager.usual) // which does not keep every decision
			}
			lower = newLayer(e)
		}
		lower.series = use.series
		index := plan.place(lower, next)
		if l.below = append(l.below, index); l.heir {
			l.Model = plan.order[index].Model
			if use.series { // an instance that is gone neither resends nor recovers
				l.Model = crashStop(l.Model)
			}
		}
	}
	same := func(other *layer) bool {
		return other.Name == l.Name && other.series == l.series && slices.Equal(other.below, l.below)
	}
	if i := slices.IndexFunc(plan.order, same); i >= 0 && !slices.Contains(plan.named, l) {
		return i
	}
	plan.order = append(plan.order, l)
	l.place = len(plan.order)
	return l.place - 1
}

func crashStop(m sim.Model) sim.Model {
	if m.Recovery {
		return sim.FailNoisy
	}
	return m
}

// chooseModel has the links be those that the lowest link algorithm is made for.
func (plan *Plan) chooseModel() {
	const many = 1000
	m, linked := plan.named[0].Model, false
	for _, l := range plan.named {
		if l.kind == reflect.TypeFor[round.Runner]() { // rounds are made, and no longer assumed
			m.Name, m.LockStep, m.Links = l.Model.Name, false, l.Model.Links
		}
		if l.Model.Crashes.Of(many) < m.Crashes.Of(many) {
			m.Crashes = l.Model.Crashes
		}
		if l.kind == reflect.TypeFor[upon.Network]() {
			m.Links, linked = l.Model.Links, true
		} else if !linked && l.Model.Links == sim.FIFOLinks {
			m.Links = sim.FIFOLinks
		}
		m.MaxDelay, m.Detectors = max(m.MaxDelay, l.Model.MaxDelay), m.Detectors|l.Model.Detectors
		if l.drift != nil {
			m.Drift = l.drift(kit{values: l.values})
		}
		for id := range l.Model.Immune.All() {
			m.Immune.Add(id)
		}
	}
	if m.Recovery {
		m.Detectors &= sim.EventualDetectors
	}
	plan.Model = m
}

// Build makes the stack of one process, and gives its top module.
func (plan *Plan) Build(p *upon.Process, net upon.Network) any {
	built := make([]any, 0, 8)
	for _, l := range plan.order {
		if l.simulated != nil {
			built = append(built, l.simulated(p, net))
			continue
		}
		k := kit{p: p, values: l.values, means: plan.means}
		for i, index := range l.below {
			k.below[i] = built[index]
		}
		if l.series {
			built = append(built, series(k, l.instance))
		} else {
			built = append(built, l.build(k))
		}
	}
	return built[len(built)-1]
}
