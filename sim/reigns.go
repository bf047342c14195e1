package sim

import (
	"slices"

	"github.com/upon/upon"
)

// reigns is a storm for an algorithm that elects its leaders by timeouts. Its faults show when one leader after another
// gets some way and no further, and moves drawn one by one seldom finish even one election.
//
// So each act has a star, and a court: the processes that hear each other, often a bare majority. The rest of the court
// gives up on its leader, and the star times out until it leads, which shows in that its timer beats fast. Its reign is then cut
// short: at once, after a few messages, or as it indicates. All other messages are held, and a few turn up in later acts.
type reigns struct {
	*storm
	star, rival upon.ID // a rival stands too, and neither hears the other
	court       upon.Group
	kept        int // requests, for later acts. The last of all shows what the reigns have lost.

	due, held []int
	answers   []int // that were on their way to a star when it stopped listening
	sorted    int   // the first message that is in none of those

	// The odds, for each receipt: that it is not the oldest, that a held message comes first, that a request is made, and that
	// an old answer comes just after the star has sent. For each message, that it is held although it is within the court.
	shuffle, haunt, eager, echo, snag int
	// The odds that an act has a rival, that it has no election, and that a process gives up on its leader by restarting.
	duels, stays, restart int
	flaky                 upon.ID // restarts now and then, just after it has sent
}

func (s *storm) playReigns() {
	w := s.w
	r := reigns{storm: s, flaky: nobody, eager: s.pick(16, 64, 256), stays: s.pick(128, 128, 512)}
	if s.chance(certain / 2) { // the others are plain, for faults that take many reigns and nothing else
		r.shuffle, r.haunt, r.snag = s.pick(0, 128, 512), s.pick(0, 32, 160), s.pick(0, 32, 128)
		r.duels, r.echo = s.pick(0, 256, 768), s.pick(0, 256, 640)
		if w.config.Model.Links == FairLossLinks {
			s.repeat = s.pick(0, 128)
		}
		if w.config.Model.Recovery && s.chance(certain/2) {
			r.flaky = s.anyone()
		}
	}
	if w.config.Model.Recovery {
		r.restart = s.pick(0, 0, 128, 768)
	}
	acts, requests, paced, brief := s.pick(4, 6, 10, 16), s.Requests, s.pick(0, 1, 1, 1), s.pick(128, 400, 600)
	star, before := upon.ID(0), s.anyone()
	for act := 0; act < acts && w.err == nil; act++ {
		if act > 0 || s.chance(certain/4) {
			if star, before = before, star; star == before || s.chance(certain/4) { // otherwise two take turns
				star = s.anyone()
			}
		}
		r.star, r.rival, r.kept = star, nobody, 1+paced*(acts-1-act)*requests/acts
		if r.summon(); act > 0 && s.chance(r.stays) || r.elect() {
			r.reign(brief)
		}
		r.adjourn()
	}
	if s.chance(certain / 2) {
		for m := range w.network.from(0) {
			if w.lossy(m) {
				w.lose(m, false)
			}
		}
	}
}

func (r *reigns) summon() {
	n := r.w.config.N
	r.court = upon.GroupOf(r.star)
	for size := r.pick(n/2+1, n/2+1, n/2+1, n/2+1, n/2+1, n/2+1, n, 1+r.r.IntN(n)); r.court.Len() < size; {
		r.court.Add(r.anyone())
	}
}

// leads guesses.
func (r *reigns) leads(q upon.ID) bool {
	next, running := r.w.processes[q].host.NextTimer()
	return running && next.Delay <= r.w.shortest && 2*next.Delay <= r.w.longest
}

// elect reports whether the star has won. Now and then an attempt is cut off, so that its answers come too late.
func (r *reigns) elect() bool {
	const attempts = 3
	if q := r.anyone(); !r.court.Has(q) && r.chance(r.duels) {
		r.rival = q
	}
	if r.sort(r.court); len(r.due) == 0 || r.rival != nobody { // or else it has stood by itself, as it started
		for q := range r.court.All() {
			if q != r.star && r.chance(r.restart) || q == r.star && r.chance(r.restart/2) {
				r.reboot(q)
			} else if q != r.star {
				r.timeOut(q)
			}
		}
		r.sort(upon.Group{})
	}
	for attempt := 0; attempt < attempts && r.w.err == nil; attempt++ {
		if len(r.due) == 0 {
			r.timeOut(r.star)
		}
		if r.rival != nobody {
			r.court.Add(r.rival)
			r.sort(r.court)
			r.timeOut(r.rival)
		}
		left := 16 * r.court.Len()
		if r.chance(r.echo) {
			left = r.r.IntN(4 * r.court.Len())
		}
		for left > 0 && !r.leads(r.star) && r.step() {
			left--
		}
		if r.leads(r.star) {
			return true
		}
		r.adjourn()
	}
	return false
}

