package spec

import (
	"github.com/upon/upon"
	"github.com/upon/upon/clock"
)

// FIFO is the property that a correct process delivers a message only after all that
// its sender had sent it before.
func (k Messages) FIFO(code, statement string) Property {
	return Property{Code: code, Name: "fifo-order", Unordered: true, Statement: statement,
		Judge: func(h *History) *Violation { return k.overtaking(h, false) }}
}

// Causal is the property that a process, correct or not, delivers a message only after
// all those for it that causally precede that message.
func (k Messages) Causal(code, statement string) Property {
	return Property{Code: code, Name: "causal-order", Unordered: true, Statement: statement,
		Judge: func(h *History) *Violation { return k.overtaking(h, true) }}
}

// sending is one request, with how many of each process's requests precede it or are it.
type sending struct {
	*Event
	past clock.Vector
}

// overtaking finds a delivery that comes too early. Of equal messages, the k-th to be
// delivered is taken for the k-th sent: any other reading would itself break FIFO order.
func (k Messages) overtaking(h *History, causal bool) *Violation {
	n := upon.ID(h.N())
	clocks, owed := make([]clock.Vector, n), make([][]sending, n*n) // owed[receiver*n+sender], oldest first
	for i := range h.Events {
		e := &h.Events[i]
		id, ok := k.identify(e)
		switch {
		case !ok || id.from < 0 || id.from >= n || h.Liars.Has(id.from):
		case e.Verb != k.Deliver:
			clocks[e.At] = clocks[e.At].Tick(e.At)
			for to := range n {
				if !k.Addressed || to == id.to {
					owed[to*n+e.At] = append(owed[to*n+e.At], sending{e, clocks[e.At]})
				}
			}
		case causal || h.Correct.Has(e.At):
			mine := owed[e.At*n : (e.At+1)*n]
			at := 0
			for at < len(mine[id.from]) && mine[id.from][at].Args[0] != id.payload {
				at++
			}
			if at == len(mine[id.from]) {
				continue // invented or repeated, which breaks another property
			}
			m := mine[id.from][at]
			if at > 0 {
				return k.overtaken(h, *e, m, mine[id.from][0])
			}
			mine[id.from] = mine[id.from][1:]
			for s := upon.ID(0); causal && s < n; s++ {
				if len(mine[s]) > 0 && mine[s][0].past[s] <= m.past.At(s) {
					return k.overtaken(h, *e, m, mine[s][0])
				}
			}
			clocks[e.At] = clocks[e.At].Merge(m.past)
		}
	}
	return nil
}

func (k Messages) overtaken(h *History, delivery Event, late, early sending) *Violation {
	first, second := &Message{Payload: early.Args[0]}, &Message{Payload: late.Args[0]}
	v := h.Violation("%v delivered %v from %v without having delivered %v", delivery.At, second, late.At, first)
	if early.At == late.At {
		v.What += h.Violation(", which %v had %s before.", early.At, k.Sent).What
	} else {
		v.What += h.Violation(" from %v, which causally precedes it: a chain of messages leads from there to %v, before it %s %v.",
			early.At, late.At, k.Sent, second).What
	}
	return v.At(*early.Event, "the earlier message").At(*late.Event, "the later message").At(delivery, "too early")
}
