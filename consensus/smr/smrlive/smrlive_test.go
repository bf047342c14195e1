package smrlive_test

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/multipaxos"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/consensus/smr/smrlive"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/live"
)

var commands = flag.Int("commands", 0, "for the test of bounds, which then has the default checkpoints; it takes 3 million to fill those")

var protocols = map[string]smrlive.Protocol{"raft": raft.New, "multi-paxos": multipaxos.New}

// system is three replicas in this process, with sockets and disks.
type system[C, R any, M smr.Machine[C, R]] struct {
	t        *testing.T
	protocol smrlive.Protocol
	config   smrlive.Config
	fresh    func() M
	dir      string
	clients  [3]*smrlive.Client[C, R]
	machines [3]M
}

func start[C, R any, M smr.Machine[C, R]](t *testing.T, protocol smrlive.Protocol, config smrlive.Config, dir string, fresh func() M) *system[C, R, M] {
	hosts, err := live.Loopback(3)
	require.NoError(t, err)
	config.Node.Hosts, config.Node.Logger = hosts, slog.New(slog.DiscardHandler)
	s := &system[C, R, M]{t: t, protocol: protocol, config: config, fresh: fresh, dir: dir}
	for i := range 3 {
		s.start(i)
	}
	return s
}

func (s *system[C, R, M]) start(i int) {
	config := s.config
	config.Node.Self, config.Node.Dir = upon.ID(i), filepath.Join(s.dir, strconv.Itoa(i+1))
	s.machines[i] = s.fresh()
	c, err := smrlive.Start(s.t.Context(), config, s.protocol, s.machines[i])
	require.NoError(s.t, err)
	s.clients[i] = c
	s.t.Cleanup(func() { <-c.Done() })
}

type store = system[kv.Txn, kv.Result, *kv.Machine]

func newMachine() *kv.Machine { return new(kv.Machine) }

func eachStore(t *testing.T, config smrlive.Config, test func(ctx context.Context, t *testing.T, s *store)) {
	for name, protocol := range protocols {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(patient(t), t, start[kv.Txn, kv.Result](t, protocol, config, t.TempDir(), newMachine))
		})
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func get(ctx context.Context, s *store, at int, key string) (v string) {
	require.NoError(s.t, s.clients[at].Read(ctx, func() { v = s.machines[at].Get(key) }))
	return v
}

func put(ctx context.Context, s *store, at int, key, v string) kv.Result {
	r, err := s.clients[at].Submit(ctx, kv.Put(key, v))
	require.NoError(s.t, err)
	return r
}

func TestAnyReplicaSeesWhatAnotherHasAnswered(t *testing.T) {
	lossy := smrlive.Config{Node: live.Config{Faults: live.Faults{Loss: 0.1, Duplication: 0.1}}, Log: smr.Config{Timeout: 60 * time.Millisecond}}
	eachStore(t, lossy, func(ctx context.Context, t *testing.T, s *store) {
		for i := range 30 {
			put(ctx, s, i%3, "k", strconv.Itoa(i))
			assert.Equal(t, strconv.Itoa(i), get(ctx, s, (i+1)%3, "k"))
		}
	})
}

func TestACallEndsWithItsContextOrItsReplica(t *testing.T) {
	eachStore(t, smrlive.Config{}, func(ctx context.Context, t *testing.T, s *store) {
		for i := range 3 {
			put(ctx, s, i, "k", "v")
		}
		require.NoError(t, errors.Join(s.clients[1].Close(), s.clients[2].Close()))
		short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, s.clients[0].Read(short, func() { t.Error("a read has run after its caller had left") }), context.DeadlineExceeded)
		s.start(1)
		assert.Equal(t, "v", get(ctx, s, 0, "k"))

		require.NoError(t, s.clients[1].Close())
		var waiting sync.WaitGroup
		for range 100 { // more than the replica takes in
			waiting.Go(func() {
				_, err := s.clients[0].Submit(context.Background(), kv.Put("k", strings.Repeat("v", 500_000)))
				assert.ErrorIs(t, err, live.ErrClosed)
			})
		}
		time.Sleep(50 * time.Millisecond)
		require.NoError(t, s.clients[0].Close())
		waiting.Wait()
	})
}

