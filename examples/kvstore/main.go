// Command kvstore is a replicated key-value store on one machine: a process for each replica, and a small client.
//
//	go build ./examples/kvstore
//	./kvstore serve 1 & ./kvstore serve 2 & ./kvstore serve 3 &
//	./kvstore put owner ann
//	./kvstore cas owner ann bob
//	./kvstore txn --if owner=bob --then owner= --then last=bob --else failed=yes
//	./kvstore get last
//	./kvstore status
//	./kvstore dismiss 3
//	./kvstore admit 3
//
// Kill any one replica, and start it again with its directory or without. Give every replica --protocol multi-paxos to
// try that. Replicas talk by UDP, and serve clients by TCP on the same port. A test that fails gives the exit code 1, and an error 2.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/live"
)

const usage = `usage: kvstore [flags] serve ID | get KEY | put KEY VALUE | cas KEY OLD NEW | txn | status | admit ID | dismiss ID
The empty string is the value of a key that is absent.
`

var errTestFailed = errors.New("a test has failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	if stop(); errors.Is(err, errTestFailed) {
		os.Exit(1)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var s settings
	flags := pflag.NewFlagSet("kvstore", pflag.ContinueOnError)
	flags.Usage = func() {}
	file := flags.String("hosts", "", `file with a line "id host port" for each replica (default: three, on the ports 11001 to 11003)`)
	patience := flags.Duration("timeout", 10*time.Second, "how long a client keeps trying")
	flags.StringVar(&s.protocol, "protocol", "raft", "for serve: raft or multi-paxos")
	flags.StringVar(&s.dir, "dir", "", "for serve: the directory of the replica (default kvstore-ID)")
	flags.IntVar(&s.checkpoint, "checkpoint", 16<<20, "for serve: the bytes of commands between checkpoints")
	tests, then, otherwise := flags.StringArray("if", nil, "for txn: a test, KEY=VALUE"),
		flags.StringArray("then", nil, "for txn: a write, if all the tests hold"), flags.StringArray("else", nil, "for txn: a write, if not")
	err := flags.Parse(args)
	words := append(flags.Args(), "")
	if arity, known := arities[words[0]]; errors.Is(err, pflag.ErrHelp) {
		return say(out, nil, "%s%s", usage, flags.FlagUsages())
	} else if err == nil && (!known || flags.NArg() != 1+arity) {
		err = errors.New(usage + flags.FlagUsages())
	}
	if err != nil {
		return err
	}
	if s.hosts, err = readHosts(*file); err != nil {
		return err
	}
	var id upon.ID
	if words[0] == "serve" || words[0] == "admit" || words[0] == "dismiss" {
		rank, err := strconv.Atoi(words[1])
		if id = upon.ID(rank - 1); err != nil || rank < 1 || rank > len(s.hosts) {
			return fmt.Errorf("the id is %q, and the replicas are 1 to %d", words[1], len(s.hosts))
		}
	}
	if words[0] == "serve" {
		return serve(ctx, id, s)
	}
	ctx, cancel := context.WithTimeout(ctx, *patience)
	defer cancel()
	c := newClient(s.hosts)
	defer c.hangUp()
	switch words[0] {
	case "get":
		v, err := c.get(ctx, words[1])
		return say(out, err, "%q\n", v)
	case "status":
		status, err := c.status(ctx)
		return say(out, err, "leader %v, epoch %d, members %v\n", status.Epoch.Leader, status.Epoch.Number, status.Members)
	case "admit", "dismiss":
		return c.seat(ctx, id, words[0] == "admit")
	case "put":
		return submit(ctx, c, out, kv.Put(words[1], words[2]))
	case "cas":
		return submit(ctx, c, out, kv.Swap(words[1], words[2], words[3]))
	}
	var t kv.Txn
	if err := errors.Join(pairs(*tests, &t.If), pairs(*then, &t.Then), pairs(*otherwise, &t.Else)); err != nil {
		return err
	}
	return submit(ctx, c, out, t)
}

var arities = map[string]int{"serve": 1, "get": 1, "put": 2, "cas": 3, "txn": 0, "status": 0, "admit": 1, "dismiss": 1}

func readHosts(file string) ([]string, error) {
	if file == "" {
		return []string{"localhost:11001", "localhost:11002", "localhost:11003"}, nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return live.ReadHosts(file, f)
}

func pairs(typed []string, into *[]kv.Pair) error {
	for _, pair := range typed {
		key, v, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("%q is not KEY=VALUE", pair)
		}
		*into = append(*into, kv.Pair{Key: key, Value: v})
	}
	return nil
}

func submit(ctx context.Context, c *client, out io.Writer, t kv.Txn) error {
	r, err := c.submit(ctx, t)
	if err != nil {
		return err
	}
	line, writes := "done", t.Then
	if !r.OK {
		line, writes, err = errTestFailed.Error(), t.Else, errTestFailed
	}
	keys := slices.Concat(t.If, writes)
	for i, p := range keys {
		if !slices.ContainsFunc(keys[:i], func(earlier kv.Pair) bool { return earlier.Key == p.Key }) {
			line += fmt.Sprintf("; %q had %q", p.Key, r.Before[i])
		}
	}
	return errors.Join(say(out, nil, "%s\n", line), err)
}

func say(out io.Writer, err error, format string, args ...any) error {
	if err == nil {
		_, err = fmt.Fprintf(out, format, args...)
	}
	return err
}
