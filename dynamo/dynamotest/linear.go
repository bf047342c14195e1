package dynamotest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon/check/linear"
	"github.com/upon/upon/check/spec"
)

// linearizability is that of a single copy which keeps siblings: a write takes out what it has seen, and a put adds its value.
// A key is judged until some value is put under it again, since values are all that tells puts apart.
var linearizability = linear.Property("KV8", func(h *spec.History) (all []linear.Operation[siblings]) {
	for _, l := range ledgers(h) {
		end := math.MaxInt
		for _, same := range l.puts {
			if len(same) > 1 {
				end = min(end, same[1].Request.Index())
			}
		}
		for _, a := range slices.Concat(l.writes, l.gets) {
			o := linear.Operation[siblings]{Operation: a.Operation, Object: a.key}
			answer, values, ok := a.result()
			if !ok || answer.Index() > end {
				o.Answers = nil
			}
			switch {
			case a.Request.Index() >= end || a.Request.Verb == gets && o.Answers == nil:
				continue
			case a.Request.Verb == gets:
				found := siblings("").with(values, nil)
				o.Step = func(s siblings) (siblings, bool) { return s, s == found }
			case a.Request.Verb == puts:
				o.Step = func(s siblings) (siblings, bool) { return s.with([]string{a.value}, a.saw), true }
			default:
				o.Step = func(s siblings) (siblings, bool) { return s.with(nil, a.saw), true }
			}
			all = append(all, o)
		}
	}
	return all
})

// siblings are values in order, each quoted and on a line of its own.
type siblings string

func (s siblings) with(added, removed []string) siblings {
	lines := slices.Collect(strings.Lines(string(s)))
	for _, v := range removed {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == strconv.Quote(v)+"\n" })
	}
	for _, v := range added {
		lines = append(lines, strconv.Quote(v)+"\n")
	}
	slices.Sort(lines)
	return siblings(strings.Join(lines, ""))
}
