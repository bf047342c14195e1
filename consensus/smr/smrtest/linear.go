package smrtest

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/upon/upon/check/linear"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/smr/kv"
)

var storeProperties = []spec.Property{
	live("SMR1", "termination", "Each request is answered, unless its process crashes.", func(h *spec.History) *spec.Violation {
		return h.Unanswered(func(e spec.Event) bool { return !isOperation(e) })
	}),
	linear.Property("SMR2", operations),
	safe("SMR3", "exactly-once", "All tries of a command get the same result. One is refused only if a later command or another client has come.", repetition),
	safe("SMR4", "no-divergence", "The checksums of the replicas never differ.", func(h *spec.History) *spec.Violation {
		if i := slices.IndexFunc(h.Events, func(e spec.Event) bool { return e.Verb == diverges }); i >= 0 {
			return h.Violation("%v has had another state than %v.", h.Events[i].At, h.Events[i].Value).At(h.Events[i], "differs")
		}
		return nil
	}),
	seatedAsAsked("SMR5"),
}

// commands gives an operation for each get and command: from its first try, with the results of all the tries, oldest first.
func commands(h *spec.History) (all []spec.Operation) {
	first := map[string]int{}
	for _, o := range spec.Operations(h.Events) {
		r := o.Request
		if !isOperation(r) {
			continue
		}
		o.Answers = slices.DeleteFunc(o.Answers, func(e spec.Event) bool { return e.Verb == refuses })
		if len(o.Answers) == 0 {
			o.Answers = nil
		}
		if i, tried := first[r.Args[len(r.Args)-1]]; tried && hasTicket(r.Verb, r.Args) {
			all[i].Answers = append(all[i].Answers, o.Answers...)
			slices.SortFunc(all[i].Answers, func(a, b spec.Event) int { return cmp.Compare(a.Index(), b.Index()) })
			continue
		} else if hasTicket(r.Verb, r.Args) {
			first[r.Args[len(r.Args)-1]] = len(all)
		}
		all = append(all, o)
	}
	return all
}

func (r result) equals(v any) bool {
	other, _ := v.(result)
	return r.OK == other.OK && slices.Equal(r.Before, other.Before)
}

func repetition(h *spec.History) *spec.Violation {
	for _, o := range commands(h) {
		for _, again := range o.Answers[min(1, len(o.Answers)):] {
			if first, _ := o.Answers[0].Value.(result); !first.equals(again.Value) {
				return h.Violation("%v and %v give different results for one command, as if it had been applied twice.", o.Answers[0].At, again.At).
					At(o.Answers[0], "the first result").At(again, "another")
			}
		}
	}
	all := spec.Operations(h.Events)
	for _, o := range all {
		if len(o.Answers) == 0 || o.Answers[0].Verb != refuses {
			continue
		}
		own, reason := ticketOf(o.Request.Args), word(o.Answers[0])
		if !slices.ContainsFunc(all, func(other spec.Operation) bool {
			if r := other.Request; own.Client == "" || !isOperation(r) || !hasTicket(r.Verb, r.Args) {
				return false
			}
			t := ticketOf(other.Request.Args)
			return reason == expired && t.Client != own.Client || reason == superseded && t.Client == own.Client && t.Number > own.Number
		}) {
			return h.Violation("%v refuses a command for no cause: %s.", o.Request.At, reason).At(o.Answers[0], "for no cause")
		}
	}
	return nil
}

// contents is a single copy of the store, which shares no code with the one that it judges. It has, for each key of the
// history, the number of a value, in four bytes.
type contents string

// glossary numbers the keys and the values of a history. The empty value is 0.
type glossary struct{ keys, values map[string]int }

func number(numbers map[string]int, word string) int {
	if _, known := numbers[word]; !known {
		numbers[word] = len(numbers)
	}
	return numbers[word]
}

func (g glossary) cell(p kv.Pair) cell {
	return cell{4 * number(g.keys, p.Key), contents(binary.BigEndian.AppendUint32(nil, uint32(number(g.values, p.Value))))}
}

