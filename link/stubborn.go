package link

import (
	"time"

	"github.com/upon/upon"
)

// Stubborn is the link that sends everything again, for ever.
//
// A fair-loss link may lose any one copy of a message, and the sender cannot tell
// which. It cannot lose infinitely many. So the sender keeps all that it has ever
// sent, and sends all of it again at every timeout.
//
//	Implements  stubborn links (SL1, SL2)
//	Uses        fair-loss links
//	Model       asynchronous, any number of crashes
//	Cost        one message for each ever sent, in every period
//	Memory      every message sent, since nothing says that one has arrived
//
// Why it works:
//
//   - SL1: a correct sender sends each message infinitely often, and FL1 does the rest.
//   - SL2: it delivers only what the link below delivers (FL3).
//
// It is a step in an argument rather than something to use: see [Acked].
type Stubborn struct {
	fl      upon.Network
	deliver *upon.Deliveries

	sent []posted
}

type posted struct {
	to upon.ID
	m  any
}

// envelope tells this link's messages from the other traffic below.
type envelope struct{ Body any }

// NewStubborn builds stubborn links on fl, which must be at least fair-loss.
func NewStubborn(p *upon.Process, fl upon.Network, period time.Duration) *Stubborn {
	sl := &Stubborn{fl: fl}
	m := p.Mount("sl", sl)
	sl.deliver = upon.NewDeliveries(m)
	upon.Deliver(fl, sl.onEnvelope)
	m.Every(period, sl.onTimeout)
	return sl
}

// OnDeliver subscribes to ⟨sl, Deliver | p, m⟩.
func (sl *Stubborn) OnDeliver(h upon.Handler) { sl.deliver.Handle(h) }

// Send is upon event ⟨sl, Send | q, m⟩.
func (sl *Stubborn) Send(q upon.ID, m any) {
	var e any = envelope{m}
	sl.fl.Send(q, e)
	sl.sent = append(sl.sent, posted{q, e})
}

// upon event ⟨Timeout⟩
func (sl *Stubborn) onTimeout() {
	for _, s := range sl.sent { // SL1: every copy so far may have been lost
		sl.fl.Send(s.to, s.m)
	}
}

// upon event ⟨fl, Deliver | p, m⟩
func (sl *Stubborn) onEnvelope(p upon.ID, e envelope) {
	sl.deliver.Trigger(p, e.Body)
}
