package live_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/memnet"
	"github.com/upon/upon/live"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// system is some nodes, with what each has delivered and what all have logged.
type system[M any] struct {
	t      *testing.T
	wire   memnet.Net
	config live.Config
	dirs   string // if the nodes have storage
	build  func(*upon.Process, upon.Network) M
	nodes  []*live.Node[M]

	mu  sync.Mutex
	got [][]string
	log bytes.Buffer
}

func bare(_ *upon.Process, net upon.Network) upon.Network { return net }

// inMemory gives a system that has not started. If its top module delivers strings, they are noted.
func inMemory[M any](t *testing.T, n int, build func(*upon.Process, upon.Network) M) *system[M] {
	s := &system[M]{t: t, build: build, nodes: make([]*live.Node[M], n), got: make([][]string, n)}
	s.config = live.Config{Hosts: memnet.Hosts(n), Transport: s.wire.Open, Logger: slog.New(slog.NewTextHandler(s, nil))}
	return s
}

func (s *system[M]) onSockets(transport live.Opener) *system[M] {
	hosts, err := live.Loopback(len(s.nodes))
	require.NoError(s.t, err)
	s.config.Hosts, s.config.Transport = hosts, transport
	return s
}

func (s *system[M]) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *system[M]) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *system[M]) try(id upon.ID) (err error) {
	config := s.config
	if config.Self = id; s.dirs != "" {
		config.Dir = s.dirs + "/" + id.String()
	}
	node, err := live.Start(s.t.Context(), config, func(p *upon.Process, net upon.Network) M {
		top := s.build(p, net)
		if deliverer, ok := any(top).(upon.Deliverer); ok {
			upon.Deliver(deliverer, func(_ upon.ID, m string) {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.got[id] = append(s.got[id], m)
			})
		}
		return top
	})
	if s.nodes[id] = node; err == nil {
		s.t.Cleanup(func() { <-node.Done() })
	}
	return err
}

func (s *system[M]) start() *system[M] {
	var all sync.WaitGroup
	for id := range upon.ID(len(s.nodes)) {
		all.Go(func() { assert.NoError(s.t, s.try(id)) })
	}
	if all.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
	return s
}

func (s *system[M]) do(id upon.ID, request func(M)) {
	s.t.Helper()
	require.NoError(s.t, s.nodes[id].Do(request))
}

func (s *system[M]) delivered(id upon.ID) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got[id])
}

func (s *system[M]) await(id upon.ID, count int) []string {
	s.t.Helper()
	soon(s.t, func() bool { return len(s.delivered(id)) >= count })
	return s.delivered(id)
}

func (s *system[M]) cut(id upon.ID, from ...upon.ID) {
	require.NoError(s.t, s.nodes[id].Inject(live.Faults{Cut: upon.GroupOf(from...)}))
}

func soon(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 20*time.Second, 5*time.Millisecond)
}

func sends(to upon.ID, messages ...any) func(upon.Network) {
	return func(net upon.Network) {
		for _, m := range messages {
			net.Send(to, m)
		}
	}
}

func numbered(prefix string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}