// cell is a pair, by where its key is in the contents.
type cell struct {
	at    int
	value contents
}

const absent = "\x00\x00\x00\x00"

func (c contents) has(x cell) bool {
	return x.at < len(c) && c[x.at:x.at+4] == x.value || x.at >= len(c) && x.value == absent
}

func (c contents) with(x cell) contents {
	for len(c) <= x.at {
		c += absent
	}
	for c = c[:x.at] + x.value + c[x.at+4:]; strings.HasSuffix(string(c), absent); {
		c = c[:len(c)-4]
	}
	return c
}

// step gives what a command does to a single copy, and whether that fits its result, if it has one.
func (g glossary) step(t kv.Txn, told *result) func(contents) (contents, bool) {
	return func(c contents) (contents, bool) {
		ok, fits, count := true, true, 0
		look := func(key string) {
			fits = fits && (told == nil || count < len(told.Before) && c.has(g.cell(kv.Pair{Key: key, Value: told.Before[count]})))
			count++
		}
		for _, test := range t.If {
			look(test.Key)
			ok = ok && c.has(g.cell(test))
		}
		writes := t.Then
		if !ok {
			writes = t.Else
		}
		for _, w := range writes {
			look(w.Key)
			c = c.with(g.cell(w))
		}
		return c, told == nil || fits && ok == told.OK && count == len(told.Before)
	}
}

func operations(h *spec.History) (all []linear.Operation[contents]) {
	commands := commands(h)
	clues, g := cluesOf(h, commands), glossary{map[string]int{}, map[string]int{"": 0}}
	for _, o := range commands {
		op, r := linear.Operation[contents]{Operation: o, Object: "the store"}, o.Request
		switch {
		case r.Verb == gets:
			op.Step = func(c contents) (contents, bool) {
				return c, c.has(g.cell(kv.Pair{Key: r.Args[0], Value: word(o.Answers[0])}))
			}
		case o.Answers == nil:
			op.Step = g.step(txnOf(r.Verb, r.Args), nil)
		default:
			told, _ := o.Answers[0].Value.(result)
			op.Step = g.step(txnOf(r.Verb, r.Args), &told)
		}
		if o.Answers != nil || r.Verb != gets && clues.matters(&op) {
			all = append(all, op)
		}
	}
	return all
}

// clues cut down the search, which doubles with each command that has no answer.
type clues struct {
	shown   map[string]spec.Event // the first answer to have each value
	writers map[string]int        // how many puts and swaps have it
	// tested are the values that a command with no answer tests for, and the keys where that writes if the test fails.
	tested map[string]bool
}

func written(r spec.Event) string { return r.Args[len(r.Args)-2] }

func cluesOf(h *spec.History, commands []spec.Operation) clues {
	c := clues{map[string]spec.Event{}, map[string]int{}, map[string]bool{}}
	for _, e := range slices.Backward(h.Events) {
		if r, _ := e.Value.(result); e.Verb == reads {
			c.shown[word(e)] = e
		} else {
			for _, v := range r.Before {
				c.shown[v] = e
			}
		}
	}
	for _, o := range commands {
		r := o.Request
		if r.Verb == puts || r.Verb == swaps {
			c.writers[written(r)]++
		}
		if o.Answers == nil && (r.Verb == swaps || r.Verb == moves) {
			c.tested[r.Args[1]] = true
			c.tested[r.Args[0]] = c.tested[r.Args[0]] || r.Verb == moves
		}
	}
	return c
}

// matters reports whether a command with no answer could explain anything. Every answer shows what its keys had, so
// a value that none shows is as good as never written. One that only this command writes was written before it was shown.
func (c clues) matters(o *linear.Operation[contents]) bool {
	r := o.Request
	if r.Verb == moves || written(r) == "" {
		return true
	}
	first, shown := c.shown[written(r)]
	if shown && c.writers[written(r)] == 1 && first.Index() > r.Index() {
		o.Answers = []spec.Event{first}
	}
	o.Spare = !shown && !c.tested[written(r)]
	return !o.Spare || c.tested[r.Args[0]]
}
