package main

import (
	"fmt"

	"github.com/upon/upon/internal/catalog"
)

// roundMatches has each round-based algorithm, and each runner, bear one fault among 50 and among 5.
func roundMatches() (matches []match) {
	stacks := []string{"floodset over synchronizer", "floodset over crash-synchronizer", "floodset over timed-rounds"}
	for _, e := range catalog.All() {
		if e.Model.LockStep {
			stacks = append(stacks, e.Name)
		}
	}
	for _, stack := range stacks {
		matches = append(matches, match{fmt.Sprint(stack, " among 50"), "sent/s", "among 5", instances(stack, 50, 1), instances(stack, 5, 1)})
	}
	return matches
}
