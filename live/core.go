package live

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/disk"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/link"
)

// core is a node, whatever its top module. A step runs under one lock, on the goroutine that brings its cause: the
// caller of Do, the receiver or the clock. What steps store and send gathers in a batch, which the flusher takes away.
type core struct {
	Config
	port    *port
	disk    *disk.Disk
	decoder wire.Decoder
	born    time.Time

	acquainted, wakeFlusher chan struct{}
	stopped, done           chan struct{}
	alarm                   *time.Timer
	closeErr                error
	// ticks counts the clock's turns at the lock, and effecting is odd while an effect runs.
	ticks, effecting atomic.Uint64

	mu       sync.Mutex
	progress sync.Cond // there is more room, a batch is out, or the node has stopped
	err      error
	host     *upon.Host
	started  bool
	early    []arrival // what came before that
	now      time.Duration
	armed    time.Duration // when the alarm rings
	types    int           // how many the decoder knows
	steps    uint64
	builtIn  []*upon.Module
	baffled  time.Time // when it last logged a message that it could not read

	outbox
	pace
	detectors
}

const (
	// mostTick is how often a node looks after its peers.
	mostTick = 20 * time.Millisecond
	never    = time.Duration(1 << 62)
)

func newCore(config Config) *core {
	c := &core{
		Config: config, born: time.Now(), armed: never, alarm: time.NewTimer(never),
		acquainted: make(chan struct{}, 1), wakeFlusher: make(chan struct{}, 1), stopped: make(chan struct{}), done: make(chan struct{}),
	}
	c.progress.L, c.decoder.Refresh = &c.mu, c.learnTypes
	c.next, c.stored, c.watched = newBatch(len(c.Hosts)), map[string][]byte{}, make([]watched, len(c.Hosts))
	c.host = upon.NewHost(upon.HostConfig{Self: c.Self, N: len(c.Hosts), Runtime: (*world)(c), Strict: true, Past: c.Past, Diskless: c.Dir == ""})
	return c
}

func (c *core) attach(t Transport) {
	c.port = newPort(&c.Config, t)
	c.port.met = func() { nudge(c.acquainted) }
	c.port.banish = func(by upon.ID) { c.banished.Store(int64(by.Rank())) }
}

// run starts the goroutines, and one that frees everything once the node has stopped.
func (c *core) run(ctx context.Context) {
	var others, receiver sync.WaitGroup
	others.Go(c.flush)
	others.Go(c.keepTime)
	receiver.Go(c.receive)
	go c.watchSelf()
	go func() {
		defer context.AfterFunc(ctx, func() { c.stop(fmt.Errorf("%w: %w", ErrClosed, context.Cause(ctx))) })()
		others.Wait()
		err := c.port.close()
		receiver.Wait()
		c.closeErr = errors.Join(err, c.closeDisk())
		close(c.done)
	}()
}

// watchSelf is a goroutine. It says so when a handler or an effect does not return, as when it has called its own node.
func (c *core) watchSelf() {
	const long = 3 * time.Second
	ticker := time.NewTicker(long)
	defer ticker.Stop()
	for ticks, effecting := uint64(0), uint64(0); ; ticks, effecting = c.ticks.Load(), c.effecting.Load() {
		select {
		case <-c.done:
			return
		case <-ticker.C:
		}
		if c.ticks.Load() == ticks || c.effecting.Load() == effecting && effecting%2 == 1 {
			c.Logger.Warn("a handler or an effect has not returned for "+long.String(),
				"hint", "neither may call the node. In a handler, call the module itself; to close the node from an effect, cancel its context")
			return
		}
	}
}

func (c *core) closeDisk() error {
	if c.disk == nil {
		return nil
	}
	return c.disk.Close()
}

func (c *core) stop(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(err)
}

// fail keeps the first error. From here on the methods are for a caller that has the lock, unless they are a goroutine's own.
func (c *core) fail(err error) {
	if c.err != nil || err == nil {
		return
	}
	if c.err = err; c.started && !errors.Is(err, ErrClosed) {
		c.Logger.Error("the node has stopped", "error", err)
	}
	close(c.stopped)
	c.progress.Broadcast()
}

func (c *core) boot(build func(*upon.Process, upon.Network)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.born, c.now = time.Now(), 0
	c.enter()
	err := c.request(func() {
		p, network := c.host.Process(), c.host.Network()
		if !c.FairLoss {
			c.mountOwn(func() { c.reliable = newReliable(c, link.NewWindowed(p, network, mostTick, 1)) })
			network = c.reliable
		}
		build(p, network)
		c.findLinks()
	})
	if c.started = err == nil; c.started {
		c.handle(c.early)
	}
	c.early = nil
	return err
}

// mountOwn notes the modules that this package adds to the stack.
func (c *core) mountOwn(mount func()) {
	before := c.host.Modules()
	mount()
	c.builtIn = append(c.builtIn, slices.DeleteFunc(c.host.Modules(), func(m *upon.Module) bool { return slices.Contains(before, m) })...)
}

// enter reads the clock, and reports whether a step may be taken.
func (c *core) enter() bool {
	before := c.now
	c.now = time.Since(c.born)
	if c.checkAlive(c.now - before); c.err == nil {
		c.heedRestarts()
	}
	return c.err == nil
}

// ended follows each step.
func (c *core) ended(err error) {
	if c.reliable != nil {
		c.reliable.latest = nil
	}
	if c.steps, c.latest = c.steps+1, nil; err == nil && c.Stepped != nil {
		err = c.host.Do(func() {
			c.Stepped(slices.DeleteFunc(c.host.Modules(), func(m *upon.Module) bool { return slices.Contains(c.builtIn, m) }))
		})
	}
	c.fail(err)
}

