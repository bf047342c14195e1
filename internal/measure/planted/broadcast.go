package planted

func broadcasts() []Fault {
	beb, lazy, eager := in("beb", "broadcast/besteffort.go"), in("lazy-rb", "broadcast/lazy.go"), in("eager-rb", "broadcast/eager.go")
	allAck, majority := in("all-ack-urb", "broadcast/allack.go"), in("majority-urb", "broadcast/majorityack.go")
	const (
		send      = "beb.pl.Send(q, e)"
		firstCopy = "if rb.delivered.Add(d.ID) {"
		delivered = "delivered upon.Seen"
		allHave   = "urb.correct.SubsetOf(urb.ack.Of(id))"
		quorum    = "majority: p.Majority()"
	)
	return []Fault{
		beb("skips-itself", "BEB1", send, "if q != beb.p.Self() { "+send+" }"),
		beb("skips-the-sixth", "BEB1", send, "if q < 5 { "+send+" }").within(Search{Processes: 6}),
		beb("also-delivers-locally", "BEB2", "var e any", "beb.deliver.Trigger(beb.p.Self(), m); var e any"),
		beb("names-the-receiver", "BEB1 BEB2 BEB3", "Trigger(p, e.Body)", "Trigger(beb.p.Self(), e.Body)"),
		beb("drops-a-repeated-payload", "BEB1",
			"pl      upon.Network", "pl upon.Network; last any",
			"var e any", "if m == beb.last { return }; beb.last = m; var e any"),

		lazy("never-relays-on-a-crash", "RB4", "range rb.from[p] {", "range rb.from[p][:0] {"),
		lazy("ignores-an-early-notice", "RB4", "if !rb.correct.Has(p) {", "if false {"),
		lazy("files-under-the-origin", "RB4", "rb.from[p] = append(rb.from[p], d)", "rb.from[d.ID.Origin] = append(rb.from[d.ID.Origin], d)").
			within(Search{Processes: 4}),
		lazy("asks-about-the-origin-only-once-relayed", "RB4", "if !rb.correct.Has(p) {", "if !rb.correct.Has(p) && p == d.ID.Origin {").
			within(Search{Processes: 4}),
		lazy("remembers-only-the-last", "RB4", "append(rb.from[p], d)", "[]data[Lazy]{d}"),
		lazy("remembers-only-four", "RB4", "append(rb.from[p], d)", "append(rb.from[p][max(0, len(rb.from[p])-3):], d)").beyond("5 messages at once"),
		lazy("heeds-only-the-first-crash", "RB4",
			"correct   upon.Group", "correct upon.Group; heeded bool",
			"rb.correct.Remove(p)", "rb.correct.Remove(p); if rb.heeded { return }; rb.heeded = true").within(Search{Processes: 4}),
		lazy("names-the-relayer", "RB3 RB1 RB2 RB4", "Trigger(d.ID.Origin, d.Body)", "Trigger(p, d.Body)"),

		eager("never-relays", "RB4", "rb.beb.Broadcast(d) ", ""),
		eager("relays-only-from-the-origin", "RB4", "onData(_ upon.ID", "onData(p upon.ID", "rb.beb.Broadcast(d) ", "if p == d.ID.Origin { rb.beb.Broadcast(d) } ").
			within(Search{Processes: 4}),
		eager("delivers-every-copy", "RB2", firstCopy, "if true {"),
		eager("knows-a-message-by-its-payload", "RB1 RB4", delivered, "delivered upon.Set[[2]any]", firstCopy, "if rb.delivered.Add([2]any{d.ID.Origin, d.Body}) {"),
		eager("knows-a-message-by-its-number", "RB1 RB4", firstCopy, "if rb.delivered.Add(upon.MessageID{Seq: d.ID.Seq}) {"),
		eager("keeps-only-the-highest-number", "RB1 RB4", delivered, "highest [100]int",
			firstCopy, "if d.ID.Seq > rb.highest[d.ID.Origin] { rb.highest[d.ID.Origin] = d.ID.Seq"),
		eager("numbers-wrap-at-64", "RB1", firstCopy, "if rb.delivered.Add(upon.MessageID{Origin: d.ID.Origin, Seq: d.ID.Seq % 64}) {").beyond("65 messages"),

		allAck("does-not-wait", "URB4", allHave, "true"),
		allAck("counts-the-acks-of-the-dead", "URB4", allHave, "urb.ack.Of(id).Len() >= urb.correct.Len()"),
		allAck("waits-for-a-majority-of-the-living", "URB4", allHave, "2*urb.ack.Of(id).Len() > urb.correct.Len()"),
		allAck("does-not-look-again-on-a-crash", "RB1 RB4 URB4", "urb.tryDeliver(id, m)", "_, _ = id, m"),
		allAck("looks-again-at-one-message", "RB1 RB4 URB4", "urb.tryDeliver(id, m)", "urb.tryDeliver(id, m); break"),
		allAck("ignores-the-dead", "RB1 RB4 URB4", "urb.correct.Remove(p)", "urb.correct.Remove(p); for id := range urb.pending.All() { if id.Origin == p { urb.pending.Delete(id) } }"),
		allAck("starts-again-on-a-late-copy", "RB2", "if urb.delivered.Has(d.ID) {", "if false {"),

		majority("rounds-the-majority-down", "URB4", quorum, "majority: p.N() / 2"),
		majority("waits-for-one-too-many", "RB1 RB4 URB4", quorum, "majority: min(p.N(), p.Majority()+1)"),
		majority("takes-two-for-a-majority", "URB4", quorum, "majority: min(2, p.Majority())").within(Search{Processes: 5, Requests: burst(1)}),
		majority("takes-three-for-a-majority", "URB4", quorum, "majority: min(3, p.Majority())").within(Search{Processes: 7, Requests: burst(1)}),
		majority("counts-the-origin-twice", "URB4",
			"urb.ack.Of(id).Len() >= urb.majority", "n := urb.ack.Of(id); n.Len() >= urb.majority || n.Has(id.Origin) && n.Len()+1 >= urb.majority"),
		majority("relays-only-from-the-origin", "RB1 RB4 URB4", "if urb.pending.Add(d.ID) {", "if p == d.ID.Origin && urb.pending.Add(d.ID) {"),
		majority("starts-again-on-a-late-copy", "RB2", "if urb.delivered.Has(d.ID) {", "if false {"),
	}
}

