package smr_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/consensus/multipaxos"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/consensus/smr/smrtest"
	"github.com/upon/upon/order/ordertest"
	"github.com/upon/upon/sim"
)

type protocol = func(*upon.Process, upon.Network, smr.Config) smr.Log

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for name, build := range map[string]protocol{"raft": raft.New, "multi-paxos": multipaxos.New} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, build)
		})
	}
}

func with(build protocol, c smr.Config) func(*upon.Process, upon.Network) smr.Log {
	return func(p *upon.Process, net upon.Network) smr.Log { return build(p, net, c) }
}

// flush brings all messages, oldest first, and lets no time pass.
func flush(t *testing.T, w *sim.World) {
	for again := true; again; {
		again = false
		for m := range w.InFlight() {
			require.NoError(t, w.Receive(m.Number))
			again = true
			break
		}
	}
}

func start[M any](t *testing.T, n int, build func(*upon.Process, upon.Network) M) *sim.System[M] {
	model := sim.FailRecovery
	model.Amnesia = true
	s, err := sim.New(sim.Config{Model: model, N: n}, build)
	require.NoError(t, err)
	flush(t, &s.World)
	return s
}

func TestALogIsAUniformTotalOrderBroadcast(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		check.Random(t, ordertest.UniformTotal, sim.FailSilent, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			return build(p, net, smr.Config{})
		}, check.Schedules(200), check.Properties("RB1", "RB2", "RB3", "URB4", "UTO", "FIFO"))
	})
}

func TestWhatEachRequestCosts(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		for _, n := range []int{1, 3, 9} {
			answered, delivered := 0, 0
			s := start(t, n, func(p *upon.Process, net upon.Network) smr.Log {
				l := build(p, net, smr.Config{})
				upon.Deliver(l, func(upon.ID, string) { delivered++ })
				return l
			})
			cost := func(at upon.ID, request func(smr.Log)) int {
				before := s.Sent()
				require.NoError(t, s.Do(at, request))
				flush(t, &s.World)
				return s.Sent() - before
			}
			assert.Equal(t, 4*(n-1), s.Sent(), "the first election, and the opening entry")
			assert.Equal(t, 2*(n-1), cost(0, func(l smr.Log) { l.Broadcast("m") }))
			assert.Equal(t, 2*(n-1), cost(0, func(l smr.Log) {
				for range 1000 {
					l.Broadcast("m")
				}
			}), "one batch")
			assert.Equal(t, 2*(n-1), cost(0, func(l smr.Log) {
				for range 1000 {
					l.Sync(func() { answered++ })
				}
			}), "one poll")
			assert.Equal(t, 1000, answered)
			assert.LessOrEqual(t, cost(upon.ID(n-1), func(l smr.Log) { l.Broadcast("m") }), 2*(n-1)+3, "a message to the leader, and a Tell")
			require.NoError(t, s.Timeout(0))
			flush(t, &s.World)
			assert.Equal(t, 1002*n, delivered, "the others hear of the last commit with a heartbeat")
		}
	})
}

func TestALeaseSparesAReadItsMessages(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		s, answered := start(t, 3, with(build, smr.Config{Lease: 200 * time.Millisecond, Drift: 0.1})), 0
		read := func() { require.NoError(t, s.Do(0, func(l smr.Log) { l.Sync(func() { answered++ }) })) }
		require.NoError(t, s.Timeout(0))
		flush(t, &s.World)
		require.NoError(t, s.Wait(179*time.Millisecond))
		read()
		assert.Equal(t, 1, answered)
		require.NoError(t, s.Wait(time.Millisecond))
		read()
		assert.Equal(t, 1, answered, "it counts on nine tenths")
	})
}

// One process keeps its disk, since a system that has lost them all starts anew.
func TestARollCallIsSafeWhereDisksAreLost(t *testing.T) {
	model := sim.FailRecovery.WithCrashes(0)
	model.Amnesia, model.Immune = true, upon.GroupOf(1)
	eachProtocol(t, func(t *testing.T, build protocol) {
		check.Random(t, smrtest.Log, model, with(build, smr.Config{RollCall: true}), check.Schedules(300), check.Processes(3, 4))
	})
}

func TestProcessesThatWereBlankAtDifferentTimesFoundNothing(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		check.Scenario(t, "testdata/roll-call.upon", smrtest.Log, sim.FailRecovery, with(build, smr.Config{RollCall: true}))
	})
}

