package upon

import (
	"reflect"
	"slices"
	"strconv"
)

// Module is the place of one algorithm in the stack of one process. It owns the
// algorithm's indications, guards, timers and stable storage.
type Module struct {
	process *Process
	name    string
	state   any
	scope   *Scope // nil outside any scope
	order   int    // among the modules of its scope, or of the process

	scopes *Scopes // if this is the module of one

	nextType reflect.Type `state:"-"` // the state of the module mounted just after

	queue     []queued  `state:"-"`
	head      int       `state:"-"`
	room      [2]queued `state:"-"` // spares most queues an allocation
	indicates bool
	triggered int `state:"-"`
}

// Mount adds a module to the process. The name stands for it in traces and
// scenarios, and the fields of state, a pointer to the algorithm's struct, are
// the variables that they show. A second module of the same name becomes
// "name#2". Build lower modules first: the one mounted last counts as the top.
func (p *Process) Mount(name string, state any) *Module {
	m := &Module{process: p, state: state, scope: p.building}
	m.queue = m.room[:0]
	siblings := &p.modules
	if m.scope != nil {
		name = m.scope.path + name
		siblings = &m.scope.modules
	}
	m.name = name
	for i := 2; slices.ContainsFunc(*siblings, func(o *Module) bool { return o.name == m.name }); i++ {
		m.name = name + "#" + strconv.Itoa(i)
	}
	m.order = len(*siblings)
	*siblings = append(*siblings, m)

	p.last.nextType = reflect.TypeOf(state)
	p.last = m
	p.confirmTwin(m)
	return m
}

// Name is the name given to Mount, after those of the enclosing scopes:
// "rb", or "slot[3].paxos".
func (m *Module) Name() string { return m.name }

// State is the value given to Mount.
func (m *Module) State() any { return m.state }

// Process is the one on which the module is mounted.
func (m *Module) Process() *Process { return m.process }

// Condemn is for a perfect failure detector, as it announces a crash. A real runtime then sees to it that the
// news is true: it takes nothing more from q, and stops q if that is still running.
func (m *Module) Condemn(q ID) {
	if r, ok := m.process.runtime.(Fallible); ok {
		r.Condemn(q)
	}
}

func (m *Module) closed() bool { return m.scope != nil && m.scope.closed }

// above reports whether m's indications go before those of o. The modules of a
// scope rank just above the Scopes that opened it, however late they were mounted.
func (m *Module) above(o *Module) bool {
	switch {
	case m.scope == o.scope:
		return m.order > o.order
	case m.scope.depth() > o.scope.depth():
		return m.scope.parent.module == o || m.scope.parent.module.above(o)
	case m.scope.depth() < o.scope.depth():
		return !o.above(m)
	case m.scope.parent == o.scope.parent:
		return m.scope.key > o.scope.key
	default:
		return m.scope.parent.module.above(o.scope.parent.module)
	}
}

type guard struct {
	module *Module
	cond   func() bool
	do     func()
}

// When is the pseudocode's "upon ⟨condition⟩". After every handler and outside
// request, do runs for as long as cond holds, so do must make cond false in the
// end. cond itself changes nothing.
func (m *Module) When(cond func() bool, do func()) {
	if !m.closed() {
		m.process.guards = append(m.process.guards, guard{m, cond, do})
	}
}

func (p *Process) runGuards() {
	for i := 0; i < len(p.guards); i++ {
		if g := p.guards[i]; g.cond() {
			p.step.guard = g
			p.step.guarded++
			if p.spend(); p.step.observer != nil {
				p.step.observer.Handling(g.module)
			}
			g.do()
			i = -1 // it may have enabled an earlier guard
		}
	}
}
