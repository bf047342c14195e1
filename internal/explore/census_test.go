package explore_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// odometer makes each series of choices in turn, as a run asks for them.
type odometer struct {
	chosen, faces []int
	at            int
}

func (o *odometer) choose(faces int) int {
	if o.at == len(o.chosen) {
		o.chosen, o.faces = append(o.chosen, 0), append(o.faces, faces)
	}
	o.at++
	return o.chosen[o.at-1]
}

func (o *odometer) next() bool {
	for i := len(o.chosen) - 1; i >= 0; i-- {
		if o.chosen[i]++; o.chosen[i] < o.faces[i] {
			o.chosen, o.faces, o.at = o.chosen[:i+1], o.faces[:i+1], 0
			return true
		}
	}
	return false
}

// bruteForce plays each execution in a whole system. A liar says nothing, 0 or 1, and the first process draws one of some keys.
func bruteForce(t *testing.T, stack *scenario.Stack, n, keys int, properties []spec.Property) (executions, violations uint64) {
	var o odometer
	var stage scenario.Stage
	model, inputs := stack.Model, stack.Inputs(n)
	for more := true; more; more = o.next() {
		require.NoError(t, stage.Open(stack, sim.Config{N: n, Forced: [][]int{{o.choose(keys)}}}))
		calls, room := inputs[o.choose(len(inputs))], model.Crashes.Of(n)
		fails := func(at upon.ID, can bool, fail func(upon.ID) error) bool {
			if !can || room == 0 || !stage.Correct(at) || o.choose(2) == 0 {
				return false
			}
			room--
			require.NoError(t, fail(at))
			return true
		}
		twin := false // it differs from another only in the input of a liar
		for _, call := range calls {
			if fails(call.At, model.Lies, stage.Turn) {
				twin = twin || call.Args[0] == "0"
			} else {
				fails(call.At, model.Omissions, stage.Omit)
				require.NoError(t, stage.Make(call))
			}
		}
		for round := 1; !stage.Settled() && !twin; round++ {
			require.NoError(t, stage.BeginRound(round))
			for at := range upon.ID(n) {
				fails(at, !model.Lies, stage.Crash)
			}
			disturb(t, &stage, &o, round)
			require.NoError(t, stage.EndRound(round))
		}
		if !twin {
			executions++
			violations += uint64(count(slices.ContainsFunc(properties, func(p spec.Property) bool { return p.Judge(stage.History()) != nil })))
		}
	}
	return executions, violations
}

// disturb loses any of the round's messages that can be lost, even those for the dead, and tells the lies.
func disturb(t *testing.T, stage *scenario.Stage, o *odometer, round int) {
	model, seen := stage.Config().Model, 0
	for _, e := range stage.Trace().Events {
		if e.Kind == trace.Round {
			seen = e.Message
		}
		omits := func(id upon.ID) bool { return !stage.Correct(id) && !stage.Down(id) }
		if e.Kind == trace.Send && seen == round && (model.Links == sim.FairLossLinks || !stage.Correct(e.At) || omits(e.Peer)) &&
			o.choose(2) == 1 && !stage.Down(e.Peer) {
			require.NoError(t, stage.Lose(e.Message))
		}
	}
	for liar := range stage.History().Liars.All() {
		for to := range stage.History().Correct.All() {
			if lie := o.choose(3); lie > 0 {
				script, err := scenario.Parse("", strings.NewReader(fmt.Sprintf("processes %d\n%v says %d to %v", stage.Config().N, liar, lie-1, to)),
					func(string) (*scenario.Stack, error) { return stage.Stack(), nil })
				require.NoError(t, err)
				_, err = script.Play(stage)
				require.NoError(t, err)
			}
		}
	}
}

func TestACensusCountsAsBruteForceDoes(t *testing.T) {
	for _, c := range []struct {
		lines, property string
		n, keys         int
	}{
		{"floodset rounds=2; allow 2 crashes", "agreement", 4, 1},
		{"delta-floodset; allow 2 crashes", "agreement", 4, 1},
		{"early-stopping rounds=2; allow 2 crashes", "agreement", 4, 1},
		{"early-stopping; allow 2 crashes", "early-decision", 4, 1},
		{"rotating-coordinator; allow 3 crashes", "early-decision", 4, 1},
		{"rotating-coordinator; allow 1 crash; allow omissions", "uniform-agreement", 3, 1},
		{"two-phase-commit; allow 2 crashes", "strong-termination", 3, 1},
		{"three-phase-commit; allow 2 crashes", "agreement", 3, 1},
		{"two-phase-commit; allow 0 crashes; links fair-loss", "strong-termination", 3, 1},
		{"random-attack rounds=3", "agreement", 2, 3},
		{"phase-king; allow 1 liar", "validity", 2, 1},
	} {
		t.Run(c.lines, func(t *testing.T) {
			t.Parallel()
			lines := strings.Split(c.lines, "; ")
			stack, err := catalog.Stack(lines[0])
			for _, line := range lines[1:] {
				require.NoError(t, err)
				stack, err = stack.With(line)
			}
			require.NoError(t, err)
			report, err := check.Explore(stack, check.Processes(c.n, c.n), check.Properties(c.property))
			require.NoError(t, err)
			executions, violations := bruteForce(t, stack, c.n, c.keys, []spec.Property{report.Results[0].Property})
			got := report.Search.Counts[0]
			assert.Equal(t, [2]uint64{executions, violations}, [2]uint64{got.Executions, got.Violations})
			assert.Equal(t, violations+got.OtherViolations > 0, report.Verdict == check.Violated)
			t.Log(executions, violations)
		})
	}
}
