// Package live runs a stack of modules as one real process, on sockets and a disk.
//
//	node, err := live.Start(ctx, live.Config{Self: id, Hosts: hosts},
//		func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
//			rb := broadcast.NewEager(p, broadcast.NewBestEffort(p, net))
//			upon.Deliver(rb, func(from upon.ID, line string) {
//				live.Emit(p, func() { fmt.Println(from, line) })
//			})
//			return rb
//		})
//	...
//	defer node.Close()
//	err = node.Do(func(rb broadcast.Broadcaster) { rb.Broadcast("hello") })
//
// The function that builds the stack is the one that a check takes. Its network is perfect FIFO
// links, and in the place of an oracle it takes [Perfect], [EventuallyPerfect] or [Omega].
//
// Steps run one at a time, as they do in the simulator. What they store is on the disk before
// their messages leave, and many of them share one sync. docs/live.md says more.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/disk"
)

// The errors with which a node stops, besides a [*upon.Breach] and those of its disk.
var (
	// ErrClosed says that it was closed, or that its context has ended.
	ErrClosed = errors.New("the node is closed")
	// ErrDead says that it has been declared dead, or may have been.
	ErrDead = errors.New("this process counts as crashed")
	// ErrPaused is the ErrDead of a process that has stopped by itself, having stood still for too long.
	ErrPaused = fmt.Errorf("%w: it stood still", ErrDead)
	// ErrDamaged is within the error for stable storage that cannot be trusted.
	ErrDamaged = disk.ErrDamaged
)

// ErrSilent is what [Node.Drain] gives if a peer has crashed, left or been cut off. The node runs on.
var ErrSilent = errors.New("a peer is silent, and has messages to acknowledge")

// Node is one running process, whose top module is an M. Any goroutine may call its methods, but no handler may.
type Node[M any] struct {
	*core
	top M
}

// Start opens the transport and the disk, waits until it has met every peer, and builds the stack. A process
// that is recovering waits only for a moment. The node runs until it is closed, it fails, or the context ends.
func Start[M any](ctx context.Context, config Config, build func(*upon.Process, upon.Network) M) (*Node[M], error) {
	c, err := open(config)
	if err != nil {
		return nil, err
	}
	c.run(ctx)
	node := &Node[M]{core: c}
	if err = c.meet(); err == nil {
		err = c.boot(func(p *upon.Process, net upon.Network) { node.top = build(p, net) })
	}
	if err != nil {
		c.stop(err)
		<-c.done
		return nil, err
	}
	return node, nil
}

func open(config Config) (c *core, err error) {
	const usualPatience = 10 * time.Second
	if err := config.validate(); err != nil {
		return nil, err
	}
	config.Logger, config.Patience = cmp.Or(config.Logger, slog.Default()).With("process", config.Self), cmp.Or(config.Patience, usualPatience)
	config.Hosts, config.Key = slices.Clone(config.Hosts), slices.Clone(config.Key)
	if config.Transport == nil {
		config.Transport = UDP
	}
	c = newCore(config)
	if config.Dir != "" {
		owner := fmt.Sprintf("%v of %d", config.Self, len(config.Hosts))
		if config.Name != "" {
			owner += " in " + config.Name
		}
		if c.disk, c.stored, err = disk.Open(config.Dir, owner); err != nil {
			return nil, err
		}
	}
	transport, err := config.Transport(config.Self, config.Hosts)
	if err != nil {
		err = fmt.Errorf("%v cannot take its address, %s: %w", config.Self, config.Hosts[config.Self], err)
	} else if transport.MaxPacket() < MinPacket {
		err = errors.Join(fmt.Errorf("a transport carries at least %d bytes at once, not %d", MinPacket, transport.MaxPacket()), transport.Close())
	}
	if err != nil {
		return nil, errors.Join(err, c.closeDisk())
	}
	c.attach(transport)
	return c, nil
}

