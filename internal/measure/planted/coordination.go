package planted

func elections() []Fault {
	monarch, ring := in("monarchical", "election/monarchical.go"), in("chang-roberts", "election/changroberts.go")
	bully := in("bully", "election/bully.go")
	return []Fault{
		monarch("crowns-a-dead-heir", "LE1", "for le.detected.Has(le.leader) {", "if le.detected.Has(le.leader) {"),
		monarch("is-deposed-by-any-crash", "LE1 LE2 LE4", "; q != le.leader {", "; !le.detected.Add(le.leader) && q != le.leader || le.leader <= 0 {",
			"for le.detected.Has(le.leader) {", "for le.leader > 0 && le.detected.Has(le.leader) {"),
		ring("stays-awake", "LE1 LE3", "le.number, le.awake, le.over = number, false, false", "le.number, le.over = number, false").shownBy("still-awake"),
		ring("passes-on-a-dead-name", "LE1 LE3", "case !le.ring.Has(j):", "case false:"),
		ring("calls-again-only-in-mid-election", "LE1", "if le.number > 0 {", "if le.number > 0 && !le.over {"),
		bully("waits-one-delay", "LE1 LE2 LE4", "2*le.delay", "le.delay"),
		bully("trusts-an-answer-for-ever", "LE1 LE3", "le.await(4*le.delay, le.ask)", "le.timer.Stop()"),
		bully("elects-the-dead", "LE1", "if le.detected.Has(q) {", "if false {"),
	}
}

func locks() []Fault {
	central, ricart := in("central-mutex", "mutex/central.go"), in("ricart-agrawala", "mutex/ricartagrawala.go")
	ring, failover := in("token-ring", "mutex/tokenring.go"), in("failover-mutex", "mutex/failover.go")
	const eligible, older = "w.v.LessEq(me.reqDone.Tick(w.client))", "theirs.Compare(me.myreq) < 0"
	return []Fault{
		central("serves-in-order-of-arrival", "ME3", eligible, "true").shownBy("served-on-arrival"),
		central("wants-equal-vectors", "ME2", eligible, "w.v.Order(me.reqDone.Tick(w.client)) == clock.Equal").shownBy("equal-vectors-only"),
		ricart("defers-a-tie", "ME2", older, "theirs.Time < me.myreq.Time").shownBy("both-defer"),
		ricart("yields-a-tie", "ME1", older, "theirs.Time <= me.myreq.Time").shownBy("both-give-way"),
		ricart("never-ticks", "ME1 ME3", "me.clock.Tick()", "me.clock", "me.clock.Witness(m.Time)", "me.clock = max(me.clock, m.Time)",
			"me.clock.Witness(m.Clock)", "me.clock = max(me.clock, m.Clock)").shownBy("clock-never-ticks"),
		ricart("ignores-the-clock-of-the-application", "ME3", "me.clock.Witness(m.Clock)", ""),
		ricart("counts-only-when-an-answer-comes", "ME2", "me.numOK == me.p.N()-1", "me.numOK == max(me.p.N()-1, 1)"),
		ring("keeps-a-copy-of-the-token", "ME1", "if me.haveToken = me.ring.Next() == me.self; !me.haveToken {", "if me.haveToken = true; me.ring.Next() != me.self {"),
		ring("lets-the-token-go-by", "ME2", "me.Phase() != Wanted {", "me.Phase() != Wanted || me.self == 1 {"),
		failover("takes-an-old-token", "ME1 ME4", "if q == *me.coordinator {", "if q >= 0 {"),
		failover("does-not-wait-for-reports", "ME1", "me.unheard.Len() == 0 && ", ""),
		failover("serves-the-lowest-first", "ME2", "q := me.queue[0]", "slices.Sort(me.queue)\n\tq := me.queue[0]").beyond("requests without end"),
		failover("leaves-the-lock-with-the-dead", "ME2", "me.known[q].Phase = Released", ""),
	}
}

func snapshots() []Fault {
	markers := in("chandy-lamport", "snapshot/chandylamport.go")
	termination, deadlock := in("termination-detection", "snapshot/termination.go"), in("deadlock-detection", "snapshot/deadlock.go")
	return []Fault{
		markers("records-no-channel", "SN2", "if r.open.Has(q) {", "if false {"),
		markers("records-a-channel-past-its-marker", "SN2", "if r.open.Has(q) {", "if true {"),
		markers("knows-a-snapshot-by-its-number", "SN3 SN4", "s.begin.Trigger(s.last.Next())",
			"if id := s.last.Next(); !s.red.Has(upon.MessageID{Seq: id.Seq}) { s.begin.Trigger(id) }"),
		in("chandy-lamport over fifo-link over acked-link", "link/fifo.go")("runs-on-links-that-reorder", "SN1 SN2",
			"fpl.pending[p].Put(d.Seq, d.Body)", "fpl.deliver.Trigger(p, d.Body)"),
		termination("ignores-the-channels", "TD1", " || len(g.Channels) > 0", ""),
		termination("looks-only-once", "TD2", "\t\treturn true\n", "\t\treturn false\n"),
		deadlock("ignores-answers-in-transit", "DD1", "waits[c.To].Remove(c.From)", ""),
		deadlock("looks-only-once", "DD2", "return dd.announced.Len() < len(waits)", "return false"),
	}
}
