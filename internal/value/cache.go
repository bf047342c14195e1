package value

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// cache keeps what has been worked out for each type. A check asks for millions, so the recent ones are found by their address.
type cache[T any] struct {
	all    sync.Map // reflect.Type → *cached[T]
	recent [512]atomic.Pointer[cached[T]]
}

type cached[T any] struct {
	of    reflect.Type
	value T
}

func (c *cache[T]) get(t reflect.Type, work func(reflect.Type) T) T {
	var boxed any = t
	slot := &c.recent[uintptr(boxOf(&boxed).data)>>5%uintptr(len(c.recent))]
	if known := slot.Load(); known != nil && known.of == t {
		return known.value
	}
	known, ok := c.all.Load(t)
	if !ok {
		known, _ = c.all.LoadOrStore(t, &cached[T]{t, work(t)})
	}
	slot.Store(known.(*cached[T]))
	return known.(*cached[T]).value
}
