package main

import (
	"bufio"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"math/big"
	"math/rand/v2"
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/xtaci/kcp-go/v5"

	"github.com/upon/upon/internal/wire"
)

// The peers encode and decode each message as upon does.

const kcpPacket = 1400

// lossy drops some of the packets that are written to it.
type lossy struct {
	net.PacketConn
	loss float64
}

func (c lossy) WriteTo(packet []byte, to net.Addr) (int, error) {
	if rand.Float64() < c.loss {
		return len(packet), nil
	}
	return c.PacketConn.WriteTo(packet, to)
}

func (lossy) SetReadBuffer(int) error  { return nil }
func (lossy) SetWriteBuffer(int) error { return nil }

// socket is bare if nothing is to be lost, so that a peer can use batches and offloading.
func socket(t *testing.T, loss float64) net.PacketConn {
	conn := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { _ = conn.Close() })
	sure(conn.SetReadBuffer(4 << 20))
	sure(conn.SetWriteBuffer(4 << 20))
	if loss == 0 {
		return conn
	}
	return lossy{conn, loss}
}

// stream sends each message after its length, and reads them at the other end once that is open.
func stream(x transfer, out io.Writer, flush func(), open func() io.Reader) (send func([]byte), wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var decoder wire.Decoder
		sure(decoder.Add(reflect.TypeFor[[]byte]()))
		in := bufio.NewReaderSize(open(), 1<<16)
		for i := range x.messages {
			size := int(must(binary.ReadUvarint(in)))
			sure(x.verify(i, must(decoder.Message(must(in.Peek(size))))))
			must(in.Discard(size))
		}
	}()
	var encoder wire.Encoder
	var frame []byte
	send = func(m []byte) {
		encoded, _ := encoder.Message(m) // bytes have no flaw
		frame = append(binary.AppendUvarint(frame[:0], uint64(len(encoded))), encoded...)
		must(out.Write(frame))
	}
	return send, func() {
		flush()
		<-done
	}
}

// overKCP is in the fast mode of its README, with no encryption and no error correction. If it coalesces, it
// is a stream of bytes that leaves at its next tick, up to 10 ms later, and not a message that leaves now.
func overKCP(coalescing bool) carrier {
	const window = 4096
	return func(t *testing.T, x transfer) (func([]byte), func()) {
		tune := func(s *kcp.UDPSession) *kcp.UDPSession {
			s.SetNoDelay(1, 10, 2, 1)
			s.SetWindowSize(window, window)
			s.SetMtu(kcpPacket)
			s.SetWriteDelay(coalescing)
			s.SetStreamMode(coalescing) //nolint:staticcheck // it is what makes this variant quick
			t.Cleanup(func() { _ = s.Close() })
			return s
		}
		far := socket(t, x.loss)
		listener := must(kcp.ServeConn(nil, 0, 0, far))
		t.Cleanup(func() { _ = listener.Close() })
		near := tune(must(kcp.NewConn2(far.LocalAddr(), nil, 0, 0, socket(t, x.loss))))
		return stream(x, near, func() {}, func() io.Reader { return tune(must(listener.AcceptKCP())) })
	}
}

func overQUIC(t *testing.T, x transfer) (func([]byte), func()) {
	const window = 16 << 20
	public, private, _ := ed25519.GenerateKey(nil) // it fails only with another source of randomness
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der, roots := must(x509.CreateCertificate(nil, template, template, public, private)), x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	secure := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, RootCAs: roots, ServerName: "localhost", NextProtos: []string{"bench"}}
	config := &quic.Config{InitialStreamReceiveWindow: window, MaxStreamReceiveWindow: window, InitialConnectionReceiveWindow: window, MaxConnectionReceiveWindow: window}

	listener := must(quic.Listen(socket(t, x.loss), secure, config))
	t.Cleanup(func() { _ = listener.Close() })
	near := must(quic.Dial(t.Context(), socket(t, x.loss), listener.Addr(), secure, config))
	t.Cleanup(func() { _ = near.CloseWithError(0, "") })
	far := must(listener.Accept(t.Context()))
	return stream(x, must(near.OpenUniStream()), func() {}, func() io.Reader { return must(far.AcceptUniStream(t.Context())) })
}

// overTCP writes only when its buffer is full, which is the most that can be done and no use for a message that must leave now.
func overTCP(t *testing.T, x transfer) (func([]byte), func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	near := must(net.Dial("tcp", listener.Addr().String()))
	far, out := must(listener.Accept()), bufio.NewWriterSize(near, 1<<16)
	t.Cleanup(func() { _, _, _ = listener.Close(), near.Close(), far.Close() })
	return stream(x, out, func() { sure(out.Flush()) }, func() io.Reader { return far })
}
