package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/upon/upon/internal/value"
)

// Encoder writes values. The zero Encoder is ready, and serves one goroutine.
type Encoder struct {
	out    bytes.Buffer
	drafts map[reflect.Type]*draft
	slots  []filling
	empty  func(reflect.Value, *field)
}

// draft is room for a value whose slots are to be emptied.
type draft struct {
	*plan
	pointer any
	value   reflect.Value
}

// filling is what was in a slot.
type filling struct {
	value        any
	static, late bool // the slot is a pointer; its type may be learnt late
}

// Encoded is what [Encoder.Message] has written. In an interface within another message, it is read as the value that it was.
type Encoded struct{ Bytes []byte }

// Message writes m with its type. The result is good until the next call.
func (e *Encoder) Message(m any) ([]byte, *value.Flaw) {
	e.reset()
	flaw := e.filled(filling{value: m}, 0)
	return e.out.Bytes(), flaw
}

// Variable writes what a pointer points to, for a reader that knows its type.
func (e *Encoder) Variable(pointer any) ([]byte, *value.Flaw) {
	e.reset()
	flaw := e.pointee(pointer, 0)
	return e.out.Bytes(), flaw
}

func (e *Encoder) reset() {
	if e.drafts == nil {
		e.drafts = map[reflect.Type]*draft{}
		e.empty = func(slot reflect.Value, within *field) {
			f := filling{static: slot.Kind() == reflect.Pointer, late: within != nil && within.late}
			if !slot.IsNil() {
				f.value = slot.Interface()
			}
			e.slots = append(e.slots, f)
			slot.SetZero()
		}
	}
	e.out.Reset()
	e.slots = e.slots[:0]
}

func (e *Encoder) draftOf(t reflect.Type) *draft {
	d := e.drafts[t]
	if d == nil {
		room := reflect.New(t)
		d = &draft{planOf(t), room.Interface(), room.Elem()}
		e.drafts[t] = d
	}
	return d
}

func (e *Encoder) head(kind byte, n uint32) {
	e.out.Write(binary.BigEndian.AppendUint32(append(e.out.AvailableBuffer(), kind), n))
}

func (e *Encoder) filled(f filling, depth int) *value.Flaw {
	undecoded, isLate := f.value.(*late)
	switch done, isDone := f.value.(*Encoded); {
	case f.late && isLate:
		e.head(headBytes, uint32(len(undecoded.encoded)))
		e.out.Write(undecoded.encoded)
	case f.late:
		e.head(headBytes, 0)
		start := e.out.Len()
		flaw := e.filled(filling{value: f.value, static: f.static}, depth)
		binary.BigEndian.PutUint32(e.out.Bytes()[start-4:], uint32(e.out.Len()-start))
		return flaw
	case isDone:
		e.out.Write(done.Bytes)
	case f.value == nil:
		e.head(headTag, tagNil)
	case f.static:
		e.head(headTag, tagPointer)
		return e.pointee(f.value, depth)
	default:
		d := e.draftOf(reflect.TypeOf(f.value))
		e.head(headTag, d.tag)
		return e.value(d, f.value, reflect.ValueOf(f.value), true, depth)
	}
	return nil
}

func (e *Encoder) pointee(pointer any, depth int) *value.Flaw {
	v := reflect.ValueOf(pointer).Elem()
	return e.value(e.draftOf(v.Type()), pointer, v, false, depth)
}

// value writes v. whole is v or a pointer to it, which CBOR takes for the same.
func (e *Encoder) value(d *draft, whole any, v reflect.Value, boxed bool, depth int) *value.Flaw {
	if d.suspect || depth == value.MaxDepth {
		if _, flaw := value.Copy(whole); flaw != nil {
			return flaw
		}
	}
	first := len(e.slots)
	if d.slotted || d.terse != nil {
		d.value.Set(v)
		d.walk(d.value, nil, e.empty)
		whole = d.as(d.pointer, boxed)
	}
	if err := encoding.MarshalToBuffer(whole, &e.out); err != nil {
		return &value.Flaw{What: fmt.Sprintf("its %v cannot be encoded: %v", d.of, err), Remedy: "Use numbers, strings and booleans, and structs, slices and maps of them."}
	}
	for i, end := first, len(e.slots); i < end; i++ {
		if flaw := e.filled(e.slots[i], depth+1); flaw != nil {
			return flaw
		}
	}
	clear(e.slots[first:])
	e.slots = e.slots[:first]
	return nil
}
