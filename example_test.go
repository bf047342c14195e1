package upon_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

// RollCall asks everybody whether they are there, and says when a majority is.
type RollCall struct {
	p      *upon.Process
	net    upon.Network
	quorum *upon.Indication[upon.Group]

	present upon.Group
	told    bool
}

// A kind of message is a type.
type (
	anybody struct{}
	here    struct{}
)

func NewRollCall(p *upon.Process, net upon.Network) *RollCall {
	r := &RollCall{p: p, net: net}
	m := p.Mount("roll", r)
	r.quorum = upon.NewIndication[upon.Group](m, "Quorum")
	upon.Deliver(net, r.onAnybody)
	upon.Deliver(net, r.onHere)
	m.When(r.enough, r.onEnough)
	return r
}

func (r *RollCall) OnQuorum(h func(upon.Group)) { r.quorum.Handle(h) }

// upon event ⟨roll, Call⟩
func (r *RollCall) Call() {
	for _, q := range r.p.All() {
		r.net.Send(q, anybody{})
	}
}

// upon event ⟨net, Deliver | q, [ANYBODY]⟩
func (r *RollCall) onAnybody(q upon.ID, _ anybody) { r.net.Send(q, here{}) }

// upon event ⟨net, Deliver | q, [HERE]⟩
func (r *RollCall) onHere(q upon.ID, _ here) { r.present.Add(q) }

// upon |present| > n/2 and not told
func (r *RollCall) enough() bool { return r.present.Len() >= r.p.Majority() && !r.told }

func (r *RollCall) onEnough() {
	r.told = true
	r.quorum.Trigger(r.present)
}

// A module from nothing, run among five processes of which one is dead.
func Example() {
	system, _ := sim.New(sim.Config{Model: sim.FailSilent, N: 5}, func(p *upon.Process, net upon.Network) *RollCall {
		r := NewRollCall(p, net)
		r.OnQuorum(func(present upon.Group) { fmt.Println(p.Self(), "has heard from", present) })
		return r
	})
	fmt.Println(system.Crash(1), system.Do(0, (*RollCall).Call), system.Settle())
	// Output:
	// P1 has heard from {P1, P3, P4}
	// <nil> <nil> <nil>
}

func ExampleModule_Every() {
	system, _ := sim.New(sim.Config{Model: sim.Synchronous, N: 1}, func(p *upon.Process, _ upon.Network) *upon.Timer {
		return p.Mount("clock", nil).Every(time.Second, func() { fmt.Println("tick at", p.Now()) })
	})
	fmt.Println(system.Wait(2500 * time.Millisecond))
	// Output:
	// tick at 1s
	// tick at 2s
	// <nil>
}
