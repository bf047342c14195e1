package main

import (
	"io"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolt "go.etcd.io/bbolt"
)

// hashicorpService has the largest batches that it allows, a cache before its store, and bbolt as Consul sets it.
func hashicorpService(dirs []string) service {
	nodes, counters := make([]*raft.Raft, replicas), make([]counter, replicas)
	var transports []*raft.NetworkTransport
	var members raft.Configuration
	var closers []io.Closer
	for i := range replicas {
		t := must(raft.NewTCPTransportWithConfig("127.0.0.1:0", nil, &raft.NetworkTransportConfig{MaxPool: 8, Timeout: 10 * time.Second, Logger: hclog.NewNullLogger()}))
		transports, closers = append(transports, t), append(closers, t)
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(strconv.Itoa(i)), Address: t.LocalAddr()})
	}
	for i, server := range members.Servers {
		c := raft.DefaultConfig()
		c.LocalID, c.Logger, c.MaxAppendEntries, c.BatchApplyCh, c.NoLegacyTelemetry = server.ID, hclog.NewNullLogger(), 1024, true, true
		c.HeartbeatTimeout, c.ElectionTimeout = c.LeaderLeaseTimeout, c.LeaderLeaseTimeout
		memory := raft.NewInmemStore()
		logs, stable := raft.LogStore(memory), raft.StableStore(memory)
		if dirs != nil {
			store := must(raftboltdb.New(raftboltdb.Options{
				Path: filepath.Join(dirs[i], "raft.db"), BoltOptions: &bolt.Options{NoFreelistSync: true, FreelistType: bolt.FreelistMapType},
			}))
			logs, stable, closers = must(raft.NewLogCache(4096, store)), store, append(closers, store)
		}
		snapshots := raft.NewInmemSnapshotStore()
		sure(raft.BootstrapCluster(c, logs, stable, snapshots, transports[i], members))
		nodes[i] = must(raft.NewRaft(c, hashicorpMachine{&counters[i]}, logs, stable, snapshots, transports[i]))
	}
	leader := nodes[0]
	for i := 0; leader.State() != raft.Leader; i++ {
		leader = nodes[i%replicas]
		time.Sleep(time.Millisecond)
	}
	return service{
		submit:  func(command []byte) { sure(leader.Apply(command, 0).Error()) },
		applied: func(i int) uint64 { return counters[i].count.Load() },
		stop: func() {
			for _, node := range nodes {
				sure(node.Shutdown().Error())
			}
			for _, c := range closers {
				sure(c.Close())
			}
		},
	}
}

type hashicorpMachine struct{ counter *counter }

func (m hashicorpMachine) Apply(l *raft.Log) any { return m.counter.Apply(l.Data, 0) }

func (m hashicorpMachine) Snapshot() (raft.FSMSnapshot, error) {
	return hashicorpSnapshot(m.counter.Snapshot()), nil
}

func (m hashicorpMachine) Restore(r io.ReadCloser) error {
	return m.counter.Restore(must(io.ReadAll(r)))
}

type hashicorpSnapshot []byte

func (s hashicorpSnapshot) Release() {}

func (s hashicorpSnapshot) Persist(sink raft.SnapshotSink) error {
	must(sink.Write(s))
	return sink.Close()
}
