package upon_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
)

func TestAScopeKeepsItsMessagesUntilItOpensAndDropsThemOnceClosed(t *testing.T) {
	var scopes *upon.Scopes
	var below upon.Network
	nets := map[int]upon.Network{}
	a := start(t, sim.FailureFree, func(_ *alone, p *upon.Process, net upon.Network) {
		scopes, below = upon.NewScopes(p, "slot", net), net
	})
	open := func(key int) {
		scopes.Open(key, func(s *upon.Scope) {
			nets[key] = s.Network(below)
			upon.Deliver(nets[key], func(_ upon.ID, m string) { a.note("%d got %s", key, m) })
		})
	}
	a.do(t, func() {
		open(1)
		open(2)
		nets[1].Send(0, "a")
		nets[2].Send(0, "b")
		scopes.Close(2)
	})
	require.NoError(t, a.Settle())
	assert.Equal(t, []string{"1 got a"}, a.log)
	assert.True(t, scopes.Closed(2))
	assert.Error(t, a.Do(0, func(struct{}) { open(2) }), "a key opens once")
}

func TestEarlyMessagesWaitForTheirScope(t *testing.T) {
	var got []string
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 2}, func(p *upon.Process, net upon.Network) func() {
		scopes := upon.NewScopes(p, "slot", net)
		return func() {
			scopes.Open(7, func(s *upon.Scope) {
				upon.Deliver(s.Network(net), func(_ upon.ID, m string) { got = append(got, m) })
				if p.Self() == 0 {
					s.Network(net).Send(1, "first")
					s.Network(net).Send(1, "second")
				}
			})
		}
	})
	require.NoError(t, err)
	open := func(open func()) { open() }
	require.NoError(t, system.Do(0, open))
	require.NoError(t, system.Settle())
	assert.Empty(t, got)
	require.NoError(t, system.Do(1, open))
	assert.Equal(t, []string{"first", "second"}, got)
}

func TestClosingAScopeFreesAllOfIt(t *testing.T) {
	var scopes *upon.Scopes
	var outside *upon.Indication[int]
	armed := false
	a := start(t, sim.FailRecovery, func(a *alone, p *upon.Process, net upon.Network) {
		outside = upon.NewIndication[int](p.Mount("fd", nil), "Crash")
		if scopes = upon.NewScopes(p, "slot", net); scopes.Closed(1) {
			a.note("still closed")
			return
		}
		scopes.Open(1, func(*upon.Scope) {
			m := p.Mount("inner", nil)
			m.Every(time.Second, func() { a.note("timer") })
			m.When(func() bool { return armed }, func() { armed = false; a.note("guard") })
			outside.Handle(func(int) { a.note("subscription") })
			upon.NewStable[int](m, "promise").Store(1)
			a.note("%s", m.Name())
		})
	})
	assert.Len(t, a.Modules(0), 3)
	a.do(t, func() {
		outside.Trigger(1)
		scopes.Close(1)
		armed = true
	})
	require.NoError(t, a.Settle())
	assert.Len(t, a.Modules(0), 2)
	require.NoError(t, a.Crash(0))
	require.NoError(t, a.Recover(0))
	assert.Equal(t, []string{"slot[1].inner", "still closed"}, a.log)
}

func TestAnInstanceThatGoesPastItsScopeIsRefused(t *testing.T) {
	_, err := sim.New(sim.Config{N: 1}, func(p *upon.Process, net upon.Network) int {
		upon.NewScopes(p, "slot", net).Open(1, func(*upon.Scope) { upon.Deliver(net, func(upon.ID, int) {}) })
		return 0
	})
	require.ErrorContains(t, err, "built scope slot[1] straight on the network")
}
