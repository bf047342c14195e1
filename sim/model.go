package sim

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// Model is what a system assumes. It is a plain value: copy one and change a field.
//
// In every model the network is a multiset of messages, a receipt consumes its
// message, and a process's copies to itself are delayed like any other.
type Model struct {
	// Name is how reports and scenarios call the model that this one started from.
	Name  string
	Links Links
	// MaxDelay makes the system synchronous: a message takes at most this long, and
	// all clocks agree. At zero it is asynchronous: a timer may fire before any
	// message arrives, and clocks drift apart.
	MaxDelay time.Duration
	// Drift, if above zero, bounds how far the clocks of an asynchronous system differ in their rates, in percent: while
	// one moves on by a second, no other does by less than (100-Drift)% of that. Messages and steps may still be late.
	Drift int
	// LockStep has the system go in rounds, with no clock: see [World.BeginRound].
	LockStep bool
	// Crashes is how many processes may be faulty.
	Crashes Bound
	// Immune are processes that never fail, such as a fixed coordinator.
	Immune upon.Group
	// Recovery lets a crashed process start again, with only its stable storage. Any
	// number may then be down for a while: Crashes bounds those that stay down.
	Recovery bool
	// Amnesia lets a process recover with its stable storage blank.
	Amnesia bool
	// HalfQuorums has [upon.Process.Majority] give half of the processes, rounded up. Like
	// Amnesia, it is there to show why an algorithm needs the opposite.
	HalfQuorums bool
	// Omissions lets a faulty process live on, and lose messages from it and to it.
	Omissions bool
	// Lies lets a faulty process turn liar: see [World.Turn].
	Lies bool
	// Overreach has a constructor accept more faults than its algorithm bears, to show what
	// then goes wrong: see [upon.Process.Tolerate].
	Overreach bool
	// Partitions lets a random run split the network for long enough that each side
	// settles. A short split is only delay, which any asynchronous model allows.
	Partitions bool
	// Detectors are the classes of oracle that exist.
	Detectors Class
}

// The usual models. Links are perfect unless it says otherwise.
var (
	// FailureFree is asynchronous, and nothing fails.
	FailureFree = Model{Name: "failure-free", Detectors: AllDetectors}
	// FailSilent is asynchronous, a majority is correct, and no crash is announced.
	FailSilent = Model{Name: "fail-silent", Crashes: Minority}
	// FailStop is asynchronous, one process is correct, and detectors can be perfect.
	FailStop = Model{Name: "fail-stop", Crashes: AllButOne, Detectors: AllDetectors}
	// FailNoisy is FailSilent with detectors that are right only in the end.
	FailNoisy = Model{Name: "fail-noisy", Crashes: Minority, Detectors: EventualDetectors}
	// FailRecovery is FailNoisy with processes that recover, on fair-loss links.
	FailRecovery = Model{
		Name: "fail-recovery", Links: FairLossLinks, Crashes: Minority, Recovery: true, Detectors: EventualDetectors,
	}
	// Synchronous is FailStop with messages that take at most 10 ms.
	Synchronous = Model{Name: "synchronous", MaxDelay: 10 * time.Millisecond, Crashes: AllButOne, Detectors: AllDetectors}
	// FailArbitrary is asynchronous, and fewer than a third of the processes lie.
	FailArbitrary = Model{Name: "fail-arbitrary", Crashes: UnderAThird, Lies: true}
	// LockStep goes in rounds, and one process is correct.
	LockStep = Model{Name: "lock-step", LockStep: true, Crashes: AllButOne}
	// Byzantine goes in rounds, and fewer than a third of the processes lie.
	Byzantine = Model{Name: "byzantine", LockStep: true, Crashes: UnderAThird, Lies: true}
)

// ModelNamed gives one of the usual models by its name, in any letter case.
func ModelNamed(name string) (Model, error) {
	for _, m := range models() {
		if strings.EqualFold(m.Name, name) {
			return m, nil
		}
	}
	return Model{}, text.Unknown("model", name, ModelNames())
}

// ModelNames lists the usual models.
func ModelNames() []string {
	var names []string
	for _, m := range models() {
		names = append(names, m.Name)
	}
	return names
}

func models() []Model {
	return []Model{FailureFree, FailSilent, FailStop, FailNoisy, FailRecovery, Synchronous, FailArbitrary, LockStep, Byzantine}
}

// WithCrashes gives the model with another bound on faulty processes.
func (m Model) WithCrashes(b Bound) Model {
	m.Crashes = b
	return m
}

// WithLinks gives the model with other links.
func (m Model) WithLinks(l Links) Model {
	m.Links = l
	return m
}

