package upon

import (
	"iter"
	"maps"
)

// Inbox keeps messages by round, for an algorithm whose processes are not in step: one
// may hear of a round long before it gets there, or long after it has left. A sender
// counts once in a round. The zero Inbox is empty, and must not be copied.
type Inbox[M any] struct {
	// Limit, if above zero, keeps only the first so many messages of a round.
	Limit int

	closed int // and all before it
	rounds Map[int, *inboxRound[M]]
}

type inboxRound[M any] struct {
	senders  Group
	messages []M // by sender
}

// Put keeps a message, unless its round is closed or full, or has one from this sender.
// Rounds count from 1.
func (b *Inbox[M]) Put(round int, from ID, m M) {
	if round <= b.closed {
		return
	}
	r, ok := b.rounds.Get(round)
	if !ok {
		r = &inboxRound[M]{}
		b.rounds.Put(round, r)
	}
	if (b.Limit <= 0 || r.senders.Len() < b.Limit) && r.senders.Add(from) {
		if missing := int(from) + 1 - len(r.messages); missing > 0 {
			r.messages = append(r.messages, make([]M, missing)...)
		}
		r.messages[from] = m
	}
}

// Senders gives those whose messages are kept for a round.
func (b *Inbox[M]) Senders(round int) Group {
	if r, ok := b.rounds.Get(round); ok {
		return r.senders
	}
	return Group{}
}

// Full reports whether a round has reached the Limit.
func (b *Inbox[M]) Full(round int) bool { return b.Limit > 0 && b.Senders(round).Len() == b.Limit }

// Of iterates over the messages of a round, in the rank order of their senders.
func (b *Inbox[M]) Of(round int) iter.Seq2[ID, M] {
	return func(yield func(ID, M) bool) {
		if r, ok := b.rounds.Get(round); ok {
			for from := range r.senders.All() {
				if !yield(from, r.messages[from]) {
					return
				}
			}
		}
	}
}

// Close frees a round and all before it. What comes for them later is dropped.
func (b *Inbox[M]) Close(round int) {
	for ; b.closed < round; b.closed++ {
		b.rounds.Delete(b.closed + 1)
	}
}

// All iterates over the rounds in order, each with its messages by sender.
func (b *Inbox[M]) All() iter.Seq2[int, map[ID]M] {
	return func(yield func(int, map[ID]M) bool) {
		for round := range b.rounds.All() {
			if !yield(round, maps.Collect(b.Of(round))) {
				return
			}
		}
	}
}
