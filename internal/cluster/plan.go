package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

// deed is a request or a fault, at a time from when all have started.
type deed struct {
	at time.Duration
	do func()
}

// spread is the time over which the requests are made.
const spread = 200 * time.Millisecond

func (c *cluster) validate() error {
	model, mortal := c.Stack.Model, 0
	for id := range upon.ID(c.N) {
		if !model.Immune.Has(id) {
			mortal++
		}
	}
	switch most := min(model.Crashes.Of(c.N), mortal); {
	case c.N < 1 || c.N > MaxProcesses:
		return fmt.Errorf("a cluster has 1 to %d processes, not %d", MaxProcesses, c.N)
	case min(c.Kills, c.Restarts, c.Pauses, c.Partitions) < 0 || max(c.Restarts, c.Pauses, c.Partitions) > 10_000 || c.Outage < 0 || c.Timeout <= 0:
		return errors.New("faults are counted from 0 to 10,000, and times are above zero")
	case c.Requests < 1 || c.Requests > MaxRequests:
		return fmt.Errorf("--requests is from 1 to %d, not %d", MaxRequests, c.Requests)
	case c.Kills > most:
		return fmt.Errorf("--kill is %d, and in the model %v at most %d of %d may crash. To see what happens beyond it, add -f %[1]d", c.Kills, model, most, c.N)
	case c.Restarts > 0 && !model.Recovery:
		return fmt.Errorf("--restart: in the model %v a crash is for ever. Use --kill", model)
	case model.Amnesia && c.Restarts == 0:
		return errors.New("--allow amnesia needs --restart")
	case c.Pauses > 0 && !canPause:
		return errors.New("--pause needs SIGSTOP, which this system does not have")
	}
	return nil
}

// workload is a long one or else, of some that the specification draws, the longest that ends.
func (c *cluster) workload(r *rand.Rand) (calls []spec.Call) {
	const draws = 256
	if c.Stack.Long != nil {
		return c.Stack.Long(r, c.N, c.Requests)
	}
	endless := func(call spec.Call) bool { return call.Verb == "insists" || call.Verb == "repeats" }
	for range draws {
		if other := c.Stack.Workload(r, c.N); !slices.ContainsFunc(other, endless) &&
			(calls == nil || len(other) <= c.Requests && len(other) > len(calls) || len(calls) > max(c.Requests, len(other))) {
			calls = other
		}
	}
	return calls
}

// plan draws what is to happen when. The same seed gives the same plan, though never quite the same run.
func (c *cluster) plan() (plan []deed, err error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	r := rand.New(rand.NewPCG(c.Seed, 0))
	sometime := func() time.Duration { return time.Duration(r.Int64N(int64(spread))) }
	calls := c.workload(r)
	times := make([]time.Duration, len(calls))
	for i := 0; i < len(calls) && c.Stack.Inputs == nil; i++ {
		times[i] = sometime()
	}
	slices.Sort(times)
	for i, call := range calls {
		if call.When != nil {
			times[i] = -1
		}
		plan = append(plan, deed{times[i], func() { c.request(call) }})
	}
	victims := slices.DeleteFunc(r.Perm(c.N), func(id int) bool { return c.Stack.Model.Immune.Has(upon.ID(id)) })
	// A crash is worth most just after a request, when its messages are half out, and while the others have requests to come.
	slices.SortStableFunc(victims, func(a, b int) int { return min(len(callsOf(calls, b)), 1) - min(len(callsOf(calls, a)), 1) })
	for _, id := range victims[:c.Kills] {
		at := sometime()
		if own := callsOf(calls, id); own != nil && r.IntN(4) > 0 {
			at = times[own[r.IntN((len(own)+1)/2)]] + time.Duration(r.Int64N(int64(3*time.Millisecond)))
		}
		plan = append(plan, deed{max(at, 0), func() { c.kill(c.members[id]) }})
		c.outcome.Killed = append(c.outcome.Killed, upon.ID(id))
	}
	slices.Sort(c.outcome.Killed)
	for i := range c.Pauses {
		plan = append(plan, c.pauseFrom(sometime()+time.Duration(i)*(c.Outage+spread), r.IntN(c.N))...)
	}
	for i := range c.Partitions {
		at, side := sometime()+time.Duration(i)*(c.Outage+spread), r.Perm(c.N)[:(c.N+1)/2]
		plan = append(plan, deed{at, func() { c.partition(side) }}, deed{at + c.Outage, func() { c.partition(nil) }})
	}
	slices.SortStableFunc(plan, func(a, b deed) int { return cmp.Compare(a.at, b.at) })
	return append(plan, deed{0, func() { c.restartSome(r) }}), c.learnTypes(calls)
}

// callsOf gives the indices of a process's calls that have no cue.
func callsOf(calls []spec.Call, id int) (own []int) {
	for i, call := range calls {
		if int(call.At) == id && call.When == nil {
			own = append(own, i)
		}
	}
	return own
}

func (c *cluster) perform(plan []deed) {
	begun := time.Now()
	for _, d := range plan {
		if left := d.at - time.Since(begun); left > 0 {
			c.wait(left, nil)
		}
		if c.err == nil {
			d.do()
		}
	}
}

func (c *cluster) kill(p *process) {
	if p.up {
		p.kill()
		p.up = false // so that it is not mourned
		c.gather()
		c.bury(p)
	}
}

func (c *cluster) pauseFrom(at time.Duration, id int) []deed {
	change := func(by int) func() {
		return func() {
			p := c.members[id]
			if p.pauses += by; p.up {
				p.pause(p.pauses > 0)
			}
		}
	}
	return []deed{{at, change(1)}, {at + c.Outage, change(-1)}}
}

// partition cuts one side off from the rest, or with none heals the network.
func (c *cluster) partition(side []int) {
	for _, p := range c.members {
		var o order
		for q := range upon.ID(c.N) {
			if slices.Contains(side, int(q)) != slices.Contains(side, int(p.id)) {
				o.Cut = append(o.Cut, q)
			}
		}
		p.order(o)
	}
}

// restartSome kills processes and starts them again, a few at a time and often all: then only the disks remember.
func (c *cluster) restartSome(r *rand.Rand) {
	const longestLife = 150 * time.Millisecond
	for left := c.Restarts; left > 0 && c.err == nil; {
		var chosen []*process
		count := min(left, []int{1, 1 + r.IntN(c.N), c.N}[r.IntN(3)])
		for _, id := range r.Perm(c.N) {
			if p := c.members[id]; p.up && len(chosen) < count {
				c.kill(p)
				chosen = append(chosen, p)
			}
		}
		if chosen == nil {
			c.err = fmt.Errorf("no process is left for %s more", text.Count(left, "restart"))
		}
		for _, p := range chosen {
			if p.blank = c.Stack.Model.Amnesia; p.blank {
				c.err = cmp.Or(c.err, os.RemoveAll(c.path(p.id.String())))
			}
			c.start(p)
		}
		c.awaitStarts()
		for i := 0; i < len(chosen) && c.Stack.Recovered != nil; i++ {
			for _, call := range c.Stack.Recovered(r, chosen[i].id) {
				c.request(call)
			}
		}
		left -= len(chosen)
		c.wait(time.Duration(r.Int64N(int64(longestLife))), nil)
	}
}
