package upon

import (
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/upon/upon/internal/source"
)

// ID identifies a process. The n processes of a system are 0 … n-1, so an ID
// indexes a slice.
type ID int

// Rank counts from 1, as the pseudocode does.
func (id ID) Rank() int { return int(id) + 1 }

// String gives "P1" for the first process.
func (id ID) String() string { return "P" + strconv.Itoa(id.Rank()) }

// Process is one participant, as its own modules see it. It runs one handler at
// a time, so a module needs no lock; see the package comment for the contract.
type Process struct {
	// In this package, the tag state:"-" marks what exhaustive search need not compare.

	self      ID
	n         int
	quorum    func(n int) int `state:"-"`
	overreach bool            `state:"-"`
	diskless  bool            `state:"-"`
	past      Past            `state:"-"`
	runtime   Runtime         `state:"-"`
	net       network

	modules  []*Module // outside any scope, in the order of mounting
	last     *Module   `state:"-"` // the latest to be mounted, in a scope or not
	building *Scope    // the scope whose instance is under construction
	suspect  *twin     `state:"-"`

	ready  []*Module `state:"-"` // those with indications queued; the last goes first
	guards []guard
	timers timerHeap `state:"-"`

	types    []reflect.Type   `state:"-"` // that it can decode, besides the usual
	typeRoom [12]reflect.Type `state:"-"`
	strict   bool             `state:"-"`
	scoped   []any            `state:"-"` // what this step has handed to scopes, if it is strict

	room   [8]*Module `state:"-"` // spares modules and ready an allocation each
	step   step       `state:"-"`
	breach *Breach
	timely bool `state:"-"` // a module has read the clock
}

// Self is the identity of this process.
func (p *Process) Self() ID { return p.self }

// N is the number of processes, crashed or not.
func (p *Process) N() int { return p.n }

// All is the pseudocode's Π: every process in rank order, this one included.
// The slice is the caller's to keep and to change.
func (p *Process) All() []ID {
	const few = 8 // a loop over this many needs no allocation
	all := make([]ID, few)
	if p.n > few {
		all = make([]ID, p.n)
	}
	for i := range all {
		all[i] = ID(i)
	}
	return all[:p.n:p.n]
}

// Majority is the size of the smallest majority, ⌊n/2⌋+1. Any two groups of
// that size have a process in common.
func (p *Process) Majority() int { return p.quorum(p.n) }

// MajorityOf is [Process.Majority] among some of the processes.
func (p *Process) MajorityOf(g Group) int { return p.quorum(g.Len()) }

func majority(n int) int { return n/2 + 1 }

// Tolerate is for the constructor of an algorithm that bears f faults only if n > ratio·f.
// With any other f it fails the step, with a [Breach].
func (p *Process) Tolerate(f, ratio int) {
	if f < 0 {
		p.misuse(fmt.Sprintf("is to tolerate %d faults", f), "Give it a number from 0 up.")
	}
	if ratio > 0 && f > (p.n-1)/ratio && !p.overreach {
		p.fail(&Breach{
			Kind: Refused, Where: source.Callers(),
			What:   fmt.Sprintf("needs n > %df, and was built with n = %d and f = %d", ratio, p.n, f),
			Remedy: "Use more processes, or fewer faults. To see what goes wrong beyond the bound, set Overreach in the simulator's model.",
		})
	}
}

// Now reads this process's clock, which never goes back. Clocks of different
// processes agree only in a synchronous model.
func (p *Process) Now() time.Duration {
	p.timely = true
	return p.runtime.Now()
}

// Choose makes a random choice among 0 … n-1. A simulated run repeats its
// choices, which it could not do for math/rand.
func (p *Process) Choose(n int) int {
	if n < 1 {
		p.misuse(fmt.Sprintf("called Choose(%d)", n), "Give Choose at least one thing to choose from.")
	}
	return p.runtime.Choose(n)
}

// AssumeSynchrony is for the constructor of an algorithm whose safety rests on a bound on delays. A real
// runtime then refuses to start unless its user has given one. A model says for itself whether it has one.
func (p *Process) AssumeSynchrony() {
	if r, ok := p.runtime.(Fallible); ok {
		r.AssumeSynchrony()
	}
}

// Past is whether a process has run before. Empty stable storage does not show that it has not, since a disk can be lost.
type Past uint8

// What a runtime may know of it.
const (
	UnknownPast Past = iota
	NeverRan
	HasRun
)

// Past gives what the runtime vouches for. It is for a constructor.
func (p *Process) Past() Past { return p.past }

// Diskless reports whether the process has no disk, and so never recovers. What it would store only for a recovery, it then need not.
func (p *Process) Diskless() bool { return p.diskless }

// Runtime is for the packages that come with a runtime, such as the simulator's
// oracles. An algorithm never calls it.
func (p *Process) Runtime() Runtime { return p.runtime }