// String gives the name and the main assumptions.
func (m Model) String() string {
	traits := []string{m.Links.String() + " links", "asynchronous", m.Crashes.String()}
	switch {
	case m.MaxDelay > 0:
		traits[1] = fmt.Sprintf("delays up to %v", m.MaxDelay)
	case m.LockStep:
		traits[1] = "in rounds"
	case m.Drift > 0:
		traits[1] = fmt.Sprintf("asynchronous, clocks within %d%%", m.Drift)
	}
	if m.Lies {
		traits[2] = strings.NewReplacer("may crash", "may lie", "crashes", "liars", "crash", "liar").Replace(traits[2])
	}
	if m.Immune.Len() > 0 {
		traits = append(traits, "but not "+strings.Trim(m.Immune.String(), "{}"))
	}
	for i, has := range []bool{m.Recovery, m.Amnesia, m.HalfQuorums, m.Omissions, m.Partitions} {
		if has {
			traits = append(traits, []string{"recovery", "amnesia", "half-quorums", "omissions", "partitions"}[i])
		}
	}
	return fmt.Sprintf("%s (%s)", m.name(), strings.Join(traits, ", "))
}

// Faults words a number of faulty processes: "2 crashes", or "2 liars".
func (m Model) Faults(count int) string {
	if m.Lies {
		return text.Count(count, "liar")
	}
	return text.Count(count, "crash")
}

func (m Model) name() string { return text.Safe(cmp.Or(m.Name, "custom")) }

// Validate reports assumptions that contradict each other.
func (m Model) Validate() error {
	switch {
	case m.Links > FairLossLinks || m.Crashes < UnderAQuarter || m.MaxDelay < 0 || m.MaxDelay > time.Hour:
		return errors.New("the model has a field out of range: see sim.Model, and keep MaxDelay within an hour")
	case m.Drift < 0 || m.Drift > 99 || m.Drift > 0 && (m.MaxDelay > 0 || m.LockStep):
		return errors.New("a bound on drift is from 1% to 99%, and for an asynchronous model")
	case m.MaxDelay > 0 && m.Partitions:
		return errors.New("a synchronous model bounds every delay, so it can have no partitions")
	case m.LockStep && (m.MaxDelay > 0 || m.Partitions || m.Recovery || m.Detectors != 0):
		return errors.New("a model in lock step has no clock, partition, recovery or detector")
	case m.Lies && m.Recovery:
		return errors.New("a model has liars or recovery, and not both")
	case m.Recovery && m.Detectors&^EventualDetectors != 0:
		return errors.New("where processes recover, a detector can be right only in the end: start from fail-recovery")
	}
	return nil
}

// Links is what the network guarantees. None invents or alters a message.
type Links uint8

// The kinds of links.
const (
	// PerfectLinks bring each message once, in any order, unless an end is faulty.
	PerfectLinks Links = iota
	// FIFOLinks are perfect, and keep the order from each sender to each receiver.
	FIFOLinks
	// FairLossLinks may lose, repeat and reorder, but not for ever.
	FairLossLinks
)

// LinkNames lists the kinds of links, in the order of their constants.
func LinkNames() []string { return []string{"perfect", "fifo", "fair-loss"} }

// LinksNamed gives a kind of links by its name, in any letter case.
func LinksNamed(name string) (Links, error) {
	for l := range FairLossLinks + 1 {
		if strings.EqualFold(l.String(), name) {
			return l, nil
		}
	}
	return 0, text.Unknown("kind of links", name, LinkNames())
}

func (l Links) String() string { return LinkNames()[min(l, FairLossLinks)] }

// Bound is a number of processes: a count, or one of the constants.
type Bound int

// The bounds that depend on the size of the system.
const (
	Minority      Bound = -1 // fewer than half
	AllButOne     Bound = -2
	UnderAThird   Bound = -3
	UnderAQuarter Bound = -4
)

// Of gives the bound in a system of n. One process is always left.
func (b Bound) Of(n int) int {
	switch b {
	case Minority:
		return (n - 1) / 2
	case AllButOne:
		return n - 1
	case UnderAThird, UnderAQuarter:
		return (n - 1) / int(-b)
	default:
		return min(int(b), n-1)
	}
}

func (b Bound) String() string {
	switch b {
	case Minority:
		return "a minority may crash"
	case AllButOne:
		return "all but one may crash"
	case UnderAThird:
		return "under a third may crash"
	case UnderAQuarter:
		return "under a quarter may crash"
	case 0:
		return "no crash"
	default:
		return "at most " + text.Count(int(b), "crash")
	}
}
