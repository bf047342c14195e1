package dynamo_test

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/trace"
)

type node = *dynamo.Node[string]

// store is a simulated one, whose methods wait for their answers.
type store struct {
	*sim.System[node]
	t     *testing.T
	nodes []node
}

func start(t *testing.T, n int, c dynamo.Config) *store {
	return startWith(t, n, func(p *upon.Process, net upon.Network) node {
		return dynamo.New[string](p, net, oracle.EventuallyPerfect(p), c)
	})
}

func startWith(t *testing.T, n int, build func(*upon.Process, upon.Network) node) *store {
	s, model := &store{t: t, nodes: make([]node, n)}, sim.FailRecovery
	model.Amnesia = true
	var err error
	s.System, err = sim.New(sim.Config{Model: model, N: n, Trace: true}, func(p *upon.Process, net upon.Network) node {
		s.nodes[p.Self()] = build(p, net)
		return s.nodes[p.Self()]
	})
	require.NoError(t, err)
	return s
}

// flush brings every message, and lets no time pass.
func (s *store) flush() {
	for again := true; again; {
		again = false
		for _, m := range slices.Collect(s.InFlight()) {
			if s.Down(m.To) {
				require.NoError(s.t, s.Lose(m.Number))
			} else {
				require.NoError(s.t, s.Receive(m.Number))
			}
			again = true
		}
	}
}

func (s *store) pass(seconds int) {
	for range seconds {
		require.NoError(s.t, s.Wait(time.Second))
		s.flush()
	}
}

func (s *store) do(at upon.ID, request func(node)) {
	require.NoError(s.t, s.Do(at, request))
	s.flush()
}

func (s *store) put(at upon.ID, key, v string, seen dynamo.Context) (own dynamo.Context) {
	s.do(at, func(n node) { n.Put(key, v, seen, func(c dynamo.Context, _ error) { own = c }) })
	require.NotEmpty(s.t, own.Clock)
	return own
}

func (s *store) get(at upon.ID, key string) (r dynamo.Result[string]) {
	s.do(at, func(n node) { n.Get(key, func(got dynamo.Result[string], _ error) { r = got }) })
	require.Equal(s.t, key, r.Context.Key)
	return r
}

func (s *store) held(at upon.ID, key string) []string {
	return s.nodes[at].Replica.Versions(key).Result(key).Values
}

// sent gives the messages of a kind, from a place in the trace on.
func (s *store) sent(kind string, from int) (all []reflect.Value) {
	for _, e := range s.Trace().Events[from:] {
		if e.Kind == trace.Send && strings.HasPrefix(reflect.TypeOf(e.Value).Name(), kind+"[") {
			all = append(all, reflect.ValueOf(e.Value))
		}
	}
	return all
}

func (s *store) fill(keys int) {
	s.do(0, func(n node) {
		for i := range keys {
			n.Put(fmt.Sprint(i), "v", dynamo.Context{}, nil)
		}
	})
}

// placed checks that each key is at its owners, and nowhere else.
func (s *store) placed(keys int) {
	for i := range keys {
		for id, n := range s.nodes {
			require.Equal(s.t, n.Owners(fmt.Sprint(i)).Has(upon.ID(id)), s.held(upon.ID(id), fmt.Sprint(i)) != nil, "key %d at %v", i, upon.ID(id))
		}
	}
}

func TestARequestTakesTwoMessagesForEachCopy(t *testing.T) {
	for _, copies := range []int{1, 3, 5} {
		s := start(t, 7, dynamo.Config{Quorums: dynamo.Quorums{N: copies}})
		s.put(0, "k", "v", dynamo.Context{})
		assert.Equal(t, 2*copies, s.Sent())
		assert.Equal(t, []string{"v"}, s.get(1, "k").Values)
		assert.Equal(t, 4*copies, s.Sent())
		if s.pass(10); copies > 1 {
			assert.Equal(t, 4*copies+10*copies, s.Sent(), "replicas that agree send one message each in a period")
		}
	}
}

