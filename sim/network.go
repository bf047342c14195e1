package sim

import (
	"iter"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Message is a message in flight.
type Message struct {
	Number   int // from 1, in the order of sending
	From, To upon.ID
	Value    any
	Sent     time.Duration
	watch    *watch
}

// network is the messages in flight, in a window that slides over their numbers.
type network struct {
	flight []Message // one that is gone has Number 0
	base   int       // the number of flight[0]
	head   int       // all before it are gone
	sides  []int     // by process, while there is a partition
	oneWay bool
}

func (n *network) next() int { return n.base + len(n.flight) }

func (n *network) add(from, to upon.ID, value any, now time.Duration, watch *watch) int {
	if len(n.flight) == cap(n.flight) {
		n.makeRoom()
	}
	number := n.next()
	n.flight = n.flight[:len(n.flight)+1]
	m := &n.flight[len(n.flight)-1]
	m.Number, m.From, m.To, m.Value, m.Sent, m.watch = number, from, to, value, now, watch
	return number
}

// makeRoom slides the window, and doubles it if it would still be over half full.
func (n *network) makeRoom() {
	live, room := n.flight[n.head:], n.flight[:0]
	if 2*len(live) >= cap(room) {
		room = make([]Message, 0, max(64, 2*cap(room)))
	}
	n.flight = room[:len(live)]
	copy(n.flight, live)
	n.base, n.head = n.base+n.head, 0
}

// get gives a message in flight, or nil. The pointer is good until the next add.
func (n *network) get(number int) *Message {
	if i := number - n.base; uint(i) < uint(len(n.flight)) && n.flight[i].Number != 0 {
		return &n.flight[i]
	}
	return nil
}

func (n *network) remove(m *Message) {
	m.Number = 0
	for n.head < len(n.flight) && n.flight[n.head].Number == 0 {
		n.head++
	}
}

// from iterates over the messages in flight with this number or a later one, those
// sent meanwhile included.
func (n *network) from(number int) iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		for i := max(number, n.base+n.head); i < n.next(); i++ {
			if m := n.get(i); m != nil && !yield(m) {
				return
			}
		}
	}
}

func (n *network) cut(m *Message) bool {
	return n.sides != nil && (n.sides[m.From] < n.sides[m.To] || !n.oneWay && n.sides[m.From] > n.sides[m.To])
}

// blocked reports whether a message has to wait for a healing or a recovery.
func (w *World) blocked(m *Message) bool { return w.network.cut(m) || w.down.Has(m.To) }

// InFlight gives the messages that are neither received nor lost, oldest first.
// Those for a process that can never take them are not among them.
func (w *World) InFlight() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for m := range w.network.from(0) {
			if !yield(*m) {
				return
			}
		}
	}
}

// Between gives those in flight on one link.
func (w *World) Between(from, to upon.ID) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for m := range w.network.from(0) {
			if m.From == from && m.To == to && !yield(*m) {
				return
			}
		}
	}
}

// Sent counts the messages that were put on the network, duplicates included.
func (w *World) Sent() int { return w.network.next() - 1 }

// Traffic counts the messages that a process has sent and received.
func (w *World) Traffic(at upon.ID) (sent, received int) {
	return w.processes[at].sent, w.processes[at].received
}

func (w *World) needMessage(number int) (*Message, error) {
	m := w.network.get(number)
	if w.err == nil && m == nil {
		return nil, refuse("Take a number from InFlight.", "message %d is not in flight", number)
	}
	return m, w.err
}

// Receive hands a message to its receiver, as one step.
func (w *World) Receive(number int) error {
	if w.config.Model.LockStep {
		return refuse(`Delete this line, or write "after round 1".`, "in lock step a message arrives by itself, at the end of its round")
	}
	m, err := w.needMessage(number)
	if err == nil {
		err = w.mayReceive(m)
	}
	if err != nil {
		return err
	}
	w.receive(m, false)
	return w.follow(w.last.message)
}

func (w *World) mayReceive(m *Message) error {
	if err := w.needUp(m.To); err != nil {
		return err
	}
	if w.network.cut(m) {
		return refuse("Heal the network first.", "%s and %s are on different sides of the partition", w.name(m.From), w.name(m.To))
	}
	if w.config.Model.Links == FIFOLinks {
		for first := range w.network.from(0) {
			if first == m {
				break
			}
			if first.From == m.From && first.To == m.To {
				return refuse("Receive that one first.", "links are FIFO, and %s is ahead", w.config.Names.Show(first.Value))
			}
		}
	}
	return nil
}

func (w *World) receive(m *Message, auto bool) {
	p, from, value, watch := &w.processes[m.To], m.From, m.Value, m.watch
	if watch != nil && watch.changed() {
		w.err = w.changed(watch, nobody)
	}
	if !w.count() {
		return
	}
	if w.config.Trace {
		w.record(trace.Receive, m.To, from, m.Number, "", m.watch.asSent(value)).Auto = auto
	}
	if w.enter(m.To) {
		w.network.remove(m)
		p.received++
		w.end(p, p.host.Receive(from, watch.asReceived(value)))
	}
}

