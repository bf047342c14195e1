package catalog

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/consensus/paxos"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/sim/scenario"
)

var eager = usually[broadcast.Broadcaster]("reliable broadcast", "eager-rb")

func agreements() []Entry {
	return []Entry{{
		Name: "hierarchical", Summary: "each process in rank order decides, and imposes its value on the rest",
		Uses: []Use{bestEffort, perfectDetector}, Model: sim.FailStop, Cost: "n² messages, n delays",
		algorithm: agree(consensustest.Regular, hierarchical[string], hierarchical[order.Batch]),
	}, {
		Name: "uniform-hierarchical", Summary: "the first live process decides once all the living have acknowledged",
		Uses:  []Use{perfectLinks, bestEffort, usually[broadcast.Broadcaster]("reliable broadcast", "lazy-rb"), perfectDetector},
		Model: sim.FailStop, Cost: "3n messages and 3 delays without a crash",
		algorithm: agree(consensustest.Uniform, uniformHierarchical[string], uniformHierarchical[order.Batch]),
	}, {
		Name: "strong-consensus", Summary: "pass inputs on for n-1 rounds, then keep those that all know",
		Uses: []Use{bestEffort, simulated("the strong failure detector", oracle.Strong)}, Model: sim.FailStop, Cost: "n³ messages, n delays",
		algorithm: agree(consensustest.Uniform, strong[string], strong[order.Batch]),
	}, {
		Name: "chandra-toueg", Summary: "a rotating coordinator proposes the latest estimate of a majority",
		Uses:  []Use{perfectLinks, eager, simulated("the eventually strong failure detector", oracle.EventuallyStrong)},
		Model: sim.FailNoisy, Cost: "3n messages in a round, and n + n² to decide",
		algorithm: agree(consensustest.Uniform, chandraToueg[string], chandraToueg[order.Batch]),
	}, {
		Name: "ben-or", Summary: "look for a majority value, and draw one at random if there is none",
		Uses: []Use{bestEffort}, Model: sim.FailSilent, Cost: "2n² messages in a round, and n² to decide",
		algorithm: agree(consensustest.Uniform, benOr[string], benOr[order.Batch]),
	}, {
		Name: "paxos", Summary: "a majority promises, then votes; with roles, its parts work apart",
		Uses:     []Use{wire("fair-loss links"), simulated("the eventual leader detector", leaderUnlessApart)},
		Settings: []Setting{timeSetting("timeout", 100*time.Millisecond, time.Microsecond)},
		Model:    sim.FailRecovery, Cost: "5n messages and 5 delays for a ballot",
		stores: true, roles: &scenario.Roles{Needed: []string{"proposer", "acceptor"}, Optional: []string{"coordinator", "learner"}},
		algorithm: agree(consensustest.Recoverable, paxosByRoles, ledPaxos[order.Batch]),
	}}
}

// agree describes a consensus, which decides strings on its own and batches in a series.
func agree[C consensus.Consensus[string]](s spec.Spec[consensus.Consensus[string]], alone func(kit) C, instance func(kit) consensus.Instance[order.Batch]) algorithm {
	a := implement(s, func(k kit) consensus.Consensus[string] { return alone(k) })
	a.instance = instance
	return a
}

func hierarchical[V any](k kit) consensus.Instance[V] {
	return consensus.NewHierarchical[V](k.p, k.broadcast(0), k.perfect(1))
}

func uniformHierarchical[V any](k kit) consensus.Instance[V] {
	return consensus.NewUniformHierarchical[V](k.p, k.links(0), k.broadcast(1), k.broadcast(2), k.perfect(3))
}

func strong[V any](k kit) consensus.Instance[V] {
	return consensus.NewStrong[V](k.p, k.broadcast(0), k.suspector(1))
}

func chandraToueg[V any](k kit) consensus.Instance[V] {
	return consensus.NewChandraToueg[V](k.p, k.links(0), k.broadcast(1), k.suspector(2))
}

func benOr[V any](k kit) consensus.Instance[V] { return consensus.NewBenOr[V](k.p, k.broadcast(0)) }

func firstWins[V any](k kit) consensus.Instance[V] { return order.NewFirstWins[V](k.p, k.broadcast(0)) }

func ledPaxos[V any](k kit) consensus.Instance[V] {
	return paxos.New[V](k.p, k.links(0), k.below[1].(fd.Leader), k.time(0))
}

// leaderUnlessApart spares Paxos with roles an Ω, to which it would not listen.
func leaderUnlessApart(p *upon.Process) fd.Leader {
	if sim.HasRoles(p) {
		return fd.NewTrust(p.Mount("omega", nil))
	}
	return oracle.Omega(p)
}

// paxosByRoles has the coordinators run the ballots if there are any, and else the proposers.
func paxosByRoles(k kit) consensus.Consensus[string] {
	if !sim.HasRoles(k.p) {
		return ledPaxos[string](k)
	}
	proposers, coordinators := sim.Role(k.p, "proposer"), sim.Role(k.p, "coordinator")
	roles := paxos.Roles{Proposers: proposers, Acceptors: sim.Role(k.p, "acceptor"), Learners: sim.Role(k.p, "learner").Union(proposers)}
	if coordinators.Len() > 0 {
		roles.Proposers = coordinators
	}
	return paxos.NewApart[string](k.p, k.links(0), roles, k.time(0))
}

func seriesOf(what, name string) Use {
	use := usually[consensus.Consensus[string]](what, name)
	use.series = true
	return use
}

func (k kit) series(i int) *consensus.Series[order.Batch] {
	return k.below[i].(*consensus.Series[order.Batch])
}

// series gives each instance its scope's share of the modules in the kit.
func series(k kit, instance func(kit) consensus.Instance[order.Batch]) *consensus.Series[order.Batch] {
	var lanes []upon.Deliverer
	for _, module := range k.below {
		if lane, ok := module.(upon.Deliverer); ok {
			lanes = append(lanes, lane)
		}
	}
	return consensus.NewSeries(k.p, "slot", func(scope *upon.Scope) consensus.Instance[order.Batch] {
		scoped := k
		for i, module := range k.below {
			switch module := module.(type) {
			case upon.Network:
				scoped.below[i] = scope.Network(module)
			case broadcast.Broadcaster:
				scoped.below[i] = broadcast.Scoped(scope, module)
			}
		}
		return instance(scoped)
	}, lanes...)
}
