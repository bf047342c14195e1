package trace

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/internal/value"
)

// Describe gives the reader's view of any Go value. A struct type called envelope
// with a single field shows as that field, so a module may wrap what it carries
// without cluttering the pictures.
func (n Names) Describe(v any) Value {
	d := describer{names: n}
	return d.describe(reflect.ValueOf(v))
}

// Shower is a value that gives a plainer one to be shown in its place, with processes by name.
type Shower interface {
	Show(name func(upon.ID) string) any
}

// Literal is Describe for a value that is to be read back. It does without a String method whose
// result is not a plain word for a small number, and gives a process out of range by its ID.
func (n Names) Literal(v any) Value {
	d := describer{names: n, literal: true}
	return d.describe(reflect.ValueOf(v))
}

// MostNamed is how many values of a type, from 0 up, [Names.Literal] may give by name.
const MostNamed = 256

// plain gives a value that has a String method without it, unless its name is as good.
func plain(v reflect.Value, name string) (Value, bool) {
	isName := text.Word(name) == name && unicode.IsLetter([]rune(name)[0])
	switch {
	case v.CanInt() && (!isName || uint64(v.Int()) >= MostNamed):
		return atom(fmt.Sprint(v.Int())), true
	case v.CanUint() && (!isName || v.Uint() >= MostNamed):
		return atom(fmt.Sprint(v.Uint())), true
	case v.CanInt(), v.CanUint():
		return atom(name), true
	case v.CanFloat():
		return atom(fmt.Sprint(v.Float())), true
	case v.Kind() == reflect.Bool:
		return atom(fmt.Sprint(v.Bool())), true
	}
	return Value{}, false
}

// Variables gives the state of a module, as a record. It leaves out what only
// wires the module in: functions, timers, indications, a Config, and the other modules of
// the stack, all of which are given.
func (n Names) Variables(m *upon.Module, stack []*upon.Module) Value { return n.Glance(m, stack, 0) }

// Glance is Variables with only the first so many elements of each collection, unless that is zero.
func (n Names) Glance(m *upon.Module, stack []*upon.Module, most int) Value {
	d := describer{names: n, most: most}
	for _, other := range stack {
		if t := reflect.TypeOf(other.State()); t != nil && t.Kind() == reflect.Pointer {
			d.modules = append(d.modules, t)
		}
	}
	return d.describe(reflect.ValueOf(m.State()))
}

type describer struct {
	names   Names
	modules []reflect.Type
	inside  []uintptr // the references being followed, to stop at a cycle
	parts   int
	most    int // elements of one collection; zero for all
	literal bool
}

var uponPath = reflect.TypeFor[upon.ID]().PkgPath()

func atom(s string) Value { return Value{Text: s} }

// baseName is a type's name without its type arguments.
func baseName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

func (d *describer) describe(v reflect.Value) Value {
	const mostParts = 2_000_000
	if !v.IsValid() {
		return atom("nil")
	}
	if d.parts++; d.parts > mostParts {
		return atom("...")
	}
	if k := v.Kind(); (k == reflect.Pointer || k == reflect.Map || k == reflect.Slice) && !v.IsNil() {
		if len(d.inside) > 64 || k != reflect.Slice && slices.Contains(d.inside, v.Pointer()) {
			return atom("...")
		}
		d.inside = append(d.inside, v.Pointer())
		defer func() { d.inside = d.inside[:len(d.inside)-1] }()
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		inner := d.describe(v.Elem())
		inner.Boxed = inner.Boxed || v.Kind() == reflect.Interface
		return inner
	}
	if !v.CanAddr() { // unexported fields can be read only through an address
		fresh := reflect.New(v.Type()).Elem()
		fresh.Set(v)
		v = fresh
	}
	if known, ok := d.describeKnown(v); ok {
		return known
	}
	switch v.Kind() {
	case reflect.String:
		return Value{Text: v.String(), IsString: true}
	case reflect.Slice, reflect.Array:
		list := Value{Shape: List}
		for i := 0; i < v.Len() && !d.full(&list, v); i++ {
			list.Items = append(list.Items, d.describe(v.Index(i)))
		}
		return list
	case reflect.Map:
		return d.describeMap(v)
	case reflect.Struct:
		return d.describeStruct(v)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return atom(v.Kind().String())
	default:
		return atom(fmt.Sprint(v.Interface()))
	}
}