// follow does what needs no move to the messages from this number on: own copies
// may arrive at once, and a partition loses what fair-loss links carry across it.
func (w *World) follow(number int) error {
	if w.network.sides != nil || w.config.OwnCopiesAtOnce {
		w.sweep(number)
	}
	return w.err
}

func (w *World) sweep(number int) {
	dropping := w.config.Model.Links == FairLossLinks
	for m := range w.network.from(number) {
		switch {
		case w.err != nil:
			return
		case dropping && w.network.cut(m):
			w.lose(m, true)
		case w.config.OwnCopiesAtOnce && m.From == m.To && !w.down.Has(m.To):
			w.receive(m, true)
		}
	}
}

// Lose drops a message. Perfect links lose only what a process sent before it
// crashed, or what goes from or to one that omits; after a crash, FIFO links lose
// the last messages of a link first.
func (w *World) Lose(number int) error {
	m, err := w.needMessage(number)
	if err == nil {
		err = w.mayLose(m)
	}
	if err != nil {
		return err
	}
	w.lose(m, false)
	return w.err
}

func (w *World) mayLose(m *Message) error {
	number, lastWord := m.Number, w.processes[m.From].crashedAfter
	switch {
	case w.lossy(m):
	case number > lastWord:
		return refuse(`Crash the sender first, or use "links fair-loss".`,
			"%v links lose nothing that %s sends unless it fails", w.config.Model.Links, w.name(m.From))
	case w.config.Model.Links == FIFOLinks:
		for later := range w.network.from(number + 1) {
			if later.From == m.From && later.To == m.To && later.Number <= lastWord {
				return refuse("Lose that one first.",
					"a crash cuts off the end of a FIFO link, and %s comes later", w.config.Names.Show(later.Value))
			}
		}
	}
	return nil
}

// lossy reports whether a message may be lost although nobody has crashed.
func (w *World) lossy(m *Message) bool {
	return w.config.Model.Links == FairLossLinks || w.omitting.Has(m.From) || w.omitting.Has(m.To)
}

func (w *World) lose(m *Message, auto bool) {
	if w.move(trace.Event{Kind: trace.Lose, Auto: auto, At: m.To, Peer: m.From, Message: m.Number, Value: m.watch.asSent(m.Value)}) {
		w.network.remove(m)
	}
}

// Duplicate puts a second copy of a message in flight, on fair-loss links. The
// copy has the next number, and so has the event in the trace.
func (w *World) Duplicate(number int) error {
	m, err := w.needMessage(number)
	if err != nil {
		return err
	}
	if w.config.Model.LockStep {
		return refuse("Delete this line.", "in lock step no message is duplicated")
	}
	if links := w.config.Model.Links; links != FairLossLinks {
		return refuse(`Use "links fair-loss".`, "%v links never duplicate", links)
	}
	if w.move(trace.Event{Kind: trace.Duplicate, At: m.To, Peer: m.From, Message: w.network.next(), Name: strconv.Itoa(number), Value: m.watch.asSent(m.Value)}) {
		w.network.add(m.From, m.To, m.Value, w.now, m.watch)
	}
	return w.err
}

// Partition splits the network; those not named form one more side. Messages
// between two sides wait for [World.Heal], except that fair-loss links lose them.
func (w *World) Partition(sides ...[]upon.ID) error { return w.partition(sides, "") }

// PartitionOneWay cuts only the messages from each side to those after it. The processes not named come last.
func (w *World) PartitionOneWay(sides ...[]upon.ID) error { return w.partition(sides, trace.OneWay) }

func (w *World) partition(sides [][]upon.ID, how string) error {
	if w.err == nil && w.config.Model.LockStep {
		return refuse(`Use "links fair-loss", and lose each message in its round.`, "a network in lock step does not split")
	} else if w.err == nil && w.config.Model.MaxDelay > 0 {
		return refuse(`Use "timing asynchronous".`, "a synchronous network does not split")
	}
	of := make([]int, w.config.N)
	for i, side := range sides {
		if err := w.need(side...); err != nil {
			return err
		}
		for _, id := range side {
			if of[id] != 0 {
				return refuse("Name each process once.", "%s is named twice", w.name(id))
			}
			of[id] = i - len(sides)
		}
	}
	if w.move(trace.Event{Kind: trace.Partition, Name: how, Value: sides}) {
		w.network.sides, w.network.oneWay = of, how == trace.OneWay
	}
	return w.follow(0)
}

// Heal ends the partition.
func (w *World) Heal() error {
	if w.err == nil && w.network.sides == nil {
		return refuse("Partition it first.", "the network is whole")
	}
	if w.move(trace.Event{Kind: trace.Heal}) {
		w.network.sides = nil
	}
	return w.err
}
