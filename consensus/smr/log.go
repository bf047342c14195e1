package smr

import (
	"fmt"

	"github.com/upon/upon"
)

// log makes a total order broadcast of a [Protocol].
//
// A protocol takes entries only at its leader, drops them when that changes, and keeps them for ever. Each of the
// gaps between that and a [Log] has a file: forward.go for messages, reads.go and lease.go for Sync, members.go,
// checkpoint.go, and rejoin.go for a process that has lost its disk. This one applies what is committed.
//
//	Implements  a replicated log (LOG1 to LOG9)
//	Uses        a protocol, fair-loss links, stable storage
//	Model       that of the protocol
//	Cost        an entry for each batch; from any process but the leader, a message to it and a Tell
//
// Why it works:
//
//   - LOG4, LOG5: what a process delivers depends on the committed entries alone, by way of the ledger.
//   - LOG2, LOG3, LOG6: a batch is delivered only if it is the next of its sender.
//   - LOG1: the sender repeats it until it is delivered, and in the end one leader commits all that it takes.
type log struct {
	p        *upon.Process
	net      upon.Network
	protocol Protocol
	config   Config
	module   *upon.Module

	deliver  *upon.Deliveries
	confirm  *upon.Indication[int]
	epochs   *upon.Indication[Epoch]
	reseat   *upon.Indication[upon.Group]
	restore  *upon.Indication[[]any]
	later    *upon.Indication[func()]
	started  bool
	reign    Reign
	leader   upon.ID
	ledger   ledger
	identity identity
	outbox   outbox
	desk     desk
	reader   reader
	poll     poll
	lease    lease
	roster   roster
	archive  archive
}

// ledger is what the committed entries add up to, and so the same at every process that has got as far.
type ledger struct {
	Mark    Mark
	Epoch   Epoch
	Wanted  upon.Group // to be the members
	Senders []sender   // by process
}

// NewLog builds a log on a protocol, or brings it back after a crash. net must be at least fair-loss.
func NewLog(p *upon.Process, net upon.Network, protocol Protocol, c Config) Log {
	c = c.filled(p)
	l := &log{p: p, net: net, protocol: protocol, config: c, leader: Nobody}
	l.ledger = ledger{Mark: Mark{Members: c.Founders}, Wanted: c.Founders, Senders: make([]sender, p.N())}
	m := p.Mount("log", l)
	l.module, l.deliver = m, upon.NewDeliveries(m)
	l.confirm, l.epochs = upon.NewIndication[int](m, "Confirm"), upon.NewIndication[Epoch](m, "Epoch")
	l.reseat, l.restore = upon.NewIndication[upon.Group](m, "Members"), upon.NewIndication[[]any](m, "Restore")
	l.later = upon.NewIndication[func()](m, "Answer")
	l.later.Handle(func(tell func()) { tell() })
	upon.Register[Opening](p)
	upon.Register[Change](p)
	upon.Register[wish](p)
	protocol.OnCommit(l.onCommit)
	protocol.OnBeat(l.onBeat)
	protocol.OnBehind(l.onBehind)
	upon.Deliver(net, l.onBatch)
	upon.Deliver(net, l.onAsk)
	upon.Deliver(net, l.onProbe)
	upon.Deliver(net, l.onLoyal)
	upon.Deliver(net, l.onAnswer)
	upon.Deliver(net, l.onPresent)
	upon.Deliver(net, l.onFetch)
	upon.Deliver(net, l.onPart)
	upon.Deliver(net, l.onRoll)
	m.When(func() bool { return !l.started }, l.start) // once the whole stack is built
	m.When(l.reignHasChanged, l.onReign)
	m.When(l.canSeal, l.seal)
	m.When(l.canChange, l.change)
	m.When(l.canAppend, l.appendNext)
	m.When(l.canAsk, l.ask)
	m.When(l.canPoll, l.beginPoll)
	return l
}

