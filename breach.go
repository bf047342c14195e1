package upon

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/internal/value"
)

// BreachKind says which rule of the contract was broken.
type BreachKind string

// The ways to break the contract.
const (
	Panicked     BreachKind = "panic"
	Endless      BreachKind = "endless step"
	Unhandled    BreachKind = "unhandled message"
	Changed      BreachKind = "message changed after sending"
	Uncarriable  BreachKind = "value that no wire can carry"
	TwoInstances BreachKind = "two instances on one lower module"
	NoOracle     BreachKind = "oracle that the model lacks"
	Refused      BreachKind = "system that the algorithm refuses"
	Misuse       BreachKind = "misuse"
)

// Breach is a broken rule of the contract in the package comment. It is a fault
// of the program rather than of the algorithm, so no property is judged on a run
// that has one.
type Breach struct {
	Kind    BreachKind
	Process ID
	What    string   // what the process did: a sentence that lacks only its subject
	Remedy  string   // in full sentences
	Where   []string // the functions at fault, innermost first, if they are known
}

func (b *Breach) Error() string {
	where := ""
	if len(b.Where) > 0 {
		where = ", in " + b.Where[0]
	}
	return fmt.Sprintf("%s: %v %s%s. %s", b.Kind, b.Process, b.What, where, b.Remedy)
}

// Uncarried is the breach with which a runtime refuses a value. The process did something, such as "sent a message", and
// the value could not leave its memory for some reason.
func Uncarried(did, reason, remedy string) *Breach {
	return &Breach{Kind: Uncarriable, What: fmt.Sprintf("%s that could not leave its memory: %s", did, reason), Remedy: remedy}
}

// fail ends the step. The breach stands even if a module recovers the panic.
func (p *Process) fail(b *Breach) {
	b.Process = p.self
	if p.breach == nil {
		p.breach = b
	}
	panic(b)
}

func (p *Process) misuse(what, remedy string) {
	p.fail(&Breach{Kind: Misuse, What: what, Remedy: remedy, Where: source.Callers()})
}

func panicked(value any) *Breach {
	return &Breach{
		Kind:   Panicked,
		What:   fmt.Sprintf("panicked: %v", value),
		Remedy: "Mend the line named. A handler must cope with its events in any order, and with a system of one process.",
	}
}

func unhandled(o *outlet, m any) *Breach {
	var kinds []string
	for _, s := range o.subscribers {
		if kind := s.kind.String(); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	taken := "nothing subscribes to it"
	if len(kinds) > 0 {
		taken = "its subscribers take only " + strings.Join(kinds, ", ")
	}
	remedy := "Subscribe to that type in the constructor, with upon.Deliver on the module that carries it. " +
		"A T and a *T are different types."
	if o.module != &o.module.process.net.module {
		remedy = "A module delivers the payload that it was given, not its own envelope. If this is the payload: " + remedy
	}
	return &Breach{
		Kind:   Unhandled,
		What:   fmt.Sprintf("got a message of type %T from %s, but %s", m, o.module.name, taken),
		Remedy: remedy,
	}
}

// overspent diagnoses an effect for which the step has no budget left.
func (p *Process) overspent() {
	const often = 100
	b, s := &Breach{Kind: Endless}, &p.step
	switch {
	case !s.running:
		p.misuse("acted outside any step of its own",
			"Make requests through the runtime's Do. Start no goroutine, and share no module between processes.")
	case s.guarded >= often && s.guarded >= s.indicated:
		b.What = fmt.Sprintf("has a guard in %s that still held after running %d times in one step",
			s.guard.module.name, s.guarded)
		b.Remedy = "The action of When must make its condition false: set a flag, or remove what it has handled."
		b.Where = []string{source.Func(s.guard.do)}
	case s.indicated >= often:
		b.What = fmt.Sprintf("has indications that trigger each other without end: %d in one step, the last a %s of %s",
			s.indicated, s.outlet.name, s.outlet.module.name)
		b.Remedy = "Look for a handler whose request triggers that same handler again, and let it stop."
	default:
		b.What = fmt.Sprintf("has a handler that was still going after %d sends, triggers, timers or stores", s.limit)
		b.Remedy = "A handler must return, and nothing arrives while it runs. To repeat or wait, use Every or When."
		b.Where = source.Callers()
	}
	p.fail(b)
}

// twin is a subscription that repeats an earlier one, in type and in code.
type twin struct {
	first  subscriber
	outlet *outlet
}

// refuseTwin fails if h comes from a second instance of an algorithm that is
// already subscribed to o. One function that subscribes twice is not enough, for
// an application may do that: two modules with the same type of state must have
// been mounted, just before the two subscriptions or just after.
func (p *Process) refuseTwin(o *outlet, h Handler) {
	for i := range o.subscribers {
		first := &o.subscribers[i]
		if !value.Identical(first.kind, h.kind) || first.after == p.last || h.code == nil || !source.Same(first.code, h.code) {
			continue
		}
		p.suspect = &twin{*first, o}
		if t := reflect.TypeOf(p.last.state); t != nil && t == reflect.TypeOf(first.after.state) {
			p.fail(p.suspect.breach(p.last))
		}
	}
}

func (p *Process) confirmTwin(mounted *Module) {
	t := p.suspect
	p.suspect = nil
	if t != nil && mounted.state != nil && reflect.TypeOf(mounted.state) == t.first.after.nextType {
		p.fail(t.breach(mounted))
	}
}

func (t *twin) breach(second *Module) *Breach {
	return &Breach{
		Kind: TwoInstances,
		What: fmt.Sprintf("built a second %T on %s, so each would get the other's messages of type %v",
			second.state, t.outlet.module.name, t.first.kind),
		Remedy: "Share one instance between its users, or give each instance a scope: see upon.NewScopes.",
		Where:  source.Callers(),
	}
}
