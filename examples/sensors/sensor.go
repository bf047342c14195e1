package main

import (
	"golang.org/x/exp/constraints"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
)

// Number is any type in which a temperature may be measured.
type Number interface {
	constraints.Integer | constraints.Float
}

// Sensor keeps track of the highest temperature in a network of sensors (after Ghosh).
//
// A maximum that only rises is easy. One that falls is not: the sensor that held it does
// not know who is second. So it announces its new reading as the maximum, and every sensor
// that is warmer corrects it.
//
//	Implements  an estimate that is the true maximum once readings stop changing
//	Uses        total order broadcast that is also FIFO
//	Model       asynchronous, no crash
//	Cost        n broadcasts to start; after a fall, up to 2^(n-1)
//
// Why it works: total order puts a correction after the value that it corrects, at every
// sensor. FIFO order puts a sensor's fall after its own earlier rise.
//
// The usual pseudocode announces a fall only if the old reading was the estimate. But a
// delivery may have raised the estimate meanwhile, and the fall then goes untold for ever.
// Here every fall is announced.
type Sensor[T Number] struct {
	to       broadcast.Broadcaster
	estimate *upon.Indication[T]

	started   bool
	temp, max T
	hasMax    bool
}

type (
	// initial is a first reading. Nobody corrects it, which saves all but n of 2^n - 1 broadcasts.
	initial[T Number] struct{ Value T }
	update[T Number]  struct{ Value T }
)

// NewSensor builds a sensor that has yet to read anything.
func NewSensor[T Number](p *upon.Process, to broadcast.Broadcaster) *Sensor[T] {
	s := &Sensor[T]{to: to}
	s.estimate = upon.NewIndication[T](p.Mount("sensor", s), "Estimate")
	upon.Deliver(to, s.onInitial)
	upon.Deliver(to, s.onUpdate)
	return s
}

// OnEstimate subscribes to ⟨Estimate | max⟩, which comes when the estimate changes.
func (s *Sensor[T]) OnEstimate(h func(T)) { s.estimate.Handle(h) }

// Read is upon event ⟨Read | t⟩: the thermometer shows t.
func (s *Sensor[T]) Read(t T) {
	old, first := s.temp, !s.started
	s.temp, s.started = t, true
	switch {
	case first:
		s.onInitial(0, initial[T]{t})
		s.to.Broadcast(initial[T]{t})
	case t > s.max, t < old:
		s.claim()
	}
}

// upon event ⟨to, Deliver | p, [INIT, j]⟩
func (s *Sensor[T]) onInitial(_ upon.ID, m initial[T]) {
	if !s.hasMax || m.Value > s.max {
		s.set(m.Value)
	}
}

// upon event ⟨to, Deliver | p, [UPDATE, j]⟩
func (s *Sensor[T]) onUpdate(_ upon.ID, m update[T]) {
	if s.started && s.temp > m.Value {
		s.claim() // j cannot be the maximum
	} else {
		s.set(m.Value) // the maximum has risen to j, or fallen to it
	}
}

func (s *Sensor[T]) claim() {
	s.set(s.temp)
	s.to.Broadcast(update[T]{s.temp})
}

func (s *Sensor[T]) set(estimate T) {
	if !s.hasMax || estimate != s.max {
		s.max, s.hasMax = estimate, true
		s.estimate.Trigger(estimate)
	}
}
