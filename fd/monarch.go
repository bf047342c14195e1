package fd

import "github.com/upon/upon"

// Monarch is the eventual leader detector that follows a line of succession.
//
// Agreeing on a leader is as hard as consensus if the agreement must hold at once. If
// it need only hold in the end, no message is needed: once everyone suspects exactly
// the crashed processes, the first in rank that is not suspected is the same for all.
//
//	Implements  the eventual leader detector Ω (ELD1, ELD2)
//	Uses        the eventually perfect failure detector
//	Model       that of the detector; any number of crashes
//	Cost        no message
//
// Why it works:
//
//   - ELD1: in the end every crashed process is suspected (EPFD1), so none is trusted.
//   - ELD2: in the end no correct one is (EPFD2), so all compute from the same set.
type Monarch struct {
	p *upon.Process

	suspected upon.Group
	leader    *Trust
}

// NewMonarch builds Ω. The detector must be ◇P: with ◇S, processes could disagree for
// ever about who is ahead of the one that all spare.
func NewMonarch(p *upon.Process, detector Suspector) *Monarch {
	d := &Monarch{p: p}
	d.leader = NewTrust(p.Mount("omega", d))
	detector.OnSuspect(d.onSuspect)
	detector.OnRestore(d.onRestore)
	d.elect() // ELD1: if nobody is ever suspected, no other event comes
	return d
}

// OnTrust subscribes to ⟨Ω, Trust | leader⟩.
func (d *Monarch) OnTrust(h func(upon.ID)) { d.leader.OnTrust(h) }

// upon event ⟨◇P, Suspect | q⟩
func (d *Monarch) onSuspect(q upon.ID) {
	d.suspected.Add(q)
	d.elect()
}

// upon event ⟨◇P, Restore | q⟩
func (d *Monarch) onRestore(q upon.ID) {
	d.suspected.Remove(q)
	d.elect() // ELD2: a process that was wrongly deposed takes its place back
}

// upon leader ≠ the first in rank of Π \ suspected
func (d *Monarch) elect() {
	for _, q := range d.p.All() {
		if !d.suspected.Has(q) {
			d.leader.Set(q)
			return
		}
	}
}
