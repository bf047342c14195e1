package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
)

func Example() {
	main()
	// Output:
	// after 20 payments the branches hold 359
	// the audit of P1 finds 400
	// after 40 payments the branches hold 372
	// the audit of P2 finds 400
	// after 60 payments the branches hold 363
	// the audit of P3 finds 400
}

// banking is a specification of one's own, for branches that open with so much. It has the
// scenario lines "P1 pays 5 to P2", "P1 audits" and "expect P1 counted 200".
func banking(opening int) spec.Spec[*Branch] {
	return spec.Spec[*Branch]{
		Name: "a bank",
		Requests: []spec.Request[*Branch]{
			{Form: "pays <amount> to <process>", Do: func(b *Branch, c spec.Call) {
				amount, err := strconv.Atoi(c.Args[0])
				if err != nil {
					panic(err)
				}
				b.Pay(c.Peer, amount)
			}},
			{Form: "audits", Do: func(b *Branch, _ spec.Call) { b.Audit() }},
		},
		Indications: []spec.Indication[*Branch]{{
			Form: "counts <total>", Past: "counted",
			Subscribe: func(b *Branch, tell func(upon.ID, any)) { b.OnAudit(func(total int) { tell(0, total) }) },
		}},
		Workload: func(r *rand.Rand, n int) (calls []spec.Call) {
			for range 1 + r.IntN(8) {
				calls = append(calls, spec.Call{At: upon.ID(r.IntN(n)), Verb: "pays", Peer: upon.ID(r.IntN(n)), Args: []string{strconv.Itoa(1 + r.IntN(opening))}})
			}
			for range 1 + r.IntN(2) {
				calls = slices.Insert(calls, r.IntN(len(calls)), spec.Call{At: upon.ID(r.IntN(n)), Verb: "audits"})
			}
			return calls
		},
		Properties: []spec.Property{{
			Code: "B1", Name: "conservation", Unordered: true, Statement: "Every audit finds the money that the bank opened with.",
			Judge: func(h *spec.History) *spec.Violation {
				for _, e := range h.Events {
					if e.Verb == "counts" && e.Value != opening*h.N() {
						return h.Violation("%v counted %v, in a bank of %d.", e.At, e.Value, opening*h.N()).At(e, "does not add up")
					}
				}
				return nil
			},
		}, {
			Code: "B2", Name: "completion", Unordered: true, Liveness: true, Statement: "Every audit ends.",
			Judge: func(h *spec.History) *spec.Violation {
				open := make([]int, h.N())
				for _, e := range h.Events {
					open[e.At] += map[string]int{"audits": 1, "counts": -1}[e.Verb]
				}
				if p := slices.IndexFunc(open, func(count int) bool { return count > 0 }); p >= 0 {
					return h.Violation("An audit of %v never ended.", upon.ID(p))
				}
				return nil
			},
		}},
	}
}

func TestAuditsAddUpOnALossyNetwork(t *testing.T) {
	check.Random(t, banking(opening), model, build, check.Processes(1, 4), check.Schedules(2000))
}

// bare has one token at each branch, and no links of its own.
func bare(p *upon.Process, net upon.Network) *Branch {
	return NewBranch(p, snapshot.NewChandyLamport[int](p, net, snapshot.Complete), 1)
}

func TestChandyLamportNeedsFIFO(t *testing.T) {
	auditThenPay := []check.Option{
		check.Processes(2, 2), check.Requests(spec.Call{Verb: "audits"}, spec.Call{Verb: "pays", Peer: 1, Args: []string{"1"}}),
	}
	check.Exhaustive(t, banking(1), sim.FailureFree.WithLinks(sim.FIFOLinks), bare, auditThenPay...)

	report, err := check.ExhaustiveReport(banking(1), sim.FailureFree, bare, auditThenPay...)
	require.NoError(t, err)
	assert.Contains(t, report.String(), "P1 counted 3, in a bank of 2.")
	check.Scenario(t, "testdata/token-overtakes-marker.upon", banking(1), sim.FailureFree, bare)
}
