package sim

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/forge"
)

// plot is how the liars of a storm work together. They split the honest processes into camps, and
// show each camp one face: what an honest process would send, with other values in it.
type plot struct {
	book  *forge.Book
	camps []upon.Group
	faces []forge.Face // by camp

	// The odds, for each phrase:
	fickle int // that the camps are drawn anew
	mute   int // that a camp hears nothing of it
	borrow int // that a liar says it although it is another's, or to more than were meant to hear it
	stress int // that it is said several times

	lies []lie // without lock step, those that are yet to be told, the next one last
}

type lie struct {
	from  upon.ID
	to    upon.Group
	value any
}

// conspire draws a plot, and mostly turns all the liars before anything has happened.
func (s *storm) conspire() {
	w, n := s.w, s.w.config.N
	most := w.config.Model.Crashes.Of(n)
	if most == 0 {
		return
	}
	s.book = forge.NewBook(n, s.Words)
	for _, p := range s.Phrases {
		s.book.Read(p.Value)
	}
	s.fickle, s.mute = s.pick(0, 0, certain/4, certain), s.pick(0, 0, certain/8, certain/2)
	s.borrow, s.stress = s.pick(0, 0, certain/4, certain), s.pick(0, 0, 0, certain/2)
	s.drawCamps()
	count := s.pick(most, most, most, s.r.IntN(most+1))
	for _, id := range s.r.Perm(n)[:count] {
		if s.chance(certain / 4) { // the first few in rank lead, as a rule
			id = s.r.IntN(count + 1)
		}
		s.turn(upon.ID(id))
	}
}

func (s *storm) drawCamps() {
	n := s.w.config.N
	count := s.pick(1, 2, 2, 2, 2, 3, n)
	s.camps, s.faces = make([]upon.Group, count), make([]forge.Face, count)
	for id := range upon.ID(n) {
		s.camps[s.r.IntN(count)].Add(id)
	}
	face := forge.Face{Salt: s.r.Uint64(), Value: s.r.IntN(certain), Wild: s.chance(certain / 4)}
	for i := range s.faces {
		if face.Value++; s.chance(certain / 16) {
			face.Value = s.r.IntN(certain)
		}
		s.faces[i] = face
		s.faces[i].Noisy, s.faces[i].Strange = s.chance(certain/6), s.chance(certain/8)
	}
}

// turn makes a liar, who without lock step gets all its lies ready.
func (s *storm) turn(at upon.ID) {
	if s.book == nil || s.w.Turn(at) != nil || s.w.config.Model.LockStep {
		return
	}
	for _, p := range s.Phrases {
		for _, l := range s.twist(at, p) {
			for to := range l.to.All() {
				s.lies = append(s.lies, lie{at, upon.GroupOf(to), l.value})
			}
		}
	}
	s.r.Shuffle(len(s.lies), func(i, j int) { s.lies[i], s.lies[j] = s.lies[j], s.lies[i] })
}

// twist gives what a liar makes of one honest phrase.
func (s *storm) twist(liar upon.ID, p Phrase) (lies []lie) {
	borrows := s.borrow > 0 && s.r.IntN(certain*s.w.config.N) < 2*s.borrow
	if p.From != liar && !borrows {
		return nil
	}
	if s.chance(s.fickle) {
		s.drawCamps()
	}
	for i, to := range s.camps {
		if !borrows {
			to = to.Intersection(p.To)
		}
		for id := range s.w.down.All() {
			to.Remove(id)
		}
		if to.Len() == 0 || s.chance(s.mute) {
			continue
		}
		times := 1
		if s.chance(s.stress) && !s.w.config.Model.LockStep {
			times = s.w.config.N
		}
		lies = append(lies, slices.Repeat([]lie{{liar, to, s.book.Lie(p.Value, s.faces[i], s.r)}}, times)...)
	}
	return lies
}

func (s *storm) lie() {
	l := s.lies[len(s.lies)-1]
	s.lies = s.lies[:len(s.lies)-1]
	_ = s.w.Forge(l.from, l.to, l.value)
}

// lieInRound has each liar send each process at most one message. The liars have seen what the
// honest processes send in this round, from an event of the trace on.
func (s *storm) lieInRound(first int) {
	w := s.w
	phrases := w.Phrases(first)
	for len(s.Phrases) > 0 && s.Phrases[0].Round <= w.round {
		if s.Phrases[0].Round == w.round && !w.Correct(s.Phrases[0].From) {
			phrases = append(phrases, s.Phrases[0])
		}
		s.Phrases = s.Phrases[1:]
	}
	for liar := range w.liars.All() {
		var untold upon.Group
		for id := range upon.ID(w.config.N) {
			untold.Add(id)
		}
		s.r.Shuffle(len(phrases), func(i, j int) { phrases[i], phrases[j] = phrases[j], phrases[i] })
		for _, p := range phrases {
			for _, l := range s.twist(liar, p) {
				if to := l.to.Intersection(untold); to.Len() > 0 && w.Forge(liar, to, l.value) == nil {
					for id := range to.All() {
						untold.Remove(id)
					}
				}
			}
		}
	}
}