func TestASpareIsAdmittedOnlyOnceItAnswers(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		var seated []upon.Group
		s := start(t, 3, func(p *upon.Process, net upon.Network) smr.Log {
			l := build(p, net, smr.Config{Founders: upon.GroupOf(1)})
			if p.Self() == 1 {
				l.OnMembers(func(g upon.Group) { seated = append(seated, g) })
			}
			return l
		})
		require.NoError(t, s.Crash(2))
		require.NoError(t, s.Do(0, func(l smr.Log) { l.Admit(2) }))
		require.NoError(t, s.Settle())
		assert.Empty(t, seated)
		require.NoError(t, s.Recover(2))
		require.NoError(t, s.Settle())
		assert.Equal(t, []upon.Group{upon.GroupOf(1, 2)}, seated)
	})
}

func TestAGuardOnTheEpochFailsOnceTheLeaderHasChanged(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		s := start(t, 3, func(p *upon.Process, net upon.Network) kv.Store {
			return kv.New(p, build(p, net, smr.Config{}), smr.ReplicaConfig{})
		})
		submit := func(txn kv.Txn) (result kv.Result) {
			require.NoError(t, s.Do(1, func(store kv.Store) { store.Submit(txn, smr.Ticket{}, func(r kv.Result, _ error) { result = r }) }))
			require.NoError(t, s.Settle())
			return result
		}
		guarded := kv.Txn{Epoch: submit(kv.Put("k", "v")).Epoch}
		assert.True(t, submit(guarded).OK)
		require.NoError(t, s.Crash(0))
		later := submit(guarded)
		assert.False(t, later.OK)
		assert.Greater(t, later.Epoch, guarded.Epoch)
	})
}

func TestAClientIsForgottenOnlyInAWayThatIsSafe(t *testing.T) {
	s := start(t, 1, func(p *upon.Process, net upon.Network) bank {
		return smr.NewReplica(p, raft.New(p, net, smr.Config{}), new(account), smr.ReplicaConfig{Sessions: 8, Checkpoint: 1})
	})
	deposit := func(ticket smr.Ticket) (balance int, err error) {
		require.NoError(t, s.Do(0, func(b bank) {
			if ticket.Since < 0 {
				ticket.Since = b.Position()
			}
			b.Submit(1, ticket, func(b int, e error) { balance, err = b, e })
		}))
		return balance, err
	}
	for i := range 100 {
		balance, err := deposit(smr.Ticket{Client: fmt.Sprint(i), Number: 2, Since: -1})
		require.NoError(t, err)
		require.Equal(t, i+1, balance)
	}
	require.NoError(t, s.Crash(0))
	require.NoError(t, s.Recover(0))
	require.NoError(t, s.Settle())
	_, err := deposit(smr.Ticket{Client: "0", Number: 2})
	assert.ErrorIs(t, err, smr.ErrExpired)
	_, err = deposit(smr.Ticket{Client: "99", Number: 1})
	assert.ErrorIs(t, err, smr.ErrSuperseded)
	balance, _ := deposit(smr.Ticket{Client: "98", Number: 2})
	assert.Equal(t, 99, balance)
}

func TestALongOutageLeavesNoLongWait(t *testing.T) {
	eachProtocol(t, func(t *testing.T, build protocol) {
		s, answered := start(t, 5, with(build, smr.Config{})), false
		pass := func(d time.Duration) {
			for end := s.Now() + d; s.Now() < end; flush(t, &s.World) {
				require.NoError(t, s.Wait(20*time.Millisecond))
			}
		}
		require.NoError(t, s.Partition([]upon.ID{0}, []upon.ID{1, 2}))
		pass(time.Minute)
		require.NoError(t, s.Heal())
		require.NoError(t, s.Do(3, func(l smr.Log) { l.Sync(func() { answered = true }) }))
		pass(2 * time.Second)
		assert.True(t, answered)
	})
}

func TestWhatIsOutOfRangeIsRefused(t *testing.T) {
	for want, c := range map[string]smr.Config{
		"no bound on drift": {Lease: time.Second}, "out of range": {Founders: upon.GroupOf(3)}, "below zero": {Timeout: -1},
	} {
		_, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, with(raft.New, c))
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, start(t, 3, with(raft.New, smr.Config{})).Do(0, func(l smr.Log) { l.Admit(3) }), "IDs run from 0")
	assert.ErrorContains(t, start(t, 3, with(raft.New, smr.Config{})).Do(0, func(l smr.Log) { l.Broadcast(strings.Repeat("m", smr.MaxMessage)) }), "smaller ones")
}

func TestALostDiskSpoilsNoLeaseAndNoTransfer(t *testing.T) {
	check.Scenario(t, "testdata/lease-after-a-lost-disk.upon", smrtest.Log, sim.FailRecovery, with(raft.New, smr.Config{Lease: 10 * time.Second, Drift: 0.1, Batch: 2}))
	check.Scenario(t, "testdata/transfer-after-a-lost-disk.upon", smrtest.Log, sim.FailRecovery, with(raft.New, smr.Config{Batch: 2, Trail: -1}))
}
