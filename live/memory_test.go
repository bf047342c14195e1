package live_test

import (
	"flag"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/live"
)

var messages = flag.Int("messages", 300_000, "how many messages the tests of memory send")

func heap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The sender goes as fast as it is let. Were it to keep each message, the heap would grow past the bound.
func TestMemoryStaysFlat(t *testing.T) {
	const samples, bound = 10, 20 << 20
	for _, dead := range []bool{false, true} {
		received := 0
		s := inMemory(t, 2, func(_ *upon.Process, net upon.Network) upon.Network {
			upon.Deliver(net, func(upon.ID, []byte) { received++ })
			return net
		}).onSockets(live.UDP)
		if s.config.Faults.Loss = 0.01; dead {
			s.config.Patience = 100 * time.Millisecond
		}
		if s.start(); dead {
			require.NoError(t, s.nodes[1].Close())
		}
		before, grown := heap(), []int64{}
		for range samples {
			for range *messages / samples {
				if err := s.nodes[0].Do(func(net upon.Network) { net.Send(1, make([]byte, 64)) }); err != nil {
					t.Fatal(err)
				}
			}
			grown = append(grown, heap()-before)
			require.Less(t, grown[len(grown)-1], int64(bound), "with a dead peer %v: %v", dead, grown)
		}
		require.NoError(t, s.nodes[0].Drain(t.Context()))
		if t.Logf("with a dead peer %v, the heap has grown by %v", dead, grown); !dead {
			s.do(1, func(upon.Network) { assert.Equal(t, *messages/samples*samples, received) })
		}
	}
}
