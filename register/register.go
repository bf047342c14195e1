// Package register gives processes that only pass messages a shared memory: named variables that any of
// them can read and write, as if there were one copy.
//
//   - AR1, termination: each request is answered, unless its process crashes.
//   - AR2, linearizability: each request seems to take effect at one instant, between the time when it is
//     made and its answer. A write whose process crashes takes effect at any later instant, or never.
//
// In the first of these runs P3 reads the old value after P2 has read the new, so there is no instant for the write:
//
//	P1 [------- write 1 -------]     P1 [------- write 1 -------]
//	P2   [read: 1]                   P2   [read: 0]
//	P3              [read: 0]        P3              [read: 1]
//	not linearizable                 linearizable
//
// Linearizability is the C of CAP. While the network is split, a side with no majority must wait: see package dynamo for the
// other choice. A register has no compare-and-swap, which would take consensus. Package registertest checks the properties.
package register

// Registers is an atomic register for each key. Any process may make any request, and as many
// at once as it likes. The last argument is the indication that answers it.
//
// A value is sent as it is, so nobody may change it once it is written, or after reading it.
type Registers[V any] interface {
	// Read requests the value of a key. It is V's zero, and not found, if none has been written.
	Read(key string, done func(v V, found bool))
	// Write requests that a key have a value. done may be nil.
	Write(key string, v V, done func())
}
