package value

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Suspect reports whether a value of exactly this type may be refused for its own sake, and not for what it holds.
func Suspect(t reflect.Type) bool {
	switch k := t.Kind(); {
	case lopsided(t) != nil || t == reflect.TypeFor[time.Time]():
		return true
	case k == reflect.Struct:
		return shapeOf(t).flaw != nil
	case k == reflect.Map:
		return keyFlaw(t) != nil || Reaches(t.Key(), func(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 })
	default:
		return !scalar(k) && !slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Pointer, reflect.Interface}, k)
	}
}

func keyFlaw(t reflect.Type) *Flaw {
	if scalar(t.Key().Kind()) || !Reaches(t.Key(), func(t reflect.Type) bool { return t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface }) {
		return nil
	}
	return &Flaw{fmt.Sprintf("it holds a %v, whose keys are addresses or interfaces", t), "Key the map by a plain value."}
}

// timeFlaw refuses a time that RFC 3339 cannot write.
func timeFlaw(t time.Time) *Flaw {
	_, offset := t.Zone()
	if _, err := t.MarshalText(); err == nil && offset%60 == 0 {
		return nil
	}
	return &Flaw{fmt.Sprintf("it holds the time %v, whose year or zone is out of range", t), "Use UTC and the years 0 to 9999, or a time.Duration."}
}

var marshaler, unmarshaler = reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.BinaryUnmarshaler]()

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(marshaler) && reflect.PointerTo(t).Implements(unmarshaler) && !embeds(t)
}

var lopsidedTypes cache[*Flaw]

// lopsided refuses a type that encodes itself and does not decode itself, or the other way round.
func lopsided(t reflect.Type) *Flaw { return lopsidedTypes.get(t, unpaired) }

func unpaired(t reflect.Type) (flaw *Flaw) {
	p := reflect.PointerTo(t)
	for format, both := range map[string][2]reflect.Type{
		"Binary": {marshaler, unmarshaler},
		"CBOR":   {reflect.TypeFor[interface{ MarshalCBOR() ([]byte, error) }](), reflect.TypeFor[interface{ UnmarshalCBOR([]byte) error }]()},
	} {
		if p.Implements(both[0]) != p.Implements(both[1]) && (flaw == nil || format == "Binary") {
			flaw = &Flaw{fmt.Sprintf("%v has only one of Marshal%s and Unmarshal%[2]s", t, format), "Write both methods or neither."}
		}
	}
	return flaw
}

// dropped finds a field of a struct that a codec would leave out although it is exported.
func dropped(t reflect.Type) *Flaw {
	if flaw := lopsided(t); flaw != nil {
		return flaw
	} else if p := reflect.PointerTo(t); p.Implements(marshaler) || p.Implements(unmarshaler) {
		return &Flaw{fmt.Sprintf("%v has MarshalBinary or UnmarshalBinary for only a part of itself, so a codec would drop the rest", t),
			"Give each embedded field a name, and write both methods or neither."}
	}
	var names []string
	for structs, i := []reflect.Type{t}, 0; i < len(structs); i++ {
		for f := range structs[i].Fields() {
			tag, ok := f.Tag.Lookup("cbor")
			if !ok {
				tag = f.Tag.Get("json")
			}
			name, options, _ := strings.Cut(tag, ",")
			switch k := f.Type.Kind(); {
			case tag == "-" || omitsTooMuch(f.Type, options):
				return &Flaw{fmt.Sprintf("field %s of %v has the tag %q, so a codec could drop it", f.Name, t, tag), "Take the tag off, or the field out."}
			case name == "" && f.Anonymous && k == reflect.Pointer:
				return &Flaw{fmt.Sprintf("field %s of %v is an embedded pointer, which a codec could drop", f.Name, t), "Give the field a name."}
			case name == "" && f.Anonymous && k == reflect.Struct:
				structs = append(structs, f.Type)
				continue
			case name == "":
				name = f.Name
			}
			if slices.Contains(names, name) {
				return &Flaw{fmt.Sprintf("two fields of %v are called %s, so a codec would drop one", t, name), "Rename one, or give the embedded struct a name."}
			}
			names = append(names, name)
		}
	}
	return nil
}

// omitsTooMuch reports whether the options of a tag leave out a value other than the zero of its type.
func omitsTooMuch(t reflect.Type, options string) bool {
	_, judgesItself := reflect.PointerTo(t).MethodByName("IsZero")
	if t.Kind() == reflect.Pointer {
		_, judgesItself = t.MethodByName("IsZero")
	}
	return strings.Contains(options, "omitempty") && !scalar(t.Kind()) && t.Kind() != reflect.Pointer && t.Kind() != reflect.Interface ||
		strings.Contains(options, "omitzero") && judgesItself
}
