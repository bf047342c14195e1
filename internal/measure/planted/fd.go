package planted

func detectors() []Fault {
	heartbeat, ping := in("heartbeat-fd", "fd/heartbeat.go"), in("ping-fd", "fd/ping.go")
	adaptive, boosted, omega := in("adaptive-fd", "fd/adaptive.go"), in("boosted-fd", "fd/boosted.go"), in("omega", "fd/monarch.go")
	const emptied = "d.alive = upon.GroupOf(d.p.Self()) "
	return []Fault{
		heartbeat("allows-for-no-delay", "PFD2", "m.Every(period+delay,", "m.Every(period,"),
		heartbeat("has-a-window-slightly-short", "PFD2", "m.Every(period+delay,", "m.Every(period+delay*7/10,"),
		heartbeat("never-empties-alive", "PFD1", emptied, ""),
		in("heartbeat-fd", "fd/output.go")("announces-at-every-check", "PFD3", "if c.members.Add(q) {", "if c.members.Add(q) || true {"),

		ping("waits-for-one-way", "PFD2", "m.Every(2*delay,", "m.Every(delay,"),
		ping("starts-with-nobody-alive", "PFD2", "alive: upon.GroupOf(p.All()...)", "alive: upon.GroupOf(p.Self())"),

		adaptive("never-learns", "EPFD2", "d.timeout += d.step", "_ = d.step").beyond(slowLinks),
		in("adaptive-fd timeout=1s", "fd/adaptive.go")("never-learns", "EPFD2", "d.timeout += d.step", "_ = d.step").beyond(slowLinks),
		adaptive("learns-up-to-a-ceiling", "EPFD2", "d.timeout += d.step", "d.timeout = min(d.timeout+d.step, 500*time.Millisecond)").beyond(slowLinks),
		adaptive("never-restores", "EPFD2", "d.suspected.Remove(q) {", "d.suspected.Has(q) {"),
		adaptive("never-empties-alive", "EPFD1", emptied, ""),

		boosted("leaves-itself-out", "ESFD1 ESFD2", "d.pl.Send(q, a)", "if q != d.p.Self() { d.pl.Send(q, a) }"),
		boosted("never-clears", "ESFD2", "d.suspected.Remove(p) ", ""),

		omega("waits-for-a-suspicion", "ELD1", "d.elect() // ELD1", "// ELD1"),
		omega("deposes-for-good", "ELD1 ELD2", "d.elect() // ELD2", "// ELD2"),
	}
}
