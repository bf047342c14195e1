// Package memnet is a transport in memory, for tests. Under testing/synctest, nodes that use it need no real time.
package memnet

import (
	"bytes"
	"fmt"
	"net"
	"sync"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

// Net joins the transports that it opens. The zero Net is ready.
type Net struct {
	// Tap, if set, sees each packet that is sent, and says whether it is to arrive. It may keep the packet.
	Tap func(from, to upon.ID, packet []byte) bool

	mu   sync.Mutex
	ends map[upon.ID]*end
}

// MaxPacket is that of every transport.
const MaxPacket = 1232

// Hosts gives n addresses, which nothing binds.
func Hosts(n int) (hosts []string) {
	for i := range n {
		hosts = append(hosts, fmt.Sprint("localhost:", i+1))
	}
	return hosts
}

type end struct {
	net     *Net
	self    upon.ID
	packets chan []byte
	closed  chan struct{}
}

// Open is a [live.Opener].
func (n *Net) Open(self upon.ID, _ []string) (live.Transport, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ends[self] != nil {
		return nil, fmt.Errorf("%v is open already", self)
	} else if n.ends == nil {
		n.ends = map[upon.ID]*end{}
	}
	n.ends[self] = &end{n, self, make(chan []byte, 1024), make(chan struct{})}
	return n.ends[self], nil
}

// Put hands a process a packet, unless it is closed or has too many.
func (n *Net) Put(to upon.ID, packet []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if e := n.ends[to]; e != nil && len(e.packets) < cap(e.packets) {
		e.packets <- packet
	}
}

func (e *end) Send(to upon.ID, packet []byte) error {
	if packet = bytes.Clone(packet); e.net.Tap == nil || e.net.Tap(e.self, to, packet) {
		e.net.Put(to, packet)
	}
	return nil
}

func (e *end) Receive(buffer []byte) (int, error) {
	select {
	case packet := <-e.packets:
		return copy(buffer, packet), nil
	case <-e.closed:
		return 0, net.ErrClosed
	}
}

func (e *end) MaxPacket() int { return MaxPacket }

func (e *end) Close() error {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	delete(e.net.ends, e.self)
	close(e.closed)
	return nil
}
