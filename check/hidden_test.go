package check_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
)

// relay is a best-effort broadcast in three parts, A, B and C, and delivers once it has all. A
// wrong one delivers twice if B came before A. So two states look the same after A and B, unless
// the search sees where the order is kept; and it tries A first.
type relay struct {
	p       *upon.Process
	module  *upon.Module
	net     upon.Network
	deliver *upon.Deliveries

	have    upon.Set[string]
	payload any
	counter *int
	alias   *int
	table   map[string]int
	spare   []int
}

type part struct {
	Name string
	Body any
}

func newRelay(p *upon.Process, net upon.Network) *relay {
	r := &relay{p: p, net: net}
	r.module = p.Mount("relay", r)
	r.deliver = upon.NewDeliveries(r.module)
	return r
}

func (r *relay) OnDeliver(h upon.Handler) { r.deliver.Handle(h) }

func (r *relay) Broadcast(m any) {
	for _, q := range r.p.All() {
		r.net.Send(q, part{"A", m})
		r.net.Send(q, part{"B", m})
	}
}

// onPart notes that B has overtaken A. Only after both does it ask itself for C, and then looks.
func (r *relay) onPart(m part, note func(), noted func() bool) {
	if r.have.Add(m.Name); m.Name == "B" && !r.have.Has("A") {
		note()
	}
	if r.have.Len() == 2 {
		r.net.Send(r.p.Self(), part{"C", m.Body})
	}
	if m.Name == "C" {
		if r.deliver.Trigger(0, m.Body); noted() {
			r.deliver.Trigger(0, m.Body)
		}
	}
}

// keeping builds a relay that keeps that one bit in some place.
func keeping(wrong bool, place func(*relay) (note func(), noted func() bool)) func(*upon.Process, upon.Network) broadcast.Broadcaster {
	return func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		r := newRelay(p, net)
		k := &keeper{relay: r, wrong: wrong}
		k.note, k.noted = place(r)
		p.Mount("keeper", k)
		upon.Deliver(net, k.onPart)
		return r
	}
}

type keeper struct {
	relay *relay
	wrong bool
	note  func()
	noted func() bool
}

func (k *keeper) onPart(_ upon.ID, m part) {
	k.relay.onPart(m, k.note, func() bool { return k.noted() && k.wrong })
}

type bit struct{ set bool }

func (f *bit) raise()       { f.set = true }
func (f *bit) raised() bool { return f.set }

// outer has a first field that a module leads to, and a second that none does.
type outer struct {
	seen struct{ p, q, r, s, t *int }
	set  bool
}

func (o *outer) raise()       { o.set = true }
func (o *outer) raised() bool { return o.set }

var globalBits [2]bool

func oneBroadcast() []check.Option {
	return []check.Option{check.Processes(2, 2), check.Requests(spec.Call{Verb: "broadcasts", Args: []string{"m"}}), check.Depth(1)}
}

