package value

import (
	"reflect"
	"unsafe"
)

// Unchanged reports whether m still equals the copy that [Copy] once made of it.
// Unlike reflect.DeepEqual, it takes a NaN to equal itself. It follows the two together, so it ends unless both have become cycles.
func Unchanged(m, copied any) bool {
	t := reflect.TypeOf(m)
	switch {
	case Identical(m, copied) && (t == nil || plain(t)):
		return true
	case t != reflect.TypeOf(copied):
		return false
	case t.Size() > unsafe.Sizeof(uintptr(0)): // its box points at it
		return comparerOf(t)(boxOf(&m).data, boxOf(&copied).data)
	default:
		return unchanged(reflect.ValueOf(m), reflect.ValueOf(copied))
	}
}

// unchanged takes two values of one type, which need have no address.
func unchanged(m, c reflect.Value) bool {
	a, b := reflect.New(m.Type()), reflect.New(m.Type())
	a.Elem().Set(m)
	b.Elem().Set(c)
	return comparerOf(m.Type())(a.UnsafePointer(), b.UnsafePointer())
}

// comparer is made once for a type, since a check compares each message several times.
type comparer func(m, c unsafe.Pointer) bool

var comparers cache[comparer]

func comparerOf(t reflect.Type) comparer { return comparers.get(t, newComparer) }

func sameBytes(m, c unsafe.Pointer, size uintptr) bool {
	return unsafe.String((*byte)(m), size) == unsafe.String((*byte)(c), size)
}

func newComparer(t reflect.Type) comparer {
	switch t.Kind() {
	case reflect.String:
		return func(m, c unsafe.Pointer) bool { return *(*string)(m) == *(*string)(c) }
	case reflect.Struct:
		return structComparer(t)
	case reflect.Array:
		return func(m, c unsafe.Pointer) bool { return sameElements(t.Elem(), m, c, t.Len()) }
	case reflect.Slice:
		element := t.Elem()
		return func(m, c unsafe.Pointer) bool {
			a, b := *(*[]byte)(m), *(*[]byte)(c) // for their addresses and lengths
			return len(a) == len(b) && (len(a) == 0 || sameElements(element, unsafe.Pointer(unsafe.SliceData(a)), unsafe.Pointer(unsafe.SliceData(b)), len(a)))
		}
	case reflect.Pointer:
		return func(m, c unsafe.Pointer) bool {
			if m, c = *(*unsafe.Pointer)(m), *(*unsafe.Pointer)(c); m == nil || c == nil {
				return m == c
			}
			return comparerOf(t.Elem())(m, c)
		}
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return func(m, c unsafe.Pointer) bool { return Unchanged(*(*any)(m), *(*any)(c)) }
		}
		return func(m, c unsafe.Pointer) bool {
			return Unchanged(reflect.NewAt(t, m).Elem().Interface(), reflect.NewAt(t, c).Elem().Interface())
		}
	case reflect.Map:
		return func(m, c unsafe.Pointer) bool {
			return sameEntries(reflect.NewAt(t, m).Elem(), reflect.NewAt(t, c).Elem())
		}
	default:
		size := t.Size()
		return func(m, c unsafe.Pointer) bool { return sameBytes(m, c, size) }
	}
}

func structComparer(t reflect.Type) comparer {
	if shapeOf(t).opaque {
		return func(m, c unsafe.Pointer) bool {
			now, err := reencode(reflect.NewAt(t, m).Elem())
			return err == nil && reflect.DeepEqual(now.Interface(), reflect.NewAt(t, c).Elem().Interface())
		}
	}
	var offsets []uintptr
	var fields []comparer
	for f := range t.Fields() {
		if f.Type.Size() > 0 {
			offsets, fields = append(offsets, f.Offset), append(fields, comparerOf(f.Type))
		}
	}
	return func(m, c unsafe.Pointer) bool {
		for i, same := range fields {
			if !same(unsafe.Add(m, offsets[i]), unsafe.Add(c, offsets[i])) {
				return false
			}
		}
		return true
	}
}

func sameElements(t reflect.Type, m, c unsafe.Pointer, count int) bool {
	size := t.Size()
	if t.Kind() <= reflect.Float64 { // numbers, such as those of a clock, are compared at once
		return sameBytes(m, c, uintptr(count)*size)
	}
	same := comparerOf(t)
	for i := range uintptr(count) {
		if !same(unsafe.Add(m, i*size), unsafe.Add(c, i*size)) {
			return false
		}
	}
	return true
}

func sameEntries(m, c reflect.Value) bool {
	same := m.Len() == c.Len()
	for entry := c.MapRange(); same && entry.Next(); {
		now := m.MapIndex(entry.Key())
		same = now.IsValid() && unchanged(now, entry.Value())
	}
	return same
}

// Equal reports whether two messages are alike in every part.
func Equal(a, b any) bool { return Identical(a, b) || reflect.DeepEqual(a, b) }
