package planted

func runners() []Fault {
	simple, crash := in("synchronizer", "round/synchronizer.go"), in("crash-synchronizer", "round/crashsynchronizer.go")
	timed := in("timed-rounds", "round/timed.go")
	const acked = "s.inbox.Senders(s.pulse).Intersection(s.acked)"
	return []Fault{
		simple("takes-an-early-pulse-for-this-round", "R2 R3 R4", "s.inbox.Put(m.Round,", "s.inbox.Put(max(s.pulse, 1),"),
		simple("stops-waiting-for-a-halted-process-at-once", "R3 R4", "s.leaving.Add(m.Round, q)", "s.awaited.Remove(q)"),
		crash("does-not-wait-for-acknowledgements", "R3", acked, "s.inbox.Senders(s.pulse)"),
		crash("keeps-the-acknowledgements-of-the-last-round", "R3", "s.pulse, s.acked = r, upon.Group{}", "s.pulse = r"),
		in("three-phase-commit over crash-synchronizer", "round/crashsynchronizer.go")("loses-a-ready", "AC1", acked, "s.inbox.Senders(s.pulse)").
			shownBy("ready-lost").rare(),
		timed("ends-a-round-too-soon", "R3", "After(t.length,", "After(t.length-1,"),
		timed("takes-an-early-pulse-for-this-round", "R2 R3", "t.inbox.Put(m.Round,", "t.inbox.Put(t.ended+1,"),
	}
}

func inRounds() []Fault {
	const dir, lastRound = "consensus/synchronous/", "if r <= c.f {"
	flood, delta := in("floodset", dir+"floodset.go"), in("delta-floodset", dir+"deltafloodset.go")
	rotating, early := in("rotating-coordinator", dir+"rotating.go"), in("early-stopping", dir+"earlystopping.go")
	attack := in("random-attack", dir+"randomattack.go")
	return []Fault{
		flood("runs-f-rounds", "C4 UC4", lastRound, "if r < c.f {"),
		flood("runs-at-most-three-rounds", "C4 UC4", lastRound, "if r <= min(c.f, 2) {").within(Search{Processes: 5}),
		in("floodset rule=default", dir+"floodset.go")("runs-f-rounds", "C4 UC4", lastRound, "if r < c.f {"),
		delta("relays-nothing", "C4 UC4", "c.fresh = append(c.fresh, i)", "if i.Origin == c.self { c.fresh = append(c.fresh, i) }"),
		delta("stops-when-nothing-is-new", "C4 UC4", lastRound, "if r <= c.f && c.fresh != nil {"),
		rotating("sends-its-own-proposal", "C4 UC4", "estimate V", "estimate, own V", "c.estimate = v\n\tc.rounds", "c.estimate, c.own = v, v\n\tc.rounds",
			"ToOthers(c.estimate)", "ToAll(c.own)"),
		rotating("adopts-silence", "C4 UC4 V1 V2", "; ok {", "; ok || c.p.Self() != inTurn(c.p, r) {"),
		early("decides-as-soon-as-it-is-sure", "C4 UC4 ES", "if !told && r", "if !told && !c.sure && r"),
		early("ignores-that-others-are-sure", "ES C4 UC4", "c.sure || m.Sure", "c.sure || false").within(Search{Processes: 5}),
		early("is-sure-only-without-a-crash", "ES", "\tc.heard = in.Senders().Len()\n", ""),
		attack("attacks-without-the-key", "CA", "k.Key > 0 && level >= k.Key && !k.Retreat", "level >= k.Key && (k.Key == 0 || !k.Retreat)"),
		attack("wants-a-level-above-the-key", "CA", "level >= k.Key", "level > k.Key"),
	}
}

func withLiars() []Fault {
	king, eig := in("phase-king", "consensus/synchronous/phaseking.go"), in("eig", "consensus/synchronous/eig.go")
	bracha := in("bracha", "broadcast/bracha.go")
	return []Fault{
		king("keeps-a-bare-majority", "C4", "c.p.N()+2*c.f:", "c.p.N():"),
		king("has-f-phases", "C4", "if phase <= c.f {", "if phase < c.f {"),
		king("obeys-whoever-speaks", "C4", "switch {", "for _, v := range in.All() { kingValue, spoke = v, true }\n\tswitch {"),
		eig("runs-f-rounds", "C4", "if r <= c.f {", "if r < c.f {"),
		eig("counts-a-process-twice-on-a-path", "C4 V3", "longer.Add(q) {", "longer.Add(q) || true {"),
		bracha("is-ready-on-a-bare-half", "RB4", "> rb.p.N()+rb.f {", ">= rb.p.N() {").beyond("over 3 lies"),
		bracha("does-not-spread-readiness", "RB1 RB4", "if count > rb.f {", "if count > 2*rb.f {").within(Search{Depth: 4, Sends: 12}),
		bracha("joins-f-that-are-ready", "RB1 RB2 RB3 RB4", "if count > rb.f {", "if count >= rb.f {").within(Search{Depth: 4, Sends: 12}),
		bracha("counts-a-witness-twice", "RB1 RB2 RB3 RB4", "if !t.witnesses.Add(p) {", "if false {").within(Search{Depth: 4, Sends: 12}),
	}
}

func commits() []Fault {
	two, three := in("two-phase-commit", "consensus/commit/twophase.go"), in("three-phase-commit", "consensus/commit/threephase.go")
	const (
		confirm = "(step == announce || c.status == committed):\n\t\tout.ToOthers(c.status)"
		always  = "step == confirm && r > 3 && c.status >= aborted:\n\t\tout.ToOthers(committed)\n\tcase coordinator == c.p.Self() && " + confirm
	)
	return []Fault{
		two("takes-silence-for-yes", "AC1 AC2", "in.Senders().Len() == c.p.N()", "true"),
		two("aborts-when-the-leader-is-silent", "AC1", "r == 2 && heard &&", "r == 2 && (heard || true) &&"),
		three("commits-before-all-are-ready", "AC1", "== c.p.N():\n\t\treturn ready", "== c.p.N():\n\t\treturn committed"),
		three("commits-on-one-that-is-ready", "AC1", "none has aborted\n\t\treturn ready", "\n\t\treturn committed"),
		three("has-only-two-turns", "AC5", "r == 3*c.p.N()", "r == 3*min(c.p.N(), 2)"),
		three("confirms-an-abort-and-is-obeyed", "AC1 AC2 AC3", confirm, always, "if c.status.decided() {", "if c.status.decided() && s <= c.status {").
			shownBy("abort-confirmed", "abort-overturned"),
	}
}
