package main

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/live"
)

func hostsFile(t *testing.T, n int) string {
	hosts, err := live.Loopback(n)
	require.NoError(t, err)
	var lines strings.Builder
	for i, host := range hosts {
		fmt.Fprintln(&lines, i+1, strings.Replace(host, ":", " ", 1))
	}
	return written(t, lines.String())
}

func written(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

// terminal is a running "upon node". Its standard error is among its lines.
type terminal struct {
	t        *testing.T
	keyboard io.Writer
	lines    *bufio.Scanner
}

func startNode(t *testing.T, line string, more ...string) terminal {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, os.Args[0], append(strings.Fields("node "+line), more...)...)
	keyboard, err := cmd.StdinPipe()
	require.NoError(t, err)
	screen, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { cancel(); _ = cmd.Wait() })
	return terminal{t, keyboard, bufio.NewScanner(screen)}
}

func (n terminal) types(line string) terminal {
	_, err := fmt.Fprintln(n.keyboard, line)
	require.NoError(n.t, err)
	return n
}

func (n terminal) shows(want string) {
	n.t.Helper()
	var seen []string
	for n.lines.Scan() {
		if seen = append(seen, n.lines.Text()); strings.Contains(n.lines.Text(), want) {
			return
		}
	}
	n.t.Fatalf("no line has %q: %q", want, seen)
}

func TestNodesTakeRequestsAsTheyAreTyped(t *testing.T) {
	hosts, key := hostsFile(t, 2), written(t, invoke("", "key").out)
	first := startNode(t, "majority-urb --id 1 --hosts", hosts, "--key", key)
	second := startNode(t, "Majority-URB --id 2 --json --loss 0.2 --hosts", hosts, "--key", key)
	first.types("broadcast hello").shows("delivers hello from P1")
	second.shows(`{"verb":"delivers","peer":"P1","value":"hello"`)
	second.types("brodcast x").shows(`line 1: there is no request "brodcast"`)
	second.types("P1 broadcasts x").shows("this is P2")
	second.types("broadcast no quotes needed").shows(`"value":"no quotes needed"`)
	second.types(`P2 Broadcasts "two words \x1b[2J"`)
	first.shows(`delivers "two words \x1b[2J" from P2`)
}

// The directory is as version 1 left it, once its only process had decided. It must never be written again.
func TestAcceptorsOfVersionOneStillRemember(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/paxos-version-1")))
	startNode(t, "paxos --id 1 --hosts", hostsFile(t, 1), "--dir", dir).types("propose new").shows("decides old")
}

// So are these, once their only process had been given "put k old".
func TestStoresOfVersionOneStillRemember(t *testing.T) {
	for name, want := range map[string]string{"dynamo": "reads (k, [old], [P1:1])", "abd": "reads (k, [old])"} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/"+name+"-version-1")))
		startNode(t, name+" --id 1 --hosts", hostsFile(t, 1), "--dir", dir).types("get k").shows(want)
	}
}

func TestACrashStopStackLeavesNothingForTheNextRun(t *testing.T) {
	dir := t.TempDir()
	for _, word := range []string{"first", "second"} {
		startNode(t, "consensus-to over paxos --id 1 --hosts", hostsFile(t, 1), "--dir", dir).types("broadcast " + word).shows("delivers " + word)
	}
}

// Each has a checkpoint with the session of ann, entries after it, and recent writes. No release may rewrite them.
func TestTheLogsOfVersion2StillOpen(t *testing.T) {
	for _, protocol := range []string{"raft", "multi-paxos"} {
		stored, err := zip.OpenReader("testdata/" + protocol + "-version-2.zip")
		require.NoError(t, err)
		dir := t.TempDir()
		require.NoError(t, errors.Join(os.CopyFS(dir, stored), stored.Close()))
		n := startNode(t, "replicated-store over "+protocol+" --id 1 --hosts", hostsFile(t, 1), "--dir", dir)
		n.types("put k first as ann.1").shows(`answers (true, [""])`)
		n.types("get k").shows("reads last")
	}
}

// Each is refused before any socket is opened, or runs alone on loopback.
func TestANodeRefusesWhatIsUnsafe(t *testing.T) {
	alone := hostsFile(t, 1)
	for want, args := range map[string][]string{
		"need a shared key":            {"beb", "--id", "1", "--hosts", written(t, "1 localhost 1\n2 192.0.2.1 1")},
		"give the command --delay":     {"lazy-rb", "--id", "1", "--hosts", alone},
		"no such file. Make one":       {"beb", "--id", "1", "--hosts", alone, "--key", "the-key-itself"},
		"--delay: a second suits":      {"timed-rounds", "--id", "1", "--hosts", alone},
		"has the ids 1 to 1":           {"beb", "--id", "0", "--hosts", alone},
		"file:2: this line has 1 word": {"beb", "--id", "1", "--hosts", written(t, "1 localhost 1\noops")},
		"needs at least 16":            {"beb", "--id", "1", "--hosts", alone, "--key", written(t, "secret\n")},
	} {
		r := invoke("", "node", args...)
		assert.Equal(t, exitUsage, r.exit)
		assert.Contains(t, r.errOut, want)
	}
}
