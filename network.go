package upon

import (
	"fmt"
	"reflect"
)

// Network is a point-to-point link to every process. A runtime hands one to the
// bottom of the stack, with the guarantees of its model; a link module both
// takes one and is one.
type Network interface {
	// Send requests that m be delivered to a process, which may be the sender.
	Send(to ID, m any)
	Deliverer
}

// Deliverer is a module that delivers messages upwards. Subscribe with
// [Deliver]; implement it by passing the handler to [Deliveries.Handle].
type Deliverer interface{ OnDeliver(Handler) }

// Handler is a subscription to one type of message, made by [Deliver].
type Handler struct {
	take func(from ID, m any) bool `state:"-"` // false if m is not for this handler
	kind reflect.Type              `state:"-"` // nil if it is for an Indication
	code any                       // the subscriber's function, by which a second instance is known
	of   *Scopes                   // if it routes for one
}

// Deliver is "upon event ⟨below, Deliver | from, m⟩" for the messages of type M.
// Every subscriber to a type gets each message of it. M may be an interface.
func Deliver[M any](below Deliverer, handle func(from ID, m M)) {
	below.OnDeliver(Handler{
		kind: reflect.TypeFor[M](),
		code: handle,
		take: func(from ID, v any) bool {
			m, ok := v.(M)
			if ok {
				handle(from, m)
			}
			return ok
		},
	})
}

// network is the runtime's Network, at the bottom of the stack.
type network struct {
	module     Module
	deliveries Deliveries
}

func (n *network) OnDeliver(h Handler) { n.deliveries.Handle(h) }

func (n *network) Send(to ID, m any) {
	p := n.module.process
	if to < 0 || int(to) >= p.n {
		p.misuse(fmt.Sprintf("sent to ID(%d), in a system of %d", int(to), p.n),
			"IDs run from 0 to n-1, and ranks from 1 to n. Take destinations from Process.All.")
	}
	p.spend()
	p.runtime.Send(to, m)
}
