package dynamo

import (
	"cmp"
	"fmt"
	"time"

	"github.com/upon/upon"
)

// Config says how a store works. The zero Config is the paper's: three copies, sloppy quorums of two, and siblings.
type Config struct {
	Quorums
	// Strict has requests go to the owners of a key alone. If R+W > N a get then sees every confirmed
	// write, while no node joins or leaves. The price is that a request waits while too many owners are away.
	Strict bool
	// NoRepair has [New] leave out [ReadRepair], so that a get never leads to a write.
	NoRepair bool
	// Versioning is [Dots] unless it is set.
	Versioning Versioning
	// Tokens is how many places each node has on the ring: 256 unless it is set.
	Tokens int
	// Founders are on the ring at first: all processes, unless it is set.
	Founders upon.Group
	// Retry is how often a request is sent again, and Period how often nodes hand off, compare
	// and gossip. They are 100 ms and a second unless they are set.
	Retry, Period time.Duration
	// Timeout, if set, is how long a request waits before it fails with [ErrTimeout].
	Timeout time.Duration
}

// Quorums say that a key has N copies, that a get waits for R, and a write for W. N is 3 unless
// it is set, and R and W are a majority of N. None counts for more than the ring has nodes.
type Quorums struct{ N, R, W int }

// complete fills in the defaults, and fails the step if the rest makes no sense.
func (c Config) complete(p *upon.Process) Config {
	const mostTokens = 4096
	c.N, c.Tokens = cmp.Or(c.N, 3), cmp.Or(c.Tokens, 256)
	c.R, c.W = cmp.Or(c.R, c.N/2+1), cmp.Or(c.W, c.N/2+1)
	c.Retry, c.Period = cmp.Or(c.Retry, 100*time.Millisecond), cmp.Or(c.Period, time.Second)
	all := upon.GroupOf(p.All()...)
	if c.Founders = cmp.Or(c.Founders, all); c.Versioning == nil {
		c.Versioning = Dots{}
	}
	refuse := func(when bool, remedy, what string, args ...any) {
		if when {
			panic(&upon.Breach{Kind: upon.Refused, What: fmt.Sprintf("was given "+what, args...), Remedy: remedy})
		}
	}
	refuse(!c.within(c.N), "Keep R and W from 1 to N.", "N = %d, R = %d and W = %d", c.N, c.R, c.W)
	refuse(c.Tokens < 1 || c.Tokens > mostTokens, "Give it 1 to 4,096.", "%d tokens", c.Tokens)
	refuse(min(c.Retry, c.Period, c.Timeout) < 0, "Leave it zero for the default.", "a time below zero")
	refuse(!c.Founders.SubsetOf(all), "Name only processes of the system.", "the founders %v", c.Founders)
	return c
}

func (q Quorums) within(copies int) bool {
	return min(q.R, q.W) >= 1 && max(q.R, q.W) <= q.N && q.N <= copies
}

// with gives q changed by the fields of other that are set.
func (q Quorums) with(other Quorums) Quorums {
	n := cmp.Or(other.N, q.N)
	return Quorums{n, cmp.Or(other.R, min(q.R, n)), cmp.Or(other.W, min(q.W, n))}
}
