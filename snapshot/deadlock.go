package snapshot

import (
	"fmt"
	"slices"
	"time"

	"github.com/upon/upon"
)

// Waiter lets processes wait for each other, and finds those that will wait for ever. A process is
// blocked until each that it awaits has answered, and while it is blocked it answers nobody. It is
// deadlocked if a chain of unanswered waits leads from it into a cycle.
//
//   - DD1, accuracy: only processes that are deadlocked are announced.
//   - DD2, detection: if any is deadlocked, some process eventually announces one.
//   - DD3, relay: each wait and each answer is told, once, to the process that it is for.
type Waiter interface {
	// Await requests an answer from q, for which this process is not waiting yet.
	Await(q upon.ID)
	// OnAwaited subscribes to ⟨Awaited | q⟩: q waits for this process.
	OnAwaited(func(q upon.ID))
	// Answer ends the wait of q.
	Answer(q upon.ID)
	// OnAnswered subscribes to ⟨Answered | q⟩: this process waits for q no more.
	OnAnswered(func(q upon.ID))
	// OnDeadlock subscribes to ⟨Deadlock | processes⟩.
	OnDeadlock(func(upon.Group))
}

// Deadlock detects deadlock by snapshots.
//
// To ask each process whom it waits for gives edges from different times, and these may close a
// cycle that never was. Even in a snapshot a process may wait for an answer that has been sent. So a
// monitor takes snapshots, leaves out the waits whose answers are in transit, and then strikes out
// each process that waits only for those already struck out. The rest are deadlocked.
//
//	Implements  deadlock detection (DD1 to DD3)
//	Uses        snapshots, with a channel each way between two that wait for each other
//	Model       that of the snapshots
//	Cost        2 messages for a wait, and a snapshot in each period
//
// Why it works:
//
//   - DD1: in the recorded state (SN1, SN2) each that is left waits for another that is left, which
//     has not answered. None of them can be the first to, so they are all still blocked.
//   - DD2: a deadlock lasts, so a snapshot that is asked for after it has formed shows it.
//   - DD3: the links below are perfect.
type Deadlock struct {
	snapshots         Snapshotter[upon.Group]
	awaited, answered *upon.Indication[upon.ID]
	deadlock          *upon.Indication[upon.Group]

	waitsFor, owes upon.Group
	announced      upon.Group // at the monitor
}

type (
	await  struct{}
	answer struct{}
)

// NewDeadlock builds deadlock detection. The monitor announces all the deadlocked processes, whenever
// there are more. The snapshots are its own.
func NewDeadlock(p *upon.Process, snapshots Snapshotter[upon.Group], monitor upon.ID, period time.Duration) *Deadlock {
	dd := &Deadlock{snapshots: snapshots}
	m := p.Mount("dd", dd)
	dd.awaited, dd.answered = upon.NewIndication[upon.ID](m, "Awaited"), upon.NewIndication[upon.ID](m, "Answered")
	dd.deadlock = upon.NewIndication[upon.Group](m, "Deadlock")
	upon.Deliver(snapshots, dd.onAwait)
	upon.Deliver(snapshots, dd.onAnswer)
	snapshots.OnRecord(func() upon.Group { return dd.waitsFor })
	Poll(p, m, snapshots, monitor, period, dd.onSnapshot)
	return dd
}

// OnAwaited subscribes to ⟨dd, Awaited | q⟩.
func (dd *Deadlock) OnAwaited(h func(upon.ID)) { dd.awaited.Handle(h) }

// OnAnswered subscribes to ⟨dd, Answered | q⟩.
func (dd *Deadlock) OnAnswered(h func(upon.ID)) { dd.answered.Handle(h) }

// OnDeadlock subscribes to ⟨dd, Deadlock | processes⟩.
func (dd *Deadlock) OnDeadlock(h func(upon.Group)) { dd.deadlock.Handle(h) }

// Await is upon event ⟨dd, Await | q⟩.
func (dd *Deadlock) Await(q upon.ID) {
	dd.snapshots.Send(q, await{})
	if !dd.waitsFor.Add(q) {
		misuse(fmt.Sprintf("began to wait for %v a second time", q), "Wait for the answer before the next Await of that process.")
	}
}

// upon event ⟨snapshot, Deliver | q, [AWAIT]⟩
func (dd *Deadlock) onAwait(q upon.ID, _ await) {
	dd.owes.Add(q)
	dd.awaited.Trigger(q)
}

// Answer is upon event ⟨dd, Answer | q⟩.
func (dd *Deadlock) Answer(q upon.ID) {
	if dd.waitsFor.Len() > 0 || !dd.owes.Remove(q) { // DD1: a deadlock would not be stable
		misuse(fmt.Sprintf("answered %v, while it was blocked or was not awaited", q), "Answer once for each Awaited, and only when all its own waits are over.")
	}
	dd.snapshots.Send(q, answer{})
}

// upon event ⟨snapshot, Deliver | q, [ANSWER]⟩
func (dd *Deadlock) onAnswer(q upon.ID, _ answer) {
	dd.waitsFor.Remove(q)
	dd.answered.Trigger(q)
}

// upon event ⟨snapshot, Snapshot | g⟩
func (dd *Deadlock) onSnapshot(g Global[upon.Group]) (again bool) {
	waits := slices.Clone(g.States)
	for _, c := range g.Channels {
		if slices.Contains(c.Messages, any(answer{})) { // DD1: that wait is as good as over
			waits[c.To].Remove(c.From)
		}
	}
	if stuck := Deadlocked(waits); stuck != dd.announced {
		dd.announced = stuck
		dd.deadlock.Trigger(stuck)
	}
	return dd.announced.Len() < len(waits)
}

// Deadlocked gives the processes that can never go on, given those that each waits for.
func Deadlocked(waits []upon.Group) (stuck upon.Group) {
	for p := range waits {
		stuck.Add(upon.ID(p))
	}
	for freed := true; freed; {
		freed = false
		for p := range stuck.All() {
			if waits[p].Intersection(stuck).Len() == 0 {
				freed = stuck.Remove(p)
			}
		}
	}
	return stuck
}
