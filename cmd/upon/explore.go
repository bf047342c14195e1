package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
)

// reach is the flags that say how far to search.
type reach struct {
	depth, sends, effort, states int
	executions                   uint64
	memory                       uint32
	timeout                      time.Duration
	without, roles, symmetric    []string
}

var faultKinds = (^check.Faults(0)).Names()

func (a *app) exploreCommand() *cobra.Command {
	var s subject
	var r reach
	cmd := &cobra.Command{
		Use:   "explore NAME [SETTING=VALUE]... [over NAME]...",
		Short: "Check an algorithm under every schedule, within bounds",
		Long: `Explore searches every run of a small system: first those with no fault, then those
with one, and so on. Its verdict says how far that went. At a limit, or on Ctrl-C, the
verdict is inconclusive. For an algorithm in lock step it counts every execution, and
those that violate a property.`,
		Example: `  upon explore lazy-rb -n 3 -f 2
  upon explore lazy-rb --property uniform-agreement
  upon explore rotating-coordinator -n 4 -f 2 --rounds 2
  upon explore paxos --roles proposer=2,acceptor=3 --depth 2 --without restarts,duplicates
  upon explore paxos --roles proposer=4,acceptor=3 --symmetric acceptor --depth 0`,
		RunE: func(cmd *cobra.Command, args []string) error {
			stack, options, err := s.resolve(cmd, args)
			if err != nil {
				return err
			}
			limits, err := r.options(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("rounds") && stack.Model.LockStep {
				limits = append(limits, check.Rounds(s.rounds))
			}
			cast, err := r.cast(cmd, stack)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program
			if r.timeout > 0 {
				var cancel func()
				ctx, cancel = context.WithTimeoutCause(ctx, r.timeout, errors.New("its time was up"))
				defer cancel()
			}
			return a.verify(cmd, check.Explore, stack, slices.Concat(options, limits, cast, []check.Option{check.Context(ctx)}), &s)
		},
	}
	s.addTo(cmd, check.MaxExplored, fmt.Sprintf("1 to %d, or as many as two crashes or a liar take", check.DefaultExplored))
	f := cmd.Flags()
	f.IntVar(&r.depth, "depth", 0, "most faults in a run (default: every crash, and more as --effort allows)")
	f.IntVar(&r.effort, "effort", check.DefaultEffort, "work up to which to go deeper than is needed")
	f.IntVar(&r.sends, "sends", 0, "most messages that a process sends (default: grows with the depth)")
	f.StringSliceVar(&r.without, "without", nil, "leave out "+text.List(faultKinds, "or"))
	f.StringSliceVar(&r.roles, "roles", nil, "how many processes have each role, as in proposer=2,acceptor=3")
	f.StringSliceVar(&r.symmetric, "symmetric", nil, "roles whose processes are interchangeable")
	f.Uint64Var(&r.executions, "executions", check.DefaultExecutions, "in lock step, refuse more executions than this, unless they take only a moment")
	f.IntVar(&r.states, "states", check.DefaultStates, "give up at this many states")
	f.Uint32Var(&r.memory, "memory", check.DefaultMemory>>20, "give up at this many MB")
	f.DurationVar(&r.timeout, "timeout", 0, "give up after this long, such as 30s")
	cobra.CheckErr(f.MarkHidden("seed"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("without", cobra.FixedCompletions(faultKinds, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (r *reach) options(cmd *cobra.Command) ([]check.Option, error) {
	options := []check.Option{check.Effort(r.effort), check.States(r.states), check.Executions(r.executions), check.Memory(int64(r.memory) << 20)}
	for _, name := range r.without {
		i := slices.Index(faultKinds, text.Fold(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("--without: %w", text.Unknown("kind of fault", name, faultKinds))
		}
		options = append(options, check.Without(1<<i))
	}
	if cmd.Flags().Changed("depth") {
		options = append(options, check.Depth(r.depth))
	}
	if cmd.Flags().Changed("sends") {
		options = append(options, check.Sends(r.sends))
	}
	if r.timeout < 0 {
		return nil, fmt.Errorf("--timeout is %v. Give it a time above zero", r.timeout)
	}
	return options, nil
}

// cast gives the stack its roles.
func (r *reach) cast(cmd *cobra.Command, stack *scenario.Stack) ([]check.Option, error) {
	switch {
	case r.roles == nil && r.symmetric == nil:
		return nil, nil
	case r.roles == nil:
		return nil, errors.New("--symmetric names a role, and needs --roles")
	case cmd.Flags().Changed("processes"):
		return nil, errors.New("--roles says how many processes there are. Leave out --processes")
	}
	n, calls, err := catalog.Cast(stack, r.roles)
	if err != nil {
		return nil, fmt.Errorf("--roles: %w", err)
	}
	options := []check.Option{check.Processes(n, n), check.Requests(calls...)}
	for _, role := range r.symmetric {
		members := stack.Cast[text.Fold(strings.TrimSpace(role))]
		if members.Len() == 0 {
			return nil, fmt.Errorf("--symmetric has %s, which is not among --roles", text.Quote(role))
		}
		options = append(options, check.Symmetric(members))
	}
	return options, nil
}

type boundsJSON struct {
	Processes int      `json:"processes"`
	Requests  []string `json:"requests"`
	Depth     int      `json:"depth"`
	Faults    []string `json:"faults"`
	Sends     int      `json:"sends,omitempty"`
	Whole     bool     `json:"whole"`
	SomeDraws bool     `json:"some_draws,omitempty"`
}

func describeBounds(covered []check.Bounds) (all []boundsJSON) {
	for _, b := range covered {
		all = append(all, boundsJSON{b.Processes, append([]string{}, b.Requests...), b.Depth, append([]string{}, b.Faults.Names()...), b.Sends, b.Whole, b.SomeDraws})
	}
	return all
}

type countJSON struct {
	Processes       int    `json:"processes"`
	Tolerated       int    `json:"tolerated"`
	Executions      uint64 `json:"executions"`
	Violations      uint64 `json:"violations"`
	OtherExecutions uint64 `json:"other_executions"`
	OtherViolations uint64 `json:"other_violations"`
	Horizon         int    `json:"horizon,omitempty"`
	Endless         int    `json:"endless,omitempty"`
	SomeDraws       bool   `json:"some_draws,omitempty"`
}
