package main

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

// The peer is what a Go student writes without a library: a goroutine and a buffered
// channel for each process, in a synctest bubble so that delays take no real time.
// Its messages are plain structs, and it has no layers, no trace and no checks of
// the contract.

type packet struct {
	request     bool
	origin, seq int
	body        int
}

type node struct {
	inbox     chan packet
	seen      map[[2]int]bool
	delivered []int
	received  int
}

func (l load) inGoroutines(t *testing.T) int {
	nodes := make([]node, l.n)
	synctest.Test(t, func(*testing.T) {
		for i := range nodes {
			nodes[i] = node{inbox: make(chan packet, l.perWave*(l.n+2)/max(1, l.n/5)+8), seen: map[[2]int]bool{}}
		}
		for i := range nodes {
			go l.serve(nodes, i)
		}
		for wave := range l.waves {
			for i := range l.perWave {
				nodes[(wave+i)%l.n].inbox <- packet{request: true, body: wave*l.perWave + i}
			}
			if l.delay > 0 {
				time.Sleep(3 * l.delay)
			}
			synctest.Wait()
		}
		for i := range nodes {
			close(nodes[i].inbox)
		}
	})
	received := 0
	for i := range nodes {
		times := make([]int, l.waves*l.perWave)
		for _, body := range nodes[i].delivered {
			times[body]++
		}
		for body, count := range times {
			if count != 1 {
				t.Fatalf("process %d delivered message %d %d times", i, body, count)
			}
		}
		received += nodes[i].received
	}
	return received
}

func (l load) serve(nodes []node, self int) {
	me, seq := &nodes[self], 0
	toAll := func(p packet) {
		for i := range nodes {
			if inbox := nodes[i].inbox; l.delay == 0 {
				inbox <- p
			} else {
				time.AfterFunc(rand.N(l.delay), func() { inbox <- p })
			}
		}
	}
	for p := range me.inbox {
		if p.request {
			seq++
			toAll(packet{origin: self, seq: seq, body: p.body})
			continue
		}
		me.received++
		if id := [2]int{p.origin, p.seq}; !l.eager {
			me.delivered = append(me.delivered, p.body)
		} else if !me.seen[id] {
			me.seen[id] = true
			me.delivered = append(me.delivered, p.body)
			toAll(p)
		}
	}
}
