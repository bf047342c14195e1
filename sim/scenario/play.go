package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim"
)

// Config is what a [Stage] is opened with to play the script.
func (s *Script) Config() sim.Config {
	requests, forced := 0, make([][]int, len(s.Names))
	for _, l := range s.Lines {
		switch l.Op {
		case Request:
			requests++
		case Draw:
			forced[l.At] = append(forced[l.At], int(l.Seed))
		}
	}
	budget, step := Limits(len(s.Names), requests)
	return sim.Config{
		Model: s.Stack.Model, N: len(s.Names), Names: s.Names, Roles: s.Roles, Seed: s.Seed, Forced: forced,
		OwnCopiesAtOnce: !s.OwnCopiesDelayed, Vigilant: true, Budget: budget, StepLimit: step,
	}
}

// Play runs the script on a stage that has been opened for it, and checks its
// expectations. A line that cannot be played ends it with an [*Error]. If the run
// itself ends early, which the stage then tells, the remaining moves are skipped.
func (s *Script) Play(stage *Stage) ([]Check, error) {
	var checks []Check
	for _, l := range s.Lines {
		if l.property != nil && !s.Stack.Promises(*l.property) {
			stage.Awaited = append(slices.Clip(stage.Awaited), *l.property)
		}
	}
	for _, l := range s.Lines {
		if stage.Playing != nil {
			_ = stage.reach(l) // the rounds before a move are no part of it; the move reports any error
			stage.Playing(l)
		}
		var err error
		if l.Op == Expect {
			var check Check
			if check, err = l.expect(stage); err == nil {
				check.Line, check.Text = l.Number, l.source
				checks = append(checks, check)
			}
		} else {
			for i := 0; i < max(l.Times, 1) && err == nil; i++ {
				err = stage.perform(l, false)
			}
		}
		if err != nil && (l.Op == Expect || !stage.over()) {
			return checks, &Error{s.File, l.Number, err}
		}
	}
	for _, l := range s.Lines {
		if slices.ContainsFunc(stage.cued, func(c spec.Call) bool { return c.When == l.Call.When }) && !stage.over() {
			checks = append(checks, Check{Line: l.Number, Text: s.Write(l), Found: "That indication never came, so this request was never made."})
		}
	}
	_ = stage.Audit() // the stage keeps the breach
	return checks, nil
}

// Improvise plays what it can of a script that has been tampered with. It skips
// expectations and the lines that no longer apply, and settles for the nearest message.
func (s *Script) Improvise(stage *Stage) {
	for _, l := range s.Lines {
		if l.Op != Expect && !stage.over() {
			_ = stage.perform(l, true)
		}
	}
	_ = stage.Audit()
}

func (s *Stage) perform(l Line, lenient bool) error {
	if err := s.reach(l); err != nil {
		return err
	}
	switch l.Op {
	case EndRound:
		return s.EndRound(l.Round)
	case Lie:
		return s.Turn(l.At)
	case Say:
		return s.say(l)
	case Request:
		return s.Make(l.Call)
	case Receive:
		return s.onMessage(l, lenient, s.Receive)
	case Lose:
		return s.onMessage(l, lenient, s.Lose)
	case Duplicate:
		return s.onMessage(l, lenient, s.Duplicate)
	case Crash:
		return s.crash(l)
	case Recover:
		if l.Blank {
			return s.RecoverBlank(l.At)
		}
		return s.Recover(l.At)
	case Draw:
		return nil // see Config
	case Omit:
		return s.Omit(l.At)
	case Detect:
		return s.Detect(l.At, l.Peer)
	case Suspect:
		return s.Suspect(l.At, l.Peer, l.ForGood)
	case Restore:
		return s.Restore(l.At, l.Peer)
	case Trust:
		return s.Trust(l.At, l.Peer)
	case Timeout:
		return s.Timeout(l.At)
	case Idle:
		return s.Idle(l.At, l.Time)
	case Loop:
		return s.Loop()
	case Repeat:
		return s.Repeat()
	case Wait:
		return s.Wait(l.Time)
	case Partition:
		if l.OneWay {
			return s.PartitionOneWay(l.Sides...)
		}
		return s.Partition(l.Sides...)
	case Heal:
		return s.Heal()
	case Settle:
		return s.Calm(sim.Calm{Within: l.Time, Seed: l.Seed, Bursts: l.Bursts})
	default:
		return errors.New("this line is no move")
	}
}

// needInputs is for before any time passes: a process without its input would be as silent as if it had crashed.
func (s *Stage) needInputs() error {
	inputs := s.stack.Inputs != nil || s.stack.Model.LockStep && slices.ContainsFunc(s.stack.requests, func(r request) bool { return r.once })
	for id := upon.ID(0); inputs && int(id) < len(s.tops); id++ {
		if name := s.Config().Names.Of(id); s.tops[id].asked == 0 && !s.Down(id) {
			return mistake(fmt.Sprintf(`Put "%s %s" before the rounds.`, name, s.stack.requests[0].form), "%s has no input", name)
		}
	}
	return nil
}

// reach plays on to the round of a line.
func (s *Stage) reach(l Line) error {
	if l.Round > 0 || l.Op == Timeout || l.Op == Idle || l.Op == Wait || l.Op == Settle {
		if err := s.needInputs(); err != nil {
			return err
		}
	}
	if l.Round > 0 && l.Op != EndRound {
		return s.BeginRound(l.Round)
	}
	if _, underWay := s.Round(); s.stack.Model.LockStep && !underWay && (l.Op == Lose || l.Reaching != nil && l.Reaching.Len() > 0) {
		return mistake(`Add "in round 1", or another.`, "in lock step messages are in flight only during a round")
	}
	return nil
}

func (s *Stage) onMessage(l Line, lenient bool, move func(number int) error) error {
	c := s.Config()
	var all []*candidate
	if s.candidates == nil {
		s.candidates = map[int]*candidate{}
	}
	for m := range s.Between(l.Peer, l.At) {
		if s.candidates[m.Number] == nil {
			s.candidates[m.Number] = &candidate{number: m.Number, value: m.Value}
		}
		all = append(all, s.candidates[m.Number])
	}
	s.picking += 8 + 2*len(all)
	at := c.Names.Of(l.At)
	switch {
	case all != nil || lenient:
	case l.Op == Receive && c.Model.LockStep:
		return move(0) // which says why not
	case s.Down(l.At):
		return mistake("Move this before the crash.", "%s has crashed, and nothing reaches it", at)
	case l.At == l.Peer && c.OwnCopiesAtOnce:
		return mistake(`Delete this line, or add "own copies delayed" to the set-up.`, "%s gets its own copies at once", at)
	}
	link := "from " + c.Names.Of(l.Peer) + " to " + at
	number, err := l.Pick.choose(c.Names, link, all, l.Op == Receive && c.Model.Links == sim.FIFOLinks, lenient)
	if err != nil {
		return err
	}
	return move(number)
}

func (s *Stage) crash(l Line) error {
	if l.Silently {
		return s.CrashSilently(l.At)
	}
	if err := s.Crash(l.At); err != nil || l.Reaching == nil {
		return err
	}
	var lost []int
	for m := range s.InFlight() {
		if m.From == l.At && !l.Reaching.Has(m.To) {
			lost = append(lost, m.Number)
		}
	}
	for _, number := range slices.Backward(lost) { // as FIFO links require
		if err := s.Lose(number); err != nil {
			return err
		}
	}
	return nil
}
