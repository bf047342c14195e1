package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

// Pick chooses among the messages in flight on one link.
type Pick struct {
	Terms []Term // each narrows the choice
	Nth   int    // among those left, oldest first, from 1; zero if they must be alike

	// If the pick was recorded: the message, its place on the whole link, and how many that
	// fit the first term came after it.
	message         any
	position, newer int
}

// ByPosition gives a recorded pick that no longer depends on what the messages hold.
func (p Pick) ByPosition() Pick { return Pick{Nth: p.position} }

// Term is a payload, a kind of message, or the value of a field.
type Term struct {
	Field string
	Value trace.Value
}

func (t Term) String() string {
	if t.Field == "" {
		return t.Value.String()
	}
	return t.Field + "=" + t.Value.String()
}

func (p Pick) words() []string {
	var words []string
	for _, t := range p.Terms {
		words = append(words, t.String())
	}
	if p.Nth > 0 {
		words = append(words, "@"+strconv.Itoa(p.Nth))
	}
	return words
}

func (c *cursor) pick() (p Pick) {
	const mostTerms = 16
	for !c.done() && (!c.sees("from") || c.sees("from", "=")) && !c.sees("@") {
		if p.Terms = append(p.Terms, c.term()); len(p.Terms) > mostTerms {
			c.fail("Pick it by its position instead, such as @2.", "a message is picked by at most %d words", mostTerms)
		}
	}
	if c.accept("@") {
		if p.Nth = int(c.number(1 << 30)); p.Nth == 0 {
			c.fail("The oldest is @1.", "messages are counted from 1")
		}
	}
	return p
}

func (c *cursor) term() Term {
	t := Term{Value: c.pattern()}
	if t.Value.Shape == trace.Atom && c.accept("=") {
		t.Field, t.Value = t.Value.Text, c.pattern()
	}
	return t
}

// candidate is a message in flight. It is described only if a pick has to look at it.
type candidate struct {
	number int
	value  any
	seen   *trace.Value
}

func (c *candidate) view(names trace.Names) trace.Value {
	if c.seen == nil {
		c.seen = new(names.Describe(c.value))
	}
	return *c.seen
}

// narrow keeps the candidates that a term describes. A word that is the payload of
// some does not also pick those that merely hold it.
func (t Term) narrow(names trace.Names, all []*candidate) []*candidate {
	var whole, part []*candidate
	for _, c := range all {
		if v := c.view(names); t.Field == "" && matches(t.Value, v) {
			whole = append(whole, c)
		} else if whole == nil && t.within(v) {
			part = append(part, c)
		}
	}
	if whole != nil {
		return whole
	}
	return part
}

func (t Term) within(message trace.Value) bool {
	for part := range message.Parts() {
		isRecord := part.Shape == trace.Record
		if t.Field == "" {
			if isRecord && t.Value.Shape == trace.Atom && strings.EqualFold(part.Text, t.Value.Text) || matches(t.Value, part) {
				return true
			}
		} else if i := field(part, t.Field); isRecord && i >= 0 && matches(t.Value, part.Items[i]) {
			return true
		}
	}
	return false
}

