package upon

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/upon/upon/internal/value"
)

// Scopes keeps apart the numbered instances of an algorithm that share lower
// modules, such as one consensus for each slot of a log. A message sent in
// scope k goes to scope k of its receiver: it waits if that scope is not yet
// open, and is dropped if it has closed.
//
// Scopes is itself a lower module: create it before mounting the module that
// uses the instances.
type Scopes struct {
	module *Module
	name   string
	below  []Deliverer
	open   map[int]*Scope
	early  map[int][]earlyMessage
	closed numbers
	saved  *Stable[numbers]
}

// Scope is one open instance.
type Scope struct {
	parent *Scopes
	key    int
	path   string // "slot[3]."
	closed bool

	lanes    []*Deliveries // one for each of parent.below
	modules  []*Module
	borrowed []*outlet           // outside indications that the instance subscribed to
	timers   map[*Timer]struct{} `state:"-"`
}

// scoped is a message on its way between two scopes.
type scoped struct {
	Scope string
	Key   int
	Body  any `wire:"late"` // only an open scope has subscribed to its type
}

type earlyMessage struct {
	lane int
	from ID
	body any
}

// NewScopes prepares instances whose messages travel through the given lower
// modules. Every process gives it the same name.
func NewScopes(p *Process, name string, below ...Deliverer) *Scopes {
	s := &Scopes{open: map[int]*Scope{}, early: map[int][]earlyMessage{}}
	for _, b := range below {
		if !slices.Contains(s.below, b) { // one module may serve an instance in two ways
			s.below = append(s.below, b)
		}
	}
	s.module = p.Mount(name, nil)
	s.module.scopes, s.name = s, s.module.name
	s.saved = NewStable[numbers](s.module, "closed")
	s.closed, _ = s.saved.Load()
	for lane, b := range s.below {
		b.OnDeliver(Handler{kind: reflect.TypeFor[scoped](), of: s, take: func(from ID, v any) bool {
			m, ok := v.(scoped)
			if ok = ok && m.Scope == s.name; ok {
				s.route(lane, from, m)
			}
			return ok
		}})
	}
	return s
}

func (s *Scopes) route(lane int, from ID, m scoped) {
	if scope := s.open[m.Key]; scope != nil {
		scope.hand(lane, from, m.Body)
	} else if !s.Closed(m.Key) {
		s.early[m.Key] = append(s.early[m.Key], earlyMessage{lane, from, m.Body})
	}
}

func (s *Scope) hand(lane int, from ID, body any) {
	p := s.parent.module.process
	if late, ok := body.(value.Late); ok {
		var err error
		if body, err = late.Decode(); err != nil {
			p.fail(&Breach{
				Kind: Uncarriable, What: fmt.Sprintf("got a message for the scope %s[%d] that it cannot decode: %v", s.parent.name, s.key, err),
				Remedy: "Run the same program at every process, and check it first.",
			})
		}
	} else if p.strict {
		p.scoped = append(p.scoped, body)
	}
	s.lanes[lane].Trigger(from, body)
}

func (p *Process) demandScoped() {
	for _, body := range p.scoped {
		p.demand("got a message for a scope", body, len(p.types))
	}
	p.scoped = p.scoped[:0]
}

// Open starts instance key by calling build. The modules mounted and the
// subscriptions made during that call belong to the scope. The messages that
// came early are delivered after the current handler. A key opens only once.
func (s *Scopes) Open(key int, build func(*Scope)) {
	p := s.module.process
	if s.open[key] != nil || s.Closed(key) {
		p.misuse(fmt.Sprintf("opened scope %s[%d] a second time", s.name, key),
			"Give each instance a key of its own. Scopes.Closed tells which keys are spent.")
	}
	scope := &Scope{parent: s, key: key, path: s.name + "[" + strconv.Itoa(key) + "]."}
	for range s.below {
		scope.lanes = append(scope.lanes, NewDeliveries(s.module))
	}
	s.open[key] = scope

	outer := p.building
	p.building = scope
	build(scope)
	p.building = outer

	for _, m := range s.early[key] {
		scope.hand(m.lane, m.from, m.body)
	}
	delete(s.early, key)
}

