package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/forge"
	"github.com/upon/upon/sim"
)

// Stage is a world with an application on top of each process: one that makes the
// requests of a specification, and notes its indications. It must not be copied.
type Stage struct {
	sim.World
	// Awaited are the properties for whose sake a settling run goes on, and Patience
	// says for how long. Open sets them to the stack's promises, and to Thorough.
	Awaited  []spec.Property
	Patience sim.Patience
	// Repeats is that of the specification, until it is changed after Open.
	Repeats int
	// Playing, if set, is called before each line that a script plays.
	Playing func(Line)

	stack *Stack
	tops  []top
	tells []func(upon.ID, any) // one for each indication
	topOf func(upon.ID) any
	cued  []spec.Call

	candidates map[int]*candidate // by number, so that each is described once
	picking    int
	speller    *forge.Speller // once a lie has had to be read
	learnt     int            // how much of the trace it knows

	sightings int // of see
	news      int // indications, but for those that only repeat
	repeated  map[repetition]int
	longest   time.Duration // timer, when repeated was last cleared
	history   spec.History
	read      [3]int // what the run had spent when the history was read, its lull, and its length
	undecided string // why a judge last gave up
}

type top struct {
	module  any
	process *upon.Process
	asked   int          // requests
	seen    []spec.Event // if a request may have to wait
	spent   []*request   // those that it may not make again
}

type repetition struct {
	at, peer upon.ID
	form     spec.Form
	value    string
}

// MaxBudget is the largest budget that a run gets unless its user asks for more.
const MaxBudget = 4_000_000

// Limits gives the budget of a run with so many processes and requests, and the
// limit on one of its steps: far more than a right algorithm needs, and little
// enough to end a wrong one soon.
func Limits(n, requests int) (budget, step int) {
	work := n * n * (requests + 1)
	return min(200_000+500*work, MaxBudget), min(100_000+100*work, 2_000_000)
}

// Open starts a run of a stack, with a trace, and in the stack's model unless c has one that
// tolerates fewer faults. Like [sim.World.Start], it may be called again.
func (s *Stage) Open(stack *Stack, c sim.Config) error {
	if s.stack != stack {
		s.stack, s.tells, s.topOf = stack, nil, func(at upon.ID) any { return s.tops[at].module }
		for _, i := range stack.indications {
			s.tells = append(s.tells, func(peer upon.ID, value any) { s.indicated(i.form, peer, value) })
		}
	}
	s.tops, s.cued, s.news, s.read = s.tops[:0], s.cued[:0], 0, [3]int{-1}
	s.candidates, s.picking, s.speller, s.learnt, s.undecided = nil, 0, nil, 0, ""
	s.Awaited, s.Patience, s.Repeats = stack.Properties, sim.Thorough, stack.repeats
	if c.Model, c.Trace, c.Top = cmp.Or(c.Model, stack.Model), true, s.topOf; c.Roles == nil {
		c.Roles = stack.Cast
	}
	return s.Start(c, s.build)
}

// Stack is the one that is being run, with this run's bound on faults.
func (s *Stage) Stack() *Stack { return s.stack.Tolerating(int(s.Config().Model.Crashes)) }

func (s *Stage) build(p *upon.Process, net upon.Network) {
	if len(s.tops) == 0 {
		s.tops = append(s.tops, make([]top, p.N())...)
	}
	module := s.stack.build(p, net)
	if module == nil {
		panic(&upon.Breach{
			Kind: upon.Misuse, What: "was built by a function that returned nil",
			Remedy: "Return the top module of the stack.",
		})
	}
	s.tops[p.Self()], s.sightings = top{module: module, process: p}, s.sightings+1
	for i, indication := range s.stack.indications {
		indication.subscribe(module, s.tells[i])
	}
}

func (s *Stage) indicated(form spec.Form, peer upon.ID, value any) {
	at := s.Indicate(string(form), peer, value)
	s.see(spec.Event{At: at, Verb: form.Verb(), Peer: peer}, value)
	if s.Repeats == 0 || s.fresh(repetition{at, peer, form, printed(value)}) {
		s.news++
	}
	for i := 0; i < len(s.cued); i++ {
		c := s.cued[i]
		if c.At == at && !s.spent(c) && answers(c, form, value) && s.Refusal(c) == "" {
			s.cued = slices.Delete(s.cued, i, i+1)
			i--
			r := s.stack.request(c.Verb)
			s.React(string(r.form), c.Peer, c.Args)
			s.do(r, c)
		}
	}
}

// answers reports whether an indication is the cue of a call.
func answers(c spec.Call, form spec.Form, value any) bool {
	return c.When.Verb == form.Verb() && (c.When.Value == "" || c.When.Value == printed(value))
}

func (s *Stage) do(r *request, c spec.Call) {
	t := &s.tops[c.At]
	s.see(t.next(r, c), nil)
	if s.stack.guarded {
		c.Seen = s.seen(c.At)
	}
	if number := t.asked + 1; s.stack.answers {
		c.Answer = func(verb string, value any) {
			s.indicated(s.stack.answer(verb), 0, spec.Reply{To: number, Value: value})
		}
	}
	t.do(r, c)
}

