package trace_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/clock"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

func TestHappenedBeforeFollowsMessagesThatArrive(t *testing.T) {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3, Trace: true}, func(_ *upon.Process, net upon.Network) upon.Network {
		upon.Deliver(net, func(upon.ID, string) {})
		return net
	})
	send := func(from, to upon.ID, m string) error {
		return system.Do(from, func(net upon.Network) { net.Send(to, m) })
	}
	for _, err := range []error{
		err, send(0, 1, "doubled"), send(0, 2, "lost"), system.Duplicate(1), system.Lose(1), system.Lose(2),
		system.Receive(3), send(1, 2, "relayed"), system.Settle(),
	} {
		require.NoError(t, err)
	}
	run := system.Trace()
	event := func(kind trace.Kind, m string) int {
		return slices.IndexFunc(run.Events, func(e trace.Event) bool { return e.Kind == kind && e.Value == m })
	}
	causality, last := run.Causality(), event(trace.Receive, "relayed")
	assert.Equal(t, clock.Before, causality.Order(event(trace.Send, "doubled"), last))
	assert.Equal(t, clock.After, causality.Order(last, event(trace.Receive, "doubled")))
	assert.Equal(t, clock.Concurrent, causality.Order(event(trace.Send, "lost"), last))
	assert.Equal(t, clock.Concurrent, causality.Order(event(trace.Lose, "lost"), last))
}
