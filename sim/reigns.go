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
// short, often just as somebody has indicated. All other messages are held, and a few turn up in later acts.
// The last request is kept for the end, when it shows what the reigns have lost.
type reigns struct {
	*storm
	court       upon.Group
	star, rival upon.ID // a rival stands too, and neither hears the other
	due, held   []int
	sorted      int // the first message that is in neither

	// The odds, for each receipt: that it is not the oldest, that a held message comes first, and that
	// a request is made; for each message, that it is held although it is within the court.
	shuffle, haunt, eager, snag int
	// The odds that an act ends at an indication, and that a process gives up on its leader by restarting.
	abrupt, restart int
	flaky           upon.ID // restarts now and then, just after it has sent
	duels           int     // the odds that an act has a rival
}

func (s *storm) playReigns() {
	w := s.w
	r := reigns{storm: s, flaky: nobody, duels: s.pick(0, 0, 256, 768)}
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
	star, before := upon.ID(0), s.anyone()
	for act, acts := 0, s.pick(4, 8, 12, 20); act < acts && w.err == nil; act++ {
		if act > 0 || s.chance(certain/4) {
			if star, before = before, star; s.chance(certain / 2) { // otherwise two rivals take turns
				star = s.anyone()
			}
		}
		r.star, r.rival = star, nobody
		r.summon(act == 0)
		r.run()
	}
	if s.chance(certain / 2) {
		for m := range w.network.from(0) {
			if w.lossy(m) {
				w.lose(m, false)
			}
		}
	}
}

// summon draws a court and, in most acts, has the star stand for election in it.
func (r *reigns) summon(first bool) {
	n, star := r.w.config.N, r.star
	r.court = upon.GroupOf(star)
	for size := r.pick(n/2+1, n/2+1, n/2+1, n/2+1, n, 1+r.r.IntN(n)); r.court.Len() < size; {
		r.court.Add(r.anyone())
	}
	r.held, r.due = append(r.held, r.due...), r.due[:0]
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

// timeOut fires a timer. To be thorough it goes on through the short ones, such as heartbeats, whose messages are held.
func (r *reigns) timeOut(q upon.ID, thorough bool) {
	const most = 20
	w, p := r.w, &r.w.processes[q]
	for i := 0; i < most && w.err == nil && p.alarm != never; i++ {
		_ = w.Timeout(q)
		if next, _ := p.host.NextTimer(); !thorough || 2*next.Delay >= w.longest {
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
		case r.made+1 < r.Requests && (r.Ready == nil || r.Ready()) && (r.chance(r.eager) || idle && r.chance(certain/2)):
			r.request()
		case len(r.held) > 0 && r.chance(r.haunt):
			r.bring(&r.held, len(r.held)-1-r.r.IntN(min(len(r.held), r.pick(4, 16, 64))))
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
		ends := w.last.indicated && r.chance(r.abrupt)
		if w.last.at == r.flaky && w.last.message < w.network.next() && r.chance(certain/3) {
			r.reboot(r.flaky)
		}
		if ends {
			r.sort(r.court)
			return
		}
	}
	r.sort(r.court)
}

// bring has one of some messages received, if the model lets it, and may hold a copy.
func (r *reigns) bring(numbers *[]int, i int) {
	number := (*numbers)[i]
	if *numbers = slices.Delete(*numbers, i, i+1); r.chance(r.repeat) && r.w.Duplicate(number) == nil {
		r.sort(upon.Group{})
	}
	_ = r.w.Receive(number)
}
