package scenario

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

// Choices gives lines that could come next, once the script has been played on the stage: what can arrive,
// a request of each kind, and the faults. In lock step it looks into the next round, which spends the stage.
func (s *Script) Choices(stage *Stage) (choices []string) {
	if stage.over() {
		return nil
	}
	round, underWay := stage.Round()
	lockStep, ready := s.Stack.Model.LockStep, stage.needInputs() == nil
	var arrivals, requests, faults []Line
	if round == 0 {
		requests = s.requests(stage)
	}
	if lockStep && ready && (underWay || stage.Stepping()) {
		if !underWay {
			round++
		}
		arrivals = []Line{{Op: EndRound, Round: round}}
		_ = stage.BeginRound(round) // if that ends the run, so will the line
	} else {
		round = 0
	}
	if ready && !stage.Settled() {
		faults = []Line{{Op: Settle}}
	}
	links := map[link][]*candidate{}
	for m := range stage.InFlight() {
		links[link{m.From, m.To}] = append(links[link{m.From, m.To}], &candidate{number: m.Number, value: m.Value})
	}
	for _, e := range stage.Enabled() {
		l := Line{Op: ops[e.Kind], At: e.At, Peer: e.Peer, Blank: e.Name == trace.Blank, Silently: e.Name == trace.Silently}
		if all := links[link{e.Peer, e.At}]; e.Message != 0 {
			target := all[slices.IndexFunc(all, func(c *candidate) bool { return c.number == e.Message })]
			if first := slices.IndexFunc(all, func(c *candidate) bool { return alike([]*candidate{c, target}) }); all[first] != target && l.Op != Lose {
				continue // as good as an older one
			}
			l.Pick = pickOut(s.Names, all, target)
		} else if e.Name == trace.Lying {
			l.Op = Lie
		}
		switch {
		case l.Op == Timeout && !ready, l.Op == Lose && lockStep && round == 0:
		case l.Op == Receive || l.Op == Timeout || l.Op == Detect:
			arrivals = append(arrivals, l)
		case l.Op.InRound():
			l.Round = round
			fallthrough
		default:
			faults = append(faults, l)
		}
	}
	for _, l := range slices.Concat(arrivals, requests, s.lies(stage, round), faults) {
		choices = append(choices, s.Write(l))
	}
	return choices
}

// lies has each liar repeat to each other process one of the latest things that were said in earnest.
func (s *Script) lies(stage *Stage, round int) (lines []Line) {
	const most = 3
	var said []any
	for _, p := range slices.Backward(stage.Phrases(0)) {
		if len(said) < most && p.Round == round && !slices.ContainsFunc(said, func(m any) bool { return value.Equal(m, p.Value) }) {
			said = append(said, p.Value)
		}
	}
	for liar := range upon.ID(len(s.Names)) {
		for to := upon.ID(0); stage.Lies(liar) && int(to) < len(s.Names); to++ {
			if stage.Down(to) || s.Stack.Model.LockStep && (round == 0 || slices.Collect(stage.Between(liar, to)) != nil) {
				continue
			}
			for _, m := range said {
				lines = append(lines, Line{Op: Say, At: liar, Reaching: new(upon.GroupOf(to)), Said: Speech{message: m}, Round: round})
			}
		}
	}
	return lines
}

// requests has each that a process may make now, with words that tell it from the others.
func (s *Script) requests(stage *Stage) (lines []Line) {
	n := upon.ID(len(s.Names))
	for i := range s.Stack.requests {
		r := &s.Stack.requests[i]
		for at := range n {
			if roles := s.Stack.Roles; stage.Down(at) || roles != nil && s.Roles != nil && !s.Roles[roles.Needed[0]].Has(at) {
				continue
			}
			for _, args := range s.samples(r, at) {
				for peer := range n {
					c := spec.Call{At: at, Verb: r.verb, Peer: peer, Args: args}
					if wanted := peer == 0 && !s.Stack.Addressed(r.verb) || peer != at && s.Stack.Addressed(r.verb); wanted && !stage.spent(c) &&
						stage.Refusal(c)+objection(r.rejects, c, stage.seen) == "" {
						lines = append(lines, Line{Op: Request, At: at, Call: c})
					}
				}
			}
		}
	}
	return lines
}

// samples gives what may fill the slots of a request: each value that it takes, or else one that is new, or else one of a workload.
func (s *Script) samples(r *request, at upon.ID) (all [][]string) {
	const workloads = 16
	fresh := func(prefix string, from int) [][]string {
		for ; ; from++ {
			if word := []string{prefix + strconv.Itoa(from)}; !slices.ContainsFunc(s.Lines, func(l Line) bool { return slices.Equal(l.Call.Args, word) }) {
				return [][]string{word}
			}
		}
	}
	switch {
	case r.slots == 0:
		return [][]string{nil}
	case r.values != nil:
		for _, word := range r.values {
			all = append(all, slices.Repeat([]string{word}, r.slots))
		}
		return all
	case r.slots == 1 && strings.Contains(string(r.form), "<message>"):
		return fresh("m", 1)
	case r.slots == 1 && strings.Contains(string(r.form), "<value>"):
		return fresh("v", at.Rank())
	}
	for seed := uint64(0); seed < workloads && s.Stack.Workload != nil; seed++ {
		for _, c := range s.Stack.Workload(rand.New(rand.NewPCG(seed, 0)), len(s.Names)) {
			if c.Verb == r.verb && c.At == at {
				return [][]string{c.Args}
			}
		}
	}
	return nil
}
