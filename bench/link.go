package main

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

// transfer is a stream of messages from one end to the other on loopback, with one send for each.
type transfer struct {
	messages, size int
	loss           float64 // of packets, in both directions
}

// payload is a new message that has its number.
func (x transfer) payload(i int) []byte {
	m := make([]byte, x.size)
	binary.BigEndian.PutUint64(m, uint64(i))
	return m
}

func (x transfer) verify(i int, m any) error {
	if bytes, ok := m.([]byte); !ok || len(bytes) != x.size || binary.BigEndian.Uint64(bytes) != uint64(i) {
		return fmt.Errorf("message %d is not the one that was sent", i)
	}
	return nil
}

// carrier opens two ends, and gives what sends one message and what waits until all have come. Opening is not timed.
type carrier func(t *testing.T, x transfer) (send func([]byte), wait func())

func (x transfer) rate(t *testing.T, c carrier) (rate float64) {
	t.Run("transfer", func(t *testing.T) { // whose end closes the sockets
		send, wait := c(t, x)
		start := time.Now()
		for i := range x.messages {
			send(x.payload(i))
		}
		wait()
		rate = float64(x.messages) / time.Since(start).Seconds()
	})
	return rate
}

func linkContests() (contests []contest) {
	for _, loss := range []float64{0, 0.1} {
		for _, size := range []int{16, 1024} {
			add := func(variant string, ours carrier, peer string, theirs carrier, theirShare int) {
				x := transfer{*messages, size, loss}
				fewer := transfer{max(x.messages/theirShare, 1), size, loss}
				contests = append(contests, contest{fmt.Sprintf("%d bytes, %.0f%% loss%s", size, 100*loss, variant), peer, func(t *testing.T) []figure {
					return []figure{{unit: "messages/s", ours: x.rate(t, ours), theirs: fewer.rate(t, theirs)}}
				}})
			}
			add("", windowed(live.UDP), "kcp-go", overKCP(false), 4)
			add(", small packets", windowed(smallPackets), "kcp-go", overKCP(false), 4)
			add("", windowed(live.UDP), "coalescing kcp-go", overKCP(true), 4)
			if loss == 0 {
				add("", windowed(live.UDP), "quic-go", overQUIC, 4)
				add("", windowed(live.UDP), "buffered TCP", overTCP, 1)
			} else {
				add("", windowed(live.UDP), "quic-go", overQUIC, 2*size/16+8)
			}
		}
	}
	return contests
}

// smallPackets is UDP with packets of the size that kcp-go has, as off loopback.
func smallPackets(self upon.ID, hosts []string) (live.Transport, error) {
	t, err := live.UDP(self, hosts)
	return narrow{t}, err
}

type narrow struct{ live.Transport }

func (narrow) MaxPacket() int { return kcpPacket }

func windowed(transport live.Opener) carrier {
	return func(t *testing.T, x transfer) (func([]byte), func()) {
		hosts := must(live.Loopback(2))
		done, received := make(chan struct{}), 0
		var nodes [2]*live.Node[upon.Network]
		for id := range upon.ID(len(nodes)) {
			config := live.Config{Self: id, Hosts: hosts, Transport: transport, NoWait: id == 0, Faults: live.Faults{Loss: x.loss}, Logger: slog.New(slog.DiscardHandler)}
			nodes[id] = must(live.Start(t.Context(), config, func(_ *upon.Process, net upon.Network) upon.Network {
				upon.Deliver(net, func(_ upon.ID, m []byte) {
					if err := x.verify(received, m); err != nil {
						panic(err)
					} else if received++; received == x.messages {
						close(done)
					}
				})
				return net
			}))
			t.Cleanup(func() { _ = nodes[id].Close() }) // a failure has shown by then
		}
		send := func(m []byte) { sure(nodes[0].Do(func(net upon.Network) { net.Send(1, m) })) }
		return send, func() {
			select {
			case <-done:
			case <-nodes[1].Done():
				t.Fatal(nodes[1].Err())
			}
		}
	}
}

func sure(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	sure(err)
	return v
}
