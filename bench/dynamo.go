package main

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/live"
	"github.com/upon/upon/sim"
)

// dynamoContests have each mechanism face doing without it, and a large store face a small one.
func dynamoContests() []contest {
	return []contest{
		{fmt.Sprintf("anti-entropy, 10 of %d keys differ", *keys), "all the data", antiEntropy},
		{fmt.Sprintf("a put in a tree of %d keys", *keys), "building the tree", treeUpdate},
		{"256 tokens for each of 20 nodes", "1 token", func(*testing.T) []figure {
			return []figure{{"worst % from even", imbalance(256), imbalance(1), true}}
		}},
		{fmt.Sprintf("3 real nodes with %d keys", *keys), fmt.Sprint(*keys/100, " keys"), func(t *testing.T) []figure {
			fewPuts, fewGets := serve(t, *keys/100)
			puts, gets := serve(t, *keys)
			return []figure{{"puts/s", puts, fewPuts, false}, {"gets/s", gets, fewGets, false}}
		}},
	}
}

func keyOf(i int) string { return "key" + strconv.Itoa(i) }

var value = strings.Repeat("v", 100)

// metered counts the bytes that a wire would carry.
type metered struct {
	upon.Network
	bytes *int
}

func (m metered) Send(to upon.ID, message any) {
	*m.bytes += sizeOf(message)
	m.Network.Send(to, message)
}

var sizer wire.Encoder

func sizeOf(m any) int {
	encoded, _ := sizer.Message(m) // the simulator refuses what has a flaw
	return len(encoded)
}

func antiEntropy(t *testing.T) []figure {
	const differing = 10
	sent, data, replicas := 0, 0, make([]*dynamo.Replica[string], 2)
	system := must(sim.New(sim.Config{Model: sim.FailRecovery, N: 2}, func(p *upon.Process, net upon.Network) *dynamo.Replica[string] {
		var c dynamo.Config
		net = metered{net, &sent}
		members, replica := dynamo.NewMembership(p, net, c), dynamo.NewReplica[string](p, net, c)
		dynamo.NewAntiEntropy(p, net, replica, members, c)
		replicas[p.Self()] = replica
		return replica
	}))
	write := func(at upon.ID, key string, number int) dynamo.Siblings[string] {
		versions := dynamo.Siblings[string]{{Tag: dynamo.Tag{Dot: dynamo.Dot{Number: number}, Clock: dynamo.Clock{{From: 1, To: number}}}, Value: value}}
		sure(system.Do(at, func(r *dynamo.Replica[string]) { r.Merge(key, versions) }))
		return versions
	}
	for i := range *keys {
		write(0, keyOf(i), 1)
		data += len(keyOf(i)) + sizeOf(write(1, keyOf(i), 1))
	}
	stale := rand.Perm(*keys)[:differing]
	for i, k := range stale {
		write(upon.ID(i%2), keyOf(k), 2)
	}
	sure(system.Wait(time.Second))
	for again := true; again; { // one period, in which both begin an exchange
		again = false
		for m := range system.InFlight() {
			sure(system.Receive(m.Number))
			again = true
			break
		}
	}
	for i, k := range stale {
		if replicas[1-i%2].Versions(keyOf(k))[0].Tag.Dot.Number != 2 {
			t.Fatalf("%s is still stale", keyOf(k))
		}
	}
	return []figure{{"bytes", float64(sent), float64(data), true}}
}

func treeUpdate(*testing.T) []figure {
	const updates = 100_000
	var tree dynamo.Tree
	start := time.Now()
	for i := range *keys {
		tree.Set(keyOf(i), 1)
	}
	built := time.Now()
	for range updates {
		tree.Set(keyOf(rand.IntN(*keys)), 2)
	}
	return []figure{{"ns", float64(time.Since(built)) / updates, float64(built.Sub(start)), true}}
}

// imbalance counts the keys of which each node is the first owner.
func imbalance(tokens int) (worst float64) {
	const n = 20
	var members upon.Group
	for id := range upon.ID(n) {
		members.Add(id)
	}
	ring, load := dynamo.NewRing(members, tokens), map[upon.Group]float64{}
	for i := range *keys {
		load[ring.Owners(keyOf(i), 1)] += 100.0 * n / float64(*keys)
	}
	for _, share := range load {
		worst = max(worst, share-100, 100-share)
	}
	return worst
}

type storeNode = *live.Node[dynamo.Store[string]]

// serve fills three nodes, on UDP and disks, and then times puts and gets of random keys. Each put replaces the one before.
func serve(t *testing.T, size int) (puts, gets float64) {
	const outstanding, filling = 256, 4096
	hosts, nodes := must(live.Loopback(3)), make([]storeNode, 3)
	// As processes, each would have threads of its own, and one that waits for its disk would hold up no other.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(nodes) * runtime.GOMAXPROCS(0)))
	var started sync.WaitGroup
	for id := range upon.ID(len(nodes)) {
		config := live.Config{Self: id, Hosts: hosts, FairLoss: true, Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}
		started.Go(func() {
			nodes[id] = must(live.Start(t.Context(), config, func(p *upon.Process, net upon.Network) dynamo.Store[string] {
				return dynamo.New[string](p, net, live.EventuallyPerfect(p), dynamo.Config{})
			}))
		})
	}
	started.Wait()
	contexts := make([]dynamo.Context, size)
	put := func(s dynamo.Store[string], k int, done func()) {
		s.Put(keyOf(k), value, contexts[k], func(c dynamo.Context, err error) {
			sure(err)
			contexts[k] = c
			done()
		})
	}
	clients(nodes, min(filling, size), size, size, func(turn, _ int) int { return turn }, put)
	random := func(_, turns int) int { return rand.IntN(turns) }
	runtime.GC()
	puts = clients(nodes, min(outstanding, size), size, *keys/10, random, put)
	gets = clients(nodes, min(outstanding, size), size, *keys/2, random, func(s dynamo.Store[string], k int, done func()) {
		s.Get(keyOf(k), func(r dynamo.Result[string], err error) {
			if sure(err); len(r.Values) != 1 || r.Values[0] != value {
				panic(fmt.Sprintf("%s has %d values", keyOf(k), len(r.Values)))
			}
			done()
		})
	})
	for _, node := range nodes {
		sure(node.Close())
	}
	return puts, gets
}

// clients has so many make about so many requests in all, each one at a time and on keys of its own, and gives the rate.
func clients(nodes []storeNode, count, size, requests int, pick func(turn, turns int) int, request func(s dynamo.Store[string], k int, done func())) float64 {
	var all sync.WaitGroup
	start, made := time.Now(), 0
	for c := range count {
		own, turns := (size-c+count-1)/count, (requests-c+count-1)/count
		made += turns
		all.Go(func() {
			answered := make(chan struct{}, 1)
			for turn := range turns {
				sure(nodes[c%len(nodes)].Do(func(s dynamo.Store[string]) { request(s, c+count*pick(turn, own), func() { answered <- struct{}{} }) }))
				<-answered
			}
		})
	}
	all.Wait()
	return float64(made) / time.Since(start).Seconds()
}
