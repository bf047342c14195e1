package picture

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

// Source is what a [Run] is made from. Only the trace is needed, best with its layers.
type Source struct {
	Trace  trace.Trace
	Camera Camera
	// Marks are those of a violation, by index in the trace.
	Marks map[int]string
	// Remarks are by step, as the trace numbers them.
	Remarks map[int][]Remark
	// Recovery says that a message for a crashed process waits for it.
	Recovery bool
	// Dictated says that each step that was chosen matters, and so is no chatter.
	Dictated bool
	Section  spec.Section
	Cuts     func(*spec.History) []spec.Cut
}

// The columns that a message gets in a list, and that anything gets in a diagram.
const messageWidth, labelWidth = 400, 34

// taker turns a trace into steps.
type taker struct {
	*Source
	names    trace.Names
	run      *Run
	stepOf   []int // by event
	causes   []trace.Event
	messages map[int]*flight
	payloads map[int][]string // by message
	markers  map[int]string   // the snapshot of which a message is the marker

	latest    any // a message to many is described once
	described trace.Value
}

// Take puts a run into words.
func Take(source *Source) *Run {
	t := taker{Source: source, messages: map[int]*flight{}, payloads: map[int][]string{}, markers: map[int]string{}}
	for _, name := range source.Trace.Names {
		t.names = append(t.names, text.Safe(name))
	}
	t.run = &Run{Header: Header{Processes: t.names, Layers: source.Camera.layers}}
	for i, e := range source.Trace.Events {
		if e.Kind.IsEffect() {
			t.effect(e)
		} else {
			t.cause(e)
		}
		last := len(t.run.Steps) - 1
		if t.stepOf = append(t.stepOf, last); source.Marks[i] != "" {
			t.run.Steps[last].Marks = append(t.run.Steps[last].Marks, text.Safe(source.Marks[i]))
		}
	}
	for i := range t.run.Steps {
		t.run.Events += t.run.Steps[i].events()
	}
	t.findRounds()
	t.findFates()
	t.findHolds()
	t.findSections()
	t.findCuts()
	t.findChatter()
	return t.run
}

func (t *taker) cause(e trace.Event) {
	s := Step{
		Kind: e.Kind, At: e.At, Time: e.Time, Auto: e.Auto, Text: t.names.Say(e), Label: text.Clip(t.label(e), labelWidth),
		Changes: t.Camera.changes[e.Step], Remarks: t.Remarks[e.Step],
	}
	if !e.Kind.IsAtProcess() {
		s.At = Nobody
	}
	here := len(t.run.Steps)
	switch e.Kind {
	case trace.Receive:
		s.Message, t.messages[e.Message].Fate, t.messages[e.Message].Until = e.Message, Received, here
	case trace.Lose:
		s.Message, t.messages[e.Message].Fate, t.messages[e.Message].Until = e.Message, Lost, here
	case trace.Duplicate:
		s.Message, _ = strconv.Atoi(e.Name) // the simulator wrote it
	case trace.Timeout:
		s.Layer = layerOf(e.Name)
	case trace.Partition:
		s.Sides, _ = e.Value.([][]upon.ID)
		s.OneWay = e.Name == trace.OneWay
	}
	t.run.Steps, t.causes = append(t.run.Steps, s), append(t.causes, e)
	if e.Kind == trace.Duplicate {
		t.effect(trace.Event{Kind: trace.Send, At: e.Peer, Peer: e.At, Message: e.Message, Name: t.messages[s.Message].layer, Value: e.Value})
	}
}

// label is what a diagram says of a cause, whose process it shows.
func (t *taker) label(e trace.Event) string {
	switch e.Kind {
	case trace.Request, trace.Suspect, trace.Restore, trace.Trust:
		return strings.TrimPrefix(t.names.Say(e), t.names.Of(e.At)+" ")
	case trace.Detect:
		return "detects " + t.names.Of(e.Peer)
	case trace.Crash:
		return cmp.Or(map[string]string{trace.Lying: turnsLiar, trace.Silently: "crashes silently"}[e.Name], "crashes")
	case trace.Recover:
		return strings.TrimSpace("recovers " + e.Name)
	case trace.Omit:
		return "starts to omit"
	case trace.Round, trace.Leap:
		return t.names.Say(e)
	case trace.Partition:
		sides, _ := e.Value.([][]upon.ID)
		return strings.TrimSpace("partition "+e.Name) + " " + t.names.Sides(sides)
	case trace.Heal:
		return "healed"
	case trace.Loop:
		return "repeats for ever from here"
	default:
		return ""
	}
}

