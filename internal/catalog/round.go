package catalog

import (
	"reflect"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/commit"
	"github.com/upon/upon/consensus/commit/committest"
	"github.com/upon/upon/consensus/synchronous"
	"github.com/upon/upon/consensus/synchronous/synchronoustest"
	"github.com/upon/upon/round"
	"github.com/upon/upon/round/roundtest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/sim/scenario"
)

func runners() []Entry {
	return []Entry{{
		Name: "synchronizer", Summary: "a round is over once every process has sent its pulse",
		Uses: []Use{perfectLinks}, Model: sim.FailureFree, Cost: "n(n-1) messages in a round",
		algorithm: runner(func(k kit) round.Runner { return round.NewSynchronizer(k.p, k.links(0)) }),
	}, {
		Name: "crash-synchronizer", Summary: "a round is over once every live process has sent its pulse, and has ours",
		Uses: []Use{perfectLinks, perfectDetector}, Model: sim.FailStop, Cost: "2n(n-1) messages in a round",
		algorithm: runner(func(k kit) round.Runner { return round.NewCrashSynchronizer(k.p, k.links(0), k.perfect(1)) }),
	}, {
		Name: "timed-rounds", Summary: "a round is over when its time is up",
		Uses: []Use{perfectLinks}, Settings: []Setting{timeSetting("length", sim.Synchronous.MaxDelay, time.Microsecond)},
		Model: sim.Synchronous, Cost: "no message of its own",
		algorithm: runner(func(k kit) round.Runner { return round.NewTimed(k.p, k.links(0), k.time(0)) }),
	}}
}

// runner describes a way to make rounds. On top of a stack, it gets the specification's probe.
func runner(build func(kit) round.Runner) algorithm {
	return algorithm{
		Implements: roundtest.Rounds.Name, Properties: roundtest.Rounds.Properties, kind: reflect.TypeFor[round.Runner](),
		build: func(k kit) any { return build(k) },
		bind: func(model sim.Model, whole func(*upon.Process, upon.Network) any) (*scenario.Stack, error) {
			return scenario.Bind(roundtest.Rounds, model, func(p *upon.Process, net upon.Network) *roundtest.Probe {
				return roundtest.New(p, whole(p, net).(round.Runner))
			})
		},
	}
}

// RoundsSetting is the name of the setting by which an algorithm decides after so many rounds.
const RoundsSetting = "rounds"

var (
	rounds = []Use{{
		What: "synchronous rounds", kind: reflect.TypeFor[round.Runner](),
		simulated: func(p *upon.Process, net upon.Network) any { return oracle.LockStep(p, net) },
	}}
	enoughRounds = Setting{Name: RoundsSetting, least: 1, most: 1000, names: []string{"f+1"}}
	flooding     = []Setting{enoughRounds, wordSetting("rule", "minimum", "default", "commonest")}
)

func (k kit) rounds() round.Runner { return k.below[0].(round.Runner) }

// f is one less than the rounds that are set, or else what the model allows.
func (k kit) f() int {
	if k.values[0] > 0 {
		return k.count() - 1
	}
	return k.tolerated()
}

func (k kit) rule() synchronous.Rule[string] {
	return [...]synchronous.Rule[string]{synchronous.Minimum[string], synchronous.Default("v0"), synchronous.Commonest[string]}[k.values[1]]
}

