/* Paxos with its parts apart: P proposers, which are also the learners, and A acceptors.
   Proposer p runs the one ballot p+1, for the value p+1. Any message may be late for ever.
   It is pruned by hand: a message that can no longer do anything is dropped at once.
   With FAULT, a proposer keeps its own value. */

#include "common.h"

#define ACCEPTORS (BIT(A) - 1)
#define QUORUM (A / 2 + 1)

byte rnd[A], vrnd[A];                                /* a vote's value is value[vrnd-1] */
byte phase[P], answered[P], latest[P], value[P];     /* phase 0 is before the ballot, and 3 after */
byte decided[P];
byte prepare[P], accept[P], accepted[P], decision[P]; /* the far ends of those in flight */
byte promise[P * A];                                 /* one more than the vrnd that it tells of */

inline promised(a, ballot) {
	rnd[a] = ballot;
	for (i : 0 .. ballot - 1) {
		prepare[i] = prepare[i] & ~BIT(a);
		accept[i] = (i + 1 < ballot -> accept[i] & ~BIT(a) : accept[i])
	}
}

inline propose(p) {
	phase[p] = 1; value[p] = p + 1;
	for (i : 0 .. A - 1) { prepare[p] = prepare[p] | (rnd[i] < p + 1 -> BIT(i) : 0) }
}

inline onPrepare(p, a) {
	promised(a, p + 1);
	promise[p * A + a] = (phase[p] == 1 -> vrnd[a] + 1 : 0)
}

inline onPromise(p, a) {
#ifndef FAULT
	if
	:: promise[p * A + a] - 1 > latest[p] -> latest[p] = promise[p * A + a] - 1; value[p] = value[latest[p] - 1]
	:: else
	fi;
#endif
	promise[p * A + a] = 0; answered[p] = answered[p] | BIT(a);
	if
	:: COUNT(answered[p]) == QUORUM ->
		phase[p] = 2; answered[p] = 0; latest[p] = 0;
		for (i : 0 .. A - 1) {
			promise[p * A + i] = 0;
			accept[p] = accept[p] | (rnd[i] <= p + 1 -> BIT(i) : 0)
		}
	:: else
	fi
}

inline onAccept(p, a) {
	promised(a, p + 1);
	vrnd[a] = p + 1; accept[p] = accept[p] & ~BIT(a);
	accepted[p] = accepted[p] | (phase[p] == 2 -> BIT(a) : 0)
}

inline onAccepted(p, a) {
	accepted[p] = accepted[p] & ~BIT(a); answered[p] = answered[p] | BIT(a);
	if
	:: COUNT(answered[p]) == QUORUM ->
		phase[p] = 3; answered[p] = 0; accepted[p] = 0;
		for (i : 0 .. P - 1) { decision[p] = decision[p] | (decided[i] == 0 -> BIT(i) : 0) }
	:: else
	fi
}

inline onDecision(p, l) {
	decided[l] = value[p];
	assert(phase[value[p] - 1] > 0);                         /* validity */
	for (i : 0 .. P - 1) {
		assert(decided[i] == 0 || decided[i] == decided[l]); /* agreement */
		decision[i] = decision[i] & ~BIT(l)
	}
}

#define WITH_ACCEPTOR(p, a) \
	:: d_step { HAS(prepare[p], a) -> onPrepare(p, a); skip } \
	:: d_step { promise[p * A + a] -> onPromise(p, a); skip } \
	:: d_step { HAS(accept[p], a) -> onAccept(p, a); skip } \
	:: d_step { HAS(accepted[p], a) -> onAccepted(p, a); skip }
#define WITH_LEARNER(p, l) :: d_step { HAS(decision[p], l) -> onDecision(p, l); skip }
#define PROPOSER(p) \
	:: d_step { phase[p] == 0 && decided[p] == 0 -> propose(p); skip } \
	INNER(A, WITH_ACCEPTOR, p) INNER(P, WITH_LEARNER, p)

active proctype paxos() {
end:
	do
	OUTER(P, PROPOSER)
	od
}
