package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
)

// client makes one request at a time, and goes from replica to replica until one answers.
type client struct {
	hosts  []string
	at     int
	conn   *rpc.Client
	ticket smr.Ticket
}

func newClient(hosts []string) *client {
	return &client{hosts: hosts, ticket: smr.Ticket{Client: rand.Text()}}
}

// submit has the same ticket in every try, so the command is applied once, even if a replica dies before it can answer.
func (c *client) submit(ctx context.Context, t kv.Txn) (kv.Result, error) {
	if c.ticket.Number == 0 {
		status, err := c.status(ctx)
		if err != nil {
			return kv.Result{}, err
		}
		c.ticket.Since = status.Position
	}
	c.ticket.Number++
	result, err := call[kv.Result](ctx, c, "Submit", Command{t, c.ticket})
	if ctx.Err() != nil && err != nil {
		err = fmt.Errorf("%w. The command may yet be applied", err)
	}
	return result, err
}

func (c *client) get(ctx context.Context, key string) (string, error) {
	return call[string](ctx, c, "Get", key)
}

func (c *client) status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, "Status", true)
}

func (c *client) seat(ctx context.Context, id upon.ID, member bool) error {
	_, err := call[bool](ctx, c, "Seat", Seat{id, member})
	return err
}

func call[R any](ctx context.Context, c *client, method string, argument any) (R, error) {
	const pause = 10 * time.Millisecond
	for {
		var reply R
		err := c.try(ctx, method, argument, &reply)
		if refusal, refused := errors.AsType[rpc.ServerError](err); err == nil || refused && string(refusal) != errElsewhere.Error() {
			return reply, err
		}
		c.hangUp()
		c.at = (c.at + 1) % len(c.hosts)
		select {
		case <-ctx.Done():
			return *new(R), fmt.Errorf("no replica has answered in time, so a majority may be missing. The last try gave: %w", err)
		case <-time.After(pause):
		}
	}
}

func (c *client) try(ctx context.Context, method string, argument, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*oneTry)
	defer cancel()
	if c.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.hosts[c.at])
		if err != nil {
			return err
		}
		c.conn = rpc.NewClient(conn)
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // which ends the call
	return conn.Call("Store."+method, argument, reply)
}

func (c *client) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close() // it may have broken already
		c.conn = nil
	}
}
