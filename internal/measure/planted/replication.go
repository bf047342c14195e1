package planted

import (
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
)

// ask reads a request in which "-" stands for a slot that is left out.
func ask(at upon.ID, request string) spec.Call {
	words := strings.Split(strings.ReplaceAll(request, "-", ""), " ")
	return spec.Call{At: at, Verb: words[0], Args: words[1:]}
}

func registers() []Fault {
	abd := in("abd", "register/abd.go")
	return []Fault{
		abd("answers-a-read-at-once", "AR2", "		op.imposing, op.answers = true, upon.Group{} //",
			"		if op.writes == nil { r.pending.Delete(m.Ticket); op.done(op.highest.Value, op.highest.Count > 0); return }; op.imposing, op.answers = true, upon.Group{} //"),
		abd("takes-any-copy", "AR2", "m.Copy.after(own) {", "m.Copy.Count > 0 || own.Count < 0 {").
			within(Search{Processes: 1, Depth: 1, Sends: 14, Only: check.Duplicates, Requests: []spec.Call{ask(0, "puts x a"), ask(0, "puts x b"), ask(0, "gets x")}}),
		abd("takes-the-last-report", "AR2", "if m.Copy.after(op.highest) {", "if true {"),
		abd("breaks-no-tie", "AR2", "cmp.Or(s.Count-t.Count, int(s.By.Process-t.By.Process), s.By.Life-t.By.Life, s.By.Number-t.By.Number)", "cmp.Or(s.Count-t.Count)").
			within(Search{Processes: 2, Depth: 1, Sends: 16, Only: check.Crashes, Requests: []spec.Call{ask(0, "puts x a"), ask(1, "puts x b"), ask(0, "gets x"), ask(1, "gets x")}}),
		abd("counts-a-report-as-an-ack", "AR2", "op.imposing, op.answers = true, upon.Group{} //", "op.imposing = true; op.answers.Remove(q) //"),
		abd("forgets-its-life", "AR2", "lives.Store(life + 1)", "lives.Store(life)"),
		abd("never-asks-again", "AR1", "		r.ask(t, op)\n	}\n}", "		_, _ = t, op\n	}\n}"),
	}
}

func stores() []Fault {
	const lost, afterRecovery, watched = "KV3 KV5", "requests after a recovery", "a key that is watched among 4, or after several faults"
	coordinator, quorum := in("dynamo", "dynamo/coordinator.go"), in("dynamo", "dynamo/quorum.go")
	version, replica, handoff := in("dynamo", "dynamo/version.go"), in("dynamo", "dynamo/replica.go"), in("dynamo", "dynamo/handoff.go")
	entropy := in("dynamo repair=off", "dynamo/antientropy.go")
	return []Fault{
		entropy("compares-only-the-number-of-keys", "KV3 KV4 KV5", "tree.Summary(theirs.Range) == theirs", "tree.Summary(theirs.Range).Keys == theirs.Keys").beyond(watched),
		entropy("keeps-its-trees-when-the-ring-changes", "KV3 KV4 KV5", "members.OnMembers(ae.onMembers)", "").beyond(watched).rare(),
		coordinator("numbers-a-write-by-its-context", lost+" KV2 KV4", "Dot{c.actor, number + 1}", "seen.next(c.actor)"),
		coordinator("forgets-its-numbers", lost+" KV2 KV4", `c.numbers = upon.NewStableMap[int](m, "numbers")`,
			`c.numbers = upon.NewStableMap[int](m, "numbers"); for _, key := range c.numbers.Keys() { c.numbers.Delete(key) }`).beyond(afterRecovery),
		coordinator("takes-a-reply-for-its-last-life", "KV1 KV3 KV4", "waits && r.ticket == t", "waits").beyond(afterRecovery),
		coordinator("never-asks-again", "KV3 KV5 KV6", "c.ask(r, nil) // KV6", "// KV6"),
		quorum("counts-a-write-after-one-reply", "KV3 KV4", "replies >= min(r.quorum, len(r.targets))", "replies >= 1").
			within(Search{Processes: 3, Depth: 1, Sends: 6, Only: check.Crashes, Requests: []spec.Call{ask(0, "puts x a - - - -"), ask(2, "watches x")}}),
		version("compares-whole-vectors", lost, "return newer.Clock.Has(older.Dot)", "return older.Dot.Number < newer.Clock.next(older.Dot.Actor).Number"),
		version("keeps-what-is-replaced", "KV2 KV4 KV5", "return by.Replaces(v.Tag, w.Tag) })", "return false })"),
		version("takes-back-an-old-version", "KV2 KV4 KV5", "if v.Bare || s.knows(v.Tag, by) {", "if _, has := s.find(v.Tag.Dot); has || v.Bare {").
			within(Search{Processes: 2, Depth: 1, Sends: 10, Only: check.Crashes, Requests: []spec.Call{
				ask(1, "puts x a - - - -"), ask(0, "gets x c - -"), ask(0, "puts x b c - - -"), ask(0, "gets x - - -"),
			}}),
		replica("keeps-no-tombstone", "KV4 KV5", "		r.versions.Put(key, merged)\n", "		if len(merged) == 1 && merged[0].Deleted { merged = nil }; r.versions.Put(key, merged)\n"),
		replica("stores-nothing", "KV3 KV4 KV5", "r.stable.Store(key, merged) //", "//").beyond(afterRecovery),
		handoff("drops-a-key-as-it-offers-it", "KV3 KV4 KV5", "h.queues[q], count = append(h.queues[q], key), count-1", "h.hints.Delete(key); h.untold.Delete(key); h.replica.Drop(key)").beyond(watched),
		handoff("never-hands-over", "KV3 KV4 KV5", "		h.send(q, window)\n", "		_ = q\n").beyond(watched),
	}
}
