package dynamotest

import (
	"maps"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/internal/text"
)

// ledger is what happened to one key. It knows nothing of clocks: a write has seen the values
// in the answer that gave it its context, and whatever their puts had seen.
type ledger struct {
	key     string
	writes  []*access
	gets    []*access
	watches []*access
	puts    map[string][]*access // by value
}

// access is a request for a key.
type access struct {
	spec.Operation
	words
	saw []string // if it is a write
}

// result gives what the last answer has, unless there is none or that is a failure.
func (a *access) result() (answer spec.Event, values []string, ok bool) {
	if a.Answers != nil {
		answer = a.Answers[len(a.Answers)-1]
	}
	o, ok := answer.Value.(outcome)
	return answer, o.Values, ok
}

func (a *access) confirmed() bool {
	_, _, ok := a.result()
	return ok
}

// String gives "the put of v1" or "the delete".
func (a *access) String() string {
	if a.Request.Verb == deletes {
		return "the delete"
	}
	return "the put of " + text.Word(a.value)
}

// eachKey gives the first violation that a judge finds in a ledger.
func eachKey(judge func(*spec.History, *ledger) *spec.Violation) func(*spec.History) *spec.Violation {
	return func(h *spec.History) *spec.Violation {
		for _, l := range ledgers(h) {
			if v := judge(h, l); v != nil {
				return v
			}
		}
		return nil
	}
}

func ledgers(h *spec.History) []*ledger {
	byKey, place := map[string]*ledger{}, 0
	for _, o := range spec.Operations(h.Events) {
		a := &access{Operation: o, words: wordsOf(o.Request.Verb, o.Request.Args)}
		if o.Answers != nil && o.Answers[0].Verb == fails && o.Answers[0].Value != dynamo.ErrTimeout.Error() {
			continue // it was refused, and must have no effect
		} else if byKey[a.key] == nil {
			byKey[a.key] = &ledger{key: text.Word(a.key), puts: map[string][]*access{}}
		}
		for h.Events[place].Index() != o.Request.Index() {
			place++
		}
		switch l := byKey[a.key]; o.Request.Verb {
		case gets:
			l.gets = append(l.gets, a)
		case watches:
			l.watches = append(l.watches, a)
		case puts:
			l.puts[a.value] = append(l.puts[a.value], a)
			fallthrough
		case deletes:
			if source, _ := context(a.after, h.Events[:place]); source.Key == a.key {
				a.saw = source.Values
			}
			l.writes = append(l.writes, a)
		}
	}
	var all []*ledger
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		all = append(all, byKey[key])
	}
	return all
}

// answers gives every one that has values: those of the gets, and of the watches.
func (l *ledger) answers() (all []spec.Event) {
	for _, a := range slices.Concat(l.gets, l.watches) {
		all = append(all, a.Answers...)
	}
	return slices.DeleteFunc(all, func(e spec.Event) bool { return e.Verb == fails })
}

// watchers gives the watches that go on to the end.
func (l *ledger) watchers() []*access {
	return slices.DeleteFunc(slices.Clone(l.watches), func(a *access) bool { return a.Orphaned })
}

// replacedBy gives the values that some writes have seen, each with one of those. A value that was put
// twice is left out, since there is no telling which of the two was seen.
func (l *ledger) replacedBy(writes []*access) map[string]*access {
	replaced := map[string]*access{}
	for _, w := range writes {
		for open := slices.Clone(w.saw); len(open) > 0; {
			v := open[len(open)-1]
			if open = open[:len(open)-1]; len(l.puts[v]) == 1 && replaced[v] == nil {
				replaced[v], open = w, append(open, l.puts[v][0].saw...)
			}
		}
	}
	return replaced
}

// accounted gives the values that are not lost while some are there: those, what any delete has seen, and what their puts had seen.
func (l *ledger) accounted(there []string) map[string]bool {
	all, open := map[string]bool{}, slices.Clone(there)
	for _, w := range l.writes {
		if w.Request.Verb == deletes {
			open = append(open, w.saw...)
		}
	}
	for len(open) > 0 {
		v := open[len(open)-1]
		if open = open[:len(open)-1]; !all[v] {
			all[v] = true
			for _, put := range l.puts[v] {
				open = append(open, put.saw...)
			}
		}
	}
	return all
}

// seen gives the values that some write was made after, by a place in the trace.
func (l *ledger) seen(before int) map[string]bool {
	seen := map[string]bool{}
	for _, w := range l.writes {
		for i := 0; i < len(w.saw) && w.Request.Index() < before; i++ {
			seen[w.saw[i]] = true
		}
	}
	return seen
}

// departed gives the processes that were ever taken off the ring.
func departed(h *spec.History) (all upon.Group) {
	for _, e := range h.Events {
		if e.Verb == removes {
			all.Add(e.Peer)
		}
	}
	return all
}

// durable gives the confirmed writes that must outlast the losses of a run: the nodes that stay down, and the disks that were lost.
// None must if those are more than the model allows, or may be all of the ring. Nor must one that has asked for no more copies than that.
func (l *ledger) durable(h *spec.History) []*access {
	losses := h.N() - h.Up.Len() + h.Up.Intersection(h.Blank).Len()
	if losses > h.Tolerated || losses > 0 && losses >= h.N()-departed(h).Len() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.writes), func(w *access) bool {
		return !w.confirmed() || w.n != "" && count(w.n) <= losses || w.quorum != "" && count(w.quorum) <= losses
	})
}

// list words some values.
func list(values []string) string {
	if len(values) == 0 {
		return "no value"
	}
	var words []string
	for _, v := range values {
		words = append(words, text.Word(v))
	}
	return text.Clip(text.List(words, "and"), text.Columns)
}

// finds words what a watch has seen last.
func (a *access) finds() string {
	if _, values, ok := a.result(); ok {
		return "finds " + list(values)
	}
	return "has had no get succeed"
}
