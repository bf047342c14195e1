package sim

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// rounds is a storm for faults that take several attempts at agreement to show. Moves
// drawn one by one seldom get there: either the first attempt succeeds and all is over, or
// each is cut short by the next. So it goes in acts. An act starts with a kick, such as a
// timeout or a change of leader, and runs until nothing more is due. What is due is up to
// the [timetable], which has each attempt half succeed.
type rounds struct {
	*storm
	timetable
	kicks [moveKinds]int
	first int     // how many requests there are before any recovery
	doom  int     // the odds that a process crashes for good just after it indicates
	flaky upon.ID // restarts after each step in which it sends, which tries all that it stores
}

func (s *storm) playRounds() {
	w, model := s.w, s.w.config.Model
	r := rounds{storm: s, flaky: nobody, first: s.Requests}
	r.kicks = [moveKinds]int{toRequest: 4, toNotify: 8, toMislead: 8, toFire: 1}
	early := s.Requests - s.pick(0, 0, 0, 1)
	switch s.crashes = model.Crashes.Of(w.config.N); {
	case model.Recovery:
		s.crashes = 1 << 30
		if r.kicks[toCrash] = s.pick(0, 0, 5); r.kicks[toCrash] == 0 && s.chance(certain/2) {
			r.flaky = s.anyone()
		}
	case w.detectors.used == Perfect: // nothing but a crash starts a round
		r.kicks[toCrash], r.doom = 8, s.pick(300, 600)
		s.crashes, early = min(s.crashes, s.pick(1, 2, s.crashes)), s.pick(early, 1+s.r.IntN(s.Requests))
	default:
		r.kicks[toCrash], r.doom = s.pick(0, 0, 0, 0, 0, 1), s.pick(300, 900, 900, certain)
	}
	if model.Links == FairLossLinks && s.chance(certain/8+r.kicks[toCrash]*certain/8) {
		s.repeat = 400
	}
	r.drawUp(s)
	for s.made < early {
		s.request()
		r.condemn()
	}
	const mostActs, afterADecision = 13, 6
	for end := int64(mostActs); w.err == nil && r.act < end; {
		if r.run(); r.hushed != nil {
			end = min(end, r.act+1+min(2*r.act+3, afterADecision)) // an early one leaves little to go wrong
		}
		r.act++
		r.kick()
	}
	r.release()
}

// run brings the messages that are due. An algorithm that goes on by itself is cut off.
func (r *rounds) run() {
	w, n := r.w, r.w.config.N
	for left := 4 * n * n; left > 0 && w.err == nil; left-- {
		m := r.next()
		if m == nil {
			return
		}
		received := *m
		if r.chance(r.repeat) && w.Duplicate(received.Number) == nil {
			w.courier.postpone(w, r.keyIn(r.pick(0, 1, 1, 2, 3)))
		}
		r.bring(received.Number)
		r.noteReceipt(&received)
		r.condemn()
		if r.made < r.first && r.act > 0 && r.chance(certain/8) {
			r.request()
		}
		if received.To == r.flaky && w.last.message < w.network.next() && w.Crash(r.flaky) == nil {
			r.revive(r.flaky)
		}
	}
}

func (r *rounds) bring(number int) {
	if m := r.w.network.get(number); m != nil && !r.w.blocked(m) {
		r.w.receive(m, false)
		_ = r.w.follow(r.w.last.message)
	}
}

func (r *rounds) condemn() {
	if w := r.w; w.last.move == w.moves && w.last.indicated && r.crashes > 0 && r.chance(r.doom) {
		r.crash(w.last.at)
	}
}

// kick makes moves until one of them sends something.
func (r *rounds) kick() {
	w := r.w
	for sent, tries := w.Sent(), 0; w.Sent() == sent && tries < 8 && w.err == nil; tries++ {
		star := r.anyone()
		if star == r.flaky {
			star = r.anyone()
		}
		r.beginAct(star)
		enabled := r.enabled(false)
		enabled[toRequest] = enabled[toRequest] && (r.flaky == nobody || r.made < r.first)
		switch r.choose(enabled, r.kicks) {
		case toRequest:
			r.request()
		case toNotify:
			r.notifyOne()
		case toMislead:
			r.provoke(star)
		case toFire:
			r.hurry(star)
		case toCrash:
			r.topple(star)
		default:
			return
		}
		r.condemn()
	}
}

func (r *rounds) hurry(at upon.ID) {
	if r.w.processes[at].alarm != never {
		_ = r.w.Timeout(at)
	}
}

// provoke has a process take itself for the leader. Without Ω, it has each process suspect
// others for a moment, until that makes it send.
func (r *rounds) provoke(star upon.ID) {
	switch v := &r.w.processes[star].view; {
	case v.used&Omega == 0:
		for at := range upon.ID(r.w.config.N) {
			for peer, sent := upon.ID(0), r.w.Sent(); int(peer) < r.w.config.N; peer++ {
				if peer != at && r.chance(3*certain/4) || r.chance(certain/8) {
					r.notify(notice{kind: trace.Suspect, at: at, peer: peer})
					r.notify(notice{kind: trace.Restore, at: at, peer: peer})
				}
				if r.w.Sent() > sent && r.chance(3*certain/4) {
					break
				}
			}
		}
	case v.leader != star:
		r.notify(notice{kind: trace.Trust, at: star, peer: star})
	default:
		r.hurry(star)
	}
}

// topple crashes a process. If the model lets it, it is back at once, and asks again.
func (r *rounds) topple(victim upon.ID) {
	if r.crash(victim); r.w.config.Model.Recovery && r.w.down.Has(victim) {
		for r.revive(victim); r.made < r.Requests; {
			r.request()
		}
	}
}

// release brings some of the hushed messages, newest first: a later decision is the one
// that may differ. Links that can may then lose all that is left.
func (r *rounds) release() {
	for _, number := range slices.Backward(r.held) {
		if r.chance(3 * certain / 4) {
			r.bring(number)
		}
	}
	if r.chance(certain / 2) {
		for m := range r.w.network.from(0) {
			if r.w.lossy(m) {
				r.w.lose(m, false)
			}
		}
	}
}
