package snapshot

import (
	"fmt"

	"github.com/upon/upon"
)

// Topology reports whether there is a channel from one process to another, among n. It is the same at
// all processes, and must let each reach every other. A process always has a channel to itself.
type Topology func(n int, from, to upon.ID) bool

// Complete has every channel.
func Complete(int, upon.ID, upon.ID) bool { return true }

// Ring has one from each process to the next in rank, and from the last to the first.
func Ring(n int, from, to upon.ID) bool { return int(to) == from.Rank()%n }

// Star has one each way between the first process and each other.
func Star(_ int, from, to upon.ID) bool { return from == 0 || to == 0 }

// Has reports whether there is a channel, that of a process to itself included.
func (t Topology) Has(n int, from, to upon.ID) bool { return from == to || t(n, from, to) }

// neighbourhood is what one process needs of a topology.
type neighbourhood struct {
	in, out upon.Group
	towards []upon.ID // by destination, the first hop of a shortest path
}

// around searches breadth first from a process. If each process reaches all, the graph is strongly connected.
func (t Topology) around(p *upon.Process) (h neighbourhood) {
	n, self := p.N(), p.Self()
	h.towards = make([]upon.ID, n)
	h.towards[self] = self
	reached := upon.GroupOf(self)
	for queue := []upon.ID{self}; len(queue) > 0 && reached.Len() < n; queue = queue[1:] {
		for q := range upon.ID(n) {
			if from := queue[0]; !reached.Has(q) && t(n, from, q) {
				if h.towards[q] = h.towards[from]; from == self {
					h.towards[q] = q
				}
				reached.Add(q)
				queue = append(queue, q)
			}
		}
	}
	for q := range upon.ID(n) {
		if !reached.Has(q) {
			panic(&upon.Breach{
				Kind: upon.Misuse, What: fmt.Sprintf("has no path to %v in the topology of its snapshots", q),
				Remedy: "Markers and results go along the channels, so each process must be able to reach every other.",
			})
		}
		if t.Has(n, q, self) {
			h.in.Add(q)
		}
		if t.Has(n, self, q) {
			h.out.Add(q)
		}
	}
	return h
}
