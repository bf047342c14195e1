package fd_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

const ms = time.Millisecond

// watch runs three processes for 200 ms, with every message taking 10. P1 crashes at 55.
func watch(build func(p *upon.Process, net upon.Network, say func(string) func(upon.ID))) {
	var world sim.World
	must(world.Start(sim.Config{Model: sim.Synchronous, N: 3}, func(p *upon.Process, net upon.Network) {
		build(p, net, func(verb string) func(upon.ID) {
			return func(q upon.ID) {
				if p.Self() == 2 {
					fmt.Println(p.Now(), p.Self(), verb, q)
				}
			}
		})
	}))
	must(world.Wait(55 * ms))
	must(world.Crash(0))
	must(world.Wait(145 * ms))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// P1's last heartbeat leaves at 50 and arrives at 60. The window from 60 to 80 is empty.
func ExampleHeartbeat() {
	watch(func(p *upon.Process, net upon.Network, say func(string) func(upon.ID)) {
		fd.NewHeartbeat(p, net, 10*ms, 10*ms).OnCrash(say("detects"))
	})
	// Output: 80ms P3 detects P1
}

// The ping of 60 gets no answer.
func ExamplePing() {
	watch(func(p *upon.Process, net upon.Network, say func(string) func(upon.ID)) {
		fd.NewPing(p, net, 10*ms).OnCrash(say("detects"))
	})
	// Output: 80ms P3 detects P1
}

// The first guess is too short. Two mistakes raise it to 20.
func ExampleAdaptive() {
	watch(func(p *upon.Process, net upon.Network, say func(string) func(upon.ID)) {
		d := fd.NewAdaptive(p, net, 10*ms, 10*ms, 5*ms)
		d.OnSuspect(say("suspects"))
		d.OnRestore(say("restores"))
	})
	// Output:
	// 10ms P3 suspects P1
	// 10ms P3 suspects P2
	// 20ms P3 restores P1
	// 20ms P3 restores P2
	// 80ms P3 suspects P1
}

// The oracle tells only P2 of the crash, and P2 tells P3.
func ExampleBoosted() {
	var world sim.World
	must(world.Start(sim.Config{Model: sim.FailStop, N: 3}, func(p *upon.Process, net upon.Network) {
		weak := oracle.Quasi(p)
		weak.OnSuspect(func(q upon.ID) { fmt.Println("the oracle of", p.Self(), "suspects", q) })
		fd.NewBoosted(p, net, weak, 10*ms).OnSuspect(func(q upon.ID) { fmt.Println(p.Self(), "suspects", q) })
	}))
	must(world.Crash(0))
	must(world.Settle())
	// Output:
	// the oracle of P2 suspects P1
	// P2 suspects P1
	// P3 suspects P1
}

func ExampleMonarch() {
	watch(func(p *upon.Process, net upon.Network, say func(string) func(upon.ID)) {
		fd.NewMonarch(p, fd.NewAdaptive(p, net, 10*ms, 20*ms, 10*ms)).OnTrust(say("trusts"))
	})
	// Output:
	// 0s P3 trusts P1
	// 80ms P3 trusts P2
}
