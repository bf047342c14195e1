package live_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/internal/memnet"
	"github.com/upon/upon/live"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim/oracle"
)

var transports = map[string]live.Opener{"UDP": live.UDP, "TCP": live.TCP}

func TestManyGoroutinesBroadcastInOrderOverABadNetwork(t *testing.T) {
	const n, senders, each = 3, 4, 200
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			s := inMemory(t, n, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
				return order.NewCausal(p, broadcast.NewEager(p, broadcast.NewBestEffort(p, net)))
			}).onSockets(transport)
			s.config.Faults = live.Faults{Loss: 0.2, Duplication: 0.2, Jitter: time.Millisecond}
			s.start()
			var all sync.WaitGroup
			for k := range n * senders {
				all.Go(func() {
					for _, m := range numbered(fmt.Sprint(k, ":"), each) {
						assert.NoError(t, s.nodes[k%n].Do(func(b broadcast.Broadcaster) { b.Broadcast(m) }))
					}
				})
			}
			all.Wait()
			for id := range upon.ID(n) {
				got := s.await(id, n*senders*each)
				for k := range n * senders {
					prefix := fmt.Sprint(k, ":")
					require.Equal(t, numbered(prefix, each), slices.DeleteFunc(slices.Clone(got), func(m string) bool { return !strings.HasPrefix(m, prefix) }))
				}
			}
		})
	}
}

func TestOnePacketCarriesManyMessagesAndTheBareNetworkLosesSome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 10_000
		s := inMemory(t, 2, bare)
		s.config.FairLoss = true
		s.start()
		before := s.nodes[0].Stats().PacketsSent
		require.NoError(t, s.nodes[0].Inject(live.Faults{Loss: 0.5, Duplication: 1}))
		s.do(0, func(net upon.Network) {
			for _, m := range numbered("m", count) {
				net.Send(1, m)
			}
		})
		time.Sleep(time.Minute)
		got := s.delivered(1)
		assert.InDelta(t, count/2, len(got), count*0.4)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(got))), len(got), "a packet that comes twice counts once")
		assert.Less(t, s.nodes[0].Stats().PacketsSent-before, uint64(count/40))
	})
}

func TestALongMessageCrossesALossyNetwork(t *testing.T) {
	long := strings.Repeat("0123456789", 300_000)
	for _, fairLoss := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := inMemory(t, 2, bare)
			s.config.FairLoss, s.config.Faults = fairLoss, live.Faults{Loss: 0.1, Jitter: time.Millisecond}
			s.start().do(0, sends(1, long))
			assert.True(t, s.await(1, 1)[0] == long, "with FairLoss %v", fairLoss) //nolint:testifylint // too long to print
			assert.ErrorContains(t, s.nodes[0].Do(sends(1, make([]byte, live.MaxMessage))), "the most is 16 MiB")
		})
	}
}

func TestStartWaitsForThePeersAndSaysForWhich(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 2, bare)
		var started atomic.Bool
		go func() { started.Store(assert.NoError(t, s.try(0))) }()
		time.Sleep(time.Minute)
		assert.False(t, started.Load())
		assert.Contains(t, s.logged(), `msg="waiting for peers" process=P1 peers={P2}`)
		require.NoError(t, s.try(1))
		soon(t, started.Load)
	})
}

func TestStartEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := live.Start(ctx, inMemory(t, 3, bare).config, bare)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "waiting for {P2, P3}")
	})
}

func TestWhatIsSentBeforeAPeerStartsWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 2, bare)
		s.config.NoWait = true
		require.NoError(t, s.try(0))
		s.do(0, sends(1, "early"))
		time.Sleep(time.Minute)
		require.NoError(t, s.try(1))
		assert.Equal(t, []string{"early"}, s.await(1, 1))
	})
}

// TestMain sees to the goroutines.
func TestCloseFreesTheSocketAndTheDirectory(t *testing.T) {
	for name, transport := range transports {
		s := inMemory(t, 2, bare).onSockets(transport)
		s.dirs = t.TempDir()
		for life := range 3 {
			s.start().do(0, sends(1, "m"))
			s.await(1, life+1)
			assert.ErrorContains(t, inMemory(t, 2, bare).at(s.config).try(0), "cannot take its address", name)
			for _, node := range s.nodes {
				require.NoError(t, node.Close(), name)
				assert.ErrorIs(t, node.Do(sends(1, "m")), live.ErrClosed)
				assert.NoError(t, node.Close())
			}
		}
	}
}

