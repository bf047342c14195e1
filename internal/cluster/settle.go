package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim/scenario"
)

// settle waits until there is a verdict, and reports whether nothing more can happen. That is so if two
// polls in a row find every process with nothing to send, no timer and a truthful detector, and none has done
// anything between them (Mattern's four counters). Where timers never stop, the run ends once nothing has
// been missing for a while, which shows no violation and so needs no certainty.
func (c *cluster) settle() bool {
	const enough = 4 // polls with nothing missing
	var before []status
	calm, unmade, pause := 0, 0, c.Quiet+50*time.Millisecond
	for end := time.Now().Add(c.Timeout); c.err == nil && c.doubt == ""; c.wait(pause, nil) {
		now := c.poll(time.Until(end))
		truthful, idle := c.truthful(now), c.idle(now)
		if truthful && idle && slices.EqualFunc(before, now, func(a, b status) bool { return a.Activity == b.Activity }) {
			return true
		}
		if before = nil; truthful && idle {
			before = now
		}
		if calm == 0 {
			c.lull = time.Now()
		}
		o, err := c.merge()
		if err != nil {
			c.err = err
			break
		}
		run := o.Judge(c.Properties)
		if calm++; !truthful || unmade != c.unmade() { // some may wait for ever, as in a deadlock
			calm, unmade = 0, c.unmade()
		} else if run.Verdict == check.Inconclusive && (!c.Stack.Repeats() || calm > enough) {
			calm = 0
		}
		switch {
		case truthful && slices.ContainsFunc(run.Checks, func(c scenario.Check) bool { return c.Violation != nil }):
			return false
		case calm > enough && run.Verdict == check.Holds && (c.ticking(now) || c.Stack.Restless):
			return false
		case time.Now().After(end):
			if run.Verdict != check.Inconclusive {
				c.doubt = fmt.Sprintf("The run had not settled after %v. Give it a longer --timeout.", c.Timeout)
			}
			return false
		}
	}
	return false
}

func (c *cluster) unmade() (requests int) {
	for _, p := range c.members {
		requests += len(p.unmade)
	}
	return requests
}

// poll gives the status of each process that is up, or nil if some gives none in time.
func (c *cluster) poll(patience time.Duration) (all []status) {
	c.polls++
	for _, p := range c.members {
		p.order(order{Poll: c.polls})
	}
	if !c.wait(max(patience, time.Second), func() bool {
		return !slices.ContainsFunc(c.members, func(p *process) bool { return p.up && p.status.Poll != c.polls })
	}) {
		return nil
	}
	for _, p := range c.members {
		if p.up {
			all = append(all, p.status)
		}
	}
	return all
}

// truthful reports whether each detector takes just the crashed processes for crashed.
func (c *cluster) truthful(all []status) bool {
	down := c.down()
	return all != nil && !slices.ContainsFunc(all, func(s status) bool {
		return s.Suspected != nil && upon.GroupOf(s.Suspected...) != down || s.Leader != nil && down.Has(*s.Leader) ||
			slices.ContainsFunc(s.Dead, func(q upon.ID) bool { return !down.Has(q) })
	})
}

func (c *cluster) ticking(all []status) bool {
	return slices.ContainsFunc(all, func(s status) bool { return s.Timers > 0 })
}

func (c *cluster) idle(all []status) bool {
	for _, s := range all {
		for q, backlog := range s.Backlog {
			if backlog > 0 && c.members[q].up {
				return false
			}
		}
	}
	return !c.ticking(all)
}
