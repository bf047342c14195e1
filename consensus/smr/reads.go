package smr

import (
	"slices"

	"github.com/upon/upon"
)

// A Sync writes nothing to the log: it is the read index of Ongaro's thesis.
//
// A process cannot answer from what it has, which may be old. Nor can a leader, which may have been replaced without
// knowing. So the leader notes how far it has committed, and then asks the members whether they are still loyal to it.
// If a majority is, nobody else had been elected when the request was made, and that index covers all that was
// delivered by then (LOG7). The process waits until it has got so far itself. Requests that wait share one poll.
//
// It costs 2(n-1) messages, and from any process but the leader two more and a Tell.
type (
	ask struct {
		Life   life
		Number int
	}
	probe struct {
		Reign Reign
		Round int
		Terms terms
	}
	loyal  probe
	answer struct {
		Ask   ask
		Index int
	}
)

// reader is the Syncs of this process.
type reader struct {
	waiting, asked []func()
	number         int // of the last ask
	due            []reads
}

type reads struct {
	index int
	done  []func()
}

// poll is a leader's side.
type poll struct {
	waiting, serving []asker
	round, index     int
	loyal            upon.Group
}

type asker struct {
	at  upon.ID
	ask ask
}

// Sync is upon event ⟨Sync⟩.
func (l *log) Sync(done func()) {
	l.reader.waiting = append(l.reader.waiting, done) // LOG7: the answer to an ask that is under way may be older than this request
}

func (l *log) canAsk() bool {
	return l.reader.waiting != nil && l.reader.asked == nil && !l.identity.blank()
}

// upon Syncs wait, and no ask is under way
func (l *log) ask() {
	r := &l.reader
	r.asked, r.waiting, r.number = r.waiting, nil, r.number+1
	l.sendAsk()
}

func (l *log) lastAsk() ask { return ask{l.identity.Life, l.reader.number} }
func (l *log) sendAsk()     { toLeader(l, l.lastAsk(), l.onAsk) }

// upon event ⟨Deliver | q, [ASK, life, number]⟩
func (l *log) onAsk(q upon.ID, m ask) {
	a := asker{q, m}
	switch s := l.protocol.Status(); {
	case !l.leads():
	case s.Current && l.holdsLease(s.Members):
		l.reply(a, s.Committed)
	case !slices.Contains(l.poll.waiting, a) && !slices.Contains(l.poll.serving, a):
		l.poll.waiting = append(l.poll.waiting, a)
	}
}

func (l *log) canPoll() bool {
	// LOG7: until it has committed an entry of its own, a leader does not know what those before it have.
	return l.poll.waiting != nil && l.poll.serving == nil && l.protocol.Status().Current
}

// upon asks wait at the leader, and no poll is under way
func (l *log) beginPoll() {
	l.poll = poll{serving: l.poll.waiting, round: l.poll.round + 1, index: l.protocol.Status().Committed}
	l.probe()
}

func (l *log) probe() {
	m := probe{l.reign, l.poll.round, l.offer()}
	SendToOthers(l.p, l.net, l.protocol.Status().Members, m)
	l.onLoyal(l.leader, loyal(m))
}

// upon event ⟨Deliver | q, [PROBE, reign, round]⟩
func (l *log) onProbe(q upon.ID, m probe) {
	if m.Reign == l.reign && !l.identity.blank() { // LOG7: it has voted for no later leader, and remembers its votes
		l.pledge(m.Terms)
		l.net.Send(q, loyal(m))
	}
}

// upon event ⟨Deliver | q, [LOYAL, reign, round]⟩
func (l *log) onLoyal(q upon.ID, m loyal) {
	if !l.leads() || m.Reign != l.reign {
		return
	}
	l.extendLease(q, m.Terms)
	if m.Round != l.poll.round || l.poll.serving == nil { // LOG7: it may have said so before the request
		return
	}
	if l.poll.loyal.Add(q); Quorum(l.p, l.poll.loyal, l.protocol.Status().Members) {
		for _, a := range l.poll.serving {
			l.reply(a, l.poll.index)
		}
		l.poll.serving, l.poll.loyal = nil, upon.Group{}
	}
}

func (l *log) reply(to asker, index int) {
	if m := (answer{to.ask, index}); to.at == l.leader {
		l.onAnswer(l.leader, m)
	} else {
		l.net.Send(to.at, m)
		l.tell(to.at)
	}
}

// upon event ⟨Deliver | q, [ANSWER, ask, index]⟩
func (l *log) onAnswer(_ upon.ID, m answer) {
	if r := &l.reader; r.asked != nil && m.Ask == l.lastAsk() { // LOG7: nor is an earlier ask's answer good for this one
		r.due, r.asked = append(r.due, reads{m.Index, r.asked}), nil
		l.answerReads()
	}
}

func (l *log) answerReads() {
	for r := &l.reader; len(r.due) > 0 && r.due[0].index <= l.ledger.Mark.Index; r.due = drop(r.due, 1) {
		for _, done := range r.due[0].done {
			l.later.Trigger(done)
		}
	}
}
