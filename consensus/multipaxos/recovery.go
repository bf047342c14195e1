package multipaxos

import "github.com/upon/upon/consensus/smr"

// word is what stable storage has besides the votes. Decided may lag within an era: it is stored only with something
// that has to be, so it costs no write of its own.
type word struct{ Promised, Ballot, Decided int }

func (x *paxos) store() { x.stable.Store(word{x.promised, x.ballot, x.decided.Index}) }

func (x *paxos) vote(slot int, r smr.Record) {
	if x.votes.Put(slot, r); !x.p.Diskless() {
		x.store()
	}
}

// Start is upon event ⟨Init⟩ and ⟨Recovery⟩. In a new system the founder of the lowest rank stands at once.
func (x *paxos) Start(from smr.Mark) {
	w, found := x.stable.Load()
	x.promised, x.ballot, x.heir = w.Promised, w.Ballot, !found && smr.Lowest(from.Members) == x.p.Self()
	x.votes.Load(from)
	for x.decided = from; x.decided.Index < w.Decided; {
		x.commitNext()
	}
	x.pace.Wait()
}

// Skip is upon event ⟨Skip | mark⟩.
func (x *paxos) Skip(to smr.Mark) {
	if to.Index <= x.decided.Index {
		x.votes.Trim(to.Index)
		return
	}
	x.makeWay()
	era := x.decided.Era
	x.votes.Rebase(to) // LOG5: it keeps its votes for the slots beyond
	if x.decided, x.asked = to, false; to.Era != era {
		x.beginEra()
	} else if x.promises != nil {
		x.prepare()
	}
}
