package live

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/internal/source"
)

// detectors are those that a node shares among its modules. They send on the bare network, where no
// backlog delays a heartbeat, and often enough that no likely loss takes all those of one window.
type detectors struct {
	perfect    fd.Perfect
	eventually fd.Suspector
	omega      fd.Leader

	synchronous bool
	banished    atomic.Int64 // the rank of a peer that has declared this process dead
}

func worldOf(p *upon.Process, detector string) *world {
	w, ok := p.Runtime().(*world)
	if !ok {
		panic(&upon.Breach{
			Kind: upon.NoOracle, What: "asked for live." + detector + ", and is not running under package live",
			Remedy: "In the simulator, use oracle." + detector + ".",
		})
	}
	return w
}

// Perfect gives P, by heartbeats. It needs [Config.Delay], and announces a crash within about twice that. If
// the bound is wrong it makes itself right: a process that has been announced is told to stop.
func Perfect(p *upon.Process) fd.Perfect {
	const beats = 16
	w := worldOf(p, "Perfect")
	if p.AssumeSynchrony(); w.perfect == nil {
		if late := w.port.strangers(); late.Len() > 0 {
			w.Logger.Warn("P is running already, and will declare dead the peers that do not start within the bound on delays", "peers", late.String())
		}
		(*core)(w).mountOwn(func() { w.perfect = fd.NewHeartbeat(p, w.host.Network(), w.Delay/beats, w.Delay) })
	}
	return w.perfect
}

// EventuallyPerfect gives ◇P, which serves for ◇S too. It suspects a process that is silent
// for a quarter of a second, and waits longer after each mistake.
func EventuallyPerfect(p *upon.Process) fd.Suspector {
	w := worldOf(p, "EventuallyPerfect")
	if period := max(25, time.Duration(p.N())) * time.Millisecond; w.eventually == nil {
		(*core)(w).mountOwn(func() { w.eventually = fd.NewAdaptive(p, w.host.Network(), period, 10*period, 4*period) })
	}
	return w.eventually
}

// Omega gives Ω: the first in rank that [EventuallyPerfect] does not suspect.
func Omega(p *upon.Process) fd.Leader {
	w := worldOf(p, "Omega")
	if w.omega == nil {
		suspector := EventuallyPerfect(p)
		(*core)(w).mountOwn(func() { w.omega = fd.NewMonarch(p, suspector) })
	}
	return w.omega
}

func (w *world) AssumeSynchrony() {
	if w.synchronous = true; w.Delay == 0 {
		panic(&upon.Breach{
			Kind: upon.NoOracle, What: "is safe only if delays have a bound, and has been given none", Where: source.Callers(),
			Remedy: "Set Delay in its live.Config, or give the command --delay: a second suits a local network. A process that overruns it is stopped.",
		})
	}
}

func (w *world) Condemn(q upon.ID) {
	if q == w.Self {
		w.banished.Store(int64(q.Rank()))
	} else if w.port.peers[q].verdict.Swap(deadForEver) == alive {
		w.Logger.Info("a peer is declared dead", "peer", q)
	}
}

// checkAlive stops a process that has been declared dead. One that was paused for nearly the bound stops too, without
// waiting to be told: its own detector would take everybody else for dead, and it must not act on that.
func (c *core) checkAlive(pause time.Duration) {
	if by := c.banished.Load(); by != 0 {
		c.fail(fmt.Errorf("%w: %v has declared it dead, since it was silent for too long or has run before. Start all the processes afresh", ErrDead, upon.ID(by-1)))
	} else if c.synchronous && pause > c.Delay*3/4 {
		c.fail(fmt.Errorf("%w for %v, and delays are to be at most %v", ErrPaused, pause.Round(time.Millisecond), c.Delay))
	}
}
