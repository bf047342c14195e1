package load_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/load"
	"github.com/upon/upon/internal/seeded"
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
			"acked-link": 2, "windowed-link": 2 + 2, "fifo-link": 1, "causal-link": 1,
			"fifo over beb": n, "causal over beb": n, "lamport-to": n * n, "abcast": 3 * n, "sequencer over beb": 2 * n,
			"bracha": n + 2*n*n, "failover-sequencer": 2*n + n*n, "consensus-to over hierarchical": n + n*n + n*n,
		} {
			r := start(t, name, n)
			require.True(t, r.Request(1))
			require.NoError(t, r.Drain())
			assert.Equal(t, []int{cost, r.Owed}, []int{r.Sent(), r.Delivered}, "%s among %d", name, n)
		}
	}
}

// Messages arrive oldest first, so that nobody is a round ahead by luck.
func TestMessagesOfOneConsensus(t *testing.T) {
	for _, n := range []int{3, 5, 12} {
		for name, cost := range map[string]int{
			"hierarchical": n * n, "uniform-hierarchical": 3 * n, "strong-consensus": n * n * n, "ben-or": 3 * n * n, "paxos": 5 * n,
			"to-consensus over sequencer over beb": n * 2 * n,
			// Round 2 gets as far as its proposals before the decision stops it.
			"chandra-toueg": 3*n + (n + n*n) + 2*n,
		} {
			r := start(t, name, n)
			r.Propose(true)
			require.NoError(t, r.Settle())
			assert.Equal(t, []int{cost, n}, []int{r.Sent(), r.Delivered}, "%s among %d", name, n)
		}
	}
}

func TestRoundsAndMessagesInLockStep(t *testing.T) {
	for _, size := range [][2]int{{1, 0}, {2, 0}, {5, 1}, {9, 2}, {40, 1}} {
		n, f := size[0], size[1]
		pairs := n * (n - 1)
		for name, cost := range map[string][2]int{
			"floodset": {f + 1, (f + 1) * pairs}, "delta-floodset": {f + 1, min(f+1, 2) * pairs},
			"rotating-coordinator": {f + 1, (f + 1) * (n - 1)}, "early-stopping": {min(f+1, 2), min(f+1, 2) * pairs},
			"phase-king": {2 * (f + 1), (f + 1) * (n*n - 1)}, "eig": {f + 1, (f + 1) * pairs}, "random-attack rounds=7": {7, 7 * pairs},
			"two-phase-commit": {2, 2 * (n - 1)}, "three-phase-commit": {3 * n, 3 * pairs},

			"rotating-coordinator over synchronizer":       {0, (f + 2) * pairs},
			"rotating-coordinator over crash-synchronizer": {0, (2*(f+1) + 1) * pairs},
			"rotating-coordinator over timed-rounds":       {0, (f + 1) * (n - 1)},
		} {
			r, err := load.StartTolerating(name, n, f)
			require.NoError(t, err)
			r.Propose(false)
			require.NoError(t, r.Settle())
			rounds, _ := r.Round()
			assert.Equal(t, []int{cost[0], cost[1], n}, []int{rounds, r.Sent(), r.Delivered}, "%s among %d", name, n)
		}
	}
}

// One more process falls silent in each round, which is the worst that f crashes can do.
func TestEarlyStoppingTakesTwoRoundsMoreThanCrashes(t *testing.T) {
	const n, tolerated = 12, 8
	for f := range tolerated + 1 {
		r, err := load.StartTolerating("early-stopping", n, tolerated)
		require.NoError(t, err)
		r.Propose(false)
		for victim := range upon.ID(f) {
			require.NoError(t, r.BeginRound(victim.Rank()))
			require.NoError(t, r.Crash(victim))
			for m := range r.InFlight() {
				if m.From == victim {
					require.NoError(t, r.Lose(m.Number))
				}
			}
		}
		require.NoError(t, r.Settle())
		rounds, _ := r.Round()
		assert.Equal(t, []int{min(tolerated+1, f+2), n - f}, []int{rounds, r.Delivered}, "%d crashes", f)
	}
}

// consensuses are those that order can be built on.
var consensuses = []string{"hierarchical", "uniform-hierarchical", "strong-consensus", "chandra-toueg", "ben-or", "paxos"}

func TestOrderByConsensusFreesItsInstancesAtLength(t *testing.T) {
	seeded.AtLength(t)
	for _, name := range consensuses {
		r := start(t, "consensus-to over "+name, 3)
		require.NoError(t, r.Until(3000), name)
		early, modules := r.Heap(), len(r.Modules(2))
		require.NoError(t, r.Until(60_000), name)
		assert.Equal(t, 60_000, r.Delivered, name)
		assert.Len(t, r.Modules(2), modules, name)
		assert.Less(t, r.Heap()-early, int64(50_000), name)
	}
}

// An instance that copied the whole backlog would need 10^10 steps here.
func TestOrderByConsensusBearsABacklogAtLength(t *testing.T) {
	seeded.AtLength(t)
	r := start(t, "consensus-to", 3)
	require.NoError(t, r.AtOnce(300_000))
	assert.Equal(t, 300_000, r.Delivered)
}

func TestASlowProcessStillGetsItsDecisions(t *testing.T) {
	const messages = 500
	for _, name := range []string{"chandra-toueg", "ben-or", "paxos"} {
		r := start(t, "consensus-to over "+name, 3)
		require.NoError(t, r.Partition([]upon.ID{2}))
		for range messages {
			r.Request(0)
			require.NoError(t, r.Settle())
		}
		require.Equal(t, 2*messages, r.Delivered, name)
		require.NoError(t, r.Heal())
		require.NoError(t, r.Drain())
		assert.Equal(t, 3*messages, r.Delivered, name)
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
func TestHoldBackQueuesBearArrivalsInReverseAtLength(t *testing.T) {
	seeded.AtLength(t)
	for _, name := range []string{"acked-link", "fifo-link", "causal-link", "fifo", "causal", "abcast", "sequencer", "lamport-to over beb over fifo-link"} {
		r := start(t, name, 2)
		require.NoError(t, r.Backwards(200_000), name)
		assert.Equal(t, 200_000, r.Delivered, name)
	}
}

// The others say in their comments what they must remember.
func TestMemoryStaysFlat(t *testing.T) {
	for _, name := range []string{
		"acked-link", "windowed-link", "fifo-link", "causal-link", "heartbeat-fd", "ping-fd", "adaptive-fd", "boosted-fd",
		"eager-rb", "all-ack-urb", "majority-urb", "ack-tree", "gossip",
		"fifo over eager-rb", "causal over eager-rb", "sequencer over eager-rb", "lamport-to", "abcast", "failover-sequencer",
	} {
		r := start(t, name, 3)
		require.NoError(t, r.Until(5000), name)
		early := r.Heap()
		require.NoError(t, r.Until(100_000), name)
		assert.Less(t, r.Heap()-early, int64(50_000), "%s grows by half a byte or more for each message", name)
	}
}
