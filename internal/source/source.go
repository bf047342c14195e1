// Package source names places in a program's code, for diagnoses. It gives file
// names without their folders, so that a report is the same on every machine.
package source

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// Module is the import path of the library.
const Module = "github.com/upon/upon"

// Func names a function value, with its file and line if it has them.
func Func(f any) string {
	fn := runtime.FuncForPC(Code(f))
	if name, isMethod := strings.CutSuffix(fn.Name(), "-fm"); isMethod {
		return path.Base(name)
	}
	file, line := fn.FileLine(fn.Entry())
	return Frame{fn.Name(), file, line}.String()
}

// Code identifies the code of a function value, whatever it closes over.
func Code(f any) uintptr { return reflect.ValueOf(f).Pointer() }

// Same reports whether two function values come from the same source text. The
// compiler copies a closure wherever it inlines the function around it, so their
// addresses may differ.
func Same(f, g any) bool {
	if f == nil || g == nil {
		return false
	}
	a, b := runtime.FuncForPC(Code(f)), runtime.FuncForPC(Code(g))
	fileA, lineA := a.FileLine(a.Entry())
	fileB, lineB := b.FileLine(b.Entry())
	return a.Entry() == b.Entry() || fileA == fileB && lineA == lineB && strings.HasSuffix(fileA, ".go")
}

// root is the folder of the library's source, as this program knows it.
var root = func() string {
	_, file, _, _ := runtime.Caller(0)
	return path.Dir(path.Dir(path.Dir(file))) + "/"
}()

// Home gives the import path of the library's package whose source has some code, or nothing
// if it has none. A function's name would not do, since inlining gives it that of its caller.
func Home(code uintptr) string {
	fn := runtime.FuncForPC(code)
	file, _ := fn.FileLine(code)
	if inner, ok := strings.CutPrefix(file, root); ok && !strings.HasSuffix(file, "_test.go") {
		return path.Join(Module, path.Dir(inner))
	} else if strings.HasSuffix(file, ".go") {
		return ""
	}
	return Frame{Function: fn.Name()}.Package() // the compiler wrote it, for a method
}

// Ours reports whether a package is part of the library, and not its user, example or test.
func Ours(pkg string) bool {
	inner, ok := strings.CutPrefix(pkg+"/", Module+"/")
	top, _, _ := strings.Cut(inner, "/")
	return ok && !strings.HasSuffix(pkg, "_test") && (slices.Contains(folders, top) || inner == "internal/catalog/")
}

// folders are the library's. A student who works in a clone makes others.
var folders = []string{"", "broadcast", "check", "clock", "consensus", "dynamo", "election", "fd", "link", "live", "mutex", "order", "register", "round", "sim", "snapshot", "trace"}

// Frame is one call on a stack.
type Frame struct {
	Function string // with its import path
	File     string
	Line     int
}

func (f Frame) String() string {
	name, generic, _ := strings.Cut(f.Function, "[")
	if generic != "" {
		generic = "[" + generic
	}
	return fmt.Sprintf("%s%s (%s:%d)", path.Base(name), generic, path.Base(f.File), f.Line)
}

// Package is the import path of the frame's function.
func (f Frame) Package() string {
	name, _, _ := strings.Cut(f.Function, "[")
	folder, base := path.Split(name)
	base, _, _ = strings.Cut(base, ".")
	return folder + strings.ReplaceAll(base, "%2e", ".")
}

// machinery reports whether the frame is the Go runtime's or a runtime's of ours.
func (f Frame) machinery() bool {
	if strings.HasSuffix(f.File, "_test.go") {
		return false
	}
	switch pkg := f.Package(); pkg {
	case "", "runtime", Module, Module + "/live", Module + "/sim", Module + "/sim/scenario", Module + "/sim/oracle", Module + "/check/spec":
		return true
	default:
		return strings.HasPrefix(pkg, "internal/") || pkg == Module+"/internal/source" || !strings.HasSuffix(f.File, ".go")
	}
}

// Blame picks from a stack, innermost first, the few frames that a reader wants:
// those of the algorithms, within the current step. It also reports whether the
// stack is in a step at all.
func Blame(stack []Frame) (where []string, inStep bool) {
	const most = 4
	for _, f := range stack {
		if strings.HasPrefix(f.Function, Module+".(*Host).") {
			return where, true
		}
		if !f.machinery() && len(where) < most {
			where = append(where, f.String())
		}
	}
	return where, false
}

// Callers blames the caller's stack. While a panic is being recovered, that
// includes the place of the panic.
func Callers() []string {
	where, _ := Blame(Stack())
	return where
}

// Users is Callers for a module of the library that refuses a request: it begins with
// the code that made the request, if that is not the library's too.
func Users() []string {
	stack := Stack()
	first := slices.IndexFunc(stack, func(f Frame) bool {
		return !f.machinery() && (!Ours(f.Package()) || strings.HasSuffix(f.File, "_test.go"))
	})
	if _, beyondStep := Blame(stack[:max(first, 0)]); beyondStep || first < 0 {
		first = 0
	}
	where, _ := Blame(stack[first:])
	return where
}

// Stack gives the innermost frames of the calling goroutine.
func Stack() []Frame {
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	var stack []Frame
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		stack = append(stack, Frame{f.Function, f.File, f.Line})
	}
	return stack
}

// IsMethodOf reports whether a function is a method value of the type that a pointer points to.
func IsMethodOf(f any, pointer reflect.Type) bool {
	if f == nil || pointer.Kind() != reflect.Pointer {
		return false
	}
	receiver, _, _ := strings.Cut(pointer.Elem().Name(), "[")
	name := strings.ReplaceAll(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name(), "[...]", "")
	return strings.HasPrefix(name, pointer.Elem().PkgPath()+".(*"+receiver+").")
}
