package smr

import "github.com/upon/upon"

// Protocol agrees on a sequence of entries, numbered from 1, of which its leader proposes each. [NewLog] makes a [Log] of one.
//
//   - Every process commits the same entry at an index, and commits in order.
//   - A leader first appends an [Opening]. What it appends is committed in that order, unless its reign ends.
//   - In the end there is one leader, whose entries every process commits, or is told that it is behind.
type Protocol interface {
	// Name tells its stable storage from that of any other protocol.
	Name() string
	// Start is its first request, after a recovery too. It is to commit what follows the mark. The constructor loads no
	// entry from stable storage, since the modules above have yet to say what types they use.
	Start(from Mark)
	// Status says where it stands, and changes nothing.
	Status() Status
	// Append requests an entry of a leader that has Room, and a [Change] only of one that is Settled.
	Append(Entry)
	// Tell has a leader let a process know now what is committed, where that would wait for the next heartbeat.
	Tell(q upon.ID)
	// Skip says that a checkpoint stands for the entries up to a mark, which it need not commit if it has not, nor keep.
	Skip(to Mark)
	// Restrain says what the process may do from now on.
	Restrain(Restraint)
	// OnCommit subscribes to ⟨Commit | index, record⟩.
	OnCommit(func(Commit))
	// OnBeat subscribes to ⟨Beat⟩: a leader has sent its heartbeats, or another process has got one. It is the time to resend.
	OnBeat(func(struct{}))
	// OnBehind subscribes to ⟨Behind | q⟩: this process needs entries for which q has only a checkpoint. It recurs while that is so.
	OnBehind(func(q upon.ID))
}

// Nobody is the leader while none is known.
const Nobody upon.ID = -1

// Status is where a protocol stands at one process.
type Status struct {
	// Reign is the latest that it has voted in. To vote for another leader would change it.
	Reign  Reign
	Leader upon.ID

	// The rest is for a leader.

	Members   upon.Group // whose majority commits its next entry
	Committed int
	Room      bool // for another entry
	Current   bool // it has committed its Opening, and so all that was committed before its reign
	Settled   bool // the members may change
}

// Reign is a term or a ballot. It has at most one leader, in one life of that process.
type Reign struct{ Era, Number int }

// Show leaves out the era while that is the first.
func (r Reign) Show(func(upon.ID) string) any {
	if r.Era > 0 {
		return []int{r.Era, r.Number}
	}
	return r.Number
}

// Restraint is what keeps a process from voting.
type Restraint uint8

// The restraints.
const (
	Free Restraint = iota
	// Pledged has granted a lease: it elects nobody, not even itself.
	Pledged
	// Mute may have lost its stable storage: it elects nobody, and counts towards no commit.
	Mute
)

func (r Restraint) String() string { return [...]string{"free", "pledged", "mute"}[r] }

// Entry is an [Opening], a [Change], nil for a gap, or something that a protocol need not look into.
type Entry = any

// Opening is the first entry of a leader, and begins an [Epoch].
type Opening struct{ Leader upon.ID }

// Change is an entry that gives the members. It differs from the one before by at most one process.
type Change struct {
	Members upon.Group
	// Nonce, if not zero, is that of a process which Rejoins, having lost its stable storage.
	Rejoins upon.ID
	Nonce   int
}

// Show leaves out the process if none rejoins.
func (c Change) Show(func(upon.ID) string) any {
	if c.Nonce != 0 {
		type rejoins Change
		return rejoins(c)
	}
	type change struct{ Members upon.Group }
	return change{c.Members}
}

// Record is an entry with the term or the ballot in which it was proposed.
type Record struct {
	Term  int
	Entry Entry
}

// Show leaves out the name of the type.
func (r Record) Show(func(upon.ID) string) any {
	return struct {
		Term  int
		Entry Entry
	}(r)
}

// Commit is a record with its index.
type Commit struct {
	Index int
	Record
}

// Mark is what a protocol must know of the committed entries up to some index, once they are gone.
type Mark struct {
	Index, Term int        // of the last
	Era         int        // the index of the last Change, or 0
	Members     upon.Group // by that, or the founders
}

// After gives the mark that is one record further.
func (m Mark) After(r Record) Mark {
	m.Index, m.Term = m.Index+1, r.Term
	if change, ok := r.Entry.(Change); ok {
		m.Era, m.Members = m.Index, change.Members
	}
	return m
}

// Quorum reports whether some processes include a majority of the members.
func Quorum(p *upon.Process, some, members upon.Group) bool {
	return some.Intersection(members).Len() >= p.MajorityOf(members)
}

// Lowest gives the process of the lowest rank in a group, or Nobody.
func Lowest(g upon.Group) upon.ID {
	for q := range g.All() {
		return q
	}
	return Nobody
}

// SendToOthers sends a message to each process of a group but this one.
func SendToOthers(p *upon.Process, net upon.Network, g upon.Group, m any) {
	for q := range g.All() {
		if q != p.Self() {
			net.Send(q, m)
		}
	}
}

// life tells one run of a process from all before: by the count of its starts, since it last rejoined at some index.
type life struct{ Rejoined, Starts int }

func (l life) after(other life) bool {
	return l.Rejoined > other.Rejoined || l.Rejoined == other.Rejoined && l.Starts > other.Starts
}

func (l life) Show(func(upon.ID) string) any {
	if l.Rejoined > 0 {
		return []int{l.Rejoined, l.Starts}
	}
	return l.Starts
}
