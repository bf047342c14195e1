package smrtest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/consensus/smr/smrtest"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
)

// Each of these spoils one request or indication. The planted faults try the other properties.
type (
	dropsMessages struct{ smr.Log }
	garbles       struct{ smr.Log }
	deaf          struct{ smr.Log }
	neverSyncs    struct{ smr.Log }
	keepsMembers  struct{ smr.Log }

	neverReads  struct{ kv.Store }
	alwaysShuts struct{ kv.Store }
)

func (dropsMessages) Broadcast(any)         {}
func (l garbles) Broadcast(any)             { l.Log.Broadcast("noise") }
func (deaf) OnDeliver(upon.Handler)         {}
func (neverSyncs) Sync(func())              {}
func (keepsMembers) Dismiss(upon.ID)        {}
func (neverReads) Get(string, func(string)) {}

func (alwaysShuts) Submit(_ kv.Txn, _ smr.Ticket, done func(kv.Result, error)) {
	done(kv.Result{}, smr.ErrSuperseded)
}

func catches[M any](t *testing.T, s spec.Spec[M], property string, build func(*upon.Process, smr.Log) M) {
	t.Run(property, func(t *testing.T) {
		t.Parallel()
		report, err := check.RandomReport(s, sim.FailRecovery, func(p *upon.Process, net upon.Network) M {
			return build(p, raft.New(p, net, smr.Config{}))
		}, check.Properties(property), check.Unshrunk(), check.Schedules(200))
		require.NoError(t, err)
		require.Equal(t, check.Violated, report.Verdict)
		assert.Nil(t, report.Breach)
	})
}

func TestEachPropertyCanFailAtLength(t *testing.T) {
	seeded.AtLength(t)
	catches(t, smrtest.Log, "LOG1", func(_ *upon.Process, l smr.Log) smr.Log { return dropsMessages{l} })
	catches(t, smrtest.Log, "LOG3", func(_ *upon.Process, l smr.Log) smr.Log { return garbles{l} })
	catches(t, smrtest.Log, "LOG4", func(p *upon.Process, l smr.Log) smr.Log {
		if upon.Deliver(l, func(upon.ID, string) {}); p.Self() == 1 {
			return deaf{l}
		}
		return l
	})
	catches(t, smrtest.Log, "LOG8", func(_ *upon.Process, l smr.Log) smr.Log { return neverSyncs{l} })
	catches(t, smrtest.Log, "LOG9", func(_ *upon.Process, l smr.Log) smr.Log { return keepsMembers{l} })
	catches(t, smrtest.Store, "SMR1", func(p *upon.Process, l smr.Log) kv.Store { return neverReads{kv.New(p, l, smr.ReplicaConfig{})} })
	catches(t, smrtest.Store, "SMR3", func(p *upon.Process, l smr.Log) kv.Store { return alwaysShuts{kv.New(p, l, smr.ReplicaConfig{})} })
}
