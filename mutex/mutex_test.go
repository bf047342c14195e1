package mutex_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/mutex"
	"github.com/upon/upon/mutex/mutextest"
	"github.com/upon/upon/sim"
)

type builder = func(*upon.Process, upon.Network) mutex.Mutex

var locks = map[string]builder{"central": central, "ricart-agrawala": ricartAgrawala, "token-ring": tokenRing, "failover": failover}

// entries has some processes ask at once, and again as they leave, until there have been so many
// entries. It gives the messages that were sent up to the last release.
func entries(t *testing.T, build builder, n, contenders, total int) (sent int) {
	t.Helper()
	var system *sim.System[mutex.Mutex]
	asked, left := contenders, 0
	system, err := sim.New(sim.Config{Model: sim.FailureFree, N: n}, func(p *upon.Process, net upon.Network) mutex.Mutex {
		lock := build(p, net)
		lock.OnGrant(func() {
			lock.Release()
			if left, sent = left+1, system.Sent(); asked < total {
				asked++
				lock.Acquire()
			}
		})
		return lock
	})
	require.NoError(t, err)
	for at := range upon.ID(contenders) {
		require.NoError(t, system.Do(upon.ID(n-1)-at, mutex.Mutex.Acquire))
	}
	require.NoError(t, system.SettleWith(sim.Calm{Restless: true, Missing: func() bool { return left < total }}))
	require.Equal(t, total, left)
	return sent
}

func TestMessagesOfAnEntry(t *testing.T) {
	for _, n := range []int{1, 2, 3, 4, 5, 8, 13, 30, 100} {
		for _, contenders := range []int{1, n} {
			total := 3 * n
			assert.Equal(t, 3*total, entries(t, central, n, contenders, total), n)
			assert.Equal(t, 3*total, entries(t, failover, n, contenders, total), n)
			assert.Equal(t, 2*(n-1)*total, entries(t, ricartAgrawala, n, contenders, total), n)
		}
		if n > 1 { // the first hop is at the start
			assert.Equal(t, 1+3*n, entries(t, tokenRing, n, n, 3*n), n)
			assert.Equal(t, 3*n, entries(t, tokenRing, n, 1, 3), n)
		}
	}
}

func TestARequestOutOfOrderIsNamed(t *testing.T) {
	for name, build := range locks {
		for want, misuse := range map[string]func(mutex.Mutex){
			"P2 released a lock that it does not hold":           mutex.Mutex.Release,
			"P2 asked again for a lock that it has not released": func(m mutex.Mutex) { m.Acquire(); m.Acquire() },
		} {
			system, err := sim.New(sim.Config{Model: sim.FailureFree, N: 2}, build)
			require.NoError(t, err)
			assert.ErrorContains(t, system.Do(1, misuse), want, name)
		}
	}
}

func TestEachLockIsExclusiveOnItsOwn(t *testing.T) {
	for name, build := range locks {
		t.Run(name, func(t *testing.T) { check.Random(t, mutextest.Exclusive, sim.FailureFree, build, check.Schedules(300)) })
	}
}

// A fair lock is fair only to the messages that go through it.
func TestALockThatIsBypassedIsNotFair(t *testing.T) {
	for name, build := range locks {
		report, err := check.RandomReport(mutextest.Fair, sim.FailureFree, func(p *upon.Process, net upon.Network) mutex.Fair {
			return mutextest.Beside(build(p, net), net)
		}, check.Properties("fairness"))
		require.NoError(t, err)
		assert.Equal(t, check.Violated, report.Verdict, name)
	}
}
