// Package fd defines failure detectors: modules that tell a process which others
// have crashed. They gather a system's assumptions on time in one place, so that
// the algorithms above them need no clock.
//
// A class of detectors (Chandra and Toueg) is a choice of completeness, which is
// about the processes that crash, and of accuracy, which is about the others.
//
// Strong completeness: every crashed process is in the end suspected for good by
// every correct process. Weak completeness: by some correct process.
//
//	accuracy                                          strongly   weakly complete
//	strong: nobody is suspected before it crashes     P          Q
//	weak: some correct process is never suspected     S          W
//	in the end, no correct process is suspected       ◇P         ◇Q
//	in the end, some correct process is not           ◇S         ◇W
//
// [Heartbeat] and [Ping] are P, given a bound on delays. [Adaptive] is ◇P, given that
// some bound holds in the end. [Boosted] turns weak completeness into strong, and
// [Monarch] turns ◇P into Ω. Package oracle has one of each class for simulated runs,
// and package fdtest checks the properties.
//
// Every detector first tells a late subscriber what already holds.
package fd

import "github.com/upon/upon"

// Perfect is the perfect failure detector, P.
//
//   - PFD1, strong completeness: every process that crashes is in the end detected
//     by every correct process.
//   - PFD2, strong accuracy: a process is detected only after it has crashed.
//
// The notice of a crash may overtake the dead process's last messages.
type Perfect interface {
	// OnCrash subscribes to ⟨Crash | q⟩, which comes once for each q.
	OnCrash(func(q upon.ID))
}

// Suspector is a detector that may change its mind. The interface serves S, ◇P,
// ◇S and the weakly complete classes, so a constructor that takes one says which
// class it needs. For each q, Suspect and Restore alternate, Suspect first.
type Suspector interface {
	// OnSuspect subscribes to ⟨Suspect | q⟩.
	OnSuspect(func(q upon.ID))
	// OnRestore subscribes to ⟨Restore | q⟩, which withdraws a suspicion.
	OnRestore(func(q upon.ID))
}

// Leader is the eventual leader detector, Ω.
//
//   - ELD1, eventual accuracy: in the end every correct process trusts a correct
//     process.
//   - ELD2, eventual agreement: in the end no two correct processes trust different
//     processes.
//
// Until then there may be no leader, a dead one, or several.
type Leader interface {
	// OnTrust subscribes to ⟨Trust | leader⟩, which replaces the previous leader.
	OnTrust(func(leader upon.ID))
}