func inRounds() []Entry {
	type Consensus = consensus.Consensus[string]
	floodSet := func(k kit) Consensus { return synchronous.NewFloodSet(k.p, k.rounds(), k.f(), k.rule()) }
	delta := func(k kit) Consensus { return synchronous.NewDeltaFloodSet(k.p, k.rounds(), k.f(), k.rule()) }
	withDefault := func(build func(kit) Consensus) map[string]algorithm {
		return map[string]algorithm{"rule=default": implement(synchronoustest.Agreement, build)}
	}
	return []Entry{{
		Name: "floodset", Summary: "all tell all the values that they know, for f+1 rounds",
		Uses: rounds, Settings: flooding, Model: sim.LockStep, Cost: "f+1 rounds, (f+1)n(n-1) messages",
		algorithm: implement(synchronoustest.Consensus, floodSet), instead: withDefault(floodSet),
	}, {
		Name: "delta-floodset", Summary: "all tell all the values that they have just learnt, for f+1 rounds",
		Uses: rounds, Settings: flooding, Model: sim.LockStep, Cost: "f+1 rounds, 2n(n-1) messages without a crash",
		algorithm: implement(synchronoustest.Consensus, delta), instead: withDefault(delta),
	}, {
		Name: "rotating-coordinator", Summary: "f+1 processes in turn impose their value",
		Uses: rounds, Settings: []Setting{enoughRounds}, Model: sim.LockStep, Cost: "f+1 rounds, (f+1)(n-1) messages",
		algorithm: implement(synchronoustest.Consensus, func(k kit) Consensus { return synchronous.NewRotating[string](k.p, k.rounds(), k.f()) }),
	}, {
		Name: "early-stopping", Summary: "flood the least value, and stop one round after a round with no new silence",
		Uses: rounds, Settings: []Setting{enoughRounds}, Model: sim.LockStep, Cost: "min(f+1, c+2) rounds of n(n-1) messages, if c processes crash",
		algorithm: implement(synchronoustest.EarlyStopping, func(k kit) Consensus { return synchronous.NewEarlyStopping[string](k.p, k.rounds(), k.f()) }),
	}, {
		Name: "phase-king", Summary: "keep an overwhelming majority, or else obey the king of the phase",
		Uses: rounds, Model: sim.Byzantine.WithCrashes(sim.UnderAQuarter), Cost: "2(f+1) rounds, (f+1)(n²-1) messages",
		algorithm: implement(synchronoustest.Byzantine, func(k kit) Consensus { return synchronous.NewPhaseKing(k.p, k.rounds(), k.tolerated(), "0") }),
	}, {
		Name: "eig", Summary: "gather who says that who said what, and take majorities from the leaves up",
		Uses: rounds, Settings: []Setting{enoughRounds}, Model: sim.Byzantine, Cost: "f+1 rounds, (f+1)n(n-1) messages of up to n^f values",
		algorithm: implement(synchronoustest.Byzantine, func(k kit) Consensus { return synchronous.NewEIG(k.p, k.rounds(), k.f(), "0") }),
	}, {
		Name: "random-attack", Summary: "attack if what all know of each other reaches a secret level; any message may be lost",
		Uses: rounds, Settings: []Setting{countSetting(RoundsSetting, 4)},
		Model: sim.LockStep.WithCrashes(0).WithLinks(sim.FairLossLinks), Cost: "r rounds, r·n(n-1) messages; disagrees with a chance of at most 1/r",
		algorithm: implement(synchronoustest.Attack, func(k kit) consensus.Consensus[bool] { return synchronous.NewRandomAttack(k.p, k.rounds(), k.count()) }),
	}, {
		Name: "two-phase-commit", Summary: "a leader collects the votes and announces the result; its crash blocks the others",
		Uses: rounds, Model: sim.LockStep, Cost: "2 rounds, 2(n-1) messages",
		algorithm: implement(committest.Blocking, func(k kit) commit.Commit { return commit.NewTwoPhase(k.p, k.rounds()) }),
	}, {
		Name: "three-phase-commit", Summary: "all get ready before any commits, so that each in turn can finish the job",
		Uses: rounds, Model: sim.LockStep, Cost: "3 rounds and 3(n-1) messages to decide without a crash; 3n and 3n(n-1) to halt",
		algorithm: implement(committest.NonBlocking, func(k kit) commit.Commit { return commit.NewThreePhase(k.p, k.rounds()) }),
	}}
}
