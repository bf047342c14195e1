package upon_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

// alone is a system of one process, built by a test, with a log for it to write in.
type alone struct {
	*sim.System[struct{}]
	log []string
}

func (a *alone) note(format string, args ...any) { a.log = append(a.log, fmt.Sprintf(format, args...)) }

func (a *alone) do(t *testing.T, request func()) {
	t.Helper()
	require.NoError(t, a.Do(0, func(struct{}) { request() }))
}

func start(t *testing.T, model sim.Model, build func(a *alone, p *upon.Process, net upon.Network)) *alone {
	t.Helper()
	a := &alone{}
	var err error
	a.System, err = sim.New(sim.Config{Model: model, N: 1}, func(p *upon.Process, net upon.Network) struct{} {
		build(a, p, net)
		return struct{}{}
	})
	require.NoError(t, err)
	return a
}

func TestIndicationsWaitForTheHandlerAndTheTopGoesFirst(t *testing.T) {
	var low, high *upon.Indication[int]
	a := start(t, sim.FailureFree, func(a *alone, p *upon.Process, _ upon.Network) {
		low, high = upon.NewIndication[int](p.Mount("low", nil), "Low"), upon.NewIndication[int](p.Mount("high", nil), "High")
		low.Handle(func(i int) {
			high.Trigger(10 * i)
			high.Trigger(10*i + 1)
			a.note("low %d", i)
		})
		high.Handle(func(i int) { a.note("high %d", i) })
	})
	a.do(t, func() {
		low.Trigger(1)
		low.Trigger(2)
		a.note("request")
	})
	assert.Equal(t, []string{"request", "low 1", "high 10", "high 11", "low 2", "high 20", "high 21"}, a.log)
}

func TestEverySubscriberToATypeGetsTheMessage(t *testing.T) {
	a := start(t, sim.FailureFree, func(a *alone, _ *upon.Process, net upon.Network) {
		upon.Deliver(net, func(_ upon.ID, m int) { a.note("first %d", m) })
		upon.Deliver(net, func(_ upon.ID, m string) { a.note("string %s", m) })
		upon.Deliver(net, func(_ upon.ID, m int) { a.note("second %d", m) })
		upon.Deliver(net, func(_ upon.ID, m fmt.Stringer) { a.note("interface %v", m) })
		net.Send(0, 7)
		net.Send(0, upon.ID(0))
	})
	require.NoError(t, a.Settle())
	assert.Equal(t, []string{"first 7", "second 7", "interface P1"}, a.log)
}

func TestGuardsRunAfterEachHandlerUntilNoneHolds(t *testing.T) {
	var add *upon.Indication[int]
	ones, twos := 0, 0
	a := start(t, sim.FailureFree, func(a *alone, p *upon.Process, _ upon.Network) {
		m := p.Mount("m", nil)
		add = upon.NewIndication[int](m, "Add")
		add.Handle(func(n int) { twos += n; a.note("add") })
		m.When(func() bool { return ones > 0 }, func() { ones--; a.note("one") })
		m.When(func() bool { return twos > 0 }, func() { twos--; ones++; a.note("two") })
	})
	a.do(t, func() {
		ones = 1
		add.Trigger(2)
		add.Trigger(0)
	})
	assert.Equal(t, []string{"one", "add", "two", "one", "two", "one", "add"}, a.log)
}

func TestALateSubscriberHearsEachThingOnce(t *testing.T) {
	var crash *upon.Indication[int]
	a := start(t, sim.FailureFree, func(_ *alone, p *upon.Process, _ upon.Network) {
		crash = upon.NewIndication[int](p.Mount("fd", nil), "Crash")
	})
	a.do(t, func() { crash.Trigger(1) })
	a.do(t, func() {
		crash.Trigger(2) // still queued when the subscriber comes
		crash.HandleAfter([]int{1, 2}, func(i int) { a.note("%d", i) })
		crash.Trigger(3)
	})
	assert.Equal(t, []string{"1", "2", "3"}, a.log)
}

