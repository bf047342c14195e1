// Package smrlive runs a replica of a state machine on sockets and a disk, behind calls that block.
//
//	machine := new(kv.Machine)
//	client, err := smrlive.Start(ctx, smrlive.Config{Node: live.Config{Self: id, Hosts: hosts, Dir: dir}}, raft.New, machine)
//	...
//	defer client.Close()
//	result, err := client.Submit(ctx, kv.Swap("owner", "", "ann"))
//	err = client.Read(ctx, func() { owner = machine.Get("owner") })
//
// Any replica takes any call, from any number of goroutines. While there is no majority a call waits, until its context ends.
package smrlive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/live"
)

// Config describes one replica. Self, Hosts and Dir of the Node are enough. Its FairLoss and NoWait are set in any case.
type Config struct {
	Node    live.Config
	Log     smr.Config
	Replica smr.ReplicaConfig
	// Types, if set, calls [upon.Register] for each type that a command or a result holds as an interface.
	Types func(*upon.Process)
}

// Protocol builds a log, as raft.New and multipaxos.New do.
type Protocol = func(*upon.Process, upon.Network, smr.Config) smr.Log

// ErrDiverged is within the error of a replica that has stopped, since a majority of the members had another checksum.
var ErrDiverged = errors.New("this replica's state differs from that of a majority. Mend the machine if it is not deterministic; then empty the directory, and start it again")

// Client is a running replica, with commands C and results R.
type Client[C, R any] struct {
	node    *live.Node[*smr.Replica[C, R]]
	n       int
	process *upon.Process
	queue   queue[C, R]

	mu      sync.Mutex
	status  Status
	changed chan struct{} // is closed when the members change
}

// Status is what a replica has learnt so far, which may be out of date.
type Status struct {
	Epoch   smr.Epoch // has the Number 0, and smr.Nobody, until it knows of a leader
	Members upon.Group
}

// Start starts a replica around a machine in its first state, or brings one back from its directory. It waits for no peer. From then
// on the machine is the replica's: look at it only in [Client.Read]. The replica runs until it is closed, it fails, or the context ends.
func Start[C, R any](ctx context.Context, config Config, protocol Protocol, machine smr.Machine[C, R]) (*Client[C, R], error) {
	const patience = 5 * time.Second
	ctx, stop := context.WithCancelCause(ctx)
	c := &Client[C, R]{n: len(config.Node.Hosts), changed: make(chan struct{})}
	c.queue.wake, c.status.Epoch.Leader, config.Node.FairLoss, config.Node.NoWait = make(chan struct{}, 1), smr.Nobody, true, true
	if founders := config.Log.Founders; founders.Len() > 0 && founders.Len() != c.n { // replicas that disagree on them must not meet
		config.Node.Name = strings.TrimSpace(config.Node.Name + " a log founded by " + founders.String())
	}
	logger := cmp.Or(config.Node.Logger, slog.Default()).With("process", config.Node.Self)
	node, err := live.Start(ctx, config.Node, func(p *upon.Process, net upon.Network) *smr.Replica[C, R] {
		if config.Types != nil {
			config.Types(p)
		}
		log := protocol(p, net, config.Log)
		replica := smr.NewReplica(p, log, machine, config.Replica)
		c.process, c.status.Members = p, cmp.Or(config.Log.Founders, upon.GroupOf(p.All()...))
		log.OnEpoch(func(e smr.Epoch) { live.Emit(p, func() { c.note(func(s *Status) { s.Epoch = e }) }) })
		log.OnMembers(func(g upon.Group) { live.Emit(p, func() { c.note(func(s *Status) { s.Members = g }) }) })
		replica.OnDiverge(func(d smr.Divergence) {
			logger.Error("the replicas have different states", "position", d.Position, "alike", d.Alike.String(), "others", d.Others.String())
			if smr.Quorum(p, d.Others, c.Status().Members) {
				stop(ErrDiverged)
			}
		})
		return replica
	})
	if err != nil {
		stop(nil)
		return nil, err
	}
	c.node = node
	go func() {
		defer stop(nil)
		defer time.AfterFunc(patience, func() {
			if c.Status().Epoch.Number == 0 {
				logger.Warn("no leader is known yet", "hint", "a new system needs every host, and an old one a majority; all need the same hosts, key, protocol and founders")
			}
		}).Stop()
		c.pump()
	}()
	return c, nil
}

