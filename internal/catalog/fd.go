package catalog

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/fd/fdtest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func (k kit) suspector(i int) fd.Suspector {
	if perfect, ok := k.below[i].(fd.Perfect); ok {
		return fd.AsSuspector(perfect)
	}
	return k.below[i].(fd.Suspector)
}

// oracles may be named in a stack, to put under an algorithm a class that it was not made for.
func oracles() []Entry {
	entry := func(name string, class sim.Class, s spec.Spec[fd.Suspector], build func(*upon.Process) fd.Suspector) Entry {
		model := anyCrashes
		model.Detectors = class
		return Entry{Name: name + "-oracle", Model: model, algorithm: implement(s, func(k kit) fd.Suspector { return build(k.p) })}
	}
	return []Entry{
		entry("strong", sim.Strong, fdtest.Strong, oracle.Strong),
		entry("weak", sim.Weak, fdtest.Weak, oracle.Weak),
		entry("eventually-perfect", sim.EventuallyPerfect, fdtest.EventuallyPerfect, oracle.EventuallyPerfect),
		entry("eventually-strong", sim.EventuallyStrong, fdtest.EventuallyStrong, oracle.EventuallyStrong),
		entry("eventually-weak", sim.EventuallyWeak, fdtest.EventuallyWeak, oracle.EventuallyWeak),
	}
}

func detectors() []Entry {
	const tick, least = 10 * time.Millisecond, time.Microsecond
	period, delay := timeSetting("period", tick, least), timeSetting("delay", sim.Synchronous.MaxDelay, least)
	noisy := sim.FailNoisy.WithCrashes(sim.AllButOne)
	return []Entry{{
		Name: "heartbeat-fd", Summary: "announce whoever is silent for a period and a delay",
		Uses: []Use{perfectLinks}, Settings: []Setting{period, delay}, Model: sim.Synchronous, Cost: "n(n-1) messages in each period",
		algorithm: implement(fdtest.Perfect, func(k kit) fd.Perfect { return fd.NewHeartbeat(k.p, k.links(0), k.time(0), k.time(1)) }),
	}, {
		Name: "ping-fd", Summary: "announce whoever does not answer within two delays",
		Uses: []Use{perfectLinks}, Settings: []Setting{delay}, Model: sim.Synchronous, Cost: "2n(n-1) messages in every two delays",
		algorithm: implement(fdtest.Perfect, func(k kit) fd.Perfect { return fd.NewPing(k.p, k.links(0), k.time(0)) }),
	}, {
		Name: "adaptive-fd", Summary: "suspect whoever is silent, and wait longer after each mistake",
		Uses:     []Use{wire("links that are timely in the end")},
		Settings: []Setting{period, timeSetting("timeout", 2*tick, least), timeSetting("step", tick, 0)},
		Model:    anyCrashes, Cost: "n(n-1) messages in each period",
		algorithm: implement(fdtest.EventuallyPerfect, func(k kit) fd.Suspector {
			return fd.NewAdaptive(k.p, k.links(0), k.time(0), k.time(1), k.time(2))
		}),
	}, {
		Name: "boosted-fd", Summary: "pass suspicions on, and clear whoever speaks",
		Uses:     []Use{perfectLinks, simulated("the eventually weak failure detector", oracle.EventuallyWeak)},
		Settings: []Setting{period}, Model: noisy, Cost: "n² messages in each period",
		algorithm: implement(fdtest.EventuallyStrong, func(k kit) fd.Suspector { return fd.NewBoosted(k.p, k.links(0), k.suspector(1), k.time(0)) }),
	}, {
		Name: "omega", Summary: "trust the first in rank that is not suspected",
		Uses: []Use{simulated("the eventually perfect failure detector", oracle.EventuallyPerfect)}, Model: noisy, Cost: "no message",
		algorithm: implement(fdtest.Omega, func(k kit) fd.Leader { return fd.NewMonarch(k.p, k.suspector(0)) }),
	}}
}
