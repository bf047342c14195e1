package picture

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// letter is what a message has in common with its copies.
type letter struct {
	from, to upon.ID
	text     string
}

// findChatter goes forwards to see what each message is, and backwards to keep those that turn out to matter.
func (t *taker) findChatter() {
	sent, arrived, resends := map[letter]Chatter{}, map[letter]bool{}, map[string]bool{}
	for i := range t.run.Steps {
		s := &t.run.Steps[i]
		cause := t.messages[s.Message]
		if s.Kind == trace.Receive && !arrived[cause.letter()] {
			arrived[cause.letter()] = true
			cause.Chatter &^= Retransmissions
		}
		for _, e := range s.Effects {
			if e.Sent == nil {
				continue
			}
			m := t.messages[e.Sent.Number]
			first, again := sent[m.letter()]
			switch {
			case t.Camera.detectors[m.layer]:
				m.Chatter = Heartbeats
			case s.Kind == trace.Timeout && s.Layer == m.layer && again:
				m.Chatter, resends[m.layer] = first|Retransmissions, true
			case cause != nil && slices.Index(t.run.Layers, m.layer) <= slices.Index(t.run.Layers, cause.layer):
				m.Chatter = cause.Chatter
			}
			if !again {
				sent[m.letter()] = m.Chatter
			}
		}
	}
	if t.Camera.detectors[t.Camera.top] && slices.ContainsFunc(t.run.Steps, func(s Step) bool { return s.Layer == t.Camera.top }) {
		t.run.Subject = Heartbeats
	} else if resends[t.Camera.top] {
		t.run.Subject = Retransmissions
	}
	for i := range slices.Backward(t.run.Steps) {
		switch s := &t.run.Steps[i]; {
		case s.Message != 0:
			t.messages[s.Message].Chatter &= t.leastChatter(s)
		case s.Kind == trace.Timeout && t.Camera.detectors[s.Layer]:
			s.Chatter = t.leastChatter(s) & Heartbeats
		case s.Kind == trace.Timeout && resends[s.Layer] && (s.Changes == nil || t.sends(s) != 0):
			s.Chatter = t.leastChatter(s) & (Retransmissions | t.sends(s))
		}
	}
}

func (m *flight) letter() letter { return letter{m.From, m.To, m.Text} }

// sends is the chatter of all that a step sends.
func (t *taker) sends(s *Step) (all Chatter) {
	for _, e := range s.Effects {
		if e.Sent != nil {
			all |= e.Sent.Chatter
		}
	}
	return all
}

// leastChatter is what all the effects of a step have in common.
func (t *taker) leastChatter(s *Step) Chatter {
	if s.Label != "" || s.Marks != nil || s.Spans != nil || t.Dictated && !s.Auto {
		return 0
	}
	common := AllChatter
	for _, e := range s.Effects {
		if e.Sent != nil {
			common &= e.Sent.Chatter
		} else if e.Label != "" {
			return 0
		}
	}
	return common
}
