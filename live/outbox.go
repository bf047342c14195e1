package live

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/internal/wire"
)

// batch is what some steps have done that the world has yet to see.
type batch struct {
	busy     bool
	size     int               // in bytes, or thereabouts
	changes  map[string][]byte // nil for a key that is erased
	effects  []func()
	messages [][]byte  // by receiver, each after its length
	own      []arrival // which wait too: a process must not count a vote of its own that a crash could take back
}

// The size of a batch at which steps wait, and what an effect or an own copy counts for at the least.
const mostBatch, leastSize = 4 << 20, 256

func newBatch(n int) *batch { return &batch{changes: map[string][]byte{}, messages: make([][]byte, n)} }

func (b *batch) add(size int) { b.busy, b.size = true, b.size+size }

func (b *batch) reset() {
	clear(b.changes)
	clear(b.effects)
	clear(b.own)
	b.busy, b.size, b.effects, b.own = false, 0, b.effects[:0], b.own[:0]
	for q, messages := range b.messages {
		if b.messages[q] = messages[:0]; cap(messages) > 2*mostBatch {
			b.messages[q] = nil
		}
	}
}

type outbox struct {
	next    *batch
	stored  map[string][]byte // as the disk will have it
	encoder wire.Encoder
	// latest is the last message to be encoded in this step: a loop of sends encodes it once.
	latest  any
	encoded []byte

	// written counts the changes to stable storage, and durable those that are on the disk.
	written, durable, syncs uint64
	flushing, flushed       bool // a batch is on its way; there will be no more
}

func (c *core) full() bool { return c.next.size > mostBatch }

// flush is a goroutine. While it waits for the disk or the transport, the next batch grows.
func (c *core) flush() {
	spare := newBatch(len(c.Hosts))
	for last := false; !last; {
		select {
		case <-c.wakeFlusher:
		case <-c.stopped:
		}
		c.mu.Lock()
		c.enter() // a process that was paused must not send what it has made of that
		b, written, healthy := c.next, c.written, c.err == nil || errors.Is(c.err, ErrClosed)
		c.next, c.flushing, last = spare, true, c.err != nil
		c.progress.Broadcast()
		c.mu.Unlock()

		var err error
		if healthy { // or else it has crashed before these steps
			err = c.release(b)
		}

		c.mu.Lock()
		if c.fail(err); err != nil {
			c.err, last = err, true // even if it was closed first
		} else if healthy {
			c.durable, c.syncs = written, c.syncs+uint64(min(len(b.changes), 1))
		}
		if c.flushing, c.flushed = false, last; c.armed == 0 {
			c.armed = never
		}
		if c.started && (len(b.own) > 0 || c.armed == never) {
			c.handle(b.own)
		} else {
			c.early = append(c.early, b.own...)
		}
		c.progress.Broadcast()
		c.mu.Unlock()
		b.reset()
		spare = b
	}
}

// release makes a batch durable, and only then lets the world see it.
func (c *core) release(b *batch) error {
	if len(b.changes) > 0 {
		if err := c.disk.Commit(b.changes); err != nil {
			return err
		}
	}
	for _, effect := range b.effects {
		c.effecting.Add(1)
		effect()
		c.effecting.Add(1)
	}
	for q, messages := range b.messages {
		if len(messages) > 0 {
			c.port.send(upon.ID(q), messages)
		}
	}
	return nil
}

// Emit is how a handler acts on the world outside its process, as by printing. The effect runs once all that was stored so far
// is durable, and before the step's messages leave. Effects run in order on one goroutine, for which the node waits:
// an effect must not call the node. Under any other runtime it runs at once.
func Emit(p *upon.Process, effect func()) {
	if w, ok := p.Runtime().(*world); ok {
		w.next.effects = append(w.next.effects, effect)
		w.next.add(leastSize)
	} else {
		effect()
	}
}

// world is a core as its process sees it: an [upon.Runtime], whose methods run within a step.
type world core

func (w *world) Now() time.Duration { return w.now }
func (w *world) Choose(n int) int   { return rand.IntN(n) }

// encode gives bytes that are good until the encoder is next used.
func (w *world) encode(m any) []byte {
	encoded, flaw := w.encoder.Message(m)
	if w.latest = nil; flaw == nil && len(encoded) > MaxMessage {
		flaw = &value.Flaw{What: fmt.Sprintf("it has %d bytes, and the most is 16 MiB", len(encoded)), Remedy: "Send it in parts."}
	}
	if flaw != nil {
		panic(upon.Uncarried("sent a message", flaw.What, flaw.Remedy))
	}
	return encoded
}

func (w *world) Send(to upon.ID, m any) {
	if w.latest == nil || !value.Identical(m, w.latest) {
		w.encoded = w.encode(m)
		w.latest = m
		w.weigh(len(w.encoded))
	}
	switch b := w.next; {
	case to == w.Self:
		b.own = append(b.own, arrival{from: to, message: m})
		b.add(max(leastSize, len(w.encoded)))
	case w.port.peers[to].verdict.Load() == alive:
		b.messages[to] = append(binary.AppendUvarint(b.messages[to], uint64(len(w.encoded))), w.encoded...)
		b.add(len(w.encoded))
	}
}

func (w *world) Store(key string, pointer any) {
	if w.disk == nil && w.Crashes != ForEver {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: fmt.Sprintf("stored %.60s with no directory for its stable storage", key),
			Remedy: "Set Dir in its live.Config or, if it is never to recover, set Crashes to ForEver.", Where: source.Callers(),
		})
	}
	encoded, flaw := w.encoder.Variable(pointer)
	if w.latest = nil; flaw != nil {
		panic(upon.Uncarried("stored "+key, flaw.What, flaw.Remedy))
	}
	w.stored[key] = bytes.Clone(encoded)
	w.change(key)
}

func (w *world) change(key string) {
	if w.disk == nil {
		return
	}
	w.next.changes[key], w.written = w.stored[key], w.written+1
	w.next.add(leastSize + len(w.stored[key]))
}

func (w *world) Load(key string, pointer any) bool {
	encoded, ok := w.stored[key]
	if !ok {
		return false
	}
	(*core)(w).learnTypes()
	if err := w.decoder.Variable(encoded, pointer); err != nil {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: fmt.Sprintf("cannot load %s from %s: %v", key, w.Dir, err),
			Remedy: "Load it as the type that was stored, or start the whole system afresh with empty directories.",
		})
	}
	return true
}

func (w *world) Erase(key string) {
	if _, found := w.stored[key]; found {
		delete(w.stored, key)
		w.change(key)
	}
}

func (w *world) Keys(prefix string) []string { return value.KeysWith(w.stored, prefix) }