// The put and the get each reach only a chosen set of replicas.
func TestQuorumIntersection(t *testing.T) {
	const n = 3
	reach := func(s *store, set int) {
		for _, m := range slices.Collect(s.InFlight()) {
			if set&(1<<m.To) == 0 {
				require.NoError(t, s.Lose(m.Number))
			}
		}
		s.flush()
	}
	stale := map[[2]int]bool{}
	for writers := 1; writers < 1<<n; writers++ {
		for readers := 1; readers < 1<<n; readers++ {
			r, w := bits.OnesCount(uint(readers)), bits.OnesCount(uint(writers))
			s, answers := start(t, n, dynamo.Config{Strict: true, Quorums: dynamo.Quorums{R: r, W: w}}), 0
			require.NoError(t, s.Do(0, func(n node) { n.Put("k", "v", dynamo.Context{}, func(dynamo.Context, error) { answers++ }) }))
			reach(s, writers)
			require.NoError(t, s.Do(0, func(n node) {
				n.Get("k", func(got dynamo.Result[string], _ error) {
					answers, stale[[2]int{r, w}] = answers+1, stale[[2]int{r, w}] || got.Values == nil
				})
			}))
			reach(s, readers)
			require.Equal(t, 2, answers)
		}
	}
	require.Len(t, stale, n*n)
	for quorums, canBe := range stale {
		assert.Equal(t, quorums[0]+quorums[1] <= n, canBe, "R and W are %v", quorums)
	}
}

func TestOnlyTheKeysThatMustMoveDo(t *testing.T) {
	const keys = 1000
	s := start(t, 6, dynamo.Config{Founders: first(5)})
	s.fill(keys)
	s.placed(keys)
	for _, change := range []func(node){func(n node) { n.Join(5) }, func(n node) { n.Leave(1) }} {
		before, from := s.nodes[0].Ring(), len(s.Trace().Events)
		s.do(2, change)
		s.pass(10)
		s.placed(keys)
		moved := slices.Concat(s.sent("offer", from), s.sent("update", from))
		require.NotEmpty(t, moved)
		for _, m := range moved {
			key := m.FieldByName("Key").String()
			require.NotEqual(t, before.Owners(key, 3), s.nodes[0].Owners(key), key)
		}
	}
	assert.Zero(t, s.nodes[1].Replica.Len())
	assert.True(t, s.nodes[1].Handoff.Gone())
	assert.False(t, s.nodes[0].Handoff.Gone())
	assert.Equal(t, []string{"v"}, s.get(1, "7").Values, "a node that has left still serves")
}

func TestADeadNodeIsTakenOffTheRingAndItsCopiesAreMadeAgain(t *testing.T) {
	s := start(t, 4, dynamo.Config{})
	s.fill(100)
	require.NoError(t, s.Crash(3))
	s.do(0, func(n node) { n.Leave(3) })
	s.pass(10)
	for _, n := range s.nodes[:3] {
		assert.Equal(t, 100, n.Replica.Len())
	}
}

func TestAStandInHandsOverWhatItKeptThoughItRestarts(t *testing.T) {
	const keys = 500
	for _, restarts := range []bool{false, true} {
		s := start(t, 4, dynamo.Config{})
		require.NoError(t, s.Crash(3))
		require.NoError(t, s.Suspect(0, 3, false))
		s.fill(keys)
		require.Equal(t, keys, s.nodes[1].Replica.Len(), "each key has three copies")
		if restarts {
			require.NoError(t, errors.Join(s.Crash(1), s.Recover(1)))
		}
		require.NoError(t, s.Recover(3))
		s.pass(3)
		s.placed(keys)
	}
}

// Each mends by itself: the other is not built.
func TestReadRepairMendsWhatIsReadAndAntiEntropyTheRest(t *testing.T) {
	for _, byReading := range []bool{true, false} {
		s := startWith(t, 3, func(p *upon.Process, net upon.Network) node {
			var c dynamo.Config
			n := &dynamo.Node[string]{Membership: dynamo.NewMembership(p, net, c), Replica: dynamo.NewReplica[string](p, net, c)}
			if n.Coordinator = dynamo.NewCoordinator[string](p, net, oracle.EventuallyPerfect(p), n.Membership, c); byReading {
				dynamo.NewReadRepair(p, net, n.Coordinator)
			} else {
				dynamo.NewAntiEntropy(p, net, n.Replica, n.Membership, c)
			}
			return n
		})
		s.fill(2000)
		require.NoError(t, s.Crash(2))
		s.put(0, "1", "new", s.get(0, "1").Context)
		s.do(0, func(n node) { n.Delete("2", s.nodes[0].Replica.Versions("2").Result("2").Context, nil) })
		require.NoError(t, s.Recover(2))
		from := len(s.Trace().Events)
		s.get(0, "1")
		s.pass(3)
		assert.Equal(t, []string{"new"}, s.held(2, "1"))
		assert.Equal(t, byReading, s.held(2, "2") != nil)
		assert.LessOrEqual(t, len(s.sent("update", from)), 12)
	}
}