func (s *system[M]) at(config live.Config) *system[M] {
	s.config = config
	return s
}

func TestARestartedPeerIsHeardAndReached(t *testing.T) {
	for name, transport := range transports {
		s := inMemory(t, 2, bare).onSockets(transport)
		s.dirs = t.TempDir()
		s.start()
		for life := range 3 {
			s.do(0, sends(1, "to"))
			s.do(1, sends(0, "from"))
			assert.Len(t, s.await(0, life+1), life+1, name)
			assert.Len(t, s.await(1, life+1), life+1, name)
			require.NoError(t, s.nodes[0].Drain(t.Context()))
			require.NoError(t, s.nodes[1].Close())
			require.NoError(t, s.try(1))
		}
	}
}

func TestWithoutStorageACrashIsForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 2, bare).start()
		s.do(1, sends(0, "first life"))
		s.await(0, 1)
		require.NoError(t, s.nodes[1].Close())
		err := s.try(1)
		if err == nil {
			_ = s.nodes[1].Do(sends(0, "second life"))
			<-s.nodes[1].Done()
			err = s.nodes[1].Err()
		}
		assert.ErrorIs(t, err, live.ErrDead)
		assert.Equal(t, []string{"first life"}, s.delivered(0))
		assert.NoError(t, s.nodes[0].Err())
	})
}

func TestDoWaitsWhileAPeerIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 50_000
		s := inMemory(t, 2, bare).start()
		s.cut(1, 0)
		var made atomic.Int64
		go func() {
			for _, m := range numbered("m", count) {
				assert.NoError(t, s.nodes[0].Do(sends(1, m)))
				made.Add(1)
			}
		}()
		time.Sleep(5 * time.Second)
		assert.Less(t, made.Load(), int64(count/2))
		assert.Less(t, s.nodes[0].Stats().PacketsSent, uint64(100), "it backs off")
		s.cut(1)
		assert.Equal(t, numbered("m", count), s.await(1, count))
	})
}

func TestAPeerThatStaysSilentIsDeclaredDeadAndStopsWhenItHears(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 3, bare).start()
		s.cut(1, 0)
		for range 50_000 {
			s.do(0, sends(1, "m"))
		}
		assert.Equal(t, upon.GroupOf(1), s.nodes[0].Stats().Dead)
		assert.Equal(t, []int{0, 0, 0}, func() []int { time.Sleep(time.Second); return s.nodes[0].Stats().Backlog }())
		s.cut(1)
		<-s.nodes[1].Done()
		assert.ErrorIs(t, s.nodes[1].Close(), live.ErrDead)
		assert.Empty(t, s.delivered(1))
		s.do(0, sends(2, "on"))
		s.await(2, 1)
	})
}

func TestAProcessThatWasCutOffDoesNotStopTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 3, bare).start()
		s.cut(0, 1, 2)
		for range 20_000 {
			s.do(0, func(net upon.Network) { net.Send(1, "m"); net.Send(2, "m") })
		}
		s.cut(0)
		time.Sleep(5 * time.Second)
		assert.ErrorIs(t, s.nodes[0].Err(), live.ErrDead)
		s.do(1, sends(2, "on"))
		assert.Equal(t, []string{"on"}, s.await(2, 1))
	})
}

func TestLargeMessagesForASilentPeerAreCountedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 2, bare)
		s.config.NoWait = true
		require.NoError(t, s.try(0))
		var made atomic.Int64
		go func() {
			for made.Load() < 100 && s.nodes[0].Do(sends(1, make([]byte, 1<<20))) == nil {
				made.Add(1)
			}
		}()
		time.Sleep(5 * time.Second)
		assert.EqualValues(t, 16, made.Load())
	})
}

func TestDrainGivesUpOnAPeerThatHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 3, bare).start()
		require.NoError(t, s.nodes[1].Close())
		s.do(0, sends(1, "m"))
		s.do(0, sends(2, "m"))
		err := s.nodes[0].Drain(t.Context())
		assert.ErrorIs(t, err, live.ErrSilent)
		assert.ErrorContains(t, err, "{P2}")
		assert.NoError(t, s.nodes[0].Err())
	})
}

