package live

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"

	"github.com/upon/upon"
)

// Transport carries packets between the processes of a system. It may lose, repeat and reorder them, and
// need not say whose they are: the node sees to that. Package livetest checks one of your own.
type Transport interface {
	// Send lets a packet go to another process, or drops it. It does not wait for that process, and does not
	// keep the slice. An error is logged, and counts as a loss. One goroutine calls it at a time.
	Send(to upon.ID, packet []byte) error
	// Receive waits for a packet and copies it into a buffer, which is longer than MaxPacket. Once the transport
	// is closed it gives [net.ErrClosed]; any other error counts as a malformed packet, or an [ErrOversized] one.
	Receive(buffer []byte) (size int, err error)
	// MaxPacket is the size of the largest packet, at least [MinPacket], and the same at every process.
	MaxPacket() int
	// Close frees all that it has, and ends a Receive that is waiting.
	Close() error
}

// Opener opens the transport of one process.
type Opener func(self upon.ID, hosts []string) (Transport, error)

// MinPacket is the least that a transport must carry at once.
const MinPacket = 256

// ErrOversized is what Receive may give in the place of a packet that is too long.
var ErrOversized = errors.New("the packet is too long")

type udp struct {
	socket *net.UDPConn
	peers  []netip.AddrPort
	most   int
}

// UDP sends each packet as one datagram: of a size that any path carries whole, or on loopback a larger one.
func UDP(self upon.ID, hosts []string) (Transport, error) {
	const anyPath, bufferSize = 1232, 4 << 20 // what the least link of IPv6 leaves
	u := &udp{most: anyPath}
	for _, host := range hosts {
		address, err := net.ResolveUDPAddr("udp", host)
		if err != nil {
			return nil, err
		}
		u.peers = append(u.peers, netip.AddrPortFrom(address.AddrPort().Addr().Unmap(), address.AddrPort().Port()))
	}
	if !slices.ContainsFunc(hosts, func(host string) bool { return !isLoopback(host) }) {
		if u.most = 8 << 10; runtime.GOOS == "linux" { // macOS takes 9,216 bytes
			u.most = 32 << 10
		}
	}
	if i := slices.IndexFunc(u.peers, func(peer netip.AddrPort) bool { return peer.Addr().Is4() != u.peers[self].Addr().Is4() }); i >= 0 {
		return nil, fmt.Errorf("%s and %s are of different versions of IP. Use one for all", hosts[self], hosts[i])
	}
	var err error
	if u.socket, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(u.peers[self])); err != nil {
		return nil, err
	}
	// A system that grants less loses more, which is no error.
	_ = u.socket.SetReadBuffer(bufferSize)
	_ = u.socket.SetWriteBuffer(bufferSize)
	return u, nil
}

func (u *udp) Send(to upon.ID, packet []byte) error {
	_, err := u.socket.WriteToUDPAddrPort(packet, u.peers[to])
	return err
}

func (u *udp) Receive(buffer []byte) (int, error) { return u.socket.Read(buffer) }
func (u *udp) MaxPacket() int                     { return u.most }
func (u *udp) Close() error                       { return u.socket.Close() }
