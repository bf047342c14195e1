package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync/atomic"

	"github.com/fxamacker/cbor/v2"

	"github.com/upon/upon/internal/value"
)

// Decoder reads the values whose types it has been told of. Any goroutines may read while one calls Add.
type Decoder struct {
	// Refresh, if set, is called before a late field is read, in case there are more types by then.
	Refresh func()

	types atomic.Pointer[map[uint32]*plan]
}

// Add tells it of more types.
func (d *Decoder) Add(types ...reflect.Type) error {
	all := map[uint32]*plan{}
	if old := d.types.Load(); old != nil {
		maps.Copy(all, *old)
	}
	for _, t := range types {
		p := planOf(t)
		if other := all[p.tag]; other != nil && other.of != t {
			return fmt.Errorf("the types %v and %v cannot be told apart on a wire. Rename one", other.of, t)
		}
		all[p.tag] = p
	}
	d.types.Store(&all)
	return nil
}

// UnknownType is the error for a value of a type that the decoder has not been told of.
type UnknownType struct{ Field string }

func (u *UnknownType) Error() string {
	what := "it is of"
	if u.Field != "" {
		what = "field " + u.Field + " holds"
	}
	return what + " a type to which this process has not subscribed. Subscribe to it with upon.Deliver, or call upon.Register"
}

// Mismatched reports whether an error is for a well-formed value of a type that the decoder lacks, or has in another shape.
func Mismatched(err error) bool {
	_, unknown := errors.AsType[*UnknownType](err)
	_, misshapen := errors.AsType[*cbor.UnmarshalTypeError](err)
	_, wider := errors.AsType[*cbor.UnknownFieldError](err)
	return unknown || misshapen || wider
}

var errMalformed = errors.New("it is malformed")

// reading is the rest of one input.
type reading struct {
	*Decoder
	rest  []byte
	depth int
	err   error
}

// Message reads what [Encoder.Message] wrote. The result shares nothing with the input.
func (d *Decoder) Message(encoded []byte) (any, error) {
	r := reading{Decoder: d, rest: encoded}
	m := r.boxed(nil)
	return m, r.finish()
}

// Variable reads what [Encoder.Variable] wrote into what a pointer points to.
func (d *Decoder) Variable(encoded []byte, pointer any) error {
	r, v := reading{Decoder: d, rest: encoded}, reflect.ValueOf(pointer)
	v.Elem().SetZero()
	r.value(planOf(v.Type().Elem()), v, false)
	return r.finish()
}

func (r *reading) finish() error {
	if r.err == nil && len(r.rest) > 0 {
		return errMalformed
	}
	return r.err
}

func (r *reading) head(kind byte) (n uint32) {
	if r.err == nil && (len(r.rest) < headSize || r.rest[0] != kind) {
		r.err = errMalformed
	}
	if r.err == nil {
		n, r.rest = binary.BigEndian.Uint32(r.rest[1:]), r.rest[headSize:]
	}
	return n
}

func (r *reading) boxed(within *field) any {
	tag := r.head(headTag)
	if tag == tagNil {
		return nil
	}
	var p *plan
	if types := r.types.Load(); types != nil {
		p = (*types)[tag]
	}
	if p == nil {
		r.err = &UnknownType{cmp.Or(within, &field{}).name}
		return nil
	}
	room := reflect.New(p.of)
	r.value(p, room, true)
	return value.Boxed(room)
}

func (r *reading) value(p *plan, pointer reflect.Value, boxed bool) {
	if r.depth++; r.depth > value.MaxDepth+1 {
		r.err = errMalformed
	} else if r.rest, r.err = decoding.UnmarshalFirst(r.rest, p.as(pointer.Interface(), boxed)); r.err == nil && p.slotted {
		p.walk(pointer.Elem(), nil, r.fill)
	}
	r.depth--
}

func (r *reading) fill(slot reflect.Value, within *field) {
	if r.err != nil {
		return
	}
	if slot.SetZero(); slot.Kind() == reflect.Pointer {
		if r.head(headTag) != tagNil {
			room := reflect.New(slot.Type().Elem())
			r.value(planOf(slot.Type().Elem()), room, false)
			slot.Set(room)
		}
		return
	}
	var m any
	if within != nil && within.late {
		m = r.late(within)
	} else {
		m = r.boxed(within)
	}
	switch held, isAny := slot.Addr().Interface().(*any); {
	case isAny:
		*held = m
	case m == nil:
	case reflect.TypeOf(m).Implements(slot.Type()):
		slot.Set(reflect.ValueOf(m))
	default:
		r.err = cmp.Or(r.err, errMalformed)
	}
}

// late keeps as it is a value that has a type which is not known yet.
func (r *reading) late(within *field) any {
	size := r.head(headBytes)
	if r.err != nil || uint64(size) > uint64(len(r.rest)) {
		r.err = cmp.Or(r.err, errMalformed)
		return nil
	}
	encoded, inner := r.rest[:size], reading{Decoder: r.Decoder, rest: r.rest[:size], depth: r.depth}
	m := inner.boxed(within)
	if _, unknown := errors.AsType[*UnknownType](inner.err); unknown {
		m = &late{r.Decoder, bytes.Clone(encoded)}
	} else {
		r.err = inner.finish()
	}
	r.rest = r.rest[size:]
	return m
}

// late is a [value.Late].
type late struct {
	decoder *Decoder
	encoded []byte
}

func (l *late) Decode() (any, error) {
	if l.decoder.Refresh != nil {
		l.decoder.Refresh()
	}
	return l.decoder.Message(l.encoded)
}
