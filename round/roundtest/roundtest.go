// Package roundtest has the specification of package round, to hand to check.Random with any
// [round.Runner]. Its own algorithm runs on top, and reports all that it is told.
//
// In a scenario it adds these lines. The word after "starts" has a letter for each round before the
// process halts: with "a" it sends to all, with "n" to the next in rank, and with "q" it is quiet.
//
//	P1 starts aqn
//	expect P2 began 1 2 3
//	expect P2 ended 1 2
//	expect P2 heard P1.1 from P1, P2.1 from P2
package roundtest

import (
	"math/rand/v2"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/round"
)

// Rounds is R1 to R4. R1 to R3 bind faulty processes too. Its stack returns [New] of a runner.
var Rounds = spec.Spec[*Probe]{
	Requests: []spec.Request[*Probe]{{Form: starts + " <plan>", Once: true, Do: func(b *Probe, c spec.Call) { b.start(c.Args[0]) }}},
	Indications: []spec.Indication[*Probe]{
		{Form: begins + " <round>", Past: "began", Subscribe: func(b *Probe, tell func(upon.ID, any)) { b.tell(begins, tell) }},
		{Form: hears + " <message> from <process>", Past: "heard", Subscribe: func(b *Probe, tell func(upon.ID, any)) { b.tell(hears, tell) }},
		{Form: ends + " <round>", Past: "ended", Subscribe: func(b *Probe, tell func(upon.ID, any)) { b.tell(ends, tell) }},
	},
	Workload: workload,
	Inputs:   func(n int) [][]spec.Call { return [][]spec.Call{plans(n, "aa"), plans(n, "na", "a", "qn")} },
}.Promising("synchronous rounds", order, noCreation, completeness, progress)

const starts, begins, hears, ends = "starts", "begins", "hears", "ends"

// Probe is the algorithm by which a runner is judged.
type Probe struct {
	p      *upon.Process
	runner round.Runner
	report *upon.Indication[report]
	plan   string
}

type report struct {
	verb  string
	peer  upon.ID
	value any
}

// New puts a probe on a runner.
func New(p *upon.Process, runner round.Runner) *Probe {
	b := &Probe{p: p, runner: runner}
	b.report = upon.NewIndication[report](p.Mount("probe", b), "Report")
	round.Attach(p, runner, b)
	return b
}

func (b *Probe) tell(verb string, tell func(upon.ID, any)) {
	b.report.Handle(func(r report) {
		if r.verb == verb {
			tell(r.peer, r.value)
		}
	})
}

func (b *Probe) start(plan string) {
	b.plan = plan
	b.runner.Start()
}

// Messages follows the plan.
func (b *Probe) Messages(r int, out *round.Outbox[string]) {
	b.report.Trigger(report{verb: begins, value: r})
	m := message(b.p.Self(), r)
	for q := range upon.ID(b.p.N()) {
		if sends(b.plan, r, b.p.Self(), q, b.p.N()) {
			out.To(q, m)
		}
	}
}

// Transition halts at the end of the plan.
func (b *Probe) Transition(r int, in round.Inbox[string]) (halt bool) {
	for q, m := range in.All() {
		b.report.Trigger(report{hears, q, m})
	}
	b.report.Trigger(report{verb: ends, value: r})
	return r >= len(b.plan)
}

func message(from upon.ID, r int) string { return from.String() + "." + strconv.Itoa(r) }

func sends(plan string, r int, from, to upon.ID, n int) bool {
	return r >= 1 && r <= len(plan) && (plan[r-1] == 'a' || plan[r-1] == 'n' && int(to) == from.Rank()%n)
}

// plans gives the processes the words in turn.
func plans(n int, words ...string) (calls []spec.Call) {
	for i := range n {
		calls = append(calls, spec.Call{At: upon.ID(i), Verb: starts, Args: []string{words[i%len(words)]}})
	}
	return calls
}

// workload has the processes halt together, or in any of the first few rounds.
func workload(r *rand.Rand, n int) []spec.Call {
	words, rounds, together := make([]string, n), 1+r.IntN(4), r.IntN(2) == 0
	for i := range words {
		if !together {
			rounds = 1 + r.IntN(4)
		}
		for range rounds {
			words[i] += string("aaanq"[r.IntN(5)])
		}
	}
	return plans(n, words...)
}
