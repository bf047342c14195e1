package smr_test

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/sim"
)

// account is a state machine. A command is a deposit, and its result the new balance.
type account struct{ balance int }

func (a *account) Apply(amount, _ int) int {
	a.balance += amount
	return a.balance
}

func (a *account) Snapshot() []byte { return binary.AppendVarint(nil, int64(a.balance)) }
func (a *account) Checksum() uint64 { return uint64(a.balance) }

func (a *account) Restore(snapshot []byte) error {
	balance, size := binary.Varint(snapshot)
	if a.balance = int(balance); size <= 0 {
		return errors.New("it is no balance")
	}
	return nil
}

type bank = *smr.Replica[int, int]

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A client's replica crashes before it can answer. The client tries at another, and its deposit counts once.
func ExampleReplica() {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: 3}, func(p *upon.Process, net upon.Network) bank {
		return smr.NewReplica(p, raft.New(p, net, smr.Config{}), new(account), smr.ReplicaConfig{})
	})
	must(err)
	deposit := func(at upon.ID, amount, number int) {
		must(system.Do(at, func(b bank) {
			b.Submit(amount, smr.Ticket{Client: "ann", Number: number}, func(balance int, err error) { fmt.Println(at, "says", balance, err) })
		}))
	}
	must(system.Settle())
	deposit(2, 100, 1)
	must(system.Crash(2))
	must(system.Settle())
	deposit(1, 100, 1)
	must(system.Settle())
	deposit(1, 20, 2)
	must(system.Settle())
	// Output:
	// P2 says 100 <nil>
	// P2 says 120 <nil>
}
