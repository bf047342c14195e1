package planted

import "github.com/upon/upon/check/spec"

func orders() []Fault {
	fifo, causal, pairs := in("fifo", "order/fifo.go"), in("causal", "order/causal.go"), in("causal-link", "order/causallink.go")
	lamport, abcast, sequencer := in("lamport-to", "order/lamport.go"), in("abcast", "order/abcast.go"), in("sequencer", "order/sequencer.go")
	const inTurn = "to.deliverInTurn() // RB4"
	return []Fault{
		fifo("does-not-hold-back", "FIFO", "Put(d.Seq, d.Body)", "Put(frb.pending[s].Next(), d.Body)"),
		fifo("frees-only-one", "RB1 RB4", "frb.deliver.Trigger(s, m)", "frb.deliver.Trigger(s, m); break"),

		causal("is-only-fifo", "CB", "ok && d.Past.LessEq(crb.vc)", "ok && true"),
		causal("waits-for-an-equal-vector", "RB4", "d.Past.LessEq(crb.vc)", "d.Past.Order(crb.vc) == clock.Equal"),
		causal("looks-round-only-once", "RB4", "again = crb.tryDeliver(q) || again", "for crb.tryDeliver(q) {}").
			within(Search{Processes: 3, Requests: []spec.Call{broadcast(2, "a"), broadcast(1, "b"), broadcast(1, "c")}}),
		causal("counts-after-the-application-has-answered", "CB",
			"crb.vc = crb.vc.Tick(s)", "crb.before, crb.vc = crb.vc, crb.vc.Tick(s)",
			"vc      clock.Vector", "before, vc clock.Vector",
			"crb.rb.Broadcast(stamped{Past: crb.vc,", "past := crb.vc; if len(crb.before) > 0 && crb.before[crb.self] == past[crb.self] { past = crb.before }; crb.rb.Broadcast(stamped{Past: past,"),

		pairs("tests-for-equality", "PL1", "d.Sent.At(k, cl.self) > cl.sent", "d.Sent.At(k, cl.self) != cl.sent"),
		pairs("counts-a-message-to-itself", "PL1", "if q == cl.self {", "if false {", "cl.pending[p].Put(d.Sent.At(p, cl.self)-1, d)",
			"if p == cl.self && d.Sent.At(p, p) != cl.sent.At(p, p)+1 { return }; cl.pending[p].Put(d.Sent.At(p, cl.self)-1, d)"),
		pairs("learns-nothing-of-others", "CB", "cl.sent = cl.sent.Merge(d.Sent)", "cl.sent = cl.sent.Tick(p, cl.self)"),

		lamport("keeps-silent", "RB1 RB4", "if to.silence == nil {", "if false {"),
		lamport("waits-for-its-own-copy", "TO CB",
			"to.pending.Push(clock.Stamp{Time: now, ID: to.self}, m) ", "",
			"if q == to.self {", "if q == to.self { to.pending.Push(clock.Stamp{Time: d.Time, ID: q}, d.Body); to.deliverSafe()"),
		lamport("delivers-one-tick-early", "TO CB", "stamp.Time > safe", "stamp.Time > safe+1"),

		abcast("takes-the-last-proposal", "TO RB1 RB4", "p.Stamp.Compare(poll.largest) > 0", "true"),
		abcast("ignores-the-agreed-time", "TO", "to.clock.Witness(a.Stamp.Time)", ""),
		abcast("lets-a-final-message-pass", "TO", "to.queue.Push(stamp, d.ID)", ""),

		sequencer("delivers-as-orders-come", "TO UTO", "to.orders.Put(o.Number, o.ID)", "to.orders.Put(to.orders.Next()+len(slices.Collect(to.orders.All())), o.ID)",
			"import (", `import ("slices"`),
		sequencer("expects-the-message-first", "RB1 RB4 URB4", inTurn, "// RB4"),
	}
}
