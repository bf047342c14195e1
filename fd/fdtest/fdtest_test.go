package fdtest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/fd/fdtest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

var (
	specs = map[string]spec.Spec[fd.Suspector]{
		"P": fdtest.PerfectSuspector, "S": fdtest.Strong, "◇P": fdtest.EventuallyPerfect, "◇S": fdtest.EventuallyStrong,
		"Q": fdtest.Quasi, "W": fdtest.Weak, "◇Q": fdtest.EventuallyQuasi, "◇W": fdtest.EventuallyWeak,
	}
	oracles = map[string]func(*upon.Process) fd.Suspector{
		"P": func(p *upon.Process) fd.Suspector { return fd.AsSuspector(oracle.Perfect(p)) },
		"S": oracle.Strong, "◇P": oracle.EventuallyPerfect, "◇S": oracle.EventuallyStrong,
		"Q": oracle.Quasi, "W": oracle.Weak, "◇Q": oracle.EventuallyQuasi, "◇W": oracle.EventuallyWeak,
	}
)

// The worst detector of each class is in exactly the classes above it in the lattice.
func TestTheLatticeOfClasses(t *testing.T) {
	for class, within := range map[string]string{
		"P": "P S ◇P ◇S Q W ◇Q ◇W", "S": "S ◇S W ◇W", "◇P": "◇P ◇S ◇Q ◇W", "◇S": "◇S ◇W",
		"Q": "Q W ◇Q ◇W", "W": "W ◇W", "◇Q": "◇Q ◇W", "◇W": "◇W",
	} {
		for name, s := range specs {
			report, err := check.RandomReport(s, sim.FailStop, func(p *upon.Process, _ upon.Network) fd.Suspector { return oracles[class](p) },
				check.Schedules(400), check.Processes(1, 4), check.FailFast())
			require.NoError(t, err)
			want := map[bool]spec.Verdict{true: check.Holds, false: check.Violated}[slices.Contains(strings.Fields(within), name)]
			assert.Equal(t, want, report.Verdict, "%s as %s", class, name)
		}
	}
}

func TestTheOtherOracles(t *testing.T) {
	check.Random(t, fdtest.Perfect, sim.FailStop, func(p *upon.Process, _ upon.Network) fd.Perfect { return oracle.Perfect(p) }, check.Schedules(1000))
	check.Random(t, fdtest.Omega, sim.FailRecovery, func(p *upon.Process, _ upon.Network) fd.Leader { return oracle.Omega(p) }, check.Schedules(1000))
}

func TestBoostingKeepsEachKindOfAccuracy(t *testing.T) {
	for weak, strong := range map[string]string{"Q": "P", "W": "S", "◇Q": "◇P", "◇W": "◇S"} {
		t.Run(weak, func(t *testing.T) {
			check.Random(t, specs[strong], sim.FailStop, func(p *upon.Process, net upon.Network) fd.Suspector {
				return fd.NewBoosted(p, net, oracles[weak](p), time.Second)
			}, check.Schedules(1000))
		})
	}
}

func TestTheLineOfSuccessionNeedsMoreThanEventuallyStrong(t *testing.T) {
	report, err := check.RandomReport(fdtest.Omega, sim.FailNoisy, func(p *upon.Process, _ upon.Network) fd.Leader {
		return fd.NewMonarch(p, oracle.EventuallyStrong(p))
	}, check.Properties("ELD2"))
	require.NoError(t, err)
	assert.Equal(t, check.Violated, report.Verdict)
}
