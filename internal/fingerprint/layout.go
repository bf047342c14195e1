package fingerprint

import (
	"reflect"
	"runtime"
	"sort"
	"strings"
	"sync"
	"unsafe"
)

// A function value points at a struct: the address of its code, and then what it has captured.
// The program has a full description of that struct, for the allocator's sake, but reflection
// has no way to it. The code that makes the closure has. It goes
//
//	load the address of the description
//	call the allocator
//	load the address of the function, to store it in the first field
//
// so the program's own code is searched for that, once. A closure that is not found in this way,
// as with an unknown compiler or processor, counts as hidden state.

// layouts gives the struct of each function's closures, by the address of its code.
var layouts = sync.OnceValue(func() map[uintptr]reflect.Type {
	found, text := map[uintptr]reflect.Type{}, programText()
	if text == nil {
		return found
	}
	var pending reflect.Type
	start := uintptr(unsafe.Pointer(&text[0]))
	for l := range loads(text, start) {
		switch inText := l.address-start < uintptr(len(text)); {
		case inText && pending != nil && runtime.FuncForPC(l.address).Entry() == l.address:
			found[l.address], pending = pending, nil
		case !inText && l.callee != 0 && allocates(l):
			pending = closureType(unsafe.Add(unsafe.Pointer(&text[0]), int(l.address-start)))
		}
	}
	return found
})

// load is an instruction that puts an address of the program in a register.
type load struct {
	address uintptr
	// callee is the function that it is handed to at once, if any, and argument says as which, from 0.
	callee   uintptr
	argument int
}

// programText is the program's own machine code, or nil where that cannot be read.
func programText() []byte {
	const farthest = 1 << 30
	if runtime.Compiler != "gc" || runtime.GOOS == "openbsd" || runtime.GOARCH == "wasm" {
		return nil
	}
	known := reflect.ValueOf(allocates).UnsafePointer()
	reach := func(direction int) int {
		return sort.Search(farthest, func(d int) bool { return runtime.FuncForPC(uintptr(known)+uintptr(direction*d)) == nil }) - 1
	}
	before := reach(-1)
	return unsafe.Slice((*byte)(unsafe.Add(known, -before)), before+reach(1))
}

// allocates reports whether a load is that of the type for an allocator.
func allocates(l load) bool {
	name := runtime.FuncForPC(l.callee).Name()
	return name == "runtime.newobject" && l.argument == 0 || strings.HasPrefix(name, "runtime.mallocgc") && l.argument == 1
}

// closureType gives nil for the description of any other type.
func closureType(description unsafe.Pointer) reflect.Type {
	var v any
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[0] = description
	t := reflect.TypeOf(v)
	if t.Kind() != reflect.Struct || t.Name() != "" || !strings.HasPrefix(t.String(), "struct { F uintptr; ") {
		return nil
	}
	return t
}

// inImage reports whether an address is in the program itself, given one that is. In 64 bits
// the heap is far from there. In 32 there is no telling.
func inImage(address, code uintptr) bool {
	const largest = 1 << 30
	return unsafe.Sizeof(address) == 8 && max(address, code)-min(address, code) < largest
}