// field gives the position of a record's field, in any letter case and with any hyphens, or -1.
func field(record trace.Value, name string) int {
	if i := slices.IndexFunc(record.Keys, func(k trace.Value) bool { return k.Text == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(record.Keys, func(k trace.Value) bool { return strings.EqualFold(k.Text, strings.ReplaceAll(name, "-", "")) })
}

// choose applies the pick to a link's messages, oldest first. If ordered, no words
// at all mean the oldest. If lenient, it takes the message that was recorded, or else
// drops the words that no longer fit, but for the first, and takes the likeliest of what is left.
func (p Pick) choose(names trace.Names, link string, all []*candidate, ordered, lenient bool) (int, error) {
	if len(all) == 0 {
		return 0, mistake("Check the direction, and that it has been sent and is neither received nor lost.",
			"no message is in flight %s", link)
	}
	if lenient && p.message != nil {
		if i := slices.IndexFunc(all, func(c *candidate) bool { return value.Equal(c.value, p.message) }); i >= 0 {
			return all[i].number, nil
		}
	}
	left := all
	for i, t := range p.Terms {
		narrowed := t.narrow(names, left)
		if narrowed == nil && lenient && i == 0 {
			return 0, errUnplayable
		} else if narrowed == nil && !lenient {
			return 0, mistake("In flight there: "+list(names, all)+".", "no message %s matches %s",
				link, text.Clip(strings.Join(p.words(), " "), text.Columns))
		}
		if narrowed != nil {
			left = narrowed
		}
	}
	switch {
	case lenient && p.message != nil:
		return left[max(0, len(left)-1-p.newer)].number, nil
	case lenient || ordered && p.Terms == nil && p.Nth == 0:
		return left[min(max(p.Nth, 1), len(left))-1].number, nil
	case p.Nth > len(left):
		return 0, mistake("They are: "+list(names, left)+".", "there is no @%d among the messages %s that match", p.Nth, link)
	case p.Nth == 0 && !alike(left):
		return 0, mistake("Add a payload, a kind, a field=value or a position, to choose among: "+list(names, left)+".",
			"%d messages %s match, and they differ", len(left), link)
	}
	return left[max(p.Nth, 1)-1].number, nil
}

var errUnplayable = errors.New("no message is like the one that was recorded")

func alike(candidates []*candidate) bool {
	return !slices.ContainsFunc(candidates, func(c *candidate) bool { return !value.Equal(c.value, candidates[0].value) })
}

func list(names trace.Names, candidates []*candidate) string {
	const most = 6
	var items []string
	for i, c := range candidates[:min(len(candidates), most)] {
		items = append(items, fmt.Sprintf("@%d %s", i+1, text.Clip(c.view(names).String(), text.Columns)))
	}
	if len(candidates) > most {
		items = append(items, fmt.Sprintf("and %d more", len(candidates)-most))
	}
	return strings.Join(items, "; ")
}

// pickOut finds a short pick that chooses exactly the target: its payload or else
// its kind, then whatever else narrows the choice, then its position.
func pickOut(names trace.Names, all []*candidate, target *candidate) (p Pick) {
	const mostTerms, longest = 4, 24
	v := target.view(names)
	var kinds, fields []Term
	for part := range v.Parts() {
		if part.Shape != trace.Record {
			continue
		}
		kinds = append(kinds, Term{Value: trace.Value{Text: part.Text}})
		for i, item := range part.Items {
			if item.Shape == trace.Atom {
				fields = append(fields, Term{strings.ToLower(part.Keys[i].Text), item})
			}
		}
	}
	terms := slices.Concat(kinds, fields)
	terms = slices.Insert(terms, 0, Term{Value: trace.Value{Text: gist(v).Text}})
	left := all
	p.message, p.position = target.value, slices.Index(all, target)+1
	for _, t := range terms {
		if len(p.Terms) == mostTerms || p.Terms != nil && alike(left) {
			break
		}
		t.Value.IsString = true // so that it is quoted if it needs to be
		if t.Value.Text == "" || len(t.Value.Text) > longest {
			continue
		}
		if narrowed := t.narrow(names, left); slices.Contains(narrowed, target) && (p.Terms == nil || len(narrowed) < len(left)) {
			if p.Terms, left = append(p.Terms, t), narrowed; len(p.Terms) == 1 {
				p.newer = len(left) - 1 - slices.Index(left, target)
			}
		}
	}
	if left[0] != target || !alike(left) {
		p.Nth = slices.Index(left, target) + 1
	}
	return p
}

// gist is what a message carries as an any, through however many records: a payload,
// or the record that is its true kind.
func gist(v trace.Value) trace.Value {
	if payload, ok := v.Core().Carried(); ok && payload.Shape == trace.Atom {
		return payload
	}
	return v.Core()
}
