package main

import (
	"fmt"
	"testing"

	longrun "github.com/upon/upon/internal/load"
)

// consensusMatches has each consensus face itself at a smaller size, so that a ratio near 1
// means that time grows in proportion: to the messages on the network for one instance, and
// to the messages ordered for a series.
func consensusMatches() (matches []match) {
	for _, name := range []string{"hierarchical", "uniform-hierarchical", "strong-consensus", "chandra-toueg", "ben-or", "paxos"} {
		for _, n := range []int{30, 100} {
			matches = append(matches, match{fmt.Sprintf("%s among %d", name, n), "sent/s", "among 3", instances(name, n, -1), instances(name, 3, -1)})
		}
		for i, drive := range []func(*longrun.Run, int) error{(*longrun.Run).Until, (*longrun.Run).AtOnce} {
			stack := "consensus-to over " + name
			ordered := func(messages, runs int) func(*testing.T) int {
				return func(t *testing.T) int { return deliveries(t, stack, 3, 3*messages, runs, drive) / 3 }
			}
			label := fmt.Sprintf("100,000 ordered by %s, %s", name, []string{"ten at a time", "all at once"}[i])
			matches = append(matches, match{label, "ordered/s", "10,000 messages", ordered(100_000, 1), ordered(10_000, 3)})
		}
	}
	return matches
}

// instances has n processes decide among values of their own, again and again.
func instances(name string, n, f int) func(*testing.T) int {
	return func(t *testing.T) (sent int) {
		for sent < 200_000 {
			r, err := longrun.StartTolerating(name, n, f)
			if err == nil {
				r.Propose(false)
				err = r.Drain()
			}
			if err != nil || r.Delivered != n {
				t.Fatalf("%s among %d: %v", name, n, err)
			}
			sent += r.Sent()
		}
		return sent
	}
}
