package order

import (
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/consensus"
	"github.com/upon/upon/fd"
)

// Failover is total order by a sequencer that is replaced when it crashes.
//
// The next in rank can take over, but from which number? The dead sequencer's orders have
// reached some processes and not others, some may have been delivered, and some are still
// on their way. So the survivors stop listening to it, pool the orders that they hold, and
// agree by consensus on its final log. They deliver that, and the successor starts from 0.
//
//	Implements  uniform total order broadcast (RB1 to RB4, URB4, TO, UTO)
//	Uses        best-effort broadcast, the perfect failure detector, a series of uniform consensus
//	Model       fail-stop: any number of crashes
//	Cost        2n + n² messages and 3 delays; for each sequencer that crashes, n² and a consensus
//	Memory      the messages and orders not yet delivered
//
// Why it works:
//
//   - UTO, hence TO: an order is delivered in turn, and only once every live process has stored
//     it. Each of those then delivers it too, or reports it. A final log has the report of every
//     survivor (PFD2), and all decide the same one (UC4). So each delivers a prefix of one sequence.
//   - URB4, hence RB4: under a correct sequencer all get the order and the acknowledgements, or
//     detect those that are missing (PFD1). Under one that crashes, all get the final log (C1).
//   - RB1: some sequencer is correct. It gets a correct sender's message, and numbers it.
//   - RB2: delivered lets only the first copy through. RB3: an order keeps the id.
//
// The usual recipe has the successor collect the orders and go on from the highest number. That
// fails in three ways. A number that reached nobody is waited for ever: here the final log
// closes the gap. An old order that comes late is obeyed: here it is ignored after the report.
// And an order may name a message that no survivor has: here it carries the message.
type Failover struct {
	p       *upon.Process
	beb     broadcast.Broadcaster
	logs    *consensus.Series[Batch]
	deliver *upon.Deliveries

	last      upon.MessageID // of this process's own broadcasts
	delivered upon.Seen
	pending   upon.Map[upon.MessageID, any]
	alive     upon.Group
	sequencer upon.ID
	given     int     // numbers, by this process
	reigns    []reign // by sequencer
}

// reign is what a process knows of one sequencer's work.
type reign struct {
	orders upon.HoldBack[ordered]
	stored upon.Tally[int]

	reported, proposed bool
	reporters          upon.Group
	log                upon.Map[int, Message] // all that they have reported, by number
}

type (
	ordered struct {
		Number int
		ID     upon.MessageID
		Body   any
	}
	stored struct {
		Sequencer upon.ID
		Number    int
	}
	report struct {
		Sequencer upon.ID
		Orders    []ordered
	}
)

// NewFailover builds total order, with the first in rank as the first sequencer. beb must be
// at least best-effort, and logs a series of uniform consensus that is this module's own.
func NewFailover(p *upon.Process, beb broadcast.Broadcaster, detector fd.Perfect, logs *consensus.Series[Batch]) *Failover {
	to := &Failover{
		p: p, beb: beb, logs: logs,
		last: upon.MessageID{Origin: p.Self()}, alive: upon.GroupOf(p.All()...), reigns: make([]reign, p.N()),
	}
	m := p.Mount("to", to)
	to.deliver = upon.NewDeliveries(m)
	upon.Deliver(beb, to.onUnordered)
	upon.Deliver(beb, to.onOrdered)
	upon.Deliver(beb, to.onStored)
	upon.Deliver(beb, to.onReport)
	detector.OnCrash(func(q upon.ID) { to.alive.Remove(q) })
	logs.OnDecide(to.onFinalLog)
	m.When(to.nextIsStored, to.deliverNext)
	m.When(to.sequencerCrashed, to.report)
	m.When(to.allHaveReported, to.proposeLog)
	return to
}

// OnDeliver subscribes to ⟨to, Deliver | s, m⟩.
func (to *Failover) OnDeliver(h upon.Handler) { to.deliver.Handle(h) }

// Broadcast is upon event ⟨to, Broadcast | m⟩.
func (to *Failover) Broadcast(m any) { to.beb.Broadcast(unordered[Failover]{to.last.Next(), m}) }

func (to *Failover) current() *reign { return &to.reigns[to.sequencer] }

// upon event ⟨beb, Deliver | s, [DATA, id, m]⟩
func (to *Failover) onUnordered(_ upon.ID, d unordered[Failover]) {
	if !to.delivered.Has(d.ID) {
		to.pending.Put(d.ID, d.Body) // RB1: any process may have to number it one day
		to.number(d.ID, d.Body)
	}
}

func (to *Failover) number(id upon.MessageID, m any) {
	if to.sequencer == to.p.Self() {
		to.beb.Broadcast(ordered{to.given, id, m})
		to.given++
	}
}

// upon event ⟨beb, Deliver | q, [ORDER, number, id, m]⟩
func (to *Failover) onOrdered(q upon.ID, o ordered) {
	if r := &to.reigns[q]; !r.reported { // UTO: what is acknowledged must be in the report
		r.orders.Put(o.Number, o)
		to.beb.Broadcast(stored{q, o.Number})
	}
}

// upon event ⟨beb, Deliver | q, [STORED, sequencer, number]⟩
func (to *Failover) onStored(q upon.ID, s stored) {
	if r := &to.reigns[s.Sequencer]; !r.reported && s.Number >= r.orders.Next() {
		r.stored.Add(s.Number, q)
	}
}

// upon every live process has stored the next order
func (to *Failover) nextIsStored() bool {
	r := to.current()
	o, arrived := r.orders.Peek()
	return arrived && !r.reported && to.alive.SubsetOf(r.stored.Of(o.Number))
}

func (to *Failover) deliverNext() {
	o, _ := to.current().orders.Pop()
	to.current().stored.Forget(o.Number)
	to.deliverAll(Batch{{o.ID, o.Body}})
}

func (to *Failover) deliverAll(batch Batch) {
	batch.deliver(&to.delivered, to.deliver)
	for _, m := range batch {
		to.pending.Delete(m.ID)
	}
}

// upon the sequencer has crashed
func (to *Failover) sequencerCrashed() bool {
	return !to.alive.Has(to.sequencer) && !to.current().reported
}

func (to *Failover) report() {
	to.current().reported = true
	to.beb.Broadcast(report{to.sequencer, slices.Collect(to.current().orders.All())})
}

// upon event ⟨beb, Deliver | q, [REPORT, sequencer, orders]⟩
func (to *Failover) onReport(q upon.ID, m report) {
	if r := &to.reigns[m.Sequencer]; !r.proposed {
		r.reporters.Add(q)
		for _, o := range m.Orders {
			r.log.Put(o.Number, Message{o.ID, o.Body})
		}
	}
}

// upon every live process has reported
func (to *Failover) allHaveReported() bool {
	return !to.current().proposed && to.alive.SubsetOf(to.current().reporters)
}

func (to *Failover) proposeLog() {
	to.current().proposed = true
	var log Batch
	for _, m := range to.current().log.All() { // RB1: in the order of the numbers, past any gap
		log = append(log, m)
	}
	to.logs.Propose(to.sequencer.Rank(), log)
}

// upon event ⟨uc.rank(sequencer), Decide | log⟩
func (to *Failover) onFinalLog(d consensus.Decision[Batch]) {
	to.deliverAll(d.Value)
	*to.current() = reign{reported: true, proposed: true}
	to.sequencer++
	for id, m := range to.pending.All() { // RB1: these the old sequencer never got round to
		to.number(id, m)
	}
}