func TestTimers(t *testing.T) {
	var every, postponed *upon.Timer
	a := start(t, sim.Synchronous, func(a *alone, p *upon.Process, _ upon.Network) {
		m := p.Mount("m", nil)
		every = m.Every(2*time.Second, func() { a.note("every %v", p.Now()) })
		m.After(2*time.Second, func() { a.note("after %v", p.Now()) })
		postponed = m.After(time.Second, func() { a.note("postponed %v", p.Now()) })
		postponed.Reset(3 * time.Second)
		m.After(time.Second, func() { a.note("stopped") }).Stop()
		m.After(1<<63-1, func() { a.note("never") })
		(*upon.Timer)(nil).Stop()
	})
	require.NoError(t, a.Wait(4*time.Second))
	a.do(t, every.Stop)
	a.do(t, func() { postponed.Reset(time.Second) })
	require.NoError(t, a.Settle())
	assert.Equal(t, []string{"every 2s", "after 2s", "postponed 3s", "every 4s", "postponed 5s"}, a.log)
}

func TestStableStorageAloneOutlivesACrash(t *testing.T) {
	a := start(t, sim.FailRecovery, func(a *alone, p *upon.Process, _ upon.Network) {
		m := p.Mount("m", nil)
		saved := upon.NewStable[[]int](m, "saved")
		list, found := saved.Load()
		a.note("%v %v", list, found)
		list = append(list, len(list))
		saved.Store(list)
		list[0] = 99 // a copy was stored
		m.After(time.Second, func() { a.note("timer") })
	})
	for range 2 {
		require.NoError(t, a.Crash(0))
		require.NoError(t, a.Recover(0))
	}
	require.NoError(t, a.Settle())
	assert.Equal(t, []string{"[] false", "[0] true", "[0 1] true", "timer"}, a.log)
}

func TestAStableMapKeepsEachKeyApart(t *testing.T) {
	var table *upon.StableMap[int]
	a := start(t, sim.FailRecovery, func(_ *alone, p *upon.Process, _ upon.Network) {
		m := p.Mount("m", nil)
		upon.NewStableMap[string](m, "tables").Store("other", "")
		table = upon.NewStableMap[int](m, "table")
	})
	a.do(t, func() {
		for i, key := range []string{"ab", "", "a", "a/b"} {
			table.Store(key, i)
		}
		table.Delete("a")
	})
	require.NoError(t, a.Crash(0))
	require.NoError(t, a.Recover(0))
	a.do(t, func() {
		assert.Equal(t, []string{"", "a/b", "ab"}, table.Keys())
		v, _ := table.Load("a/b")
		assert.Equal(t, 3, v)
	})
	assert.ErrorContains(t, a.Do(0, func(struct{}) { table.Store(string(make([]byte, 20_000)), 0) }), "within 16 KiB")
}

func TestModulesOfOneNameAreToldApart(t *testing.T) {
	a := start(t, sim.FailureFree, func(a *alone, p *upon.Process, _ upon.Network) {
		a.note("%s %s", p.Mount("rb", nil).Name(), p.Mount("rb", nil).Name())
	})
	assert.Equal(t, []string{"rb rb#2"}, a.log)
}

func TestAllIsTheCallersOwn(t *testing.T) {
	for _, n := range []int{1, 8, 9} {
		_, err := sim.New(sim.Config{Model: sim.FailureFree, N: n}, func(p *upon.Process, _ upon.Network) int {
			p.All()[0] = 5
			all := p.All()
			assert.Equal(t, []upon.ID{0, upon.ID(n - 1)}, []upon.ID{all[0], all[len(all)-1]})
			assert.Equal(t, n/2+1, p.Majority())
			return 0
		})
		require.NoError(t, err)
	}
}

func TestABreachStandsThoughAModuleRecoversIt(t *testing.T) {
	_, err := sim.New(sim.Config{Model: sim.FailureFree, N: 1}, func(_ *upon.Process, net upon.Network) int {
		defer func() { _ = recover() }()
		net.Send(1, "to nobody")
		return 0
	})
	var breach *upon.Breach
	require.ErrorAs(t, err, &breach)
	assert.Equal(t, upon.Misuse, breach.Kind)
}
