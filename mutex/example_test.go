package mutex_test

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/mutex"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// contend has P3 and then P2 ask for the lock, and each holder in turn give it up in some way.
func contend(model sim.Model, build func(*upon.Process, upon.Network) mutex.Mutex, leave func(*sim.System[mutex.Mutex], upon.ID) error) {
	var holder upon.ID
	system, err := sim.New(sim.Config{Model: model, N: 3}, func(p *upon.Process, net upon.Network) mutex.Mutex {
		lock := build(p, net)
		lock.OnGrant(func() {
			holder = p.Self()
			fmt.Println(holder, "enters")
		})
		return lock
	})
	must(err)
	must(system.Do(2, mutex.Mutex.Acquire))
	must(system.Do(1, mutex.Mutex.Acquire))
	for range 2 {
		must(system.Settle())
		must(leave(system, holder))
	}
}

func release(system *sim.System[mutex.Mutex], holder upon.ID) error {
	return system.Do(holder, mutex.Mutex.Release)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func central(p *upon.Process, net upon.Network) mutex.Mutex { return mutex.NewCentral(p, net, 0) }

func ricartAgrawala(p *upon.Process, net upon.Network) mutex.Mutex {
	return mutex.NewRicartAgrawala(p, net)
}

func tokenRing(p *upon.Process, net upon.Network) mutex.Mutex {
	return mutex.NewTokenRing(p, net, election.NewRing(p, p.All()))
}

func failover(p *upon.Process, net upon.Network) mutex.Mutex {
	detector := oracle.Perfect(p)
	return mutex.NewFailover(p, net, detector, election.NewMonarchical(p, detector))
}

// The two requests are concurrent, so the first to arrive is served first.
func ExampleCentral() {
	contend(sim.FailureFree, central, release)
	// Output:
	// P3 enters
	// P2 enters
}

// The two requests have the same time, so the lower rank goes first.
func ExampleRicartAgrawala() {
	contend(sim.FailureFree, ricartAgrawala, release)
	// Output:
	// P2 enters
	// P3 enters
}

func ExampleTokenRing() {
	contend(sim.FailureFree, tokenRing, release)
	// Output:
	// P2 enters
	// P3 enters
}

// P3 crashes while it is both the holder and the coordinator.
func ExampleFailover() {
	contend(sim.FailStop, failover, func(system *sim.System[mutex.Mutex], holder upon.ID) error { return system.Crash(holder) })
	// Output:
	// P3 enters
	// P2 enters
}
