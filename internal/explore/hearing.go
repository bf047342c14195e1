package explore

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/fingerprint"
	"github.com/upon/upon/internal/forge"
	"github.com/upon/upon/trace"
)

// fate is whether a process has failed, and how.
type fate uint8

const (
	sound fate = iota
	dead
	lying
	omitting
	breaching // the contract
)

// seat is one process between two rounds, with the messages of the next in flight.
type seat struct {
	seatKey
	number  uint32
	retired *seat // the same, for all that a property can tell
}

type seatKey struct {
	local *local  // nil if it takes no more steps
	sends *effect // nil for none
	log   uint32
	fate  fate
	round int // in which it crashed, if the order of events counts
}

func (s *seat) busy() bool { return s.sends != nil || s.local != nil && s.local.view.running }

func (s *seat) appendTo(key []byte) []byte { return binary.AppendUvarint(key, uint64(s.number)) }

type seating struct {
	seats map[seatKey]*seat
	calls map[string]*spec.Call
}

func newSeating() seating { return seating{map[seatKey]*seat{}, map[string]*spec.Call{}} }

func (c *Census) seatOf(key seatKey) *seat {
	s := c.seats[key]
	if s == nil {
		s = &seat{seatKey: key, number: uint32(len(c.seats))}
		c.seats[key], c.bytes = s, c.bytes+120
		s.retired = c.seatOf(seatKey{log: key.log, fate: key.fate, round: key.round})
	}
	return s
}

func (c *Census) callOf(call spec.Call) *spec.Call {
	key := fmt.Sprintf("%d %d %q %q", call.At, call.Peer, call.Verb, call.Args)
	if c.calls[key] == nil {
		c.calls[key] = &call
	}
	return c.calls[key]
}

// heard is the messages that reach one process in one round, the last first. Nil is none.
type heard struct {
	before *heard
	last   *message
	number uint32
}

func (h *heard) all() (messages []*message) {
	for ; h != nil; h = h.before {
		messages = append(messages, h.last)
	}
	slices.Reverse(messages)
	return messages
}

// hearing is all the ways in which one round can take one process to one seat.
type hearing struct {
	seat  *seat
	lost  bool
	count uint64
	steps []*step // of the first of them
}

type hearings struct {
	inboxes []*heard // from 1
	longer  pairs    // by inbox and message
	known   map[string][]hearing
	lies    []any // that can be told in this round
}

func newHearings() hearings { return hearings{inboxes: []*heard{nil}, known: map[string][]hearing{}} }

func (c *Census) with(h *heard, m *message) *heard {
	var number uint32
	if h != nil {
		number = h.number
	}
	longer := c.longer.get(number, m.number)
	if longer == 0 {
		longer = c.longer.put(number, m.number, uint32(len(c.inboxes)))
		c.inboxes, c.bytes = append(c.inboxes, &heard{before: h, last: m, number: longer}), c.bytes+70
	}
	return c.inboxes[longer]
}

// hear gives what the round can do to one process. What reaches one that takes no step makes no
// difference, but each choice of it is an execution.
func (c *Census) hear(from *bundle, at upon.ID, crashing upon.Group) []hearing {
	me, lossy := from.seats[at], c.lossy && c.troubled
	key := append(me.appendTo(c.key[:0]), bit(crashing.Has(at)))
	var mail []*message
	var unsure []bool
	for q, sender := range from.seats {
		if sender.fate == lying && c.troubled {
			key = append(key, 0, byte(q))
		}
		if sender.sends == nil {
			continue
		}
		doubt := lossy || crashing.Has(upon.ID(q)) || c.troubled && (sender.fate == omitting || me.fate == omitting)
		for _, m := range sender.sends.sends {
			if m.to == at {
				mail, unsure = append(mail, m), append(unsure, doubt)
				key = binary.AppendUvarint(key, 2+2*uint64(m.number)+uint64(bit(doubt)))
			}
		}
	}
	c.key = key
	all, known := c.known[string(key)]
	if !known {
		saved := string(key)
		all = c.learnHearings(from, at, crashing.Has(at), mail, unsure)
		c.known[saved], c.bytes = all, c.bytes+100+len(saved)+60*len(all)
	}
	return all
}

