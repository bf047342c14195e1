package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/live"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// The size of the largest cluster, and of its longest workload.
const (
	MaxProcesses = 32
	MaxRequests  = 10_000
)

// KeyVariable is the variable of the environment from which a member takes its key.
const KeyVariable = "UPON_KEY"

// Cluster is some real processes on this machine, and what is to befall them.
type Cluster struct {
	Stack      *scenario.Stack
	Properties []spec.Property
	N          int
	Seed       uint64
	// Requests is how many to make, as far as the specification has a workload of that length.
	Requests int
	// Command starts a member, once the flags --id, --hosts, --dir and --record are added to it.
	Command []string
	// Kills are for good, and Restarts are kills after which the process starts again. A pause or a partition lasts for Outage.
	Kills, Restarts, Pauses, Partitions int
	Outage                              time.Duration
	// Quiet is the longest that a packet may be on its way.
	Quiet time.Duration
	// Timeout is how long the run may take to settle, once the faults are over.
	Timeout time.Duration
}

// Outcome is the verdict, and what was done.
type Outcome struct {
	*check.Run
	Requests, Events int
	Killed           []upon.ID
	// Notes say who has stopped by itself, and why.
	Notes []string
	Took  time.Duration
}

// cluster is one while it runs. Only the goroutine of Run touches it.
type cluster struct {
	*Cluster
	ctx     context.Context
	dir     string
	key     string
	script  *scenario.Script
	decoder wire.Decoder
	log     tail
	members []*process
	records []record
	begun   time.Time
	lull    time.Time // when the last quiet stretch began
	polls   int
	outcome Outcome
	doubt   string
	err     error
}

// Run starts the processes, makes the requests of a workload among the faults, and waits until the run has settled.
func (config *Cluster) Run(ctx context.Context) (_ *Outcome, err error) {
	c := &cluster{Cluster: config, ctx: ctx, key: rand.Text(), script: &scenario.Script{Stack: config.Stack, Names: trace.Numbered(config.N)}}
	plan, err := c.plan()
	if err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "upon-cluster-"); err != nil {
		return nil, err
	}
	defer func() {
		for _, p := range c.members {
			p.kill()
		}
		err = errors.Join(err, c.log.close(), os.RemoveAll(c.dir))
	}()
	if err := c.prepare(); err != nil {
		return nil, err
	}
	c.begun = time.Now()
	for id := range upon.ID(c.N) {
		c.members = append(c.members, &process{id: id})
		c.start(c.members[id])
	}
	c.awaitStarts()
	c.perform(plan)
	settled := c.settle()
	if c.err != nil && !errors.Is(c.err, errBreach) {
		return nil, c.err
	}
	o, err := c.merge()
	if err != nil {
		return nil, err
	}
	o.Settled, o.Doubt = settled, c.doubt
	c.outcome.Run, c.outcome.Events, c.outcome.Took = o.Judge(c.Properties), len(o.Trace.Events), time.Since(c.begun)
	return &c.outcome, nil
}

var errBreach = errors.New("a member has broken the contract")

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) prepare() error {
	hosts, err := live.Loopback(c.N)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for i, host := range hosts {
		fmt.Fprintln(&lines, i+1, strings.Replace(host, ":", " ", 1))
	}
	if err := os.WriteFile(c.path("hosts"), []byte(lines.String()), 0o600); err != nil {
		return err
	}
	return c.log.create(c.path("record"))
}

