package scenario

import (
	"math/rand/v2"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/forge"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Speech is what a liar says: as a file has it or, if it was recorded, as it was sent.
type Speech struct {
	written trace.Value
	message any
}

func (s Speech) write(names trace.Names) string {
	if s.message == nil {
		return s.written.String()
	}
	return names.Literal(s.message).String()
}

// Renamed gives a recorded speech with other processes in it, and false if one of them is negative.
func (s Speech) Renamed(to func(upon.ID) upon.ID) (_ Speech, ok bool) {
	s.message, ok = forge.Rename(s.message, to)
	return s, ok
}

func (s *Stage) say(l Line) error {
	m := l.Said.message
	if m == nil {
		var err error
		if m, err = s.spell(l.Said.written); err != nil {
			return mistake("Write a message of the algorithm, as its pictures do.", "%v", err)
		}
	}
	return s.Forge(l.At, *l.Reaching, m)
}

// spell knows the types of message that this run has carried, and those of a few others: with no
// fault, and with one process silent.
func (s *Stage) spell(written trace.Value) (any, error) {
	const rehearsals = 12
	if s.speller == nil {
		s.speller = &forge.Speller{Names: s.Config().Names}
		var honest Stage
		config, r := s.Config(), rand.New(rand.NewPCG(0, 0))
		for i := 0; i < rehearsals && s.stack.Workload != nil && honest.Open(s.stack, config) == nil; i++ {
			if i%3 > 0 {
				_ = honest.Crash(upon.ID(i / 3 % config.N)) // if the model lets it
			}
			for _, p := range honest.Rehearse(s.stack.Workload(r, config.N)) {
				s.speller.Learn(p.Value)
			}
		}
	}
	for _, p := range s.Phrases(s.learnt) {
		s.speller.Learn(p.Value)
	}
	s.learnt = len(s.Trace().Events)
	return s.speller.Spell(written)
}

// Rehearse makes some requests and lets the run settle, with no fault. It gives what was sent,
// which is what liars have to go by.
func (s *Stage) Rehearse(calls []spec.Call) []sim.Phrase {
	s.Patience = sim.Hasty
	_ = s.Agenda(calls).Finish(sim.Calm{}) // whatever goes wrong here will again, in the run that counts
	return s.Phrases(0)
}
