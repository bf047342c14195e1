package explore

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Census counts and judges every execution of a stack in lock step.
//
// It goes a round at a time. Executions that have come to the same state are one bundle, with
// their number. Once it is fixed who crashes in a round, what each process hears is a choice of its
// own, so each is worked out alone (hearing.go), and the successors of a bundle are their product.
type Census struct {
	*Search
	// Counted are the workloads whose executions are counted, and Others those that are counted apart.
	Counted, Others [][]spec.Call
	// Rounds, if above zero, is the last in which there are faults.
	Rounds int
	// Most is the number of executions above which it gives up after the work of a Trial. It
	// also does on finding that one round would take that much work.
	Most  uint64
	Trial int

	Tally
	calm     rehearsal
	scripts  []sim.Phrase // of several runs without faults, for liars
	horizon  int          // the last round with faults
	trial    int          // if above zero, the work at which to give up
	estimate *TooLarge

	seating
	hearings
	verdicts
	round    int
	troubled bool // faults may fall in this round, on the bundle at hand
	next     []*bundle
	index    map[string]*bundle
	key      []byte
}

// Tally is what a census has found.
type Tally struct {
	Counted, Others Executions
	// Horizon, if above zero, is the last round with faults, and some executions go on after it.
	Horizon int
	// Endless, if above zero, is the round at which some had still not halted.
	Endless     int
	Coins, Maps bool // as in Reach
	Hidden      string
	Nodes       int
}

// Executions is a number of them, and of those among them that violate a property.
type Executions struct{ All, Violating uint64 }

// bundle is all the executions that are in one state after a round, with the first of them.
type bundle struct {
	seats  []*seat
	lossy  bool // a message has been lost
	count  uint64
	parent *bundle
	steps  [][]*step // by process, those that led here
}

// Take counts the executions, and has a run judged for each property that some violate. Its error is a
// [*TooLarge] or that of Poll, or [ErrFound] if the contract is breached.
func (c *Census) Take() error {
	if err := c.reckon(); err != nil {
		return err
	}
	for c.err = errWiser; errors.Is(c.err, errWiser); {
		c.err, c.tables, c.stale = nil, newTables(), false
		c.Tally, c.seating, c.hearings, c.verdicts = Tally{}, newSeating(), newHearings(), newVerdicts()
		for at := range upon.ID(c.N) {
			c.newLocal(local{at: at, alarm: -1})
		}
		c.Tally.Counted = c.count(c.Counted)
		c.trial = 0
		c.Tally.Others = c.count(c.Others)
		if c.err == nil && c.foreign && !c.distrusted {
			c.auditMerges()
		}
		c.confirm()
	}
	c.Coins, c.Maps, c.Hidden = c.someCoins, c.someMaps, c.hidden
	return c.err
}

// spend also ends a trial.
func (c *Census) spend(work int) bool {
	if c.Search.spend(work) && c.trial > 0 && c.work > c.trial {
		c.stop(c.estimate)
	}
	return c.err == nil
}

// foresee gives up now on work that would not end.
func (c *Census) foresee(work float64) {
	if work > float64(c.Most) {
		c.stop(c.estimate)
	}
}

func (c *Census) count(workloads [][]spec.Call) Executions {
	c.found, c.round, c.next, c.index = Executions{}, 0, nil, map[string]*bundle{}
	c.plantAll(workloads)
	for last := c.horizon; len(c.next) > 0 && c.err == nil; { // round with faults
		level := c.next
		c.round, c.next = c.round+1, nil
		if clear(c.index); c.round > last+sim.QuietRounds(c.N) {
			c.judgeEndless(level)
			break
		}
		// Where the processes do not halt, faults stop once nothing is missing.
		if troubled := func(n *bundle) bool { return c.calm.halts || c.owes(n) }; !slices.ContainsFunc(level, troubled) {
			last = min(last, c.round-1)
		} else if c.round == c.horizon+1 {
			c.Horizon = c.horizon
		}
		c.learnRound(level)
		c.each(level, func(n *bundle) {
			c.troubled = c.round <= last && (c.calm.halts || c.owes(n))
			c.crash(n, 0, upon.Group{}, c.room(n))
		})
	}
	return c.found
}

// each works on bundles, unless the first few show that it would not end.
func (c *Census) each(level []*bundle, work func(*bundle)) {
	for i, start := 0, c.work; i < len(level) && c.err == nil; i++ {
		work(level[i])
		if spent := c.work - start; spent > c.Trial {
			c.foresee(float64(spent) / float64(i+1) * float64(len(level)-i-1))
		}
	}
}