// meet waits for the peers, and says now and then who is missing.
func (c *core) meet() error {
	reminder := time.NewTimer(time.Second / 2)
	defer reminder.Stop()
	var enough <-chan time.Time
	if c.disk != nil && c.disk.Used { // some may be gone for good
		enough = time.After(250 * time.Millisecond)
	}
	for !c.NoWait && c.port.strangers().Len() > 0 {
		select {
		case <-enough:
			return nil
		case <-c.acquainted:
		case <-reminder.C:
			c.Logger.Info("waiting for peers", "peers", c.port.strangers().String(), "hint", c.hint())
			reminder.Reset(10 * time.Second)
		case <-c.stopped:
			if errors.Is(c.Err(), ErrClosed) {
				return fmt.Errorf("%w, while it was waiting for %v: %s", c.Err(), c.port.strangers(), c.hint())
			}
			return c.Err()
		}
	}
	return nil
}

func (c *core) hint() string {
	if c.port.counts.forged.Load() > 0 {
		return "packets come that have another key, name, delay or number of hosts"
	}
	return "start them with the same hosts and transport, and let the port through any firewall"
}

// Do makes a request of the top module, as one step, and returns once what that stored is on the disk. It first
// waits while the node is behind: while much is yet to be written, sent or acknowledged.
func (n *Node[M]) Do(request func(M)) error {
	if err := n.admit(); err != nil {
		return err
	}
	defer n.mu.Unlock()
	return n.request(func() { request(n.top) })
}

// Drain waits until every peer that is not declared dead has acknowledged all that was sent to it so far, and
// whatever is sent meanwhile. On the bare network it waits only until that has left. It gives [ErrSilent] once
// the only peers left to wait for have been silent for [Config.Patience].
func (c *core) Drain(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.progress.Broadcast()
	})()
	c.mu.Lock()
	defer c.mu.Unlock()
	hopeful := func(q upon.ID) bool { return c.owes(q) && c.now-c.watched[q].owing <= c.Patience }
	for c.err == nil && ctx.Err() == nil && (c.next.busy || c.flushing || c.anyAlive(hopeful)) {
		c.progress.Wait()
	}
	var silent upon.Group
	for q := range upon.ID(len(c.Hosts)) {
		if c.owes(q) && c.port.peers[q].verdict.Load() == alive {
			silent.Add(q)
		}
	}
	if c.err == nil && ctx.Err() == nil && silent.Len() > 0 {
		return fmt.Errorf("%w: %v, for %v", ErrSilent, silent, c.Patience)
	}
	return cmp.Or(c.err, ctx.Err())
}

// Close stops the node, and frees its goroutines, its sockets and its directory. What its steps have stored and sent
// so far is written and leaves, once; to its peers it has then crashed. It gives what had stopped the node before, if anything had.
func (c *core) Close() error {
	c.stop(ErrClosed)
	<-c.done
	if err := c.Err(); !errors.Is(err, ErrClosed) {
		return errors.Join(err, c.closeErr)
	}
	return c.closeErr
}

// Done is closed once the node has stopped, and has freed all that it had.
func (c *core) Done() <-chan struct{} { return c.done }

// Err is what has stopped the node, or nil while it runs.
func (c *core) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Stats is what a node has done, and what it has yet to.
type Stats struct {
	Steps, Syncs uint64
	// PacketsSent counts those that were handed to the transport, and PacketsReceived those that had something for the stack.
	PacketsSent, PacketsReceived uint64
	// These count what was dropped. A duplicate counts as replayed, and so may a packet for an earlier life.
	Forged, Replayed, Oversized, Malformed uint64
	// Backlog is how many messages each process has yet to acknowledge.
	Backlog []int
	// Timers is how many are running in the stack, less those of this package's own links and detectors.
	Timers int
	// Dead are the peers that this node has declared so.
	Dead upon.Group
}

// Stats reads them.
func (c *core) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := &c.port.counts
	s := Stats{
		Steps: c.steps, Syncs: c.syncs, PacketsSent: n.sent.Load(), PacketsReceived: n.received.Load(), Dead: c.port.dead(),
		Forged: n.forged.Load(), Replayed: n.replayed.Load(), Oversized: n.oversized.Load(), Malformed: n.malformed.Load(),
	}
	for q := range upon.ID(len(c.Hosts)) {
		s.Backlog = append(s.Backlog, c.backlog(q))
	}
	for t := range c.host.Timers() {
		if !slices.Contains(c.builtIn, t.Module) {
			s.Timers++
		}
	}
	return s
}
