package explore

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/upon/upon"
)

// mask is a set of processes.
type mask uint16

func only(id upon.ID) mask { return 1 << id }

func maskOf(g upon.Group) (m mask) {
	for id := range g.All() {
		m |= only(id)
	}
	return m
}

func (m mask) has(id upon.ID) bool { return m&only(id) != 0 }

func (m mask) first() upon.ID { return upon.ID(bits.TrailingZeros16(uint16(m))) }

func (m mask) all() iter.Seq[upon.ID] {
	return func(yield func(upon.ID) bool) {
		for m != 0 && yield(m.first()) {
			m &= m - 1
		}
	}
}

// mix is the finaliser of SplitMix64: one to one, and with no pattern that states could share.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

const golden = 0x9e3779b97f4a7c15

// pairs maps two numbers to a third above zero. The search reads one for each message of each
// move, and a Go map would take most of its time.
type pairs struct {
	slots []pair
	shift uint8
	count int
}

type pair struct{ a, b, value uint32 }

func (p *pairs) slot(a, b uint32) *pair {
	for i := (uint64(a)<<32 | uint64(b)) * golden >> (p.shift & 63); ; i = (i + 1) & uint64(len(p.slots)-1) {
		if slot := &p.slots[i]; slot.a == a && slot.b == b || slot.value == 0 {
			return slot
		}
	}
}

// get gives zero for a pair that is not there.
func (p *pairs) get(a, b uint32) uint32 {
	if p.slots == nil {
		return 0
	}
	return p.slot(a, b).value
}

func (p *pairs) put(a, b, value uint32) uint32 {
	if p.count++; 2*p.count > len(p.slots) {
		old := p.slots
		p.slots = make([]pair, max(64, 2*len(old)))
		p.shift = uint8(bits.LeadingZeros64(uint64(len(p.slots) - 1)))
		for _, slot := range old {
			if slot.value != 0 {
				*p.slot(slot.a, slot.b) = slot
			}
		}
	}
	*p.slot(a, b) = pair{a, b, value}
	return value
}

// visited is a set of states, each kept as a hash of 64 bits. It grows by splitting each of its
// pages in two, so it is never in memory twice and leaves no garbage.
type visited struct {
	pages []*page // by the first bits of a hash
	bits  uint8
	count int
}

const pageSize = 1 << 13

type page [pageSize]uint64 // 0 for none

func (v *visited) page(h uint64) *page { return v.pages[h>>1>>(63-v.bits&63)] }

// find gives the place of a hash, or the free one where it belongs. It looks from the hash's own
// place on, which its last bits are, or from where an earlier look has stopped.
func (v *visited) find(h, from uint64) (*page, uint64) {
	p := v.page(h)
	for from %= pageSize; p[from] != h && p[from] != 0; {
		from = (from + 1) % pageSize
	}
	return p, from
}

// add reports whether a hash is new.
func (v *visited) add(h, from uint64) bool {
	p, place := v.find(h, from)
	if p[place] != 0 {
		return false
	}
	p[place] = h
	if v.count++; 5*v.count > 4*pageSize*len(v.pages) {
		v.split()
	}
	return true
}

func (v *visited) split() {
	old, spare := v.pages, new(page)
	v.pages, v.bits = make([]*page, 2*len(old)), v.bits+1
	for i, p := range old {
		clear(spare[:])
		v.pages[2*i], v.pages[2*i+1], spare = spare, new(page), p
		for _, h := range p {
			if h != 0 {
				half, place := v.find(h, h)
				half[place] = h
			}
		}
	}
}

// trail holds, for each state in the order of discovery, its parent and which of the parent's
// moves led to it. A parent is seldom far from the one before, so that takes about two bytes.
type trail struct {
	blocks [][]byte
	open   []byte
	len    uint32
	parent uint32
	bytes  int
}

const trailBlock = 128

func (t *trail) push(parent uint32, ordinal int) {
	t.open = binary.AppendUvarint(binary.AppendVarint(t.open, int64(parent)-int64(t.parent)), uint64(ordinal))
	if t.len, t.parent = t.len+1, parent; t.len%trailBlock == 0 {
		t.blocks, t.bytes = append(t.blocks, append([]byte(nil), t.open...)), t.bytes+len(t.open)+64
		t.open, t.parent = t.open[:0], 0
	}
}

func (t *trail) at(number uint32) (parent uint32, ordinal int) {
	block := t.open
	if i := int(number / trailBlock); i < len(t.blocks) {
		block = t.blocks[i]
	}
	for range number%trailBlock + 1 {
		change, a := binary.Varint(block)
		place, b := binary.Uvarint(block[a:])
		parent, ordinal, block = parent+uint32(change), int(place), block[a+b:]
	}
	return parent, ordinal
}
