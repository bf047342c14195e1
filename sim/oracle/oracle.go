// Package oracle has a failure detector of each class, for simulated runs. An oracle
// sends no message: the simulator tells it what to say, and makes it behave as badly
// as its class allows. An algorithm that passes with one relies on nothing but the
// class, which package fd defines.
//
// Asking for a class that the model lacks is a [upon.Breach], and so is asking for
// any outside the simulator.
package oracle

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Perfect gives P. It is never wrong, but its news may come at any time after a
// crash: before the dead process's last messages, or long after all else.
func Perfect(p *upon.Process) fd.Perfect {
	d := &perfect{}
	already := sim.Consult(p, sim.Perfect, func(_ trace.Kind, q upon.ID) { d.detected.Add(q) }) // first, since a real runtime refuses it
	d.detected = fd.NewCrashes(p.Mount("P", d))
	for q := range already.All() {
		d.detected.Add(q)
	}
	return d.detected
}

type perfect struct{ detected *fd.Crashes }

// consult attaches hear, and tells it what already holds as news of one kind.
func consult(p *upon.Process, class sim.Class, kind trace.Kind, hear func(trace.Kind, upon.ID)) {
	for q := range sim.Consult(p, class, hear).All() {
		hear(kind, q)
	}
}

// Strong gives S. It spares one correct process, and may suspect all the others for
// ever, this one included.
func Strong(p *upon.Process) fd.Suspector { return newSuspector(p, sim.Strong, "S") }

// EventuallyPerfect gives ◇P. It may suspect anybody until the run settles.
func EventuallyPerfect(p *upon.Process) fd.Suspector {
	return newSuspector(p, sim.EventuallyPerfect, "evP")
}

// EventuallyStrong gives ◇S. It may suspect anybody until the run settles, and all
// but one correct process for ever.
func EventuallyStrong(p *upon.Process) fd.Suspector {
	return newSuspector(p, sim.EventuallyStrong, "evS")
}

// Quasi gives Q: never wrong, but it may tell only one correct process of a crash.
func Quasi(p *upon.Process) fd.Suspector { return newSuspector(p, sim.Quasi, "Q") }

// Weak gives W: as [Strong], but it may tell only one correct process of a crash.
func Weak(p *upon.Process) fd.Suspector { return newSuspector(p, sim.Weak, "W") }

// EventuallyQuasi gives ◇Q: as [EventuallyPerfect], but it may tell only one correct
// process of a crash.
func EventuallyQuasi(p *upon.Process) fd.Suspector {
	return newSuspector(p, sim.EventuallyQuasi, "evQ")
}

// EventuallyWeak gives ◇W: as [EventuallyStrong], but it may tell only one correct
// process of a crash.
func EventuallyWeak(p *upon.Process) fd.Suspector {
	return newSuspector(p, sim.EventuallyWeak, "evW")
}

type suspector struct{ suspected *fd.Suspicions }

func newSuspector(p *upon.Process, class sim.Class, name string) fd.Suspector {
	d := &suspector{}
	d.suspected = fd.NewSuspicions(p.Mount(name, d))
	consult(p, class, trace.Suspect, func(kind trace.Kind, q upon.ID) {
		if kind == trace.Suspect {
			d.suspected.Add(q)
		} else {
			d.suspected.Remove(q)
		}
	})
	return d.suspected
}

// Omega gives Ω. Until the run settles it may name no leader, a dead one, or a
// different one to each process.
func Omega(p *upon.Process) fd.Leader {
	d := &omega{}
	d.trusted = fd.NewTrust(p.Mount("omega", d))
	consult(p, sim.Omega, trace.Trust, func(_ trace.Kind, leader upon.ID) { d.trusted.Set(leader) })
	return d.trusted
}

type omega struct{ trusted *fd.Trust }
