package upon

import (
	"fmt"
	"slices"
)

// Stable is a variable on stable storage: it outlives a crash, where the fields
// of a module do not. Like a message, a T holds only what a wire can carry.
type Stable[T any] struct {
	module *Module
	key    string
}

// NewStable declares a stable variable. After a recovery the stack is built anew,
// and the module of the same name finds its variable of the same name.
func NewStable[T any](m *Module, name string) *Stable[T] {
	return &Stable[T]{module: m, key: m.name + "." + name}
}

// Store is the pseudocode's "store". It saves a copy of v, which is durable
// before any message of the current step leaves.
func (s *Stable[T]) Store(v T) {
	s.module.process.spend()
	if !s.module.closed() {
		s.module.process.runtime.Store(s.key, &v)
	}
}

// Load is the pseudocode's "retrieve". It gives a copy of the value stored last,
// or T's zero and false if there is none.
func (s *Stable[T]) Load() (v T, ok bool) {
	p := s.module.process
	if ok = p.runtime.Load(s.key, &v); ok && p.strict {
		p.demandWithin(s.key, &v)
	}
	return v, ok
}

// StableMap is a stable variable for each of any number of keys, so that to change one does not
// write the others. A key has at most 16 KiB.
type StableMap[T any] struct {
	module *Module
	prefix string
}

// NewStableMap declares one, as [NewStable] does.
func NewStableMap[T any](m *Module, name string) *StableMap[T] {
	return &StableMap[T]{module: m, prefix: m.name + "." + name + "/"}
}

func (s *StableMap[T]) at(key string) *Stable[T] {
	const longest = 16 << 10
	if len(key) > longest {
		s.module.process.misuse(fmt.Sprintf("used a key of %d bytes in stable storage", len(key)), "Keep a key within 16 KiB.")
	}
	return &Stable[T]{s.module, s.prefix + key}
}

// Store is [Stable.Store] for a key.
func (s *StableMap[T]) Store(key string, v T) { s.at(key).Store(v) }

// Load is [Stable.Load] for a key.
func (s *StableMap[T]) Load(key string) (T, bool) { return s.at(key).Load() }

// Delete forgets a key, as durably as Store saves one.
func (s *StableMap[T]) Delete(key string) {
	s.module.process.spend()
	s.module.process.runtime.Erase(s.at(key).key)
}

// Keys gives the keys in order. It goes through all of the process's stable storage, so it is for a recovery.
func (s *StableMap[T]) Keys() []string {
	keys := s.module.process.runtime.Keys(s.prefix)
	for i, key := range keys {
		keys[i] = key[len(s.prefix):]
	}
	slices.Sort(keys)
	return keys
}
