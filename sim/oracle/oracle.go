// Package oracle has a failure detector of each class, for simulated runs. An oracle
// sends no message: the simulator tells it what to say, and makes it behave as badly
// as its class allows. An algorithm that passes with one relies on nothing but the
// class, which package fd defines.
//
// Asking for a class that the model lacks is a [upon.Breach], and so is asking for
// any outside the simulator.
package oracle

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Perfect gives P. It is never wrong, but its news may come at any time after a
// crash: before the dead process's last messages, or long after all else.
func Perfect(p *upon.Process) fd.Perfect {
	d := &perfect{}
	d.crash = upon.NewIndication[upon.ID](p.Mount("P", d), "Crash")
	d.detected = sim.Consult(p, sim.Perfect, func(_ trace.Kind, q upon.ID) {
		d.detected.Add(q)
		d.crash.Trigger(q)
	})
	return d
}

type perfect struct {
	crash    *upon.Indication[upon.ID]
	detected upon.Group
}

func (d *perfect) OnCrash(h func(upon.ID)) { d.crash.HandleAfter(slices.Collect(d.detected.All()), h) }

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

type suspector struct {
	suspect, restore *upon.Indication[upon.ID]
	suspected        upon.Group
}

func newSuspector(p *upon.Process, class sim.Class, name string) *suspector {
	d := &suspector{}
	m := p.Mount(name, d)
	d.suspect, d.restore = upon.NewIndication[upon.ID](m, "Suspect"), upon.NewIndication[upon.ID](m, "Restore")
	d.suspected = sim.Consult(p, class, func(kind trace.Kind, q upon.ID) {
		if kind == trace.Suspect {
			d.suspected.Add(q)
			d.suspect.Trigger(q)
		} else {
			d.suspected.Remove(q)
			d.restore.Trigger(q)
		}
	})
	return d
}

func (d *suspector) OnSuspect(h func(upon.ID)) {
	d.suspect.HandleAfter(slices.Collect(d.suspected.All()), h)
}

func (d *suspector) OnRestore(h func(upon.ID)) { d.restore.HandleAfter(nil, h) }

// Omega gives Ω. Until the run settles it may name no leader, a dead one, or a
// different one to each process.
func Omega(p *upon.Process) fd.Leader {
	d := &omega{}
	d.trust = upon.NewIndication[upon.ID](p.Mount("omega", d), "Trust")
	d.trusted = sim.Consult(p, sim.Omega, func(_ trace.Kind, leader upon.ID) {
		d.trusted = upon.GroupOf(leader)
		d.trust.Trigger(leader)
	})
	return d
}

type omega struct {
	trust   *upon.Indication[upon.ID]
	trusted upon.Group // at most one
}

func (d *omega) OnTrust(h func(upon.ID)) { d.trust.HandleAfter(slices.Collect(d.trusted.All()), h) }
