// Package value orders, copies and compares values of any type by reflection, so
// that a module's author has to write no Less, Clone or Equal.
package value

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Sort puts values in ascending order: by their Compare method if they have one,
// and otherwise by [Compare].
func Sort[T any](values []T) {
	if len(values) < 2 {
		return
	}
	switch vs := any(values).(type) {
	case []int:
		slices.Sort(vs)
	case []string:
		slices.Sort(vs)
	default:
		type ordered interface{ Compare(T) int }
		if t := reflect.TypeFor[T](); t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[ordered]()) {
			slices.SortFunc(values, func(a, b T) int { return any(a).(ordered).Compare(b) })
			return
		}
		sortIndirectly(values)
	}
}

// sortIndirectly sorts positions, since reflecting on an element in place
// allocates nothing.
func sortIndirectly[T any](values []T) {
	unsorted := slices.Clone(values)
	list := reflect.ValueOf(unsorted)
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return Compare(list.Index(i), list.Index(j)) })
	for i, from := range order {
		values[i] = unsorted[from]
	}
}

// Compare orders two values of one comparable type: structs and arrays element by
// element, interfaces by type name first, and pointers by what they point to,
// since an address differs from run to run.
func Compare(a, b reflect.Value) int { return compare(a, b, 0) }

func compare(a, b reflect.Value, pointers int) int {
	const mostPointers = 4 // in a row, as they may form a cycle
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		x, y := a.Complex(), b.Complex()
		return cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(imag(x), imag(y)))
	}
	switch a.Kind() {
	case reflect.String:
		return cmp.Compare(a.String(), b.String())
	case reflect.Bool:
		return falseFirst(a.Bool(), b.Bool())
	case reflect.Struct:
		for i := range a.NumField() {
			if c := compare(a.Field(i), b.Field(i), pointers); c != 0 {
				return c
			}
		}
	case reflect.Array, reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			if c := compare(a.Index(i), b.Index(i), pointers); c != 0 {
				return c
			}
		}
		return cmp.Compare(a.Len(), b.Len())
	case reflect.Interface, reflect.Pointer:
		if a.IsNil() || b.IsNil() || pointers == mostPointers {
			return falseFirst(!a.IsNil(), !b.IsNil())
		}
		if a.Kind() == reflect.Pointer {
			pointers++
		}
		if a, b = a.Elem(), b.Elem(); a.Type() != b.Type() {
			return cmp.Compare(a.Type().String(), b.Type().String())
		}
		return compare(a, b, pointers)
	}
	return 0
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// KeysWith gives the keys of a map that have a prefix, in any order.
func KeysWith[V any](m map[string]V, prefix string) (keys []string) {
	for key := range m {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}
