package explore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/sim/scenario"
)

// A toy is a random automaton. Its inputs are of a few kinds: 0 is a request, and any may come
// as a message, a timeout or a notice. One causes only those of a later kind, so every run ends.
const toyStates, toyKinds = 3, 5

// rule is what a toy does with one kind of input in one state.
type rule struct {
	Next     int
	Sends    [][2]int // how many ranks on, and which kind
	Timer    int      // the kind of a timeout to come, which also says how soon; 0 for none
	Delivers bool
	Flips    bool // a coin says whether it does any of this
	Stores   bool
}

type design struct {
	Rules  [toyStates][toyKinds]rule
	Oracle int // see build
	Hides  bool
}

type toy struct {
	*upon.Deliveries
	p      *upon.Process
	module *upon.Module
	net    upon.Network
	design *design
	disk   *upon.Stable[int]
	state  int
	where  func() *int
}

func (c *toy) OnDeliver(h upon.Handler) { c.Handle(h) }
func (c *toy) Broadcast(any)            { c.hear(0) }

func (c *toy) hear(kind int) {
	r := c.design.Rules[*c.where()][kind]
	if r.Flips && c.p.Choose(2) == 0 {
		return
	}
	for _, send := range r.Sends {
		c.net.Send((c.p.Self()+upon.ID(send[0]))%upon.ID(c.p.N()), send[1])
	}
	if next := r.Timer; next > 0 {
		c.module.After(time.Duration(10-next)*2*time.Millisecond, func() { c.hear(next) })
	}
	if *c.where() = r.Next; r.Stores {
		c.disk.Store(r.Next)
	}
	if r.Delivers {
		c.Trigger(0, []string{"m", "n"}[r.Next/2])
	}
}

func (d *design) build(p *upon.Process, net upon.Network) broadcast.Broadcaster {
	c := &toy{p: p, net: net, design: d}
	notice := func(q upon.ID) { c.hear(toyKinds - 1 - int(q)%2) }
	switch d.Oracle {
	case 1:
		oracle.Perfect(p).OnCrash(notice)
	case 2:
		oracle.Omega(p).OnTrust(notice)
	case 3, 4, 5, 6:
		detector := [...]func(*upon.Process) fd.Suspector{oracle.EventuallyPerfect, oracle.EventuallyWeak, oracle.Strong, oracle.Quasi}[d.Oracle-3](p)
		detector.OnSuspect(notice)
		detector.OnRestore(func(upon.ID) { c.hear(toyKinds - 1) })
	}
	c.module = p.Mount("toy", c)
	c.Deliveries, c.disk = upon.NewDeliveries(c.module), upon.NewStable[int](c.module, "state")
	if c.where = func() *int { return &c.state }; d.Hides {
		hidden := new(int)
		c.where = func() *int { return hidden }
	}
	*c.where(), _ = c.disk.Load()
	upon.Deliver(net, func(_ upon.ID, kind int) { c.hear(kind) })
	return c
}

func drawToy(t *rapid.T, n int) problem {
	seldom := func(label string) bool { return rapid.IntRange(0, 99).Draw(t, label)%4 == 3 }
	d, model := &design{Hides: seldom("hides")}, sim.FailStop
	timers, coins, oracles := seldom("timers"), seldom("coins"), 6
	for state := range toyStates {
		for kind := range toyKinds {
			r := &d.Rules[state][kind]
			if r.Next = state; kind > 0 && seldom("ignores") {
				continue
			}
			r.Next, r.Stores, r.Flips = rapid.IntRange(0, toyStates-1).Draw(t, "next"), rapid.Bool().Draw(t, "stores"), coins && seldom("flips")
			if r.Delivers = rapid.Bool().Draw(t, "delivers"); kind == toyKinds-1 {
				continue
			}
			later := rapid.IntRange(kind+1, toyKinds-1)
			for range rapid.IntRange(2*count(kind == 0), 1+2*count(kind == 0)).Draw(t, "sends") {
				r.Sends = append(r.Sends, [2]int{rapid.IntRange(0, n-1).Draw(t, "to"), later.Draw(t, "kind")})
			}
			if timers && rapid.Bool().Draw(t, "times") {
				r.Timer = later.Draw(t, "timer")
			}
		}
	}
	switch rapid.IntRange(0, 7).Draw(t, "model") {
	case 4:
		model.Omissions = true
	case 5:
		model = sim.Synchronous
	case 6, 7:
		model, oracles = sim.FailRecovery.WithCrashes(1), 4
		model.Amnesia = seldom("amnesia")
	}
	if model.Links = sim.Links(rapid.IntRange(0, 2).Draw(t, "links")); rapid.Bool().Draw(t, "consults") {
		d.Oracle = rapid.IntRange(1+count(model.Recovery), oracles).Draw(t, "oracle")
	}
	t.Logf("%+v", *d)
	stack, err := scenario.Bind(broadcasttest.Reliable, model, d.build)
	require.NoError(t, err)
	return problem{stack, n, []spec.Call{{Verb: "broadcasts", Args: []string{"m"}}}, explore.Bounds{Depth: rapid.IntRange(0, 3).Draw(t, "depth"), Sends: unbounded}}
}

func TestToysGoAsUnderTheNaiveExplorerAtLength(t *testing.T) {
	seeded.AtLength(t)
	t.Parallel()
	compared, faulty := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		p, ordered := drawToy(t, rapid.IntRange(2, 3).Draw(t, "n")), rapid.Bool().Draw(t, "ordered")
		for ; p.Depth >= 0; p.Depth-- {
			if want, reach, finished := compare(t, p, ordered, *naiveRuns); finished {
				sameVerdicts(t, p, want, reach)
				compared, faulty = compared+1, faulty+count(p.Depth > 0)
				return
			}
		}
	})
	assert.Greater(t, compared, 50)
	assert.Greater(t, faulty, 20)
}
