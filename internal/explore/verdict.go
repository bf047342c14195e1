package explore

import (
	"cmp"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// verdicts is what a census knows of the executions that have ended.
type verdicts struct {
	found     Executions
	violating map[string]bool    // by what the properties can tell
	owing     map[string]bool    // likewise
	witnesses map[string]*bundle // by property, one with the fewest faults
	samples   []*bundle
	history   spec.History
}

func newVerdicts() verdicts {
	return verdicts{violating: map[string]bool{}, owing: map[string]bool{}, witnesses: map[string]*bundle{}}
}

func (c *Census) ordered() bool {
	return slices.ContainsFunc(c.Properties, func(p spec.Property) bool { return !p.Unordered })
}

// judge counts executions that have ended alike, as the census's key says.
func (c *Census) judge(fresh func() *bundle, count uint64) {
	violates, known := c.violating[string(c.key)]
	if !known {
		n := fresh()
		c.bytes += 20 + len(c.key)/2
		violates, _ = c.weigh(n, true)
		if c.violating[string(c.key)] = violates; isSample(len(c.violating)) {
			c.samples = append(c.samples, n)
		}
	}
	c.record(violates, count)
}

// isSample holds for the first few numbers, and then ever more seldom.
func isSample(i int) bool { return i <= 32 || i%(1+i/32) == 0 && i&7 == 0 }

func (c *Census) record(violates bool, count uint64) {
	if c.add(&c.found.All, count); violates {
		c.add(&c.found.Violating, count)
	}
}

// weigh judges the first execution of a bundle. Unless that is over, liveness can only be missing.
func (c *Census) weigh(n *bundle, over bool) (violates, missing bool) {
	c.read(n)
	for _, p := range c.Properties {
		switch {
		case p.Judge(&c.history) == nil:
		case p.Liveness && !over:
			missing = true
		default:
			c.witness(p, n)
			violates = true
		}
	}
	return violates, missing
}

// judgeEndless has the simulator go on with each that has not halted, if something is missing. Once one
// has been waited for in vain, it has less patience with the others.
func (c *Census) judgeEndless(level []*bundle) {
	patience := sim.Hasty
	c.Endless = c.round - 1
	c.each(level, func(n *bundle) {
		violates, missing := c.weigh(n, false)
		if missing {
			stage, _ := c.replay(n, patience)
			for _, p := range c.Properties {
				if verdict, _ := stage.Judge(p); verdict == spec.Violated {
					if c.witness(p, n); p.Liveness {
						patience = sim.Usual
					}
					violates = true
				}
			}
			if stage.Err() != nil && c.Judge(stage, false) {
				c.stop(ErrFound)
			}
		}
		c.record(violates, n.count)
	})
}

func (c *Census) witness(p spec.Property, n *bundle) {
	if other := c.witnesses[p.Code]; other == nil || n.faulty() < other.faulty() {
		c.witnesses[p.Code] = n
	}
}

// owes reports whether a promise of the stack is still waiting for something in a bundle, or cannot tell.
func (c *Census) owes(n *bundle) bool {
	key := []byte{bit(n.lossy)}
	for _, s := range n.seats {
		key = s.retired.appendTo(key)
	}
	owes, known := c.owing[string(key)]
	if !known {
		c.read(n)
		awaited := slices.DeleteFunc(slices.Clone(c.Stack.Properties), func(p spec.Property) bool { return !p.Liveness })
		owes = len(awaited) == 0 || slices.ContainsFunc(awaited, func(p spec.Property) bool { return p.Judge(&c.history) != nil })
		c.owing[string(key)] = owes
	}
	return owes
}

func (c *Census) read(n *bundle) {
	c.history.Read(trace.Trace{Names: c.names, Events: n.events(), Tolerated: c.Stack.Model.Crashes.Of(c.N)})
	c.spend(8 + 2*len(c.history.Events))
}

// path gives the bundles of an execution, from that at which round 1 is sent.
func (n *bundle) path() (path []*bundle) {
	for ; n != nil; n = n.parent {
		path = append(path, n)
	}
	slices.Reverse(path)
	return path
}

// events gives what the applications see of an execution, in the simulator's order.
func (n *bundle) events() (events []trace.Event) {
	for round, hop := range n.path() {
		var later []trace.Event // as the next round begins
		for at := range hop.seats {
			if e, fails := hop.failure(upon.ID(at)); fails {
				events = append(events, e)
			}
		}
		for _, steps := range hop.steps {
			for _, st := range steps {
				for _, e := range st.effect.story.all() {
					if e.Kind == trace.Indicate && e.Message > round {
						later = append(later, e)
					} else {
						events = append(events, e)
					}
				}
			}
		}
		events = append(events, later...)
	}
	if n.lossy {
		events = append(events, trace.Event{Kind: trace.Lose})
	}
	return events
}

// failure gives the fault of a process on the way to a bundle, if it has one.
func (n *bundle) failure(at upon.ID) (e trace.Event, fails bool) {
	switch f := n.seats[at].fate; {
	case f == sound || f == breaching || n.parent != nil && n.parent.seats[at].fate == f:
		return e, false
	case f == omitting:
		return trace.Event{Kind: trace.Omit, At: at}, true
	case f == lying:
		return trace.Event{Kind: trace.Crash, At: at, Name: trace.Lying}, true
	default:
		return trace.Event{Kind: trace.Crash, At: at}, true
	}
}

// confirm plays some executions in a whole system, where processes that share memory go otherwise;
// and then one for each property that is violated.
func (c *Census) confirm() {
	for i := 0; i < len(c.samples) && c.err == nil && (c.foreign || c.Wary); i++ {
		n := c.samples[i]
		stage, err := c.replay(n, sim.Hasty)
		told := slices.DeleteFunc(n.events(), func(e trace.Event) bool { return !visible(e.Kind) })
		seen := slices.DeleteFunc(slices.Clone(stage.Trace().Events), func(e trace.Event) bool { return !visible(e.Kind) })
		for _, events := range [][]trace.Event{told, seen} {
			slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.At, b.At) })
		}
		if err != nil || !slices.EqualFunc(told, seen, func(a, b trace.Event) bool { return c.printer.Value(a).Sum == c.printer.Value(bare(b)).Sum }) {
			c.Judge(stage, false)
			c.suspect()
		}
	}
	for _, p := range c.Properties {
		if n := c.witnesses[p.Code]; n != nil && c.err == nil {
			c.accuse(n, false, p)
		}
	}
}

