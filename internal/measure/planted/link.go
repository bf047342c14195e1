package planted

import (
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
)

func links() []Fault {
	stubborn, perfect := in("stubborn-link", "link/stubborn.go"), in("perfect-link", "link/perfect.go")
	acked, fifo := in("acked-link", "link/acked.go"), in("fifo-link", "link/fifo.go")
	windowed := in("windowed-link", "link/windowed.go")
	const firstCopy = "pl.delivered.Add(upon.MessageID{Origin: p, Seq: d.Seq})"
	sends := []spec.Call{{Verb: "sends", Args: []string{"m"}}}
	return []Fault{
		stubborn("does-not-restart-its-timer", "SL1", "m.Every(", "m.After("),
		stubborn("resends-only-the-latest", "SL1", "range sl.sent {", "range sl.sent[max(0, len(sl.sent)-1):] {"),
		stubborn("tires-after-fifty-periods", "SL1", "sent []posted", "sent []posted; periods int",
			"for _, s := range sl.sent {", "if sl.periods++; sl.periods > 50 { return }; for _, s := range sl.sent {").
			within(Search{Processes: 1, Depth: 52, Sends: 60, Only: check.Timeouts, Requests: sends}),

		perfect("knows-a-message-by-its-payload", "PL1", "delivered upon.Seen", "delivered upon.Set[[2]any]", firstCopy, "pl.delivered.Add([2]any{p, d.Body})"),
		perfect("ignores-the-sender", "PL1", firstCopy, "pl.delivered.Add(upon.MessageID{Seq: d.Seq})"),

		acked("resends-only-once", "PL1", "pl.module.Every(", "pl.module.After("),
		acked("gives-up-after-ten-doublings", "PL1", "pl.fl.Send(t.to, pl.unacked[t].m) ",
			"o := pl.unacked[t]; if o.tries++; o.tries > 10 { o.timer.Stop(); return }; o.timer.Reset(pl.timeout << o.tries); pl.unacked[t] = o; pl.fl.Send(t.to, o.m) ",
			"timer *upon.Timer", "timer *upon.Timer; tries int", "pl.onTimeout(t) })}", "pl.onTimeout(t) }), 0}").
			within(Search{Processes: 1, Depth: 22, Sends: 30, Only: check.Timeouts | check.Losses, Requests: sends}),
		acked("takes-an-ack-for-all-before", "PL1", "t := ticket{p, a.Seq}", "t := ticket{p, a.Seq}; pl.unacked[ticket{p, a.Seq - 1}].timer.Stop()"),
		acked("delivers-every-copy", "PL2", firstCopy, "true"),

		windowed("does-not-report-a-duplicate", "PL1", "	s.echo = max(s.echo, d.Try)\n", "	s.echo = max(s.echo, d.Try); if again { return }\n",
			"	if s.pending.Put(d.Seq, d.Body); d.Seq", "	again := d.Seq < s.pending.Next(); if s.pending.Put(d.Seq, d.Body); d.Seq").
			beyond("5 messages at once"),
		windowed("takes-an-echo-for-all-before", "PL1 panic", "if t.seq >= s.base && !r.Early.has(t.seq) {", "if t.seq >= s.base && t.try == r.Echo {"),
		windowed("says-hello-only-once", "PL1", "	if s.life == 0 {\n		l.fl.Send(q, hello{s.id})\n", "	if s.life == 0 {\n"),
		windowed("restarts-at-every-welcome", "PL1 FIFO", "if w.Stream != s.id || w.Life == s.life {", "if w.Stream != s.id {"),

		fifo("counts-all-receivers-together", "PL1", "Seq: fpl.sent[q]", "Seq: fpl.sent[0]", "fpl.sent[q]++", "fpl.sent[0]++"),
		fifo("frees-only-one", "PL1", "fpl.deliver.Trigger(p, m)", "fpl.deliver.Trigger(p, m); break"),
		fifo("does-not-hold-back", "FIFO", "Put(d.Seq, d.Body)", "Put(fpl.pending[p].Next(), d.Body)"),
	}
}
