// Package link builds reliable channels between pairs of processes out of unreliable
// ones. Every link both takes and is a [upon.Network]; they differ in what they promise.
//
// Fair-loss links are the bare wire.
//
//   - FL1, fair loss: a message sent infinitely often from a correct process to a
//     correct one is delivered infinitely often.
//   - FL2, finite duplication: one sent finitely often is delivered finitely often.
//   - FL3, no creation: a message delivered with sender s was sent by s.
//
// Stubborn links ([Stubborn]) trade loss for endless repetition.
//
//   - SL1, stubborn delivery: a message sent once from a correct process to a correct
//     one is delivered infinitely often.
//   - SL2 is FL3.
//
// Perfect links ([Perfect], [Acked]) are what most algorithms assume.
//
//   - PL1, reliable delivery: a message from a correct process to a correct one is
//     eventually delivered.
//   - PL2, no duplication: no message is delivered more than once.
//   - PL3 is FL3.
//
// FIFO links ([FIFO], [Windowed]) are perfect links that keep order.
//
//   - FIFO: a correct process delivers a message only after all that its sender had
//     sent it before.
//
// Two sends of equal payloads are two messages. All these links keep their state
// in memory, and only [Windowed] carries on with a process that has restarted. Package linktest checks the properties.
package link

// data is a message with its number among those from one sender to one receiver. The
// parameter names the algorithm, so that two of them can share a lower link.
type data[Algorithm any] struct {
	Seq  int
	Body any
}
