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

	looking   sync.Mutex // its caller may not leave meanwhile
	abandoned atomic.Bool
	result    R
	err       error
	woken     chan bool   // with whether it is answered
	open      atomic.Bool // the replica has it
	listed    bool
	// These are made once, since a call is used again.
	finish func(R, error)
	wake   func()
}

// queue has the calls that are yet to reach the replica. One step takes all of them, so that they share its messages and its sync.
type queue[C, R any] struct {
	mu    sync.Mutex
	calls []*call[C, R]
	over  bool
	wake  chan struct{}
	woken atomic.Int32 // callers, since the pump last looked
	spare sync.Pool

	// These belong to the node's steps.
	requests int  // other than commands, that the replica has yet to answer
	stalled  bool // some calls wait for room
	// handed has every call that is open, and some others. It spares each caller a watch on the node, which they would all contend for.
	handed  []*call[C, R]
	sweepAt int
}

// What the replica may have yet to answer, beyond which calls wait outside it. One that is abandoned there is forgotten.
const mostBytes, mostRequests = 32 << 20, 1 << 16

func (c *Client[C, R]) newCall() *call[C, R] {
	if x, ok := c.queue.spare.Get().(*call[C, R]); ok {
		return x
	}
	x := &call[C, R]{woken: make(chan bool, 1)}
	x.wake = func() {
		x.open.Store(false)
		c.queue.woken.Add(1)
		x.woken <- true
	}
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
	var answered bool
	q := &c.queue
	if !q.add(x) {
		return result, c.node.Err()
	}
	if ended := ctx.Done(); ended == nil {
		answered = <-x.woken
	} else {
		select {
		case answered = <-x.woken:
		case <-ended:
			x.looking.Lock()
			x.abandoned.Store(true)
			x.looking.Unlock()
			q.nudge()
			return result, ctx.Err()
		}
	}
	if !answered {
		return result, c.node.Err()
	}
	result, err = x.result, x.err
	x.command, x.ticket, x.request, x.result, x.err = *new(C), smr.Ticket{}, nil, *new(R), nil
	q.spare.Put(x)
	return result, err
}

// add reports whether the node was still running.
func (q *queue[C, R]) add(x *call[C, R]) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.over {
		return false
	}
	if q.calls = append(q.calls, x); len(q.calls) == 1 {
		q.nudge()
	}
	return true
}

// end wakes every caller that is left, once the node has stopped.
func (q *queue[C, R]) end(taken []*call[C, R]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.over = true
	for _, x := range slices.Concat(q.handed, taken, q.calls) {
		select {
		case x.woken <- false:
		default:
		}
	}
}

// pump is a goroutine.
func (c *Client[C, R]) pump() {
	var taken []*call[C, R]
	for q := &c.queue; ; {
		select {
		case <-q.wake:
		case <-c.node.Done():
			q.end(taken)
			return
		}
		if q.woken.Swap(0) > 1 { // those callers come back together
			runtime.Gosched()
		}
		q.mu.Lock()
		taken = append(taken, q.calls...)
		clear(q.calls)
		q.calls = q.calls[:0]
		q.mu.Unlock()
		if taken = slices.DeleteFunc(taken, func(x *call[C, R]) bool { return x.abandoned.Load() }); len(taken) == 0 {
			continue
		}
		_ = c.node.Do(func(r *smr.Replica[C, R]) { taken = slices.Delete(taken, 0, c.hand(r, taken)) }) // with an error, the node is soon done
	}
}

// hand gives the replica as many calls as it has room for.
func (c *Client[C, R]) hand(r *smr.Replica[C, R], calls []*call[C, R]) (count int) {
	q := &c.queue
	for i, x := range calls {
		if q.stalled = r.Backlog() > mostBytes || q.requests > mostRequests; q.stalled {
			return i
		}
		if q.list(x); x.request == nil {
			r.Submit(x.command, x.ticket, x.finish)
			continue
		}
		q.requests++
		x.request(r, func(look func()) {
			q.requests--
			x.look(look)
			x.finish(*new(R), nil)
		})
	}
	return len(calls)
}

func (q *queue[C, R]) list(x *call[C, R]) {
	if x.open.Store(true); x.listed {
		return
	}
	if x.listed, q.handed = true, append(q.handed, x); len(q.handed) > q.sweepAt {
		q.handed = slices.DeleteFunc(q.handed, func(x *call[C, R]) bool {
			x.listed = x.open.Load()
			return !x.listed
		})
		q.sweepAt = 2*len(q.handed) + 1024
	}
}

// look runs a caller's function, unless that caller has left.
func (x *call[C, R]) look(look func()) {
	x.looking.Lock()
	defer x.looking.Unlock()
	if !x.abandoned.Load() {
		look()
	}
}

// detached gives a value that shares nothing with the one given.
func detached[T any](v T) (T, error) {
	if bytes, are := any(&v).(*[]byte); are {
		*bytes = slices.Clone(*bytes)
		return v, nil
	}
	if value.Frozen(v) {
		return v, nil
	}
	copied, flaw := value.Copy(v)
	if flaw != nil {
		return *new(T), fmt.Errorf("%s. %s", flaw.What, flaw.Remedy)
	}
	return copied.(T), nil
}
