package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

// MaxRound is the last round that can be asked for by number.
const MaxRound = 10_000

// Paced is a runner of rounds, as the simulator sees it.
type Paced interface {
	// Speak sends the messages of its next round, and Hear ends that round.
	Speak()
	Hear()
	// State reports whether it has started, and whether it has halted.
	State() (started, halted bool)
}

// Pace is how package oracle attaches a runner to a process.
func Pace(p *upon.Process, runner Paced) {
	const did, remedy = "asked for oracle.LockStep", "Use a runner of package round, or a model in lock step, such as sim.LockStep."
	ours := simulated(p, did, remedy)
	if model := ours.world.config.Model; !model.LockStep {
		panic(&upon.Breach{Kind: upon.NoOracle, What: fmt.Sprintf("%s, which this %s model does not have", did, model.name()), Remedy: remedy})
	}
	ours.paced = append(ours.paced, runner)
}

func (p *process) running() bool {
	return slices.ContainsFunc(p.paced, func(r Paced) bool {
		started, halted := r.State()
		return started && !halted
	})
}

func (p *process) halted() bool {
	return p.paced != nil && !slices.ContainsFunc(p.paced, func(r Paced) bool {
		_, halted := r.State()
		return !halted
	})
}

// Stepping reports whether another round in lock step would do anything.
func (w *World) Stepping() bool {
	if !w.config.Model.LockStep {
		return false
	}
	for i := range w.processes {
		if p := &w.processes[i]; !w.down.Has(p.id) && p.running() {
			return true
		}
	}
	for range w.network.from(0) {
		return true
	}
	return false
}

// Round gives the latest round to have begun, or 0, and whether it has yet to end.
func (w *World) Round() (round int, underWay bool) { return w.round, w.midRound }

// BeginRound plays on in lock step, with no fault, until the messages of a round are in flight.
// Crashes, losses and lies that come next fall in that round.
func (w *World) BeginRound(round int) error {
	if err := w.needRound(round); err != nil {
		return err
	}
	if round == w.round && !w.midRound {
		return refuse("Move this up.", "round %d is over", round)
	}
	for w.err == nil && w.round < round {
		w.endRound()
		w.beginRound()
	}
	return w.err
}

// EndRound plays on in lock step, with no more faults, to the end of a round: each process that is
// up receives all that is in flight for it, and takes its transition.
func (w *World) EndRound(round int) error {
	err := w.needRound(round)
	if err == nil && round > w.round {
		err = w.BeginRound(round)
	}
	if err == nil {
		w.endRound()
	}
	return cmp.Or(err, w.err)
}

func (w *World) needRound(round int) error {
	switch {
	case w.err != nil:
		return w.err
	case !w.config.Model.LockStep:
		return refuse(`Leave out the round. Where a message has one, "round=2" picks it.`, "this %s model does not go in lock step", w.config.Model.name())
	case round < 1 || round > MaxRound:
		return refuse("Name another round.", "rounds count from 1 to %d", MaxRound)
	case round < w.round:
		return refuse("Put the lines in the order of their rounds.", "round %d is over, and round %d has begun", round, w.round)
	}
	return nil
}

func (w *World) beginRound() {
	if !w.move(trace.Event{Kind: trace.Round, Auto: true, Message: w.round + 1}) {
		return
	}
	w.round, w.midRound = w.round+1, true
	for i := range w.processes {
		w.speak(&w.processes[i])
	}
}

func (w *World) speak(p *process) { w.pace(p, trace.Speak, Paced.Speak) }

func (w *World) hear(p *process) {
	running, event := p.running(), len(w.events)
	if w.pace(p, trace.Hear, Paced.Hear); running && event < len(w.events) && p.halted() {
		w.events[event].Name = trace.Halts
	}
}

func (w *World) pace(p *process, kind trace.Kind, step func(Paced)) {
	if w.down.Has(p.id) || !p.running() || !w.begin(trace.Event{Kind: kind, Auto: true, At: p.id}) {
		return
	}
	w.end(p, p.host.Do(func() {
		for _, runner := range p.paced {
			step(runner)
		}
	}))
}

// endRound leaves for the next round what a process sends as it receives.
func (w *World) endRound() {
	if !w.midRound {
		return
	}
	w.midRound = false
	if len(w.inboxes) < w.config.N {
		w.inboxes = make([][]int, w.config.N)
	}
	for m := range w.network.from(0) {
		w.inboxes[m.To] = append(w.inboxes[m.To], m.Number)
	}
	for i := range w.processes {
		p := &w.processes[i]
		halted := p.halted()
		for _, number := range w.inboxes[i] {
			if m := w.network.get(number); halted {
				w.network.remove(m)
			} else {
				w.receive(m, true)
			}
		}
		w.inboxes[i] = w.inboxes[i][:0]
		w.hear(p)
	}
}

// QuietRounds is how long a run in lock step goes on, if its processes do not halt, once it has
// nothing new to show and nothing is missing.
func QuietRounds(n int) int { return 3*n + 8 }

// settleInRounds goes on until all have halted. If they do not, and something is missing, it waits
// for half the budget; or for all of it if luck may yet help, which is then inconclusive.
func (w *World) settleInRounds(calm Calm) error {
	w.move(trace.Event{Kind: trace.Settle})
	w.endRound()
	lull := lull{world: w, calm: calm}
	seen, quiet, missing, enough := lull.count(), 0, true, QuietRounds(w.config.N)
	for w.err == nil && w.Stepping() {
		if quiet == enough && calm.Missing != nil {
			missing = calm.Missing()
		}
		spent := 2*w.Spent() >= w.config.Budget || calm.Patience == Usual && quiet >= 4*enough
		if quiet >= enough && (!missing || spent && w.Seed() == 0) {
			return w.finish(fmt.Sprintf("nothing new in %d rounds", quiet))
		}
		w.beginRound()
		w.endRound()
		if quiet++; lull.count() != seen {
			seen, quiet = lull.count(), 0
		}
	}
	return w.finish("")
}
