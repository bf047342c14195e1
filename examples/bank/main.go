// Command bank audits a bank while money flies between its branches, on a network that loses,
// repeats and reorders messages. The branches' own balances seldom add up. The audits always do.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/link"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/snapshot"
)

const opening = 100 // at each branch

var model = sim.FailureFree.WithLinks(sim.FairLossLinks)

func build(p *upon.Process, net upon.Network) *Branch {
	fifo := link.NewFIFO(p, link.NewAcked(p, net, 30*time.Millisecond))
	return NewBranch(p, snapshot.NewChandyLamport[int](p, fifo, snapshot.Complete), opening)
}

func main() {
	const n, payments, between = 4, 60, 20
	branches := make([]*Branch, n)
	bank, err := sim.New(sim.Config{Model: model, N: n}, func(p *upon.Process, net upon.Network) *Branch {
		b := build(p, net)
		b.OnAudit(func(total int) { fmt.Printf("the audit of %v finds %d\n", p.Self(), total) })
		branches[p.Self()] = b
		return b
	})
	if err != nil {
		log.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 5))
	err = bank.Storm(r, sim.Workload{Requests: payments, Make: func(i int) {
		// The system keeps any error.
		_ = bank.Do(upon.ID(r.IntN(n)), func(b *Branch) { b.Pay(upon.ID(r.IntN(n)), 1+r.IntN(30)) })
		if (i+1)%between == 0 {
			held := 0
			for _, b := range branches {
				held += b.balance
			}
			fmt.Printf("after %d payments the branches hold %d\n", i+1, held)
			_ = bank.Do(upon.ID(i/between), (*Branch).Audit)
		}
	}})
	if err != nil || bank.Settle() != nil {
		log.Fatal(bank.Err())
	}
}
