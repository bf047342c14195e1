package right

import (
	"slices"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/election"
	"github.com/upon/upon/election/electiontest"
	"github.com/upon/upon/mutex"
	"github.com/upon/upon/mutex/mutextest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
	"github.com/upon/upon/snapshot/snapshottest"
)

func coordination() []Solution {
	return []Solution{
		solve("election: of the lowest, once only", electiontest.Election, sim.FailureFree, func(p *upon.Process, net upon.Network) election.Election {
			e := &lowest{p: p, net: net}
			e.elect = upon.NewIndication[upon.ID](p.Mount("le", e), "Leader")
			upon.Deliver(net, e.onName)
			return e
		}),
		solve("mutex: a token that counts its hops", mutextest.Exclusive, sim.FailureFree, func(p *upon.Process, net upon.Network) mutex.Mutex {
			return newWanderer(p, net, 0)
		}),
		solve("mutex: a token that pauses", mutextest.Exclusive, sim.FailureFree, func(p *upon.Process, net upon.Network) mutex.Mutex {
			return newWanderer(p, net, time.Millisecond)
		}),
		solve("snapshot: by logs, without FIFO", snapshottest.Consistent, sim.FailureFree, func(p *upon.Process, net upon.Network) *snapshottest.Probe {
			return snapshottest.New(p, newLogbook(p, net))
		}),
	}
}

// lowest is the usual pseudocode of Chang and Roberts, upside down.
type lowest struct {
	p     *upon.Process
	net   upon.Network
	elect *upon.Indication[upon.ID]
	awake bool
}

type name struct {
	ID      upon.ID
	Elected bool
}

func (e *lowest) OnElect(h func(upon.ID)) { e.elect.Handle(h) }

func (e *lowest) Start() { e.pass(name{ID: e.p.Self()}) }

func (e *lowest) pass(m name) {
	e.awake = true
	e.net.Send(upon.ID(e.p.Self().Rank()%e.p.N()), m)
}

func (e *lowest) onName(_ upon.ID, m name) {
	if m.Elected {
		e.elect.Trigger(m.ID)
	}
	switch self := e.p.Self(); {
	case m.ID < self:
		e.pass(m)
	case m.ID == self && !m.Elected:
		e.pass(name{self, true})
	case !e.awake:
		e.Start()
	}
}

// wanderer's token goes round even in a system of one. It either counts its hops, so that the
// run is never in the same state twice, or rests at each process.
type wanderer struct {
	mutex.Client
	pass func()
	hops int
}

func newWanderer(p *upon.Process, net upon.Network, pause time.Duration) *wanderer {
	w, next := &wanderer{}, upon.ID(p.Self().Rank()%p.N())
	m := p.Mount("mutex", w)
	w.Client, w.pass = mutex.NewClient(m), func() { net.Send(next, w.hops+1) }
	if pause > 0 {
		w.pass = func() { m.After(pause, func() { net.Send(next, 0) }) }
	}
	upon.Deliver(net, func(_ upon.ID, hops int) {
		if w.hops = hops; w.Phase() == mutex.Wanted {
			w.Enter()
		} else {
			w.pass()
		}
	})
	if p.Self() == 0 {
		w.pass()
	}
	return w
}

func (w *wanderer) Acquire() { w.Want() }

func (w *wanderer) Release() {
	w.Leave()
	w.pass()
}

// logbook is after Lai and Yang. Each message carries the snapshots that its sender has recorded
// for, each process reports all that it has sent and delivered, and the initiator takes the difference.
type logbook struct {
	*upon.Deliveries
	p        *upon.Process
	net      upon.Network
	state    func() int
	begin    *upon.Indication[upon.MessageID]
	snapshot *upon.Indication[snapshot.Global[int]]

	last  upon.MessageID
	red   upon.Set[upon.MessageID]
	own   page
	pages upon.Map[upon.MessageID, []page]
}

type coloured struct {
	Red  []upon.MessageID
	Line *line
}

type line struct {
	ID   upon.MessageID
	To   upon.ID
	Body any
}

type page struct {
	Snapshot  upon.MessageID
	State     int
	Sent      []line
	Delivered []upon.MessageID
}

func newLogbook(p *upon.Process, net upon.Network) *logbook {
	l := &logbook{p: p, net: net, last: upon.MessageID{Origin: p.Self()}}
	m := p.Mount("snapshot", l)
	l.Deliveries, l.begin, l.snapshot = upon.NewDeliveries(m), upon.NewIndication[upon.MessageID](m, "Begin"), upon.NewIndication[snapshot.Global[int]](m, "Snapshot")
	l.begin.Handle(func(id upon.MessageID) {
		l.record(id)
		for _, q := range p.All() {
			net.Send(q, coloured{Red: []upon.MessageID{id}})
		}
	})
	upon.Deliver(net, l.onColoured)
	upon.Deliver(net, l.onPage)
	return l
}

func (l *logbook) OnDeliver(h upon.Handler)                { l.Handle(h) }
func (l *logbook) OnRecord(state func() int)               { l.state = state }
func (l *logbook) OnSnapshot(h func(snapshot.Global[int])) { l.snapshot.Handle(h) }
func (l *logbook) Take()                                   { l.begin.Trigger(l.last.Next()) }

func (l *logbook) Send(to upon.ID, m any) {
	sent := line{upon.MessageID{Origin: l.p.Self(), Seq: len(l.own.Sent)}, to, m}
	l.own.Sent = append(l.own.Sent, sent)
	l.net.Send(to, coloured{l.red.Items(), &sent})
}

func (l *logbook) record(id upon.MessageID) {
	if l.red.Add(id) {
		l.net.Send(id.Origin, page{id, l.state(), slices.Clone(l.own.Sent), slices.Clone(l.own.Delivered)})
	}
}

func (l *logbook) onColoured(from upon.ID, m coloured) {
	for _, id := range m.Red {
		l.record(id)
	}
	if m.Line != nil {
		l.own.Delivered = append(l.own.Delivered, m.Line.ID)
		l.Trigger(from, m.Line.Body)
	}
}

func (l *logbook) onPage(from upon.ID, p page) {
	pages, ok := l.pages.Get(p.Snapshot)
	if !ok {
		pages = make([]page, l.p.N())
	}
	if pages[from] = p; slices.ContainsFunc(pages, func(p page) bool { return p.Snapshot.Seq == 0 }) {
		l.pages.Put(p.Snapshot, pages)
		return
	}
	l.pages.Delete(p.Snapshot)
	var g snapshot.Global[int]
	for _, p := range pages {
		g.States = append(g.States, p.State)
		for _, m := range p.Sent {
			if !slices.Contains(pages[m.To].Delivered, m.ID) {
				g.Channels = append(g.Channels, snapshot.Channel{From: m.ID.Origin, To: m.To, Messages: []any{m.Body}})
			}
		}
	}
	l.snapshot.Trigger(g)
}
