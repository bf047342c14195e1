package linear_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/linear"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// tickets is the property of the package comment: each request gets the next number.
var tickets = linear.Property("LIN", func(h *spec.History) (all []linear.Operation[int]) {
	for _, o := range spec.Operations(h.Events) {
		all = append(all, linear.Operation[int]{Operation: o, Object: "tickets", Step: func(count int) (int, bool) {
			return count + 1, o.Answers == nil || o.Answers[0].Value == count
		}})
	}
	return all
})

func asks(at upon.ID) trace.Event { return trace.Event{Kind: trace.Request, At: at, Name: "asks"} }

func gets(at upon.ID, ticket int) trace.Event {
	return trace.Event{Kind: trace.Indicate, At: at, Name: "gets <ticket>", Value: spec.Reply{To: 1, Value: ticket}}
}

func judge(events ...trace.Event) *spec.Violation {
	var h spec.History
	h.Read(trace.Trace{Names: trace.Numbered(3), Events: events})
	return tickets.Judge(&h)
}

func TestOnlyRequestsThatOverlapMayChangePlaces(t *testing.T) {
	assert.Nil(t, judge(asks(0), asks(1), gets(0, 1), gets(1, 0)))
	assert.Nil(t, judge(asks(0), trace.Event{Kind: trace.Crash}, asks(1), gets(1, 0), asks(2), gets(2, 2)), "one with no answer takes effect at any later time")
	v := judge(asks(0), gets(0, 0), asks(1), gets(1, 0), asks(2), gets(2, 2))
	require.NotNil(t, v)
	assert.Equal(t, map[int]string{1: "before the request", 3: "fits no order"}, v.Marks)
	assert.Contains(t, v.What, "P2 gets 0, and no single copy")
}

func TestAHistoryThatIsTooHardIsInconclusive(t *testing.T) {
	const crowd = 40
	hard := spec.Spec[any]{
		Name: "tickets", Properties: []spec.Property{tickets}, Indications: []spec.Indication[any]{{Form: "gets <ticket>", Past: "got"}},
		Requests: []spec.Request[any]{
			{Form: "waits", Do: func(any, spec.Call) {}},
			{Form: "asks", Do: func(_ any, c spec.Call) { c.Answer("gets", crowd+1) }},
		},
		Workload: func(*rand.Rand, int) []spec.Call {
			return append(slices.Repeat([]spec.Call{{Verb: "waits"}}, crowd), spec.Call{Verb: "asks"})
		},
	}
	report, err := check.RandomReport(hard, sim.FailureFree, func(*upon.Process, upon.Network) any { return 0 }, check.Schedules(1))
	require.NoError(t, err)
	assert.Equal(t, check.Inconclusive, report.Verdict)
	assert.Contains(t, report.String(), "a run could not be judged")
}
