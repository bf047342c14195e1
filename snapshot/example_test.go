package snapshot_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
)

var fifo = sim.FailureFree.WithLinks(sim.FIFOLinks)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Each process counts what it has heard. P1 records before the word from P3 reaches it.
func ExampleChandyLamport() {
	system, err := sim.New(sim.Config{Model: fifo, N: 3}, func(p *upon.Process, net upon.Network) snapshot.Snapshotter[int] {
		s, heard := snapshot.NewChandyLamport[int](p, net, snapshot.Ring), 0
		upon.Deliver(s, func(upon.ID, string) { heard++ })
		s.OnRecord(func() int { return heard })
		s.OnSnapshot(func(g snapshot.Global[int]) { fmt.Println(g.States, g.Channels) })
		return s
	})
	must(err)
	must(system.Do(0, func(s snapshot.Snapshotter[int]) { s.Send(1, "hello"); s.Take() }))
	must(system.Do(2, func(s snapshot.Snapshotter[int]) { s.Send(0, "there") }))
	must(system.Settle())
	// Output: [0 1 0] [{P3 P1 [there]}]
}

// A countdown goes from process to process.
func ExampleTermination() {
	system, err := sim.New(sim.Config{Model: fifo, N: 3}, func(p *upon.Process, net upon.Network) snapshot.Terminator {
		td := snapshot.NewTermination(p, snapshot.NewChandyLamport[bool](p, net, snapshot.Complete), 0, time.Millisecond)
		work := func(_ upon.ID, count int) {
			if fmt.Print(count, " "); count > 0 {
				td.Send(upon.ID(count%3), count-1)
			}
			td.Rest()
		}
		upon.Deliver(td, work)
		td.OnTerminate(func() { fmt.Println("terminated") })
		if p.Self() == 0 {
			work(0, 5)
		} else {
			td.Rest()
		}
		return td
	})
	must(err)
	must(system.SettleWith(sim.Calm{Within: 5 * time.Millisecond}))
	// Output: 5 4 3 2 1 0 terminated
}

// P2 and P3 wait for each other, and P4 for P3.
func ExampleDeadlock() {
	system, err := sim.New(sim.Config{Model: fifo, N: 4}, func(p *upon.Process, net upon.Network) snapshot.Waiter {
		dd := snapshot.NewDeadlock(p, snapshot.NewChandyLamport[upon.Group](p, net, snapshot.Complete), 0, time.Second)
		dd.OnDeadlock(func(stuck upon.Group) { fmt.Println(stuck) })
		return dd
	})
	must(err)
	for _, wait := range [][2]upon.ID{{1, 2}, {2, 1}, {3, 2}} {
		must(system.Do(wait[0], func(dd snapshot.Waiter) { dd.Await(wait[1]) }))
	}
	must(system.Wait(time.Second))
	must(system.Settle())
	// Output: {P2, P3, P4}
}
