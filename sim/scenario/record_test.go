package scenario_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// gossip is an abstraction with verbs of its own, whose module uses all that a
// process can: timers, coins, storage, roles and oracles.
type gossip struct {
	tell  func(to upon.ID, news string)
	heard *upon.Deliveries
}

type rumour struct {
	Hops int
	News string
	Via  []upon.ID
}

var gossiping = spec.Spec[*gossip]{
	Name: "gossip",
	Requests: []spec.Request[*gossip]{{
		Form: "tells <process> about <news>", Do: func(g *gossip, c spec.Call) { g.tell(c.Peer, c.Args[0]) },
	}},
	Indications: []spec.Indication[*gossip]{{
		Form: "hears <news> of <process>", Past: "heard",
		Subscribe: func(g *gossip, tell func(upon.ID, any)) {
			upon.Deliver(g, func(from upon.ID, news string) { tell(from, news) })
		},
	}},
	Properties: []spec.Property{spec.Messages{Send: "tells", Sent: "told", Deliver: "hears", Addressed: true}.NoCreation("G1", "No invention.")},
}

func (g *gossip) OnDeliver(h upon.Handler) { g.heard.Handle(h) }

func gossipStack(t *testing.T, model sim.Model) *scenario.Stack {
	t.Helper()
	stack, err := scenario.Bind(gossiping, model, func(p *upon.Process, net upon.Network) *gossip {
		m := p.Mount("gossip", nil)
		g, count := &gossip{heard: upon.NewDeliveries(m)}, upon.NewStable[int](m, "count")
		g.tell = func(to upon.ID, news string) { net.Send(to, rumour{2, news, nil}) }
		upon.Deliver(net, func(upon.ID, int) {})
		upon.Deliver(net, func(from upon.ID, r rumour) {
			n, _ := count.Load()
			count.Store(n + 1)
			net.Send(from, n/2)
			if g.heard.Trigger(from, r.News); r.Hops > 0 && sim.Role(p, "Talker").Has(p.Self()) {
				m.After(time.Duration(p.Choose(3))*4*time.Millisecond, func() {
					net.Send(upon.ID(p.Choose(p.N())), rumour{r.Hops - 1, r.News, []upon.ID{from}})
				})
			}
		})
		nudge := func(q upon.ID) { net.Send(q, -1) }
		if model.Detectors&sim.Perfect != 0 {
			oracle.Perfect(p).OnCrash(nudge)
		}
		oracle.EventuallyStrong(p).OnSuspect(nudge)
		oracle.Omega(p).OnTrust(nudge)
		return g
	})
	require.NoError(t, err)
	return stack
}

func TestAnAbstractionBringsItsOwnVerbs(t *testing.T) {
	o, err := playWith(`role talker Ann
		role listener Bob Cy
		Bob tells Cy about thanks when it hears rain
		Ann tells Bob about rain
		Bob receives rumour hops=2 from Ann
		settle
		expect Bob heard rain of Ann
		expect Cy heard thanks
		expect holds G1`, func(string) (*scenario.Stack, error) { return gossipStack(t, sim.FailNoisy), nil })
	require.NoError(t, err)
	require.Len(t, o.checks, 3)
	for _, check := range o.checks {
		assert.Equal(t, spec.Holds, check.Verdict, "%+v", check)
	}
}

// story is a trace without what a replay may change: the order of the losses that
// follow a crash, and whether the run chose a move or a line did.
func story(t trace.Trace) []string {
	var lines []string
	losses := 0
	for _, e := range t.Events {
		if lines = append(lines, e.Time.String()+" "+t.Names.Say(e)); e.Kind != trace.Lose {
			losses = len(lines)
		}
		slices.Sort(lines[losses:])
	}
	return lines
}

func TestEveryRandomRunReplaysFromItsText(t *testing.T) {
	wild, timedRecovery := sim.FailNoisy.WithLinks(sim.FIFOLinks), sim.FailRecovery.WithLinks(sim.PerfectLinks)
	wild.Omissions, wild.Partitions, timedRecovery.MaxDelay = true, true, 10*time.Millisecond
	lossyParts := sim.FailRecovery
	lossyParts.Partitions = true
	unused := strings.Fields("reaching silently recovers omits detects good restores trusts times wait partition heal duplicate lose within when @")
	for _, model := range []sim.Model{sim.FailStop, lossyParts, sim.Synchronous, sim.Synchronous.WithLinks(sim.FairLossLinks), wild, timedRecovery} {
		stack := gossipStack(t, model)
		for seed := range uint64(300) {
			r, n := rand.New(rand.NewPCG(seed, 0)), 1+int(seed%4)
			call := func() spec.Call {
				news := []string{"rain", "rain", "two words", "nothing"}[r.IntN(4)]
				return spec.Call{At: upon.ID(r.IntN(n)), Verb: "tells", Peer: upon.ID(r.IntN(n)), Args: []string{news}}
			}
			var stage scenario.Stage
			require.NoError(t, stage.Open(stack, sim.Config{N: n, Seed: seed}))
			cued := call()
			cued.When = &spec.Cue{Verb: "hears"}
			require.NoError(t, stage.Make(cued))
			require.NoError(t, stage.Storm(r, sim.Workload{Requests: 4, Make: func(int) { _ = stage.Make(call()) }}))
			require.NoError(t, stage.Calm(sim.Calm{Within: time.Duration(seed%3) * 5 * time.Millisecond, Seed: seed, Bursts: seed%4 == 0}))

			written := scenario.Record(stack, stage.Trace(), seed, false).String()
			o, err := playWith(written, func(string) (*scenario.Stack, error) { return stack, nil })
			require.NoError(t, err, "%v\n%s", model, written)
			require.Equal(t, story(stage.Trace()), story(o.stage.Trace()), "%v\n%s", model, written)
			unused = slices.DeleteFunc(unused, func(word string) bool { return strings.Contains(written, word) })
		}
	}
	assert.Empty(t, unused)
}
