package fingerprint

import (
	"cmp"
	"slices"
	"unsafe"
)

// memory is what a walk has met that can change.
type memory struct {
	regions []region // in the order of the walk
	index   []int32  // a hash table of them, by address: each is one more than its place
	sorted  []span
}

type region struct {
	at     unsafe.Pointer
	length int
	size   uintptr
}

// span is where a region lies.
type span struct {
	start, end uintptr
	number     int
}

func (m *memory) slot(r region) *int32 {
	for i := int(uint64(uintptr(r.at)) * 0x9e3779b97f4a7c15 >> 40); ; i++ {
		slot := &m.index[i&(len(m.index)-1)]
		if *slot == 0 {
			return slot
		}
		if known := &m.regions[*slot-1]; known.at == r.at && known.size == r.size && known.length == r.length {
			return slot
		}
	}
}

func (m *memory) forget() {
	if clear(m.index); len(m.index) > 64*max(len(m.regions), 8) {
		m.index = nil // one large value is not to slow all that follow
	}
	m.regions = m.regions[:0]
}

// enter reports whether memory is met for the first time, and otherwise says when it was.
func (p *Printer) enter(at unsafe.Pointer, length int, size uintptr) bool {
	if 2*len(p.regions) >= len(p.index) {
		p.index = make([]int32, max(512, 2*len(p.index)))
		for i, r := range p.regions {
			*p.slot(r) = int32(i + 1)
		}
	}
	r := region{at, length, size}
	slot := p.slot(r)
	if *slot != 0 && size > 0 {
		p.number(2 * int(*slot))
		return false
	}
	if p.number(2*length + 1); size > 0 {
		p.regions = append(p.regions, r)
		*slot = int32(len(p.regions))
	}
	return true
}

// noteOverlaps adds which regions share memory, and how: a write to one is then a write to the other.
func (p *Printer) noteOverlaps() {
	p.sorted = p.sorted[:0]
	for i, r := range p.regions {
		p.sorted = append(p.sorted, span{uintptr(r.at), uintptr(r.at) + r.size, i})
	}
	sortSpans(p.sorted)
	overlaps, outer := make([][4]int, 0, 32), span{}
	for _, s := range p.sorted {
		if s.start < outer.end {
			overlaps = append(overlaps, [4]int{s.number, outer.number, int(s.start - outer.start), int(outer.end - s.end)})
		}
		if s.end > outer.end {
			outer = s
		}
	}
	slices.SortFunc(overlaps, func(a, b [4]int) int { return a[0] - b[0] })
	p.number(len(overlaps))
	for _, o := range overlaps {
		for _, n := range o {
			p.number(n)
		}
	}
}

// sortSpans puts the outer of two before the inner. For the few of a usual process, insertion
// takes a third of the time of the library's sort.
func sortSpans(spans []span) {
	const few = 128
	if len(spans) > few {
		slices.SortFunc(spans, func(a, b span) int {
			return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), a.number-b.number)
		})
		return
	}
	for i, s := range spans {
		for ; i > 0 && (spans[i-1].start > s.start || spans[i-1].start == s.start && spans[i-1].end < s.end); i-- {
			spans[i] = spans[i-1]
		}
		spans[i] = s
	}
}
