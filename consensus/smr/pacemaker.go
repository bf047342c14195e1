package smr

import (
	"time"

	"github.com/upon/upon"
)

// Pacemaker is the one timer of a protocol: a leader's heartbeat, and the others' wait for it.
//
// A fixed wait elects nobody where messages take longer than that. So the wait grows when it has proved too short: a leader
// that was given up is heard again, or an election fails although a majority is up. It does not grow otherwise, or a long outage
// would leave a long wait, and it shrinks in quiet times. Each process adds a share of its own, so that rivals fall out of step.
type Pacemaker struct {
	p       *upon.Process
	timer   *upon.Timer
	members func() upon.Group
	beat    func()
	timeout func()

	least, patience time.Duration
	share           int // in eighths of the patience
	leading         bool
	heard           upon.Group
	leader          upon.ID       // the last that it has followed
	gaveUp          bool          // since then
	unheard         time.Duration // how long a leader has been without a majority
	quiet           time.Duration // how long there has been no timeout, counted in heartbeats
}

const beatsInATimeout = 6

// NewPacemaker makes one, which is at rest. It calls beat when a leader is to send heartbeats. It calls timeout when
// another process has waited long enough, or a leader has not heard from a majority for twice its wait.
func NewPacemaker(m *upon.Module, c Config, members func() upon.Group, beat, timeout func()) *Pacemaker {
	p := m.Process()
	least := c.filled(p).Timeout
	pm := &Pacemaker{p: p, members: members, beat: beat, timeout: timeout, least: least, patience: least, share: int(p.Self()) % 8, leader: Nobody}
	pm.timer = m.After(least, pm.onTimeout)
	pm.timer.Stop()
	return pm
}

// Wait starts the wait for a leader anew.
func (pm *Pacemaker) Wait() {
	pm.leading = false
	pm.timer.Reset(pm.patience + pm.patience/8*time.Duration(pm.share))
}

// Lead starts the heartbeats.
func (pm *Pacemaker) Lead() {
	pm.leading, pm.leader, pm.heard, pm.unheard = true, Nobody, upon.Group{}, 0
	pm.timer.Reset(pm.least / beatsInATimeout)
}

// Heard notes a sign of life from a process that votes.
func (pm *Pacemaker) Heard(q upon.ID) { pm.heard.Add(q) }

// Follow is Wait for a process that has heard from its leader, by a heartbeat or otherwise.
func (pm *Pacemaker) Follow(leader upon.ID, beat bool) {
	if pm.gaveUp && leader == pm.leader {
		pm.grow()
	} else if beat {
		pm.relax()
	}
	pm.heard, pm.leader, pm.gaveUp = upon.Group{}, leader, false
	pm.Wait()
}

func (pm *Pacemaker) grow() { pm.heard, pm.patience = upon.Group{}, pm.patience+pm.patience/2 }

func (pm *Pacemaker) relax() {
	if pm.patience == pm.least {
		return
	}
	if pm.quiet += pm.least / beatsInATimeout; pm.quiet > 8*pm.patience {
		pm.patience, pm.quiet = max(pm.least, pm.patience/2), 0
	}
}

func (pm *Pacemaker) onTimeout() {
	pm.heard.Add(pm.p.Self())
	answered := Quorum(pm.p, pm.heard, pm.members())
	if pm.leading {
		if pm.unheard += pm.least / beatsInATimeout; answered {
			pm.heard, pm.unheard = upon.Group{}, 0
		}
		if pm.unheard <= 2*pm.patience { // a leader that is heard but deaf must make way
			pm.timer.Reset(pm.least / beatsInATimeout)
			pm.relax()
			pm.beat()
			return
		}
	}
	if answered {
		pm.grow()
	}
	pm.share, pm.quiet, pm.gaveUp = (pm.share+1+3*pm.p.Choose(2))%8, 0, true
	pm.Wait()
	pm.timeout()
}
