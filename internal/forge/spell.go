package forge

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Speller turns a message, written as pictures show it, into a Go value. It knows the types that
// each interface has been seen to hold. The zero Speller knows none.
type Speller struct {
	Names trace.Names
	held  map[holder][]reflect.Type
}

// holder is a field of a struct, or with no type the network.
type holder struct {
	t     reflect.Type
	field int
}

// Learn notes the types in a true message.
func (s *Speller) Learn(m any) {
	if s.held == nil {
		s.held = map[holder][]reflect.Type{}
	}
	s.learn(reflect.ValueOf(&m).Elem(), holder{})
}

func (s *Speller) learn(v reflect.Value, in holder) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.Kind() == reflect.Interface && v.CanInterface() && !slices.Contains(s.held[in], reflect.TypeOf(v.Interface())) {
			s.held[in] = append(s.held[in], reflect.TypeOf(v.Interface()))
		}
		s.learn(v.Elem(), in)
	case reflect.Struct:
		for i := range v.NumField() {
			s.learn(v.Field(i), holder{v.Type(), i})
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			s.learn(element, in)
		}
	}
}

// Spell gives the message that was written.
func (s *Speller) Spell(written trace.Value) (m any, err error) {
	if err := s.fill(reflect.ValueOf(&m).Elem(), written, holder{}); err != nil {
		return nil, err
	} else if m == nil {
		return nil, errors.New("nil is no message")
	}
	return m, nil
}

// misfit is the error for what is not of the type at all, as against one of its parts.
type misfit struct {
	written trace.Value
	wanted  []string
}

func (m *misfit) Error() string {
	if m.wanted == nil {
		return fmt.Sprintf("%s is like nothing that the algorithm sends", text.Quote(m.written.String()))
	}
	return fmt.Sprintf("%s stands where %s should", text.Quote(m.written.String()), text.Clip(text.List(m.wanted, "or"), 2*text.Columns))
}

func unlike(written trace.Value, wanted string) error { return &misfit{written, []string{wanted}} }

