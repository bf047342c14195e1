package upon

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
