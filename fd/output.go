package fd

import (
	"iter"
	"slices"

	"github.com/upon/upon"
)

// These three are the output side of a detector. Each is a variable that triggers an
// indication when it changes, and only then, and that tells a late subscriber its value.

// Crashes is the pseudocode's "detected". It is a [Perfect].
type Crashes struct {
	module  *upon.Module
	members upon.Group
	crash   *upon.Indication[upon.ID]
}

// NewCrashes gives a module the indication Crash.
func NewCrashes(m *upon.Module) *Crashes {
	m.Process().AssumeSynchrony()
	return &Crashes{module: m, crash: upon.NewIndication[upon.ID](m, "Crash")}
}

// Add triggers ⟨Crash | q⟩, unless it has before.
func (c *Crashes) Add(q upon.ID) {
	if c.members.Add(q) {
		c.module.Condemn(q) // PFD2: if the bound was wrong, q must not live on
		c.crash.Trigger(q)
	}
}

// Has reports whether q has been added.
func (c *Crashes) Has(q upon.ID) bool { return c.members.Has(q) }

// All iterates in rank order.
func (c *Crashes) All() iter.Seq[upon.ID] { return c.members.All() }

// OnCrash subscribes to ⟨Crash | q⟩.
func (c *Crashes) OnCrash(h func(upon.ID)) { c.crash.HandleAfter(slices.Collect(c.All()), h) }

// Suspicions is the pseudocode's "suspected". It is a [Suspector].
type Suspicions struct {
	members          upon.Group
	suspect, restore *upon.Indication[upon.ID]
}

// NewSuspicions gives a module the indications Suspect and Restore.
func NewSuspicions(m *upon.Module) *Suspicions {
	return &Suspicions{suspect: upon.NewIndication[upon.ID](m, "Suspect"), restore: upon.NewIndication[upon.ID](m, "Restore")}
}

// Add triggers ⟨Suspect | q⟩, unless q is suspected already.
func (s *Suspicions) Add(q upon.ID) {
	if s.members.Add(q) {
		s.suspect.Trigger(q)
	}
}

// Remove triggers ⟨Restore | q⟩ if q is suspected, and reports whether it was.
func (s *Suspicions) Remove(q upon.ID) bool {
	was := s.members.Remove(q)
	if was {
		s.restore.Trigger(q)
	}
	return was
}

// Has reports whether q is suspected.
func (s *Suspicions) Has(q upon.ID) bool { return s.members.Has(q) }

// All iterates in rank order.
func (s *Suspicions) All() iter.Seq[upon.ID] { return s.members.All() }

// OnSuspect subscribes to ⟨Suspect | q⟩.
func (s *Suspicions) OnSuspect(h func(upon.ID)) { s.suspect.HandleAfter(slices.Collect(s.All()), h) }

// OnRestore subscribes to ⟨Restore | q⟩.
func (s *Suspicions) OnRestore(h func(upon.ID)) { s.restore.HandleAfter(nil, h) }

// Trust is the pseudocode's "leader". It is a [Leader].
type Trust struct {
	leader upon.Group // at most one
	trust  *upon.Indication[upon.ID]
}

// NewTrust gives a module the indication Trust.
func NewTrust(m *upon.Module) *Trust { return &Trust{trust: upon.NewIndication[upon.ID](m, "Trust")} }

// Set triggers ⟨Trust | leader⟩, unless that is the leader already.
func (t *Trust) Set(leader upon.ID) {
	if !t.leader.Has(leader) {
		t.leader = upon.GroupOf(leader)
		t.trust.Trigger(leader)
	}
}

// All gives the leader, if there is one yet.
func (t *Trust) All() iter.Seq[upon.ID] { return t.leader.All() }

// OnTrust subscribes to ⟨Trust | leader⟩.
func (t *Trust) OnTrust(h func(upon.ID)) { t.trust.HandleAfter(slices.Collect(t.All()), h) }

// AsSuspector lets P stand in for any class that suspects: it never restores.
func AsSuspector(d Perfect) Suspector { return neverWrong{d} }

type neverWrong struct{ Perfect }

func (d neverWrong) OnSuspect(h func(upon.ID)) { d.OnCrash(h) }
func (neverWrong) OnRestore(func(upon.ID))     {}
