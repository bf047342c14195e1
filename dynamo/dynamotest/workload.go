package dynamotest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
)

// script gathers requests, with values and names that are all different.
type script struct {
	calls         []spec.Call
	values, names int
	quorum        string // of the next get or write
}

func (s *script) add(at upon.ID, verb string, args ...string) (name string) {
	s.names++
	name = "c" + strconv.Itoa(s.names)
	s.calls, s.quorum = append(s.calls, spec.Call{At: at, Verb: verb, Args: append(args, name, "", s.quorum)}), ""
	return name
}

func (s *script) get(at upon.ID, key string) string { return s.add(at, gets, key) }

func (s *script) put(at upon.ID, key, after string) string {
	s.values++
	return s.add(at, puts, key, "v"+strconv.Itoa(s.values), after)
}

func watch(at upon.ID, key string) spec.Call {
	return spec.Call{At: at, Verb: watches, Args: []string{key}}
}

// done takes off the names that nothing uses.
func (s *script) done() []spec.Call {
	used := map[string]bool{}
	for _, c := range slices.Backward(s.calls) {
		w := wordsOf(c.Verb, c.Args)
		if used[w.after] = true; w.name != "" && !used[w.name] {
			c.Args[len(c.Args)-3] = ""
		}
	}
	return s.calls
}

// visit is what one client does before the next comes.
func (s *script) visit(r *rand.Rand, at upon.ID, key string) {
	if r.IntN(8) == 0 {
		s.quorum = strconv.Itoa(1 + r.IntN(4)/3)
	}
	switch kind := r.IntN(12); {
	case s.values == 0 && kind < 9 || kind < 2:
		s.put(at, key, "")
	case kind < 4:
		s.get(at, key)
	case kind < 7:
		s.put(at, key, s.get(at, key))
	case kind < 9:
		s.add(at, deletes, key, s.get(at, key))
	case kind == 9:
		s.add(at, deletes, key, s.put(at, key, ""))
	case kind == 10:
		s.put(at, key, s.put(at, key, ""))
	default: // two clients of one coordinator, of which the first goes on
		shared := s.get(at, key)
		first := s.put(at, key, shared)
		if second := s.put(at, key, shared); r.IntN(2) == 0 {
			first = second
		}
		s.put(at, key, first)
	}
}

var keys = []string{"x", "y"}

func workload(r *rand.Rand, n int) []spec.Call {
	return visits(r, n, 2+r.IntN(6), keys[:1+r.IntN(4)/3], r.IntN(5) == 0)
}

func long(r *rand.Rand, n, count int) []spec.Call {
	return visits(r, n, max(1, count-len(keys)*n), keys, r.IntN(2) == 0)
}

// visits makes about so many gets and writes, and may have one node leave among them and come back. Then a few processes watch.
func visits(r *rand.Rand, n, count int, keys []string, changes bool) []spec.Call {
	var s script
	anyone := func() upon.ID { return upon.ID(r.IntN(n)) }
	for len(s.calls) < count {
		s.visit(r, anyone(), keys[r.IntN(len(keys))])
	}
	calls := s.done()
	if leaver, place := anyone(), 0; changes && n >= 3 {
		for _, verb := range []string{removes, admits, removes}[:1+r.IntN(3)] {
			place += r.IntN(len(calls) - place + 1)
			calls = slices.Insert(calls, place, spec.Call{At: anyone(), Verb: verb, Peer: leaver})
			place++
		}
	}
	for _, at := range r.Perm(n)[:min(n, 2+count/16)] {
		for _, key := range keys {
			calls = append(calls, watch(upon.ID(at), key))
		}
	}
	return calls
}

// recovered often writes first, with no context: a node that has forgotten its numbers would use one again.
func recovered(r *rand.Rand, at upon.ID) []spec.Call {
	s := script{values: 100_000 + r.IntN(900_000_000)}
	if kind := r.IntN(12); kind == 0 {
		return nil
	} else if kind%2 == 0 {
		s.put(at, keys[0], "")
	}
	return append(s.done(), watch(at, keys[0]))
}

// small has a put beside a get, and a put that is deleted and watched. Among two, it also has a put at each, watched.
func small(n int) [][]spec.Call {
	var first, second, third script
	last := upon.ID(n - 1)
	first.put(0, "x", "")
	first.get(last, "x")
	second.add(0, deletes, "x", second.put(0, "x", ""))
	all := [][]spec.Call{first.done(), append(second.done(), watch(0, "x"))}
	if n > 2 {
		return all
	}
	third.put(0, "x", "")
	third.put(last, "x", "")
	return append(all, append(third.done(), watch(last, "x")))
}
