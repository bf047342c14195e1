package smr

import "github.com/upon/upon"

// Replicas stay alike only if the machine is deterministic and its memory sound, and replication hides it when they are not.
// So now and then a call for an audit goes through the log. Each replica takes its checksum at that very position, and
// sends it through the log in turn, where all the others compare it with their own.

// Divergence says that some replicas have had another state than this one.
type Divergence struct {
	Position int
	// Others are those whose checksums have differed so far, and Alike those whose have not, this one included.
	Others, Alike upon.Group
}

// audit is what a pack may carry besides commands.
type audit struct {
	Called   bool
	Position int // of the checksum, or 0
	Checksum uint64
}

// auditor has the latest audit.
type auditor struct {
	checksum uint64
	findings Divergence
}

// Audit requests that the replicas compare their checksums. A leader does so by itself, at each of its checkpoints.
func (r *Replica[C, R]) Audit() { r.draft(0).pack.Audit.Called = true }

// OnDiverge subscribes to ⟨Diverge | d⟩. It comes with the first checksum that differs, and with each of that audit after it.
func (r *Replica[C, R]) OnDiverge(h func(Divergence)) { r.diverged.Handle(h) }

func (r *Replica[C, R]) onAudit(q upon.ID, a audit) {
	if f := &r.auditor.findings; a.Position != 0 && a.Position == f.Position && q != r.p.Self() {
		if a.Checksum == r.auditor.checksum {
			f.Alike.Add(q)
		} else {
			f.Others.Add(q)
		}
		if f.Others.Len() > 0 {
			r.diverged.Trigger(*f)
		}
	}
	if a.Called {
		r.position++
		r.auditor = auditor{r.machine.Checksum(), Divergence{Position: r.position, Alike: upon.GroupOf(r.p.Self())}}
		own := &r.draft(0).pack.Audit
		own.Position, own.Checksum = r.position, r.auditor.checksum
	}
}
