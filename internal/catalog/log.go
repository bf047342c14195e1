package catalog

import (
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/consensus/multipaxos"
	"github.com/upon/upon/consensus/raft"
	"github.com/upon/upon/consensus/smr"
	"github.com/upon/upon/consensus/smr/kv"
	"github.com/upon/upon/consensus/smr/smrtest"
	"github.com/upon/upon/sim"
)

func logs() []Entry {
	model := sim.FailRecovery
	model.Partitions = true
	// Batches and checkpoints are tiny, so that a few requests reach what a real system does only under load.
	settings := []Setting{
		timeSetting("timeout", 300*time.Millisecond, time.Millisecond), countSetting("batch", 2),
		{Name: "lease", least: int64(time.Millisecond), most: int64(time.Hour), isTime: true, names: []string{"none"}},
		{Name: "drift", usual: 10, least: 1, most: 99}, wordSetting("start", "vouched", "roll-call"),
	}
	protocol := func(name, summary, election string, build func(*upon.Process, upon.Network, smr.Config) smr.Log) Entry {
		return Entry{
			Name: name, Summary: summary, Uses: []Use{wire("fair-loss links")}, Settings: settings, Model: model, stores: true,
			Cost:  "2(n-1) messages and 2 delays for a batch; " + election + " for an election",
			drift: func(k kit) int { return int(min(k.values[2], 1) * k.values[3]) },
			algorithm: implement(smrtest.Log, func(k kit) smr.Log {
				return build(k.p, k.links(0), smr.Config{
					Timeout: k.time(0), Batch: int(k.values[1]), Lease: k.time(2), Drift: float64(k.values[3]) / 100, RollCall: k.values[4] == 1, Trail: -1,
				})
			}),
		}
	}
	return []Entry{
		protocol("multi-paxos", "a leader runs phase 1 once for all slots, and then only phase 2", "2(n-1)", multipaxos.New),
		protocol("raft", "elect only a process whose log is up to date, and make the other logs equal to its own", "4(n-1)", raft.New),
		{
			Name: "replicated-store", Summary: "apply the commands of a log to a key-value store, each client's once",
			Uses:     []Use{usually[smr.Log]("a replicated log", "raft")},
			Settings: []Setting{{Name: "checkpoint", usual: 500, least: 1, most: 1 << 30}, countSetting("sessions", 2)},
			Model:    model, stores: true, Cost: "a broadcast for each pack of commands; 2(n-1) messages and no store for reads",
			algorithm: implement(smrtest.Store, func(k kit) kv.Store {
				return kv.New(k.p, k.below[0].(smr.Log), smr.ReplicaConfig{Checkpoint: int(k.values[0]), Sessions: int(k.values[1])})
			}),
		},
	}
}