func TestANodeThatLostItsDiskGetsAllBackAndUsesNoDotAgain(t *testing.T) {
	const keys = 5000
	s := start(t, 3, dynamo.Config{})
	s.fill(keys)
	require.NoError(t, errors.Join(s.Crash(0), s.RecoverBlank(0)))
	s.put(0, "1", "again", dynamo.Context{})
	s.pass(3)
	s.placed(keys)
	r := s.get(1, "1")
	assert.ElementsMatch(t, []string{"v", "again"}, r.Values)
	assert.Equal(t, "[P1:1, P1':1]", r.Context.Clock.String())
}

func TestNeitherSiblingsNorClocksPileUp(t *testing.T) {
	const clients = 4
	s, r, seen := start(t, 3, dynamo.Config{}), rand.New(rand.NewPCG(1, 0)), make([]dynamo.Context, clients)
	for i := range 2000 {
		client, at := r.IntN(clients), upon.ID(r.IntN(3))
		switch r.IntN(8) {
		case 0:
			require.NoError(t, errors.Join(s.Crash(at), s.Recover(at)))
		case 1, 2:
			seen[client] = s.get(at, "k").Context
			assert.LessOrEqual(t, len(seen[client].Clock), 3)
		default:
			seen[client] = s.put(at, "k", fmt.Sprint(i), seen[client])
		}
		require.LessOrEqual(t, len(s.held(at, "k")), clients)
	}
}

func TestClientsThatNeverGetLeaveShortClocksAndFewTombstones(t *testing.T) {
	s, seen := start(t, 3, dynamo.Config{}), make([]dynamo.Context, 2)
	for i := range 400 {
		seen[i%2] = s.put(upon.ID(i/6%3), "k", fmt.Sprint(i), seen[i%2])
		require.LessOrEqual(t, len(seen[i%2].Clock), 9)
		made := s.put(upon.ID(i%3), "lease", "v", dynamo.Context{})
		s.do(upon.ID(i%2), func(n node) { n.Delete("lease", made, nil) })
		require.LessOrEqual(t, len(s.nodes[0].Replica.Versions("lease")), 6)
	}
	assert.ElementsMatch(t, []string{"398", "399"}, s.get(0, "k").Values)
	assert.Empty(t, s.get(0, "lease").Values)
}

func TestSiblingsThatNoMessageHoldsAreReadHandedOverAndMended(t *testing.T) {
	const count = 6
	s := start(t, 4, dynamo.Config{})
	owners := slices.Collect(s.nodes[0].Ring().Preference("k"))
	require.NoError(t, errors.Join(s.Crash(owners[0]), s.Suspect(owners[1], owners[0], false)))
	for i := range count {
		s.put(owners[1], "k", strings.Repeat(fmt.Sprint(i), dynamo.MaxValue), dynamo.Context{})
	}
	require.NoError(t, errors.Join(s.Crash(owners[2]), s.RecoverBlank(owners[2]), s.Recover(owners[0])))
	s.pass(3)
	for i, q := range owners {
		assert.Equal(t, i < 3, len(s.held(q, "k")) == count, q)
	}
	assert.Len(t, s.get(owners[3], "k").Values, count)
	for _, e := range s.Trace().Events {
		require.Less(t, value.Size(e.Value, 4*dynamo.MaxValue), 2*dynamo.MaxValue)
	}
}

func TestAStandInForADeadOwnerTellsTheOthers(t *testing.T) {
	s := start(t, 4, dynamo.Config{NoRepair: true, Quorums: dynamo.Quorums{W: 1}})
	list := slices.Collect(s.nodes[0].Ring().Preference("k"))
	require.NoError(t, errors.Join(s.Crash(list[0]), s.Suspect(list[3], list[0], false), s.Partition(list[3:])))
	s.put(list[3], "k", "v", dynamo.Context{})
	require.NoError(t, s.Heal())
	s.pass(2)
	for _, q := range list[1:] {
		assert.Equal(t, []string{"v"}, s.held(q, "k"), q)
	}
}

func TestAnEditorLeavesOneSibling(t *testing.T) {
	var store *dynamo.Node[dynamo.Counter]
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) *dynamo.Editor[dynamo.Counter] {
		store = dynamo.New[dynamo.Counter](p, net, oracle.EventuallyPerfect(p), dynamo.Config{})
		return dynamo.NewEditor(p, store)
	})
	require.NoError(t, err)
	for i := range 300 {
		require.NoError(t, system.Do(upon.ID(i%3), func(e *dynamo.Editor[dynamo.Counter]) {
			e.Edit("k", func(c dynamo.Counter, by dynamo.Actor) dynamo.Counter { return c.Add(by, 1) }, nil)
		}))
	}
	require.NoError(t, system.Settle())
	assert.LessOrEqual(t, len(store.Replica.Versions("k")), 3)
	assert.EqualValues(t, 300, dynamo.Merged(store.Replica.Versions("k").Result("k")).Value())
}

