package live

import (
	"crypto/cipher"
	"encoding/binary"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upon/upon"
)

// port makes a fair-loss network of a transport: it packs messages, cuts up the long ones, and lets in only
// what a peer has sent, once. Its methods may be called from any goroutine, but take from only one.
type port struct {
	secret
	self      upon.ID
	life      uint64
	transport Transport
	room      int // for the body of a packet
	restarts  bool
	log       *slog.Logger
	counts    counts
	peers     []*peer
	reborn    atomic.Bool // some peer is
	// met is called when a peer is first known to know this life. banish is called if a peer has declared it dead.
	met    func()
	banish func(by upon.ID)

	sending  sync.Mutex
	sealed   []byte
	faults   injector
	kept     keptMessages
	grumbled time.Time
	closed   bool

	opened []byte
}

type counts struct{ sent, received, forged, replayed, oversized, malformed atomic.Uint64 }

type peer struct {
	// These belong to the port's sending.
	out     cipher.AEAD
	counter uint64

	heard, reborn atomic.Bool // since the node last looked
	verdict       atomic.Int32

	mu       sync.Mutex
	life     uint64 // or 0 until it has been met
	in       cipher.AEAD
	seen     sieve
	offer    uint64 // by echoing which a new life shows that it is no recording
	known    bool   // it knows this process's life
	spoken   bool   // some life of it has sent messages
	greeted  time.Time
	partials partials
}

// The verdicts on a peer.
const (
	alive = iota
	deadForThisLife
	deadForEver
)

func newPort(c *Config, t Transport) *port {
	p := &port{
		secret: secret{c.Key, c.Name, len(c.Hosts), c.Delay}, self: c.Self, life: fresh(), transport: t, room: t.MaxPacket() - overhead,
		restarts: c.Crashes == Recover || c.Crashes == ByStorage && c.Dir != "", log: c.Logger,
	}
	for q := range upon.ID(p.n) {
		p.peers = append(p.peers, &peer{out: p.cipher(p.self, q, p.life), offer: fresh(), known: q == p.self})
	}
	p.faults.set(c.Faults)
	return p
}

// put seals and sends one packet. The caller is sending.
func (p *port) put(to upon.ID, kind byte, body []byte) {
	q := p.peers[to]
	q.counter++
	var head [headerSize]byte
	header{kind, p.self, to, p.life, q.counter}.append(head[:0])
	p.sealed = q.out.Seal(append(p.sealed[:0], head[:]...), nonce(head[:]), body, head[:])
	for range p.faults.copies(to) {
		if p.faults.Jitter == 0 {
			p.release(to, p.sealed)
		} else {
			p.delay(to, p.sealed)
		}
	}
}

func (p *port) release(to upon.ID, packet []byte) {
	if p.closed {
		return
	}
	p.counts.sent.Add(1)
	if err := p.transport.Send(to, packet); err != nil && time.Since(p.grumbled) > 10*time.Second {
		p.grumbled = time.Now()
		p.log.Warn("a packet could not be sent", "to", to, "error", err)
	}
}

// send takes messages, each after its length, and packs as many into a packet as fit.
func (p *port) send(to upon.ID, messages []byte) {
	p.sending.Lock()
	defer p.sending.Unlock()
	for len(messages) > 0 {
		end := 0
		for end < len(messages) {
			size, width := binary.Uvarint(messages[end:])
			if next := end + width + int(size); next <= p.room {
				end = next
				continue
			} else if end == 0 {
				p.sendLong(to, messages[width:next])
				messages = messages[next:]
				continue
			}
			break
		}
		if end > 0 {
			p.put(to, messagesKind, messages[:end])
		}
		messages = messages[end:]
	}
}

// take gives the messages in a packet, each after its length. They are good until the next call.
func (p *port) take(packet []byte) (from upon.ID, messages []byte) {
	h, ok := readHeader(packet)
	switch {
	case len(packet) > p.room+overhead:
		p.counts.oversized.Add(1)
		return 0, nil
	case !ok:
		p.counts.malformed.Add(1)
		return 0, nil
	case h.to != p.self || h.from == p.self || int(h.from) >= p.n:
		p.counts.forged.Add(1)
		return 0, nil
	case p.faults.cuts(h.from):
		return 0, nil
	}
	q := p.peers[h.from]
	q.mu.Lock()
	defer q.mu.Unlock()
	in, familiar := q.in, h.life == q.life && q.in != nil
	if !familiar {
		in = p.cipher(h.from, p.self, h.life)
	}
	body, err := in.Open(p.opened[:0], nonce(packet), packet[headerSize:], packet[:headerSize])
	if err != nil {
		p.counts.forged.Add(1)
		return 0, nil
	}
	switch p.opened = body; {
	case familiar && !q.seen.add(h.counter):
		p.counts.replayed.Add(1)
	case h.kind == greetingKind:
		p.greeted(h, in, body)
	case !familiar: // it is recorded, or its sender has yet to learn that this process is new
		p.counts.replayed.Add(1)
		p.remind(h.from)
	case q.verdict.Load() != alive:
		p.remind(h.from)
	default:
		p.counts.received.Add(1)
		q.heard.Store(true)
		q.spoken = true
		return h.from, p.unpack(h, body)
	}
	return 0, nil
}

func (p *port) unpack(h header, body []byte) []byte {
	switch h.kind {
	case fragmentKind:
		return p.assemble(h.from, body)
	case missingKind:
		p.resend(h.from, body)
		return nil
	default:
		return body
	}
}
