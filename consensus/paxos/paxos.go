// Package paxos is Lamport's single-decree Paxos: consensus among processes that crash
// and recover, on links that lose, repeat and reorder.
//
// A value is chosen once a majority of the acceptors have voted for it in one ballot. The
// proposer may die at that instant, so that nobody knows. A later proposer must not choose
// another value even so, and cannot ask the dead. That is why a ballot has two phases:
//
//	proposer                               acceptors
//	1A  prepare(b)                  -->    promise never to vote below b,
//	                                <--    and tell their last vote     1B  promise
//	2A  accept(b, v), where v is    -->    vote, unless they have
//	    the latest vote told of     <--    promised more since          2B  accepted
//	    decision(v), to the learners
//
// Any majority that promises has a member of the majority that voted, so phase 1 finds a
// chosen value. And the promise keeps its answer true: no lower ballot can succeed later.
//
//	Implements  uniform consensus (C1 to C4, UC4), with an answer after each recovery (C5)
//	Uses        fair-loss links, stable storage; for C1 also Ω and a timer
//	Model       asynchronous, crash-recovery; in the end a majority of acceptors stays up
//	Cost        5n messages and 5 delays for a ballot; an acceptor stores twice, a proposer once
//
// Why it works:
//
//   - C2: a ballot's value is its proposer's own, or that of an earlier ballot.
//   - C3: a learner passes on only its first decision.
//   - UC4, hence C4: say v is chosen in ballot b. A higher ballot hears from an acceptor
//     that voted in b, and did so before it promised. So the latest vote that it hears of
//     is from b or after, and by induction on the ballots all of those are for v.
//   - C1 does not follow: two proposers can outbid each other for ever. See [Consensus].
//
// [Proposer], [Acceptor] and [Learner] are the three parts. [Apart] gives them to different
// processes, and [Consensus] gives every process all three, under a leader.
package paxos

import "github.com/upon/upon"

// Roles says which processes have which part. One may have several.
type Roles struct{ Proposers, Acceptors, Learners upon.Group }

// The messages. A ballot is a number from 1, and 0 stands for none.
type (
	prepare[V any] struct{ Ballot int } // 1A
	promise[V any] struct {             // 1B
		Ballot, VRnd int
		VVal         V // if VRnd > 0
	}
	accept[V any] struct { // 2A
		Ballot int
		Value  V
	}
	accepted[V any] accept[V] // 2B
	decision[V any] struct{ Value V }

	// request asks another process to get a value decided.
	request[V any] struct{ Value V }
)

func sendTo(net upon.Network, group upon.Group, m any) {
	for q := range group.All() {
		net.Send(q, m)
	}
}
