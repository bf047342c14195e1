package smrtest

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

var logProperties = []spec.Property{
	live("LOG1", "validity", "A message is in the end in the sequence of its sender, unless that crashes.", validity),
	safe("LOG2", "no-duplication", "A sequence has no message more often than it was broadcast, and never gets shorter.", duplication),
	safe("LOG3", "no-creation", "A process delivers a message only if its sender has broadcast it.", creation),
	live("LOG4", "uniform-agreement", "Whatever is in any sequence is in the end in that of every process that stays up.", agreement),
	safe("LOG5", "total-order", "Of any two sequences, even of crashed processes, one begins with the other.", disorder),
	safe("LOG6", "fifo-order", "A message follows all that its sender had broadcast before it, since it last started.", overtaking),
	{Code: "LOG7", Name: "freshness", Statement: "When a Sync is answered, the sequence has all that any process had when it was asked.", Judge: staleness},
	live("LOG8", "termination", "Each Sync is answered, unless its process crashes.", func(h *spec.History) *spec.Violation {
		return h.Unanswered(func(e spec.Event) bool { return e.Verb != syncs })
	}),
	seatedAsAsked("LOG9"),
}

func safe(code, name, statement string, judge func(*spec.History) *spec.Violation) spec.Property {
	return spec.Property{Code: code, Name: name, Statement: statement, Unordered: true, Judge: judge}
}

// extended gives a sequence after one more event of its process.
func extended(sequence []string, e spec.Event) []string {
	switch e.Verb {
	case delivers:
		return append(sequence, word(e))
	case resumes:
		all, _ := e.Value.([]string)
		return slices.Clip(all)
	case spec.Recovers:
		return nil
	default:
		return sequence
	}
}

func word(e spec.Event) string {
	s, _ := e.Value.(string)
	return s
}

// walk visits each event with the sequence of its process before and after, until a visit finds something.
func walk(h *spec.History, visit func(e spec.Event, before, after []string) *spec.Violation) (last [][]string, v *spec.Violation) {
	last = make([][]string, h.N())
	for _, e := range h.Events {
		before := last[e.At]
		last[e.At] = extended(before, e)
		if v := visit(e, before, last[e.At]); v != nil {
			return nil, v
		}
	}
	return last, nil
}

func judgeEach(h *spec.History, visit func(e spec.Event, before, after []string) *spec.Violation) *spec.Violation {
	_, v := walk(h, visit)
	return v
}

// gained gives the place from which an event has given its process new messages.
func gained(e spec.Event, after []string) int {
	switch e.Verb {
	case delivers:
		return len(after) - 1
	case resumes:
		return 0
	default:
		return len(after)
	}
}

func disorder(h *spec.History) *spec.Violation {
	var longest []string
	var by []spec.Event
	return judgeEach(h, func(e spec.Event, _, after []string) *spec.Violation {
		for i := gained(e, after); i < len(after); i++ {
			if i == len(longest) {
				longest, by = append(longest, after[i]), append(by, e)
			} else if after[i] != longest[i] || e.Verb == delivers && by[i].Verb == delivers && e.Peer != by[i].Peer {
				ours, theirs := describe(h, e, after[i]), describe(h, by[i], longest[i])
				return h.Violation("%v has %s at place %d of its sequence, where %v had %s.", e.At, ours, i+1, by[i].At, theirs).
					At(by[i], "has "+theirs+" there").At(e, "has "+ours+" there")
			}
		}
		return nil
	})
}

func describe(h *spec.History, e spec.Event, message string) string {
	if e.Verb == delivers {
		return text.Word(message) + " from " + h.Names.Of(e.Peer)
	}
	return text.Word(message)
}

func duplication(h *spec.History) *spec.Violation {
	sent, had := map[string]int{}, make([]map[string]int, h.N())
	return judgeEach(h, func(e spec.Event, before, after []string) *spec.Violation {
		first := gained(e, after)
		switch {
		case e.Verb == broadcasts:
			sent[e.Args[0]]++
		case e.Verb == resumes && len(after) < len(before):
			return h.Violation("%v had %s, and went back to a checkpoint of %d.", e.At, text.Count(len(before), "message"), len(after)).At(e, "goes back")
		case first == 0 && len(after) > 0:
			had[e.At] = map[string]int{}
		}
		for _, m := range after[first:] {
			if had[e.At][m]++; sent[m] > 0 && had[e.At][m] > sent[m] {
				return h.Violation("%v has %s %s, though it was broadcast only %s.", e.At, text.Word(m), text.Times(had[e.At][m]), text.Times(sent[m])).At(e, "once too often")
			}
		}
		return nil
	})
}

