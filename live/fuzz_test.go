package live

import (
	"log/slog"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
)

// pipe joins two nodes.
type pipe struct {
	in, out chan []byte
	closed  chan struct{}
}

func (p *pipe) Send(_ upon.ID, packet []byte) error {
	if len(p.out) < cap(p.out) {
		p.out <- slices.Clone(packet)
	}
	return nil
}

func (p *pipe) Receive(buffer []byte) (int, error) {
	select {
	case packet := <-p.in:
		return copy(buffer, packet), nil
	case <-p.closed:
		return 0, net.ErrClosed
	}
}

func (p *pipe) MaxPacket() int { return MinPacket }
func (p *pipe) Close() error   { close(p.closed); return nil }

// FuzzPacket gives a node some bytes as a packet, and then as the body of one that its peer has sealed.
// Only a breach may stop it, such as a message that nothing handles, or the news that it is dead.
func FuzzPacket(f *testing.F) {
	meet := func(t *testing.T) (nodes [2]*Node[upon.Network], toSecond chan []byte) {
		ways := [2]chan []byte{make(chan []byte, 256), make(chan []byte, 256)}
		for id := range upon.ID(2) {
			var err error
			nodes[id], err = Start(t.Context(), Config{
				Self: id, Hosts: []string{"localhost:1", "localhost:2"}, NoWait: true, Logger: slog.New(slog.DiscardHandler),
				Transport: func(upon.ID, []string) (Transport, error) {
					return &pipe{ways[id], ways[1-id], make(chan struct{})}, nil
				},
			}, func(_ *upon.Process, net upon.Network) upon.Network {
				upon.Deliver(net, func(upon.ID, []byte) {})
				return net
			})
			require.NoError(t, err)
		}
		time.Sleep(mostTick)
		require.NoError(t, nodes[1].Do(func(net upon.Network) { net.Send(0, make([]byte, 2*MinPacket)) }))
		time.Sleep(mostTick)
		return nodes, ways[1]
	}
	f.Add(byte(messagesKind), []byte("\x07\x1a\x00\x00\x00\x00"))
	f.Add(byte(greetingKind), make([]byte, 30))
	f.Add(byte(fragmentKind), []byte("\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x02\x00\x00\x00\x00hi"))
	f.Add(byte(missingKind), []byte("\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01"))
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		synctest.Test(t, func(t *testing.T) {
			nodes, toSecond := meet(t)
			toSecond <- body
			synctest.Wait()
			require.NoError(t, nodes[1].Err())
			first := nodes[0].port
			first.sending.Lock()
			first.put(1, kind%(missingKind+1), body)
			first.sending.Unlock()
			time.Sleep(3 * mostTick)
			if err := nodes[1].Close(); err != nil {
				require.Regexp(t, "^(unhandled message|value that no wire can carry|this process counts as crashed)", err.Error())
			}
			require.NoError(t, nodes[0].Close())
		})
	})
}
