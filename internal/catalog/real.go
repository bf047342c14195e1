package catalog

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// Means are what a stack takes from a real runtime, in the place of the simulator's oracles.
type Means struct {
	Perfect    func(*upon.Process) fd.Perfect
	Eventually func(*upon.Process) fd.Suspector
	Omega      func(*upon.Process) fd.Leader
	// Tolerated is the most processes that may fail.
	Tolerated int
	// Delay is the bound on delays, or zero. It stands for each such setting that the name of the stack leaves out.
	Delay time.Duration
}

// Needs are what a stack asks of a real runtime.
type Needs struct {
	FairLoss bool // it is made for the bare network
	Storage  bool
}

// RealStack is [Stack] for a real runtime. Rounds in lock step come from a synchronizer.
func RealStack(name string, means Means) (*scenario.Stack, Needs, error) {
	plan, err := NewPlan(name)
	if err != nil {
		return nil, Needs{}, err
	}
	needs := Needs{FairLoss: plan.Model.Links == sim.FairLossLinks && !plan.Model.LockStep}
	plan.means = &means
	for _, l := range plan.order {
		needs.Storage = needs.Storage || l.stores
		if l.simulated != nil {
			l.simulated = means.standIn(l.use)
		}
		means.bound(l)
	}
	stack, err := plan.stack()
	return stack, needs, err
}

func (m Means) standIn(use Use) func(*upon.Process, upon.Network) any {
	return func(p *upon.Process, net upon.Network) any {
		switch {
		case use.kind == reflect.TypeFor[upon.Network]():
			return net
		case use.kind == reflect.TypeFor[round.Runner]():
			return round.NewCrashSynchronizer(p, net, m.Perfect(p))
		case use.kind == reflect.TypeFor[fd.Leader]():
			return m.Omega(p)
		case strings.Contains(use.What, "eventual"):
			return m.Eventually(p)
		default:
			return m.Perfect(p)
		}
	}
}

func (m Means) bound(l *layer) {
	const beats = 16
	usual := map[string]time.Duration{"delay": m.Delay, "length": m.Delay}
	if slices.ContainsFunc(l.Settings, func(s Setting) bool { return s.Name == "delay" }) {
		usual["period"] = m.Delay / beats
	}
	for i, s := range l.Settings {
		if usual[s.Name] > 0 && !slices.ContainsFunc(l.words, func(word string) bool { return strings.HasPrefix(word, s.Name+"=") }) {
			l.values[i] = int64(usual[s.Name])
		}
	}
}

// tolerated is the f that an algorithm is built with.
func (k kit) tolerated() int {
	if k.means != nil {
		return k.means.Tolerated
	}
	return sim.Tolerated(k.p)
}
