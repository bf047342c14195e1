// Package dynamotest has the specification of package dynamo, to hand to check.Random. With W = 2, its model is
// sim.FailRecovery.WithCrashes(1), with Partitions if you like.
//
// Its clients write with no context, with that of a get or of their own last write, and twice with one. Now and
// then they change the quorums, or take a node off the ring. At last they watch the keys: they get them again and
// again, with R = 1, and what they see in the end is what the properties speak of.
//
// In a scenario it adds these lines. A context that is named at one process may be used at any.
//
//	R1 puts cart Laptop as c0
//	R2 gets cart as c1 r=1
//	R2 puts cart Laptop,Mouse after c1 w=1
//	R1 deletes cart after c0
//	R1 watches cart
//	R1 removes R3
//	R1 admits R3
//	expect R1 confirmed (cart, [Laptop], [R1:1]), (cart, [], [R1:2])
//	expect R2 read (cart, {Laptop})
//	expect R1 saw (cart, {"Laptop,Mouse"})
//	expect R1 failed nothing
package dynamotest

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/internal/text"
)

type store = dynamo.Store[string]

// Eventual is KV1 to KV6. It can be asked about freshness and linearizability. A store need not have Join and Leave.
var Eventual = spec.Spec[store]{
	Name: "an eventually consistent store",
	Requests: []spec.Request[store]{
		{Form: puts + " <key> <value> [after <context>] [as <name>] [n=<count>] [w=<count>]", Do: doWrite, Refuses: early, Rejects: senseless},
		{Form: gets + " <key> [as <name>] [n=<count>] [r=<count>]", Do: doGet, Rejects: senseless},
		{Form: deletes + " <key> after <context> [as <name>] [n=<count>] [w=<count>]", Do: doWrite, Refuses: early, Rejects: senseless},
		{Form: watches + " <key>", Do: doWatch},
		{Form: removes + " <process>", Do: doChange},
		{Form: admits + " <process>", Do: doChange},
	},
	Indications: []spec.Indication[store]{
		{Form: reads + " <answer>", Past: "read"},
		{Form: confirms + " <answer>", Past: "confirmed"},
		{Form: sees + " <answer>", Past: "saw"},
		{Form: fails + " <why>", Past: "failed"},
	},
	Workload: workload, Long: long, Small: small, Recovered: recovered, Shared: true, Repeats: 8,
	Properties: []spec.Property{noCreation, noSuperseded, noLostWrite, noResurrection, convergence, termination},
	Related:    []spec.Property{freshness, linearizability},
}

// The verbs of the requests, and of the indications.
const (
	gets, puts, deletes, watches, removes, admits = "gets", "puts", "deletes", "watches", "removes", "admits"
	reads, confirms, sees, fails                  = "reads", "confirms", "sees", "fails"
)

// outcome is what a get has found, or what a write has written, with the clock of its context.
type outcome struct {
	Key    string
	Values []string
	Clock  dynamo.Clock
}

func (o outcome) Show(func(upon.ID) string) any {
	return struct {
		Key    string
		Values []string
		Clock  dynamo.Clock
	}(o)
}

// words are the slots of a request. Those that it lacks are empty.
type words struct{ key, value, after, name, n, quorum string }

func wordsOf(verb string, a []string) words {
	switch verb {
	case puts:
		return words{a[0], a[1], a[2], a[3], a[4], a[5]}
	case deletes:
		return words{a[0], "", a[1], a[2], a[3], a[4]}
	case gets:
		return words{a[0], "", "", a[1], a[2], a[3]}
	case watches:
		return words{key: a[0]}
	default:
		return words{}
	}
}

// count reads a quorum that senseless has let through. It is zero if it is left out.
func count(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}

// named gives the latest request that has named its context so.
func named(name string, seen []spec.Event) (spec.Operation, bool) {
	return spec.Latest(seen, func(e spec.Event) bool { return wordsOf(e.Verb, e.Args).name == name })
}

// context gives what a name stands for, if its request has succeeded.
func context(name string, seen []spec.Event) (o outcome, found bool) {
	if name != "" {
		if source, _ := named(name, seen); source.Answers != nil {
			o, found = source.Answers[0].Value.(outcome)
		}
	}
	return o, found
}

func early(c spec.Call, seen []spec.Event) string {
	if name := wordsOf(c.Verb, c.Args).after; name != "" {
		if source, found := named(name, seen); found && source.Waits() {
			return "cannot write after " + text.Word(name) + " yet: that request has no answer"
		}
	}
	return ""
}

func senseless(c spec.Call, seen []spec.Event) string {
	w := wordsOf(c.Verb, c.Args)
	if _, found := context(w.after, seen); w.after != "" && !found {
		return "knows no context " + text.Word(w.after) + `. A get or a write names its own with "as", once it has succeeded`
	}
	for _, number := range []string{w.n, w.quorum} {
		if number != "" && count(number) < 1 {
			return "cannot have a quorum of " + text.Word(number) + ": it is a number from 1"
		}
	}
	return ""
}

func doGet(s store, c spec.Call) {
	w, answer := wordsOf(c.Verb, c.Args), c.Answer
	if w.n+w.quorum != "" {
		s = s.With(dynamo.Quorums{N: count(w.n), R: count(w.quorum)})
	}
	s.Get(w.key, func(r dynamo.Result[string], err error) {
		tell(answer, reads, outcome{w.key, r.Values, r.Context.Clock}, err)
	})
}

func doWrite(s store, c spec.Call) {
	w, answer := wordsOf(c.Verb, c.Args), c.Answer
	if w.n+w.quorum != "" {
		s = s.With(dynamo.Quorums{N: count(w.n), W: count(w.quorum)})
	}
	source, _ := context(w.after, c.Seen[:len(c.Seen)-1]) // the last is this request, which may take the same name
	seen := dynamo.Context{Key: source.Key, Clock: source.Clock}
	if c.Verb == deletes {
		s.Delete(w.key, seen, func(own dynamo.Context, err error) { tell(answer, confirms, outcome{w.key, nil, own.Clock}, err) })
		return
	}
	s.Put(w.key, w.value, seen, func(own dynamo.Context, err error) {
		tell(answer, confirms, outcome{w.key, []string{w.value}, own.Clock}, err)
	})
}

func tell(answer func(string, any), verb string, o outcome, err error) {
	if o.Values = slices.Clone(o.Values); errors.Is(err, dynamo.ErrTimeout) {
		answer(fails, dynamo.ErrTimeout.Error())
	} else if err != nil {
		answer(fails, err.Error())
	} else {
		answer(verb, o)
	}
}

// doWatch tells of the first answer, and of each whose values differ from the last.
func doWatch(s store, c spec.Call) {
	const pause = 100 * time.Millisecond
	key, answer, application := c.Args[0], c.Answer, c.Process.Mount("application", nil)
	var last *[]string
	var look func()
	look = func() {
		s.With(dynamo.Quorums{R: 1}).Get(key, func(r dynamo.Result[string], err error) {
			if values := slices.Sorted(slices.Values(r.Values)); err == nil && (last == nil || !slices.Equal(values, *last)) {
				last = &values
				answer(sees, outcome{key, values, r.Context.Clock})
			}
			application.After(pause, look)
		})
	}
	look()
}

func doChange(s store, c spec.Call) {
	ring, has := s.(interface {
		Join(upon.ID)
		Leave(upon.ID)
	})
	if has && c.Verb == admits {
		ring.Join(c.Peer)
	} else if has {
		ring.Leave(c.Peer)
	}
}
