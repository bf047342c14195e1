package dynamotest

import (
	"slices"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

var noCreation = spec.Property{
	Code: "KV1", Name: "no-creation", Statement: "A get gives only values that were put under its key, each no more often than that.", Unordered: true,
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		for _, e := range l.answers() {
			times := map[string]int{}
			for _, v := range e.Value.(outcome).Values {
				if times[v]++; times[v] > len(l.puts[v]) {
					return h.Violation("%s finds %s under %s %s, and it was put %s.", e.At, text.Word(v), l.key, text.Times(times[v]), text.Times(len(l.puts[v]))).
						At(e, "one too many")
				}
			}
		}
		return nil
	}),
}

var noSuperseded = spec.Property{
	Code: "KV2", Name: "no-superseded-value", Statement: "No get gives a value beside one that has replaced it.", Unordered: true,
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		for _, e := range l.answers() {
			values := e.Value.(outcome).Values
			var writes []*access
			for _, v := range values {
				if len(values) > 1 && len(l.puts[v]) == 1 {
					writes = append(writes, l.puts[v][0])
				}
			}
			if v, by := firstAmong(values, l.replacedBy(writes)); by != nil {
				return h.Violation("%s finds both %s and %s under %s, although %v had seen %[2]s.", e.At, v, text.Word(by.value), l.key, by).
					At(by.Request, "replaces "+v).At(e, "has both")
			}
		}
		return nil
	}),
}

func firstAmong(values []string, replaced map[string]*access) (word string, by *access) {
	for _, v := range values {
		if replaced[v] != nil {
			return text.Word(v), replaced[v]
		}
	}
	return "", nil
}

var noLostWrite = spec.Property{
	Code: "KV3", Name: "no-lost-write", Statement: "In the end, gets give each confirmed put, unless a delete has seen it, or a put that is not itself lost.", Liveness: true, Unordered: true,
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		durable := l.durable(h)
		for _, watch := range l.watchers() {
			_, values, _ := watch.result()
			accounted := l.accounted(values)
			for _, w := range slices.Backward(durable) {
				if w.Request.Verb == puts && !accounted[w.value] {
					return h.Violation("The put of %s by %s was confirmed, and nothing that had seen it has taken its place. Yet in the end %s %s under %s.",
						text.Word(w.value), w.Request.At, watch.Request.At, watch.finds(), l.key).At(w.Answers[0], "lost").At(watch.last(), "lacks "+text.Word(w.value))
				}
			}
		}
		return nil
	}),
}

// last is the latest answer, or else the request.
func (a *access) last() spec.Event {
	if a.Answers == nil {
		return a.Request
	}
	return a.Answers[len(a.Answers)-1]
}

var noResurrection = spec.Property{
	Code: "KV4", Name: "no-resurrection", Statement: "In the end, no get gives a value that a confirmed delete or put has replaced.", Liveness: true, Unordered: true,
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		replaced := l.replacedBy(l.durable(h))
		for _, watch := range l.watchers() {
			answer, values, _ := watch.result()
			if v, by := firstAmong(values, replaced); by != nil {
				return h.Violation("In the end %s still finds %s under %s, although %v by %s had seen it, and was confirmed.", answer.At, v, l.key, by, by.Request.At).
					At(by.Answers[0], "replaces "+v).At(answer, "still has "+v)
			}
		}
		return nil
	}),
}

var convergence = spec.Property{
	Code: "KV5", Name: "convergence", Statement: "In the end, all gets of a key give the same values.", Liveness: true, Unordered: true,
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		watchers := l.watchers()
		for i := 1; i < len(watchers); i++ {
			a, b := watchers[0], watchers[i]
			_, first, _ := a.result()
			if _, other, _ := b.result(); !slices.Equal(first, other) {
				return h.Violation("In the end %s %s under %s, and %s %s.", a.Request.At, a.finds(), l.key, b.Request.At, b.finds()).
					At(a.last(), "for good").At(b.last(), "differs")
			}
		}
		return nil
	}),
}

var termination = spec.Property{
	Code: "KV6", Name: "termination", Liveness: true, Unordered: true,
	Statement: "If a majority stay up and on the ring, each request is answered unless its process crashes. One with quorums of its own may wait for a node that is down.",
	Judge: func(h *spec.History) *spec.Violation {
		if 2*(h.Up.Len()-h.Up.Intersection(departed(h)).Len()) <= h.N() {
			return nil
		}
		return h.Unanswered(func(r spec.Event) bool {
			w := wordsOf(r.Verb, r.Args)
			return r.Verb == removes || r.Verb == admits || w.n+w.quorum != "" && h.Up.Len() < h.N()
		})
	},
}

var freshness = spec.Property{
	Code: "KV7", Name: "freshness",
	Statement: "A get reflects each write that was confirmed before it began, if both have the store's own quorums and the ring has never changed.",
	Judge: eachKey(func(h *spec.History, l *ledger) *spec.Violation {
		change := slices.IndexFunc(h.Events, func(e spec.Event) bool { return e.Verb == removes || e.Verb == admits })
		for _, get := range l.gets {
			answer, values, ok := get.result()
			if !ok || get.n+get.quorum != "" || change >= 0 && h.Events[change].Index() < answer.Index() {
				continue
			}
			earlier := slices.DeleteFunc(slices.Clone(l.writes), func(w *access) bool {
				return !w.confirmed() || w.n+w.quorum != "" || w.Answers[0].Index() > get.Request.Index()
			})
			_, missed := firstAmong(values, l.replacedBy(earlier))
			seen := l.seen(answer.Index())
			for _, w := range earlier {
				if w.Request.Verb == puts && !seen[w.value] && !slices.Contains(values, w.value) {
					missed = w
				}
			}
			if missed != nil {
				return h.Violation("%s finds %s under %s, although it asked after %v by %s was confirmed.", answer.At, list(values), l.key, missed, missed.Request.At).
					At(missed.Answers[0], "confirmed").At(answer, "stale")
			}
		}
		return nil
	}),
}
