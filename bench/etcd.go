package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// etcdNode is what a user of etcd's raft has to write: a transport, a log file, and the loop over Ready. The file is
// only appended to, with one sync for each Ready, and a leader sends while it writes, as etcd's own does.
type etcdNode struct {
	*raft.RawNode
	storage   *raft.MemoryStorage
	file      *os.File
	record    []byte
	mark      uint64 // up to which the log is compacted next
	in        chan raftpb.Message
	out       []chan raftpb.Message
	proposals chan proposal
	waiting   []chan struct{} // in the order of the log, since the leader never changes
	counter   counter
}

type proposal struct {
	command []byte
	done    chan struct{}
}

// etcdService proposes each command by itself or, if it is batched, all that wait as one entry. As in upon, those
// wait for the entry before unless they are many.
func etcdService(batched bool) func([]string) service {
	return func(dirs []string) service {
		ctx, stop := context.WithCancel(context.Background())
		var loops sync.WaitGroup
		nodes := make([]*etcdNode, replicas)
		for i := range nodes {
			nodes[i] = newEtcdNode(i, dirs)
		}
		leader, elected := nodes[0], make(chan struct{})
		sure(leader.Campaign())
		for i, from := range nodes {
			for j, to := range nodes {
				if i != j {
					connect(ctx, from.out[j], to.in)
				}
			}
			loops.Go(func() { from.loop(ctx, batched, elected) })
		}
		<-elected
		waits := sync.Pool{New: func() any { return make(chan struct{}, 1) }}
		return service{
			submit: func(command []byte) {
				done := waits.Get().(chan struct{})
				leader.proposals <- proposal{command, done}
				<-done
				waits.Put(done)
			},
			applied: func(i int) uint64 { return nodes[i].counter.count.Load() },
			stop: func() {
				stop()
				loops.Wait()
			},
		}
	}
}

func newEtcdNode(i int, dirs []string) *etcdNode {
	n := &etcdNode{storage: raft.NewMemoryStorage(), in: make(chan raftpb.Message, 1<<14), proposals: make(chan proposal, 4096)}
	sure(n.storage.ApplySnapshot(raftpb.Snapshot{Metadata: raftpb.SnapshotMetadata{
		Index: 1, Term: 1, ConfState: raftpb.ConfState{Voters: []uint64{1, 2, 3}},
	}}))
	n.RawNode = must(raft.NewRawNode(&raft.Config{
		ID: uint64(i + 1), ElectionTick: 100, HeartbeatTick: 1, Storage: n.storage, MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 512,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	}))
	for range replicas {
		n.out = append(n.out, make(chan raftpb.Message, 1<<14))
	}
	if dirs != nil {
		n.file = must(os.Create(filepath.Join(dirs[i], "log")))
	}
	return n
}

// loop takes in all that waits before each Ready.
func (n *etcdNode) loop(ctx context.Context, batched bool, elected chan<- struct{}) {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for leads := false; ; {
		for n.HasReady() {
			ready := n.Ready()
			if ready.SoftState != nil && ready.RaftState == raft.StateLeader {
				leads = true
				close(elected)
			}
			n.handle(ready, leads)
		}
		const many = 320
		proposals := n.proposals
		if batched && len(n.waiting) > 0 && len(proposals) < many {
			proposals = nil
		}
		select {
		case <-ctx.Done():
			if n.file != nil {
				sure(n.file.Close())
			}
			return
		case <-ticker.C:
			n.Tick()
		case m := <-n.in:
			sure(n.Step(m))
		case p := <-proposals:
			if batched {
				runtime.Gosched()
			}
			n.propose(p, batched)
		}
		for range len(n.in) {
			sure(n.Step(<-n.in))
		}
		if len(n.proposals) > 0 && !batched {
			n.propose(<-n.proposals, batched)
		}
	}
}

func (n *etcdNode) propose(p proposal, batched bool) {
	var batch []byte
	if batched {
		batch = make([]byte, 0, (1+len(n.proposals))*commandSize)
	}
	for left := len(n.proposals); ; left, p = left-1, <-n.proposals {
		if n.waiting = append(n.waiting, p.done); batched {
			batch = append(batch, p.command...)
		} else {
			sure(n.Propose(p.command))
		}
		if left == 0 {
			break
		}
	}
	if batched {
		sure(n.Propose(batch))
	}
}

func (n *etcdNode) handle(ready raft.Ready, leads bool) {
	const kept = 100_000 // commands, which is more than any follower lags
	if leads {
		n.send(ready.Messages)
	}
	for _, e := range ready.CommittedEntries {
		for command := range slices.Chunk(e.Data, commandSize) {
			if n.counter.Apply(command, 0); leads {
				n.waiting[0] <- struct{}{}
				n.waiting = n.waiting[1:]
			}
			if n.counter.count.Load()%kept == 0 {
				if n.mark > 0 {
					sure(n.storage.Compact(n.mark))
				}
				n.mark = e.Index
			}
		}
	}
	if n.record = n.record[:0]; n.file != nil && ready.MustSync {
		for _, e := range ready.Entries {
			n.record = appendFrame(n.record, &e)
		}
		must(n.file.Write(appendFrame(n.record, &ready.HardState)))
		sure(n.file.Sync())
	}
	if sure(n.storage.Append(ready.Entries)); !leads {
		n.send(ready.Messages)
	}
	n.Advance(ready)
}

func (n *etcdNode) send(messages []raftpb.Message) {
	for _, m := range messages {
		select {
		case n.out[m.To-1] <- m:
		default:
			n.ReportUnreachable(m.To)
		}
	}
}

type marshaler interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}

func appendFrame(b []byte, m marshaler) []byte {
	size := m.Size()
	b = slices.Grow(binary.BigEndian.AppendUint32(b, uint32(size)), size)
	must(m.MarshalToSizedBuffer(b[len(b) : len(b)+size]))
	return b[:len(b)+size]
}

// connect carries messages one way, in one write for all that wait. Any error means that the run is over.
func connect(ctx context.Context, messages <-chan raftpb.Message, to chan<- raftpb.Message) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	out := must(net.Dial("tcp", listener.Addr().String()))
	in := must(listener.Accept())
	sure(listener.Close())
	go func() {
		defer func() { sure(out.Close()) }()
		for b, err := []byte(nil), error(nil); err == nil; _, err = out.Write(b) {
			select {
			case <-ctx.Done():
				return
			case m := <-messages:
				for b = appendFrame(b[:0], &m); len(messages) > 0; {
					m = <-messages
					b = appendFrame(b, &m)
				}
			}
		}
	}()
	go func() {
		defer func() { sure(in.Close()) }()
		reader, b := bufio.NewReaderSize(in, 1<<16), make([]byte, 4)
		for {
			if _, err := io.ReadFull(reader, b[:4]); err != nil {
				return
			}
			size, m := int(binary.BigEndian.Uint32(b)), raftpb.Message{}
			b = slices.Grow(b[:0], size)[:size]
			if _, err := io.ReadFull(reader, b); err != nil || m.Unmarshal(b) != nil {
				return
			}
			select {
			case to <- m:
			case <-ctx.Done():
				return
			}
		}
	}()
}
