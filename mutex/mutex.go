// Package mutex lets one process at a time into a critical section, with nothing but messages.
//
//   - ME1, mutual exclusion: no two processes hold the lock at once. One that crashes holds it no more.
//   - ME2, liveness: if each holder releases the lock or crashes, every request of a correct process
//     is eventually granted.
//   - ME3, fairness: if one request happened before another, it is granted first.
//   - ME4, no spurious grant: the lock is granted only to a process that waits for it.
//
// In both of these runs r is a request, [ ] the time that the lock is held, and the slope a message
// of the application:
//
//	P1 --r-----[--]-------    P1 --r-----------[--]-
//	        \                         \
//	P2 ------r------[--]--    P2 ------r-[--]-------
//	fair                      not fair
//
// An algorithm can know of such a chain only if the application's messages go through it, so one
// that is [Fair] is also a network.
//
//	                  fair  may crash    messages for an entry
//	[Central]         yes   none         3
//	[RicartAgrawala]  yes   none         2(n-1)
//	[TokenRing]       no    none         1 to n, and they never stop
//	[Failover]        no    all but one  3
//
// Package mutextest checks the properties.
package mutex

import "github.com/upon/upon"

// Mutex is one lock. A process acquires it, is granted it, and releases it, in that order and
// any number of times. A request out of that order is a [upon.Breach].
type Mutex interface {
	// Acquire requests the lock.
	Acquire()
	// OnGrant subscribes to ⟨Grant⟩.
	OnGrant(func())
	// Release gives the lock back.
	Release()
}

// Fair is a lock that carries the application's messages, as perfect links do, and so learns
// which requests happened before which.
type Fair interface {
	Mutex
	upon.Network
}

// Phase is where a process stands with the lock.
type Phase int

// The phases, which follow each other round.
const (
	Released Phase = iota
	Wanted
	Held
)

func (p Phase) String() string { return [...]string{"released", "wanted", "held"}[p%3] }

// Client is the application's side of a lock, for an algorithm to embed: it keeps the phase,
// triggers Grant, and refuses a request that is out of order.
type Client struct {
	phase Phase
	grant *upon.Indication[struct{}]
}

// NewClient gives a module the indication Grant.
func NewClient(m *upon.Module) Client { return Client{grant: upon.NewIndication[struct{}](m, "Grant")} }

// OnGrant subscribes to ⟨Grant⟩.
func (c *Client) OnGrant(h func()) { c.grant.Handle(func(struct{}) { h() }) }

// Phase gives the present one.
func (c *Client) Phase() Phase { return c.phase }

// Want begins an Acquire.
func (c *Client) Want() {
	if c.phase != Released {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: "asked again for a lock that it has not released",
			Remedy: "The lock is not reentrant. Wait for the grant, and call Release, before the next Acquire.",
		})
	}
	c.phase = Wanted
}

// Enter triggers ⟨Grant⟩.
func (c *Client) Enter() {
	c.phase = Held
	c.grant.Trigger(struct{}{})
}

// Leave begins a Release.
func (c *Client) Leave() {
	if c.phase != Held {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: "released a lock that it does not hold",
			Remedy: "Call Release once for each grant, from the handler given to OnGrant or later.",
		})
	}
	c.phase = Released
}

// token is the right to enter. The parameter names the algorithm, which gives each a type of its own.
type token[Algorithm any] struct{}
