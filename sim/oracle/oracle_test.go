package oracle_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

const n = 4

// stormy makes one random run in which every process has an oracle.
func stormy(t *testing.T, seed uint64, attach func(p *upon.Process, down func(upon.ID) bool)) (correct, crashed upon.Group) {
	t.Helper()
	var world sim.World
	require.NoError(t, world.Start(sim.Config{Model: sim.FailStop, N: n}, func(p *upon.Process, _ upon.Network) { attach(p, world.Down) }))
	require.NoError(t, world.Storm(rand.New(rand.NewPCG(seed, 0)), sim.Workload{Requests: 1, Make: func(int) {}}))
	require.NoError(t, world.Settle())
	for id := range upon.ID(n) {
		if world.Down(id) {
			crashed.Add(id)
		} else {
			correct.Add(id)
		}
	}
	return correct, crashed
}

// traits are the properties by which classes differ.
type traits struct{ strongCompleteness, strongAccuracy, weakAccuracy, accurateInTheEnd bool }

// Each oracle has the properties of its class in every run, and lacks each of the
// others in some run.
func TestEachSuspectorIsAsBadAsItsClassAllows(t *testing.T) {
	for name, c := range map[string]struct {
		make func(*upon.Process) fd.Suspector
		want traits
	}{
		"S":  {oracle.Strong, traits{true, false, true, false}},
		"Q":  {oracle.Quasi, traits{false, true, true, true}},
		"W":  {oracle.Weak, traits{false, false, true, false}},
		"◇P": {oracle.EventuallyPerfect, traits{true, false, false, true}},
		"◇S": {oracle.EventuallyStrong, traits{true, false, false, false}},
		"◇Q": {oracle.EventuallyQuasi, traits{false, false, false, true}},
		"◇W": {oracle.EventuallyWeak, traits{false, false, false, false}},
	} {
		always := traits{true, true, true, true}
		for seed := range uint64(500) {
			var now [n]upon.Group
			var ever, atTheEnd upon.Group
			correct, crashed := stormy(t, seed, func(p *upon.Process, down func(upon.ID) bool) {
				d := c.make(p)
				d.OnSuspect(func(q upon.ID) {
					assert.True(t, now[p.Self()].Add(q), "suspicions alternate")
					ever.Add(q)
					always.strongAccuracy = always.strongAccuracy && down(q)
				})
				d.OnRestore(func(q upon.ID) { assert.True(t, now[p.Self()].Remove(q), "suspicions alternate") })
			})
			for p := range correct.All() {
				always.strongCompleteness = always.strongCompleteness && crashed.SubsetOf(now[p])
				for q := range now[p].All() {
					atTheEnd.Add(q)
				}
			}
			require.True(t, crashed.SubsetOf(atTheEnd), "%s is weakly complete", name)
			require.False(t, correct.SubsetOf(atTheEnd), "%s spares a correct process in the end", name)
			always.weakAccuracy = always.weakAccuracy && !correct.SubsetOf(ever)
			always.accurateInTheEnd = always.accurateInTheEnd && atTheEnd.SubsetOf(crashed)
		}
		assert.Equal(t, c.want, always, name)
	}
}

func TestPerfectAnnouncesEveryCrashOnceAndNothingElse(t *testing.T) {
	crashes := 0
	for seed := range uint64(200) {
		var detected [n]upon.Group
		correct, crashed := stormy(t, seed, func(p *upon.Process, down func(upon.ID) bool) {
			oracle.Perfect(p).OnCrash(func(q upon.ID) { assert.True(t, down(q) && detected[p.Self()].Add(q)) })
		})
		for p := range correct.All() {
			require.Equal(t, crashed, detected[p])
		}
		crashes += crashed.Len()
	}
	assert.Positive(t, crashes)
}

func TestOmegaMayErrButEndsOnOneCorrectLeader(t *testing.T) {
	trustedTheDead := false
	for seed := range uint64(200) {
		var leaders [n]upon.ID
		correct, _ := stormy(t, seed, func(p *upon.Process, down func(upon.ID) bool) {
			leaders[p.Self()] = -1
			oracle.Omega(p).OnTrust(func(q upon.ID) { leaders[p.Self()], trustedTheDead = q, trustedTheDead || down(q) })
		})
		var trusted upon.Group
		for p := range correct.All() {
			trusted.Add(leaders[p])
		}
		require.True(t, trusted.Len() == 1 && trusted.SubsetOf(correct))
	}
	assert.True(t, trustedTheDead)
}

func TestALateSubscriberIsToldWhatHolds(t *testing.T) {
	var told []string
	note := func(what string) func(upon.ID) { return func(q upon.ID) { told = append(told, what+" "+q.String()) } }
	system, err := sim.New(sim.Config{Model: sim.FailStop, N: 3}, func(p *upon.Process, _ upon.Network) func() {
		perfect, suspector, omega := oracle.Perfect(p), oracle.EventuallyPerfect(p), oracle.Omega(p)
		return func() {
			perfect.OnCrash(note("crash"))
			suspector.OnSuspect(note("suspect"))
			omega.OnTrust(note("trust"))
			oracle.Perfect(p).OnCrash(note("new oracle"))
		}
	})
	for _, err := range []error{
		err, system.Crash(1), system.Detect(0, 1), system.Suspect(0, 1, false), system.Suspect(0, 2, false), system.Restore(0, 2),
		system.Trust(0, 1), system.Trust(0, 2), system.Do(0, func(subscribe func()) { subscribe() }),
	} {
		require.NoError(t, err)
	}
	assert.ElementsMatch(t, []string{"crash P2", "suspect P2", "trust P3", "new oracle P2"}, told)
}

func TestNoOracleOutsideTheSimulator(t *testing.T) {
	host := upon.NewHost(upon.HostConfig{N: 1})
	var breach *upon.Breach
	require.ErrorAs(t, host.Do(func() { oracle.Omega(host.Process()) }), &breach)
	assert.Equal(t, upon.NoOracle, breach.Kind)
}
