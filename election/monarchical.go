package election

import (
	"github.com/upon/upon"
	"github.com/upon/upon/fd"
)

// Monarchical is election by a line of succession.
//
// The hard part of an election is to know who is there to be elected. A perfect detector says just
// that, so no vote is needed: the highest in rank that has not crashed reigns.
//
//	Implements  leader election (LE1, LE2, LE4)
//	Uses        the perfect failure detector
//	Model       fail-stop: any number of crashes
//	Cost        no message
//
// Why it works:
//
//   - LE1: in the end all have detected exactly the crashed processes (PFD1, PFD2).
//   - LE4, hence LE2: a process is passed over only once it is detected, and so has crashed (PFD2).
type Monarchical struct {
	elect *upon.Indication[upon.ID]

	detected upon.Group
	leader   upon.ID
}

// NewMonarchical builds leader election.
func NewMonarchical(p *upon.Process, detector fd.Perfect) *Monarchical {
	le := &Monarchical{leader: upon.ID(p.N() - 1)}
	le.elect = upon.NewIndication[upon.ID](p.Mount("le", le), "Leader")
	detector.OnCrash(le.onCrash)
	return le
}

// OnElect subscribes to ⟨le, Leader | p⟩, and first tells who reigns now.
func (le *Monarchical) OnElect(h func(upon.ID)) { le.elect.HandleAfter([]upon.ID{le.leader}, h) }

// upon event ⟨P, Crash | q⟩
func (le *Monarchical) onCrash(q upon.ID) {
	if le.detected.Add(q); q != le.leader {
		return
	}
	for le.detected.Has(le.leader) { // LE1: the heir may have died first
		le.leader--
	}
	le.elect.Trigger(le.leader)
}