// learnTypes finds out from a simulated run what the indications carry.
func (c *cluster) learnTypes(calls []spec.Call) error {
	types := append(upon.NewHost(upon.HostConfig{}).Types(0), reflect.TypeFor[spec.Reply]())
	var stage scenario.Stage
	if budget, step := scenario.Limits(c.N, len(calls)); stage.Open(c.Stack, sim.Config{N: c.N, Budget: budget, StepLimit: step}) == nil {
		stage.Rehearse(calls)
	}
	for _, e := range stage.Trace().Events {
		var carried spec.Event
		carried.Carry(e.Value)
		if t := reflect.TypeOf(carried.Value); e.Kind == trace.Indicate && t != nil && !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	return c.decoder.Add(types...)
}

// wait lets time pass, or less of it if a condition comes to hold, and takes in what is recorded meanwhile.
func (c *cluster) wait(d time.Duration, until func() bool) bool {
	for end := time.Now().Add(d); c.err == nil; time.Sleep(min(2*time.Millisecond, time.Until(end))) {
		if c.gather(); until != nil && until() {
			return true
		} else if c.ctx.Err() != nil {
			c.err = fmt.Errorf("the cluster was stopped: %w", context.Cause(c.ctx))
		} else if !time.Now().Before(end) {
			break
		}
	}
	return false
}

func (c *cluster) awaitStarts() {
	patience := max(c.Timeout, 10*time.Second)
	if !c.wait(patience, func() bool {
		return !slices.ContainsFunc(c.members, func(p *process) bool { return p.up && !p.started })
	}) {
		c.err = cmp.Or(c.err, fmt.Errorf("the processes have not all started after %v. Give a longer --timeout, or less --loss", patience))
	}
}

// gather reads the new records, and notices who has stopped by itself.
func (c *cluster) gather() {
	var gone []*process
	for _, p := range c.members {
		if p.up && p.hasExited() {
			gone = append(gone, p)
		}
	}
	fresh, err := c.log.read()
	c.err = cmp.Or(c.err, err)
	for _, r := range fresh {
		p := c.members[r.At]
		switch {
		case r.Status != nil:
			p.status = *r.Status
			continue
		case r.End != nil:
			if p.end = r.End; r.End.Breach == nil { // it is no step, and the crash belongs after the last that was
				continue
			}
		}
		for i, e := range r.Events {
			if p.started = true; e.Kind == trace.Request && len(p.unmade) > 0 {
				p.unmade = p.unmade[1:]
			} else if e.Kind == trace.Start && p.blank {
				r.Events[i].Name = trace.Blank
			}
		}
		c.records = append(c.records, r)
	}
	for _, p := range gone {
		c.mourn(p)
	}
}

func (c *cluster) mourn(p *process) {
	switch e := p.end; {
	case e != nil && e.Breach != nil && e.Breach.Kind != upon.NoOracle && e.Breach.Kind != upon.Refused:
		p.up, c.err = false, cmp.Or(c.err, errBreach)
		return
	case e == nil || !e.Banned:
		c.err = cmp.Or(c.err, fmt.Errorf("%v has failed: %s", p.id, text.Clip(strings.TrimSpace(cmp.Or(e, &end{Error: p.complaints.String()}).Error), 2000)))
	case !e.Paused:
		c.doubt = fmt.Sprintf("%v was declared dead while it ran, so the bound on delays did not hold. Give a larger --delay.", p.id)
		fallthrough
	default:
		c.outcome.Notes = append(c.outcome.Notes, fmt.Sprintf("%v has stopped: %s.", p.id, e.Error))
	}
	c.bury(p)
	if down, most := c.down().Len(), c.Stack.Model.Crashes.Of(c.N); down > most || c.Stack.Model.Immune.Has(p.id) {
		c.doubt = fmt.Sprintf("With %v stopped, more has failed than the model allows.", p.id)
	}
}

// bury puts a crash just after the last step of a process, which took none after that however late its end was noticed.
func (c *cluster) bury(p *process) {
	if p.up = false; !p.started {
		return
	}
	crash := record{At: p.id}
	for _, call := range p.unmade {
		if c.Stack.Model.Recovery { // it may have stored what it was asked, and died before it could say so
			crash.Events = append(crash.Events, event{Kind: trace.Request, Peer: call.Peer, Name: c.Stack.Form(call.Verb), Args: call.Args})
		}
	}
	crash.Events, p.unmade = append(crash.Events, event{Kind: trace.Crash}), nil
	last := len(c.records) - 1
	for c.records[last].At != p.id {
		last--
	}
	c.records = slices.Insert(c.records, last+1, crash)
}

func (c *cluster) down() (all upon.Group) {
	for _, p := range c.members {
		if !p.up {
			all.Add(p.id)
		}
	}
	return all
}