// Submit has a command applied, once, and gives its result. If it gives the error of the context or of
// the node, the command may have been applied, or may yet be. It takes a copy of the command, and gives one of the result.
func (c *Client[C, R]) Submit(ctx context.Context, command C) (R, error) {
	return c.SubmitOnce(ctx, command, smr.Ticket{})
}

// SubmitOnce is Submit for a command that may be tried again, here or at another replica, with the same ticket.
func (c *Client[C, R]) SubmitOnce(ctx context.Context, command C, t smr.Ticket) (result R, err error) {
	call := c.newCall()
	if call.command, err = detached(command); err != nil {
		return result, fmt.Errorf("the command cannot be sent or stored: %w", err)
	}
	call.ticket = t
	if result, err = c.await(ctx, call); err != nil {
		return result, err
	}
	if result, err = detached(result); err != nil {
		err = fmt.Errorf("%w, since no wire could carry it. For a failure, use a string or a code, and no error. The cause: %w", smr.ErrResultLost, err)
	}
	return result, err
}

// Read calls look once the machine has every command that was answered, anywhere, before this call. Nothing is
// applied meanwhile, so look must be quick. It must change nothing, call no Client, and keep nothing that the machine may change.
func (c *Client[C, R]) Read(ctx context.Context, look func()) error {
	return c.inStep(ctx, func(r *smr.Replica[C, R], done func(look func())) { r.Read(func() { done(look) }) })
}

// Position gives one for [smr.Ticket.Since].
func (c *Client[C, R]) Position(ctx context.Context) (position int, err error) {
	err = c.inStep(ctx, func(r *smr.Replica[C, R], done func(func())) {
		r.Read(func() { done(func() { position = r.Position() }) })
	})
	return position, err
}

// Audit has the replicas compare their checksums soon. Each logs a difference, and one that differs from a majority stops.
func (c *Client[C, R]) Audit(ctx context.Context) error {
	return c.inStep(ctx, func(r *smr.Replica[C, R], done func(func())) {
		r.Audit()
		done(func() {})
	})
}

// Admit makes a process a member, and waits until it is one. It must be among the hosts, and running. If the context ends first, the request stands.
func (c *Client[C, R]) Admit(ctx context.Context, q upon.ID) error { return c.seat(ctx, q, true) }

// Dismiss is the reverse. The process goes on as a replica with no vote, and can be stopped.
func (c *Client[C, R]) Dismiss(ctx context.Context, q upon.ID) error { return c.seat(ctx, q, false) }

func (c *Client[C, R]) seat(ctx context.Context, q upon.ID, member bool) error {
	if q < 0 || int(q) >= c.n {
		return fmt.Errorf("there is no process %v among %d", q, c.n)
	}
	if err := c.Read(ctx, func() {}); err != nil {
		return err
	} else if !member && c.Status().Members == upon.GroupOf(q) {
		return fmt.Errorf("%v is the last member", q)
	}
	err := c.inStep(ctx, func(r *smr.Replica[C, R], done func(func())) {
		if member {
			r.Admit(q)
		} else {
			r.Dismiss(q)
		}
		done(func() {})
	})
	for err == nil {
		c.mu.Lock()
		members, changed := c.status.Members, c.changed
		c.mu.Unlock()
		if members.Has(q) == member {
			return c.Read(ctx, func() {}) // which only the new members can answer, so they know of the change
		}
		select {
		case <-changed:
		case <-ctx.Done():
			err = ctx.Err()
		case <-c.node.Done():
			err = c.node.Err()
		}
	}
	return err
}

func (c *Client[C, R]) note(change func(*Status)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.status)
	close(c.changed)
	c.changed = make(chan struct{})
}

// Status does not wait.
func (c *Client[C, R]) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// Done is closed once the replica has stopped, and Err then says why.
func (c *Client[C, R]) Done() <-chan struct{} { return c.node.Done() }

// Err is what has stopped the replica, or nil while it runs.
func (c *Client[C, R]) Err() error { return c.node.Err() }

// Close stops the replica, as [live.Node.Close] does. The calls that wait give [live.ErrClosed].
func (c *Client[C, R]) Close() error {
	if err := c.node.Close(); !errors.Is(c.Err(), ErrDiverged) {
		return err
	}
	return c.Err()
}
