package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/cluster"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

type clustered struct {
	Verdict    spec.Verdict `json:"verdict"`
	Processes  int          `json:"processes"`
	Seed       uint64       `json:"seed"`
	Requests   int          `json:"requests"`
	Events     int          `json:"events"`
	Killed     []string     `json:"killed"`
	Restarts   int          `json:"restarts"`
	Notes      []string     `json:"notes,omitempty"`
	Properties []resultJSON `json:"properties"`
	Breach     *breachJSON  `json:"breach,omitempty"`
}

func (a *app) clusterCommand() *cobra.Command {
	var s subject
	var w wiring
	var c cluster.Cluster
	cmd := &cobra.Command{
		Use:   "cluster NAME [SETTING=VALUE]... [over NAME]...",
		Short: "Run real processes on this machine, among faults, and judge their run",
		Long: `Cluster starts real processes, which talk over loopback, and makes the requests of one workload
while it injects faults. It then judges their merged traces by the algorithm's specification.`,
		Example: `  upon cluster majority-urb -n 5 --loss 0.1 --kill 1
  upon cluster causal -n 5 --pause 2 -o causal.html
  upon cluster paxos --restart 20`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := s.cluster(cmd, args, &w, &c); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			o, err := c.Run(ctx)
			if err != nil {
				return err
			}
			story := narrate(&c, &w, o)
			err = a.finish(cmd, o.Verdict, describeCluster(&c, o), func() string { return report(story, o, s.output.drawing().Steps) })
			return errors.Join(err, s.output.write(cmd, func(extent check.Extent) *picture.Run {
				p := o.Picture(extent)
				if p != nil {
					p.Opening, p.Scenario = story, ""
				}
				return p
			}))
		},
	}
	s.addTo(cmd, cluster.MaxProcesses, fmt.Sprint(usual))
	f := cmd.Flags()
	w.addTo(f, time.Second)
	f.IntVar(&c.Requests, "requests", 60, "how many requests to make, if the algorithm takes so many")
	f.IntVar(&c.Kills, "kill", 0, "kill so many processes, with SIGKILL")
	f.IntVar(&c.Restarts, "restart", 0, "kill a process and start it again, so many times")
	f.IntVar(&c.Pauses, "pause", 0, "stop a process for a while, with SIGSTOP, so many times")
	f.IntVar(&c.Partitions, "partition", 0, "split the network for a while, so many times")
	f.DurationVar(&c.Outage, "outage", 300*time.Millisecond, "how long a pause or a partition lasts")
	f.DurationVar(&c.Timeout, "timeout", 30*time.Second, "how long the run may take to settle after the last fault")
	f.Lookup("seed").Usage = "seed of the workload and the faults (default $UPON_SEED, or 1)"
	f.Lookup("allow").Usage = "amnesia, to have a process lose its disk when it restarts"
	for _, simulated := range []string{"model", "links", "rounds", "save"} {
		f.Lookup(simulated).Hidden = true
	}
	return cmd
}

// cluster fills in what the flags of a subject say.
func (s *subject) cluster(cmd *cobra.Command, args []string, w *wiring, c *cluster.Cluster) (err error) {
	for _, simulated := range []string{"model", "links", "rounds", "save"} {
		if cmd.Flags().Changed(simulated) {
			return fmt.Errorf("--%s is for the simulator, and a cluster is real", simulated)
		}
	}
	if slices.ContainsFunc(s.allow, func(fault string) bool { return text.Fold(strings.TrimSpace(fault)) != "amnesia" }) {
		return errors.New("--allow: a cluster has only amnesia")
	}
	var options []check.Option
	if c.Stack, options, err = s.resolve(cmd, args); err != nil {
		return err
	} else if c.Seed, err = check.SeedOf(options...); err != nil {
		return err
	}
	if c.N, c.Quiet = usual, w.faults.Jitter; cmd.Flags().Changed("processes") {
		c.N = s.processes
	}
	unpaced := *c.Stack // rounds come from a synchronizer
	unpaced.Model.LockStep = false
	if c.Properties, err = unpaced.Judged(s.properties); err != nil {
		return err
	}
	self, err := os.Executable()
	c.Command = slices.Concat([]string{self, "node"}, args, w.flags(), []string{"-f", strconv.Itoa(c.Stack.Model.Crashes.Of(c.N))})
	return errors.Join(err, w.faults.Validate(c.N))
}

// narrate says what was done.
func narrate(c *cluster.Cluster, w *wiring, o *cluster.Outcome) string {
	var faults []string
	add := func(when bool, fault string) {
		if when {
			faults = append(faults, fault)
		}
	}
	add(w.faults.Loss > 0, fmt.Sprintf("%.3g%% of the packets lost", 100*w.faults.Loss))
	add(w.faults.Duplication > 0, fmt.Sprintf("%.3g%% of the packets duplicated", 100*w.faults.Duplication))
	add(w.faults.Jitter > 0, fmt.Sprintf("packets held back for up to %v", w.faults.Jitter))
	add(c.Pauses > 0, fmt.Sprintf("%s of %v", text.Count(c.Pauses, "pause"), c.Outage))
	add(c.Partitions > 0, fmt.Sprintf("%s of %v", text.Count(c.Partitions, "partition"), c.Outage))
	add(c.Restarts > 0, text.Count(c.Restarts, "restart"))
	add(c.Kills > 0, text.List(o.Trace.Names.List(o.Killed), "and")+" killed")
	add(faults == nil, "no fault")
	return strings.Join(append([]string{fmt.Sprintf("Checked as %s on %s over %s: one run of %s and %s, in %v, with %s; seed %d.",
		c.Stack.Abstraction, text.Count(c.N, "real process"), map[bool]string{true: "TCP", false: "UDP"}[w.tcp],
		text.Count(o.Requests, "request"), text.Count(o.Events, "event"), o.Took.Round(100*time.Millisecond), text.List(faults, "and"), c.Seed)}, o.Notes...), " ")
}

func report(story string, o *cluster.Outcome, steps int) string {
	var b strings.Builder
	if o.Verdict == check.Violated {
		b.WriteString(o.Drawn(steps) + "\n")
	}
	b.WriteString(text.Paragraph("", text.Safe(story)))
	said := ""
	for _, c := range o.Checks {
		fmt.Fprintf(&b, "  %s %s\n", text.Pad(c.Text, 28), c.Verdict)
		if c.Found != "" && c.Found != said {
			b.WriteString(text.Paragraph("      ", text.Safe(c.Found)))
		}
		said = c.Found
	}
	return b.String()
}

func describeCluster(c *cluster.Cluster, o *cluster.Outcome) clustered {
	data := clustered{o.Verdict, c.N, c.Seed, o.Requests, o.Events, trace.Names(nil).List(o.Killed), c.Restarts, o.Notes, nil, describeBreach(o.Breach)}
	for _, check := range o.Checks {
		data.Properties = append(data.Properties, resultJSON{propertyJSON: describe(check.Property), Verdict: check.Verdict, Violation: check.Found})
	}
	return data
}
