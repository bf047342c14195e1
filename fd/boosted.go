package fd

import (
	"time"

	"github.com/upon/upon"
)

// Boosted is Chandra and Toueg's reduction of strong completeness to weak.
//
// A weakly complete detector may tell just one correct process of a crash. That one
// can tell the others, but would spread its mistakes as well. So everyone keeps
// passing its suspicions on, and a suspicion lasts only until the accused is heard.
//
//	Implements  strong completeness, with the accuracy of the detector below: it
//	            turns Q into P, W into S, ◇Q into ◇P and ◇W into ◇S
//	Uses        perfect links, a weakly complete detector
//	Model       asynchronous, any number of crashes
//	Cost        n² messages in each period
//
// Why it works:
//
//   - Completeness: some correct process accuses a crashed one for ever, to everyone,
//     and in the end the crashed one is heard no more.
//   - Accuracy: a process is suspected only if some detector below suspected it. Once
//     none does, the old accusations run out, and its next message clears it.
type Boosted struct {
	p  *upon.Process
	pl upon.Network

	weak      upon.Group // what the detector below suspects
	suspected *Suspicions
}

type accusation struct{ Suspects upon.Group }

// NewBoosted builds a strongly complete detector on pl, which must be perfect links.
func NewBoosted(p *upon.Process, pl upon.Network, weak Suspector, period time.Duration) *Boosted {
	d := &Boosted{p: p, pl: pl}
	m := p.Mount("boosted", d)
	d.suspected = NewSuspicions(m)
	weak.OnSuspect(d.onSuspect)
	weak.OnRestore(d.onRestore)
	upon.Deliver(pl, d.onAccusation)
	m.Every(period, d.onTimeout)
	return d
}

// OnSuspect subscribes to ⟨Suspect | q⟩.
func (d *Boosted) OnSuspect(h func(upon.ID)) { d.suspected.OnSuspect(h) }

// OnRestore subscribes to ⟨Restore | q⟩.
func (d *Boosted) OnRestore(h func(upon.ID)) { d.suspected.OnRestore(h) }

// upon event ⟨weak, Suspect | q⟩
func (d *Boosted) onSuspect(q upon.ID) { d.weak.Add(q) }

// upon event ⟨weak, Restore | q⟩
func (d *Boosted) onRestore(q upon.ID) { d.weak.Remove(q) }

// upon event ⟨Timeout⟩
func (d *Boosted) onTimeout() {
	var a any = accusation{d.weak}
	for _, q := range d.p.All() { // completeness: to itself too, since it may be the only witness
		d.pl.Send(q, a)
	}
}

// upon event ⟨pl, Deliver | p, [SUSPECTS, S]⟩
func (d *Boosted) onAccusation(p upon.ID, a accusation) {
	for q := range a.Suspects.All() {
		if q != p {
			d.suspected.Add(q)
		}
	}
	d.suspected.Remove(p) // accuracy: whoever speaks is alive
}
