// Package sim runs a system of processes in one goroutine, on a clock of its own,
// so that the same moves always give the same run.
//
// A [Model] says what the world may do. A [World] is one run: its methods are the
// moves, such as Receive and Crash, and it refuses those that the model forbids.
// Three things choose moves: a program, one by one; [World.Storm], at random and
// with ill will; and [World.Settle], fairly and without faults, until there is
// nothing more to see. [New] is the short way in.
package sim

import "github.com/upon/upon"

// System is a [World] that knows the top module of each process.
type System[M any] struct {
	World
	tops []M
}

// New starts a run in which each process has the stack that build gives it.
func New[M any](c Config, build func(*upon.Process, upon.Network) M) (*System[M], error) {
	s := &System[M]{}
	return s, s.Start(c, func(p *upon.Process, net upon.Network) {
		if s.tops == nil {
			s.tops = make([]M, p.N())
		}
		s.tops[p.Self()] = build(p, net)
	})
}

// Do makes a request of a process's top module, as one step.
func (s *System[M]) Do(at upon.ID, request func(M)) error {
	return s.Request(at, "makes a request", at, nil, func() { request(s.tops[at]) })
}
