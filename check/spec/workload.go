package spec

import (
	"math/rand/v2"
	"strconv"

	"github.com/upon/upon"
)

// Workload is mostly a few messages, since most faults need only one or two. It also
// has what a solution is apt to forget: bursts from one process, equal payloads,
// requests from inside a delivery, chains of answers, and now and then a long series.
func (k Messages) Workload(r *rand.Rand, n int) []Call {
	count := []int{1, 1, 1, 2, 2, 2, 3, 3, 4, 6}[r.IntN(10)]
	burst, equal, react := r.IntN(6) < count, r.IntN(4) == 0, r.IntN(3) == 0
	if r.IntN(20*n) == 0 {
		count, burst = 8+r.IntN(1+400/(n*n)), true
	}
	calls := make([]Call, count)
	for i := range calls {
		c := &calls[i]
		*c = Call{At: upon.ID(r.IntN(n)), Verb: k.Send, Args: []string{"m" + strconv.Itoa(i+1)}}
		if k.Addressed {
			c.Peer = upon.ID(r.IntN(n))
		}
		if i == 0 {
			continue
		}
		if burst {
			c.At = calls[0].At
			if k.Addressed && r.IntN(4) > 0 {
				c.Peer = calls[0].Peer
			}
		}
		if equal && r.IntN(2) == 0 {
			c.Args = calls[r.IntN(i)].Args
		}
		if react && r.IntN(2) == 0 {
			cause := calls[r.IntN(i)]
			if c.When = (&Cue{Verb: k.Deliver, Value: cause.Args[0]}); k.Addressed {
				c.At = cause.Peer
			}
		}
	}
	if !burst && count > 2 && r.IntN(2) == 0 {
		k.converse(r, calls)
	}
	return calls
}

// Long is one workload after another, each with payloads of its own.
func (k Messages) Long(r *rand.Rand, n, count int) (calls []Call) {
	for len(calls) < count {
		before := len(calls)
		rename := func(payload string) string {
			number, _ := strconv.Atoi(payload[1:]) // Workload has named it
			return "m" + strconv.Itoa(before+number)
		}
		for _, c := range k.Workload(r, n) {
			if c.Args = []string{rename(c.Args[0])}; c.When != nil {
				c.When = &Cue{Verb: c.When.Verb, Value: rename(c.When.Value)}
			}
			calls = append(calls, c)
		}
	}
	return calls[:count]
}

// converse makes each call an answer to the one before. Between pairs, the chain starts
// beside a first message, and ends at the same receiver, which it may reach sooner.
func (k Messages) converse(r *rand.Rand, calls []Call) {
	for i := 1; i < len(calls); i++ {
		c, cause := &calls[i], calls[i-1]
		if c.When = (&Cue{Verb: k.Deliver, Value: cause.Args[0]}); k.Addressed {
			c.At = cause.Peer
		}
	}
	if k.Addressed && r.IntN(4) > 0 {
		calls[1].At, calls[1].When, calls[len(calls)-1].Peer = calls[0].At, nil, calls[0].Peer
	}
}

// Small is one message; two from one process, different and equal; a message with its answer, which
// between pairs may overtake an earlier one; and two at once from two, with and without the first
// in rank. Among one or two processes it also has three messages from one.
func (k Messages) Small(n int) [][]Call {
	first, second, last := upon.ID(0), upon.ID(min(1, n-1)), upon.ID(n-1)
	call := func(at, to upon.ID, payload, cue string) Call {
		c := Call{At: at, Verb: k.Send, Args: []string{payload}}
		if k.Addressed {
			c.Peer = to
		}
		if cue != "" {
			c.When = &Cue{Verb: k.Deliver, Value: cue}
		}
		return c
	}
	answered := []Call{call(first, second, "m1", ""), call(second, last, "m2", "m1")}
	if k.Addressed {
		answered = append([]Call{call(first, last, "m0", "")}, answered...)
	}
	all := [][]Call{
		{call(second, last, "m1", "")},
		{call(last, first, "m1", ""), call(last, first, "m2", "")},
		{call(first, first, "m1", ""), call(first, first, "m1", "")},
		answered,
		{call(first, second, "m1", ""), call(last, second, "m2", "")},
	}
	if n > 2 {
		return append(all, []Call{call(second, first, "m1", ""), call(last, first, "m2", "")})
	}
	return append(all, []Call{call(last, first, "m1", ""), call(last, first, "m2", ""), call(last, first, "m3", "")})
}
