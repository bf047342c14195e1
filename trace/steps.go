package trace

import "cmp"

// span is a cause with its effects, or several losses of one message.
type span struct {
	first, end int // in Events
	heard      int // the receipts just before it that it takes in, if it is a transition
	number     int // in the margin; 0 for none
	hidden     bool
}

// steps splits the trace, and hides as many steps as it must.
func (t *Trace) steps(d Drawing) []span {
	var steps []span
	for i, number := 0, 0; i < len(t.Events); {
		heard := t.heard(i)
		i += heard
		s := span{first: i, end: i + 1, heard: heard}
		if t.Events[i].Kind == Lose {
			s.end = i + together(t.Events[i:])
		}
		for s.end < len(t.Events) && t.Events[s.end].Kind.IsEffect() {
			s.end++
		}
		kind := t.Events[i].Kind
		if i = s.end; (kind == Start || kind == Speak || kind == Hear) && t.weight(s, d) == idle {
			continue
		}
		if kind != Settle && kind != Settled && kind != Loop && kind != Lose && kind != Round {
			number++
			s.number = number
		}
		steps = append(steps, s)
	}
	excess := len(steps) - cmp.Or(d.Steps, 80)
	if d.Steps != AllSteps {
		excess -= t.fold(steps, d)
	}
	for _, limit := range []int{idle, busy, notable} {
		// From the end for steps that show nothing; from the middle for the others.
		var candidates []int
		for i, s := range steps {
			if excess > 0 && !s.hidden && t.weight(s, d) <= limit {
				candidates = append(candidates, i)
			}
		}
		count := max(0, min(excess, len(candidates)))
		start := len(candidates) - count
		if limit == notable {
			start /= 2
		}
		for _, i := range candidates[start : start+count] {
			steps[i].hidden = true
		}
		excess -= count
	}
	return steps
}

// heard counts the receipts from an index on, if they have no effect and lead up to a transition.
func (t *Trace) heard(first int) int {
	end := first
	for end < len(t.Events) && t.Events[end].Kind == Receive && t.Events[end].At == t.Events[first].At {
		end++
	}
	if end == len(t.Events) || t.Events[end].Kind != Hear || t.Events[end].At != t.Events[first].At {
		return 0
	}
	return end - first
}

// fold hides the middle of each stretch in which timers only go round, and gives
// the number of steps hidden.
func (t *Trace) fold(steps []span, d Drawing) (hidden int) {
	const head, fewestTimeouts = 4, 5
	for start := 0; start < len(steps); start++ {
		end, timeouts := start, 0
		for ; end < len(steps); end++ {
			cause := t.Events[steps[end].first]
			if weight := t.weight(steps[end], d); weight > busy && (cause.Kind != Timeout || t.shows(steps[end], d)) {
				break
			}
			if cause.Kind == Timeout {
				timeouts++
			}
		}
		for i := start + head; i < end-1 && timeouts >= fewestTimeouts; i++ {
			steps[i].hidden = true
			hidden++
		}
		start = end
	}
	return hidden
}

// shows reports whether a step has a mark or an indication.
func (t *Trace) shows(s span, d Drawing) bool {
	for i := s.first; i < s.end; i++ {
		if d.Marks[i] != "" || t.Events[i].Kind == Indicate {
			return true
		}
	}
	return false
}

// How much a step is worth drawing.
const (
	idle    = iota // nobody chose it, and it did nothing
	busy           // nobody chose it, and it only sent
	notable        // it was chosen, or the application saw it
	vital
)

func (t *Trace) weight(s span, d Drawing) int {
	weight := idle
	if e := t.Events[s.first]; e.Kind == Settle || e.Kind == Settled || e.Kind == Loop {
		return vital
	} else if !e.Auto && e.Kind != Start || e.Kind == Round {
		weight = notable
	} else if s.heard > 0 || e.Name == Halts {
		weight = busy
	}
	for i := s.first; i < s.end; i++ {
		switch kind := t.Events[i].Kind; {
		case d.Marks[i] != "":
			return vital
		case kind == Indicate:
			weight = notable
		case kind == Send, kind == Trigger && d.Layers:
			weight = max(weight, busy)
		}
	}
	return weight
}
