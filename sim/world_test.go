package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

type node struct {
	*upon.Module
	upon.Network
	p *upon.Process
}

// mail is a system whose processes only note what they receive.
type mail struct {
	*sim.System[node]
	t   *testing.T
	got []string
}

func newMail(t *testing.T, c sim.Config) *mail {
	t.Helper()
	m := &mail{t: t}
	var err error
	m.System, err = sim.New(c, func(p *upon.Process, net upon.Network) node {
		upon.Deliver(net, func(_ upon.ID, s string) { m.got = append(m.got, s) })
		return node{p.Mount("node", nil), net, p}
	})
	require.NoError(t, err)
	return m
}

func (m *mail) ok(errs ...error) {
	m.t.Helper()
	for _, err := range errs {
		require.NoError(m.t, err)
	}
}

func (m *mail) refused(err error, why string) {
	m.t.Helper()
	var refusal *sim.Refusal
	require.ErrorAs(m.t, err, &refusal)
	assert.Contains(m.t, refusal.Cause, why)
	assert.NotEmpty(m.t, refusal.Mend)
}

func (m *mail) send(from, to upon.ID, words ...string) error {
	return m.Do(from, func(n node) {
		for _, word := range words {
			n.Send(to, word)
		}
	})
}

func TestPerfectLinksReorderAndLoseOnlyAfterACrash(t *testing.T) {
	m := newMail(t, sim.Config{Model: sim.FailSilent, N: 3})
	m.ok(m.send(0, 1, "a", "b", "c"), m.Receive(3))
	m.refused(m.Receive(3), "not in flight")
	m.refused(m.Lose(1), "lose nothing")
	m.refused(m.Duplicate(1), "never duplicate")
	m.ok(m.Crash(0), m.Lose(1), m.Settle())
	assert.Equal(t, []string{"c", "b"}, m.got)
	m.refused(m.send(0, 1, "d"), "P1 has crashed")
	m.refused(m.Crash(1), "at most 1 of 3")
	m.refused(m.Recover(0), "for ever")
	m.refused(m.Omit(1), "no omissions")
	m.refused(m.Crash(3), "no process")
}

func TestFIFOLinksKeepOrderAndLoseASuffix(t *testing.T) {
	m := newMail(t, sim.Config{Model: sim.FailStop.WithLinks(sim.FIFOLinks), N: 2})
	m.ok(m.send(0, 1, "a", "b", "c"))
	m.refused(m.Receive(2), "a is ahead")
	m.ok(m.Crash(0))
	m.refused(m.Lose(2), "c comes later")
	m.ok(m.Lose(3), m.SettleWith(sim.Calm{Within: time.Second}))
	assert.Equal(t, []string{"a", "b"}, m.got)
}

func TestFairLossLinksLoseAndRepeat(t *testing.T) {
	m := newMail(t, sim.Config{Model: sim.FailRecovery, N: 2})
	m.ok(m.send(0, 1, "a", "b"), m.Lose(1), m.Duplicate(2), m.Settle())
	assert.Equal(t, []string{"b", "b"}, m.got)
}

func TestAPartitionHoldsMessagesUnlessLinksAreLossy(t *testing.T) {
	for links, want := range map[sim.Links][]string{sim.PerfectLinks: {"near", "before", "far"}, sim.FairLossLinks: {"near"}} {
		m := newMail(t, sim.Config{Model: sim.FailSilent.WithLinks(links), N: 3})
		m.ok(m.send(0, 2, "before"), m.Partition([]upon.ID{0, 1}), m.send(0, 2, "far"), m.send(0, 1, "near"), m.Settle())
		assert.Equal(t, []string{"near"}, m.got)
		assert.False(t, m.Fair())
		m.ok(m.Heal(), m.Settle())
		assert.Equal(t, want, m.got)
		assert.True(t, m.Fair())
	}
}

func TestOmissionsMakeAProcessFaulty(t *testing.T) {
	model := sim.FailSilent
	model.Omissions = true
	m := newMail(t, sim.Config{Model: model, N: 3})
	m.ok(m.Omit(0), m.send(0, 1, "a"), m.send(1, 0, "b"), m.send(1, 2, "c"), m.Lose(1), m.Lose(2))
	m.refused(m.Lose(3), "lose nothing")
	m.refused(m.Crash(1), "at most 1")
	assert.False(t, m.Correct(0))
}

func TestASilentCrashKeepsWhatWasStoredAndLosesWhatWasSent(t *testing.T) {
	m := newMail(t, sim.Config{Model: sim.FailRecovery, N: 2, Trace: true})
	m.ok(m.Do(0, func(n node) {
		upon.NewStable[int](n.Module, "x").Store(7)
		n.Send(1, "a")
		m.Indicate("decides <value>", 0, 7)
	}), m.CrashSilently(0), m.Recover(0), m.Settle())
	m.ok(m.Do(0, func(n node) {
		x, _ := upon.NewStable[int](n.Module, "x").Load()
		assert.Equal(t, 7, x)
	}))
	assert.Empty(t, m.got)
	assert.False(t, slices.ContainsFunc(m.Trace().Events, func(e trace.Event) bool { return e.Kind.IsEffect() }))
	m.refused(m.CrashSilently(1), "no step")
}

func TestOwnCopies(t *testing.T) {
	for atOnce, want := range map[bool][]string{true: {"own"}, false: nil} {
		m := newMail(t, sim.Config{Model: sim.FailureFree, N: 2, OwnCopiesAtOnce: atOnce})
		m.ok(m.send(0, 1, "other"), m.send(0, 0, "own"))
		assert.Equal(t, want, m.got)
	}
}

func TestATimerBeatsAMessageOnlyWithoutSynchrony(t *testing.T) {
	for _, c := range []struct {
		model sim.Model
		want  []string
	}{{sim.FailStop, []string{"timeout at 10ms"}}, {sim.Synchronous, []string{"a", "timeout at 10ms"}}} {
		m := newMail(t, sim.Config{Model: c.model, N: 2})
		m.refused(m.Timeout(1), "no timer")
		m.ok(m.send(0, 1, "a"), m.Do(1, func(n node) {
			n.After(10*time.Millisecond, func() { m.got = append(m.got, fmt.Sprint("timeout at ", n.p.Now())) })
		}), m.Timeout(1))
		assert.Equal(t, c.want, m.got)
	}
}

func TestBadConfigurationsAreRefused(t *testing.T) {
	split, remembering := sim.Synchronous, sim.FailStop
	split.Partitions, remembering.Recovery = true, true
	for _, c := range []sim.Config{
		{N: 0}, {N: sim.MaxProcesses + 1}, {N: 2, Names: trace.Names{"a"}}, {N: 2, Model: split}, {N: 2, Model: remembering},
	} {
		_, err := sim.New(c, func(*upon.Process, upon.Network) int { return 0 })
		assert.Error(t, err, "%+v", c)
	}
}

func TestChoicesDependOnTheSeedAndTheProcess(t *testing.T) {
	choices := func(seed uint64) (all []int) {
		_, err := sim.New(sim.Config{N: 2, Seed: seed}, func(p *upon.Process, _ upon.Network) int {
			all = append(all, p.Choose(1<<30))
			return 0
		})
		require.NoError(t, err)
		return all
	}
	first := choices(1)
	assert.Equal(t, first, choices(1))
	assert.NotEqual(t, first, choices(2))
	assert.NotEqual(t, first[0], first[1])
}
