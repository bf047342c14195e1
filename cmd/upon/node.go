package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/cluster"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/live"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// wiring is the flags that say what the network of a real process is like.
type wiring struct {
	faults live.Faults
	delay  time.Duration
	tcp    bool
}

func (w *wiring) addTo(f *pflag.FlagSet, delay time.Duration) {
	f.Float64Var(&w.faults.Loss, "loss", 0, "chance that a packet is lost, such as 0.1")
	f.Float64Var(&w.faults.Duplication, "duplicate", 0, "chance that a packet is sent twice")
	f.DurationVar(&w.faults.Jitter, "jitter", 0, "hold each packet back for a random time up to this")
	f.DurationVar(&w.delay, "delay", delay, "the bound on delays, for an algorithm that needs one; a process that overruns it is stopped")
	f.BoolVar(&w.tcp, "tcp", false, "use TCP, and not UDP")
}

// flags gives the same wiring to a member.
func (w *wiring) flags() []string {
	return strings.Fields(fmt.Sprintf("--loss %v --duplicate %v --jitter %v --delay %v --tcp=%v", w.faults.Loss, w.faults.Duplication, w.faults.Jitter, w.delay, w.tcp))
}

type nodeFlags struct {
	wiring
	id, crashes             int
	hosts, key, dir, record string
	noWait, first           bool
}

func (a *app) nodeCommand() *cobra.Command {
	var n nodeFlags
	cmd := &cobra.Command{
		Use:   "node NAME [SETTING=VALUE]... [over NAME]... --id I --hosts FILE",
		Short: "Run one real process",
		Long: `Node runs one process of an algorithm on a socket. It waits for its peers, takes a request from
each line of the standard input, such as "broadcast hello", and prints the indications. It runs
until Ctrl-C. Each line of the hosts file is "id host port", with ids from 1. Unless all hosts
are loopback, every process needs the same key: see "upon key".`,
		Example:           "  upon node majority-urb --id 1 --hosts hosts\n  upon node causal --id 2 --hosts hosts --key key --delay 1s",
		Args:              needAlgorithm,
		ValidArgsFunction: completeAlgorithm,
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := n.member(cmd, strings.Join(args, " "))
			if err != nil {
				return err
			}
			return a.serve(cmd, &n, m)
		},
	}
	f := cmd.Flags()
	f.IntVar(&n.id, "id", 0, "this process's id in the hosts file")
	f.StringVar(&n.hosts, "hosts", "", `file with a line "id host port" for each process`)
	f.StringVar(&n.key, "key", "", "file with the shared key (default $"+cluster.KeyVariable+")")
	f.StringVar(&n.dir, "dir", "", "directory of the stable storage, if the algorithm has any (default upon-NAME-ID)")
	f.IntVarP(&n.crashes, "crashes", "f", 0, "the f of an algorithm that is built with one (default: as its model allows)")
	f.BoolVar(&n.noWait, "no-wait", false, "start without waiting for the peers")
	f.BoolVar(&n.first, "first-start", false, "vouch that this process has never run before, so that a replicated log need not ask all its peers")
	f.StringVar(&n.record, "record", "", "append each step to this file, for upon cluster")
	n.addTo(f, 0)
	cobra.CheckErr(errors.Join(f.MarkHidden("record"), cmd.MarkFlagRequired("id"), cmd.MarkFlagRequired("hosts")))
	return cmd
}

func (n *nodeFlags) member(cmd *cobra.Command, name string) (*cluster.Member, error) {
	stack, err := catalog.Stack(name)
	if err != nil {
		return nil, err
	}
	hosts, err := readFile(n.hosts, live.ReadHosts)
	if err != nil {
		return nil, err
	} else if n.id < 1 || n.id > len(hosts) {
		return nil, fmt.Errorf("--id is %d, and %s has the ids 1 to %d", n.id, n.hosts, len(hosts))
	}
	m := &cluster.Member{Algorithm: name, Tolerated: stack.Model.Crashes.Of(len(hosts)), Config: live.Config{
		Self: upon.ID(n.id - 1), Hosts: hosts, Delay: n.delay, Faults: n.faults, NoWait: n.noWait,
		Dir:    cmp.Or(n.dir, fmt.Sprintf("upon-%s-%d", text.Fold(strings.Fields(name)[0]), n.id)),
		Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
	}}
	if cmd.Flags().Changed("crashes") {
		m.Tolerated = n.crashes
	}
	if n.first {
		m.Config.Past = upon.NeverRan
	}
	if n.tcp {
		m.Config.Transport = live.TCP
	}
	if key := strings.TrimSpace(os.Getenv(cluster.KeyVariable)); n.key != "" {
		if _, missing := os.Stat(n.key); missing != nil { // it may be the key itself, which is not to be shown
			return nil, errors.New(`--key takes the name of a file, and there is no such file. Make one with "upon key > key"`)
		}
		m.Config.Key, err = readFile(n.key, live.ReadKey)
	} else if key != "" {
		m.Config.Key = []byte(key)
	}
	return m, err
}

type indicationJSON struct {
	Verb  string `json:"verb"`
	Peer  string `json:"peer,omitempty"`
	Value string `json:"value,omitempty"`
	Text  string `json:"text"`
}

func (a *app) serve(cmd *cobra.Command, n *nodeFlags, m *cluster.Member) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	keyboard, isFile := cmd.InOrStdin().(*os.File)
	m.Patient = !isFile || !term.IsTerminal(int(keyboard.Fd()))
	m.Say = func(news string) { tell(cmd, news) }
	started := false
	m.Started = func(stack *scenario.Stack) {
		started = true
		tell(cmd, fmt.Sprintf("%v of %d is running. Its requests: %s.", m.Config.Self, len(m.Config.Hosts), cmp.Or(strings.Join(stack.Forms(), "; "), "none")))
	}
	m.Show = func(e trace.Event) { a.show(cmd.OutOrStdout(), e) }
	if n.record != "" {
		f, err := os.OpenFile(n.record, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		m.Record = f
	}
	err := m.Serve(ctx, cmd.InOrStdin())
	if _, isBreach := errors.AsType[*upon.Breach](err); err != nil && started {
		a.exit = map[bool]int{true: exitViolated, false: exitInconclusive}[isBreach]
		return nil // the node has logged it
	}
	return err
}

// show prints an indication. With nobody to read it the process still serves its peers.
func (a *app) show(out io.Writer, e trace.Event) {
	var names trace.Names
	data := indicationJSON{Verb: spec.Form(e.Name).Verb(), Text: names.Fill(e.Name, e.Peer, e.Value)}
	if !a.json {
		_, _ = fmt.Fprintln(out, data.Text)
		return
	}
	if strings.Contains(e.Name, trace.ProcessSlot) {
		data.Peer = e.Peer.String()
	}
	if word, isWord := e.Value.(string); isWord {
		data.Value = word
	} else if e.Value != nil {
		data.Value = names.Describe(e.Value).String()
	}
	_ = json.NewEncoder(out).Encode(data)
}

func (a *app) keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print a new key, for processes on several machines to share",
		Example: "  upon key > key",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.json {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{"key": rand.Text()})
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), rand.Text())
			return err
		},
	}
}
