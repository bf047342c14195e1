package sim_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// chatter forwards each message a few times, some of them after a pause.
func chatter(p *upon.Process, net upon.Network) func() {
	m := p.Mount("chatter", nil)
	upon.Deliver(net, func(_ upon.ID, hops int) {
		forward := func() { net.Send(upon.ID(p.Choose(p.N())), hops-1) }
		switch {
		case hops%2 == 1:
			forward()
		case hops > 0:
			m.After(time.Duration(p.Choose(25_000))*time.Microsecond, forward)
		}
	})
	return func() {
		for _, q := range p.All() {
			net.Send(q, 4)
		}
	}
}

// A storm, and the calm after it, are audited from the trace alone.
func TestARandomRunKeepsToItsModel(t *testing.T) {
	kinds := map[trace.Kind]bool{}
	rapid.Check(t, func(t *rapid.T) {
		model := sim.Model{
			Links:     sim.Links(rapid.Uint8Range(0, 2).Draw(t, "links")),
			MaxDelay:  rapid.SampledFrom([]time.Duration{0, 0, 7, 10 * time.Millisecond}).Draw(t, "bound"),
			Crashes:   sim.Bound(rapid.IntRange(-2, 2).Draw(t, "crashes")),
			Recovery:  rapid.Bool().Draw(t, "recovery"),
			Omissions: rapid.Bool().Draw(t, "omissions"),
		}
		model.Partitions = model.MaxDelay == 0 && rapid.Bool().Draw(t, "partitions")
		n, first := rapid.IntRange(1, 5).Draw(t, "n"), rapid.Uint64().Draw(t, "seed")
		for seed := range uint64(30) {
			system, err := sim.New(sim.Config{Model: model, N: n, Trace: true, Seed: seed}, chatter)
			require.NoError(t, err)
			r := rand.New(rand.NewPCG(first, seed))
			request := func(int) { _ = system.Do(upon.ID(r.IntN(n)), func(talk func()) { talk() }) }
			require.NoError(t, system.Storm(r, sim.Workload{Requests: 3, Make: request}))
			require.True(t, system.Fair())
			calm := sim.Calm{Within: time.Duration(r.IntN(3)) * 9 * time.Millisecond, Seed: seed, Bursts: r.IntN(3) == 0}
			require.NoError(t, system.SettleWith(calm))
			audit(t, model, calm, system.Trace())
			for _, e := range system.Trace().Events {
				kinds[e.Kind] = true
			}
		}
	})
	for _, kind := range []trace.Kind{trace.Timeout, trace.Crash, trace.Recover, trace.Omit, trace.Lose, trace.Duplicate, trace.Partition} {
		assert.True(t, kinds[kind], "no storm had an event of kind %d", kind)
	}
}

func audit(t *rapid.T, model sim.Model, calm sim.Calm, run trace.Trace) {
	var down, omitting upon.Group
	var now, calmSince time.Duration
	flight, crashedAt, lastOn := map[int]trace.Event{}, map[upon.ID]int{}, map[[2]upon.ID]int{}
	settling := false
	for _, e := range run.Events {
		require.GreaterOrEqual(t, e.Time, now)
		now = e.Time
		sent, inFlight := flight[e.Message]
		switch e.Kind {
		case trace.Send:
			flight[e.Message] = e
		case trace.Duplicate:
			require.Equal(t, sim.FairLossLinks, model.Links)
			flight[e.Message] = trace.Event{At: e.Peer, Peer: e.At, Step: e.Step, Time: e.Time}
		case trace.Receive:
			require.True(t, inFlight && sent.Peer == e.At && !down.Has(e.At))
			link := [2]upon.ID{e.Peer, e.At}
			require.True(t, model.Links != sim.FIFOLinks || lastOn[link] < e.Message, "FIFO")
			require.True(t, model.MaxDelay == 0 || crashedAt[e.At] > 0 || e.Time-sent.Time <= model.MaxDelay, "synchrony")
			require.True(t, !settling || e.Time-max(sent.Time, calmSince) <= calm.Within, "the calm's bound")
			lastOn[link] = e.Message
			delete(flight, e.Message)
		case trace.Lose:
			require.True(t, inFlight && !settling)
			require.True(t, model.Links == sim.FairLossLinks || crashedAt[e.Peer] > sent.Step || omitting.Has(e.At) || omitting.Has(e.Peer))
			delete(flight, e.Message)
		case trace.Crash:
			require.True(t, down.Add(e.At))
			crashedAt[e.At] = e.Step
			require.True(t, model.Recovery || down.Len() <= model.Crashes.Of(len(run.Names)))
		case trace.Recover:
			require.True(t, model.Recovery && down.Remove(e.At))
		case trace.Omit:
			require.True(t, model.Omissions)
			omitting.Add(e.At)
		case trace.Timeout, trace.Request:
			require.False(t, down.Has(e.At))
		case trace.Settle:
			settling, calmSince = true, e.Time
		}
	}
	for _, left := range flight {
		require.True(t, down.Has(left.Peer), "a message to a live process never arrived: %+v", left)
	}
}
