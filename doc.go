// Package upon is the model in which the classic distributed algorithms are
// written: processes that share nothing, each a stack of modules that react to
// events. It follows the book of Cachin, Guerraoui and Rodrigues, whose
// pseudocode opens every clause with "upon event".
//
// # Requests and indications
//
// A module offers an abstraction to the module above it and uses those below.
// A request goes down: "broadcast this". An indication comes up: "this was
// delivered". In Go an abstraction is an interface, whose plain methods are the
// requests and whose On… methods subscribe to the indications.
//
//	   application
//	Broadcast │ ▲ Deliver
//	          ▼ │
//	  reliable broadcast ◄── Crash ── failure detector
//	Broadcast │ ▲ Deliver
//	          ▼ │
//	 best-effort broadcast
//	     Send │ ▲ Deliver
//	          ▼ │
//	       Network
//
// A constructor's parameters are the pseudocode's "Uses" line, the struct is its
// Init clause, and each "upon" clause is one method. A kind of message is a Go
// type: [Deliver] subscribes a method to it. The package example builds a module
// from nothing.
//
// # Receive and deliver
//
// A process receives a message when the network hands it over, at a moment that
// it does not choose. A module delivers a message when it passes it upwards, at a
// moment that it does choose: at once, later, or never, as for a second copy.
// Most algorithms are a rule for what happens between the two.
//
// # Safety and liveness
//
// An abstraction is defined by properties of two kinds. A safety property says
// that something bad never happens, such as delivering a message twice: one event
// breaks it, and nothing mends it afterwards. A liveness property says that
// something good happens in the end, such as a broadcast being delivered: it can
// be judged only once a run has nothing more to show. Doing nothing is always
// safe, so every abstraction needs both.
//
// A process is correct in a run if it does not fail in that run, and faulty
// otherwise, even during the time before it fails. A property is uniform if it
// binds faulty processes too.
//
// # Steps
//
// A process moves in steps. A step is one outside event (a request from the
// application, a message, a timeout, news from a failure detector) and all that
// it triggers. Within a step:
//
//   - A request is an ordinary call.
//   - An indication is queued, and runs after the current handler has returned.
//     No handler is re-entered, so pseudocode transcribes line by line.
//   - Each module's indications keep their order, and the module mounted last goes
//     first: what an indication causes above ends before the next comes from below.
//   - After every handler, the guards set with [Module.When] run until none holds.
//
// What a step stored is durable before its messages leave. A crash falls between
// two steps, and may lose any message of the dead process that is still in flight:
// that is how a process dies halfway through a broadcast.
//
// # The contract
//
// A module keeps five rules, and in return runs unchanged under every runtime.
//
//  1. It reaches the world only through its [Process], its [Module] and the modules
//     below it: no goroutine, lock, global, wall clock or math/rand.
//  2. Its handlers return. To wait, it sets a timer or a guard.
//  3. A message never changes once sent, and holds only what a wire can carry:
//     exported fields, no function or channel, and as an interface only a type to
//     which its receiver has subscribed: see [Register].
//  4. Every message has a subscriber.
//  5. Two instances of one algorithm share a lower module only through [Scopes].
//
// A runtime that sees a rule broken stops with a [Breach], which names the remedy.
// Ranging over a Go map is legal, but its order differs from run to run, so a
// failure may not repeat: [Set], [Map] and [Group] iterate in a fixed order.
package upon
