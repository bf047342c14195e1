package broadcasttest

import (
	"math/rand/v2"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
)

// workload is mostly a few broadcasts, since most faults need only one or two. It
// also has what a solution is apt to forget: bursts from one process, equal
// payloads, broadcasts from inside a delivery, and now and then a long series.
func workload(r *rand.Rand, n int) []spec.Call {
	count := []int{1, 1, 1, 2, 2, 2, 3, 3, 4, 6}[r.IntN(10)]
	burst, equal, react := r.IntN(6) < count, r.IntN(4) == 0, r.IntN(3) == 0
	if r.IntN(20*n) == 0 {
		count, burst = 8+r.IntN(1+400/(n*n)), true
	}
	calls := make([]spec.Call, count)
	for i := range calls {
		c := &calls[i]
		*c = spec.Call{At: upon.ID(r.IntN(n)), Verb: Messages.Send, Args: []string{"m" + strconv.Itoa(i+1)}}
		if i == 0 {
			continue
		}
		if burst {
			c.At = calls[0].At
		}
		if equal && r.IntN(2) == 0 {
			c.Args = calls[r.IntN(i)].Args
		}
		if react && r.IntN(2) == 0 {
			c.When = &spec.Cue{Verb: Messages.Deliver, Value: calls[r.IntN(i)].Args[0]}
		}
	}
	return calls
}