func (c *Census) learnHearings(from *bundle, at upon.ID, crashes bool, mail []*message, unsure []bool) (all []hearing) {
	me := from.seats[at]
	if crashes || me.local == nil {
		h := hearing{seat: me.retired, count: 1}
		if crashes {
			h.seat = c.seatOf(seatKey{log: me.log, fate: dead, round: c.round * int(bit(c.ordered()))})
		}
		for _, doubt := range unsure {
			h.count = c.times(h.count, 1+uint64(bit(doubt)))
		}
		return []hearing{h}
	}
	var offers [][]*message // nil among them is silence
	for i, m := range mail {
		offers = append(offers, []*message{m, nil}[:1+bit(unsure[i])])
	}
	for q, sender := range from.seats {
		if sender.fate == lying && c.troubled {
			lies := []*message{nil}
			for _, lie := range c.lies {
				lies = append(lies, c.messageOf(upon.ID(q), at, lie))
			}
			offers = append(offers, lies)
		}
	}
	var choose func(i int, inbox *heard, lost bool)
	choose = func(i int, inbox *heard, lost bool) {
		if i == len(offers) {
			c.follow(me.local, []uint32{c.inputOf(input{kind: trace.Round, heard: inbox})}, nil, hearing{lost: lost, count: 1}, me.fate, &all)
			return
		}
		for _, m := range offers[i] {
			switch {
			case !c.spend(1):
			case m == nil:
				choose(i+1, inbox, lost || i < len(mail))
			default:
				choose(i+1, c.with(inbox, m), lost)
			}
		}
	}
	choose(0, nil, false)
	return all
}

// follow gives a process some inputs in turn, under each way that its coins can fall, and adds the results.
func (c *Census) follow(l *local, inputs []uint32, sends []*message, h hearing, f fate, all *[]hearing) {
	if l != nil && len(inputs) > 0 {
		for st := c.stepOf(l, inputs[0]); st != nil && c.err == nil; st = st.other {
			c.take(st)
			further := h
			further.steps = append(slices.Clip(h.steps), st)
			c.follow(st.to, inputs[1:], slices.Concat(sends, st.sends), further, f, all)
		}
		return
	}
	key := seatKey{fate: breaching}
	if l != nil {
		key = seatKey{local: l, log: l.log, fate: f}
		if l.view.halted {
			key.local = nil
		}
		if len(sends) > 0 {
			key.sends = c.effectOf(sends, nil, effectKind{})
		}
	}
	h.seat = c.seatOf(key)
	if i := slices.IndexFunc(*all, func(other hearing) bool { return other.seat == h.seat && other.lost == h.lost }); i >= 0 {
		c.add(&(*all)[i].count, h.count)
	} else {
		*all = append(*all, h)
	}
	c.spend(len(*all) / 64)
}

// mostLies is the most that a liar can choose from, for one message.
const mostLies = 4096

// learnRound forgets the hearings of the last. It lists what a liar may say in this round: whatever any process says in it, in these
// executions or in those with no fault, with its parts varied.
func (c *Census) learnRound(level []*bundle) {
	if clear(c.known); !c.Stack.Model.Lies || c.round > c.horizon {
		c.lies = nil
		return
	}
	bySender, seen := c.scripted(c.round), map[*message]bool{}
	for _, n := range level {
		for q, s := range n.seats {
			for i := 0; s.sends != nil && i < len(s.sends.sends); i++ {
				if m := s.sends.sends[i]; !seen[m] {
					seen[m], bySender[q] = true, append(bySender[q], m.value)
				}
			}
		}
	}
	var ok bool
	if c.lies, ok = c.menu(bySender); !ok {
		c.stop(c.estimate)
	}
}

// scripted gives, by sender, the messages of a round in the runs without faults.
func (c *Census) scripted(round int) [][]any {
	bySender := make([][]any, c.N)
	for _, p := range c.scripts {
		if p.Round == round {
			bySender[p.From] = append(bySender[p.From], p.Value)
		}
	}
	return bySender
}

func (c *Census) menu(bySender [][]any) (menu []any, ok bool) {
	words, seen := c.Stack.Words(slices.Concat(c.Counted[0], c.Counted[len(c.Counted)-1])), map[fingerprint.Sum]bool{}
	for _, messages := range bySender {
		variations, ok := forge.Variations(messages, words, mostLies)
		if !ok {
			return nil, false
		}
		for _, lie := range variations {
			if sum := c.printer.Message(lie); !seen[sum] {
				seen[sum], menu = true, append(menu, lie)
			}
		}
	}
	return menu, len(menu) <= mostLies
}
