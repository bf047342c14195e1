package smrlive

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/live"
)

// call is a command, or any other request, for which a goroutine waits.
type call[C, R any] struct {
	command C
	ticket  smr.Ticket
	request func(r *smr.Replica[C, R], done func(look func()))

	state  atomic.Int32
	result R
	err    error
	woken  chan struct{}
	// These are made once, since a call is used again.
	finish func(R, error)
	wake   func()
}

// The states of a call.
const (
	waiting = iota
	looking // its caller may not leave
	abandoned
)

// queue has the calls that are yet to reach the replica. One step takes all of them, so that they share its messages and its sync.
type queue[C, R any] struct {
	mu    sync.Mutex
	calls []*call[C, R]
	wake  chan struct{}
	spare sync.Pool

	// These belong to the node's steps.
	requests int  // other than commands, that the replica has yet to answer
	stalled  bool // some calls wait for room
}

// What the replica may have yet to answer, beyond which calls wait outside it. One that is abandoned there is forgotten.
const mostBytes, mostRequests = 32 << 20, 1 << 16

func (c *Client[C, R]) newCall() *call[C, R] {
	if x, ok := c.queue.spare.Get().(*call[C, R]); ok {
		return x
	}
	x := &call[C, R]{woken: make(chan struct{}, 1)}
	x.wake = func() { x.woken <- struct{}{} }
	x.finish = func(result R, err error) {
		x.result, x.err = result, err
		if live.Emit(c.process, x.wake); c.queue.stalled {
			c.queue.stalled = false
			c.queue.nudge()
		}
	}
	return x
}

func (q *queue[C, R]) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (c *Client[C, R]) inStep(ctx context.Context, request func(*smr.Replica[C, R], func(look func()))) error {
	x := c.newCall()
	x.request = request
	_, err := c.await(ctx, x)
	return err
}

func (c *Client[C, R]) await(ctx context.Context, x *call[C, R]) (result R, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	q := &c.queue
	select {
	case <-c.node.Done():
		return result, c.node.Err()
	default:
	}
	q.mu.Lock()
	q.calls = append(q.calls, x)
	first := len(q.calls) == 1
	if q.mu.Unlock(); first {
		q.nudge()
	}
	select {
	case <-x.woken:
		result, err = x.result, x.err
		x.command, x.ticket, x.request, x.result, x.err = *new(C), smr.Ticket{}, nil, *new(R), nil
		x.state.Store(waiting)
		q.spare.Put(x)
		return result, err
	case <-c.node.Done():
		return result, c.node.Err()
	case <-ctx.Done():
	}
	for !x.state.CompareAndSwap(waiting, abandoned) {
		runtime.Gosched()
	}
	q.nudge()
	return result, ctx.Err()
}

// pump is a goroutine.
func (c *Client[C, R]) pump() {
	var taken []*call[C, R]
	for q := &c.queue; ; {
		select {
		case <-q.wake:
		case <-c.node.Done():
			return
		}
		runtime.Gosched() // callers that one answer has woken come back together
		q.mu.Lock()
		taken = append(taken, q.calls...)
		clear(q.calls)
		q.calls = q.calls[:0]
		q.mu.Unlock()
		if taken = slices.DeleteFunc(taken, func(x *call[C, R]) bool { return x.state.Load() == abandoned }); len(taken) == 0 {
			continue
		}
		if c.node.Do(func(r *smr.Replica[C, R]) { taken = slices.Delete(taken, 0, c.hand(r, taken)) }) != nil {
			return
		}
	}
}

// hand gives the replica as many calls as it has room for.
func (c *Client[C, R]) hand(r *smr.Replica[C, R], calls []*call[C, R]) (count int) {
	q := &c.queue
	for i, x := range calls {
		switch {
		case r.Backlog() > mostBytes || q.requests > mostRequests:
			q.stalled = true
			return i
		case x.request == nil:
			r.Submit(x.command, x.ticket, x.finish)
		default:
			q.requests++
			x.request(r, func(look func()) {
				q.requests--
				x.look(look)
				x.finish(*new(R), nil)
			})
		}
	}
	return len(calls)
}

// look runs a caller's function, unless that caller has left.
func (x *call[C, R]) look(look func()) {
	if x.state.CompareAndSwap(waiting, looking) {
		defer x.state.Store(waiting)
		look()
	}
}

// detached gives a value that shares nothing with the one given.
func detached[T any](v T, what string) (T, error) {
	if bytes, are := any(&v).(*[]byte); are {
		*bytes = slices.Clone(*bytes)
		return v, nil
	}
	if value.Frozen(v) {
		return v, nil
	}
	copied, flaw := value.Copy(v)
	if flaw != nil {
		return *new(T), fmt.Errorf("the %s cannot be sent or stored: %s. %s", what, flaw.What, flaw.Remedy)
	}
	return copied.(T), nil
}
