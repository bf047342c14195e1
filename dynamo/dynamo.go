// Package dynamo is a replicated key-value store that goes on answering while the network is split, after
// DeCandia and others, "Dynamo: Amazon's Highly Available Key-value Store".
//
// Both sides of a split may write one key, so the store cannot behave as a single copy. It keeps each
// write until a later one has seen it. A get gives all the values that are left, the siblings, with a
// context. The application merges them, and hands the context to its put: "this replaces what I read".
//
//   - KV1, no creation: a get gives only values that were put under its key.
//   - KV2, no superseded value: no get gives a value beside one that has replaced it.
//   - KV3, no lost write: in the end, gets give each confirmed put, unless a write that had seen it has taken its place.
//   - KV4, no resurrection: in the end, no get gives what a confirmed delete or put has replaced.
//   - KV5, convergence: in the end, all gets of a key give the same values.
//   - KV6, termination: while enough nodes stay up for its quorum, each request is answered unless its process crashes.
//
// A write is confirmed once W nodes have it on disk, so KV3 and KV4 outlast the loss of W-1 nodes or
// disks. Until "the end" a get may be stale. For a store in which none is, see package register.
//
// [New] puts these together. Each is a file, and can be used without those after it.
//
//	[Ring]         which nodes own a key: consistent hashing
//	[Membership]   which nodes are on the ring
//	[Clock]        which writes a version has seen
//	[Siblings]     which versions to keep; [Vectors] and [LastWriterWins] are the ways that lose writes
//	[Replica]      the versions at one node, on stable storage
//	[Coordinator]  gets and writes, by strict or sloppy quorums
//	[ReadRepair]   mends the replicas that a get finds stale
//	[Handoff]      brings a key to its owners, from a node that stood in for one
//	[Tree]         a Merkle tree
//	[AntiEntropy]  mends whatever else differs
//	[Editor]       merges siblings by itself, for a [Counter], a [Set] or a type of your own
//
// Package dynamotest checks the properties.
package dynamo

import (
	"errors"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Store is a replicated map from keys to values of the type V. Any process may make any request, and
// as many at once as it likes. The last argument is the indication that answers it, and may be nil.
//
// A value is sent as it is, so nobody may change it once it is put, or after getting it.
type Store[V any] interface {
	// Get requests the values of a key: none, one, or several that were written concurrently.
	Get(key string, done func(Result[V], error))
	// Put requests that v replace what was seen. With the zero Context it replaces nothing.
	Put(key string, v V, seen Context, done func(Context, error))
	// Delete requests that nothing replace what was seen.
	Delete(key string, seen Context, done func(Context, error))
	// With gives the same store with other quorums. A zero field stays as it is.
	With(Quorums) Store[V]
}

// Result is what a get has found.
type Result[V any] struct {
	Values  []V
	Context Context
}

// Context says which writes of a key a client has seen. It comes with the answer to a get or a write,
// may travel in a message, and is good at any node and at any later time.
type Context struct {
	Key   string
	Clock Clock
}

// The most bytes in a key, and in a value. A number within a value counts for 9, and so do the length of a string or slice and each field, with its name.
const (
	MaxKey   = 1024
	MaxValue = 1 << 20
)

// The errors of a request. One that has timed out may yet take effect, and no other does.
var (
	ErrKey     = errors.New("a key has at most 1,024 bytes")
	ErrValue   = errors.New("a value has at most 1 MiB")
	ErrContext = errors.New("the context is that of another key")
	ErrQuorums = errors.New("quorums are from 1 to N, and N is at most that of the store")
	ErrTimeout = errors.New("too few nodes have answered in time")
)

// Node is one process of a whole store.
type Node[V any] struct {
	*Coordinator[V]
	*Membership
	Replica *Replica[V]
	Handoff *Handoff[V]
}

// New builds a node with every mechanism, or brings one back after a crash. fl must be at least
// fair-loss, and the detector ◇P. All processes have the same Config.
func New[V any](p *upon.Process, fl upon.Network, detector fd.Suspector, c Config) *Node[V] {
	members, replica := NewMembership(p, fl, c), NewReplica[V](p, fl, c)
	handoff := NewHandoff(p, fl, replica, members, c)
	NewAntiEntropy(p, fl, replica, members, c)
	coordinator := NewCoordinator[V](p, fl, detector, members, c)
	if !c.NoRepair {
		NewReadRepair(p, fl, coordinator)
	}
	return &Node[V]{coordinator, members, replica, handoff}
}