// reign ends at once, with some odds. Otherwise it ends after a few receipts, as the star indicates, or when nothing is left to do.
func (r *reigns) reign(brief int) {
	w := r.w
	for r.chance(certain/2) && r.made+r.kept/2+1 < r.Requests && r.Favour(r.star) {
		r.request()
	}
	if r.rival == nobody && r.chance(brief) {
		return
	}
	abrupt, beats := r.chance(certain/2), r.pick(0, 1, 1, 2)
	for left := r.court.Len() * r.pick(1+r.r.IntN(4), 40, 40, 40); left > 0 && w.err == nil; left-- {
		switch {
		case r.step():
			if abrupt && w.last.indicated && w.last.at == r.star {
				return
			}
		case r.chance(certain/2) && r.hasRequest():
			r.request()
		case beats > 0 && w.processes[r.star].alarm != never:
			beats--
			_ = w.Timeout(r.star)
		default:
			return
		}
	}
}

// step makes a move, unless no message is due.
func (r *reigns) step() bool {
	w := r.w
	switch r.sort(r.court); {
	case len(r.due) == 0 || w.err != nil:
		return false
	case len(r.answers) > 0 && w.last.at == r.star && w.last.message < w.network.next() && r.chance(r.echo):
		if r.chance(certain / 2) { // in the place of the true one
			r.held, r.due = append(r.held, r.due...), r.due[:0]
		}
		r.bring(&r.answers, len(r.answers)-1-r.r.IntN(min(len(r.answers), r.pick(1, 2, 64))))
	case r.chance(r.eager) && r.hasRequest():
		r.request()
	case len(r.held) > 0 && r.chance(r.haunt):
		r.bring(&r.held, len(r.held)-1-r.r.IntN(min(len(r.held), r.pick(4, 16, 64))))
	case r.chance(r.shuffle):
		r.bring(&r.due, r.r.IntN(len(r.due)))
	default:
		r.bring(&r.due, 0)
	}
	if w.last.at == r.flaky && w.last.message < w.network.next() && r.flaky != r.star && r.chance(certain/3) {
		r.reboot(r.flaky)
	}
	return true
}

// adjourn holds what is still due.
func (r *reigns) adjourn() {
	r.sort(r.court)
	for _, number := range r.due {
		if m := r.w.network.get(number); m != nil && m.To == r.star && r.echo > 0 {
			r.answers = append(r.answers, number)
		} else {
			r.held = append(r.held, number)
		}
	}
	r.due = r.due[:0]
}

// hasRequest prefers one at the star, or else in the court.
func (r *reigns) hasRequest() bool {
	q := r.anyone()
	return r.made+r.kept < r.Requests && (r.Favour(r.star) || r.court.Has(q) && r.Favour(q) || r.chance(certain/2) && r.Ready())
}

func (r *reigns) reboot(q upon.ID) {
	if r.w.Crash(q) == nil {
		r.revive(q)
	}
}

// timeOut goes on until the process has sent something and begun a long wait: through heartbeats, which are held, and timeouts that do nothing.
func (r *reigns) timeOut(q upon.ID) {
	const most = 20
	for i, w := 0, r.w; i < most && w.err == nil && w.processes[q].alarm != never; i++ {
		sent := w.Sent()
		if _ = w.Timeout(q); w.Sent() > sent && !r.leads(q) {
			return
		}
		r.sort(upon.Group{})
	}
}

// sort takes in the new messages.
func (r *reigns) sort(court upon.Group) {
	for m := range r.w.network.from(r.sorted) {
		duel := m.From == r.star && m.To == r.rival || m.From == r.rival && m.To == r.star
		switch {
		case !court.Has(m.From) || !court.Has(m.To) || duel:
			r.held = append(r.held, m.Number)
		case !r.chance(r.snag):
			r.due = append(r.due, m.Number)
		case m.To == r.star && r.echo > 0:
			r.answers = append(r.answers, m.Number)
		default:
			r.held = append(r.held, m.Number)
		}
	}
	r.sorted = r.w.network.next()
}

// bring has one of some messages received, if the model lets it, and may hold a copy.
func (r *reigns) bring(numbers *[]int, i int) {
	number := (*numbers)[i]
	if *numbers = slices.Delete(*numbers, i, i+1); r.chance(r.repeat) && r.w.Duplicate(number) == nil {
		if r.sort(upon.Group{}); r.echo > 0 && r.w.network.get(number).To == r.star {
			r.held, r.answers = r.held[:len(r.held)-1], append(r.answers, r.w.Sent())
		}
	}
	_ = r.w.Receive(number)
}