func TestStateIsFoundWhereverItHides(t *testing.T) {
	outside := make([]bit, 2)
	for _, c := range []struct {
		name      string
		byHistory bool
		place     func(*relay) (func(), func() bool)
	}{
		{"a variable of a closure", false, func(*relay) (func(), func() bool) {
			set := false
			return func() { set = true }, func() bool { return set }
		}},
		{"a map of a closure", false, func(*relay) (func(), func() bool) {
			table := map[int]bool{}
			return func() { table[0] = true }, func() bool { return table[0] }
		}},
		{"an unmounted struct", false, func(*relay) (func(), func() bool) {
			f := &bit{}
			return f.raise, f.raised
		}},
		{"the rest of a struct", false, func(r *relay) (func(), func() bool) {
			o := &outer{}
			r.payload = &o.seen
			return o.raise, o.raised
		}},
		{"a slice made before the process", false, func(r *relay) (func(), func() bool) {
			f := &outside[r.p.Self()]
			*f = bit{}
			return f.raise, f.raised
		}},
		{"a global variable", true, func(r *relay) (func(), func() bool) {
			globalBits[r.p.Self()] = false
			return func() { globalBits[r.p.Self()] = true }, func() bool { return globalBits[r.p.Self()] }
		}},
		{"a channel", true, func(r *relay) (func(), func() bool) {
			r.payload = make(chan int, 1)
			return func() { r.payload.(chan int) <- 1 }, func() bool { return len(r.payload.(chan int)) > 0 }
		}},
		{"whether two pointers are one", false, func(r *relay) (func(), func() bool) {
			r.counter, r.alias = new(int), new(int)
			return func() { r.alias = r.counter }, func() bool { *r.counter++; return *r.alias > 0 }
		}},
		{"the spare end of a slice", false, func(r *relay) (func(), func() bool) {
			r.spare = make([]int, 0, 1)
			return func() { r.spare = append(r.spare, 1)[:0] }, func() bool { return r.spare[:1][0] > 0 }
		}},
		{"stable storage", false, func(r *relay) (func(), func() bool) {
			return func() { upon.NewStable[bool](r.module, "bit").Store(true) },
				func() bool { set, _ := upon.NewStable[bool](r.module, "bit").Load(); return set }
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			report, err := check.ExhaustiveReport(broadcasttest.BestEffort, sim.FailStop, keeping(true, c.place), append(oneBroadcast(), check.FailFast())...)
			require.NoError(t, err)
			require.Equal(t, check.Violated, report.Verdict, "%v", report)
			assert.Equal(t, "BEB2", report.Counterexamples()[0].Property.Code)
			assert.True(t, report.Counterexamples()[0].Replays)
			assert.Equal(t, c.byHistory, report.Search.Hidden != "", report.Search.Hidden)

			report, err = check.ExhaustiveReport(broadcasttest.BestEffort, sim.FailStop, keeping(false, c.place), oneBroadcast()...)
			require.NoError(t, err)
			assert.Equal(t, check.Holds, report.Verdict, "%v", report)
		})
	}
}

// twoWays has a wrong and a right version, which must get these verdicts.
func twoWays(t *testing.T, code string, depth int, build func(r *relay, wrong bool)) {
	t.Helper()
	for _, wrong := range []bool{false, true} {
		report, err := check.ExhaustiveReport(broadcasttest.BestEffort, sim.FailureFree, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			r := newRelay(p, net)
			build(r, wrong)
			return r
		}, append(oneBroadcast(), check.Depth(depth), check.FailFast())...)
		require.NoError(t, err)
		if assert.Empty(t, report.Search.Hidden); !wrong {
			require.Equal(t, check.Holds, report.Verdict, "%v", report)
			continue
		}
		require.Equal(t, check.Violated, report.Verdict, "%v", report)
		assert.Equal(t, code, report.Counterexamples()[0].Property.Code)
		assert.True(t, report.Counterexamples()[0].Replays, "%v", report)
	}
}

func TestStateIsFoundInATimer(t *testing.T) {
	t.Run("what it has captured", func(t *testing.T) {
		twoWays(t, "BEB2", 1, func(r *relay, wrong bool) {
			upon.Deliver(r.net, func(_ upon.ID, m part) {
				if times := 1; r.have.Add(m.Name) && r.have.Len() == 2 {
					if m.Name == "A" && wrong {
						times = 2
					}
					r.deliverLater(m.Body, times)
				}
			})
		})
	})
	t.Run("how soon it falls due", func(t *testing.T) {
		twoWays(t, "BEB1", 2, func(r *relay, wrong bool) {
			upon.Deliver(r.net, func(_ upon.ID, m part) {
				if r.have.Add(m.Name); r.have.Len() == 1 {
					r.module.After(10*time.Millisecond, func() { r.spare = []int{1} })
					return
				}
				inTime := r.spare == nil // and yet the first timer may fire before the second
				r.module.After(5*time.Millisecond, func() {
					if !wrong || !inTime || r.spare == nil {
						r.deliver.Trigger(0, "m")
					}
				})
			})
		})
	})
}

// deliverLater leaves the number in nothing but a closure.
func (r *relay) deliverLater(m any, times int) {
	r.module.After(time.Millisecond, func() {
		r.payload = m
		for range times {
			r.deliver.Trigger(0, m)
		}
	})
}

