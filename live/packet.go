package live

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/upon/upon"
)

// A packet is a header in the clear, and a body under AES-GCM that vouches for the header too. Each start of a
// process draws a life, and the key from that life to one receiver is derived from the shared one by HKDF. So
// a counter serves as the nonce, and a packet means nothing to any other pair. A system with no key, which
// is on loopback, does the same with an empty one.
type header struct {
	kind     byte
	from, to upon.ID
	life     uint64
	counter  uint64
}

const (
	packetVersion = 1
	headerSize    = 22
	overhead      = headerSize + 16
)

// The kinds of packet.
const (
	greetingKind = iota
	messagesKind // each after its length
	fragmentKind
	missingKind
)

var order = binary.BigEndian

func (h header) append(b []byte) []byte {
	b = order.AppendUint16(order.AppendUint16(append(b, packetVersion, h.kind), uint16(h.from)), uint16(h.to))
	return order.AppendUint64(order.AppendUint64(b, h.life), h.counter)
}

func readHeader(packet []byte) (h header, ok bool) {
	if len(packet) < overhead || packet[0] != packetVersion || packet[1] > missingKind {
		return h, false
	}
	return header{packet[1], upon.ID(order.Uint16(packet[2:])), upon.ID(order.Uint16(packet[4:])), order.Uint64(packet[6:]), order.Uint64(packet[14:])}, true
}

// nonce is the end of a header, which has the counter.
func nonce(packet []byte) []byte { return packet[headerSize-12 : headerSize] }

// secret is what the processes of one system share.
type secret struct {
	key   []byte
	name  string
	n     int
	delay time.Duration
}

func (s secret) cipher(from, to upon.ID, life uint64) cipher.AEAD {
	key := must(hkdf.Key(sha256.New, s.key, order.AppendUint64(nil, life), fmt.Sprintf("upon %d %q %d %d %d %d", packetVersion, s.name, s.n, s.delay, from, to), 16))
	return must(cipher.NewGCM(must(aes.NewCipher(key))))
}

// must is for what fails only with a wrong size of key.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fresh draws a number that is not zero, and that nobody can foresee.
func fresh() uint64 {
	var b [8]byte
	_, _ = rand.Read(b[:]) // it never fails
	return order.Uint64(b[:]) | 1
}

// sieve lets each number through once. It takes any that is too far behind the highest for seen.
type sieve struct {
	highest uint64
	seen    [128]uint64 // a ring of bits
}

// from has it refuse every number up to one.
func (s *sieve) from(n uint64) {
	*s = sieve{highest: n}
	for i := range s.seen {
		s.seen[i] = ^uint64(0)
	}
	s.seen[n/64%uint64(len(s.seen))] = ^uint64(0) >> (63 - n%64)
}

func (s *sieve) has(n uint64) bool {
	words := uint64(len(s.seen))
	return n <= s.highest && (s.highest/64-n/64 >= words || s.seen[n/64%words]&(1<<(n%64)) != 0)
}

func (s *sieve) add(n uint64) bool {
	if s.has(n) {
		return false
	}
	words := uint64(len(s.seen))
	for word := s.highest/64 + 1; word <= n/64 && word <= s.highest/64+words; word++ {
		s.seen[word%words] = 0
	}
	s.highest = max(s.highest, n)
	s.seen[n/64%words] |= 1 << (n % 64)
	return true
}
