package oracle

import (
	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
)

// LockStep gives the rounds of a model in lock step, where the simulator says when each begins
// and ends. It adds no message to those of its algorithm.
func LockStep(p *upon.Process, net upon.Network) round.Runner {
	l := &lockStep{net: net}
	p.Mount("rounds", l)
	upon.Deliver(net, l.onEnvelope)
	sim.Pace(p, l)
	return l
}

type lockStep struct {
	net   upon.Network
	steps round.Steps

	round                  int
	started, spoke, halted bool
	heard                  []letter
}

type envelope struct{ Body any }

type letter struct {
	from upon.ID
	body any
}

func (l *lockStep) OnRound(algorithm round.Steps) { l.steps.Set(algorithm) }

func (l *lockStep) Start() { l.started = true }

func (l *lockStep) State() (started, halted bool) { return l.started, l.halted }

func (l *lockStep) Speak() {
	if !l.started || l.halted {
		return
	}
	l.round, l.spoke = l.round+1, true
	var last any
	l.steps.Messages(l.round, func(to upon.ID, m any) {
		if last == nil || !value.Identical(m, last.(envelope).Body) { // so that a message to many is examined once
			last = envelope{m}
		}
		l.net.Send(to, last)
	})
}

func (l *lockStep) onEnvelope(from upon.ID, e envelope) {
	if l.spoke {
		l.heard = append(l.heard, letter{from, e.Body})
	}
}

func (l *lockStep) Hear() {
	if !l.spoke {
		return
	}
	l.halted = l.steps.Transition(l.round, func(yield func(upon.ID, any) bool) {
		for _, m := range l.heard {
			if !yield(m.from, m.body) {
				return
			}
		}
	})
	l.spoke, l.heard = false, l.heard[:0]
}
