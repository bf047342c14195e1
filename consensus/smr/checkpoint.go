package smr

import (
	"slices"
	"strconv"

	"github.com/upon/upon"
)

// A checkpoint is the application's state and the ledger, as of one index. Once it is stored, the protocol can forget
// the entries so far. A process that still needs them fetches the checkpoint instead, a part at a time. It asks again
// whenever its protocol says that it is still behind, and starts afresh if the source has a later one by then.
type (
	head struct {
		Ledger ledger
		Parts  int
	}
	fetch struct{ Index, Part int }
	part  struct {
		Head   head
		Nonce  int // of the source, which may have had another checkpoint before it lost its disk
		Number int
		Body   any
	}
)

func (p part) Show(func(upon.ID) string) any {
	type part struct {
		Index, Number int
		Body          any
	}
	return part{p.Head.Ledger.Mark.Index, p.Number, p.Body}
}

// archive is the checkpoint that is stored, and those that are on their way.
type archive struct {
	stored head
	// Two sources may cut one state into different parts. To give one up for another could go on for ever (LOG4).
	incoming upon.Map[upon.ID, transfer]
}

type transfer struct {
	index, nonce int
	parts        []any
	moving       bool // a part has come since it last asked again
}

func (l *log) storedHead() *upon.Stable[head]    { return upon.NewStable[head](l.module, "checkpoint") }
func (l *log) storedParts() *upon.StableMap[any] { return upon.NewStableMap[any](l.module, "parts") }

func (g ledger) clone() ledger {
	g.Senders = slices.Clone(g.Senders)
	return g
}

// Checkpoint is upon event ⟨Checkpoint | save⟩.
func (l *log) Checkpoint(save func() []any) {
	l.later.Trigger(func() { // LOG5: the ledger is ahead of the application while deliveries are queued
		if l.ledger.Mark.Index > l.archive.stored.Ledger.Mark.Index {
			l.store(save())
		}
	})
}

// store is one step, so a crash leaves the old checkpoint with its entries, or the new one.
func (l *log) store(parts []any) {
	stable := l.storedParts()
	for i := len(parts); i < l.archive.stored.Parts; i++ {
		stable.Delete(strconv.Itoa(i))
	}
	for i, body := range parts {
		measure(body, "saved a part of a checkpoint")
		stable.Store(strconv.Itoa(i), body)
	}
	l.archive = archive{stored: head{l.ledger.clone(), len(parts)}}
	l.storedHead().Store(l.archive.stored)
	l.protocol.Skip(l.ledger.Mark)
}

func (l *log) loadCheckpoint() {
	stored, found := l.storedHead().Load()
	if !found {
		return
	}
	parts := make([]any, stored.Parts)
	for i := range parts {
		parts[i], _ = l.storedParts().Load(strconv.Itoa(i))
	}
	l.archive.stored = stored
	l.resume(stored.Ledger, parts)
}

// resume puts a checkpoint in the place of all that it stands for.
func (l *log) resume(from ledger, parts []any) {
	before := l.ledger.Mark.Members
	l.ledger = from.clone() // LOG2: with the last batch of each sender
	l.restore.Trigger(parts)
	if count := l.clearOutbox(); count > 0 {
		l.confirm.Trigger(count)
	}
	l.epochs.Trigger(from.Epoch)
	l.noteMembers(before)
	l.answerReads()
}

// upon event ⟨protocol, Behind | q⟩
func (l *log) onBehind(q upon.ID) {
	t, _ := l.archive.incoming.Get(q)
	if t.moving {
		t.moving = false
		l.archive.incoming.Put(q, t)
		return
	}
	l.net.Send(q, fetch{t.index, len(t.parts)})
}

// upon event ⟨Deliver | q, [FETCH, index, part]⟩
func (l *log) onFetch(q upon.ID, m fetch) {
	stored := l.archive.stored
	if m.Index != stored.Ledger.Mark.Index {
		m.Part = 0
	}
	body, _ := l.storedParts().Load(strconv.Itoa(m.Part))
	l.net.Send(q, part{stored, l.nonce(), m.Part, body})
}

// upon event ⟨Deliver | q, [PART, head, number, body]⟩
func (l *log) onPart(q upon.ID, m part) {
	t, _ := l.archive.incoming.Get(q)
	if index := m.Head.Ledger.Mark.Index; index > t.index || m.Nonce != t.nonce {
		t = transfer{index: index, nonce: m.Nonce}
		l.archive.incoming.Put(q, t)
	} else if index < t.index {
		return
	}
	if t.index <= l.ledger.Mark.Index { // LOG2: it has got further by itself
		l.archive.incoming.Delete(q)
		return
	}
	if m.Number != len(t.parts) {
		return
	}
	if t.parts, t.moving = append(t.parts, m.Body), true; len(t.parts) < m.Head.Parts {
		l.archive.incoming.Put(q, t)
		l.net.Send(q, fetch{t.index, len(t.parts)})
		return
	}
	l.resume(m.Head.Ledger, t.parts[:m.Head.Parts])
	l.store(t.parts[:m.Head.Parts])
}
