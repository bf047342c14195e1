package explore

import "slices"

// worker expands a batch without learning, and keeps the successors that look new.
type worker struct {
	expander
	noted []notes
	ends  []int // of each state's successors
	news  []sighting
	bits  uint8 // of the visited set, as it saw it
	sink  uint64
	_     [64]byte // keeps the next worker out of its cache line
}

// sighting is a successor that had not been visited, and the slot in which it would have been.
type sighting struct {
	hash            uint64
	successor, slot uint32
}

// recent holds some of the hashes that one core has come across, in the order of the search. Most
// successors have just been met as those of a neighbour, and this spares them a trip to memory.
type recent [1 << 13]uint64

func (w *worker) work(b batch, faults int, met *recent) {
	width := w.N + 1
	w.next, w.ends, w.noted, w.bits = w.next[:0], w.ends[:0], w.noted[:0], w.visited.bits
	for states := b.states; len(states) > 0; states = states[width:] {
		start := len(w.next)
		noted := w.expand(states[:width], faults)
		if noted&(unknown|breaks) != 0 {
			w.next = w.next[:start]
		}
		w.noted, w.ends = append(w.noted, noted), append(w.ends, len(w.next)/width)
	}
	news, count := slices.Grow(w.news[:0], len(w.next)/width)[:len(w.next)/width], 0
	for i := range news {
		h := w.hash(w.next[i*width:][:width])
		slot := &met[h>>16%uint64(len(met))]
		if news[count] = (sighting{hash: h, successor: uint32(i)}); *slot != h {
			count++
		}
		*slot = h
	}
	sink := w.sink
	for _, n := range news[:count] { // in a loop of their own, the reads from memory overlap
		p := w.visited.page(n.hash)
		sink += p[n.hash%pageSize] + p[(n.hash+7)%pageSize]
	}
	w.sink, w.news = sink, news[:0]
	for _, n := range news[:count] {
		if p, place := w.visited.find(n.hash, n.hash); p[place] == 0 {
			w.news = append(w.news, sighting{n.hash, n.successor, uint32(place)})
		}
	}
}
