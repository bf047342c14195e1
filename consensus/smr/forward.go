package smr

import (
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// batch is some messages of one process: what it forwards to the leader, and what that appends.
//
// A leader may die with a batch that a later one commits even so, and the sender cannot know. It sends it to
// both. So the log may have a batch twice, or without the one before, and its number decides whether it counts.
type batch struct {
	From     upon.ID
	Life     life
	Number   int // from 1 in each life
	Messages []any
	Bytes    int
}

func (b batch) Show(name func(upon.ID) string) any {
	type batch struct {
		From         upon.ID
		Life, Number any
		Messages     []any
	}
	return batch{b.From, b.Life.Show(name), b.Number, b.Messages}
}

// sender is what the ledger has of a process.
type sender struct {
	Last            place // of its batches that were delivered
	Nonce, Rejoined int   // of its latest rejoining, and the index of that
}

type place struct {
	Life   life
	Number int
}

func (b batch) follows(last place) bool {
	return b.Life == last.Life && b.Number == last.Number+1 || b.Life.after(last.Life) && b.Number == 1
}

// outbox is the messages of this process that are not yet delivered.
type outbox struct {
	open   []sized
	sealed []batch
	number int // of the last to be sealed
}

type sized struct {
	message any
	bytes   int
}

// desk is what a leader has taken in this reign.
type desk struct {
	taken []place // by process
	queue []batch // until there is room
}

// ahead is how many batches a process has under way. The busier it is, the larger they grow meanwhile.
const ahead = 4

// Broadcast is upon event ⟨Broadcast | m⟩.
func (l *log) Broadcast(m any) {
	l.outbox.open = append(l.outbox.open, sized{m, measure(m, "broadcast a message")})
}

func measure(v any, did string) int {
	bytes := value.Size(v, MaxMessage)
	if bytes > MaxMessage {
		panic(misuse(fmt.Sprintf("%s of over %d bytes", did, MaxMessage), "Cut it into smaller ones."))
	}
	return bytes
}

func (l *log) canSeal() bool {
	return len(l.outbox.open) > 0 && len(l.outbox.sealed) < ahead && !l.identity.blank()
}

// upon messages wait, and few batches are under way
func (l *log) seal() {
	o := &l.outbox
	o.number++
	b := batch{From: l.p.Self(), Life: l.identity.Life, Number: o.number}
	for _, m := range o.open[:min(len(o.open), l.config.Batch)] {
		if b.Messages != nil && b.Bytes+m.bytes > batchBytes {
			break
		}
		b.Messages, b.Bytes = append(b.Messages, m.message), b.Bytes+m.bytes
	}
	o.open, o.sealed = drop(o.open, len(b.Messages)), append(o.sealed, b)
	l.forward(b)
}

// drop frees the first so many of a queue.
func drop[T any](queue []T, count int) []T {
	if count == len(queue) {
		return nil
	}
	clear(queue[:count])
	return queue[count:]
}

func (l *log) forward(b batch) { toLeader(l, b, l.onBatch) }

// upon event ⟨Deliver | q, [BATCH, from, life, number, messages]⟩
func (l *log) onBatch(q upon.ID, b batch) {
	if !l.leads() {
		return
	}
	if l.desk.taken == nil {
		l.desk.taken = make([]place, l.p.N())
	}
	// LOG1: an earlier leader may have committed the one before.
	taken, delivered := &l.desk.taken[q], l.ledger.Senders[q].Last
	if b.follows(*taken) || b.follows(delivered) && taken.before(b) {
		*taken, l.desk.queue = place{b.Life, b.Number}, append(l.desk.queue, b)
	}
}

func (p place) before(b batch) bool {
	return b.Life.after(p.Life) || b.Life == p.Life && b.Number > p.Number
}

func (l *log) canAppend() bool { return len(l.desk.queue) > 0 && l.protocol.Status().Room }

// upon a batch waits at the leader, and the protocol has room
func (l *log) appendNext() {
	b := l.desk.queue[0]
	l.desk.queue = drop(l.desk.queue, 1)
	l.protocol.Append(b)
}

func (l *log) deliverBatch(b batch) {
	last := &l.ledger.Senders[b.From].Last
	if !b.follows(*last) { // LOG2, LOG6
		return
	}
	*last = place{b.Life, b.Number}
	own := b.From == l.p.Self() && b.Life == l.identity.Life
	for _, m := range b.Messages {
		if w, isWish := m.(wish); isWish {
			l.onWish(w)
		} else if l.deliver.Trigger(b.From, m); own {
			l.confirm.Trigger(1)
		}
	}
	if own {
		l.clearOutbox()
	}
	l.tell(b.From)
}

// clearOutbox frees the batches that the ledger has, and gives the number of the application's messages in them.
func (l *log) clearOutbox() (messages int) {
	last := l.ledger.Senders[l.p.Self()].Last
	o := &l.outbox
	for len(o.sealed) > 0 && !last.before(o.sealed[0]) {
		for _, m := range o.sealed[0].Messages {
			if _, isWish := m.(wish); !isWish {
				messages++
			}
		}
		o.sealed = drop(o.sealed, 1)
	}
	return messages
}
