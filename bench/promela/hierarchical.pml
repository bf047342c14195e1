/* Hierarchical consensus among N, of which up to F crash, with a perfect detector. Process p
   proposes p+1. It is pruned by hand: a process is told nothing of those after it, and nothing
   once it has decided. With FAULT, a late message is adopted. */

#include "common.h"

#define BEFORE(p) (BIT(p) - 1)

byte down, proposed, decision[N];
byte proposal[N], proposer[N];
byte heard[N];  /* the leaders that are delivered or detected */
byte flight[N]; /* the senders, by receiver */

inline forget(p) { proposal[p] = 0; proposer[p] = 0; heard[p] = 0; flight[p] = 0 }

/* Liveness is judged where nothing more must happen: what the dead have in flight may be lost. */
inline judge() {
	j = (BIT(N) - 1) & ~(proposed | down);
	for (i : 0 .. N - 1) { j = j | (HAS(down, i) || decision[i] -> 0 : flight[i] & ~down | down & BEFORE(i) & ~heard[i]) };
	for (i : 0 .. N - 1) { assert(j || HAS(down, i) || decision[i]) };
	skip
}

inline lead(p) {
	if
	:: proposal[p] && heard[p] == BEFORE(p) ->
		decision[p] = proposal[p]; forget(p);
		for (i : 0 .. N - 1) {
			assert(HAS(down, i) || decision[i] == 0 || decision[i] == decision[p]); /* agreement */
			flight[i] = flight[i] | (i > p && !HAS(down, i) && decision[i] == 0 -> BIT(p) : 0)
		}
	:: else
	fi;
	judge()
}

inline onDecided(p, q) {
	flight[p] = flight[p] & ~BIT(q); heard[p] = heard[p] | BIT(q);
	if
#ifdef FAULT
	:: true ->
#else
	:: q + 1 > proposer[p] ->
#endif
		proposal[p] = decision[q]; proposer[p] = q + 1
#ifndef FAULT
	:: else
#endif
	fi;
	lead(p)
}

#define ACTIVE(p) (!HAS(down, p) && decision[p] == 0)
#define PEER(p, q) \
	:: d_step { HAS(flight[p], q) -> onDecided(p, q) } \
	:: d_step { ACTIVE(p) && HAS(down & BEFORE(p) & ~heard[p], q) -> heard[p] = heard[p] | BIT(q); lead(p) }
#define PROCESS(p) \
	:: d_step { !HAS(proposed | down, p) -> proposed = proposed | BIT(p); \
		proposal[p] = (proposal[p] || decision[p] -> proposal[p] : p + 1); lead(p) } \
	:: d_step { !HAS(down, p) && COUNT(down) < F -> down = down | BIT(p); proposed = proposed | BIT(p); forget(p); judge() } \
	INNER(N, PEER, p)

active proctype hierarchical() {
end:
	do
	OUTER(N, PROCESS)
	od
}