func (s *Speller) fill(v reflect.Value, written trace.Value, in holder) error {
	isNil := written.Shape == trace.Atom && !written.IsString && (strings.EqualFold(written.Text, "nil") || written.Text == "⊥")
	switch v.Kind() {
	case reflect.Interface:
		if isNil && slices.Contains(s.held[in], nil) {
			return nil
		}
		return s.fillAny(v, written, in)
	case reflect.Pointer:
		if isNil {
			return nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		return s.fill(v.Elem(), written, in)
	case reflect.Struct:
		return s.fillStruct(v, written)
	case reflect.Slice, reflect.Array:
		return s.fillList(v, written, in)
	case reflect.Map:
		return s.fillMap(v, written, in)
	default:
		return s.fillAtom(v, written)
	}
}

// fillAny tries each type that is known here, and a string last, since any word is one.
func (s *Speller) fillAny(v reflect.Value, written trace.Value, in holder) error {
	none, closest := &misfit{written: written}, error(nil)
	for _, words := range []bool{false, true} {
		for _, t := range s.held[in] {
			if t == nil || (t.Kind() == reflect.String) != words || !t.AssignableTo(v.Type()) {
				continue
			}
			fresh := reflect.New(t).Elem()
			err := s.fill(fresh, written, in)
			if err == nil {
				v.Set(fresh)
				return nil
			}
			if m, is := errors.AsType[*misfit](err); is && m.written.String() == written.String() {
				none.wanted = append(none.wanted, m.wanted...)
			} else {
				closest = err
			}
		}
	}
	if closest != nil {
		return closest
	}
	return none
}

func (s *Speller) fillStruct(v reflect.Value, written trace.Value) error {
	t := v.Type()
	name, _, _ := strings.Cut(t.Name(), "[")
	switch target := reflect.NewAt(t, v.Addr().UnsafePointer()).Interface().(type) {
	case *upon.MessageID:
		origin, seq, _ := strings.Cut(written.Text, "#")
		if s.fillAtom(v.Field(0), trace.Value{Text: origin}) != nil || s.fillAtom(v.Field(1), trace.Value{Text: seq}) != nil {
			return unlike(written, "an id such as P1#1")
		}
		return nil
	case *upon.Group:
		var members []upon.ID
		err := s.fillList(reflect.ValueOf(&members).Elem(), written, holder{})
		*target = upon.GroupOf(members...)
		return err
	}
	if name == "envelope" && t.NumField() == 1 {
		return s.fill(v.Field(0), written, holder{t, 0})
	}
	for f := range t.Fields() {
		if !f.IsExported() && !f.Anonymous {
			return fmt.Errorf("a %s encodes itself, and cannot be written out", name)
		}
	}
	if written.Shape != trace.Record && written.Shape != trace.Atom || !strings.EqualFold(written.Text, name) || len(written.Items) != t.NumField() {
		return unlike(written, shape(t))
	}
	for i, item := range written.Items {
		if err := s.fill(v.Field(i), item, holder{t, i}); err != nil {
			return err
		}
	}
	return nil
}

// shape gives "claim(path, value)" for a struct, and for any other type its name.
func shape(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	if t.Kind() != reflect.Struct {
		return cmp.Or(name, t.String())
	}
	var fields []string
	for f := range t.Fields() {
		fields = append(fields, strings.ToLower(f.Name))
	}
	return name + "(" + strings.Join(fields, ", ") + ")"
}

func (s *Speller) fillList(v reflect.Value, written trace.Value, in holder) error {
	switch size := len(written.Items); {
	case written.Shape != trace.List && written.Shape != trace.Set:
		return unlike(written, "a list ["+shape(v.Type().Elem())+", ...]")
	case v.Kind() == reflect.Array && v.Len() != size:
		return unlike(written, "a list of "+strconv.Itoa(v.Len()))
	case v.Kind() == reflect.Slice && size > 0:
		v.Set(reflect.MakeSlice(v.Type(), size, size))
	}
	for i, item := range written.Items {
		if err := s.fill(v.Index(i), item, in); err != nil {
			return err
		}
	}
	return nil
}

func (s *Speller) fillMap(v reflect.Value, written trace.Value, in holder) error {
	t, keys := v.Type(), written.Keys
	isSet := written.Shape == trace.Set && (len(written.Items) == 0 || t.Elem().Size() == 0 || t.Elem().Kind() == reflect.Bool)
	if isSet {
		keys = written.Items
	} else if written.Shape != trace.Map {
		return unlike(written, "a map")
	}
	v.Set(reflect.MakeMap(t))
	for i := range keys {
		key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		err := s.fill(key, keys[i], in)
		if err == nil && !isSet {
			err = s.fill(element, written.Items[i], in)
		} else if element.Kind() == reflect.Bool {
			element.SetBool(true)
		}
		if err != nil {
			return err
		} else if !key.Comparable() {
			return unlike(keys[i], "a key")
		}
		v.SetMapIndex(key, element)
	}
	return nil
}

func (s *Speller) fillAtom(v reflect.Value, written trace.Value) error {
	word, wanted := written.Text, "a number"
	var parsed any
	var err error
	switch {
	case v.Kind() == reflect.String:
		parsed, wanted = word, "a word"
	case v.Kind() == reflect.Bool:
		parsed, err = strconv.ParseBool(strings.ToLower(word))
		wanted = "true or false"
	case v.Type() == reflect.TypeFor[time.Duration]():
		parsed, err = time.ParseDuration(word)
		wanted = "a length of time"
	case v.CanInt():
		parsed, err = strconv.ParseInt(word, 10, v.Type().Bits())
	case v.CanUint():
		parsed, err = strconv.ParseUint(word, 10, v.Type().Bits())
	default:
		parsed, err = strconv.ParseFloat(word, 64)
	}
	if _, named := v.Interface().(fmt.Stringer); named && wanted == "a number" {
		if wanted = "a " + v.Type().Name(); v.Type() == idType {
			wanted = "a process"
		}
		for k := 0; k < trace.MostNamed && err != nil; k++ {
			if name := s.Names.Literal(reflect.ValueOf(k).Convert(v.Type()).Interface()).Text; text.Fold(name) == text.Fold(word) {
				parsed, err = k, nil
			}
		}
	}
	if err != nil || written.Shape != trace.Atom || written.IsString && v.Kind() != reflect.String {
		return unlike(written, wanted)
	}
	v.Set(reflect.ValueOf(parsed).Convert(v.Type()))
	return nil
}