// next gives the event of a request that is about to be made.
func (t *top) next(r *request, c spec.Call) spec.Event {
	return spec.Event{At: c.At, Verb: r.verb, Peer: c.Peer, Args: c.Args, Number: t.asked + 1}
}

func (t *top) do(r *request, c spec.Call) {
	if r.once {
		t.spent = append(t.spent, r)
	}
	c.Process, t.asked = t.process, t.asked+1
	r.do(t.module, c)
}

func (s *Stage) spent(c spec.Call) bool { return s.tops[c.At].hasSpent(c) }

func (t *top) hasSpent(c spec.Call) bool {
	return slices.ContainsFunc(t.spent, func(r *request) bool { return strings.EqualFold(r.verb, c.Verb) })
}

// fresh counts an indication, and reports whether it is still news.
func (s *Stage) fresh(r repetition) bool {
	if _, longest := s.TimerRange(); longest != s.longest || s.repeated == nil {
		s.longest, s.repeated = longest, map[repetition]int{}
	}
	s.repeated[r]++
	const few = 3
	return s.repeated[r] <= s.Repeats && (s.repeated[r] <= few || 2*s.Spent() < s.Config().Budget)
}

func printed(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	if r, ok := value.(spec.Reply); ok {
		return printed(r.Value)
	}
	return fmt.Sprint(value)
}

// ErrCall is the error for a call that fits no request of the specification.
var ErrCall = errors.New("the workload has a call that fits no request of its specification")

// Make makes a request as one step or, if it has a cue, gets it ready.
func (s *Stage) Make(c spec.Call) error {
	r, n := s.stack.request(c.Verb), upon.ID(len(s.tops))
	switch {
	case s.Err() != nil:
		return s.Err()
	case r == nil || len(c.Args) != r.slots || min(c.At, c.Peer) < 0 || max(c.At, c.Peer) >= n:
		return fmt.Errorf("%w: %+v", ErrCall, c)
	case c.When != nil:
		s.cued = append(s.cued, c)
		return nil
	case s.spent(c) && !s.Down(c.At):
		return mistake("Keep one of the two lines.", "%s %s only once", s.Config().Names.Of(c.At), r.verb)
	case s.Refusal(c) != "" && !s.Down(c.At):
		return mistake("Move this line, or delete it.", "%s %s", s.Config().Names.Of(c.At), s.Refusal(c))
	case objection(r.rejects, c, s.seen) != "" && !s.Down(c.At):
		return mistake("Mend this line, or delete it.", "%s %s", s.Config().Names.Of(c.At), objection(r.rejects, c, s.seen))
	}
	return s.Request(c.At, string(r.form), c.Peer, c.Args, func() { s.do(r, c) })
}

// Calm settles the run, with the application's indications as what there is to see.
// Of calm it takes only the delays.
func (s *Stage) Calm(calm sim.Calm) error {
	clear(s.repeated)
	calm.Restless = s.stack.Restless
	calm.Patience, calm.Progress, calm.Missing = s.Patience, func() int { return s.news }, s.Missing
	return s.SettleWith(calm)
}

// Missing reports whether an awaited property is still waiting for something.
func (s *Stage) Missing() bool {
	return slices.ContainsFunc(s.Awaited, func(p spec.Property) bool { return p.Liveness && p.Judge(s.History()) != nil })
}

// History is that of the run so far. It is good until the next move.
func (s *Stage) History() *spec.History {
	if t := s.Trace(); s.read != [3]int{s.Spent(), t.Lull, len(t.Events)} {
		s.read = [3]int{s.Spent(), t.Lull, len(t.Events)}
		s.history.Read(t)
	}
	return &s.history
}

// Judge gives the verdict of a property on the run so far. Liveness is inconclusive
// unless the run has settled, in a state where the model promises progress. A run
// that was cut short can violate safety, but not uphold it.
func (s *Stage) Judge(p spec.Property) (spec.Verdict, *spec.Violation) {
	if s.Breach() != nil || p.Liveness && (!s.Settled() || !s.Fair()) {
		return spec.Inconclusive, nil
	}
	switch v := p.Judge(s.History()); {
	case v != nil && v.Undecided:
		s.undecided = v.What
		return spec.Inconclusive, nil
	case v != nil:
		return spec.Violated, v
	case s.Err() != nil:
		return spec.Inconclusive, nil
	default:
		return spec.Holds, nil
	}
}

// Undecided says why some property could not be judged on this run, if its judge has given up.
func (s *Stage) Undecided() string { return s.undecided }

// Effort is [sim.World.Spent], and the like cost of picking the messages that lines name.
func (s *Stage) Effort() int { return s.Spent() + s.picking }

// over reports whether a breach or the budget has ended the run.
func (s *Stage) over() bool { return s.Err() != nil }

// Breach is the breach of the contract that ended the run, or nil.
func (s *Stage) Breach() *upon.Breach {
	if s.Err() == nil {
		return nil
	}
	breach, _ := errors.AsType[*upon.Breach](s.Err())
	return breach
}
