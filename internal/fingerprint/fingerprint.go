// Package fingerprint recognises equal Go values, private fields, closures and sharing included,
// without help from their types. Where it cannot see all that a value holds, it says so.
package fingerprint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"slices"
	"unsafe"

	"github.com/upon/upon/internal/value"
)

// Sum stands for a value. Two that differ have the same with a chance of 2^-128.
type Sum [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Reading is what a Printer has made of a value.
type Reading struct {
	Sum  Sum
	Size int // about, in bytes
	// Hidden, if not empty, names something that may hold state which Sum leaves out.
	Hidden string
	// Foreign says that the value has types or code that are not the library's.
	Foreign bool
	// Maps says that it has a Go map of several entries, in such a type.
	Maps bool
}

// Printer reads values. Only the sums of one Printer can be compared. The zero Printer is ready.
type Printer struct {
	reading  Reading
	out      []byte
	plans    map[reflect.Type]*plan
	boxes    map[unsafe.Pointer]*plan // by the first word of an interface
	codes    map[uintptr]*code
	packages []string
	closures []unsafe.Pointer
	memory
}

// Value reads a value, and all that it refers to.
func (p *Printer) Value(v any) Reading {
	p.add(v)
	return p.finish()
}

// Message gives the sum of a value as a receiver gets it, with nothing shared and no spare capacity.
func (p *Printer) Message(v any) Sum {
	copied, _ := value.Copy(v) // it has been sent
	return p.Value(copied).Sum
}

func (p *Printer) number(n int) { p.out = binary.AppendUvarint(p.out, uint64(n)) }

func (p *Printer) add(v any) {
	if p.plans == nil {
		p.plans, p.boxes, p.codes = map[reflect.Type]*plan{}, map[unsafe.Pointer]*plan{}, map[uintptr]*code{}
	}
	p.boxed(reflect.TypeFor[any](), unsafe.Pointer(&v))
}

func (p *Printer) finish() Reading {
	p.readClosures()
	p.noteOverlaps()
	r := p.reading
	r.Sum, r.Size = Sum{maphash.Bytes(seeds[0], p.out), maphash.Bytes(seeds[1], p.out)}, len(p.out)
	p.reading, p.out, p.closures = Reading{}, p.out[:0], p.closures[:0]
	p.forget()
	return r
}

func (p *Printer) hide(what string) { p.reading.Hidden = cmp.Or(p.reading.Hidden, what) }

func (p *Printer) walk(plan *plan, base unsafe.Pointer) {
	p.reading.Foreign = p.reading.Foreign || plan.foreign
	for i := range plan.steps {
		s := &plan.steps[i]
		at := unsafe.Add(base, s.offset)
		if s.kind == reflect.Invalid {
			p.out = append(p.out, unsafe.Slice((*byte)(at), s.size)...)
			continue
		}
		target := *(*unsafe.Pointer)(at) // every other kind begins with a pointer
		if target == nil || s.kind == reflect.String && *(*string)(at) == "" {
			p.out = append(p.out, 0)
			continue
		}
		switch s.kind {
		case reflect.String:
			text := *(*string)(at)
			p.number(len(text))
			p.out = append(p.out, text...)
		case reflect.Pointer:
			p.pointer(s, target)
		case reflect.Slice:
			p.slice(s, at)
		case reflect.Interface:
			p.boxed(s.t, at)
		case reflect.Map:
			p.entries(s, at)
		case reflect.Func:
			p.out, p.closures = append(p.out, 1), append(p.closures, target)
		default: // a channel, or an unsafe pointer
			p.hide(s.String())
		}
	}
}

func (p *Printer) pointer(s *step, target unsafe.Pointer) {
	if inImage(uintptr(target), uintptr(unsafe.Pointer(&seeds))) { // two sentinels may differ in nothing else
		p.out = append(p.out, 0xff, 0)
		p.number(int(uintptr(target)))
	}
	if s.vague {
		p.vague(target)
	} else {
		p.elements(target, s.elem(p), 1, 1)
	}
}

// slice takes in the spare capacity too, unless it is the library's own code that has it:
// what lies there comes back when the slice is extended.
func (p *Printer) slice(s *step, at unsafe.Pointer) {
	header := *(*[]byte)(at)
	length := len(header)
	if s.ours && length == 0 {
		p.out = append(p.out, 0)
		return
	}
	if p.number(length + 1); !s.ours {
		length = cap(header)
	}
	p.elements(unsafe.Pointer(unsafe.SliceData(header)), s.elem(p), length, cap(header))
}

func (p *Printer) elements(at unsafe.Pointer, plan *plan, length, capacity int) {
	if plan.outside {
		p.out = append(p.out, 1)
	} else if p.enter(at, length, uintptr(capacity)*plan.size) {
		for i := range length {
			p.walk(plan, unsafe.Add(at, uintptr(i)*plan.size))
		}
	}
}

// boxed reads an interface: a word that gives the type, and then the value or a pointer to it.
func (p *Printer) boxed(t reflect.Type, at unsafe.Pointer) {
	words := (*[2]unsafe.Pointer)(at)
	if words[0] == nil {
		p.out = append(p.out, 0)
		return
	}
	plan := p.boxes[words[0]]
	if plan == nil {
		plan = p.planOf(reflect.NewAt(t, at).Elem().Elem().Type())
		p.boxes[words[0]] = plan
	}
	if p.number(plan.number); plan.direct {
		p.walk(plan, unsafe.Pointer(&words[1]))
	} else {
		p.walk(plan, words[1])
	}
}

// entry is a copy of one of a map, with its key as it was read.
type entry struct {
	key, value reflect.Value
	read       []byte
}

// entries goes through a map in the order of its keys' own bytes.
func (p *Printer) entries(s *step, at unsafe.Pointer) {
	m := reflect.NewAt(s.t, at).Elem()
	size := m.Len()
	if s.ours && size == 0 {
		p.out = append(p.out, 0)
		return
	} else if !p.enter(m.UnsafePointer(), size, 1) {
		return
	}
	p.reading.Maps = p.reading.Maps || size > 1 && !s.ours
	room := s.room // which a map within this one must not use
	for s.room = nil; len(room) < size; {
		room = append(room, &entry{key: reflect.New(s.t.Key()).Elem(), value: reflect.New(s.t.Elem()).Elem()})
	}
	var it reflect.MapIter
	it.Reset(m)
	for i := 0; it.Next(); i++ {
		e, start, references := room[i], len(p.out), len(p.regions)+len(p.closures)
		e.key.SetIterKey(&it)
		e.value.SetIterValue(&it)
		if p.walk(s.keys(p), e.key.Addr().UnsafePointer()); len(p.regions)+len(p.closures) > references && size > 1 {
			p.hide(s.String()) // keys that are new pointers have no order
		}
		e.read, p.out = append(e.read[:0], p.out[start:]...), p.out[:start]
	}
	slices.SortFunc(room[:size], func(a, b *entry) int { return bytes.Compare(a.read, b.read) })
	for _, e := range room[:size] {
		p.out = append(p.out, e.read...)
		p.walk(s.elem(p), e.value.Addr().UnsafePointer())
	}
	s.room = room
}