func atScale() []Fault {
	gossip, tree := in("gossip", "broadcast/gossip.go"), in("ack-tree", "broadcast/acktree.go")
	return []Fault{
		gossip("does-not-note-its-own", "PB2", "pb.onData(pb.p.Self(), data[Gossip]{ID: pb.last.Next(), Body: m})",
			"pb.deliver.Trigger(pb.p.Self(), m); pb.gossip(data[Gossip]{ID: pb.last.Next(), Body: m})"),
		gossip("names-the-relayer", "PB2 PB3", "onData(_ upon.ID", "onData(p upon.ID", "Trigger(d.ID.Origin,", "Trigger(p,"),

		tree("adopts-nobody", "BEB1 ACK1", "t.sendBelow(q, b) ", "").within(Search{Processes: 4}),
		tree("acknowledges-for-one-child", "ACK1", "if b.awaited.Len() > 0 {", "if b.awaited.Len() > 1 {"),
		in("ack-tree arity=1", "broadcast/acktree.go")("forgets-its-new-parent", "ACK2", "b.parents = append(b.parents, p) ", "_ = b ").
			within(Search{Processes: 4}),
		tree("ignores-a-late-adoption", "ACK2", "t.pl.Send(p, subtreeDone{d.ID}) ", "return ").within(Search{Processes: 4}),
	}
}
