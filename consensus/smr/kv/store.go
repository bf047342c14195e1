package kv

import (
	"github.com/upon/upon"
	"github.com/upon/upon/consensus/smr"
)

// Store is the replicated store as a module. Its methods but Get are those of a [smr.Replica].
type Store interface {
	smr.Membership
	Submit(t Txn, ticket smr.Ticket, done func(Result, error))
	// Get requests the value of a key.
	Get(key string, done func(v string))
	OnDiverge(func(smr.Divergence))
}

type store struct {
	*smr.Replica[Txn, Result]
	machine *Machine
}

// New builds a replica of the store on a log.
func New(p *upon.Process, log smr.Log, c smr.ReplicaConfig) Store {
	m := &Machine{}
	return store{smr.NewReplica(p, log, m, c), m}
}

func (s store) Get(key string, done func(string)) { s.Read(func() { done(s.machine.Get(key)) }) }