type message struct {
	from    upon.ID
	payload string
}

func creation(h *spec.History) *spec.Violation {
	const anybody = -1
	sent := map[message]bool{}
	return judgeEach(h, func(e spec.Event, _, after []string) *spec.Violation {
		from := upon.ID(anybody)
		switch e.Verb {
		case broadcasts:
			sent[message{e.At, e.Args[0]}], sent[message{anybody, e.Args[0]}] = true, true
		case delivers:
			from = e.Peer
		}
		for _, m := range after[gained(e, after):] {
			if !sent[message{from, m}] {
				return h.Violation("%v has %s, which was not broadcast.", e.At, describe(h, e, m)).At(e, "made up")
			}
		}
		return nil
	})
}

// overtaking speaks only of messages whose payload was broadcast once, which alone can be told apart in a checkpoint.
func overtaking(h *spec.History) *spec.Violation {
	times, previous, latest := map[string]int{}, map[string]spec.Event{}, make([]*spec.Event, h.N())
	for i, e := range h.Events {
		switch e.Verb {
		case spec.Crashes:
			latest[e.At] = nil
		case broadcasts:
			if times[e.Args[0]]++; latest[e.At] != nil {
				previous[e.Args[0]] = *latest[e.At]
			}
			latest[e.At] = &h.Events[i]
		}
	}
	had := make([]map[string]bool, h.N())
	return judgeEach(h, func(e spec.Event, _, after []string) *spec.Violation {
		first := gained(e, after)
		if first == 0 && len(after) > 0 {
			had[e.At] = map[string]bool{}
		}
		for _, m := range after[first:] {
			if early, follows := previous[m]; follows && times[m] == 1 && !had[e.At][early.Args[0]] {
				return h.Violation("%v has %s without %s, which %v had broadcast before it.", e.At, text.Word(m), text.Word(early.Args[0]), early.At).
					At(early, "the earlier message").At(e, "too early")
			}
			had[e.At][m] = true
		}
		return nil
	})
}

// furthest is the longest sequence so far, and the event that made it so.
type furthest struct {
	sequence []string
	by       spec.Event
}

func (f *furthest) note(e spec.Event, after []string) {
	if len(after) > len(f.sequence) {
		*f = furthest{after, e}
	}
}

func staleness(h *spec.History) *spec.Violation {
	var now furthest
	then := map[[2]int]furthest{}
	return judgeEach(h, func(e spec.Event, _, after []string) *spec.Violation {
		request := [2]int{int(e.At), e.Number}
		if now.note(e, after); e.Verb == syncs {
			then[request] = now
		} else if f := then[request]; e.Verb == synced && len(after) < len(f.sequence) {
			return h.Violation("%v is told that it is in sync, and lacks %s, which %v had before it asked.", e.At, text.Word(f.sequence[len(after)]), f.by.At).
				At(f.by, "before the request").At(e, "stale")
		}
		return nil
	})
}

func agreement(h *spec.History) *spec.Violation {
	var f furthest
	last, _ := walk(h, func(e spec.Event, _, after []string) *spec.Violation {
		f.note(e, after)
		return nil
	})
	for q := range h.Up.All() {
		if have := len(last[q]); have < len(f.sequence) {
			return h.Violation("%v stays up and never gets %s, which %v has had.", q, text.Word(f.sequence[have]), f.by.At).At(f.by, "never reaches "+h.Names.Of(q))
		}
	}
	return nil
}

func validity(h *spec.History) *spec.Violation {
	owed := make([][]spec.Event, h.N())
	last, _ := walk(h, func(e spec.Event, _, _ []string) *spec.Violation {
		switch e.Verb {
		case broadcasts:
			owed[e.At] = append(owed[e.At], e)
		case spec.Crashes:
			owed[e.At] = nil
		}
		return nil
	})
	for q := range h.Up.All() {
		has := map[string]int{}
		for _, m := range last[q] {
			has[m]++
		}
		for _, e := range owed[q] {
			if has[e.Args[0]]--; has[e.Args[0]] < 0 {
				return h.Violation("%v stays up, and never gets its own %s.", q, text.Word(e.Args[0])).At(e, "never delivered")
			}
		}
	}
	return nil
}
