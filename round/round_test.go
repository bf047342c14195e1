package round_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/round"
	"github.com/upon/upon/round/roundtest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func TestLockStepIsARunnerLikeAnyOther(t *testing.T) {
	build := func(p *upon.Process, net upon.Network) *roundtest.Probe {
		return roundtest.New(p, oracle.LockStep(p, net))
	}
	check.Random(t, roundtest.Rounds, sim.LockStep, build, check.Schedules(1000))
	check.Exhaustive(t, roundtest.Rounds, sim.LockStep, build)
}

// scripted sends by a function, and halts after one round.
type scripted struct {
	send func(*round.Outbox[int])
	kept *round.Outbox[int]
}

func (s *scripted) Messages(_ int, out *round.Outbox[int]) {
	if s.kept = out; s.send != nil {
		s.send(out)
	}
}

func (s *scripted) Transition(int, round.Inbox[int]) bool {
	if s.send == nil {
		s.kept.ToAll(1)
	}
	return true
}

func TestMisuseIsNamed(t *testing.T) {
	sending := func(send func(*round.Outbox[int])) func(*upon.Process, round.Runner) {
		return func(p *upon.Process, r round.Runner) { round.Attach(p, r, &scripted{send: send}) }
	}
	for want, attach := range map[string]func(*upon.Process, round.Runner){
		"two messages to P2 in one round":    sending(func(out *round.Outbox[int]) { out.To(1, 0); out.ToAll(0) }),
		"sent to ID(2), in a system of 2":    sending(func(out *round.Outbox[int]) { out.To(2, 0) }),
		"after Messages had returned":        sending(nil),
		"started rounds with no algorithm":   func(*upon.Process, round.Runner) {},
		"attached a second algorithm to one": func(p *upon.Process, r round.Runner) { sending(nil)(p, r); sending(nil)(p, r) },
	} {
		system, _ := sim.New(sim.Config{Model: sim.LockStep, N: 2}, func(p *upon.Process, net upon.Network) round.Runner {
			runner := oracle.LockStep(p, net)
			attach(p, runner)
			return runner
		})
		_ = system.Do(0, round.Runner.Start)
		breach, is := errors.AsType[*upon.Breach](system.Settle())
		require.True(t, is, want)
		assert.Equal(t, upon.Misuse, breach.Kind)
		assert.Contains(t, breach.What, want)
	}
}

func TestTimedReportsALateMessage(t *testing.T) {
	var late []upon.ID
	system, err := sim.New(sim.Config{Model: sim.Synchronous, N: 2}, func(p *upon.Process, net upon.Network) round.Runner {
		runner := round.NewTimed(p, net, 6*time.Millisecond)
		runner.OnLate(func(q upon.ID) { late = append(late, q) })
		round.Attach(p, runner, &scripted{send: func(out *round.Outbox[int]) { out.To(1, 0) }})
		return runner
	})
	require.NoError(t, errors.Join(err, system.Do(0, round.Runner.Start), system.Do(1, round.Runner.Start), system.Wait(time.Second)))
	assert.Equal(t, []upon.ID{0}, late)
}
