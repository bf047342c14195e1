package sim

import (
	"reflect"
	"regexp"
)

// kind tells apart the messages that play different parts in an algorithm. It only aims a
// storm, so a wrong guess costs nothing but schedules.
type kind struct {
	t      reflect.Type
	number int64
	text   string
}

// kinds remembers, for each type, the field that says which part a message plays, or -1.
type kinds map[reflect.Type]int

var tagName = regexp.MustCompile(`(?i)kind|type|tag|phase|^op$`)

// of gives the type of a message, inside any wrappers that carry it as an any, with its tag
// if one type serves for several.
func (k kinds) of(m any) kind {
	v := reflect.Indirect(reflect.ValueOf(m))
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
		if f := v.Field(i); f.Kind() == reflect.Interface && reflect.Indirect(f.Elem()).Kind() == reflect.Struct {
			v, i = reflect.Indirect(f.Elem()), -1
		}
	}
	if v.Kind() != reflect.Struct {
		return kind{t: reflect.TypeOf(m)}
	}
	found := kind{t: v.Type()}
	if i := k.tagOf(found.t); i >= 0 {
		switch tag := v.Field(i); {
		case tag.CanInt():
			found.number = tag.Int()
		case tag.CanUint():
			found.number = int64(tag.Uint())
		case tag.Kind() == reflect.String:
			found.text = tag.String()
		}
	}
	return found
}

func (k kinds) tagOf(t reflect.Type) int {
	i, known := k[t]
	if !known {
		for i = t.NumField() - 1; i >= 0 && !tagName.MatchString(t.Field(i).Name) && !tagName.MatchString(t.Field(i).Type.Name()); {
			i--
		}
		k[t] = i
	}
	return i
}