func TestWhatIsRefusedLeavesTheReplicaRunning(t *testing.T) {
	eachStore(t, smrlive.Config{}, func(ctx context.Context, t *testing.T, s *store) {
		c := s.clients[1]
		_, err := c.Submit(ctx, kv.Put("k", strings.Repeat("v", smr.MaxCommand)))
		assert.ErrorIs(t, err, smr.ErrTooLarge)
		for _, ticket := range []smr.Ticket{{Client: "ann"}, {Number: 1}, {Client: "ann", Number: 1, Since: 1000}} {
			_, err = c.SubmitOnce(ctx, kv.Put("k", "v"), ticket)
			assert.ErrorIs(t, err, smr.ErrTicket)
		}
		assert.ErrorContains(t, c.Admit(ctx, 3), "there is no process P4")
		require.NoError(t, errors.Join(c.Dismiss(ctx, 0), c.Dismiss(ctx, 2)))
		assert.ErrorContains(t, c.Dismiss(ctx, 1), "the last member")
		require.NoError(t, errors.Join(s.clients[0].Close(), s.clients[2].Close()))
		assert.Equal(t, []string{""}, put(ctx, s, 1, "k", "v").Before)
	})
}

func TestAStateBeyondAnyMessageReachesAReplicaThatLostItsDiskAtLength(t *testing.T) {
	seeded.AtLength(t)
	large := strings.Repeat("v", 400_000)
	eachStore(t, smrlive.Config{Log: smr.Config{Trail: -1}, Replica: smr.ReplicaConfig{Checkpoint: 20_000_000}}, func(ctx context.Context, t *testing.T, s *store) {
		get(ctx, s, 2, "")
		require.NoError(t, s.clients[2].Close())
		require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "3")))
		for i := range 51 {
			put(ctx, s, 0, strconv.Itoa(i), large)
		}
		s.start(2)
		assert.Len(t, get(ctx, s, 2, "0"), len(large))
		require.NoError(t, s.clients[0].Close())
		assert.Len(t, put(ctx, s, 2, "50", "").Before[0], len(large))
	})
}

// tally counts bytes. One that is skewed counts one too many.
type tally struct {
	sum    uint64
	skewed bool
}

func (m *tally) Apply(command []byte, _ int) uint64 {
	if m.sum += uint64(command[0]); m.skewed {
		m.sum++
	}
	return m.sum
}

func (m *tally) Snapshot() []byte { return binary.BigEndian.AppendUint64(nil, m.sum) }
func (m *tally) Checksum() uint64 { return m.sum }

func (m *tally) Restore(b []byte) error {
	m.sum = binary.BigEndian.Uint64(b)
	return nil
}

func TestAReplicaThatDiffersFromAMajorityStops(t *testing.T) {
	ctx, made := patient(t), 0
	s := start[[]byte, uint64](t, raft.New, smrlive.Config{Replica: smr.ReplicaConfig{Checkpoint: 1}}, t.TempDir(), func() *tally {
		made++
		return &tally{skewed: made == 2}
	})
	_, err := s.clients[0].Submit(ctx, []byte{1})
	require.NoError(t, err)
	select {
	case <-s.clients[1].Done():
	case <-ctx.Done():
	}
	assert.ErrorIs(t, s.clients[1].Close(), smrlive.ErrDiverged)
	sum, err := s.clients[2].Submit(ctx, []byte{1})
	require.NoError(t, err)
	assert.EqualValues(t, 2, sum)
}

func TestACallerMayUseItsCommandAgain(t *testing.T) {
	ctx, s := patient(t), start[[]byte, uint64](t, raft.New, smrlive.Config{}, t.TempDir(), func() *tally { return new(tally) })
	require.NoError(t, errors.Join(s.clients[2].Read(ctx, func() {}), s.clients[2].Close()))
	command := []byte{7}
	_, err := s.clients[0].Submit(ctx, command)
	require.NoError(t, err)
	command[0] = 9
	s.start(2)
	require.NoError(t, s.clients[2].Read(ctx, func() { assert.EqualValues(t, 7, s.machines[2].sum) }))
}

