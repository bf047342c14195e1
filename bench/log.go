package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/multipaxos"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr/smrlive"
	"github.com/upon/upon/live"
)

const replicas, commandSize = 3, 128

// service is three replicas in this process, on loopback TCP. Each counts the commands that it applies.
type service struct {
	// submit gives a command to the leader, and waits until that has applied it.
	submit  func(command []byte)
	applied func(replica int) uint64
	stop    func()
}

// contender starts a service, in memory if it is given no directories.
type contender struct {
	name  string
	start func(dirs []string) service
}

// logContests have each side run once in a round, for all the contests in which it is.
func logContests() (all []contest) {
	ours := []contender{{"raft", uponService(raft.New)}, {"multi-paxos", uponService(multipaxos.New)}}
	peers := []contender{{"hashicorp/raft", hashicorpService}, {"etcd raft", etcdService(false)}, {"etcd raft, batched by its caller", etcdService(true)}}
	for _, storage := range []string{"in memory", "on disk"} {
		for _, outstanding := range []int{1, 64, 1024} {
			type turn struct {
				name  string
				round int
			}
			results := map[turn]speed{}
			measure := func(t *testing.T, c contender, round int) speed {
				if _, done := results[turn{c.name, round}]; !done {
					results[turn{c.name, round}] = drive(t, c, storage == "on disk", outstanding)
				}
				return results[turn{c.name, round}]
			}
			for _, own := range ours {
				for _, peer := range peers[:min(len(peers), outstanding+1)] {
					round := 0
					all = append(all, contest{fmt.Sprintf("%s %s, %d outstanding", own.name, storage, outstanding), peer.name, func(t *testing.T) []figure {
						round++
						a, b := measure(t, own, round), measure(t, peer, round)
						if outstanding == 1 {
							return []figure{{"commits/s", a.rate, b.rate, false}, {"median µs", a.median, b.median, true}}
						}
						return []figure{{"commits/s", a.rate, b.rate, false}}
					}})
				}
			}
		}
	}
	return all
}

type speed struct{ rate, median float64 }

// drive has so many goroutines each submit one command after another, for a while. It then checks that every replica has applied them all.
func drive(t *testing.T, c contender, onDisk bool, outstanding int) speed {
	var dirs []string
	if onDisk {
		dirs = []string{t.TempDir(), t.TempDir(), t.TempDir()}
		// As processes, each would have threads of its own, and one that waits for its disk would hold up no other.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(replicas * runtime.GOMAXPROCS(0)))
	}
	runtime.GC()
	s := c.start(dirs)
	defer s.stop()
	var total atomic.Uint64
	var latencies []float64
	run := func(length time.Duration) float64 {
		var over atomic.Bool
		var clients sync.WaitGroup
		start, before := time.Now(), total.Load()
		time.AfterFunc(length, func() { over.Store(true) })
		for range outstanding {
			clients.Go(func() {
				count := uint64(0)
				for ; !over.Load(); count++ {
					command := make([]byte, commandSize)
					binary.BigEndian.PutUint64(command, count)
					if outstanding > 1 {
						s.submit(command)
						continue
					}
					asked := time.Now()
					s.submit(command)
					latencies = append(latencies, float64(time.Since(asked))/float64(time.Microsecond))
				}
				total.Add(count)
			})
		}
		clients.Wait()
		return float64(total.Load()-before) / time.Since(start).Seconds()
	}
	run(*length / 4)
	latencies = nil
	l := speed{rate: run(*length)}
	if latencies != nil {
		l.median = median(latencies)
	}
	for i, deadline := 0, time.Now().Add(time.Minute); i < replicas; time.Sleep(time.Millisecond) {
		if got := s.applied(i); got == total.Load() {
			i++
		} else if time.Now().After(deadline) {
			t.Fatalf("%s: replica %d has applied %d commands of %d", c.name, i, got, total.Load())
		}
	}
	return l
}

// counter is the state machine of every side.
type counter struct{ count atomic.Uint64 }

func (c *counter) Apply(command []byte, _ int) uint64 {
	if len(command) != commandSize {
		panic("a command has changed its size")
	}
	return c.count.Add(1)
}

func (c *counter) Snapshot() []byte { return binary.BigEndian.AppendUint64(nil, c.count.Load()) }
func (c *counter) Checksum() uint64 { return c.count.Load() }

func (c *counter) Restore(b []byte) error {
	if len(b) != 8 {
		return errors.New("a count has 8 bytes")
	}
	c.count.Store(binary.BigEndian.Uint64(b))
	return nil
}

// uponService has the defaults.
func uponService(protocol smrlive.Protocol) func([]string) service {
	return func(dirs []string) service {
		ctx, hosts := context.Background(), must(live.Loopback(replicas))
		clients, counters := make([]*smrlive.Client[[]byte, uint64], replicas), make([]counter, replicas)
		var started sync.WaitGroup
		for id := range upon.ID(replicas) {
			node := live.Config{Self: id, Hosts: hosts, Transport: live.TCP, Crashes: live.ForEver, Logger: slog.New(slog.DiscardHandler)}
			if dirs != nil {
				node.Dir, node.Crashes = dirs[id], live.Recover
			}
			started.Go(func() { clients[id] = must(smrlive.Start(ctx, smrlive.Config{Node: node}, protocol, &counters[id])) })
		}
		started.Wait()
		sure(clients[0].Read(ctx, func() {}))
		leader := clients[clients[0].Status().Epoch.Leader]
		return service{
			submit:  func(command []byte) { must(leader.Submit(ctx, command)) },
			applied: func(i int) uint64 { return counters[i].count.Load() },
			stop: func() {
				for _, c := range clients {
					sure(c.Close())
				}
			},
		}
	}
}
