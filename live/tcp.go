package live

import (
	"bufio"
	"context"
	"encoding/binary"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/upon/upon"
)

const (
	tcpPacket = 32 << 10
	tcpQueue  = 4 << 20 // bytes for one peer, beyond which packets are dropped
	// How long a dial or a write may take, and the pauses between dials.
	tcpTimeout, leastPause, mostPause = 5 * time.Second, 5 * time.Millisecond, 200 * time.Millisecond
)

type tcp struct {
	ctx      context.Context
	cancel   func()
	workers  sync.WaitGroup
	listener net.Listener
	outlets  []*outlet
	arrivals chan []byte // nil for one that is too long
	taken    chan struct{}

	mu       sync.Mutex
	accepted []net.Conn // oldest first
}

// outlet is the way to one peer.
type outlet struct {
	address string
	start   sync.Once
	wake    chan struct{}
	mu      sync.Mutex
	queued  []byte
}

// TCP keeps a connection to each peer, and dials again when one breaks. What it held then is lost, as any packet may be.
func TCP(self upon.ID, hosts []string) (Transport, error) {
	listener, err := net.Listen("tcp", hosts[self])
	if err != nil {
		return nil, err
	}
	t := &tcp{listener: listener, arrivals: make(chan []byte), taken: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	for _, host := range hosts {
		t.outlets = append(t.outlets, &outlet{address: host, wake: make(chan struct{}, 1)})
	}
	t.workers.Go(t.accept)
	return t, nil
}

func (t *tcp) MaxPacket() int { return tcpPacket }

func (t *tcp) Send(to upon.ID, packet []byte) error {
	if t.ctx.Err() != nil {
		return net.ErrClosed
	}
	o := t.outlets[to]
	o.start.Do(func() { t.workers.Go(func() { t.feed(o) }) })
	o.mu.Lock()
	if len(o.queued) < tcpQueue {
		o.queued = append(binary.BigEndian.AppendUint32(o.queued, uint32(len(packet))), packet...)
	}
	o.mu.Unlock()
	nudge(o.wake)
	return nil
}

// nudge wakes a goroutine, unless that is to wake already.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// take gives what is queued, and leaves the room of what was taken before.
func (o *outlet) take(room []byte) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	room, o.queued = o.queued, room[:0]
	return room
}

func (t *tcp) feed(o *outlet) {
	dialer := net.Dialer{Timeout: tcpTimeout}
	for pause := leastPause; t.ctx.Err() == nil; pause = min(2*pause, mostPause) {
		if conn, err := dialer.DialContext(t.ctx, "tcp", o.address); err == nil {
			if pause = leastPause; conn.LocalAddr().String() != conn.RemoteAddr().String() {
				t.write(o, conn)
			}
			_ = conn.Close() // what it held is lost either way
		}
		o.take(nil)
		sleep(t.ctx, pause)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (t *tcp) write(o *outlet, conn net.Conn) {
	const linger = 200 * time.Millisecond // for what is queued when the transport closes
	defer context.AfterFunc(t.ctx, func() { time.AfterFunc(linger, func() { _ = conn.Close() }) })()
	var batch []byte
	for last := false; !last; {
		select {
		case <-t.ctx.Done():
			last = true
		case <-o.wake:
		}
		batch = o.take(batch)
		_ = conn.SetWriteDeadline(time.Now().Add(tcpTimeout)) // if it is closed, the write says so
		if _, err := conn.Write(batch); err != nil {
			return
		}
	}
}

// accept keeps a few connections for each peer. Beyond that the oldest goes, and a real peer dials again.
func (t *tcp) accept() {
	for t.ctx.Err() == nil {
		conn, err := t.listener.Accept()
		if err != nil {
			sleep(t.ctx, leastPause)
			continue
		}
		t.mu.Lock()
		if t.accepted = append(t.accepted, conn); len(t.accepted) > 4*len(t.outlets)+16 {
			_ = t.accepted[0].Close()
			t.accepted = slices.Delete(t.accepted, 0, 1)
		}
		t.mu.Unlock()
		t.workers.Go(func() { t.read(conn) })
	}
}

func (t *tcp) read(conn net.Conn) {
	defer func() {
		t.mu.Lock()
		t.accepted = slices.DeleteFunc(t.accepted, func(other net.Conn) bool { return other == conn })
		t.mu.Unlock()
		_ = conn.Close() // nothing has been written to it
	}()
	defer context.AfterFunc(t.ctx, func() { _ = conn.Close() })()
	const header = 4
	for in := bufio.NewReaderSize(conn, 2*tcpPacket); ; {
		length, err := in.Peek(header)
		if err != nil {
			return
		}
		size := binary.BigEndian.Uint32(length)
		if size > tcpPacket {
			t.hand(nil)
			return
		}
		frame, err := in.Peek(header + int(size))
		if err != nil || !t.hand(frame[header:]) {
			return
		}
		_, _ = in.Discard(len(frame)) // it is in the buffer
	}
}

// hand lends a packet to Receive.
func (t *tcp) hand(packet []byte) bool {
	select {
	case t.arrivals <- packet:
		<-t.taken
		return true
	case <-t.ctx.Done():
		return false
	}
}

func (t *tcp) Receive(buffer []byte) (int, error) {
	select {
	case <-t.ctx.Done():
		return 0, net.ErrClosed
	case packet := <-t.arrivals:
		defer func() { t.taken <- struct{}{} }()
		if packet == nil {
			return 0, ErrOversized
		}
		return copy(buffer, packet), nil
	}
}

func (t *tcp) Close() error {
	t.cancel()
	err := t.listener.Close()
	t.workers.Wait()
	return err
}