// Close ends instance key, opened or not, and frees all that it has: modules,
// queued indications, guards, timers, subscriptions and stable variables. If it
// had stored anything, it stays closed after a recovery, so that no instance
// ever runs again having forgotten what it promised.
func (s *Scopes) Close(key int) {
	if !s.closed.add(key) {
		return
	}
	delete(s.early, key)
	if scope := s.open[key]; scope != nil {
		delete(s.open, key)
		scope.free()
	}
	runtime := s.module.process.runtime
	stored := runtime.Keys(s.name + "[" + strconv.Itoa(key) + "].")
	for _, variable := range stored {
		runtime.Erase(variable)
	}
	if len(stored) > 0 {
		s.saved.Store(s.closed)
	}
}

// Closed reports whether instance key has been closed.
func (s *Scopes) Closed(key int) bool { return s.closed.has(key) || s.module.closed() }

func (s *Scope) free() {
	s.closed = true
	for _, m := range s.modules {
		if m.scopes != nil {
			for _, inner := range m.scopes.open {
				inner.free()
			}
		}
	}
	for t := range s.timers {
		t.Stop()
	}
	for _, lane := range s.lanes {
		lane.subscribers, lane.strict = nil, false
	}
	for _, o := range s.borrowed {
		// On a copy, since a dispatch may be ranging over the original.
		o.subscribers = slices.DeleteFunc(slices.Clone(o.subscribers),
			func(sub subscriber) bool { return sub.scope == s })
	}
	p := s.parent.module.process
	p.guards = slices.DeleteFunc(p.guards, func(g guard) bool { return g.module.scope == s })
	s.modules, s.borrowed = nil, nil
}

// refuseLeak refuses an instance that goes past its scope, to the module below.
func (p *Process) refuseLeak(o *outlet) {
	if s := p.building; s != nil && slices.ContainsFunc(o.subscribers, func(sub subscriber) bool { return sub.of == s.parent }) {
		p.misuse(fmt.Sprintf("built scope %s[%d] straight on %s, so its messages would mix with those of the others", s.parent.name, s.key, o.module.name),
			"Give the instance its share of that module: see Scope.Network and broadcast.Scoped.")
	}
}

// depth counts the scopes around a module whose scope is s.
func (s *Scope) depth() int {
	if s == nil {
		return 0
	}
	return 1 + s.parent.module.scope.depth()
}

// Network is this scope's share of net, one of the modules given to [NewScopes].
func (s *Scope) Network(net Network) Network { return scopedNetwork{s.Deliverer(net), s, net} }

// Deliverer delivers this scope's share of the messages of below, one of the
// modules given to [NewScopes]. With [Scope.Wrap] it scopes any abstraction.
func (s *Scope) Deliverer(below Deliverer) Deliverer {
	lane := slices.Index(s.parent.below, below)
	if lane < 0 {
		s.parent.module.process.misuse(
			fmt.Sprintf("used a %T in scope %s[%d], whose Scopes does not listen to it", below, s.parent.name, s.key),
			"Pass that lower module to NewScopes as well.")
	}
	return scopedDeliverer{s.lanes[lane]}
}

// Wrap addresses m to the same scope at whichever process gets it.
func (s *Scope) Wrap(m any) any { return scoped{s.parent.name, s.key, m} }

type scopedDeliverer struct{ lane *Deliveries }

func (d scopedDeliverer) OnDeliver(h Handler) { d.lane.Handle(h) }

type scopedNetwork struct {
	Deliverer
	scope *Scope
	below Network
}

func (n scopedNetwork) Send(to ID, m any) { n.below.Send(to, n.scope.Wrap(m)) }
