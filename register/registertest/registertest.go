// Package registertest has the specification of package register, to hand to check.Random. A process
// has one request under way for each key. In a scenario it adds these lines:
//
//	P1 puts x 1
//	P2 gets x
//	expect P1 confirmed (x, [1])
//	expect P2 read (x, []), (x, [1])
package registertest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/linear"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/register"
)

type registers = register.Registers[string]

// Atomic is AR1 and AR2.
var Atomic = spec.Spec[registers]{
	Name: "atomic registers",
	Requests: []spec.Request[registers]{
		{Form: puts + " <key> <value>", Refuses: busy, Do: func(r registers, c spec.Call) {
			key, v, answer := c.Args[0], c.Args[1], c.Answer
			r.Write(key, v, func() { answer(confirms, outcome{key, []string{v}}) })
		}},
		{Form: gets + " <key>", Refuses: busy, Do: func(r registers, c spec.Call) {
			key, answer := c.Args[0], c.Answer
			r.Read(key, func(v string, found bool) { answer(reads, outcome{key, contents{v, found}.list()}) })
		}},
	},
	Indications: []spec.Indication[registers]{{Form: reads + " <answer>", Past: "read"}, {Form: confirms + " <answer>", Past: "confirmed"}},
	Workload:    func(r *rand.Rand, n int) []spec.Call { return workload(r, n, 2+r.IntN(7)) },
	Long:        workload, Small: small, Recovered: recovered, Deep: true,
	Properties: []spec.Property{{
		Code: "AR1", Name: "termination", Statement: "Each request is answered, unless its process crashes.", Liveness: true, Unordered: true,
		Judge: func(h *spec.History) *spec.Violation { return h.Unanswered(nil) },
	}, linear.Property("AR2", operations)},
}

const gets, puts, reads, confirms = "gets", "puts", "reads", "confirms"

// outcome has no value or one.
type outcome struct {
	Key    string
	Values []string
}

func (o outcome) Show(func(upon.ID) string) any {
	return struct {
		Key    string
		Values []string
	}(o)
}

type contents struct {
	value   string
	written bool
}

func (c contents) list() []string {
	if c.written {
		return []string{c.value}
	}
	return nil
}

func busy(c spec.Call, seen []spec.Event) string {
	if o, found := spec.Latest(seen, func(e spec.Event) bool { return e.Args[0] == c.Args[0] }); found && o.Waits() {
		return "has no answer yet to its last request for that key"
	}
	return ""
}

// operations leaves out what has no answer, but for a write of something that was read.
func operations(h *spec.History) (all []linear.Operation[contents]) {
	everRead := map[[2]string]bool{}
	for _, e := range h.Events {
		if o, _ := e.Value.(outcome); e.Verb == reads && o.Values != nil {
			everRead[[2]string{o.Key, o.Values[0]}] = true
		}
	}
	for _, o := range spec.Operations(h.Events) {
		op := linear.Operation[contents]{Operation: o, Object: o.Request.Args[0]}
		switch args := o.Request.Args; {
		case o.Request.Verb == puts && (o.Answers != nil || everRead[[2]string(args)]):
			op.Step = func(contents) (contents, bool) { return contents{args[1], true}, true }
		case o.Answers != nil:
			op.Step = func(c contents) (contents, bool) {
				return c, slices.Equal(c.list(), o.Answers[0].Value.(outcome).Values)
			}
		default:
			continue
		}
		all = append(all, op)
	}
	return all
}

func get(at upon.ID, key string) spec.Call { return spec.Call{At: at, Verb: gets, Args: []string{key}} }

func put(at upon.ID, key string, number int) spec.Call {
	return spec.Call{At: at, Verb: puts, Args: []string{key, "v" + strconv.Itoa(number)}}
}

// workload starts with a write, and has more reads than writes, mostly of one key. A process often makes several in a row, which puts them in order.
func workload(r *rand.Rand, n, count int) (calls []spec.Call) {
	at, twoKeys := upon.ID(0), r.IntN(6) == 0 || count > 10
	for i := range count {
		key := "x"
		if twoKeys && r.IntN(2) == 0 {
			key = "y"
		}
		if i < 2 || r.IntN(3) > 0 {
			at = upon.ID(r.IntN(n))
		}
		if i == 0 || r.IntN(3) == 0 {
			calls = append(calls, put(at, key, i+1))
		} else {
			calls = append(calls, get(at, key))
		}
	}
	return calls
}

// recovered often writes, since a write that was cut off may still be on its way.
func recovered(r *rand.Rand, at upon.ID) []spec.Call {
	return [][]spec.Call{{get(at, "x")}, {put(at, "x", 100_000+r.IntN(900_000)), get(at, "x")}}[r.IntN(2)]
}

// small has a write beside a read, and beside two reads in a row.
func small(n int) [][]spec.Call {
	last := upon.ID(n - 1)
	return [][]spec.Call{
		{put(0, "x", 1), get(last, "x")},
		{put(0, "x", 1), get(last, "x"), get(last, "x")},
	}
}
