/* Majority-ack uniform reliable broadcast among N, of which up to F crash. The first broadcasts
   one message. It is pruned by hand: copies for a process that has delivered or crashed are
   dropped at once. With FAULT, the majority is rounded down. */

#include "common.h"

#define ALL (BIT(N) - 1)
#ifdef FAULT
#define MAJORITY (N / 2)
#else
#define MAJORITY (N / 2 + 1)
#endif

byte down, relayed, delivered;
byte flight[N], ack[N]; /* the senders, by receiver */

inline relay(p) {
	relayed = relayed | BIT(p);
	for (i : 0 .. N - 1) { flight[i] = flight[i] | (HAS(delivered | down, i) -> 0 : BIT(p)) }
}

/* Liveness is judged where nothing more must happen: what the dead have in flight may be lost. */
inline judge() {
	j = !HAS(relayed, 0);
	for (i : 0 .. N - 1) { j = j | flight[i] & ~down };
	assert(j || (delivered | down) == ALL || delivered == 0 && HAS(down, 0))
}

inline onData(p, from) {
	flight[p] = flight[p] & ~BIT(from); ack[p] = ack[p] | BIT(from);
	if
	:: !HAS(relayed, p) -> relay(p)
	:: else
	fi;
	if
	:: COUNT(ack[p]) >= MAJORITY -> delivered = delivered | BIT(p); ack[p] = 0; flight[p] = 0
	:: else
	fi;
	judge()
}

#define COPY(p, from) :: d_step { HAS(flight[p], from) -> onData(p, from) }
#define PROCESS(p) \
	:: d_step { !HAS(down, p) && COUNT(down) < F -> down = down | BIT(p); relayed = relayed | BIT(p); flight[p] = 0; ack[p] = 0; judge() } \
	INNER(N, COPY, p)

active proctype majority() {
end:
	do
	:: d_step { !HAS(relayed, 0) -> relay(0); skip }
	OUTER(N, PROCESS)
	od
}
