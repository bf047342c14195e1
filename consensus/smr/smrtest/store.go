package smrtest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
)

const gets, puts, swaps, moves, reads, answers, refuses, diverges = "gets", "puts", "swaps", "moves", "reads", "answers", "refuses", "diverges"

// Store is a linearizable key-value store. Each request but a get is a [kv.Txn], and is answered with whether its tests held
// and what its keys had before. A ticket is a client and a number: requests with the same are tries of one command.
//
//	P1 puts x 1 as ann.1
//	P2 swaps x 1 2
//	P3 moves 2 x y      # if x has 2, deletes x and puts that in y; or else deletes y
//	P1 gets y
//	expect P2 answered (true, [1, 1])
//	expect P1 read 2
//	expect P1 refused superseded
var Store = spec.Spec[kv.Store]{
	Name: "a linearizable store",
	Requests: append([]spec.Request[kv.Store]{
		{Form: gets + " <key>", Refuses: busy, Do: func(s kv.Store, c spec.Call) {
			answer := c.Answer
			s.Get(c.Args[0], func(v string) { answer(reads, v) })
		}},
		command(puts + " <key> <value>"), command(swaps + " <key> <old> <new>"), command(moves + " <value> <key> <other>"),
	}, changes[kv.Store]()...),
	Indications: []spec.Indication[kv.Store]{
		{Form: reads + " <value>", Past: "read"}, {Form: answers + " <result>", Past: "answered"}, {Form: refuses + " <reason>", Past: "refused"},
		{Form: diverges + " from <replicas>", Past: "diverged", Subscribe: func(s kv.Store, tell func(upon.ID, any)) {
			s.OnDiverge(func(d smr.Divergence) { tell(0, d.Others) })
		}},
		seating[kv.Store](),
	},
	Workload: func(r *rand.Rand, n int) []spec.Call { return storeWorkload(r, n, 3+r.IntN(10)) },
	Long:     storeWorkload,
	Small: func(n int) [][]spec.Call {
		last := upon.ID(n - 1)
		return [][]spec.Call{{request(0, puts, "x", "v1", ""), request(last, gets, "x")}, {request(0, puts, "x", "v1", "c.1"), request(last, puts, "x", "v1", "c.1")}}
	},
	Recovered: func(r *rand.Rand, at upon.ID) []spec.Call {
		return [][]spec.Call{nil, nil, {request(at, gets, "x")}, {request(at, puts, "x", "v"+strconv.Itoa(100_000+r.IntN(900_000)), "")}}[r.IntN(4)]
	},
	Deep: true, Led: true,
	Properties: storeProperties,
}

// result is a kv.Result without its epoch, which depends on the run.
type result struct {
	OK     bool
	Before []string
}

func (r result) Show(func(upon.ID) string) any {
	return struct {
		OK     bool
		Before []string
	}(r)
}

const superseded, expired = "superseded", "expired"

func command(form spec.Form) spec.Request[kv.Store] {
	return spec.Request[kv.Store]{
		Form: form + " [as <ticket>]", Refuses: busy,
		Rejects: func(c spec.Call, _ []spec.Event) string {
			if t := ticketOf(c.Args); c.Args[len(c.Args)-1] != "" && (t.Client == "" || t.Number < 1) {
				return "needs a ticket with a client and a number from 1, such as ann.1"
			}
			return ""
		},
		Do: func(s kv.Store, c spec.Call) {
			answer := c.Answer
			s.Submit(txnOf(c.Verb, c.Args), ticketOf(c.Args), func(r kv.Result, err error) {
				switch {
				case err == nil:
					answer(answers, result{r.OK, r.Before})
				case errors.Is(err, smr.ErrSuperseded):
					answer(refuses, superseded)
				case errors.Is(err, smr.ErrExpired):
					answer(refuses, expired)
				default:
					answer(refuses, err.Error())
				}
			})
		},
	}
}

func txnOf(verb string, args []string) kv.Txn {
	switch strings.ToLower(verb) {
	case puts:
		return kv.Put(args[0], args[1])
	case swaps:
		return kv.Swap(args[0], args[1], args[2])
	default:
		v, key, other := args[0], args[1], args[2]
		return kv.Txn{If: []kv.Pair{{Key: key, Value: v}}, Then: []kv.Pair{{Key: key}, {Key: other, Value: v}}, Else: []kv.Pair{{Key: other}}}
	}
}

func ticketOf(args []string) (t smr.Ticket) {
	client, number, _ := strings.Cut(args[len(args)-1], ".")
	t.Client = client
	t.Number, _ = strconv.Atoi(number) // or else 0, which is refused
	return t
}

func isOperation(e spec.Event) bool { return e.Verb != admits && e.Verb != dismisses }

// busy lets a process have two requests under way, and only one if they have tickets.
func busy(c spec.Call, seen []spec.Event) string {
	waiting, ticketed := 0, false
	for _, o := range spec.Operations(seen) {
		if o.Waits() && isOperation(o.Request) {
			waiting, ticketed = waiting+1, ticketed || hasTicket(o.Request.Verb, o.Request.Args)
		}
	}
	if waiting > 1 || ticketed && hasTicket(c.Verb, c.Args) {
		return "has no answer yet to its last requests"
	}
	return ""
}

func hasTicket(verb string, args []string) bool {
	return !strings.EqualFold(verb, gets) && args[len(args)-1] != ""
}

func request(at upon.ID, verb string, args ...string) spec.Call {
	return spec.Call{At: at, Verb: verb, Args: args}
}

// storeWorkload writes values that all differ. Half of its runs have clients, which often try an earlier command again somewhere.
func storeWorkload(r *rand.Rand, n, count int) (calls []spec.Call) {
	members, clients, looks := drawReshuffle(r, n), []int{0, 0, 0, 1, 2, 4}[r.IntN(6)], []int{1, 4, 8}[r.IntN(3)]
	if count > 20 {
		members.odds, clients, looks = min(members.odds, 1), 2, 4
	}
	numbers, written := make([]int, clients), "v1"
	var ticketed []spec.Call
	for i := range count {
		at, v, key, other := upon.ID(r.IntN(n)), "v"+strconv.Itoa(i+1), "x", "y"
		if r.IntN(5) == 0 {
			key, other = other, key
		}
		c, changes := members.next(r, n, at)
		switch kind := r.IntN(8); {
		case changes:
		case i > 0 && r.IntN(16) < looks:
			c = request(at, gets, key)
		case ticketed != nil && r.IntN(5) < 2:
			c = ticketed[max(r.IntN(len(ticketed)), len(ticketed)-4)]
			c.At = at
		default:
			if c = request(at, puts, key, v, ""); kind == 0 {
				c, v = request(at, moves, written, key, other, ""), written
			} else if kind == 1 {
				c = request(at, swaps, key, written, v, "")
			}
			if written = v; clients > 0 && r.IntN(4) > 0 {
				client := r.IntN(clients)
				numbers[client]++
				c.Args[len(c.Args)-1] = string(rune('a'+client)) + "." + strconv.Itoa(numbers[client])
				ticketed = append(ticketed, c)
			}
		}
		calls = append(calls, c)
	}
	return slices.Clip(calls)
}
