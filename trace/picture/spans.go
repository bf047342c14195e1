package picture

import (
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// The verb of the indication for which a message may be held back.
const delivers = "delivers"

// offer is a payload that some application has asked to have carried.
type offer struct {
	times int
	to    upon.ID // Nobody, for all
}

func (t *taker) offers() map[string]offer {
	all := map[string]offer{}
	for _, e := range t.Trace.Events {
		if args, _ := e.Value.(trace.Args); len(args) == 1 && strings.Contains(e.Name, "<message>") {
			o := offer{all[args[0]].times + 1, Nobody}
			if strings.Contains(e.Name, trace.ProcessSlot) {
				o.to = e.Peer
			}
			all[args[0]] = o
		}
	}
	return all
}

// findHolds marks each stretch from the first receipt of a payload to its delivery in a later
// step. A payload is held only if some variable has it. Equal payloads cannot be told apart, so they get none, and their deliveries name the sender.
func (t *taker) findHolds() {
	type holding struct {
		at      upon.ID
		payload string
	}
	offers, since, done := t.offers(), map[holding]int{}, map[holding]bool{}
	var order []holding
	variables := make([]map[[2]string]string, len(t.names))
	for q := range variables {
		variables[q] = map[[2]string]string{}
	}
	until, effect := map[holding]int{}, 0
	for i, e := range t.Trace.Events {
		step := t.stepOf[i]
		if effect++; !e.Kind.IsEffect() {
			effect = -1
			for _, c := range t.run.Steps[step].Changes {
				variables[e.At][[2]string{c.Module, c.Name}] = c.Value
			}
		}
		switch payload, _ := e.Value.(string); {
		case e.Kind == trace.Receive:
			for _, payload := range t.payloads[e.Message] {
				h, o := holding{e.At, payload}, offers[payload]
				if _, has := since[h]; !has && !done[h] && o.times == 1 && (o.to == Nobody || o.to == e.At) && !t.silenced(step) && keeps(variables[e.At], payload) {
					since[h], until[h], order = step, len(t.run.Steps), append(order, h)
				}
			}
		case e.Kind == trace.Indicate && spec.Form(e.Name).Verb() == delivers && offers[payload].times == 1:
			if h := (holding{e.At, payload}); !done[h] {
				until[h], done[h] = step, true
			}
			if s := &t.run.Steps[step]; s.Marks == nil {
				s.Effects[effect].Label = delivers + " " + text.Clip(text.Word(payload), labelWidth)
			}
		case e.Kind == trace.Crash:
			for _, h := range order {
				if h.at == e.At {
					until[h] = min(until[h], step)
				}
			}
		}
	}
	for _, h := range order {
		if s := &t.run.Steps[since[h]]; until[h] > since[h] {
			s.Spans = append(s.Spans, Span{Held: true, Name: text.Clip(text.Word(h.payload), labelWidth), Until: until[h]})
		}
	}
}

// silenced reports whether a crash has taken back what a step showed.
func (t *taker) silenced(step int) bool {
	return step+1 < len(t.causes) && t.causes[step+1].Kind == trace.Crash && t.causes[step+1].Name == trace.Silently
}

func keeps(variables map[[2]string]string, payload string) bool {
	const apart = " ,:(){}[]"
	word := text.Word(payload)
	for _, value := range variables {
		for rest, found := value, true; found; {
			var before string
			before, rest, found = strings.Cut(rest, word)
			if found && (before == "" || strings.ContainsAny(before[len(before)-1:], apart)) && (rest == "" || strings.ContainsAny(rest[:1], apart)) {
				return true
			}
		}
	}
	return false
}

func (t *taker) findSections() {
	open := map[upon.ID]*Span{}
	for i, e := range t.Trace.Events {
		verb, step := "", t.stepOf[i]
		if e.Kind == trace.Request || e.Kind == trace.React || e.Kind == trace.Indicate {
			verb = spec.Form(e.Name).Verb()
		}
		ends := verb != "" && verb == t.Section.Ends || e.Kind == trace.Crash || e.Kind == trace.Timeout && e.Name == "application"
		if s := &t.run.Steps[step]; open[e.At] == nil && verb != "" && verb == t.Section.Begins {
			s.Spans = append(s.Spans, Span{Name: text.Safe(t.Section.Name), Until: len(t.run.Steps)})
			open[e.At] = &s.Spans[len(s.Spans)-1]
		} else if open[e.At] != nil && ends {
			open[e.At].Until, open[e.At] = step, nil
		}
	}
}

// findCuts lays a cut through the steps in which each process sends the markers of one snapshot. If the
// specification knows the cuts, those are the truth, and markers only say where exactly each is drawn.
func (t *taker) findCuts() {
	marked := t.markedCuts()
	if t.Cuts == nil {
		t.run.Cuts = marked
		return
	}
	var h spec.History
	h.Read(t.Trace)
	for _, sides := range t.Cuts(&h) {
		cut := Cut(slices.Repeat([]Point{{Step: -1, After: true}}, len(t.names)))
		beyond := slices.Repeat([]int{len(t.run.Steps)}, len(t.names))
		for _, e := range sides.Within {
			cut[e.At].Step = max(cut[e.At].Step, t.stepOf[e.Index()])
		}
		for _, e := range sides.Beyond {
			beyond[e.At] = min(beyond[e.At], t.stepOf[e.Index()])
		}
		fits := func(c Cut) bool {
			for q, p := range c {
				if p.Step < cut[q].Step || p.Step > beyond[q] {
					return false
				}
			}
			return true
		}
		if i := slices.IndexFunc(marked, fits); i >= 0 {
			cut = marked[i]
			marked = slices.Delete(marked, i, i+1)
		} else {
			// As late as can be, so that the line passes just before the first event that it leaves out.
			for q := range cut {
				if late := min(beyond[q], slices.Min(beyond)+1) - 1; late > cut[q].Step && late < beyond[q] {
					cut[q].Step = late
				}
			}
		}
		t.run.Cuts = append(t.run.Cuts, cut)
	}
}

func (t *taker) markedCuts() (whole []Cut) {
	points := map[string]map[upon.ID]int{}
	for i, s := range t.run.Steps {
		for _, e := range s.Effects {
			if e.Sent == nil || t.markers[e.Sent.Number] == "" {
				continue
			}
			marker := t.markers[e.Sent.Number]
			if points[marker] == nil {
				points[marker] = map[upon.ID]int{}
			}
			if _, has := points[marker][e.Sent.From]; has {
				continue
			}
			if points[marker][e.Sent.From] = i; len(points[marker]) == len(t.names) {
				cut := make(Cut, len(t.names))
				for q, step := range points[marker] {
					cut[q].Step = step
				}
				whole = append(whole, cut)
			}
		}
	}
	return whole
}
