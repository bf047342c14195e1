package value

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// LateTag marks a field whose type its receiver may learn only later: `wire:"late"`.
const LateTag = "late"

// Late stands in such a field for a value that could not be decoded when it arrived.
type Late interface {
	Decode() (any, error)
}

// Layout says where the values of a type may hold an interface.
type Layout struct {
	Type reflect.Type
	// Open says that they may at all. Fields are then those of a struct that do.
	Open   bool
	Fields []Field
}

// Field is one field of a struct.
type Field struct {
	Index int
	Name  string // with that of its struct
	Late  bool

	offset uintptr
	isAny  bool
}

var layouts cache[*Layout]

// LayoutOf gives that of a type.
func LayoutOf(t reflect.Type) *Layout { return layouts.get(t, layOut) }

func layOut(t reflect.Type) *Layout {
	l := &Layout{Type: t, Open: Reaches(t, func(t reflect.Type) bool { return t.Kind() == reflect.Interface })}
	for i := 0; l.Open && t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f := t.Field(i); Reaches(f.Type, func(t reflect.Type) bool { return t.Kind() == reflect.Interface }) {
			l.Fields = append(l.Fields, Field{i, fmt.Sprintf("%s of %v", f.Name, t), f.Tag.Get("wire") == LateTag, f.Offset, f.Type == reflect.TypeFor[any]()})
		}
	}
	return l
}

// Reaches reports whether a type, or any that it is made of, is of some sort. It does not look into one that encodes itself.
func Reaches(t reflect.Type, sort func(reflect.Type) bool) bool {
	seen := []reflect.Type{t}
	for i := 0; i < len(seen); i++ {
		if sort(seen[i]) {
			return true
		}
		for _, part := range Parts(seen[i]) {
			if !slices.Contains(seen, part) {
				seen = append(seen, part)
			}
		}
	}
	return false
}

// Parts gives the types that a type is directly made of.
func Parts(t reflect.Type) (parts []reflect.Type) {
	switch t.Kind() {
	case reflect.Struct:
		for i := 0; i < t.NumField() && !encodesItself(t); i++ {
			parts = append(parts, t.Field(i).Type)
		}
	case reflect.Map:
		parts = []reflect.Type{t.Key(), t.Elem()}
	case reflect.Slice, reflect.Array, reflect.Pointer:
		parts = []reflect.Type{t.Elem()}
	}
	return parts
}

// Stranger finds a value within m, or m itself, that is held as an interface and whose type is not known.
// The field is empty for m itself. It does not look into a late field.
func Stranger(m any, known func(reflect.Type) bool) (field string, t reflect.Type) {
	if m == nil {
		return "", nil
	}
	if t = reflect.TypeOf(m); !known(t) {
		return "", t
	}
	l := LayoutOf(t)
	switch {
	case !l.Open:
		return "", nil
	case len(l.Fields) == 1 && l.Fields[0].isAny && !l.Fields[0].Late: // an envelope, whose box points at it
		if field, t = Stranger(*(*any)(unsafe.Add(boxOf(&m).data, l.Fields[0].offset)), known); t != nil && field == "" {
			field = l.Fields[0].Name
		}
		return field, t
	default:
		return stranger(reflect.ValueOf(m), known)
	}
}

func stranger(v reflect.Value, known func(reflect.Type) bool) (field string, t reflect.Type) {
	switch v.Kind() {
	case reflect.Interface:
		return Stranger(v.Interface(), known)
	case reflect.Pointer:
		if !v.IsNil() {
			return stranger(v.Elem(), known)
		}
	case reflect.Struct:
		for _, f := range LayoutOf(v.Type()).Fields {
			if f.Late {
				continue
			} else if field, t = stranger(v.Field(f.Index), known); t != nil && field == "" {
				return f.Name, t
			} else if t != nil {
				return field, t
			}
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && t == nil; i++ {
			field, t = stranger(v.Index(i), known)
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, Compare)
		for i := 0; i < len(keys) && t == nil; i++ {
			field, t = stranger(v.MapIndex(keys[i]), known)
		}
	}
	return field, t
}

// Boxed gives what a pointer points to as an any, without the copy that reflect would make. Nobody may change it afterwards.
func Boxed(pointer reflect.Value) any {
	t := pointer.Type().Elem()
	if t.Size() <= unsafe.Sizeof(uintptr(0)) { // it may be held in the box itself
		return pointer.Elem().Interface()
	}
	var m, kind any = nil, t
	*boxOf(&m) = box{boxOf(&kind).data, pointer.UnsafePointer()}
	return m
}

// Recast gives a pointer as one of another type, whose element must be laid out in the same way.
func Recast(pointer any, to reflect.Type) any {
	var kind any = to
	boxOf(&pointer).kind = boxOf(&kind).data
	return pointer
}
