package fingerprint

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/upon/upon/internal/source"
)

// plan is a type laid flat: what stands at each offset.
type plan struct {
	number  int
	size    uintptr
	steps   []step
	outside bool // it belongs to whoever watches the run, and is not looked into
	foreign bool // it is declared outside the library
	direct  bool // an interface may hold it in the place of a pointer to it
}

// step is one reference or, with no kind, a stretch of plain bytes.
type step struct {
	kind         reflect.Kind
	offset, size uintptr
	t            reflect.Type
	owner
	vague      bool // as a pointer, it may be to anything
	inner, key *plan
	room       []*entry // for reading a map
}

// owner is the field that something is in, if any.
type owner struct {
	ours  bool // it is of a type of this library, which ranges over no map and extends no slice
	field string
}

// String is for a reader who has to find it.
func (s *step) String() string {
	if s.field == "" || strings.HasPrefix(s.field, "struct {") {
		return "a value of type " + s.t.String()
	}
	return "the field " + s.field + ", of type " + s.t.String()
}

func (s *step) elem(p *Printer) *plan {
	if s.inner == nil {
		s.inner = p.planOf(s.t.Elem())
	}
	return s.inner
}

func (s *step) keys(p *Printer) *plan {
	if s.key == nil {
		s.key = p.planOf(s.t.Key())
	}
	return s.key
}

func (p *Printer) planOf(t reflect.Type) *plan {
	found, ok := p.plans[t]
	if !ok {
		pkg := t.PkgPath()
		found = &plan{number: len(p.plans) + 1, size: t.Size(), foreign: t.Kind() == reflect.Struct && pkg != "" && !source.Ours(pkg) && !shaped(t)}
		p.plans[t], found.outside = found, slices.Contains([]string{"testing", "log", "log/slog", "os"}, pkg)
		if found.lay(t, 0, owner{}); found.foreign && !found.outside {
			p.meet(pkg)
		}
		found.direct = found.size == unsafe.Sizeof(found) && len(found.steps) == 1 && found.steps[0].kind != reflect.Invalid
	}
	return found
}

func (p *plan) lay(t reflect.Type, offset uintptr, in owner) {
	switch k := t.Kind(); {
	case k == reflect.Pointer && t.Elem().PkgPath() == "iter" && t.Elem().Kind() == reflect.Struct: // the stack behind iter.Pull
		p.steps = append(p.steps, step{kind: reflect.Chan, offset: offset, t: t, owner: in})
	case k == reflect.Struct:
		path := t.PkgPath()
		for f := range t.Fields() {
			if path != source.Module || f.Tag.Get("state") != "-" {
				p.lay(f.Type, offset+f.Offset, owner{source.Ours(path), t.String() + "." + f.Name})
			}
		}
	case k == reflect.Array:
		for i := range uintptr(t.Len()) {
			p.lay(t.Elem(), offset+i*t.Elem().Size(), in)
		}
	case k > reflect.Complex128:
		p.steps = append(p.steps, step{kind: k, offset: offset, t: t, owner: in, vague: shaped(t)})
	default:
		if n := len(p.steps) - 1; n >= 0 && p.steps[n].kind == reflect.Invalid && p.steps[n].offset+p.steps[n].size == offset {
			p.steps[n].size += t.Size()
		} else {
			p.steps = append(p.steps, step{offset: offset, size: t.Size()})
		}
	}
}