const turnsLiar = "turns liar"

// suspicions are the verbs for the indications of a failure detector.
var suspicions = map[string]string{"Crash": "detects ", "Suspect": "suspects ", "Restore": "stops suspecting ", "Trust": "trusts "}

func (t *taker) effect(e trace.Event) {
	here := len(t.run.Steps) - 1
	s, effect := &t.run.Steps[here], Effect{Kind: e.Kind}
	switch e.Kind {
	case trace.Send:
		effect = t.send(e, here)
	case trace.Trigger:
		dot := strings.LastIndexByte(e.Name, '.')
		effect.Text, effect.Layer = t.names.Say(e), layerOf(e.Name[:dot])
		verb := suspicions[e.Name[dot+1:]]
		if q, ok := e.Value.(upon.ID); ok && verb != "" && t.Camera.detectors[effect.Layer] && effect.Layer != t.Camera.top && verb+t.names.Of(q) != s.Label {
			effect.Label = verb + t.names.Of(q)
		}
	default:
		effect.Text = t.names.Say(e)
		effect.Label = text.Clip(effect.Text, 2*labelWidth)
	}
	s.Effects = append(s.Effects, effect)
}

func (t *taker) send(e trace.Event, here int) Effect {
	if e.Value == nil || !value.Identical(e.Value, t.latest) {
		t.latest, t.described = e.Value, t.names.Describe(e.Value)
	}
	core := t.described.Core()
	m := &Message{Number: e.Message, From: e.At, To: e.Peer, Text: text.Clip(t.described.String(), messageWidth), Family: core.Text, Fate: Pending}
	for part := range t.described.Parts() {
		if part.IsString && (part.Boxed || t.described.Shape == trace.Atom) {
			t.payloads[m.Number] = append(t.payloads[m.Number], part.Text)
		}
	}
	if payload, ok := core.Carried(); ok && payload.Shape == trace.Atom {
		m.Family = payload.String()
	} else if core.Shape == trace.Record && strings.EqualFold(core.Text, "marker") {
		t.markers[m.Number] = core.String()
	} else if core.Shape != trace.Record {
		m.Family = core.String()
	}
	m.Family = text.Clip(text.Safe(m.Family), labelWidth)
	// What no handler sends comes of a request, which is made of the top module.
	f := &flight{m, brief(core), cmp.Or(layerOf(e.Name), t.Camera.top), here, here}
	t.messages[m.Number] = f
	return Effect{Kind: trace.Send, Text: "sends " + m.Text + " to " + t.names.Of(m.To), Label: f.label, Layer: f.layer, Sent: m}
}

// brief words a message for a diagram. One that is too long keeps its payload.
func brief(core trace.Value) string {
	const width = 46
	words := core.String()
	if payload, ok := core.Carried(); ok && payload.Shape == trace.Atom && text.Width(words) > width {
		end := " " + text.Clip(payload.String(), width/2) + ")"
		return text.Clip(words, width-text.Width(end)) + end
	}
	return text.Clip(words, width)
}

// counters are the variables in which the runners of package round count, with what a change of each means.
var counters = map[string]string{"pulse": "begins round ", "ended": "ends round "}

// findRounds names the steps at which a runner changes round, where each process has its own and nothing else says so.
func (t *taker) findRounds() {
	for i := range t.run.Steps {
		s := &t.run.Steps[i]
		k := slices.IndexFunc(s.Changes, func(c Change) bool { return c.Module == "rounds" && counters[c.Name] != "" && c.Value != "0" })
		if k >= 0 && s.Label == "" && !slices.ContainsFunc(s.Effects, func(e Effect) bool { return e.Kind == trace.Indicate }) {
			s.Label = counters[s.Changes[k].Name] + s.Changes[k].Value
		}
	}
}

// findFates ends the messages that the simulator drops without an event.
func (t *taker) findFates() {
	end := len(t.run.Steps)
	gone := slices.Repeat([]int{end}, len(t.names))
	for i, e := range t.causes {
		if e.Kind == trace.Crash && !t.Recovery || e.Kind == trace.Hear && e.Name == trace.Halts {
			gone[e.At] = min(gone[e.At], i)
		}
	}
	for _, m := range t.messages {
		if m.Fate == Pending {
			if m.Until = max(gone[m.To], m.step); m.Until < end {
				m.Fate = Dropped
			}
		}
	}
}
