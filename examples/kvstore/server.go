package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/multipaxos"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/consensus/smr/smrlive"
	"github.com/upon/upon/live"
)

type settings struct {
	hosts         []string
	protocol, dir string
	checkpoint    int
}

// serve runs one replica. It has no key, so package live refuses any host but loopback: anybody who can reach it may write.
func serve(ctx context.Context, id upon.ID, s settings) error {
	protocol := map[string]smrlive.Protocol{"raft": raft.New, "multi-paxos": multipaxos.New}[s.protocol]
	if protocol == nil {
		return fmt.Errorf("the protocol is raft or multi-paxos, not %q", s.protocol)
	}
	machine := new(kv.Machine)
	replica, err := smrlive.Start(ctx, smrlive.Config{
		Node:    live.Config{Self: id, Hosts: s.hosts, Dir: cmp.Or(s.dir, fmt.Sprint("kvstore-", id.Rank())), Name: "kvstore on " + s.protocol},
		Log:     smr.Config{Trail: s.checkpoint / 2},
		Replica: smr.ReplicaConfig{Checkpoint: s.checkpoint},
	}, protocol, machine)
	if err != nil {
		return err
	}
	server := rpc.NewServer()
	listener, err := net.Listen("tcp", s.hosts[id])
	if err = cmp.Or(err, server.Register(&Store{replica, machine})); err != nil {
		return errors.Join(err, replica.Close())
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go server.ServeConn(conn)
		}
	}()
	<-replica.Done()
	return errors.Join(replica.Close(), listener.Close())
}

// Store is what a replica offers its clients.
type Store struct {
	replica *smrlive.Client[kv.Txn, kv.Result]
	machine *kv.Machine
}

// The arguments and replies.
type (
	// Command is a transaction with the ticket that lets it be tried again.
	Command struct {
		Txn    kv.Txn
		Ticket smr.Ticket
	}
	// Seat asks that a replica be a member, or not.
	Seat struct {
		ID     upon.ID
		Member bool
	}
	// Status is that of a replica which is up to date.
	Status struct {
		smrlive.Status
		Position int
	}
)

// oneTry is how long a client waits for one replica.
const oneTry = time.Second

// errElsewhere tells a client to try another replica.
var errElsewhere = errors.New("this replica has stopped, or has no majority")

func (s *Store) briefly(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), oneTry)
	defer cancel()
	err := call(ctx)
	if err != nil && (ctx.Err() != nil || s.replica.Err() != nil) {
		return errElsewhere
	}
	return err
}

// Submit applies a command, unless that has been done.
func (s *Store) Submit(c Command, result *kv.Result) error {
	return s.briefly(func(ctx context.Context) (err error) {
		*result, err = s.replica.SubmitOnce(ctx, c.Txn, c.Ticket)
		return err
	})
}

// Get reads a key.
func (s *Store) Get(key string, v *string) error {
	return s.briefly(func(ctx context.Context) error { return s.replica.Read(ctx, func() { *v = s.machine.Get(key) }) })
}

// Status says who leads.
func (s *Store) Status(_ bool, status *Status) error {
	return s.briefly(func(ctx context.Context) (err error) {
		status.Position, err = s.replica.Position(ctx)
		status.Status = s.replica.Status()
		return err
	})
}

// Seat changes the members.
func (s *Store) Seat(seat Seat, _ *bool) error {
	return s.briefly(func(ctx context.Context) error {
		if seat.Member {
			return s.replica.Admit(ctx, seat.ID)
		}
		return s.replica.Dismiss(ctx, seat.ID)
	})
}
