package round_test

import (
	"fmt"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// summer passes a total along a line of processes, one hop in each round.
type summer struct {
	p     *upon.Process
	total int
}

func (s *summer) Messages(r int, out *round.Outbox[int]) {
	if r == s.p.Self().Rank() && r < s.p.N() {
		out.To(s.p.Self()+1, s.total)
	}
}

func (s *summer) Transition(r int, in round.Inbox[int]) (halt bool) {
	for _, sum := range in.All() {
		s.total += sum
	}
	if halt = r == s.p.N()-1; halt && s.p.Self().Rank() == s.p.N() {
		fmt.Print("the ranks add up to ", s.total)
	}
	return halt
}

// sum runs that among four processes, and says what it cost.
func sum(model sim.Model, build func(*upon.Process, upon.Network) round.Runner) {
	system, err := sim.New(sim.Config{Model: model, N: 4}, func(p *upon.Process, net upon.Network) round.Runner {
		runner := build(p, net)
		round.Attach(p, runner, &summer{p, p.Self().Rank()})
		return runner
	})
	for id := upon.ID(0); id < 4 && err == nil; id++ {
		err = system.Do(id, round.Runner.Start)
	}
	if err != nil || system.Settle() != nil {
		panic(system.Err())
	}
	fmt.Printf(", after %d messages and %v\n", system.Sent(), system.Now())
}

func Example() {
	sum(sim.LockStep, oracle.LockStep)
	// Output: the ranks add up to 10, after 3 messages and 0s
}

func ExampleSynchronizer() {
	sum(sim.FailureFree, func(p *upon.Process, net upon.Network) round.Runner { return round.NewSynchronizer(p, net) })
	// Output: the ranks add up to 10, after 48 messages and 0s
}

func ExampleCrashSynchronizer() {
	sum(sim.FailStop, func(p *upon.Process, net upon.Network) round.Runner {
		return round.NewCrashSynchronizer(p, net, oracle.Perfect(p))
	})
	// Output: the ranks add up to 10, after 84 messages and 0s
}

func ExampleTimed() {
	sum(sim.Synchronous, func(p *upon.Process, net upon.Network) round.Runner {
		return round.NewTimed(p, net, 10*time.Millisecond)
	})
	// Output: the ranks add up to 10, after 3 messages and 30ms
}
