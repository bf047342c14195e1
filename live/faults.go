package live

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/upon/upon"
)

// Faults are what a node does to its own packets, to show what a bad network would.
type Faults struct {
	// Loss and Duplication are the chances that a packet which leaves is dropped, and that it is sent twice.
	Loss, Duplication float64
	// Jitter holds each packet back for a random time up to this, which reorders them.
	Jitter time.Duration
	// Cut are the processes on the other side of a partition: nothing goes to them, or comes from them.
	Cut upon.Group
}

// Validate reports faults that make no sense among n processes.
func (f Faults) Validate(n int) error {
	for q := range f.Cut.All() {
		if int(q) >= n {
			return fmt.Errorf("there is no process %v among %d to be cut off from", q, n)
		}
	}
	if f.Loss >= 0 && f.Loss < 1 && f.Duplication >= 0 && f.Duplication <= 1 && f.Jitter >= 0 {
		return nil
	}
	return fmt.Errorf("loss is a chance from 0 to below 1, such as 0.1 for 10%%, duplication one from 0 to 1, and jitter is not below zero. They are %v, %v and %v",
		f.Loss, f.Duplication, f.Jitter)
}

// injector belongs to a port's sending, but for cuts.
type injector struct {
	Faults
	cut     atomic.Pointer[upon.Group]
	delayed map[*time.Timer]bool
	size    int // of the packets in delayed
}

func (in *injector) set(f Faults) {
	in.Faults = f
	in.cut.Store(&f.Cut)
}

func (in *injector) cuts(q upon.ID) bool { return in.cut.Load().Has(q) }

func (in *injector) copies(to upon.ID) int {
	switch {
	case in.Cut.Has(to) || in.Loss > 0 && rand.Float64() < in.Loss:
		return 0
	case in.Duplication > 0 && rand.Float64() < in.Duplication:
		return 2
	default:
		return 1
	}
}

// delay sends a packet later, or loses it if too many wait. The caller is sending.
func (p *port) delay(to upon.ID, packet []byte) {
	const most = 32 << 20
	in := &p.faults
	if in.size > most {
		return
	} else if in.delayed == nil {
		in.delayed = map[*time.Timer]bool{}
	}
	packet, in.size = bytes.Clone(packet), in.size+len(packet)
	var timer *time.Timer
	timer = time.AfterFunc(rand.N(in.Jitter), func() {
		p.sending.Lock()
		defer p.sending.Unlock()
		if in.size -= len(packet); in.delayed[timer] {
			delete(in.delayed, timer)
			p.release(to, packet)
		}
	})
	in.delayed[timer] = true
}

// close loses the packets that are delayed, and closes the transport.
func (p *port) close() error {
	p.sending.Lock()
	defer p.sending.Unlock()
	for timer := range p.faults.delayed {
		timer.Stop()
	}
	clear(p.faults.delayed)
	p.closed = true
	return p.transport.Close()
}

// Inject replaces the faults of the node, from now on.
func (c *core) Inject(f Faults) error {
	if err := f.Validate(c.port.n); err != nil {
		return err
	}
	c.port.sending.Lock()
	defer c.port.sending.Unlock()
	c.port.faults.set(f)
	return nil
}
