package explore

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Nothing says where a state or a message keeps its IDs, so none is renamed in place. The image
// of a local state is where the image of its history leads, and that of a message is what is sent
// in its place on the way. Each step is checked against its images, so a false claim is found out.

// MaxRenamings is the most ways in which interchangeable processes may be ordered.
const MaxRenamings = 120

func renamings(n int, groups []upon.Group) [][]upon.ID {
	all := [][]upon.ID{make([]upon.ID, n)}
	for id := range upon.ID(n) {
		all[0][id] = id
	}
	for _, g := range groups {
		members := slices.Collect(g.All())
		for i, a := range members {
			for _, r := range all {
				for _, b := range members[:i] {
					swapped := slices.Clone(r)
					swapped[a], swapped[b] = r[b], r[a]
					all = append(all, swapped)
				}
			}
		}
	}
	return all
}

func (s *Search) asymmetric(format string, args ...any) {
	s.stop(fmt.Errorf("%w: "+format, append([]any{ErrAsymmetric}, args...)...))
}

// link sets the image of something, and reports whether it had no other.
func link[T any](s *Search, images *[]*T, r int, image *T) bool {
	if *images == nil {
		*images = make([]*T, len(s.renaming))
	}
	if (*images)[r] == nil {
		(*images)[r] = image
	}
	return (*images)[r] == image
}

func (s *Search) mirrorBeginnings() {
	for r, to := range s.renaming {
		for at, l := range s.all {
			link(s, &l.images, r, s.all[to[at]])
			for kind, fault := range s.faults[at] {
				link(s, &fault.images, r, s.faults[to[at]][kind])
			}
			if immune := s.Stack.Model.Immune; len(l.pending) != len(s.all[to[at]].pending) || immune.Has(l.at) != immune.Has(to[at]) {
				s.asymmetric("%v and %v differ in their requests, or in whether they may fail", l.at, to[at])
			}
		}
	}
}

// mirror gives the images of a step, and learns from them those of where it leads and what it does.
func (s *Search) mirror(st *step) (images []*step) {
	for r := 1; r < len(s.renaming) && s.err == nil; r++ {
		in := *st.input
		if in.kind == trace.Receive || trace.Detect <= in.kind && in.kind <= trace.Trust {
			in.peer = s.renaming[r][in.peer]
		}
		if in.message != nil {
			in.message = in.message.images[r]
		}
		image := s.stepOf(st.from.images[r], s.inputOf(in))
		asMany := image.results() == s.stepOf(st.from, s.inputOf(*st.input)).results()
		for image != nil && (image.late != st.late || !slices.Equal(image.draws, st.draws)) {
			image = image.other
		}
		switch {
		case st.to.view.classes&sim.Omega != 0:
			s.asymmetric("the search has Ω favour the first in rank")
		case image == nil || !asMany || !s.mirrors(st, image, r):
			s.asymmetric("the step %q goes otherwise when they are renamed", s.names.Say(s.cause(st)))
		default:
			images = append(images, image)
		}
	}
	return images
}

func (st *step) results() (count int) {
	for ; st != nil; st = st.other {
		count++
	}
	return count
}

func (s *Search) mirrors(st, image *step, r int) bool {
	if image.to == nil || !link(s, &st.to.images, r, image.to) || len(image.sends) != len(st.sends) ||
		image.to.alarm != st.to.alarm && (s.timing > fingerprint.Order || min(image.to.alarm, st.to.alarm) < 0) {
		return false
	}
	left := slices.Clone(image.sends)
	for _, m := range st.sends {
		i := slices.IndexFunc(left, func(other *message) bool { return other.to == s.renaming[r][m.to] })
		if i < 0 || !link(s, &m.images, r, left[i]) {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	t, told := st.effect.story, image.effect.story
	return t == nil && told == nil || t != nil && told != nil && link(s, &t.images, r, told)
}

func (s *Search) rename(m mask, r int) (image mask) {
	for id := range m.all() {
		image |= only(s.renaming[r][id])
	}
	return image
}

func (s *Search) healthImage(h health, r int) health {
	return health{s.rename(h.down, r), s.rename(h.omitting, r)}
}

func (s *Search) cellImage(c *cell, r int) uint32 {
	inbox := make([]*message, len(c.inbox))
	for i, m := range c.inbox {
		if inbox[i] = m.fresh.images[r]; s.timed {
			inbox[i] = s.aged(inbox[i], m.left)
		}
	}
	slices.SortStableFunc(inbox, s.order)
	return s.intern(c.local.images[r], inbox, s.healthImage(c.health, r))
}

func (s *Search) worldImage(key worldKey, r int) worldKey {
	if s.err != nil {
		return key
	}
	return worldKey{s.monitorImage(key.monitor, r), s.healthImage(key.health, r), s.rename(key.tainted, r)}
}

func (s *Search) monitorImage(m *monitor, r int) *monitor {
	if m.last == nil {
		return m
	}
	if m.images == nil || m.images[r] == nil {
		image := s.extend(s.monitorImage(m.before, r), m.last.images[r])
		if link(s, &m.images, r, image); image.broken != m.broken || image.missing != m.missing {
			s.asymmetric("a property tells them apart")
		}
	}
	return m.images[r]
}