func TestManyRequestsTakeTurnsToBeSentAgain(t *testing.T) {
	const keys = 1000
	s := start(t, 3, dynamo.Config{Period: time.Hour})
	require.NoError(t, errors.Join(s.Crash(1), s.Crash(2)))
	s.fill(keys)
	from := len(s.Trace().Events)
	require.NoError(t, errors.Join(s.Recover(1), s.Recover(2), s.Wait(100*time.Millisecond)))
	assert.LessOrEqual(t, len(s.sent("write", from)), 2*128)
	s.pass(3)
	s.placed(keys)
}

func TestARequestThatMakesNoSenseFailsAndChangesNothing(t *testing.T) {
	s := start(t, 3, dynamo.Config{Timeout: time.Second})
	other := s.put(0, "other", "v", dynamo.Context{})
	var got []error
	s.do(0, func(n node) {
		note := func(_ dynamo.Context, err error) { got = append(got, err) }
		n.Put(strings.Repeat("k", dynamo.MaxKey+1), "v", dynamo.Context{}, note)
		n.Put("k", strings.Repeat("v", 2*dynamo.MaxValue), dynamo.Context{}, note)
		n.Delete("k", other, note)
		n.With(dynamo.Quorums{W: 4}).Put("k", "v", dynamo.Context{}, note)
		n.With(dynamo.Quorums{N: 4}).Put("k", "v", dynamo.Context{}, note)
		assert.Empty(t, got, "an answer is an indication")
	})
	assert.Equal(t, []error{dynamo.ErrKey, dynamo.ErrValue, dynamo.ErrContext, dynamo.ErrQuorums, dynamo.ErrQuorums}, got)
	assert.Empty(t, s.get(0, "k").Context.Clock)

	require.NoError(t, s.Crash(1))
	s.do(0, func(n node) {
		n.With(dynamo.Quorums{R: 3}).Get("k", func(_ dynamo.Result[string], err error) { got = []error{err} })
	})
	s.pass(2)
	assert.Equal(t, []error{dynamo.ErrTimeout}, got)

	_, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 1}, func(p *upon.Process, net upon.Network) any {
		return dynamo.NewMembership(p, net, dynamo.Config{Quorums: dynamo.Quorums{R: 4}})
	})
	assert.ErrorContains(t, err, "Keep R and W from 1 to N")
}

// With R = W = 1 gets are often stale, and edits overlap even at one process.
func TestAnEditorLosesNoIncrementInAStorm(t *testing.T) {
	type editor = *dynamo.Editor[dynamo.Counter]
	const n, edits = 3, 12
	model := sim.FailRecovery.WithCrashes(0)
	model.Partitions = true
	for seed := range uint64(100) {
		system, err := sim.New(sim.Config{Model: model, N: n, Seed: seed}, func(p *upon.Process, net upon.Network) editor {
			return dynamo.NewEditor(p, dynamo.New[dynamo.Counter](p, net, oracle.EventuallyPerfect(p), dynamo.Config{Quorums: dynamo.Quorums{R: 1, W: 1}, Tokens: 1}))
		})
		require.NoError(t, err)
		r, confirmed, total := rand.New(rand.NewPCG(seed, 0)), int64(0), int64(-1)
		require.NoError(t, system.Storm(r, sim.Workload{Requests: edits, Make: func(i int) {
			_ = system.Do(upon.ID(r.IntN(n)), func(e editor) { // it is skipped if the process is down
				e.Edit("k", func(c dynamo.Counter, by dynamo.Actor) dynamo.Counter { return c.Add(by, 1<<(2*i)) }, func(dynamo.Counter, error) { confirmed += 1 << (2 * i) })
			})
		}}))
		rest := func() {
			end := system.Now() + 20*time.Second
			require.NoError(t, system.SettleWith(sim.Calm{Patience: sim.Hasty, Missing: func() bool { return system.Now() < end }}))
		}
		rest()
		require.NoError(t, system.Do(0, func(e editor) { e.Get("k", func(c dynamo.Counter, _ error) { total = c.Value() }) }))
		rest()
		require.Equal(t, confirmed, total&confirmed, "seed %d", seed)
		require.Zero(t, total&0xaaaaaaaa, "none counts twice")
	}
}
