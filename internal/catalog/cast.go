package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
)

// Cast gives each role of a stack its own processes, by words such as "acceptor=3" and in their
// order. It gives the number of processes, and a workload for those that make requests.
func Cast(stack *scenario.Stack, words []string) (n int, calls []spec.Call, err error) {
	if stack.Roles == nil {
		return 0, nil, errors.New("this algorithm has no roles, as paxos does")
	}
	known := slices.Concat(stack.Roles.Needed, stack.Roles.Optional)
	stack.Cast = map[string]upon.Group{}
	for _, word := range words {
		role, number, _ := strings.Cut(text.Fold(word), "=")
		count, err := strconv.Atoi(strings.TrimSpace(number))
		if role = strings.TrimSpace(role); !slices.Contains(known, role) {
			return 0, nil, text.Unknown("role", role, known)
		} else if err != nil || count < 1 || count > scenario.MaxProcesses || stack.Cast[role].Len() > 0 {
			return 0, nil, fmt.Errorf("%s will not do. Give each role once, with its number of processes, as in %s=3", text.Quote(word), role)
		}
		for range count {
			stack.Cast[role], n = stack.Cast[role].Union(upon.GroupOf(upon.ID(n))), n+1
		}
	}
	for _, role := range stack.Roles.Needed {
		if stack.Cast[role].Len() == 0 {
			return 0, nil, fmt.Errorf("nobody has the role %s. Add %s=3, or another number", role, role)
		}
	}
	workloads := stack.Small(n)
	return n, slices.DeleteFunc(workloads[len(workloads)-1], func(c spec.Call) bool { return !stack.Cast[known[0]].Has(c.At) }), nil
}