// leave follows some steps: it sees to their types, their timers and their batch.
func (c *core) leave() {
	c.learnTypes()
	if t, running := c.host.NextTimer(); running && t.Due < c.armed {
		c.armed = t.Due
		c.alarm.Reset(t.Due - c.now)
	}
	if c.next.busy {
		nudge(c.wakeFlusher)
	}
}

func (c *core) learnTypes() {
	if types := c.host.Types(c.types); len(types) > 0 {
		c.types += len(types)
		c.fail(c.decoder.Add(types...))
	}
}

// request runs a step, and waits until all that has been stored is durable.
func (c *core) request(do func()) error {
	if c.err != nil {
		return c.err
	}
	c.ended(c.host.Do(do))
	c.leave()
	if c.err != nil {
		return c.err
	}
	for wanted := c.written; c.durable < wanted; c.progress.Wait() {
		if c.flushed {
			return c.err
		}
	}
	return nil
}

// fire runs the timers that are due, up to a number that lets others have their turn.
func (c *core) fire() {
	for range 1024 {
		if t, running := c.host.NextTimer(); !running || t.Due > c.now || c.err != nil {
			return
		}
		c.ended(c.host.Timeout())
	}
}

// keepTime is a goroutine. It fires the timers, and does the chores.
func (c *core) keepTime() {
	period, since := mostTick, time.Now()
	if c.Delay > 0 {
		period = min(period, c.Delay/8)
	}
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	defer c.alarm.Stop()
	for tick := true; ; {
		if tick {
			c.port.tend(time.Since(since))
		}
		if c.mu.Lock(); c.enter() && c.started {
			if c.armed = never; tick {
				c.watchPeers()
			}
			if c.full() { // the flusher sets the alarm again
				c.armed = 0
			} else {
				c.fire()
			}
			c.leave()
		}
		c.mu.Unlock()
		c.ticks.Add(1)
		select {
		case <-c.stopped:
			return
		case <-ticker.C:
			tick = true
		case <-c.alarm.C:
			tick = false
		}
	}
}

// arrival is a message, or its bytes if they could not be read at the first try.
type arrival struct {
	from    upon.ID
	message any
	encoded []byte
}

// receive is a goroutine. It opens and decodes packets while others take steps.
func (c *core) receive() {
	const longest, mostEarly = 1 << 16, 4096
	buffer := make([]byte, max(longest, c.port.transport.MaxPacket()+1))
	var arrivals []arrival
	for {
		size, err := c.port.transport.Receive(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			c.stop(fmt.Errorf("the transport has closed: %w", err))
			return
		case errors.Is(err, ErrOversized):
			c.port.counts.oversized.Add(1)
			continue
		case err != nil:
			c.port.counts.malformed.Add(1)
			if c.Err() != nil {
				return
			}
			time.Sleep(time.Millisecond) // in case it goes on failing
			continue
		}
		from, messages := c.port.take(buffer[:size])
		if arrivals = c.decode(arrivals[:0], from, messages); len(arrivals) == 0 {
			continue
		}
		c.mu.Lock()
		for c.err == nil && c.full() {
			c.progress.Wait()
		}
		if c.started {
			c.handle(arrivals)
		} else if len(c.early) < mostEarly && len(messages) <= len(buffer) {
			c.early = append(c.early, arrivals...)
		}
		c.mu.Unlock()
		clear(arrivals)
	}
}

func (c *core) decode(arrivals []arrival, from upon.ID, messages []byte) []arrival {
	for len(messages) > 0 {
		size, width := binary.Uvarint(messages)
		if width <= 0 || size == 0 || size > uint64(len(messages)-width) {
			c.port.counts.malformed.Add(1)
			break
		}
		encoded := messages[width : width+int(size)]
		if m, err := c.decoder.Message(encoded); err == nil {
			arrivals = append(arrivals, arrival{from: from, message: m})
		} else { // a step before it may yet subscribe to its type
			arrivals = append(arrivals, arrival{from: from, encoded: bytes.Clone(encoded)})
		}
		messages = messages[width+int(size):]
	}
	return arrivals
}

// handle takes a step for each message, and then for each timer that is due.
func (c *core) handle(arrivals []arrival) {
	c.enter()
	for i := 0; i < len(arrivals) && c.err == nil; i++ {
		a := &arrivals[i]
		if a.from != c.Self && c.port.peers[a.from].verdict.Load() != alive || a.encoded != nil && !c.reread(a) {
			continue
		}
		c.ended(c.host.Receive(a.from, a.message))
	}
	c.fire()
	c.leave()
	c.progress.Broadcast()
}

func (c *core) reread(a *arrival) bool {
	var err error
	c.learnTypes()
	if a.message, err = c.decoder.Message(a.encoded); err != nil {
		if c.port.counts.malformed.Add(1); c.reliable != nil && wire.Mismatched(err) { // a perfect link would repeat it for ever, and deliver nothing after it
			c.fail(&upon.Breach{
				Kind: upon.Uncarriable, Process: c.Self, What: fmt.Sprintf("cannot read a message from %v: %v", a.from, err),
				Remedy: "Check too that all the processes run the same version of the same program.",
			})
		} else if time.Since(c.baffled) > 10*time.Second {
			c.baffled = time.Now()
			c.Logger.Error("a message is dropped", "from", a.from, "error", err)
		}
	}
	return err == nil
}
