package scenario

import (
	"slices"
	"strings"

	"github.com/upon/upon/trace"
)

// pattern reads a value, written as pictures show them. Commas are optional.
func (c *cursor) pattern() (v trace.Value) {
	const deepest = 32
	if c.depth++; c.depth > deepest {
		c.fail("Expect a part of it instead.", "a value nests at most %d deep", deepest)
	}
	defer func() { c.depth-- }()
	switch {
	case c.accept("["):
		v.Shape = trace.List
		c.items(&v, "]")
	case c.accept("{"):
		v.Shape = trace.Set
		c.items(&v, "}")
	case c.accept("("): // a struct whose type has no name
		v.Shape = trace.Record
		c.items(&v, ")")
	default:
		v.IsString = !c.done() && c.tokens[0].quoted
		if v.Text = c.word("a value"); c.sees("(") && c.tokens[0].glued {
			c.accept("(")
			v.Shape = trace.Record
			c.items(&v, ")")
		}
	}
	return v
}

func (c *cursor) items(v *trace.Value, closing string) {
	for !c.done() && !c.sees(closing) {
		item := c.pattern()
		if v.Shape == trace.Set && len(v.Items) == 0 && c.sees(":") {
			v.Shape = trace.Map
		}
		if v.Shape == trace.List && item.Shape == trace.Atom && c.accept(":") { // an entry of a version vector
			item.Text += ":" + c.word("a number")
		} else if v.Shape == trace.Map {
			c.need(":")
			v.Keys, item = append(v.Keys, item), c.pattern()
		}
		v.Items = append(v.Items, item)
		c.accept(",")
	}
	c.need(closing)
}

// matches reports whether a pattern describes a value. A word describes a record
// that has it as payload, and braces describe a list in any order. The last fields of a record with no name may be left out.
func matches(pattern, v trace.Value) bool {
	switch {
	case pattern.Shape == trace.Atom:
		if v.Shape == trace.Record && len(v.Items) == 0 {
			return strings.EqualFold(pattern.Text, v.Text)
		}
		payload, ok := v.Payload()
		if !payload.IsString && payload.Text == map[string]string{"⊥": "nil", "1": "true", "0": "false"}[pattern.Text] {
			pattern.Text = payload.Text
		}
		return ok && (pattern.Text == payload.Text || !payload.IsString && strings.EqualFold(pattern.Text, payload.Text))
	case pattern.Shape == trace.Record || v.Shape == trace.Record:
		if v.Shape == trace.Record && v.Text == "" && len(pattern.Items) > 0 {
			v.Items = v.Items[:min(len(v.Items), len(pattern.Items))]
		}
		return pattern.Shape == v.Shape && strings.EqualFold(pattern.Text, v.Text) &&
			slices.EqualFunc(pattern.Items, v.Items, matches)
	case v.Shape == trace.Map:
		return (pattern.Shape == trace.Map || len(pattern.Items) == 0) && matchesMap(pattern, v)
	case v.Shape == trace.Atom || pattern.Shape == trace.Map:
		return false
	case pattern.Shape == trace.List && v.Shape == trace.List:
		return slices.EqualFunc(pattern.Items, v.Items, matches)
	default:
		return pairUp(pattern.Items, v.Items, matches)
	}
}

// matchesMap takes a key that is absent and one whose value is zero to be alike.
func matchesMap(pattern, v trace.Value) bool {
	for i, key := range pattern.Keys {
		if !matches(pattern.Items[i], lookUp(v, key)) {
			return false
		}
	}
	for i, key := range v.Keys {
		named := slices.ContainsFunc(pattern.Keys, func(p trace.Value) bool { return matches(p, key) })
		if !named && v.Items[i].String() != v.Zero.String() {
			return false
		}
	}
	return true
}

func lookUp(m, key trace.Value) trace.Value {
	if i := slices.IndexFunc(m.Keys, func(k trace.Value) bool { return matches(key, k) }); i >= 0 {
		return m.Items[i]
	}
	return *m.Zero
}

// pairUp reports whether each pattern can be given an item of its own, with none
// left over. One item may fit several patterns, so it takes augmenting paths.
func pairUp[P, V any](patterns []P, items []V, fits func(P, V) bool) bool {
	if len(patterns) != len(items) {
		return false
	}
	owner := slices.Repeat([]int{-1}, len(items))
	var place func(p int, tried []bool) bool
	place = func(p int, tried []bool) bool {
		for i := range items {
			if owner[i] < 0 && fits(patterns[p], items[i]) {
				owner[i] = p
				return true
			}
		}
		for i := range items {
			if !tried[i] && owner[i] >= 0 && fits(patterns[p], items[i]) {
				if tried[i] = true; place(owner[i], tried) {
					owner[i] = p
					return true
				}
			}
		}
		return false
	}
	tried := make([]bool, len(items))
	for p := range patterns {
		if clear(tried); !place(p, tried) {
			return false
		}
	}
	return true
}
