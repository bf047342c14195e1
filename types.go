package upon

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/upon/upon/internal/value"
)

// Register lets this process decode a T that comes to it as an interface, in a message or from stable
// storage. [Deliver] does so for its own type, and the usual numbers, strings and slices of them need it
// nowhere. It is for what is left: a payload that a handler takes as an any, and looks into by itself.
func Register[T any](p *Process) { p.register(reflect.TypeFor[T]()) }

// Unfit says why a T could not be sent or stored and then read again, by a process that knows the same types as this one. It
// gives nil if it could. It is for a module that would rather refuse a value than fail a step.
func Unfit[T any](p *Process, v T) error {
	if _, flaw := value.Copy(v); flaw != nil {
		return fmt.Errorf("%s. %s", flaw.What, flaw.Remedy)
	}
	if _, t := p.strangerWithin(&v); t != nil {
		return fmt.Errorf("it holds a %v as an interface. First call upon.Register[%[1]v]", t)
	}
	return nil
}

func (p *Process) register(t reflect.Type) {
	if t != nil && t.Kind() != reflect.Interface && !has(p.types, t) {
		p.types = append(p.types, t)
	}
}

// usual are the types that every process knows, the commonest first.
var usual = []reflect.Type{
	reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[bool](), reflect.TypeFor[[]byte](),
	reflect.TypeFor[int8](), reflect.TypeFor[int16](), reflect.TypeFor[int32](), reflect.TypeFor[int64](),
	reflect.TypeFor[uint](), reflect.TypeFor[uint8](), reflect.TypeFor[uint16](), reflect.TypeFor[uint32](), reflect.TypeFor[uint64](),
	reflect.TypeFor[float32](), reflect.TypeFor[float64](), reflect.TypeFor[struct{}](),
	reflect.TypeFor[[]string](), reflect.TypeFor[[]int](), reflect.TypeFor[[]bool](), reflect.TypeFor[[]float64](), reflect.TypeFor[[]any](),
	reflect.TypeFor[map[string]any](), reflect.TypeFor[map[string]string](), reflect.TypeFor[map[string]int](),
	reflect.TypeFor[ID](), reflect.TypeFor[[]ID](), reflect.TypeFor[Group](), reflect.TypeFor[MessageID](),
	reflect.TypeFor[time.Duration](), reflect.TypeFor[time.Time](),
}

func has(types []reflect.Type, t reflect.Type) bool {
	for _, other := range types {
		if value.Identical(other, t) {
			return true
		}
	}
	return false
}

// Types gives the types that the process can decode, but for the first so many. Later ones are added at the end.
func (h *Host) Types(skip int) []reflect.Type {
	if skip < len(usual) {
		return slices.Concat(usual[skip:], h.p.types)
	}
	return h.p.types[skip-len(usual):]
}

// demand fails a strict process that has been given a value which it could not have decoded, knowing only its first so many types.
func (p *Process) demand(how string, v any, types int) {
	if field, t := value.Stranger(v, func(t reflect.Type) bool { return has(p.types[:types], t) || has(usual, t) }); t != nil {
		p.stranger(how, field, t)
	}
}

// demandWithin is demand for what a pointer points to, whose own type is known from the code.
func (p *Process) demandWithin(key string, pointer any) {
	if field, t := p.strangerWithin(pointer); t != nil {
		p.stranger("loaded "+key+", a value", field, t)
	}
}

func (p *Process) strangerWithin(pointer any) (field string, t reflect.Type) {
	own := reflect.TypeOf(pointer)
	return value.Stranger(pointer, func(t reflect.Type) bool { return t == own || has(p.types, t) || has(usual, t) })
}

func (p *Process) stranger(how, field string, t reflect.Type) {
	what := fmt.Sprintf("%s of the type %v", how, t)
	if field != "" {
		what = fmt.Sprintf("%s whose field %s holds a %v", how, field, t)
	}
	p.fail(&Breach{
		Kind: Uncarriable, What: what + ". It has not subscribed to that type, so off a real wire or disk it could not tell what it is",
		Remedy: fmt.Sprintf("Subscribe to it with upon.Deliver, or first call upon.Register[%v](p) in the constructor.", t),
	})
}
