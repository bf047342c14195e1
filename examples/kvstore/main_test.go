package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/live"
)

var kills = flag.Int("kills", 2, "how often the leader is killed, under each protocol")

// TestMain lets the test binary be a replica.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		main()
		return
	}
	m.Run()
}

// system is three real processes.
type system struct {
	t             *testing.T
	protocol, dir string
	hosts         []string
	running       [3]*exec.Cmd
}

func eachProtocol(t *testing.T, test func(*testing.T, *system)) {
	for _, protocol := range []string{"raft", "multi-paxos"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			hosts, err := live.Loopback(3)
			require.NoError(t, err)
			s, lines := &system{t: t, protocol: protocol, dir: t.TempDir(), hosts: hosts}, ""
			for i, host := range hosts {
				lines += fmt.Sprintln(i+1, strings.Replace(host, ":", " ", 1))
			}
			require.NoError(t, os.WriteFile(s.path("hosts"), []byte(lines), 0o600))
			for i := range hosts {
				s.start(i)
				defer s.kill(i)
			}
			test(t, s)
		})
	}
}

func (s *system) path(name any) string { return filepath.Join(s.dir, fmt.Sprint(name)) }

func (s *system) start(i int) {
	s.running[i] = exec.Command(os.Args[0], "serve", strconv.Itoa(i+1), "--hosts", s.path("hosts"), "--dir", s.path(i), "--protocol", s.protocol, "--checkpoint", "100000")
	s.running[i].Stderr = s.t.Output()
	require.NoError(s.t, s.running[i].Start())
}

func (s *system) kill(i int) {
	_ = s.running[i].Process.Kill() // the next line says if it had ended before
	assert.ErrorContains(s.t, s.running[i].Wait(), map[bool]string{true: "exit status 1", false: "killed"}[os.PathSeparator == '\\'])
}

func (s *system) says(line string) string {
	var out strings.Builder
	if err := run(s.t.Context(), append(strings.Fields(line), "--hosts", s.path("hosts"), "--timeout", "1m"), &out); out.Len() == 0 && err != nil {
		return err.Error()
	}
	return strings.TrimSpace(out.String())
}

func TestTheCommandsOfTheComment(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *system) {
		assert.Equal(t, `done; "owner" had ""`, s.says("put owner ann"))
		assert.Equal(t, `a test has failed; "owner" had "ann"`, s.says("cas owner cy bob"))
		assert.Equal(t, `done; "owner" had "ann"`, s.says("cas owner ann bob"))
		assert.Equal(t, `done; "owner" had "bob"; "last" had ""`, s.says("txn --if owner=bob --then owner= --then last=bob --else failed=yes"))
		assert.Empty(t, s.says("dismiss 3"))
		assert.Contains(t, s.says("status"), "members {P1, P2}")

		s.kill(2)
		require.NoError(t, os.RemoveAll(s.path(2)))
		s.start(2)
		assert.Empty(t, s.says("admit 3"))
		s.kill(0)
		defer s.start(0)
		assert.Equal(t, `"bob"`, s.says("get last"), "the replica that lost its disk votes again")
		assert.Contains(t, s.says("admit 4"), "the replicas are 1 to 3")
		assert.Contains(t, s.says("put owner"), "usage")
	})
}

// Each writer counts up in a key of its own by compare-and-swap. So a write that was acknowledged and then
// lost fails the next one, and a write that was applied twice fails itself.
func TestKillingTheLeaderLosesNoAcknowledgedWrite(t *testing.T) {
	const writers = 16
	eachProtocol(t, func(t *testing.T, s *system) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute+time.Duration(*kills)*10*time.Second)
		defer cancel()
		var over atomic.Bool
		var acknowledged atomic.Int64
		var all sync.WaitGroup
		var last [writers]string
		for w := range writers {
			all.Go(func() {
				c := newClient(s.hosts)
				defer c.hangUp()
				c.at = w % 3
				for count := 1; !over.Load(); count++ {
					r, err := c.submit(ctx, kv.Swap(strconv.Itoa(w), last[w], strconv.Itoa(count)))
					if !assert.NoError(t, err) || !assert.True(t, r.OK, "writer %d had written %q, and found %q", w, last[w], r.Before) {
						cancel()
						return
					}
					last[w] = strconv.Itoa(count)
					acknowledged.Add(1)
				}
			})
		}
		c, began := newClient(s.hosts), time.Now()
		defer c.hangUp()
		for kill := 0; kill < *kills && ctx.Err() == nil; kill++ {
			for goal := acknowledged.Load() + 200; acknowledged.Load() < goal && ctx.Err() == nil; {
				time.Sleep(time.Millisecond)
			}
			if status, err := c.status(ctx); assert.NoError(t, err) {
				s.kill(int(status.Epoch.Leader))
				time.Sleep(time.Duration(kill%2) * 600 * time.Millisecond) // it is back before the election, or after
				s.start(int(status.Epoch.Leader))
			}
		}
		over.Store(true)
		all.Wait()
		for i := range 3 { // and then only the disks remember
			s.kill(i)
		}
		for i := range 3 {
			s.start(i)
		}
		for w, written := range last {
			v, err := c.get(ctx, strconv.Itoa(w))
			require.NoError(t, err)
			assert.Equal(t, written, v)
		}
		t.Logf("%d kills and %d acknowledged writes in %v", *kills, acknowledged.Load(), time.Since(began).Round(time.Second))
	})
}
