// Package smrtest has the specifications of package smr, to hand to check.Random: [Log] for a
// protocol, and [Store] for a key-value store on one. In a scenario, a log has these lines:
//
//	P1 broadcasts a
//	P2 syncs
//	P1 checkpoints
//	P1 dismisses P3
//	P1 admits P3
//	expect P2 delivered a
//	expect P3 resumed [a]
//	expect P2 synced
//	expect P2 seated {P1, P2}, {P1, P2, P3}
//
// All processes are founders. Safety binds every process, in each of its lives, whatever disks are
// lost. Liveness is judged if a majority has stayed up with its disks, among any members that there may have been.
//
// Both rest on the simulator's telling a first start from a lost disk. With [smr.Config.RollCall] a log does without that, and
// the check then finds its two limits: it never starts if a process is down from the first, and starts anew if every disk is lost.
package smrtest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/smr"
)

const (
	broadcasts, syncs, checkpoints, admits, dismisses = "broadcasts", "syncs", "checkpoints", "admits", "dismisses"
	delivers, resumes, synced, seats                  = "delivers", "resumes", "is-in-sync", "seats"
)

// Log is LOG1 to LOG9.
var Log = spec.Spec[smr.Log]{
	Name: "a replicated log",
	Requests: append([]spec.Request[smr.Log]{
		{Form: broadcasts + " <message>", Do: func(l smr.Log, c spec.Call) { l.Broadcast(c.Args[0]) }},
		{Form: syncs, Do: func(l smr.Log, c spec.Call) {
			answer := c.Answer
			l.Sync(func() { answer(synced, nil) })
		}},
		{Form: checkpoints, Do: checkpoint, Rejects: func(c spec.Call, _ []spec.Event) string {
			if c.When != nil {
				return "checkpoints only in a step of its own"
			}
			return ""
		}},
	}, changes[smr.Log]()...),
	Indications: []spec.Indication[smr.Log]{
		spec.Delivers[smr.Log](),
		{Form: resumes + " after <messages>", Past: "resumed", Subscribe: func(l smr.Log, tell func(upon.ID, any)) {
			l.OnRestore(func(parts []any) {
				all := []string{}
				for _, part := range parts {
					some, _ := part.([]string)
					all = append(all, some...)
				}
				tell(0, all)
			})
		}},
		{Form: synced, Past: "synced"},
		seating[smr.Log](),
	},
	Workload:  func(r *rand.Rand, n int) []spec.Call { return logWorkload(r, n, 5+r.IntN(14)) },
	Long:      logWorkload,
	Small:     smallLog,
	Recovered: recoveredLog,
	Deep:      true, Led: true,
	Properties: logProperties,
}

func changes[M smr.Membership]() []spec.Request[M] {
	return []spec.Request[M]{
		{Form: admits + " <process>", Do: func(m M, c spec.Call) { m.Admit(c.Peer) }},
		{Form: dismisses + " <process>", Do: func(m M, c spec.Call) { m.Dismiss(c.Peer) }},
	}
}

func seating[M smr.Membership]() spec.Indication[M] {
	return spec.Indication[M]{Form: seats + " <members>", Past: "seated", Subscribe: func(m M, tell func(upon.ID, any)) {
		m.OnMembers(func(g upon.Group) { tell(0, g) })
	}}
}

// checkpoint saves the application's sequence, in two parts if it can.
func checkpoint(l smr.Log, c spec.Call) {
	var all []string
	for _, e := range c.Seen {
		all = extended(all, e)
	}
	parts := []any{all}
	if half := len(all) / 2; half > 0 {
		parts = []any{all[:half], all[half:]}
	}
	l.Checkpoint(func() []any { return parts })
}

// reshuffle draws the changes of members of one run. Most runs have none. In the others one process often makes
// several in a row, so that the members shrink to one, and grow again, while some process knows nothing of it.
type reshuffle struct {
	odds    int // in 16, for each request
	by      upon.ID
	planned []spec.Call
}

func drawReshuffle(r *rand.Rand, n int) *reshuffle {
	return &reshuffle{odds: []int{0, 0, 0, 2, 6, 10}[r.IntN(6)], by: upon.ID(r.IntN(n) * r.IntN(2))}
}

func (s *reshuffle) next(r *rand.Rand, n int, at upon.ID) (spec.Call, bool) {
	if r.IntN(16) >= s.odds {
		return spec.Call{}, false
	}
	if len(s.planned) == 0 {
		if r.IntN(2) == 0 {
			at = s.by
		}
		out := r.Perm(n)
		if r.IntN(2) == 0 {
			out = slices.DeleteFunc(out, func(q int) bool { return upon.ID(q) == at && n > 1 })
		}
		for _, verb := range []string{dismisses, admits} {
			for _, q := range out[:min(len(out), 1+r.IntN(n))] {
				s.planned = append(s.planned, spec.Call{At: at, Verb: verb, Peer: upon.ID(q)})
			}
		}
	}
	c := s.planned[0]
	s.planned = s.planned[1:]
	return c, true
}

func broadcast(at upon.ID, number int) spec.Call {
	return spec.Call{At: at, Verb: broadcasts, Args: []string{"m" + strconv.Itoa(number)}}
}

// logWorkload draws first how much it has of each sort of request, since a fault seldom needs them all.
func logWorkload(r *rand.Rand, n, count int) (calls []spec.Call) {
	members, reads, saves, at := drawReshuffle(r, n), []int{0, 0, 4, 10}[r.IntN(4)], []int{0, 0, 2, 6}[r.IntN(4)], upon.ID(0)
	if count > 20 {
		members.odds, reads, saves = min(members.odds, 1), 3, 1
	}
	for i := range count {
		if r.IntN(4) > 0 {
			at = upon.ID(r.IntN(n))
		}
		c, changes := members.next(r, n, at)
		switch {
		case changes:
		case i > 0 && r.IntN(16) < reads:
			c = spec.Call{At: at, Verb: syncs}
		case i > 1 && r.IntN(16) < saves:
			c = spec.Call{At: at, Verb: checkpoints}
		case i > 0 && r.IntN(24) == 0:
			c = broadcast(at, i)
		default:
			if c = broadcast(at, i+1); i > 0 && r.IntN(16) == 0 {
				c.When = &spec.Cue{Verb: delivers}
			}
		}
		calls = append(calls, c)
	}
	return append(calls[:count-1], broadcast(upon.ID(r.IntN(n)), count))
}

func recoveredLog(r *rand.Rand, at upon.ID) []spec.Call {
	return [][]spec.Call{nil, nil, {{At: at, Verb: syncs}}, {broadcast(at, 100_000+r.IntN(900_000))}}[r.IntN(4)]
}

// smallLog has two messages, from the first process and from the last, and a message beside a Sync.
func smallLog(n int) [][]spec.Call {
	last := upon.ID(n - 1)
	return [][]spec.Call{{broadcast(0, 1), broadcast(last, 2)}, {broadcast(0, 1), {At: last, Verb: syncs}}}
}
