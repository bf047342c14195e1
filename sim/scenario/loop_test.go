package scenario_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
)

// A window of heartbeat-fd is two periods, after which all is as it was.
const beating = `algorithm heartbeat-fd
processes 2
wait 40ms
loop
wait 20ms
repeat
expect holds PFD1
`

func TestALoopSettlesARunOnlyIfItCanGoOnForEver(t *testing.T) {
	o, err := play(beating)
	require.NoError(t, err)
	assert.Equal(t, spec.Holds, o.checks[0].Verdict)
	assert.Contains(t, o.picture(), "repeat for ever")
	assert.Contains(t, scenario.Record(o.script.Stack, o.stage.Trace(), 0, true).String(), "\nloop\nwait 20ms\nrepeat\n")

	for cause, source := range map[string]string{
		"nothing says what is to repeat":  strings.Replace(beating, "loop\n", "", 1),
		"P1 is not in the state":          strings.Replace(beating, "wait 20ms", "wait 10ms", 1),
		"time would stand still":          "algorithm heartbeat-fd\nprocesses 2\nloop\nrepeat",
		"would never reach P1":            "algorithm beb\nprocesses 2\nP2 broadcasts m\nloop\nrepeat",
		"messages in flight are not":      "algorithm beb\nprocesses 2\nP1 broadcasts m\nloop\nP2 receives m from P1\nrepeat",
		"would never tell the truth":      "algorithm lazy-rb\nprocesses 2\nP1 crashes\nloop\nrepeat",
		"a timer is running":              "algorithm stubborn-link\nprocesses 2\nloop\nP1 times out\nrepeat",
		"only receipts and timeouts that": "algorithm omega\nprocesses 2\nloop\nP1 suspects P2\nP1 restores P2\nrepeat",
	} {
		_, err := play(source)
		assert.ErrorContains(t, err, cause)
	}
}

func TestIdlingStopsShortOfWhatFallsDue(t *testing.T) {
	const start = "algorithm heartbeat-fd\nprocesses 2\nP1 idles 10ms\n"
	o, err := play(start + "P2 times out\nP1 receives from P2\n")
	require.NoError(t, err)
	sent, _ := o.stage.Traffic(0)
	assert.Zero(t, sent, "the timer of P1 is due, and has yet to fire")
	assert.Contains(t, scenario.Record(o.script.Stack, o.stage.Trace(), 0, true).String(), "P1 idles 10ms\nP2 times out\nP1 receives ")

	_, err = play("algorithm adaptive-fd\nprocesses 2\nP1 idles 11ms")
	assert.ErrorContains(t, err, "a timer of P1 falls due in 10ms")
}

func TestDrawsFixTheChoicesOfAProcess(t *testing.T) {
	for draw, receiver := range map[string]string{"1": "P2", "2": "P3", "99": "P3"} {
		o, err := play("algorithm gossip fanout=1\nprocesses 3\nP1 draws 0\nP1 DRAWS " + draw + "\nP1 broadcasts m\n")
		require.NoError(t, err)
		assert.Contains(t, o.picture(), "m) to "+receiver)
	}
}
