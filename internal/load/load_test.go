package load_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/load"
)

func start(t *testing.T, name string, n int) *load.Run {
	t.Helper()
	r, err := load.Start(name, n)
	require.NoError(t, err)
	return r
}

func TestMessagesOfOneRequest(t *testing.T) {
	for _, n := range []int{2, 5, 12} {
		for name, cost := range map[string]int{
			"acked-link": 2, "fifo-link": 1, "causal-link": 1,
			"fifo over beb": n, "causal over beb": n, "lamport-to": n * n, "abcast": 3 * n, "sequencer over beb": 2 * n,
		} {
			r := start(t, name, n)
			require.True(t, r.Request(1))
			require.NoError(t, r.Drain())
			assert.Equal(t, []int{cost, r.Owed}, []int{r.Sent(), r.Delivered}, "%s among %d", name, n)
		}
	}
}

func TestLamportNeedsNoEmptyMessageWhileEverybodySpeaks(t *testing.T) {
	const n, rounds = 4, 5
	r := start(t, "lamport-to", n)
	for i := range upon.ID(n * rounds) {
		r.Request(i % n)
		for m := range r.InFlight() {
			require.NoError(t, r.Receive(m.Number))
		}
	}
	assert.Equal(t, n*rounds*n, r.Sent())
	assert.GreaterOrEqual(t, r.Delivered, n*(rounds-1)*n)
}

func TestMessagesOfTenPeriods(t *testing.T) {
	for _, n := range []int{1, 2, 5} {
		for name, cost := range map[string]int{
			"heartbeat-fd period=20ms": 10 * n * (n - 1), "adaptive-fd period=20ms": 10 * n * (n - 1),
			"ping-fd": 10 * 2 * n * (n - 1), "boosted-fd period=20ms": 10 * n * n, "omega": 0,
			"stubborn-link period=20ms": 2 + 10*2, "perfect-link over stubborn-link period=20ms": 2 + 10*2,
		} {
			r := start(t, name, n)
			r.Request(0)
			r.Request(0)
			require.NoError(t, r.Wait(215*time.Millisecond))
			assert.Equal(t, cost, r.Sent(), "%s among %d", name, n)
		}
	}
}

// A queue that searched what it holds at each arrival would need 10^10 steps here.
func TestHoldBackQueuesBearArrivalsInReverse(t *testing.T) {
	for _, name := range []string{"acked-link", "fifo-link", "causal-link", "fifo", "causal", "abcast", "sequencer", "lamport-to over beb over fifo-link"} {
		r := start(t, name, 2)
		require.NoError(t, r.Backwards(200_000), name)
		assert.Equal(t, 200_000, r.Delivered, name)
	}
}

// The others say in their comments what they must remember.
func TestMemoryStaysFlat(t *testing.T) {
	for _, name := range []string{
		"acked-link", "fifo-link", "causal-link", "heartbeat-fd", "ping-fd", "adaptive-fd", "boosted-fd",
		"eager-rb", "all-ack-urb", "majority-urb", "ack-tree", "gossip",
		"fifo over eager-rb", "causal over eager-rb", "sequencer over eager-rb", "lamport-to", "abcast",
	} {
		r := start(t, name, 3)
		require.NoError(t, r.Until(5000), name)
		early := r.Heap()
		require.NoError(t, r.Until(100_000), name)
		assert.Less(t, r.Heap()-early, int64(50_000), "%s grows by half a byte or more for each message", name)
	}
}
