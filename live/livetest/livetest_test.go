package livetest_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/memnet"
	"github.com/upon/upon/live"
	"github.com/upon/upon/live/livetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestUDPAndTCPConform(t *testing.T) {
	for name, open := range map[string]live.Opener{"UDP": live.UDP, "TCP": live.TCP} {
		hosts, err := live.Loopback(3)
		require.NoError(t, err)
		assert.NoError(t, livetest.TestTransport(open, hosts), name)
	}
}

func TestATransportMayLoseAThird(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lossy := memnet.Net{Tap: func(upon.ID, upon.ID, []byte) bool { return rand.IntN(3) > 0 }}
		assert.NoError(t, livetest.TestTransport(lossy.Open, memnet.Hosts(2)))
	})
}

// bent is a transport with a fault.
type bent struct {
	live.Transport
	fault string
	self  upon.ID
	net   *memnet.Net
	sends int
	over  chan struct{}
}

func (b *bent) Send(to upon.ID, packet []byte) error {
	switch b.sends++; {
	case b.fault == "keeps the slice":
		time.AfterFunc(time.Millisecond, func() { b.net.Put(to, packet) })
		return nil
	case b.fault == "cuts a long packet":
		packet = packet[:min(len(packet), 1000)]
	case b.fault == "drops a long packet" && len(packet) > 1000:
		return nil
	case b.fault == "waits for the receiver" && b.sends > 2000:
		<-b.over
	case b.fault == "tells the wrong process" && to == 2:
		to = 1
	}
	return b.Transport.Send(to, packet)
}

func (b *bent) Receive(buffer []byte) (int, error) {
	size, err := b.Transport.Receive(buffer)
	if b.fault == "has its own error" && errors.Is(err, net.ErrClosed) {
		err = io.EOF
	}
	return size, err
}

func (b *bent) MaxPacket() int {
	if b.fault == "has a size of its own" {
		return b.Transport.MaxPacket() + int(b.self)
	}
	return b.Transport.MaxPacket()
}

func TestAFaultyTransportIsToldWhy(t *testing.T) {
	for fault, want := range map[string]string{
		"keeps the slice": "that nobody had sent it", "cuts a long packet": "1000 bytes that nobody had sent", "drops a long packet": "1232 bytes from P1 have not reached P2",
		"waits for the receiver": "takes nothing has not returned", "tells the wrong process": "have not reached P3",
		"has its own error": "does not give net.ErrClosed", "has a size of its own": "P2 has 1233",
	} {
		synctest.Test(t, func(t *testing.T) {
			wire, over := &memnet.Net{}, make(chan struct{})
			defer close(over)
			assert.ErrorContains(t, livetest.TestTransport(func(self upon.ID, hosts []string) (live.Transport, error) {
				right, err := wire.Open(self, hosts)
				return &bent{right, fault, self, wire, 0, over}, err
			}, memnet.Hosts(3)), want, fault)
		})
	}
}
