package sim

import (
	"fmt"
	"time"

	"github.com/upon/upon/trace"
)

// Calm says how a run settles. In the zero Calm, messages take no time and arrive
// oldest first.
type Calm struct {
	// Within gives each message a random delay up to this, drawn from Seed.
	Within time.Duration
	Seed   uint64
	// Bursts has all messages arrive together instead, once in each Within. Random
	// delays seldom leave a link silent for that long.
	Bursts bool
	// Progress counts what there has been to see. By default it counts the
	// indications of the top modules.
	Progress func() int
	// Missing, if set, reports whether something that must happen has yet to. It
	// matters only to a run that never comes to rest, as does Patience.
	Missing  func() bool
	Patience Patience
	// Restless says that messages may go round for ever with no timer, as a token does.
	Restless bool
}

// String says how messages arrive, for a reader.
func (c Calm) String() string {
	if c.Bursts {
		return fmt.Sprintf("messages arrive in bursts, every %v", c.Within)
	}
	return fmt.Sprintf("messages take up to %v", c.Within)
}

// Settle is [World.SettleWith] the zero Calm.
func (w *World) Settle() error { return w.SettleWith(Calm{}) }

// SettleWith stops all faults, makes the oracles truthful, and runs messages and
// timers in the order of time until the run has settled: nothing is enabled, or
// every timer that keeps running has fired many times with nothing new to see, or
// messages go round and round. It
// neither heals a partition nor recovers a process.
func (w *World) SettleWith(calm Calm) error {
	if w.err == nil && (calm.Within < 0 || calm.Within > never/longLull) {
		return refuse("Use a delay between zero and some hours.", "messages cannot take %v", calm.Within)
	}
	if bound := w.config.Model.MaxDelay; bound > 0 {
		calm.Within = min(calm.Within, bound)
	}
	if w.config.Model.LockStep {
		return w.settleInRounds(calm)
	}
	start := trace.Event{Kind: trace.Settle}
	if w.post.reset(w, calm); calm.Within > 0 && w.config.Trace {
		start.Value = Calm{Within: calm.Within, Seed: calm.Seed, Bursts: calm.Bursts}
	}
	w.move(start)
	lull := lull{world: w, calm: calm, until: w.now, start: w.now}
	var rally rally
	circuit := circuit{lull: lull}
	for w.err == nil {
		if w.detectors.stale {
			w.announce()
			continue
		}
		p, alarm := w.nextAlarm(), 2*never
		if p != nil {
			alarm = p.alarm
		}
		switch m, arrival := w.post.due(w, alarm); {
		case m != nil:
			endless := p != nil && rally.extend(m.Number, w.Sent(), alarm)
			w.now = arrival
			if w.receive(m, true); endless {
				w.slowDown(&calm)
			} else if (p == nil || calm.Restless) && w.err == nil {
				if reason := circuit.closed(); reason != "" {
					w.lull = 0
					return w.finish(reason)
				}
			}
		case p == nil:
			w.lull = 0
			return w.finish("")
		case lull.leap():
		case lull.over(p.alarm):
			return w.finish(lull.reason())
		default:
			w.now, circuit.next = max(w.now, p.alarm), 0
			w.fire(p, true)
		}
		_ = w.follow(w.last.message) // the loop ends on any error
	}
	return w.err
}

// rally follows messages that answer each other while one timeout waits.
type rally struct {
	alarm        time.Duration
	newest, hops int
}

// extend notes a receipt, and reports whether the rally has just grown suspiciously long.
func (c *rally) extend(number, sent int, alarm time.Duration) bool {
	const long = 100
	if alarm != c.alarm {
		*c = rally{alarm: alarm, newest: sent}
	} else if number > c.newest {
		c.newest, c.hops = sent, c.hops+1
		return c.hops == long
	}
	return false
}

// slowDown gives messages about as long as a timer takes. While they take next to no time,
// an algorithm that goes round and round keeps back the very timeout that would stop it.
func (w *World) slowDown(calm *Calm) {
	within := w.shortest
	if bound := w.config.Model.MaxDelay; bound > 0 {
		within = min(within, bound)
	}
	if within > calm.Within {
		calm.Within = within
		w.post.reset(w, *calm)
	}
}

func (w *World) announce() {
	w.detectors.stale = false
	for n := range w.owed() {
		if w.notify(n, true) != nil {
			return
		}
	}
}

func (w *World) finish(reason string) error {
	if w.move(trace.Event{Kind: trace.Settled, Auto: true, Name: reason}) {
		w.settled = w.moves
	}
	return w.Audit()
}

// Settled reports whether the run has nothing more to show: it has just settled,
// or no message, timer or notice is pending.
func (w *World) Settled() bool {
	if w.err != nil || w.settled == w.moves {
		return w.err == nil
	}
	for range w.network.from(0) {
		return false
	}
	for range w.owed() {
		return false
	}
	return w.nextAlarm() == nil && !w.Stepping()
}

// Fair reports whether the model promises progress in the present state: the
// network is whole, and no more processes are faulty than it allows.
func (w *World) Fair() bool {
	return w.network.sides == nil && w.faulty() <= w.config.Model.Crashes.Of(w.config.N)
}

// TimerRange gives the shortest and the longest delay that timers have been seen to
// have, or zeros.
func (w *World) TimerRange() (shortest, longest time.Duration) { return w.shortest, w.longest }
