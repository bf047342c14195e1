package live

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/upon/upon"
)

// A message that no packet holds goes in fragments. To lose it whenever one of a thousand is lost would be fair
// in name only, so its receiver asks for those that it lacks, for a while, and its sender keeps it as long.
const (
	fragmentHeader = 16 // the number of the message, its size, and the index of the fragment
	mostKept       = 4 * MaxMessage
	keptFor        = 2 * time.Second
	mostAsks       = 20      // in a row with no answer
	mostResent     = 1 << 20 // bytes, for one request
)

type keptMessage struct {
	to      upon.ID
	number  uint64
	encoded []byte
	used    time.Time
}

type keptMessages struct {
	all    []keptMessage // by number
	size   int
	number uint64
	body   []byte
}

func (k *keptMessages) expire() {
	for len(k.all) > 0 && (k.size > mostKept || time.Since(k.all[0].used) > keptFor) {
		k.size -= len(k.all[0].encoded)
		k.all[0], k.all = keptMessage{}, k.all[1:]
	}
}

func (p *port) fragments(size int) (count, each int) {
	each = p.room - fragmentHeader
	return (size + each - 1) / each, each
}

func (p *port) sendLong(to upon.ID, encoded []byte) {
	k := &p.kept
	k.number++
	m := keptMessage{to, k.number, bytes.Clone(encoded), time.Now()}
	k.all, k.size = append(k.all, m), k.size+len(encoded)
	count, _ := p.fragments(len(encoded))
	for i := range count {
		p.sendFragment(&m, i)
	}
	k.expire()
}

func (p *port) sendFragment(m *keptMessage, index int) {
	_, each := p.fragments(len(m.encoded))
	body := order.AppendUint32(order.AppendUint32(order.AppendUint64(p.kept.body[:0], m.number), uint32(len(m.encoded))), uint32(index))
	body = append(body, m.encoded[index*each:min((index+1)*each, len(m.encoded))]...)
	p.put(m.to, fragmentKind, body)
	p.kept.body = body
}

// resend answers a request, which is the number of a message and the indices of some fragments.
func (p *port) resend(to upon.ID, request []byte) {
	if len(request) < 8 || len(request)%4 != 0 {
		p.counts.malformed.Add(1)
		return
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	i := slices.IndexFunc(p.kept.all, func(m keptMessage) bool { return m.number == order.Uint64(request) && m.to == to })
	if i < 0 {
		return
	}
	m := &p.kept.all[i]
	m.used = time.Now()
	count, _ := p.fragments(len(m.encoded))
	for index := range slices.Chunk(request[8:], 4) {
		if order.Uint32(index) < uint32(count) {
			p.sendFragment(m, int(order.Uint32(index)))
		}
	}
}

// partials are the long messages of one peer that have begun to arrive.
type partials struct {
	all  []*partial // oldest first
	size int
	done sieve
}

type partial struct {
	number  uint64
	whole   []byte // with the length in front, as in a packet
	encoded []byte // the rest of that
	have    []bool
	missing int
	asks    int // since the last fragment came; -1 if that was just now
}

// assemble gives the message that a fragment completes, if it does. The peer is locked.
func (p *port) assemble(from upon.ID, body []byte) []byte {
	if len(body) <= fragmentHeader {
		p.counts.malformed.Add(1)
		return nil
	}
	all := &p.peers[from].partials
	number, size, index, piece := order.Uint64(body), order.Uint32(body[8:]), order.Uint32(body[12:]), body[fragmentHeader:]
	if size > MaxMessage {
		p.counts.oversized.Add(1)
		return nil
	}
	count, each := p.fragments(int(size))
	i := slices.IndexFunc(all.all, func(m *partial) bool { return m.number == number })
	switch {
	case index >= uint32(count) || len(piece) != min(each, int(size)-int(index)*each) || i >= 0 && len(all.all[i].encoded) != int(size):
		p.counts.malformed.Add(1)
		return nil
	case i < 0 && !all.done.add(number): // it is complete, or was given up
		return nil
	case i < 0:
		for all.size += int(size); all.size > 2*MaxMessage; {
			all.remove(0)
		}
		whole := append(binary.AppendUvarint(nil, uint64(size)), make([]byte, size)...)
		i, all.all = len(all.all), append(all.all, &partial{number: number, whole: whole, encoded: whole[len(whole)-int(size):], have: make([]bool, count), missing: count})
	}
	m := all.all[i]
	if m.asks = -1; !m.have[index] {
		m.have[index], m.missing = true, m.missing-1
		copy(m.encoded[int(index)*each:], piece)
	}
	if m.missing > 0 {
		return nil
	}
	all.remove(i)
	return m.whole
}

func (ps *partials) remove(i int) {
	ps.size -= len(ps.all[i].encoded)
	ps.all = slices.Delete(ps.all, i, i+1)
}

// chase asks for what is missing of each message of which nothing has come for a tick. The peer is locked.
func (p *port) chase(from upon.ID) {
	all := &p.peers[from].partials
	for i, m := range slices.Backward(all.all) {
		if m.asks++; m.asks > mostAsks {
			all.remove(i)
		} else if m.asks > 0 {
			request := order.AppendUint64(nil, m.number)
			for index := 0; index < len(m.have) && len(request)+4 <= p.room && len(request)/4*p.room < mostResent; index++ {
				if !m.have[index] {
					request = order.AppendUint32(request, uint32(index))
				}
			}
			p.sending.Lock()
			p.put(from, missingKind, request)
			p.sending.Unlock()
		}
	}
}
