package fingerprint

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/upon/upon/internal/source"
)

// rangers are the packages that range over a Go map anywhere but in the body of a test. They are
// found by their calls to the runtime, and are nil if the program's code cannot be read.
var rangers = sync.OnceValue(func() (found map[string]bool) {
	text, begins := programText(), map[uintptr]bool{}
	if text == nil {
		return nil
	}
	start := uintptr(unsafe.Pointer(&text[0]))
	for from, to := range calls(text, start) {
		if to-start >= uintptr(len(text)) {
			continue
		}
		if _, known := begins[to]; !known {
			f := runtime.FuncForPC(to)
			begins[to] = f.Entry() == to && strings.HasPrefix(strings.ToLower(f.Name()), "runtime.mapiter")
		}
		if begins[to] {
			if found == nil {
				found = map[string]bool{}
			}
			caller := source.Frame{Function: runtime.FuncForPC(runtime.FuncForPC(from).Entry()).Name()}
			name := strings.TrimPrefix(caller.Function, caller.Package()+".")
			found[caller.Package()] = found[caller.Package()] || !strings.HasPrefix(name, "Test") || strings.Contains(name, ".")
		}
	}
	return found
})

// meet notes a package that is not the library's.
func (p *Printer) meet(pkg string) {
	if !slices.Contains(p.packages, pkg) {
		p.packages = append(p.packages, pkg)
	}
}

// MayRange reports whether a package whose types or closures have been read may range over a Go map.
func (p *Printer) MayRange() bool {
	return rangers() == nil || slices.ContainsFunc(p.packages, func(pkg string) bool { return rangers()[pkg] })
}
