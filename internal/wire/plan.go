// Package wire turns messages and stable variables into bytes, and back.
//
// CBOR carries all that the types themselves describe. What it cannot say is the Go type of a value
// that is held as an interface. So a value is written as a sequence of CBOR items: itself with each
// interface left empty, and then for each of those a hash of the name of its type, and its value in the same way.
package wire

import (
	"hash/fnv"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/upon/upon/internal/value"
)

// The heads of the two items that this package writes itself, each followed by four bytes.
const (
	headTag   = 0x1a // an unsigned integer
	headBytes = 0x5a // a byte string, by its length
	headSize  = 5
)

// The tags that name no type.
const (
	tagNil uint32 = iota
	tagPointer
	firstTag
)

var (
	encoding = must(cbor.EncOptions{Time: cbor.TimeRFC3339Nano, NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone, OmitEmpty: cbor.OmitEmptyGoValue}.UserBufferEncMode())
	decoding = must(cbor.DecOptions{
		MaxNestedLevels: value.MaxDepth + 2, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
		IndefLength: cbor.IndefLengthForbidden, UTF8: cbor.UTF8DecodeInvalid,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
	}.DecMode())
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// plan is what is worked out once for a type.
type plan struct {
	of  reflect.Type
	tag uint32
	// slotted says that a value may have slots. For a struct, fields are those that lead to one.
	slotted bool
	fields  []field
	// suspect says that a value has to be examined: it may be unfit, or a cycle.
	suspect bool
	// terse, if set, points to a twin of a struct that CBOR writes as an array, which is half the bytes and the time.
	// Only a value in an interface is written so. A stable variable keeps the names of its fields.
	terse reflect.Type
}

type field struct {
	index      int
	name       string
	slot, late bool
}

// isSlot reports whether a value is written after what holds it. Besides interfaces, that is a pointer to what
// may be written as null, which CBOR could not tell from a nil pointer.
func isSlot(t reflect.Type) bool {
	return t.Kind() == reflect.Interface || t == reflect.TypeFor[*time.Time]() ||
		t.Kind() == reflect.Pointer && slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface}, t.Elem().Kind())
}

var plans sync.Map // reflect.Type → *plan

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(fullName(t))) // a hash takes anything
	p := &plan{of: t, tag: max(hash.Sum32(), firstTag), slotted: value.Reaches(t, isSlot), suspect: value.Reaches(t, func(t reflect.Type) bool {
		return value.Suspect(t) || slices.ContainsFunc(value.Parts(t), func(part reflect.Type) bool {
			return value.Reaches(part, func(inner reflect.Type) bool { return inner == t })
		})
	})}
	for i := 0; p.slotted && t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f := t.Field(i); value.Reaches(f.Type, isSlot) {
			p.fields = append(p.fields, field{i, f.Name + " of " + t.String(), isSlot(f.Type), f.Tag.Get("wire") == value.LateTag})
		}
	}
	if !p.suspect && t.Kind() == reflect.Struct {
		p.terse = terse(t)
	}
	plans.Store(t, p)
	return p
}

func terse(t reflect.Type) reflect.Type {
	fields := []reflect.StructField{{Name: "_", PkgPath: "wire", Type: reflect.TypeFor[struct{}](), Tag: `cbor:",toarray"`}}
	for f := range t.Fields() {
		if f.Anonymous || !f.IsExported() {
			return nil
		}
		fields = append(fields, reflect.StructField{Name: f.Name, Type: f.Type})
	}
	if own := reflect.PointerTo(t); own.Implements(reflect.TypeFor[cbor.Marshaler]()) || len(value.Parts(t)) == 0 {
		return nil
	}
	return reflect.PointerTo(reflect.StructOf(fields))
}

// as gives a pointer to a value in the form in which it is written.
func (p *plan) as(pointer any, boxed bool) any {
	if boxed && p.terse != nil {
		return value.Recast(pointer, p.terse)
	}
	return pointer
}

// fullName has the path of the package, where String has only its name.
func fullName(t reflect.Type) string {
	name := t.PkgPath() + " " + t.String()
	if k := t.Kind(); t.Name() == "" && k != reflect.Struct {
		for _, part := range value.Parts(t) {
			name += " " + fullName(part)
		}
	}
	return name
}

// walk visits the slots of v, which can be set, in a fixed order. It first replaces each
// slice, map and pointer on the way by a copy, so that a visit changes nothing but v.
func (p *plan) walk(v reflect.Value, within *field, visit func(slot reflect.Value, within *field)) {
	if !p.slotted {
		return
	}
	switch k := v.Kind(); {
	case k == reflect.Struct:
		for i := range p.fields {
			if f := &p.fields[i]; f.slot {
				visit(v.Field(f.index), f)
			} else {
				planOf(v.Field(f.index).Type()).walk(v.Field(f.index), f, visit)
			}
		}
	case isSlot(p.of):
		visit(v, within)
	case k != reflect.Array && v.IsNil():
	case k == reflect.Pointer:
		fresh := reflect.New(p.of.Elem())
		fresh.Elem().Set(v.Elem())
		planOf(p.of.Elem()).walk(fresh.Elem(), within, visit)
		v.Set(fresh)
	case k == reflect.Map:
		fresh, element, inner, keys := reflect.MakeMapWithSize(p.of, v.Len()), reflect.New(p.of.Elem()).Elem(), planOf(p.of.Elem()), v.MapKeys()
		slices.SortFunc(keys, value.Compare)
		for _, key := range keys {
			if old := v.MapIndex(key); old.IsValid() { // or else the key is a NaN that came off the wire
				element.Set(old)
				inner.walk(element, within, visit)
				fresh.SetMapIndex(key, element)
			}
		}
		v.Set(fresh)
	default:
		if k == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(p.of, 0, v.Len()), v))
		}
		inner := planOf(p.of.Elem())
		for i := range v.Len() {
			inner.walk(v.Index(i), within, visit)
		}
	}
}
