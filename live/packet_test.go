package live_test

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/memnet"
	"github.com/upon/upon/live"
)

const key = "sixteen letters!"

// recorded gives a system with a key, and all the packets that P1 has sent so far.
func recorded(t *testing.T) (*system[upon.Network], func() [][]byte) {
	var mu sync.Mutex
	var tape [][]byte
	s := inMemory(t, 2, bare)
	s.config.Key, s.config.Crashes = []byte(key), live.Recover
	s.wire.Tap = func(from, _ upon.ID, packet []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		if from == 0 {
			tape = append(tape, packet)
		}
		return true
	}
	s.start().do(0, sends(1, "pay 100 to P2"))
	require.NoError(t, s.nodes[0].Drain(t.Context()))
	return s, func() [][]byte {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(tape)
	}
}

func TestPacketsHideWhatTheyCarry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, tape := recorded(t)
		require.NotEmpty(t, tape())
		assert.NotContains(t, string(bytes.Join(tape(), nil)), "pay")
	})
}

func TestBadPacketsAreCountedAndDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, tape := recorded(t)
		last := tape()[len(tape())-1]
		after := func(packet []byte) [4]uint64 {
			a := s.nodes[1].Stats()
			s.wire.Put(1, packet)
			synctest.Wait()
			b := s.nodes[1].Stats()
			return [4]uint64{b.Forged - a.Forged, b.Replayed - a.Replayed, b.Oversized - a.Oversized, b.Malformed - a.Malformed}
		}
		assert.Equal(t, [4]uint64{0, 1, 0, 0}, after(last))
		assert.Equal(t, [4]uint64{0, 0, 1, 0}, after(append(slices.Clone(last), make([]byte, memnet.MaxPacket)...)))
		assert.Equal(t, [4]uint64{0, 0, 0, 1}, after([]byte("hello")))
		assert.Equal(t, [4]uint64{0, 0, 0, 1}, after(nil))
		for bit := range 8 * len(last) {
			changed := slices.Clone(last)
			changed[bit/8] ^= 1 << (bit % 8)
			counts := after(changed)
			require.Equal(t, uint64(1), counts[0]+counts[3], "bit %d", bit)
		}
		s.do(0, sends(1, "next"))
		assert.Equal(t, []string{"pay 100 to P2", "next"}, s.await(1, 2))
	})
}

func TestARecordingMeansNothingToALaterLifeOrToItsSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, tape := recorded(t)
		old := tape()
		require.NoError(t, s.nodes[1].Close())
		require.NoError(t, s.try(1))
		for _, packet := range slices.Concat(old, old) {
			s.wire.Put(0, packet)
			s.wire.Put(1, packet)
			time.Sleep(50 * time.Millisecond)
		}
		assert.Equal(t, []string{"pay 100 to P2"}, s.delivered(1))
		assert.Empty(t, s.delivered(0))
		assert.GreaterOrEqual(t, s.nodes[1].Stats().Replayed, uint64(len(old)))
		s.do(0, sends(1, "next"))
		s.await(1, 2)
	})
}

func TestAnotherKeyOrNameIsAnotherSystem(t *testing.T) {
	for _, change := range []func(*live.Config){
		func(c *live.Config) { c.Key = []byte(key + "!") }, func(c *live.Config) { c.Key = nil }, func(c *live.Config) { c.Name = "other" },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := inMemory(t, 2, bare)
			s.config.Key, s.config.NoWait = []byte(key), true
			require.NoError(t, s.try(1))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			s.config.NoWait = false
			change(&s.config)
			_, err := live.Start(ctx, s.config, bare)
			assert.ErrorContains(t, err, "another key, name, delay or number of hosts")
			assert.Positive(t, s.nodes[1].Stats().Forged)
		})
	}
}

func TestRubbishOnItsOwnSocketsLeavesANodeRunning(t *testing.T) {
	for network, transport := range map[string]live.Opener{"udp": live.UDP, "tcp": live.TCP} {
		s := inMemory(t, 2, bare).onSockets(transport).start()
		for _, rubbish := range [][]byte{[]byte("\x00\x00\x00\x02hi"), bytes.Repeat([]byte{0xff}, 40_000)} {
			conn, err := net.Dial(network, s.config.Hosts[1])
			require.NoError(t, err)
			_, _ = conn.Write(rubbish) // some systems refuse so long a datagram, and the node may hang up first
			require.NoError(t, conn.Close())
		}
		soon(t, func() bool {
			return s.nodes[1].Stats().Malformed > 0 && (network == "udp" || s.nodes[1].Stats().Oversized > 0)
		})
		s.do(0, sends(1, "m"))
		s.await(1, 1)
	}
}