func TestADirectoryServesOnlyItsOwnProtocolAndFounders(t *testing.T) {
	ctx, s := patient(t), start[kv.Txn, kv.Result](t, raft.New, smrlive.Config{}, t.TempDir(), newMachine)
	put(ctx, s, 0, "k", "v")
	require.NoError(t, s.clients[0].Close())
	config := s.config
	config.Node.Dir = filepath.Join(s.dir, "1")
	_, err := smrlive.Start(ctx, config, multipaxos.New, newMachine())
	assert.ErrorContains(t, err, "a log on Raft")
	config.Log.Founders = upon.GroupOf(0)
	_, err = smrlive.Start(ctx, config, raft.New, newMachine())
	assert.ErrorContains(t, err, "founded by {P1}")
	s.start(0)
	assert.Equal(t, "v", get(ctx, s, 0, "k"))
}

// echo gives each command back, but for a string, of which it makes an error.
type echo struct{}

func (echo) Snapshot() []byte     { return nil }
func (echo) Restore([]byte) error { return nil }
func (echo) Checksum() uint64     { return 0 }

func (echo) Apply(command any, _ int) any {
	if text, is := command.(string); is {
		return errors.New(text)
	}
	return command
}

func TestAnUnfitCommandOrResultHarmsNoOther(t *testing.T) {
	type known struct{ N int }
	type unknown known
	config := smrlive.Config{Replica: smr.ReplicaConfig{Checkpoint: 1}, Types: upon.Register[known]}
	ctx, s := patient(t), start[any, any](t, raft.New, config, t.TempDir(), func() echo { return echo{} })
	_, err := s.clients[1].Submit(ctx, unknown{1})
	assert.ErrorContains(t, err, "upon.Register[smrlive_test.unknown]")
	_, err = s.clients[1].SubmitOnce(ctx, "no funds", smr.Ticket{Client: "ann", Number: 1})
	assert.ErrorIs(t, err, smr.ErrResultLost)
	require.NoError(t, s.clients[1].Close())
	s.start(1)
	result, err := s.clients[1].Submit(ctx, known{2})
	require.NoError(t, err)
	assert.Equal(t, known{2}, result)
}

func TestMemoryAndDiskStayBounded(t *testing.T) {
	const callers, samples = 512, 20
	total, config := *commands, smrlive.Config{Node: live.Config{Transport: live.TCP}}
	if total == 0 {
		total, config.Log.Trail, config.Replica.Checkpoint = 150_000, 200_000, 400_000
	}
	for name, protocol := range protocols {
		t.Run(name, func(t *testing.T) {
			s := start[[]byte, uint64](t, protocol, config, t.TempDir(), func() *tally { return new(tally) })
			var heap, disk [2]int64 // the most, in each half of the run
			var submitted atomic.Int64
			for sample := range samples {
				var all sync.WaitGroup
				for c := range callers {
					all.Go(func() {
						for command := append([]byte{1}, make([]byte, 127)...); submitted.Add(1) <= int64(total/samples); {
							if _, err := s.clients[c%3].Submit(t.Context(), command); !assert.NoError(t, err) {
								return
							}
						}
					})
				}
				all.Wait()
				submitted.Store(0)
				if half, used := 2*sample/samples, heapInUse(); sample > 2 { // by then other tests' garbage is gone
					heap[half], disk[half] = max(heap[half], used), max(disk[half], sizeOf(t, s.dir))
				}
			}
			t.Logf("%d commands; at most, in each half, for three replicas: %d and %d MB of heap, %d and %d MB of disk", total, heap[0]>>20, heap[1]>>20, disk[0]>>20, disk[1]>>20)
			assert.Less(t, heap[1], heap[0]*3/2+4<<20)
			assert.Less(t, disk[1], disk[0]*3/2+12<<20)
			require.NoError(t, s.clients[2].Read(t.Context(), func() { assert.EqualValues(t, total/samples*samples, s.machines[2].sum) }))
		})
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func sizeOf(t *testing.T, dir string) (size int64) {
	files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	for _, file := range files {
		info, err := os.Stat(file)
		require.NoError(t, err)
		size += info.Size()
	}
	return size
}
