package upon

import (
	"slices"

	"github.com/upon/upon/internal/source"
)

// Deliveries is a module's Deliver indication, which carries messages of any
// type to those who subscribed to that type.
type Deliveries struct{ outlet }

// NewDeliveries gives the module a Deliver indication.
func NewDeliveries(m *Module) *Deliveries {
	m.indicates = true
	return &Deliveries{outlet{module: m, name: "Deliver", strict: true}}
}

// Handle subscribes h. A module's OnDeliver method is this one call.
func (d *Deliveries) Handle(h Handler) {
	d.module.process.refuseTwin(&d.outlet, h)
	d.module.process.refuseLeak(&d.outlet)
	d.module.process.register(h.kind)
	d.subscribe(h, nil)
}

// Trigger is "trigger ⟨Deliver | from, m⟩". The subscribers run after the
// current handler has returned. A message that none of them takes is a [Breach].
func (d *Deliveries) Trigger(from ID, m any) { d.trigger(from, m) }

// Indication is any other indication of a module, such as Crash or Decide.
type Indication[T any] struct{ outlet }

// NewIndication gives the module an indication, with its name in traces.
func NewIndication[T any](m *Module, name string) *Indication[T] {
	m.indicates = true
	return &Indication[T]{outlet{module: m, name: name}}
}

// Handle subscribes handle. A module's On… method is this one call.
func (i *Indication[T]) Handle(handle func(T)) { i.subscribe(handlerOf(handle), nil) }

// HandleAfter subscribes a handler that may be late. In place of all that was
// triggered so far it is told known, and then it hears what follows. This is how a
// failure detector tells a new subscriber what already holds, once.
func (i *Indication[T]) HandleAfter(known []T, handle func(T)) {
	h, m := handlerOf(handle), i.module
	skip := 0
	for _, q := range m.queue[m.head:] {
		if q.outlet == &i.outlet {
			skip++
		}
	}
	i.subscribe(h, &skip)
	if len(known) > 0 {
		private := &outlet{module: m, name: i.name}
		private.subscribe(h, nil)
		for _, v := range known {
			private.trigger(m.process.self, v)
		}
	}
}

// Trigger is the pseudocode's "trigger". The subscribers, if there are any, run
// after the current handler has returned.
func (i *Indication[T]) Trigger(v T) { i.trigger(i.module.process.self, v) }

func handlerOf[T any](handle func(T)) Handler {
	return Handler{code: handle, take: func(_ ID, v any) bool {
		t, _ := v.(T) // fails only for a nil interface, which is T's zero
		handle(t)
		return true
	}}
}

// outlet is what the two kinds of indication share.
type outlet struct {
	module      *Module
	name        string
	strict      bool // somebody must take each value
	subscribers []subscriber
	room        [1]subscriber `state:"-"` // spares most outlets an allocation
}

type subscriber struct {
	Handler
	scope *Scope  // whose closing ends the subscription
	after *Module `state:"-"` // the latest module mounted when it subscribed
	skip  *int    // how many queued values it already knows of
}

type queued struct {
	outlet *outlet
	from   ID
	value  any
}

func (o *outlet) subscribe(h Handler, skip *int) {
	p := o.module.process
	if o.subscribers == nil {
		o.subscribers = o.room[:0]
	} else if size := len(o.subscribers); size == cap(o.subscribers) {
		o.subscribers = append(make([]subscriber, 0, 3*size+1), o.subscribers...) // a check builds stacks by the thousand
	}
	o.subscribers = append(o.subscribers, subscriber{h, p.building, p.last, skip})
	if s := p.building; s != nil && o.module.scope != s {
		s.borrowed = append(s.borrowed, o)
	}
}

func (o *outlet) trigger(from ID, v any) {
	m := o.module
	p := m.process
	p.spend()
	if m.closed() {
		return
	}
	if len(m.queue) == 0 {
		at := len(p.ready)
		for at > 0 && p.ready[at-1].above(m) {
			at--
		}
		if at == len(p.ready) {
			p.ready = append(p.ready, m)
		} else {
			p.ready = slices.Insert(p.ready, at, m)
		}
	}
	m.queue = append(m.queue, queued{o, from, v})
	m.triggered++
}

// drain runs the queued indications, and those they trigger, to the end.
func (p *Process) drain() {
	for len(p.ready) > 0 {
		m := p.ready[len(p.ready)-1]
		q := &m.queue[m.head]
		o, from, value := q.outlet, q.from, q.value // field by field is quicker, just after a write
		q.value = nil
		if m.head++; m.head == len(m.queue) {
			m.queue, m.head = m.queue[:0], 0
			p.ready = p.ready[:len(p.ready)-1]
		}
		if m.closed() {
			continue
		}
		p.step.indicated++
		p.step.outlet = o
		if p.step.observer != nil {
			p.step.observer.Indicated(m, o.name, from, value)
		}
		p.dispatch(o, from, value)
	}
}

func (p *Process) dispatch(o *outlet, from ID, v any) {
	taken := false
	subscribers := o.subscribers
	for i := range subscribers {
		s := &subscribers[i]
		if p.step.observer != nil {
			p.step.observer.Handling(p.owner(s))
		}
		switch {
		case s.scope != nil && s.scope.closed:
		case s.skip != nil && *s.skip > 0:
			*s.skip--
		case s.take(from, v):
			taken = true
			if len(p.guards) > 0 {
				p.runGuards()
			}
		}
	}
	if !taken && o.strict {
		p.fail(unhandled(o, v))
	}
}

// owner is the module of a subscriber. That is the one mounted just before, unless its
// handler is a method of the next: a constructor may subscribe first.
func (p *Process) owner(s *subscriber) *Module {
	if next := s.after.nextType; next != nil && source.IsMethodOf(s.code, next) {
		if i := slices.Index(p.modules, s.after) + 1; i < len(p.modules) && (i > 0 || s.after == &p.net.module) {
			return p.modules[i]
		}
	}
	return s.after
}
