package live

import (
	"bytes"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/link"
)

// reliable is the perfect FIFO links that a stack gets. It encodes a message as it is sent, although that may then wait for
// the window: so the step that sends an unfit one is the step that fails, and what waits is known to the byte.
type reliable struct {
	*link.Windowed
	world *world
	// latest is the last message of this step.
	latest  any
	encoded *wire.Encoded
	owed    []ledger // by peer
}

// ledger has the sizes of the messages that are not acknowledged, oldest first.
type ledger struct {
	sizes []int32
	sum   int
}

func newReliable(c *core, l *link.Windowed) *reliable {
	return &reliable{Windowed: l, world: (*world)(c), owed: make([]ledger, len(c.Hosts))}
}

func (r *reliable) Send(to upon.ID, m any) {
	if to == r.world.Self || to < 0 || int(to) >= len(r.owed) {
		r.world.encode(m)
		r.Windowed.Send(to, m)
		return
	}
	if r.latest == nil || !value.Identical(m, r.latest) {
		r.latest, r.encoded = m, &wire.Encoded{Bytes: bytes.Clone(r.world.encode(m))}
	}
	l := r.ledger(to)
	l.sizes, l.sum = append(l.sizes, int32(len(r.encoded.Bytes))), l.sum+len(r.encoded.Bytes)
	r.Windowed.Send(to, r.encoded)
}

// ledger gives that of a peer, up to date.
func (r *reliable) ledger(q upon.ID) *ledger {
	l := &r.owed[q]
	for backlog := r.Backlog(q); len(l.sizes) > backlog; l.sizes = l.sizes[1:] {
		l.sum -= int(l.sizes[0])
	}
	return l
}
