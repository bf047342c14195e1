package sim

import (
	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// Enabled gives the moves that the model allows next, as the events that they would be: receipts,
// timeouts and notices, and then faults. It leaves out those that take words or numbers of their own:
// requests, lies, partitions and the passing of time.
func (w *World) Enabled() (all []trace.Event) {
	if w.err != nil {
		return nil
	}
	model := w.config.Model
	offer := func(ok bool, e trace.Event) {
		if ok {
			all = append(all, e)
		}
	}
	onMessages := func(kind trace.Kind, may func(*Message) bool) {
		for m := range w.network.from(0) {
			offer(may(m), trace.Event{Kind: kind, At: m.To, Peer: m.From, Message: m.Number, Value: m.Value})
		}
	}
	notices := func(kind trace.Kind) {
		for at := range upon.ID(w.config.N) {
			for q := range upon.ID(w.config.N) {
				cause, _ := w.objection(notice{kind: kind, at: at, peer: q})
				offer(cause == "" && !w.down.Has(at) && (q != at || kind == trace.Trust), trace.Event{Kind: kind, At: at, Peer: q})
			}
		}
	}
	atEach := func(kind trace.Kind, how string, may func(upon.ID) bool) {
		for at := range upon.ID(w.config.N) {
			offer(may(at), trace.Event{Kind: kind, At: at, Name: how})
		}
	}
	onMessages(trace.Receive, func(m *Message) bool { return !model.LockStep && w.mayReceive(m) == nil })
	atEach(trace.Timeout, "", func(at upon.ID) bool { // under synchrony, only those that fall due first
		return w.processes[at].alarm != never && (model.MaxDelay == 0 || w.processes[at].alarm == w.NextTimeout())
	})
	for _, kind := range []trace.Kind{trace.Detect, trace.Trust, trace.Restore, trace.Suspect} {
		notices(kind)
	}
	offer(w.network.sides != nil, trace.Event{Kind: trace.Heal})
	atEach(trace.Recover, "", func(at upon.ID) bool { return model.Recovery && w.down.Has(at) })
	atEach(trace.Recover, trace.Blank, func(at upon.ID) bool { return model.Recovery && model.Amnesia && w.down.Has(at) })
	atEach(trace.Crash, "", func(at upon.ID) bool { return w.mayFail(at, model.Recovery) == nil })
	atEach(trace.Crash, trace.Silently, func(at upon.ID) bool {
		return model.Recovery && w.silenceable(at) && w.moves > w.config.N && w.mayFail(at, true) == nil
	})
	atEach(trace.Crash, trace.Lying, func(at upon.ID) bool { return model.Lies && w.mayFail(at, false) == nil })
	atEach(trace.Omit, "", func(at upon.ID) bool { return model.Omissions && w.Correct(at) && w.mayFail(at, false) == nil })
	onMessages(trace.Lose, func(m *Message) bool { return w.mayLose(m) == nil })
	onMessages(trace.Duplicate, func(*Message) bool { return model.Links == FairLossLinks && !model.LockStep })
	return all
}
