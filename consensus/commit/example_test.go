package commit_test

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/commit"
	"github.com/upon/upon/round"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

// leaderCrashes has three processes vote yes, and the leader crash once it has their votes.
func leaderCrashes(build func(*upon.Process, round.Runner) commit.Commit) {
	outcomes := []string{"undecided", "undecided", "undecided"}
	system, err := sim.New(sim.Config{Model: sim.LockStep, N: 3}, func(p *upon.Process, net upon.Network) commit.Commit {
		c := build(p, oracle.LockStep(p, net))
		c.OnDecide(func(commit bool) { outcomes[p.Self()] = map[bool]string{true: "commit", false: "abort"}[commit] })
		return c
	})
	for id := upon.ID(0); id < 3 && err == nil; id++ {
		err = system.Do(id, func(c commit.Commit) { c.Vote(true) })
	}
	if err != nil || system.EndRound(1) != nil || system.Crash(0) != nil || system.Settle() != nil {
		panic(system.Err())
	}
	fmt.Println(outcomes)
}

func ExampleTwoPhase() {
	leaderCrashes(func(p *upon.Process, rounds round.Runner) commit.Commit { return commit.NewTwoPhase(p, rounds) })
	// Output: [commit undecided undecided]
}

func ExampleThreePhase() {
	leaderCrashes(func(p *upon.Process, rounds round.Runner) commit.Commit { return commit.NewThreePhase(p, rounds) })
	// Output: [undecided abort abort]
}
