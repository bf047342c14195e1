// Package cluster runs an algorithm of the catalogue as real processes: one, which takes its requests from
// a reader; or several on this machine, among faults, to judge what they record.
package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/memnet"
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
	// Started is called once, Show with each indication, and Say with whatever else the user is to know.
	Started func(*scenario.Stack)
	Show    func(trace.Event)
	Say     func(string)
	// Record, if set, takes the steps for a [Cluster], which also gives orders among the requests.
	Record io.Writer
}

type node = *live.Node[*scenario.Application]

// Serve makes each line a request. It goes on after the last, for the others may need it, until the context ends or the node fails.
func (m *Member) Serve(ctx context.Context, in io.Reader) error {
	means := catalog.Means{Perfect: live.Perfect, Eventually: live.EventuallyPerfect, Omega: live.Omega, Tolerated: m.Tolerated, Delay: m.Config.Delay}
	if err := m.rehearse(ctx, means); err != nil {
		return err
	}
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
	if stack.Model.Recovery || config.Name == "windowed-link" {
		config.Crashes = live.Recover
	}
	if !needs.Storage || config.Crashes == live.ForEver { // a later run must not find what a crash-stop stack has left
		config.Dir = ""
	} else if files, _ := os.ReadDir(config.Dir); len(files) > 0 {
		m.Say(fmt.Sprintf("%v recovers from %s. For a new run, empty the directories of all the processes.", config.Self, config.Dir))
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
		calls := make(chan typed, mostCalls)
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

// rehearse builds the stack with no socket, so as not to wait for the peers only to find that it lacks a bound on delays.
func (m *Member) rehearse(ctx context.Context, means catalog.Means) error {
	stack, _, err := catalog.RealStack(m.Algorithm, means)
	if err != nil || m.Config.Delay > 0 {
		return err
	}
	n, err := live.Start(ctx, live.Config{
		Self: m.Config.Self, Hosts: memnet.Hosts(len(m.Config.Hosts)), Transport: new(memnet.Net).Open,
		NoWait: true, Crashes: live.ForEver, Logger: slog.New(slog.DiscardHandler),
	}, func(p *upon.Process, net upon.Network) any { return stack.Attach(p, net, func(trace.Event) {}) })
	if b, isBreach := errors.AsType[*upon.Breach](err); isBreach && b.Kind == upon.NoOracle {
		return fmt.Errorf("%s is safe only if delays have a bound, so give the command --delay: a second suits a local network", m.Algorithm)
	} else if err == nil {
		_ = n.Close() // the real one says whatever else is wrong
	}
	return nil
}

// typed is a call, and the number of its line.
type typed struct {
	spec.Call
	line int
}

// mostCalls is how many requests are read ahead of one that waits.
const mostCalls = 1024

func (m *Member) read(in io.Reader, script *scenario.Script, n node, r *recorder, calls chan<- typed, cancel func()) {
	lines := bufio.NewScanner(text.Decoded(in))
	lines.Buffer(nil, scenario.MaxBytes)
	for number := 1; lines.Scan(); number++ {
		if r.obey(n, lines.Text()) {
			continue
		}
		switch c, ok, err := script.ParseCall(m.Config.Self, lines.Text()); {
		case err != nil:
			m.Say(fmt.Sprintf("line %d: %v", number, err))
		case ok:
			select {
			case calls <- typed{c, number}:
			case <-n.Done():
				return
			}
		}
	}
	if err := lines.Err(); err != nil {
		m.Say(fmt.Sprintf("no more requests are read, since a line has over 1 MiB or the input has failed: %v", err))
	} else if !m.Patient {
		m.Say("The input has ended. The process serves its peers until Ctrl-C.")
	}
	if r != nil { // its cluster is gone
		cancel()
	}
}

func (m *Member) request(n node, calls <-chan typed, news <-chan struct{}) {
	var c typed
	for waiting := false; ; {
		var more <-chan typed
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
		waited := waiting
		_ = n.Do(func(a *scenario.Application) { // if the node has failed, it is done next time round
			why := a.Refusal(c.Call)
			if waiting = why != "" && c.When == nil && m.Patient; why != "" && c.When == nil {
				refused = fmt.Errorf("%v %s", c.At, why)
			} else {
				refused = a.Make(c.Call)
			}
		})
		if refused != nil && !waiting {
			m.Say(fmt.Sprintf("line %d: %v", c.line, refused))
		} else if waiting && !waited && m.Record == nil {
			m.Say(fmt.Sprintf("line %d waits: %v", c.line, refused))
		}
	}
}
