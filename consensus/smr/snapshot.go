package smr

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// The parts of a replica's checkpoint are a summary, some lists of the outcomes that it keeps, and the machine's snapshot in strings.
type (
	summary struct {
		Position, Horizon int
		Recent            [][]int // how many outcomes there are for each replica's last packs
	}
	// kept is the last outcome of a client or, with no client, the next of those that the summary counts.
	kept[R any] struct {
		Client           string
		Number, Position int
		Outcome          outcome[R]
	}
)

func (r *Replica[C, R]) save() []any {
	s := summary{r.position, r.sessions.horizon, make([][]int, len(r.recent))}
	var all []kept[R]
	for q, packs := range r.recent {
		for _, outcomes := range packs {
			s.Recent[q] = append(s.Recent[q], len(outcomes))
			for _, o := range outcomes {
				all = append(all, kept[R]{Outcome: o})
			}
		}
	}
	for client, one := range r.sessions.of.All() { // a command that is tried again after a checkpoint must still count once
		all = append(all, kept[R]{client, one.number, one.position, one.outcome})
	}
	parts, snapshot := r.appendLists([]any{s}, all), r.machine.Snapshot()
	for piece := range slices.Chunk(snapshot, MaxMessage/2) {
		parts = append(parts, string(piece))
	}
	if r.taken = len(snapshot); r.epoch.Leader == r.p.Self() {
		r.Audit()
	}
	return parts
}

// appendLists leaves out a result that would make the whole checkpoint unfit.
func (r *Replica[C, R]) appendLists(parts []any, all []kept[R]) []any {
	const framing = 128
	first, bytes := 0, 0
	for i := range all {
		size := value.Size(all[i].Outcome.Result, MaxCommand)
		if size > MaxCommand || upon.Unfit(r.p, all[i].Outcome.Result) != nil {
			all[i].Outcome, size = outcome[R]{Refusal: resultLost}, 0
		}
		if bytes += framing + len(all[i].Client) + size; bytes > batchBytes || i == len(all)-1 {
			parts, first, bytes = append(parts, all[first:i+1]), i+1, 0
		}
	}
	return parts
}

// upon event ⟨log, Restore | parts⟩
func (r *Replica[C, R]) onRestore(parts []any) {
	s := parts[0].(summary)
	r.position, r.sessions = s.Position, sessions[R]{horizon: s.Horizon}
	var recent []outcome[R]
	var snapshot []byte
	for _, part := range parts[1:] {
		piece, _ := part.(string)
		list, _ := part.([]kept[R])
		snapshot = append(snapshot, piece...)
		for _, k := range list {
			if k.Client == "" {
				recent = append(recent, k.Outcome)
			} else {
				r.sessions.of.Put(k.Client, session[R]{k.Number, k.Position, k.Outcome})
			}
		}
	}
	for q, sizes := range s.Recent {
		r.recent[q] = nil
		for _, size := range sizes {
			r.recent[q], recent = append(r.recent[q], recent[:size]), recent[size:]
		}
	}
	r.grown, r.taken = 0, len(snapshot)
	if err := r.machine.Restore(snapshot); err != nil {
		panic(misuse(fmt.Sprintf("has a machine that cannot restore a snapshot: %v", err),
			"Restore must read whatever Snapshot has written, in this version of the program and in those before."))
	}
}
