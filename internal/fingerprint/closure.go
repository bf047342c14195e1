package fingerprint

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/upon/upon/internal/source"
)

// code is what the closures of one function have in common.
type code struct {
	name    string
	plan    *plan // nil if the layout is not known
	foreign bool
	// stateless is for the library's own wiring, whose captures are the run and its settings.
	stateless bool
}

func (p *Printer) codeOf(closure unsafe.Pointer) *code {
	entry := *(*uintptr)(closure)
	c := p.codes[entry]
	if c == nil {
		home := source.Home(entry)
		c = &code{name: source.Func(*(*func())(unsafe.Pointer(&closure))), foreign: !source.Ours(home)}
		c.stateless = home == source.Module+"/sim/scenario" || home == source.Module+"/internal/catalog"
		if c.foreign {
			p.meet(source.Frame{Function: runtime.FuncForPC(entry).Name()}.Package())
		}
		if t := layouts()[entry]; t != nil {
			c.plan = p.planOf(t)
		}
		p.codes[entry] = c
	}
	return c
}

// readClosures comes last, since generic code captures by approximate types: see shaped.
func (p *Printer) readClosures() {
	for i := 0; i < len(p.closures); i++ {
		at := p.closures[i]
		c, entry := p.codeOf(at), *(*uintptr)(at)
		p.number(int(entry))
		switch p.reading.Foreign = p.reading.Foreign || c.foreign; {
		case c.stateless || inImage(uintptr(at), entry): // a function that has captured nothing
		case c.plan == nil:
			p.hide(c.name)
		default:
			p.elements(at, c.plan, 1, 1)
		}
	}
}

// shaped reports whether a type stands in for others, in code that the instances of a generic
// function share. It has their layout, except that one pointer stands for all.
func shaped(t reflect.Type) bool { return t.PkgPath() == "go.shape" }

// vague reads a pointer to it knows not what, which is no loss if the walk has been there.
func (p *Printer) vague(target unsafe.Pointer) {
	for i, r := range p.regions {
		if r.at == target {
			p.number(2 * (i + 1))
			return
		}
	}
	p.hide("a pointer that a generic function has captured")
}