func TestEqualMessagesAreCounted(t *testing.T) {
	twoWays(t, "BEB2", 0, func(r *relay, wrong bool) {
		r.counter = new(int)
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if m.Name != "C" {
				r.net.Send(r.p.Self(), part{"C", m.Body})
				r.net.Send(r.p.Self(), part{"C", m.Body})
			} else if *r.counter++; *r.counter == 3 || *r.counter == 4 && wrong {
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
}

func TestAMessageMayMatterOnlyLater(t *testing.T) {
	// B is in flight from the start, and does nothing until after A and C.
	twoWays(t, "BEB2", 0, func(r *relay, wrong bool) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			switch {
			case m.Name == "A":
				r.net.Send(r.p.Self(), part{"C", m.Body})
			case m.Name == "C" && r.have.Add("C"), r.have.Has("C") && r.have.Add("B") && wrong:
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
	// Here it is needed, and is ignored if it comes early.
	twoWays(t, "BEB1", 0, func(r *relay, wrong bool) {
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if (m.Name == "A" || r.have.Has("A") || !wrong) && r.have.Add(m.Name) && r.have.Len() == 2 {
				r.deliver.Trigger(0, m.Body)
			}
		})
	})
}

func TestRangingOverAMap(t *testing.T) {
	search := func(use func(r *relay, m part)) *check.Report {
		report, err := check.ExhaustiveReport(broadcasttest.BestEffort, sim.FailureFree, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
			r := newRelay(p, net)
			r.table = map[string]int{}
			upon.Deliver(net, func(_ upon.ID, m part) {
				if r.table[m.Name]++; len(r.table) == 2 && m.Name < "C" {
					use(r, m)
				}
			})
			return r
		}, oneBroadcast()...)
		require.NoError(t, err)
		return report
	}
	harmless := search(func(r *relay, m part) {
		for name := range r.table {
			r.net.Send(r.p.Self(), part{"then " + name, nil})
		}
		r.deliver.Trigger(0, m.Body)
	})
	assert.Equal(t, check.Holds, harmless.Verdict, "%v", harmless)
	assert.True(t, harmless.Search.Maps)

	for _, keys := range []func(*relay) []string{
		func(r *relay) []string { return slices.Collect(maps.Keys(r.table)) },
		func(*relay) []string { return slices.Collect(maps.Keys(map[string]bool{"A": true, "B": true})) },
	} {
		report := search(func(r *relay, m part) {
			r.net.Send(r.p.Self(), part{"first is " + keys(r)[0], nil})
			r.deliver.Trigger(0, m.Body)
		})
		assert.Equal(t, check.Inconclusive, report.Verdict)
		assert.Contains(t, report.Search.Stopped, "Look in the module relay for a range over a Go map")
	}
}

func TestAnOrderThatMattersInOneRareStepDoesNotPass(t *testing.T) {
	stack := bound(t, broadcasttest.BestEffort, sim.FailureFree, func(r *relay) {
		r.table, r.counter = map[string]int{"usual": 0, "rare": 1}, new(int)
		upon.Deliver(r.net, func(_ upon.ID, m part) {
			if m.Name != "C" {
				r.net.Send(0, part{"C", len(r.spare) + 1})
				r.net.Send(0, part{"C", len(r.spare) + 2})
				r.spare = []int{0, 0}
			} else if *r.counter = *r.counter*10 + m.Body.(int); *r.counter == 4321 && slices.Collect(maps.Keys(r.table))[0] == "rare" {
				r.deliver.Trigger(0, "made up")
			}
		})
	})
	for range 5 {
		report := explored(t, stack, append(oneBroadcast(), check.Processes(1, 1), check.Sends(9), check.Properties("BEB3"))...)
		assert.NotEqual(t, check.Holds, report.Verdict)
	}
}

func TestProcessesThatShareMemoryDoNotPass(t *testing.T) {
	var shared *bit
	report, err := check.ExhaustiveReport(broadcasttest.BestEffort, sim.FailureFree, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		shared = &bit{}
		r := newRelay(p, net)
		upon.Deliver(net, func(_ upon.ID, m part) {
			if m.Name == "A" && !shared.raised() { // alone, each process delivers
				shared.raise()
				r.deliver.Trigger(0, m.Body)
			}
		})
		return r
	}, oneBroadcast()...)
	require.NoError(t, err)
	assert.NotEqual(t, check.Holds, report.Verdict, "%v", report)
}