// describeKnown handles the types that say for themselves how they are shown.
func (d *describer) describeKnown(v reflect.Value) (Value, bool) {
	switch x := v.Interface().(type) {
	case upon.ID:
		return d.process(x), true
	case upon.Group: // as below, but much quicker, for the commonest variable
		set := Value{Shape: Set, Items: make([]Value, 0, x.Len())}
		for id := range x.All() {
			if d.full(&set, v) {
				break
			}
			set.Items = append(set.Items, d.process(id))
		}
		return set, true
	case Value: // it has been described elsewhere
		return x, true
	case Shower:
		if !d.literal {
			return d.describe(reflect.ValueOf(x.Show(d.names.Of))), true
		}
	case upon.MessageID:
		return atom(d.names.Of(x.Origin) + "#" + strconv.Itoa(x.Seq)), true
	case fmt.Stringer:
		if _, isTime := x.(time.Duration); d.literal && !isTime && v.Type().PkgPath() != uponPath {
			return plain(v, fmt.Sprint(x))
		}
		// A record shows its fields, unless it has none that a reader may see.
		if t := v.Type(); t.PkgPath() != uponPath && (t.Kind() != reflect.Struct || t.PkgPath() == "time") {
			return atom(fmt.Sprint(x)), true
		}
	}
	if !strings.HasPrefix(v.Type().PkgPath(), uponPath) {
		return Value{}, false
	}
	all := v.Addr().MethodByName("All")
	if !all.IsValid() || all.Type().NumIn() != 0 || all.Type().NumOut() != 1 || all.Type().Out(0).Kind() != reflect.Func {
		return Value{}, false
	}
	seq := all.Call(nil)[0]
	if seq.Type().CanSeq2() {
		m := d.emptyMap(seq.Type().In(0).In(0), seq.Type().In(0).In(1))
		for key, element := range seq.Seq2() {
			if d.full(&m, v) {
				break
			}
			m.Keys, m.Items = append(m.Keys, d.describe(key)), append(m.Items, d.describe(element))
		}
		return m, true
	}
	set := Value{Shape: Set}
	for member := range seq.Seq() {
		if d.full(&set, v) {
			break
		}
		set.Items = append(set.Items, d.describe(member))
	}
	return set, true
}

func (d *describer) process(id upon.ID) Value {
	if d.literal && uint(id) >= uint(len(d.names)) {
		return atom(strconv.Itoa(int(id)))
	}
	return atom(d.names.Of(id))
}

// full is asked before each element of a collection. If there is no room for it, it notes how many are left out.
func (d *describer) full(shown *Value, collection reflect.Value) bool {
	if d.most == 0 || len(shown.Items) < d.most {
		return false
	}
	if shown.More = -1; collection.Kind() != reflect.Struct {
		shown.More = collection.Len() - d.most
	} else if counted, ok := collection.Addr().Interface().(interface{ Len() int }); ok {
		shown.More = counted.Len() - d.most
	}
	return true
}

func (d *describer) emptyMap(key, element reflect.Type) Value {
	zero := Value{Shape: Map}
	if k := element.Kind(); k != reflect.Map && k != reflect.Struct && k != reflect.Array || len(d.inside) < 8 {
		d.inside = append(d.inside, 0) // bounds the descent into a recursive type
		zero = d.describe(reflect.Zero(element))
		d.inside = d.inside[:len(d.inside)-1]
	}
	return Value{Shape: Map, Zero: &zero, ByProcess: key == reflect.TypeFor[upon.ID]()}
}

// describeMap shows a map[T]struct{}, and a map[T]bool of nothing but true, as
// the sets that they stand for.
func (d *describer) describeMap(v reflect.Value) Value {
	element := v.Type().Elem()
	m := d.emptyMap(v.Type().Key(), element)
	keys := v.MapKeys()
	slices.SortFunc(keys, value.Compare)
	isSet := element.Size() == 0 || element.Kind() == reflect.Bool
	for _, key := range keys {
		if d.full(&m, v) {
			break
		}
		item := v.MapIndex(key)
		isSet = isSet && (item.Kind() != reflect.Bool || item.Bool())
		m.Keys, m.Items = append(m.Keys, d.describe(key)), append(m.Items, d.describe(item))
	}
	if isSet {
		return Value{Shape: Set, Items: m.Keys, More: m.More}
	}
	return m
}

func (d *describer) describeStruct(v reflect.Value) Value {
	record := Value{Shape: Record, Text: baseName(v.Type())}
	if n := v.NumField(); n > 0 {
		room := make([]Value, 2*n)
		record.Keys, record.Items = room[:0:n], room[n:n]
	}
	for i := range v.NumField() {
		f := v.Type().Field(i)
		field := reflect.NewAt(f.Type, v.Field(i).Addr().UnsafePointer()).Elem()
		if d.modules == nil || !d.wiring(field) {
			record.Keys = append(record.Keys, atom(f.Name))
			record.Items = append(record.Items, d.describe(field))
		}
	}
	if record.Text == "envelope" && len(record.Items) == 1 {
		return record.Items[0]
	}
	return record
}

func (d *describer) wiring(v reflect.Value) bool {
	t := v.Type()
	if t.Kind() == reflect.Interface {
		if t.NumMethod() > 0 {
			return true
		}
		t = cmp.Or(reflect.TypeOf(v.Interface()), t)
	}
	if t.Kind() == reflect.Pointer && t.Elem().PkgPath() == uponPath {
		return !slices.Contains([]string{"Set", "Map", "Seen", "Group", "Tally", "HoldBack", "Inbox", "ID", "MessageID"}, baseName(t.Elem()))
	}
	return t.Name() == "Config" || t.Kind() == reflect.Func || t.Kind() == reflect.Chan || slices.Contains(d.modules, t)
}