// accuse has a run judged that is sure to go wrong, if the tables are right.
func (c *Census) accuse(n *bundle, breach bool, violated ...spec.Property) {
	stage, _ := c.replay(n, sim.Hasty)
	sure := !breach || stage.Err() != nil
	for _, p := range violated {
		verdict, _ := stage.Judge(p)
		sure = sure && verdict == spec.Violated
	}
	if c.Judge(stage, false); !sure {
		c.suspect()
	}
}

// replay plays the first execution of a bundle in a whole system, and lets it settle.
func (c *Census) replay(n *bundle, patience sim.Patience) (*scenario.Stage, error) {
	path, config := n.path(), c.simulation()
	config.Forced = make([][]int, c.N)
	for _, hop := range path {
		for at, steps := range hop.steps {
			for _, st := range steps {
				config.Forced[at] = append(config.Forced[at], st.draws...)
			}
		}
	}
	stage, err := c.Run(func(stage *scenario.Stage, start func(sim.Config)) error {
		start(config)
		p := player{c.Search, stage, nil}
		for round, hop := range path {
			p.playRound(round, hop)
		}
		stage.Awaited, stage.Patience = c.Properties, patience
		p.try(func() error { return stage.Calm(sim.Calm{}) })
		return cmp.Or(stage.Audit(), p.err)
	}, false)
	c.spend(50 + stage.Spent())
	return stage, err
}

// playRound makes the faults on the way to a bundle and, before round 1, the requests.
func (p *player) playRound(round int, to *bundle) {
	if round > 0 {
		p.try(func() error { return p.stage.BeginRound(round) })
	}
	for at := range upon.ID(p.N) {
		if _, fails := to.failure(at); fails {
			fail := map[fate]func(upon.ID) error{dead: p.stage.Crash, lying: p.stage.Turn, omitting: p.stage.Omit}[to.seats[at].fate]
			p.try(func() error { return fail(at) })
		}
	}
	for at, steps := range to.steps {
		for _, st := range steps {
			if st.input.kind == trace.Request {
				p.try(func() error { return p.stage.Make(st.call()) })
			} else if round > 0 {
				p.bring(upon.ID(at), st.input.heard.all(), to)
			}
		}
	}
}

// bring leaves in flight for a process just what it is to hear.
func (p *player) bring(at upon.ID, wanted []*message, to *bundle) {
	for _, m := range slices.Backward(slices.Collect(p.stage.InFlight())) {
		if m.To != at {
			continue
		}
		if i := slices.IndexFunc(wanted, func(w *message) bool { return w.from == m.From && p.is(w, m) }); i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
		} else {
			p.try(func() error { return p.stage.Lose(m.Number) })
		}
	}
	for _, m := range wanted {
		if to.seats[m.from].fate != lying {
			p.try(func() error { return errAstray })
		}
		p.try(func() error { return p.stage.Forge(m.from, upon.GroupOf(at), m.value) })
	}
}