func (l *log) OnDeliver(h upon.Handler)     { l.deliver.Handle(h) }
func (l *log) OnConfirm(h func(int))        { l.confirm.Handle(h) }
func (l *log) OnEpoch(h func(Epoch))        { l.epochs.Handle(h) }
func (l *log) OnMembers(h func(upon.Group)) { l.reseat.Handle(h) }
func (l *log) OnRestore(h func([]any))      { l.restore.Handle(h) }

// upon event ⟨Init⟩ and ⟨Recovery⟩
func (l *log) start() {
	l.started = true
	l.keepCharter()
	l.loadIdentity()
	l.loadPledge()
	l.loadCheckpoint()
	l.restrain()
	l.protocol.Start(l.ledger.Mark)
	l.callRoll()
}

// charter is what a process may not change when it recovers: it would then begin a second log beside the first (LOG5).
type charter struct {
	Protocol string
	Founders upon.Group
}

func (l *log) keepCharter() {
	stable, now := upon.NewStable[charter](l.module, "charter"), charter{l.protocol.Name(), l.config.Founders}
	if was, found := stable.Load(); !found {
		stable.Store(now)
	} else if was != now {
		panic(misuse(fmt.Sprintf("has the storage of a log on %s founded by %v, and was started on %s with the founders %v", was.Protocol, was.Founders, now.Protocol, now.Founders),
			"Keep the protocol and the founders. To change the members, admit and dismiss them."))
	}
}

func (l *log) restrain() {
	now := Free
	if l.identity.blank() {
		now = Mute
	} else if l.lease.pledged {
		now = Pledged
	}
	l.protocol.Restrain(now)
}

func (l *log) leads() bool { return l.leader == l.p.Self() }

func (l *log) reignHasChanged() bool {
	s := l.protocol.Status()
	return s.Reign != l.reign || s.Leader != l.leader
}

// upon the reign or its leader has changed
func (l *log) onReign() {
	s := l.protocol.Status()
	l.reign, l.leader = s.Reign, s.Leader
	l.desk, l.roster = desk{}, roster{}
	l.poll, l.lease.until = poll{}, nil // LOG7: those who vouched did so for another reign
	l.resend()
}

// upon event ⟨protocol, Beat⟩
func (l *log) onBeat(struct{}) {
	l.ageRoster()
	l.resend()
	if l.leads() && (l.poll.serving != nil || l.config.Lease > 0) {
		l.probe()
	}
}

// resend repeats all that waits for the leader.
func (l *log) resend() {
	for _, b := range l.outbox.sealed {
		l.forward(b)
	}
	if l.reader.asked != nil {
		l.sendAsk()
	}
	l.answerPresent()
}

// toLeader sends a message to the leader, if one is known. A leader handles its own at once.
func toLeader[M any](l *log, m M, handle func(upon.ID, M)) {
	if l.leads() {
		handle(l.leader, m)
	} else if l.leader != Nobody {
		l.net.Send(l.leader, m)
	}
}

// upon event ⟨protocol, Commit | index, record⟩
func (l *log) onCommit(c Commit) {
	before := l.ledger.Mark.Members
	l.ledger.Mark = l.ledger.Mark.After(c.Record)
	switch e := c.Entry.(type) {
	case batch:
		l.deliverBatch(e)
	case Opening:
		l.ledger.Epoch = Epoch{c.Index, e.Leader}
		l.epochs.Trigger(l.ledger.Epoch)
	case Change:
		if e.Nonce != 0 {
			l.ledger.Senders[e.Rejoins].Nonce, l.ledger.Senders[e.Rejoins].Rejoined = e.Nonce, c.Index
		}
		l.noteMembers(before)
	}
	l.answerReads()
}

// tell has a leader bring up to date a process that is waiting.
func (l *log) tell(q upon.ID) {
	if l.leads() && q != l.leader {
		l.protocol.Tell(q)
	}
}
