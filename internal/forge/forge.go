// Package forge makes up messages of types that it has never heard of. A lie is a true message
// with some of its parts changed, so it is well formed, and has a handler at its receiver.
package forge

import (
	"hash/fnv"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// Stranger is a value that no request has.
const Stranger = "forged"

// place is where a part stands in a message: in which field, and at which element of each list.
type place struct{ field, exact uint64 }

func (p place) in(step uint64) place { return place{mix(p.field + step), mix(p.exact + step)} }

func (p place) at(index int) place { return place{p.field, mix(p.exact + uint64(index) + 1)} }

func mix(x uint64) uint64 {
	var pcg rand.PCG
	pcg.Seed(x, 0)
	return pcg.Uint64()
}

func hash(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return h.Sum64()
}

// rewrite gives a copy of m, after change has been shown each number, string and bool in it, and
// each list after its elements. The keys of a map stay as they are.
func rewrite(m any, change func(place, reflect.Value)) any {
	m, _ = value.Copy(m) // it has been sent
	walk(reflect.ValueOf(&m).Elem(), place{}, change)
	return m
}

func walk(v reflect.Value, at place, change func(place, reflect.Value)) {
	within := func(part reflect.Value, at place) reflect.Value {
		fresh := reflect.New(part.Type()).Elem()
		fresh.Set(part)
		walk(fresh, at, change)
		return fresh
	}
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(within(v.Elem(), at.in(hash(v.Elem().Type().String()))))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			walk(v.Elem(), at, change)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Field(i); f.CanSet() || f.Kind() == reflect.Struct && v.Type().Field(i).Anonymous {
				walk(f, at.in(uint64(i)), change)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			walk(v.Index(i), at.at(i), change)
		}
		if v.Kind() == reflect.Slice {
			change(at, v)
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, value.Compare)
		for i, key := range keys {
			v.SetMapIndex(key, within(v.MapIndex(key), at.at(i)))
		}
	default:
		change(at, v)
	}
}

var idType = reflect.TypeFor[upon.ID]()

// Rename gives m with each process in it renamed, and false if one has become negative. It leaves
// alone the keys of maps, and groups.
func Rename(m any, to func(upon.ID) upon.ID) (renamed any, ok bool) {
	ok = true
	return rewrite(m, func(_ place, v reflect.Value) {
		if v.Type() == idType {
			v.SetInt(int64(to(upon.ID(v.Int()))))
			ok = ok && v.Int() >= 0
		}
	}), ok
}

// add appends a part to those of its type, unless it is among them.
func add(parts []reflect.Value, v reflect.Value) []reflect.Value {
	if slices.ContainsFunc(parts, v.Equal) {
		return parts
	}
	return append(parts, reflect.ValueOf(v.Interface()))
}

func isWord(v reflect.Value, words []string) bool {
	return v.Kind() == reflect.String && slices.Contains(words, v.String())
}

// Variations gives all that can be made of some messages by putting, in each of their parts, what
// any of them has in the same place, either bool, or any word for a word. It gives false if that
// is more than most.
func Variations(messages []any, words []string, most int) (all []any, ok bool) {
	choices := map[uint64][]reflect.Value{}
	for _, m := range messages {
		rewrite(m, func(at place, v reflect.Value) {
			switch {
			case v.Kind() == reflect.Slice:
			case v.Kind() == reflect.Bool:
				choices[at.exact] = []reflect.Value{reflect.ValueOf(false).Convert(v.Type()), reflect.ValueOf(true).Convert(v.Type())}
			case isWord(v, words):
				for _, word := range words {
					choices[at.exact] = add(choices[at.exact], reflect.ValueOf(word).Convert(v.Type()))
				}
			default:
				choices[at.exact] = add(choices[at.exact], v)
			}
		})
	}
	shapes := map[uint64]bool{}
	for _, m := range messages {
		count, shape := 1, uint64(0)
		blank := rewrite(m, func(at place, v reflect.Value) {
			if shape = mix(shape + at.exact); v.Kind() != reflect.Slice {
				count = min(count*len(choices[at.exact]), most+1)
				v.Set(choices[at.exact][0])
			}
		})
		if shapes[shape] && slices.ContainsFunc(all, func(other any) bool { return value.Equal(other, blank) }) {
			continue
		} else if shapes[shape] = true; len(all)+count > most {
			return nil, false
		}
		for k := range count {
			all = append(all, rewrite(m, func(at place, v reflect.Value) {
				if parts := choices[at.exact]; v.Kind() != reflect.Slice {
					v.Set(parts[k%len(parts)])
					k /= len(parts)
				}
			}))
		}
	}
	return all, true
}
