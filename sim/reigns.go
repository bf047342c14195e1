package sim

import (
	"slices"

	"github.com/upon/upon"
)

// reigns is a storm for an algorithm that elects its leaders by timeouts. Its faults show when one leader after another
// gets some way and no further, and moves drawn one by one seldom finish even one election.
//
// So each act has a star, and a court: the processes that hear each other, often a bare majority. The rest of the court
// gives up on its leader, and then the star times out. Messages within the court flow for a while, and the act is cut
// short, often just as the star has indicated. All other messages are held, and a few turn up in later acts.
// The last request is kept for the end, when it shows what the reigns have lost.
type reigns struct {
	*storm
	court       upon.Group
	star, rival upon.ID // a rival stands too, and neither hears the other
	due, held   []int
	answers     []int // that were on their way to a star when its act ended
	kept        int   // requests, for later acts
	sorted      int   // the first message that is in neither

	// The odds, for each receipt: that it is not the oldest, that a held message comes first, and that
	// a request is made; for each message, that it is held although it is within the court.
	shuffle, haunt, eager, snag int
	// The odds that an act ends at an indication, and that a process gives up on its leader by restarting.
	abrupt, restart int
	flaky           upon.ID // restarts now and then, just after it has sent
	echo            int     // the odds that one of those comes just after a star has sent, as if in answer
	duels           int     // the odds that an act has a rival
}

func (s *storm) playReigns() {
	w := s.w
	r := reigns{storm: s, flaky: nobody, duels: s.pick(0, 0, 256, 768), echo: s.pick(0, 0, 256, 640)}
	r.shuffle, r.haunt, r.snag = s.pick(0, 0, 128, 512), s.pick(0, 0, 32, 160), s.pick(0, 0, 32, 128)
	r.eager, r.abrupt = s.pick(16, 64, 256), s.pick(0, 256, 640, certain)
	if w.config.Model.Links == FairLossLinks {
		s.repeat = s.pick(0, 0, 128)
	}
	if w.config.Model.Recovery {
		if r.restart = s.pick(0, 128, 512, certain); s.chance(certain / 3) {
			r.flaky = s.anyone()
		}
	}
	star, before, first, pace := upon.ID(0), s.anyone(), s.Requests, s.pick(0, 1, 1, 1)
	for act, acts := 0, s.pick(4, 6, 8, 16); act < acts && w.err == nil; act++ {
		if act > 0 || s.chance(certain/4) {
			if star, before = before, star; s.chance(certain / 2) { // otherwise two take turns
				star = s.anyone()
			}
		}
		r.star, r.rival, r.kept = star, nobody, 1+pace*(acts-1-act)*first/acts
		r.summon(act == 0)
		r.run()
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
	if r.made+r.kept >= r.Requests || r.Favour == nil {
		return r.made+r.kept < r.Requests
	}
	q := r.anyone()
	return r.Favour(r.star) || r.court.Has(q) && r.Favour(q) || r.chance(certain/2) && r.Ready()
}

// summon draws a court and, in most acts, has the star stand for election in it.
func (r *reigns) summon(first bool) {
	n, star := r.w.config.N, r.star
	r.court = upon.GroupOf(star)
	for size := r.pick(n/2+1, n/2+1, n/2+1, n/2+1, n, 1+r.r.IntN(n)); r.court.Len() < size; {
		r.court.Add(r.anyone())
	}
	if first && r.chance(3*certain/4) { // it may stand by itself, as it starts
		return
	}
	elects := r.chance(3 * certain / 4)
	if q := r.anyone(); elects && !r.court.Has(q) && r.chance(r.duels) {
		r.rival = q
	}
	for q := range r.court.All() {
		if elects && q != star {
			r.unseat(q)
		}
	}
	if elects && r.chance(r.restart/2) {
		r.reboot(star)
	}
	r.sort(upon.Group{})
	if r.timeOut(star, elects); r.rival != nobody {
		r.court.Add(r.rival)
		r.sort(r.court)
		r.timeOut(r.rival, true)
	}
}

func (r *reigns) unseat(q upon.ID) {
	if r.chance(r.restart) {
		r.reboot(q)
	} else {
		r.timeOut(q, true)
	}
}

func (r *reigns) reboot(q upon.ID) {
	if r.w.Crash(q) == nil {
		r.revive(q)
	}
}

// timeOut fires a timer. To be thorough it goes on until the process has sent something and begun a long wait: through
// heartbeats, which are held, and through timeouts that do nothing.
func (r *reigns) timeOut(q upon.ID, thorough bool) {
	const most = 20
	w, p := r.w, &r.w.processes[q]
	for i := 0; i < most && w.err == nil && p.alarm != never; i++ {
		sent := w.Sent()
		_ = w.Timeout(q)
		if next, _ := p.host.NextTimer(); !thorough || w.Sent() > sent && next.Delay > w.shortest {
			return
		}
		r.sort(upon.Group{})
	}
}

// sort takes in the new messages.
func (r *reigns) sort(court upon.Group) {
	for m := range r.w.network.from(r.sorted) {
		duel := m.From == r.star && m.To == r.rival || m.From == r.rival && m.To == r.star
		if court.Has(m.From) && court.Has(m.To) && !duel && !r.chance(r.snag) {
			r.due = append(r.due, m.Number)
		} else {
			r.held = append(r.held, m.Number)
		}
	}
	r.sorted = r.w.network.next()
}

func (r *reigns) run() {
	w, others := r.w, max(r.court.Len()-1, 1)
	beats := r.pick(0, 0, 1, 2)
	for left := others * r.pick(2+r.r.IntN(4), 4+r.r.IntN(8), 4+r.r.IntN(24), 60); left > 0 && w.err == nil; left-- {
		r.sort(r.court)
		switch idle := len(r.due) == 0; {
		case (r.chance(r.eager) || idle && r.chance(certain/2)) && r.hasRequest():
			r.request()
		case len(r.held) > 0 && r.chance(r.haunt):
			r.bring(&r.held, len(r.held)-1-r.r.IntN(min(len(r.held), r.pick(4, 16, 64))))
		case len(r.answers) > 0 && w.last.at == r.star && w.last.message < w.network.next() && r.chance(r.echo):
			r.bring(&r.answers, r.r.IntN(len(r.answers)))
			if r.chance(certain / 2) { // in the place of the true one
				r.held, r.due = append(r.held, r.due...), r.due[:0]
			}
		case !idle && r.chance(r.shuffle):
			r.bring(&r.due, r.r.IntN(len(r.due)))
		case !idle:
			r.bring(&r.due, 0)
		case beats > 0:
			beats--
			r.timeOut(r.star, false)
		default:
			return
		}
		if w.last.move != w.moves {
			continue
		}
		ends := w.last.indicated && w.last.at == r.star && r.chance(r.abrupt)
		if w.last.at == r.flaky && w.last.message < w.network.next() && r.chance(certain/3) {
			r.reboot(r.flaky)
		}
		if ends {
			return
		}
	}
}

// bring has one of some messages received, if the model lets it, and may hold a copy.
func (r *reigns) bring(numbers *[]int, i int) {
	number := (*numbers)[i]
	if *numbers = slices.Delete(*numbers, i, i+1); r.chance(r.repeat) && r.w.Duplicate(number) == nil {
		r.sort(upon.Group{})
	}
	_ = r.w.Receive(number)
}
