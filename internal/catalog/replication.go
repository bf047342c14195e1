package catalog

import (
	"time"

	"github.com/upon/upon/dynamo"
	"github.com/upon/upon/dynamo/dynamotest"
	"github.com/upon/upon/register"
	"github.com/upon/upon/register/registertest"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func replications() []Entry {
	split := sim.FailRecovery
	split.Partitions = true
	period := timeSetting("period", 100*time.Millisecond, time.Microsecond)
	quorum := func(name string) Setting {
		return Setting{Name: name, least: 1, most: 1000, names: []string{"majority"}}
	}
	return []Entry{{
		Name: "abd", Summary: "consult a majority for the latest value, and then impose it, or a later one, on a majority",
		Uses: []Use{wire("fair-loss links")}, Settings: []Setting{period}, Model: split, Cost: "4n messages and 4 delays for a request", stores: true,
		algorithm: implement(registertest.Atomic, func(k kit) register.Registers[string] { return register.NewABD[string](k.p, k.links(0), k.time(0)) }),
	}, {
		Name: "dynamo", Summary: "write to W of a key's N nodes and read from R; keep concurrent writes as siblings, and mend replicas in the background",
		Uses: []Use{wire("fair-loss links"), simulated("the eventually perfect failure detector", oracle.EventuallyPerfect)},
		Settings: []Setting{
			countSetting("n", 3), quorum("r"), quorum("w"), wordSetting("quorum", "sloppy", "strict"),
			wordSetting("clocks", "dots", "vectors", "truncated", "last-writer-wins"), countSetting("tokens", 8), period,
			wordSetting("repair", "on", "off"), {Name: "timeout", least: int64(time.Microsecond), most: int64(time.Hour), isTime: true, names: []string{"never"}},
		},
		Model: split.WithCrashes(1), Cost: "2N messages and 2 delays for a request; a message from each node in each period", stores: true,
		algorithm: implement(dynamotest.Eventual, func(k kit) dynamo.Store[string] {
			return dynamo.New[string](k.p, k.links(0), k.suspector(1), dynamo.Config{
				Quorums: dynamo.Quorums{N: int(k.values[0]), R: int(k.values[1]), W: int(k.values[2])},
				Strict:  k.values[3] == 1, NoRepair: k.values[7] == 1,
				Versioning: []dynamo.Versioning{dynamo.Dots{}, dynamo.Vectors{}, dynamo.Vectors{Entries: 2}, dynamo.LastWriterWins{}}[k.values[4]],
				Tokens:     int(k.values[5]), Retry: k.time(6), Period: k.time(6), Timeout: k.time(8),
			})
		}),
	}}
}
