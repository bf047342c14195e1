package check

import (
	"errors"
	"fmt"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/explore"
	"github.com/upon/upon/internal/text"
)

// probe is one search of an expedition, which widens its bounds a step at a time.
type probe struct {
	search *explore.Search // nil once it is over
	n      int
	calls  []spec.Call

	usual      int // messages, of the busiest process in a calm run
	floor, top explore.Bounds
	calm       bool // it is only for runs with no fault
	mustShow   bool // its floor is where some application first gets an indication

	reach        explore.Reach
	states, work int
	growth       int // what its last advance added to its work
}

// newProbe has as its floor what was asked for. Otherwise that is every crash that the model
// allows, one fault at least, and two messages from each process to each.
func newProbe(search *explore.Search, usual int, asked *limits) *probe {
	const deepest, exchanges = 12, 2
	n := search.N
	p := &probe{search: search, n: n, calls: search.Calls, usual: usual}
	p.reach.Depth = -1
	p.floor = explore.Bounds{Depth: max(1, search.Stack.Model.Crashes.Of(n)), Sends: exchanges * n}
	p.top = explore.Bounds{Depth: max(deepest, p.floor.Depth), Sends: MaxSends}
	if asked.depth != nil {
		p.floor.Depth, p.top.Depth = *asked.depth, *asked.depth
	}
	if asked.sends != nil {
		p.floor.Sends, p.top.Sends = *asked.sends, *asked.sends
	}
	return p
}

// faultless gives a second probe for a workload whose runs are long. It may see to their end
// where one with faults cannot.
func (p *probe) faultless(search *explore.Search, mustShow bool) *probe {
	calm := *p
	calm.search, calm.calm, calm.mustShow = search, true, mustShow
	calm.floor, calm.top = explore.Bounds{Sends: p.floor.Sends}, explore.Bounds{Sends: p.usual}
	return &calm
}

func (p *probe) owes() bool {
	return p.search != nil && (p.reach.Depth < p.floor.Depth || p.mustShow && !p.reach.Shown)
}

// short reports whether it has yet to allow the three messages to each that one ballot or round takes.
func (p *probe) short() bool { return p.reach.Cut && p.reach.Sends < min(3*p.n, p.top.Sends) }

// next first goes down to the floor. Then it allows more messages while they cut runs short, up
// to what a calm run takes and one more to each process for each fault; and then another fault.
func (p *probe) next() explore.Bounds {
	const spare = 2 // faults, at the last depth
	b, faults := p.reach.Bounds, p.reach.Depth
	if b.Depth == p.top.Depth {
		faults += spare
	}
	switch most := min(max(p.usual+faults*p.n, 3*p.n), p.top.Sends); {
	case b.Depth < p.floor.Depth:
		return explore.Bounds{Depth: b.Depth + 1, Sends: p.floor.Sends}
	case p.reach.Cut && b.Sends < most:
		b.Sends = min(b.Sends+p.n, most)
	default:
		b.Depth = min(b.Depth+1, p.top.Depth)
	}
	return b
}

func (p *probe) advance() error {
	b := p.next()
	reach, err := p.search.Cover(b, b.Depth == p.top.Depth)
	p.states, p.growth, p.work = p.search.States(), p.search.Work()-p.work, p.search.Work()
	if errors.Is(err, errEffort) && reach.Refuted && !p.reach.Refuted {
		err, p.reach.Depth = errors.New("states that had looked the same were not, and the effort ran out before the search had been made again"), -1
	}
	if p.reach.Hidden = reach.Hidden; err != nil {
		return fmt.Errorf("%w, at %s among %s", err, text.Count(b.Depth, "fault"), text.Count(p.n, "process"))
	}
	if p.reach = reach; reach.Whole || p.next() == b {
		p.search = nil
	}
	return nil
}