// plantAll begins each execution with its inputs, and with who is to lie or omit.
func (c *Census) plantAll(workloads [][]spec.Call) {
	model := &c.Stack.Model
	var choose func(calls []spec.Call, fates []fate, room int)
	choose = func(calls []spec.Call, fates []fate, room int) {
		at := upon.ID(len(fates))
		if int(at) == c.N {
			options := make([][]hearing, c.N)
			for at := range upon.ID(c.N) {
				options[at] = c.beginnings(at, calls, fates[at])
			}
			c.combine(nil, options, 1)
			return
		}
		for _, f := range []fate{sound, lying, omitting} {
			switch {
			case !c.spend(1):
			case f == sound:
				choose(calls, append(fates, f), room)
			case room > 0 && !model.Immune.Has(at) && (f == lying && model.Lies || f == omitting && model.Omissions):
				choose(calls, append(fates, f), room-1)
			}
		}
	}
	for _, calls := range workloads {
		choose(calls, nil, model.Crashes.Of(c.N))
	}
}

// room is how many more may crash. A liar can do all that a crash does.
func (c *Census) room(n *bundle) int {
	if c.Stack.Model.Lies || !c.troubled {
		return 0
	}
	return c.Stack.Model.Crashes.Of(c.N) - n.faulty()
}

func (n *bundle) faulty() (count int) {
	for _, s := range n.seats {
		if s.fate != sound {
			count++
		}
	}
	return count
}

// crash plays the round with these crashes, and then with each further one from a rank on.
func (c *Census) crash(from *bundle, first upon.ID, crashing upon.Group, room int) {
	options := make([][]hearing, c.N)
	for at := range upon.ID(c.N) {
		options[at] = c.hear(from, at, crashing)
	}
	c.combine(from, options, from.count)
	for at := first; room > 0 && int(at) < c.N && c.spend(c.N); at++ {
		if more := crashing; from.seats[at].fate == sound && !c.Stack.Model.Immune.Has(at) && more.Add(at) {
			c.crash(from, at+1, more, room-1)
		}
	}
}

// combine visits each way to take one option for each process.
func (c *Census) combine(from *bundle, options [][]hearing, count uint64) {
	chosen, work := make([]*hearing, len(options)), float64(4*c.N)
	for _, some := range options {
		work *= float64(len(some))
	}
	c.foresee(work)
	var choose func(at int, count uint64)
	choose = func(at int, count uint64) {
		if at == len(options) {
			c.visit(from, chosen, count)
			return
		}
		for i := 0; i < len(options[at]) && c.err == nil; i++ {
			chosen[at] = &options[at][i]
			choose(at+1, c.times(count, chosen[at].count))
		}
	}
	choose(0, count)
}

func (c *Census) times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high != 0 {
		c.stop(c.estimate)
	}
	return low
}

func (c *Census) add(sum *uint64, more uint64) {
	if *sum > math.MaxUint64-more {
		c.stop(c.estimate)
	}
	*sum += more
}

func (c *Census) visit(from *bundle, chosen []*hearing, count uint64) {
	if !c.spend(1 + c.N/4) {
		return
	}
	lossy, over := from != nil && from.lossy, true
	for _, h := range chosen {
		lossy, over = lossy || h.lost, over && !h.seat.busy()
	}
	fresh := func() *bundle {
		n := &bundle{make([]*seat, c.N), lossy, count, from, make([][]*step, c.N)}
		for at, h := range chosen {
			n.seats[at], n.steps[at] = h.seat, h.steps
		}
		c.Nodes++
		return n
	}
	if slices.ContainsFunc(chosen, func(h *hearing) bool { return h.seat.fate == breaching }) {
		c.accuse(fresh(), true)
		c.stop(ErrFound)
		return
	}
	c.key = append(c.key[:0], bit(lossy))
	for _, h := range chosen {
		if over {
			c.key = h.seat.retired.appendTo(c.key)
		} else {
			c.key = h.seat.appendTo(c.key)
		}
	}
	switch n := c.index[string(c.key)]; {
	case over:
		c.judge(fresh, count)
	case n == nil:
		n, c.bytes = fresh(), c.bytes+80+20*c.N
		c.index[string(c.key)], c.next = n, append(c.next, n)
	case from != nil: // inputs that differ only at a liar are the same
		c.add(&n.count, count)
	}
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// beginnings gives the ways in which a process can come to send the messages of round 1.
func (c *Census) beginnings(at upon.ID, calls []spec.Call, f fate) []hearing {
	if f == lying {
		return []hearing{{seat: c.seatOf(seatKey{fate: f}), count: 1}}
	}
	inputs := []uint32{c.inputOf(input{kind: trace.Start})}
	for _, call := range calls {
		if call.At == at && call.When == nil {
			inputs = append(inputs, c.inputOf(input{kind: trace.Request, call: c.callOf(call)}))
		}
	}
	var all []hearing
	c.follow(c.all[at], append(inputs, c.inputOf(input{kind: trace.Round})), nil, hearing{count: 1}, f, &all)
	return all
}
