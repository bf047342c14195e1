package main

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/sim"
)

const (
	asker upon.ID = iota
	answerer
	reader

	question = "Where is the lecture?"
	answer   = "Room 515."
)

func lesson() {
	fmt.Println("Over reliable broadcast,", reader, "reads:")
	chat(reliable)

	fmt.Println("Over causal broadcast,", reader, "reads:")
	chat(causal)
}

func chat(below func(*upon.Process, upon.Network) broadcast.Broadcaster) {
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 3}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		room := below(p, net)
		upon.Deliver(room, func(from upon.ID, line string) {
			if p.Self() == answerer && line == question {
				room.Broadcast(answer)
			}
			if p.Self() == reader {
				fmt.Printf("  %v: %s\n", from, line)
			}
		})
		return room
	})
	must(err)
	must(system.Do(asker, func(room broadcast.Broadcaster) { room.Broadcast(question) }))
	must(system.Receive(newest(system, asker, answerer)))
	must(system.Receive(newest(system, answerer, reader))) // the answer, ahead of every copy of the question
	must(system.Settle())
}

func newest(system *sim.System[broadcast.Broadcaster], from, to upon.ID) (number int) {
	for m := range system.Between(from, to) {
		number = m.Number
	}
	return number
}
