package main

import (
	"github.com/upon/upon"
	"github.com/upon/upon/snapshot"
)

// Branch holds some of a bank's money. It sends money to other branches, and can audit the whole
// bank while they all go on doing so.
type Branch struct {
	snapshots snapshot.Snapshotter[int]
	audited   *upon.Indication[int]

	balance int
}

type transfer struct{ Amount int }

// NewBranch opens a branch. All its messages go through the snapshots, which can then see those in transit.
func NewBranch(p *upon.Process, snapshots snapshot.Snapshotter[int], balance int) *Branch {
	b := &Branch{snapshots: snapshots, balance: balance}
	b.audited = upon.NewIndication[int](p.Mount("branch", b), "Audited")
	upon.Deliver(snapshots, func(_ upon.ID, t transfer) { b.balance += t.Amount })
	snapshots.OnRecord(func() int { return b.balance })
	snapshots.OnSnapshot(b.onSnapshot)
	return b
}

// Pay sends an amount to another branch, or all that there is if that is less.
func (b *Branch) Pay(to upon.ID, amount int) {
	amount = min(amount, b.balance)
	b.balance -= amount
	b.snapshots.Send(to, transfer{amount})
}

// Audit requests the total.
func (b *Branch) Audit() { b.snapshots.Take() }

// OnAudit subscribes to the results.
func (b *Branch) OnAudit(h func(total int)) { b.audited.Handle(h) }

func (b *Branch) onSnapshot(g snapshot.Global[int]) {
	total := 0
	for _, balance := range g.States {
		total += balance
	}
	for _, channel := range g.Channels {
		for _, m := range channel.Messages {
			total += m.(transfer).Amount // it has left one branch, and is not yet at the other
		}
	}
	b.audited.Trigger(total)
}
