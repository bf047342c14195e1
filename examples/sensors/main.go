// Command sensors follows the highest temperature in a network of sensors, as it rises and falls.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim"
)

// model has the FIFO links that Lamport's total order needs.
var model = sim.FailureFree.WithLinks(sim.FIFOLinks)

func build[T Number](p *upon.Process, net upon.Network) *Sensor[T] {
	return NewSensor[T](p, order.NewLamport(p, broadcast.NewBestEffort(p, net), time.Millisecond))
}

func main() {
	var estimates [3]float64
	system, err := sim.New(sim.Config{Model: model, N: len(estimates)}, func(p *upon.Process, net upon.Network) *Sensor[float64] {
		s := build[float64](p, net)
		s.OnEstimate(func(t float64) { estimates[p.Self()] = t })
		return s
	})
	must(err)
	for _, readings := range [][3]float64{{7, 7, 5}, {11, 14.5, 5}, {11, -2, 5}} {
		for i, t := range readings {
			must(system.Do(upon.ID(i), func(s *Sensor[float64]) { s.Read(t) }))
		}
		must(system.Settle())
		fmt.Println("readings", readings, "estimates", estimates)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
