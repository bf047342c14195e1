package trace

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon/internal/text"
)

// Shape is how a [Value] is built.
type Shape uint8

// The shapes, with how each is written.
const (
	Atom   Shape = iota // m1, 3, P2
	List                // [a, b]
	Set                 // {a, b}
	Map                 // {P1: a}
	Record              // data(P1#1, m1)
)

// Value is a message or a variable as a reader sees it, with processes by name.
type Value struct {
	Shape Shape
	Text  string  // an atom's text, unquoted, or the name of a record's type
	Items []Value // the elements, a map's values, or a record's fields
	Keys  []Value // a map's keys, or the names of a record's fields
	Zero  *Value  // what a map gives for a key that it lacks
	More  int     // how many elements a glance has left out; negative for an unknown number

	IsString  bool // the atom is a Go string
	ByProcess bool // the map's keys are processes
	Boxed     bool // it was held as an any, as payloads are
}

func (v Value) String() string {
	var b strings.Builder
	v.write(&b)
	return b.String()
}

func (v Value) write(b *strings.Builder) {
	if v.Shape == Atom && v.IsString {
		b.WriteString(text.Word(v.Text))
		return
	}
	b.WriteString(text.Safe(v.Text))
	if v.Shape == Atom || v.Shape == Record && len(v.Items) == 0 && v.Text != "" {
		return
	}
	brackets := [...]string{List: "[]", Set: "{}", Map: "{}", Record: "()"}[v.Shape]
	b.WriteByte(brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			b.WriteString(", ")
		}
		if v.Shape == Map {
			v.Keys[i].write(b)
			b.WriteString(": ")
		}
		item.write(b)
	}
	if v.More < 0 {
		b.WriteString(", and more")
	} else if v.More > 0 {
		b.WriteString(", and " + strconv.Itoa(v.More) + " more")
	}
	b.WriteByte(brackets[1])
}

// Parts gives v and all that it holds, outermost first.
func (v Value) Parts() iter.Seq[Value] {
	return func(yield func(Value) bool) { v.walk(yield) }
}

func (v Value) walk(yield func(Value) bool) bool {
	if !yield(v) {
		return false
	}
	for _, item := range v.Items {
		if !item.walk(yield) {
			return false
		}
	}
	return true
}

// Payload is the word by which a person would call a message: the atom that it
// carries as an any, through however many records, or else its only string.
func (v Value) Payload() (Value, bool) {
	if v.Shape != Record {
		return v, v.Shape == Atom
	}
	var boxed, strs []Value
	for _, field := range v.Items {
		if field.Boxed {
			boxed = append(boxed, field)
		} else if field.IsString {
			strs = append(strs, field)
		}
	}
	switch {
	case len(boxed) == 1:
		return boxed[0].Payload()
	case len(boxed) == 0 && len(strs) == 1:
		return strs[0], true
	default:
		return Value{}, false
	}
}

// Core takes off the records that only wrap another, which they carry as an any. What is
// left is of the message's true kind.
func (v Value) Core() Value {
	if inner, ok := v.Carried(); ok && inner.Shape == Record {
		return inner.Core()
	}
	return v
}

// Carried gives the first field of a record that is held as an any.
func (v Value) Carried() (Value, bool) {
	i := slices.IndexFunc(v.Items, func(field Value) bool { return field.Boxed })
	if v.Shape != Record || i < 0 {
		return Value{}, false
	}
	return v.Items[i], true
}
