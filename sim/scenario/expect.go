package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Check is the outcome of one expectation.
type Check struct {
	Line    int
	Text    string
	Verdict spec.Verdict // empty for a mere remark on a line that is no expectation
	// Found says what was so instead, or how a property is violated.
	Found string
	// Property and Violation are set if the line found a property violated, whether
	// or not it expected that.
	Property  spec.Property
	Violation *spec.Violation
}

// expectation checks a line against the run so far.
type expectation func(*Stage) (Check, error)

// observed makes the check of a fact, which a run that was cut short cannot give.
func observed(s *Stage, ok bool, found string, args ...any) (Check, error) {
	switch {
	case s.over():
		return Check{Verdict: spec.Inconclusive, Found: cutShort}, nil
	case ok:
		return Check{Verdict: spec.Holds}, nil
	default:
		return Check{Verdict: spec.Violated, Found: text.Clip(fmt.Sprintf(found, args...), 5*text.Columns) + "."}, nil
	}
}

const cutShort = "The run was cut short before this line."

// Expect gives the line that expects a property to hold, or to be violated.
func (s *Stack) Expect(verdict spec.Verdict, p spec.Property) Line {
	name := p.Name
	if found, _ := s.Property(name); found.Code != p.Code {
		name = p.Code
	}
	return Line{Op: Expect, source: fmt.Sprintf("expect %s %s", verdict, name), expect: expectVerdict(p, verdict), property: &p}
}

func (p *parser) expectation(c *cursor, l *Line) expectation {
	stack := p.script.Stack
	c.usage = "expect holds RB4, or: expect P2 rb.from[P1] = {m}"
	if want := spec.Verdict(c.keyword()); c.accept("holds") || c.accept("violated") {
		property, err := stack.Property(c.word("a property"))
		c.failWith(err)
		l.property = &property
		return expectVerdict(property, want)
	}
	if c.seesNumber() && p.find(c.keyword()) < 0 {
		c.usage = "expect 12 messages sent"
		return c.expectTraffic()
	}
	if !c.done() && p.find(c.tokens[0].text) < 0 {
		c.failWith(text.Unknown("process or verdict", c.tokens[0].text, append([]string{"holds", "violated"}, p.script.Names...)))
	}
	at := p.process(c)
	var choices []string
	for _, i := range stack.indications {
		if string(i.form) == i.form.Verb() && c.accept(i.past) {
			return c.expectOccurrences(at, i)
		} else if c.accept(i.past) {
			return p.expectIndications(c, at, i)
		}
		choices = append(choices, i.past)
	}
	if strings.ContainsAny(c.keyword(), ".") || slices.Contains(c.tokens, token{text: "[", mark: true, glued: true}) {
		return p.expectVariable(c, at)
	}
	if slices.ContainsFunc(c.tokens, func(t token) bool { return t.mark && t.text == "=" }) {
		c.fail(c.howTo(), "a variable comes after the name of its module and a dot")
	}
	verb := c.oneOf("expectation", append(choices, "sent", "received")...)
	c.usage = "expect P2 " + verb + " 3 messages"
	want := c.messages()
	return func(s *Stage) (Check, error) {
		count, received := s.Traffic(at)
		if verb == "received" {
			count = received
		}
		return observed(s, count == want, "%s has %s %s", s.Trace().Names.Of(at), verb, text.Count(count, "message"))
	}
}

// expectTraffic reads "12 messages sent", or with a kind or a field to pick by, "9 election messages sent".
func (c *cursor) expectTraffic() expectation {
	want, noun := int(c.number(1<<30)), "message"
	var kind *Term
	if !c.done() && !c.sees("message") && !c.sees("messages") {
		kind, noun = new(c.term()), "such message"
	}
	if !c.accept("message") {
		c.need("messages")
	}
	c.need("sent")
	return func(s *Stage) (Check, error) {
		count, t := s.Sent(), s.Trace()
		for i := 0; kind != nil && i < len(t.Events); i++ {
			if e := t.Events[i]; (e.Kind == trace.Send || e.Kind == trace.Duplicate) && !kind.within(t.Names.Describe(e.Value)) {
				count--
			}
		}
		return observed(s, count == want, "The network has carried %s", text.Count(count, noun))
	}
}

