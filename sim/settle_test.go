package sim_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/sim"
)

func TestARunWithHeartbeatsSettlesOnlyAfterItsLastNews(t *testing.T) {
	for name, delay := range map[string]func(m *upon.Module, news func()){
		"a long timer": func(m *upon.Module, news func()) { m.After(time.Minute, news) },
		"a long timer that starts late": func(m *upon.Module, news func()) {
			m.After(50*time.Millisecond, func() { m.After(time.Minute, news) })
		},
		"a countdown": func(m *upon.Module, news func()) {
			ticks := 0
			m.Every(time.Second, func() {
				if ticks++; ticks == 30 {
					news()
				}
			})
		},
	} {
		heard := false
		system, err := sim.New(sim.Config{N: 1}, func(p *upon.Process, net upon.Network) int {
			m := p.Mount("m", nil)
			upon.Deliver(net, func(upon.ID, string) {})
			m.Every(10*time.Millisecond, func() { net.Send(0, "beat") })
			news := upon.NewIndication[bool](m, "News")
			news.Handle(func(bool) { heard = true })
			delay(m, func() { news.Trigger(true) })
			return 0
		})
		require.NoError(t, err)
		assert.False(t, system.Settled(), name)
		require.NoError(t, system.Settle(), name)
		assert.True(t, system.Settled(), name)
		assert.True(t, heard, name)
	}
}

func TestARunThatNeverRestsMeetsItsBudget(t *testing.T) {
	system, err := sim.New(sim.Config{N: 1, Budget: 1000}, func(_ *upon.Process, net upon.Network) int {
		upon.Deliver(net, func(from upon.ID, i int) { net.Send(from, i+1) })
		net.Send(0, 0)
		return 0
	})
	require.NoError(t, err)
	require.ErrorIs(t, system.Settle(), sim.ErrBudget)
	assert.False(t, system.Settled())
}

func TestALongRunKeepsNoMemoryOfItsMessages(t *testing.T) {
	system, err := sim.New(sim.Config{N: 5}, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		rb := broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
		upon.Deliver(rb, func(upon.ID, string) {})
		return rb
	})
	require.NoError(t, err)
	heapAfter := func(messages int) int64 {
		for system.Sent() < messages {
			require.NoError(t, system.Do(0, func(b broadcast.Broadcaster) { b.Broadcast("m") }))
			require.NoError(t, system.SettleWith(sim.Calm{Within: time.Millisecond}))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	early := heapAfter(10_000)
	assert.Less(t, heapAfter(1_000_000)-early, int64(200_000))
	runtime.KeepAlive(system)
}
