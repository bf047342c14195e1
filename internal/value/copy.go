package value

import (
	"encoding"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// MaxDepth is how deeply a value may nest. It also ends the walk of a cycle.
const MaxDepth = 10_000

// Flaw says why no wire or disk could carry a value.
type Flaw struct {
	What   string
	Remedy string
}

// shape is what a struct type says of all its values.
type shape struct {
	flaw   *Flaw
	opaque bool  // it encodes itself
	open   []int // the fields that may hold a reference
	// boxes are the offsets of the open fields, if each of them is an any.
	boxes []uintptr
}

var shapes cache[*shape]

func shapeOf(t reflect.Type) *shape { return shapes.get(t, examine) }

func examine(t reflect.Type) *shape {
	s := &shape{opaque: encodesItself(t)}
	if s.opaque && flat(t) {
		return &shape{} // it cannot change, and sees to its own encoding
	}
	for i := 0; i < t.NumField() && !s.opaque && s.flaw == nil; i++ {
		switch f := t.Field(i); {
		case !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct):
			s.flaw = unexported(t, f)
		case !plain(f.Type):
			if s.open = append(s.open, i); f.Type == reflect.TypeFor[any]() {
				s.boxes = append(s.boxes, f.Offset)
			}
		}
	}
	if s.flaw == nil && !s.opaque {
		s.flaw = dropped(t)
	}
	if len(s.boxes) < len(s.open) || s.flaw != nil {
		s.boxes = nil
	}
	return s
}

// flat reports whether every field of a struct is a number, a string or a boolean.
func flat(t reflect.Type) bool {
	for f := range t.Fields() {
		if !scalar(f.Type.Kind()) {
			return false
		}
	}
	return true
}

// embeds reports whether t may owe its methods to one of several fields, in
// which case they do not speak for the whole of it.
func embeds(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.Anonymous && t.NumField() > 1 {
			return true
		}
	}
	return false
}

func unexported(t reflect.Type, f reflect.StructField) *Flaw {
	if t.PkgPath() == "github.com/upon/upon" {
		return &Flaw{fmt.Sprintf("it holds an %v, which belongs to one process", t),
			"Use a slice of its contents instead, such as Set.Items gives."}
	}
	return &Flaw{fmt.Sprintf("field %s of %v is unexported, so a codec would drop it", f.Name, t),
		"Start the name of every field with a capital letter."}
}

// plain reports whether all values of t can be carried and hold no reference.
func plain(t reflect.Type) bool {
	switch k := t.Kind(); k {
	case reflect.Struct:
		s := shapeOf(t)
		return s.flaw == nil && !s.opaque && len(s.open) == 0
	case reflect.Array:
		return plain(t.Elem()) && lopsided(t) == nil
	default:
		return scalar(k) && lopsided(t) == nil
	}
}

func scalar(k reflect.Kind) bool {
	return reflect.Bool <= k && k <= reflect.Float64 && k != reflect.Uintptr || k == reflect.String
}

// Frozen reports whether m can be carried and can never change, for want of any
// pointer, slice or map. It is quick, and spares most messages a [Copy].
func Frozen(m any) bool {
	t := reflect.TypeOf(m)
	if t != nil && t.Kind() == reflect.Struct {
		// The usual message is envelopes within envelopes. A struct that holds an any is
		// wider than a pointer, so its box points at it.
		if boxes := shapeOf(t).boxes; boxes != nil {
			for _, offset := range boxes {
				if !Frozen(*(*any)(unsafe.Add(boxOf(&m).data, offset))) {
					return false
				}
			}
			return true
		}
	}
	return frozen(reflect.ValueOf(m))
}

// FrozenAt is Frozen for what a pointer points to.
func FrozenAt(pointer any) bool { return frozen(reflect.ValueOf(pointer).Elem()) }

func frozen(v reflect.Value) bool {
	switch k := v.Kind(); k {
	case reflect.Invalid:
		return true
	case reflect.Interface:
		return frozen(v.Elem())
	case reflect.Struct:
		s := shapeOf(v.Type())
		for _, i := range s.open {
			if !frozen(v.Field(i)) {
				return false
			}
		}
		return s.flaw == nil && !s.opaque
	default:
		return scalar(k) && lopsided(v.Type()) == nil
	}
}