// expectOccurrences reads how often an indication that carries nothing has come: once, unless it says "2 times".
func (c *cursor) expectOccurrences(at upon.ID, kind indication) expectation {
	c.usage = fmt.Sprintf("expect P2 %s, or: expect P2 %[1]s 0 times", kind.past)
	want := 1
	if c.accept("nothing") {
		want = 0
	} else if !c.done() {
		if want = int(c.number(1 << 30)); !c.accept("time") {
			c.need("times")
		}
	}
	return func(s *Stage) (Check, error) {
		count := 0
		for _, e := range s.History().Events {
			if e.At == at && e.Verb == kind.form.Verb() {
				count++
			}
		}
		return observed(s, count == want, "%s has %s %s", s.Trace().Names.Of(at), kind.past, text.Times(count))
	}
}

// messages reads "3 messages", "1 message" or "nothing".
func (c *cursor) messages() int {
	if c.accept("nothing") {
		return 0
	}
	count := int(c.number(1 << 30))
	if !c.accept("message") {
		c.need("messages")
	}
	return count
}

func expectVerdict(p spec.Property, want spec.Verdict) expectation {
	return func(s *Stage) (Check, error) {
		verdict, violation := s.Judge(p)
		check := Check{Verdict: spec.Violated, Found: p.String() + " holds in this run."}
		switch {
		case verdict == spec.Violated:
			check.Found, check.Property, check.Violation = violation.What, p, violation
		case verdict == spec.Holds:
		case s.over():
			return Check{Verdict: verdict, Found: cutShort}, nil
		case !p.Liveness:
			return Check{Verdict: verdict, Found: s.Undecided()}, nil
		case !s.Fair():
			return Check{Verdict: verdict, Found: p.String() + " is a liveness property, and the model promises no progress " +
				"during a partition or with this many processes down."}, nil
		default:
			return Check{Verdict: verdict, Found: p.String() + " is a liveness property, and the run is not over. " +
				`Put "settle" before this line.`}, nil
		}
		if verdict == want {
			if check.Verdict = spec.Holds; violation == nil {
				check.Found = ""
			}
		}
		return check, nil
	}
}

// indicated is an indication, expected or got.
type indicated struct {
	value trace.Value
	peer  upon.ID // negative for any
	round int     // 0 for any
}

// expectIndications reads a list such as "m1 from P1, m2". If the indication carries
// nothing but a process, the list is of processes.
func (p *parser) expectIndications(c *cursor, at upon.ID, kind indication) expectation {
	words, link := strings.Fields(string(kind.form)), ""
	hasValue := valueSlots(kind.form) > 0
	if i := slices.Index(words, trace.ProcessSlot); i > 0 && hasValue {
		link = words[i-1]
	}
	c.usage = fmt.Sprintf("expect P2 %s a b c, or: expect P2 %[1]s nothing", kind.past)
	var want []indicated
	for nothing := c.accept("nothing"); !nothing && (want == nil || !c.done() && !c.sees("in", "any", "order")); c.accept(",") {
		item := indicated{c.pattern(), -1, 0}
		if kind.values != nil && !slices.Contains(kind.values, item.value.String()) {
			c.fail("Write "+text.List(kind.values, "or")+".", "a process never %s %s", words[0], text.Quote(item.value.String()))
		}
		if link != "" && c.accept(link) {
			item.peer = p.process(c)
		}
		if item.round = c.inRound(); item.round > 0 && !p.script.Stack.Model.LockStep {
			c.fail("Leave out the round.", "only in lock step does an indication have a round")
		}
		want = append(want, item)
	}
	same := slices.EqualFunc[[]indicated, []indicated]
	if c.accept("in", "any", "order") {
		same = pairUp
	}
	return func(s *Stage) (Check, error) {
		h := s.History()
		var got []indicated
		var shown []string
		for _, e := range h.Events {
			if e.At != at || e.Verb != words[0] {
				continue
			}
			if !hasValue {
				e.Value = e.Peer
			}
			v := h.Names.Describe(e.Value)
			if got, shown = append(got, indicated{v, e.Peer, e.Round}), append(shown, v.String()); link != "" {
				shown[len(shown)-1] += " " + link + " " + h.Names.Of(e.Peer)
			}
			if e.Round > 0 {
				shown[len(shown)-1] += fmt.Sprint(" in round ", e.Round)
			}
		}
		if shown == nil {
			shown = []string{"nothing"}
		}
		ok := same(want, got, func(w, g indicated) bool {
			return matches(w.value, g.value) && (w.peer < 0 || w.peer == g.peer) && (w.round == 0 || w.round == g.round)
		})
		return observed(s, ok, "%s has %s %s", h.Names.Of(at), kind.past, strings.Join(shown, ", "))
	}
}
