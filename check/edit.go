package check

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

// These are the shrinker's edits. None changes the script that it is given, and none
// has to be right: the shrinker keeps only what still fails.

func edited(script *scenario.Script, lines []scenario.Line) *scenario.Script {
	changed := *script
	changed.Lines = lines
	return &changed
}

// simpler gives the script's lines with line i made simpler, in each way there is.
func simpler(script *scenario.Script, i int) (variants [][]scenario.Line) {
	vary := func(change func(*scenario.Line)) {
		lines := slices.Clone(script.Lines)
		change(&lines[i])
		variants = append(variants, lines)
	}
	postpone := func(l scenario.Line) {
		for end := i + 1; end < len(script.Lines) && script.Lines[end].Op != scenario.Settle; end++ {
			variants = append(variants, slices.Concat(script.Lines[:i], script.Lines[i+1:end+1], []scenario.Line{l}, script.Lines[end+1:]))
		}
	}
	if script.Lines[i].Round > 1 {
		vary(func(l *scenario.Line) { l.Round-- })
	}
	for k := range options(script, script.Lines[i]) {
		vary(func(l *scenario.Line) {
			l.Call.Args = slices.Clone(l.Call.Args)
			l.Call.Args[k] = ""
		})
	}
	switch l := script.Lines[i]; {
	case l.Op == scenario.Say:
		for id := range l.Reaching.All() {
			fewer := *l.Reaching
			fewer.Remove(id)
			vary(func(l *scenario.Line) { l.Reaching = &fewer })
		}
	case l.Op == scenario.Crash:
		vary(func(l *scenario.Line) { l.Reaching, l.Silently = &upon.Group{}, false })
		vary(func(l *scenario.Line) { l.Reaching, l.Silently = nil, false })
		for only := range upon.ID(len(script.Names)) {
			vary(func(l *scenario.Line) { l.Reaching = new(upon.GroupOf(only)) })
		}
		// Later, the crash may come after steps that then need no line of their own.
		postpone(l)
	case l.Call.When != nil:
		vary(func(l *scenario.Line) { l.Call.When = nil })
		l.Call.When = nil
		postpone(l)
	case l.ForGood, l.Blank:
		vary(func(l *scenario.Line) { l.ForGood, l.Blank = false, false })
	case l.Op == scenario.Idle:
		vary(func(l *scenario.Line) { l.Op = scenario.Wait })
	case l.Pick.Nth > 0:
		vary(func(l *scenario.Line) { l.Pick.Nth = 0 })
	case l.Op == scenario.Settle && l.Time > 0:
		vary(func(l *scenario.Line) { l.Time, l.Seed = 0, 0 })
		vary(func(l *scenario.Line) { l.Bursts = true })
		vary(func(l *scenario.Line) { l.Time = (l.Time / 2).Truncate(time.Millisecond) })
	}
	return variants
}

// options gives the places of the words of a request that could have been left out.
func options(script *scenario.Script, l scenario.Line) iter.Seq[int] {
	return func(yield func(int) bool) {
		if l.Op != scenario.Request {
			return
		}
		_, leads := trace.Options(script.Stack.Form(l.Call.Verb))
		for k := len(l.Call.Args) - len(leads); k < len(l.Call.Args); k++ {
			if l.Call.Args[k] != "" && !yield(k) {
				return
			}
		}
	}
}

// renamed gives each process a new ID. The lines of one whose ID is negative go.
func renamed(script *scenario.Script, n int, to func(upon.ID) upon.ID) *scenario.Script {
	all := func(ids []upon.ID) (kept []upon.ID) {
		for _, id := range ids {
			if to(id) >= 0 {
				kept = append(kept, to(id))
			}
		}
		return kept
	}
	changed := edited(script, nil)
	changed.Names = trace.Numbered(n)
	for _, l := range script.Lines {
		var sayable bool
		if l.Said, sayable = l.Said.Renamed(to); !sayable || slices.ContainsFunc(involved(l), func(id upon.ID) bool { return to(id) < 0 }) {
			continue
		}
		l.At, l.Peer = max(to(l.At), 0), max(to(l.Peer), 0)
		l.Call.At, l.Call.Peer = max(to(l.Call.At), 0), max(to(l.Call.Peer), 0)
		if l.Reaching != nil {
			l.Reaching = new(upon.GroupOf(all(slices.Collect(l.Reaching.All()))...))
		}
		l.Sides = slices.Clone(l.Sides)
		for i, side := range l.Sides {
			l.Sides[i] = all(side)
		}
		changed.Lines = append(changed.Lines, l)
	}
	return changed
}

// involved gives the processes without which a line makes no sense.
func involved(l scenario.Line) []upon.ID {
	switch l.Op {
	case scenario.Request, scenario.Crash, scenario.Recover, scenario.Omit, scenario.Lie, scenario.Say, scenario.Draw, scenario.Idle, scenario.Timeout:
		return []upon.ID{l.At}
	case scenario.Wait, scenario.Partition, scenario.Heal, scenario.EndRound, scenario.Loop, scenario.Settle, scenario.Repeat, scenario.Expect:
		return nil
	default:
		return []upon.ID{l.At, l.Peer}
	}
}

func without(script *scenario.Script, gone upon.ID) *scenario.Script {
	return renamed(script, len(script.Names)-1, func(id upon.ID) upon.ID {
		switch {
		case id == gone:
			return -1
		case id > gone:
			return id - 1
		default:
			return id
		}
	})
}

// orderedProcesses numbers the processes in the order in which they appear.
func orderedProcesses(script *scenario.Script) *scenario.Script {
	var order []upon.ID
	appear := func(ids ...upon.ID) {
		for _, id := range ids {
			if !slices.Contains(order, id) {
				order = append(order, id)
			}
		}
	}
	for _, l := range script.Lines {
		if appear(involved(l)...); l.Reaching != nil {
			appear(slices.Collect(l.Reaching.All())...)
		}
	}
	for id := range upon.ID(len(script.Names)) {
		appear(id)
	}
	return renamed(byPosition(script), len(order), func(id upon.ID) upon.ID { return upon.ID(slices.Index(order, id)) })
}

func byPosition(script *scenario.Script) *scenario.Script {
	changed := edited(script, slices.Clone(script.Lines))
	for i := range changed.Lines {
		changed.Lines[i].Pick = changed.Lines[i].Pick.ByPosition()
	}
	return changed
}

// distinctValues gives each request values of its own, so that two are equal in a
// counterexample only if that matters.
func distinctValues(script *scenario.Script) *scenario.Script { return renumbered(script, true) }

// orderedValues turns m7, m3, m7 into m1, m2, m1.
func orderedValues(script *scenario.Script) *scenario.Script { return renumbered(script, false) }

var numbered = regexp.MustCompile(`^(\pL+)\d+$`)

func renumbered(script *scenario.Script, distinct bool) *scenario.Script {
	changed := byPosition(script)
	latest, counts := map[string]string{}, map[string]int{}
	for i := range changed.Lines {
		call := &changed.Lines[i].Call
		if call.When != nil && latest[call.When.Value] != "" {
			call.When = &spec.Cue{Verb: call.When.Verb, Value: latest[call.When.Value]}
		}
		call.Args = slices.Clone(call.Args)
		for k, arg := range call.Args {
			if m := numbered.FindStringSubmatch(arg); m != nil {
				if distinct || latest[arg] == "" {
					counts[m[1]]++
					latest[arg] = m[1] + strconv.Itoa(counts[m[1]])
				}
				call.Args[k] = latest[arg]
			}
		}
	}
	return changed
}