// Identical reports whether a and b are the very same boxed value, as when a loop
// sends one message to all.
func Identical(a, b any) bool { return *boxOf(&a) == *boxOf(&b) }

// box is how Go lays out an any.
type box struct{ kind, data unsafe.Pointer }

func boxOf(v *any) *box { return (*box)(unsafe.Pointer(v)) }

// Copy gives a copy of m that shares nothing with it, as a wire or a disk would.
func Copy(m any) (any, *Flaw) {
	flaw := detach(reflect.ValueOf(&m).Elem(), 0)
	return m, flaw
}

// detach replaces each reference within v, which can be set, by one to a copy.
func detach(v reflect.Value, depth int) *Flaw {
	if depth > MaxDepth {
		return &Flaw{fmt.Sprintf("it refers to itself, or nests more than %d deep", MaxDepth),
			"Refer to other values by an id rather than by a pointer."}
	} else if v.Kind() != reflect.Struct {
		if flaw := lopsided(v.Type()); flaw != nil {
			return flaw
		}
	}
	switch k := v.Kind(); k {
	case reflect.Struct:
		return detachStruct(v, depth)
	case reflect.Slice, reflect.Array:
		if k == reflect.Slice && !v.IsNil() {
			fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
			reflect.Copy(fresh, v)
			v.Set(fresh)
		}
		if plain(v.Type().Elem()) {
			return nil
		}
		for i := range v.Len() {
			if flaw := detach(v.Index(i), depth+1); flaw != nil {
				return flaw
			}
		}
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return nil
		}
		fresh, flaw := detached(v.Elem(), depth+1)
		if k == reflect.Pointer {
			fresh = fresh.Addr()
		}
		v.Set(fresh)
		return flaw
	case reflect.Map:
		return detachMap(v, depth)
	default:
		if !scalar(k) {
			return &Flaw{fmt.Sprintf("it holds a %v", v.Type()),
				"Use numbers, strings and booleans, and structs, slices and maps of them."}
		}
	}
	return nil
}

func detached(v reflect.Value, depth int) (reflect.Value, *Flaw) {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	return fresh, detach(fresh, depth)
}

func detachStruct(v reflect.Value, depth int) *Flaw {
	s := shapeOf(v.Type())
	if s.opaque {
		if t, isTime := reflect.TypeAssert[time.Time](v); isTime && timeFlaw(t) != nil {
			return timeFlaw(t)
		}
		fresh, err := reencode(v)
		if err != nil {
			return &Flaw{fmt.Sprintf("its %v does not survive encoding: %v", v.Type(), err),
				"Mend MarshalBinary and UnmarshalBinary."}
		}
		v.Set(fresh)
	}
	for _, i := range s.open {
		if flaw := detach(v.Field(i), depth+1); flaw != nil {
			return flaw
		}
	}
	return s.flaw
}

func reencode(v reflect.Value) (reflect.Value, error) {
	from, to := reflect.New(v.Type()), reflect.New(v.Type())
	from.Elem().Set(v)
	encoded, err := from.Interface().(encoding.BinaryMarshaler).MarshalBinary()
	if err == nil {
		err = to.Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(encoded)
	}
	return to.Elem(), err
}

func detachMap(v reflect.Value, depth int) *Flaw {
	if v.IsNil() {
		return nil
	}
	if flaw := keyFlaw(v.Type()); flaw != nil {
		return flaw
	}
	fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
	for entry := v.MapRange(); entry.Next(); {
		if _, flaw := detached(entry.Key(), depth+1); flaw != nil {
			return flaw
		} else if !entry.Key().Equal(entry.Key()) {
			return &Flaw{fmt.Sprintf("it holds a %v with a NaN for a key", v.Type()), "Key the map by something that equals itself."}
		}
		element, flaw := detached(entry.Value(), depth+1)
		if flaw != nil {
			return flaw
		}
		fresh.SetMapIndex(entry.Key(), element)
	}
	v.Set(fresh)
	return nil
}
