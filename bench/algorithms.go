package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/upon/upon/internal/catalog"
	longrun "github.com/upon/upon/internal/load"
	"github.com/upon/upon/round/roundtest"
)

// algorithmMatches times every algorithm at three sizes. Each is its own peer: a run of
// 100,000 messages faces runs of 1,000, so a ratio near 1 means that time grows in
// proportion. A message is a delivery to an application, or for a detector one on the network.
func algorithmMatches() (matches []match) {
	const long, short = 100_000, 1000
	add := func(name, stack string, n int, drive func(*longrun.Run, int) error) {
		timed := func(messages, runs int) func(*testing.T) int {
			return func(t *testing.T) int { return deliveries(t, stack, n, messages, runs, drive) }
		}
		matches = append(matches, match{name, "messages/s", "1,000 messages", timed(long, 1), timed(short, 10)})
	}
	for _, e := range catalog.All() {
		for _, n := range []int{3, 30, 100} {
			name := e.Name
			if strings.Contains(e.Implements, "consensus") || e.Model.LockStep || e.Implements == roundtest.Rounds.Name || slices.Contains(coordination, name) || strings.HasPrefix(e.Topic, "Replicat") {
				continue // see consensusMatches, roundMatches, coordinationMatches, dynamoContests and logContests
			}
			stack, drive := name, (*longrun.Run).Until
			switch name {
			case "omega":
				stack = "omega over adaptive-fd" // alone it sends nothing
			case "stubborn-link", "perfect-link":
				drive = (*longrun.Run).AtOnce // in waves, each would pay again for all those before
			}
			add(fmt.Sprintf("%s among %d", name, n), stack, n, drive)
		}
	}
	for _, stack := range []string{"acked-link", "fifo-link", "causal-link", "fifo", "causal", "lamport-to over beb over fifo-link", "abcast", "sequencer"} {
		add(stack+" among 3, in reverse", stack, 3, (*longrun.Run).Backwards)
	}
	return matches
}

// deliveries drives fresh systems to so many deliveries each, and gives their sum.
func deliveries(t *testing.T, stack string, n, messages, runs int, drive func(*longrun.Run, int) error) int {
	for range runs {
		r, err := longrun.Start(stack, n)
		if err == nil {
			err = drive(r, messages)
		}
		if err != nil || r.Delivered < r.Owed && stack != "gossip" {
			t.Fatalf("%s among %d: %v", stack, n, err)
		}
	}
	return runs * messages
}
