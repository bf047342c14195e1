package catalog

import (
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/election/electiontest"
	"github.com/upon/upon/mutex"
	"github.com/upon/upon/mutex/mutextest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
	"github.com/upon/upon/snapshot/snapshottest"
)

// ringOrder is a word, or the ranks of up to nine processes as digits.
var ringOrder = Setting{Name: "ring", least: 12, most: 987654321, names: []string{"ascending", "descending", "alternating"}}

// order gives the ring of the first setting. One that alternates has the odd ranks, and then the even ones.
func (k kit) order() []upon.ID {
	order := k.p.All()
	switch k.values[0] {
	case 0:
	case 1:
		slices.Reverse(order)
	case 2:
		slices.SortStableFunc(order, func(a, b upon.ID) int { return int(a%2 - b%2) })
	default:
		order = nil
		for _, rank := range strconv.FormatInt(k.values[0], 10) {
			order = append(order, upon.ID(rank-'1'))
		}
	}
	return order
}

func elections() []Entry {
	called := electiontest.Repeated.Promising("election", electiontest.Highest)
	return []Entry{{
		Name: "monarchical", Summary: "the highest in rank that has not crashed reigns",
		Uses: []Use{perfectDetector}, Model: sim.FailStop, Cost: "no message",
		algorithm: implement(electiontest.Leader.Promising("leader election", electiontest.Highest), func(k kit) election.Leader {
			return election.NewMonarchical(k.p, k.perfect(0))
		}),
	}, {
		Name: "chang-roberts", Summary: "names go round a ring, and only the highest comes back; the ring closes round a crash",
		Uses: []Use{perfectLinks, perfectDetector}, Settings: []Setting{ringOrder}, Model: sim.FailStop,
		Cost: "at most 2n-1 messages with one initiator, n(n+1)/2 with all; and n for the result",
		algorithm: implement(called, func(k kit) election.Election {
			return election.NewChangRoberts(k.p, k.links(0), election.NewClosingRing(k.p, k.order(), k.perfect(1)))
		}),
	}, {
		Name: "bully", Summary: "ask all who are higher, and win if none answers in time",
		Uses: []Use{perfectLinks, perfectDetector}, Settings: []Setting{timeSetting("delay", sim.Synchronous.MaxDelay, time.Microsecond)},
		Model: sim.Synchronous, Cost: "n messages if the highest calls it, at most n² if the lowest does",
		algorithm: implement(called, func(k kit) election.Election { return election.NewBully(k.p, k.links(0), k.perfect(1), k.time(0)) }),
	}}
}

func locks() []Entry {
	return []Entry{{
		Name: "central-mutex", Summary: "the first process hands out a token, in causal order",
		Uses: []Use{perfectLinks}, Model: sim.FailureFree, Cost: "3 messages for an entry",
		algorithm: implement(mutextest.Fair, func(k kit) mutex.Fair { return mutex.NewCentral(k.p, k.links(0), 0) }),
	}, {
		Name: "ricart-agrawala", Summary: "ask all the others; one whose own request is older answers when it has finished",
		Uses: []Use{perfectLinks}, Model: sim.FailureFree, Cost: "2(n-1) messages for an entry",
		algorithm: implement(mutextest.Fair, func(k kit) mutex.Fair { return mutex.NewRicartAgrawala(k.p, k.links(0)) }),
	}, {
		Name: "token-ring", Summary: "a token goes round, and stays with whoever wants the lock",
		Uses: []Use{perfectLinks}, Settings: []Setting{ringOrder}, Model: sim.FailureFree, Cost: "1 to n messages for an entry, and they never stop",
		algorithm: implement(mutextest.Unfair, func(k kit) mutex.Fair {
			return mutextest.Beside(mutex.NewTokenRing(k.p, k.links(0), election.NewRing(k.p, k.order())), k.links(0))
		}),
	}, {
		Name: "failover-mutex", Summary: "a coordinator serves in turn; the next learns from the clients where they stand",
		Uses: []Use{perfectLinks, perfectDetector, usually[election.Leader]("leader election", "monarchical")}, Model: sim.FailStop,
		Cost: "3 messages for an entry, and one from each process for a new coordinator",
		algorithm: implement(mutextest.Unfair, func(k kit) mutex.Fair {
			return mutextest.Beside(mutex.NewFailover(k.p, k.links(0), k.perfect(1), k.below[2].(election.Leader)), k.links(0))
		}),
	}}
}

func snapshots() []Entry {
	fifoLinks, model := []Use{wire("FIFO links")}, sim.FailureFree.WithLinks(sim.FIFOLinks)
	period := []Setting{timeSetting("period", 50*time.Millisecond, time.Microsecond)}
	on := func(topology snapshot.Topology) algorithm {
		return implement(snapshottest.On(topology), func(k kit) *snapshottest.Probe {
			return snapshottest.New(k.p, snapshot.NewChandyLamport[int](k.p, k.links(0), topology))
		})
	}
	return []Entry{{
		Name: "chandy-lamport", Summary: "a marker down each channel parts what is before the cut from what is after",
		Uses: fifoLinks, Settings: []Setting{wordSetting("topology", "complete", "ring", "star")}, Model: model,
		Cost:      "a marker on each channel, n² if there are all; and n-1 parts, each along its path",
		algorithm: on(snapshot.Complete), instead: map[string]algorithm{"topology=ring": on(snapshot.Ring), "topology=star": on(snapshot.Star)},
	}, {
		Name: "termination-detection", Summary: "the first process takes snapshots, until one has all passive and nothing in transit",
		Uses: fifoLinks, Settings: period, Model: model, Cost: "a snapshot by chandy-lamport in each period",
		algorithm: implement(snapshottest.Termination, func(k kit) snapshot.Terminator {
			return snapshot.NewTermination(k.p, snapshot.NewChandyLamport[bool](k.p, k.links(0), snapshot.Complete), 0, k.time(0))
		}),
	}, {
		Name: "deadlock-detection", Summary: "the first process takes snapshots, and looks in each for a cycle of unanswered waits",
		Uses: fifoLinks, Settings: period, Model: model, Cost: "2 messages for a wait, and a snapshot by chandy-lamport in each period",
		algorithm: implement(snapshottest.Deadlock, func(k kit) snapshot.Waiter {
			return snapshot.NewDeadlock(k.p, snapshot.NewChandyLamport[upon.Group](k.p, k.links(0), snapshot.Complete), 0, k.time(0))
		}),
	}}
}
