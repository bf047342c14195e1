// Package cluster runs an algorithm of the catalogue as real processes: one, which takes its requests from
// a reader; or several on this machine, among faults, to judge what they record.
package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/live"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// Member is one real process.
type Member struct {
	Algorithm string
	Tolerated int
	// Config needs no Name, FairLoss or Crashes, which follow from the algorithm. Its Dir is used only if that stores.
	Config live.Config
	// Patient has a request that cannot be made yet wait, with those behind it, where it would be refused.
	Patient bool
	// Started is called once, Show with each indication, and Complain with each line that is no request.
	Started  func(*scenario.Stack)
	Show     func(trace.Event)
	Complain func(error)
	// Record, if set, takes the steps for a [Cluster], which also gives orders among the requests.
	Record io.Writer
}

type node = *live.Node[*scenario.Application]

// Serve makes each line a request. It goes on after the last, for the others may need it, until the context ends or the node fails.
func (m *Member) Serve(ctx context.Context, in io.Reader) error {
	means := catalog.Means{Perfect: live.Perfect, Eventually: live.EventuallyPerfect, Omega: live.Omega, Tolerated: m.Tolerated, Delay: m.Config.Delay}
	var r *recorder
	if m.Record != nil {
		r = newRecorder(m, &means)
	}
	stack, needs, err := catalog.RealStack(m.Algorithm, means)
	if err != nil {
		return err
	}
	config := m.Config
	config.Name, config.FairLoss, config.Crashes = strings.TrimPrefix(stack.Setup[0], "algorithm "), needs.FairLoss, live.ForEver
	if !needs.Storage {
		config.Dir = ""
	}
	if stack.Model.Recovery || config.Name == "windowed-link" {
		config.Crashes = live.Recover
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	news := make(chan struct{}, 1)
	n, err := live.Start(ctx, config, func(p *upon.Process, net upon.Network) *scenario.Application {
		return stack.Attach(p, r.tap(p, net), func(e trace.Event) {
			if r.note(e); e.Kind == trace.Indicate {
				live.Emit(p, func() {
					m.Show(e)
					select {
					case news <- struct{}{}:
					default:
					}
				})
			}
		})
	})
	if err == nil {
		m.Started(stack)
		calls := make(chan spec.Call, mostCalls)
		go m.read(in, &scenario.Script{Stack: stack, Names: trace.Numbered(len(config.Hosts))}, n, r, calls, cancel)
		m.request(n, calls, news)
		err = n.Close()
	}
	if errors.Is(err, live.ErrClosed) && ctx.Err() != nil {
		return nil
	}
	r.end(err)
	return err
}

// mostCalls is how many requests are read ahead of one that waits.
const mostCalls = 1024

func (m *Member) read(in io.Reader, script *scenario.Script, n node, r *recorder, calls chan<- spec.Call, cancel func()) {
	lines := bufio.NewScanner(text.Decoded(in))
	lines.Buffer(nil, scenario.MaxBytes)
	for number := 1; lines.Scan(); number++ {
		if r.obey(n, lines.Text()) {
			continue
		}
		switch c, ok, err := script.ParseCall(m.Config.Self, lines.Text()); {
		case err != nil:
			m.Complain(fmt.Errorf("line %d: %w", number, err))
		case ok:
			select {
			case calls <- c:
			case <-n.Done():
				return
			}
		}
	}
	if err := lines.Err(); err != nil {
		m.Complain(fmt.Errorf("no more requests are read, since a line has over 1 MiB or the input has failed: %w", err))
	}
	if r != nil { // its cluster is gone
		cancel()
	}
}

func (m *Member) request(n node, calls <-chan spec.Call, news <-chan struct{}) {
	var c spec.Call
	for waiting := false; ; {
		var more <-chan spec.Call
		if !waiting {
			more = calls
		}
		select {
		case <-n.Done():
			return
		case c = <-more:
		case <-news:
			if !waiting {
				continue
			}
		}
		var refused error
		_ = n.Do(func(a *scenario.Application) { // if the node has failed, it is done next time round
			why := a.Refusal(c)
			if waiting = why != "" && c.When == nil && m.Patient; why != "" && c.When == nil {
				refused = fmt.Errorf("%v %s", c.At, why)
			} else {
				refused = a.Make(c)
			}
		})
		if refused != nil && !waiting {
			m.Complain(refused)
		}
	}
}
