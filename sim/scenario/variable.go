package scenario

import (
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// hop is one part of a path such as rb.from[P1]: a name, or else a key.
type hop struct {
	name string
	key  trace.Value
}

type path []hop

func (p path) String() string {
	var b strings.Builder
	for _, h := range p {
		if h.name == "" {
			b.WriteString("[" + h.key.String() + "]")
		} else {
			b.WriteString("." + h.name)
		}
	}
	return text.Clip(strings.TrimPrefix(b.String(), "."), text.Columns)
}

func (p *parser) expectVariable(c *cursor, at upon.ID) expectation {
	const longestPath = 32
	c.usage = "expect P2 rb.from[P1] = {m}"
	var where path
	for len(where) <= longestPath && !c.done() && (where == nil || c.sees("[") || strings.HasPrefix(c.keyword(), ".")) {
		if c.accept("[") {
			where = append(where, hop{key: c.pattern()})
			c.need("]")
			continue
		}
		for name := range strings.FieldsFuncSeq(c.word("a variable"), func(r rune) bool { return r == '.' }) {
			where = append(where, hop{name: name})
		}
	}
	if len(where) == 0 || len(where) > longestPath {
		c.fail(c.howTo(), "a variable is named in 1 to %d parts", longestPath)
	}
	c.need("=")
	want := c.pattern()
	return func(s *Stage) (Check, error) {
		if s.over() {
			return observed(s, false, "")
		}
		names := s.Trace().Names
		got, err := where.follow(names, s.Modules(at))
		if err != nil {
			return Check{}, err
		}
		return observed(s, matches(want, got), "%s has %v = %v", names.Of(at), where, got)
	}
}

// follow gives the value at a path, which starts with the name of a module.
func (p path) follow(names trace.Names, stack []*upon.Module) (v trace.Value, err error) {
	var modules []string
	for _, m := range stack {
		modules = append(modules, m.Name())
	}
	for split := len(p); split > 0; split-- {
		if i := slices.IndexFunc(modules, func(name string) bool { return strings.EqualFold(name, p[:split].String()) }); i >= 0 {
			v = names.Variables(stack[i], stack)
			for ; split < len(p) && err == nil; split++ {
				v, err = p[split].take(names, v, p[:split])
			}
			return v, err
		}
	}
	return v, text.Unknown("module", p[:1].String(), modules)
}

func (h hop) take(names trace.Names, v trace.Value, within path) (trace.Value, error) {
	switch {
	case h.name != "":
		var fields []string
		if v.Shape == trace.Record {
			if i := field(v, h.name); i >= 0 {
				return v.Items[i], nil
			}
			for _, key := range v.Keys {
				fields = append(fields, key.Text)
			}
		}
		return v, mistake(text.Suggest(h.name, fields), "%v has no variable %s", within, text.Quote(h.name))
	case v.Shape == trace.Map:
		if v.ByProcess && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, h.key.Text) }) {
			return v, text.Unknown("process", h.key.String(), names)
		}
		return lookUp(v, h.key), nil
	case v.Shape == trace.List:
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, h.key.Text) })
		if n, err := strconv.Atoi(h.key.Text); err == nil && i < 0 {
			i = n
		}
		if i < 0 || i >= len(v.Items) {
			return v, mistake("Index a list by a process, or by a number from 0.",
				"%v has %s, and none at %v", within, text.Count(len(v.Items), "element"), path{h})
		}
		return v.Items[i], nil
	default:
		return v, mistake("Expect the whole of it.", "%v is %s, which is neither a map nor a list", within, text.Clip(v.String(), text.Columns))
	}
}