func TestWhatIsSentJustBeforeCloseLeaves(t *testing.T) {
	for _, transport := range transports {
		s := inMemory(t, 2, bare).onSockets(transport)
		s.config.FairLoss = true
		s.start().do(0, sends(1, "last"))
		require.NoError(t, s.nodes[0].Close())
		s.await(1, 1)
	}
}

func TestAnEffectThatCallsItsNodeIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inMemory(t, 1, func(p *upon.Process, _ upon.Network) *upon.Process { return p }).start()
		s.do(0, func(p *upon.Process) { live.Emit(p, func() { time.Sleep(7 * time.Second) }) })
		time.Sleep(10 * time.Second)
		assert.Contains(t, s.logged(), "neither may call the node")
	})
}

func TestTheRequestThatSendsAnUnfitMessageIsTheOneThatFails(t *testing.T) {
	s := inMemory(t, 2, bare)
	s.config.NoWait = true
	require.NoError(t, s.try(0))
	assert.ErrorContains(t, s.nodes[0].Do(sends(1, secretive{"a", 1})), "field unsaid")
}

type (
	secretive struct {
		Said   string
		unsaid int
	}
	envelope struct{ Body any }
	rare     struct{ N int }
)

func TestABreachStopsTheNodeAndNamesItsCause(t *testing.T) {
	for want, request := range map[string]func(upon.Network){
		"field unsaid of live_test.secretive":  sends(1, envelope{secretive{"a", 1}}),
		"field Body of live_test.envelope hol": sends(0, envelope{rare{1}}),
		"live_test.go":                         func(upon.Network) { panic("oops") },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := inMemory(t, 2, func(_ *upon.Process, net upon.Network) upon.Network {
				upon.Deliver(net, func(upon.ID, envelope) {})
				return net
			})
			s.config.FairLoss = true
			_ = s.start().nodes[0].Do(request)
			<-s.nodes[0].Done()
			_, isBreach := errors.AsType[*upon.Breach](s.nodes[0].Err())
			assert.True(t, isBreach)
			assert.Contains(t, strings.ReplaceAll(s.nodes[0].Close().Error(), "whose ", ""), want)
		})
	}
}

func TestATypeThatTheReceiverLacksIsNeverTurnedIntoAMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := make([]any, 3)
		s := inMemory(t, 3, func(p *upon.Process, net upon.Network) upon.Network {
			if upon.Deliver(net, func(_ upon.ID, m envelope) { got[p.Self()] = m.Body }); p.Self() == 1 {
				upon.Register[rare](p)
			}
			return net
		}).start()
		s.do(0, sends(1, envelope{rare{7}}))
		s.do(0, sends(2, envelope{rare{7}}))
		time.Sleep(time.Second)
		synctest.Wait()
		assert.Equal(t, []any{nil, rare{7}, nil}, got)
		assert.ErrorContains(t, s.nodes[2].Err(), "field Body of live_test.envelope holds a type to which this process has not subscribed")
	})
}

func TestAMessageForAScopeThatIsNotOpenWaitsThoughItsTypeIsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []rare
		s := inMemory(t, 2, func(p *upon.Process, net upon.Network) func() {
			scopes := upon.NewScopes(p, "slots", net)
			return func() {
				scopes.Open(4, func(scope *upon.Scope) {
					inner := scope.Network(net)
					upon.Deliver(inner, func(_ upon.ID, m rare) { got = append(got, m) })
					if p.Self() == 0 {
						inner.Send(1, rare{9})
					}
				})
			}
		}).start()
		s.do(0, func(open func()) { open() })
		require.NoError(t, s.nodes[0].Drain(t.Context()))
		assert.Empty(t, got)
		s.do(1, func(open func()) { open() })
		assert.Equal(t, []rare{{9}}, got)
	})
}

func TestAnOracleIsRefused(t *testing.T) {
	_, err := live.Start(t.Context(), live.Config{Hosts: memnet.Hosts(1), Transport: new(memnet.Net).Open},
		func(p *upon.Process, _ upon.Network) any { return oracle.Perfect(p) })
	assert.ErrorContains(t, err, "such as live.Perfect")
}
