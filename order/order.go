// Package order delivers messages in an agreed order. Order is a second axis, apart
// from reliability: each broadcast here is a broadcast.Broadcaster that runs on
// another, holds messages back until their turn, and keeps RB1 to RB4.
//
// Message m causally precedes m' if one process broadcast m and then m', if one
// delivered m and then broadcast m', or by a chain of the two.
//
//   - FIFO, FIFO order ([FIFO]): a correct process delivers a message only after all
//     that its sender had broadcast before it.
//   - CB, causal order ([Causal]): a process delivers a message only after all that
//     causally precede it. [CausalLink] does the same between pairs.
//   - TO, total order ([Lamport], [ABCAST], [Sequencer]): two correct processes that
//     both deliver m and m' do so in the same order.
//   - UTO, uniform total order: so do any two processes, correct or not.
//
// Causal order implies FIFO order. Total order implies neither, and neither implies it.
// P1 broadcasts a, and P2 broadcasts b; the columns are the deliveries:
//
//	a, b concurrent     P2 delivered a first
//	P1  a b             P1  b a
//	P2  b a             P3  b a
//	causal, not total   total, not causal
//
// Package ordertest checks the properties.
package order
