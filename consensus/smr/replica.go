package smr

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// Machine is a state machine with commands C and results R, both of which a wire must be able to carry.
// It cannot carry an error: let a result say by a string or a code that its command has failed.
type Machine[C, R any] interface {
	// Apply carries out a command, in the [Epoch] with some number. What it does must depend on these and the state alone: on no
	// clock, no random choice, and no order of a Go map. Nobody may change the command or the result afterwards.
	Apply(command C, epoch int) R
	// Snapshot gives the whole state, and Restore replaces the state by one that it gave at any replica.
	Snapshot() []byte
	Restore(snapshot []byte) error
	// Checksum gives a number that is the same for equal states, and seldom for others.
	Checksum() uint64
}

// ReplicaConfig sets up a replica. The zero ReplicaConfig will do.
type ReplicaConfig struct {
	// Checkpoint is how many bytes of commands bring on a checkpoint: by default 16 MiB. It waits for as many as its
	// last snapshot had, if that is more, so that a large state is not written out for a few commands.
	Checkpoint int
	// Sessions is how many clients it remembers: by default 4,096. It is the same at every replica.
	Sessions int
}

// MaxCommand is the most bytes in a command, as [MaxMessage] counts them.
const MaxCommand = MaxMessage / 2

// ErrTooLarge refuses a command beyond [MaxCommand].
var ErrTooLarge = errors.New("the command has over 512 KiB")

// Replica is one copy of a state machine, as in Schneider's tutorial. Every replica takes commands.
//
// It broadcasts them, and applies what it delivers. The difficulty is a client whose replica crashes: it cannot know whether
// its command was applied, and must try at another. sessions.go sees to it that the command counts once. snapshot.go
// has what a checkpoint holds, and audit.go finds a replica whose state has gone astray.
//
//	Implements  a linearizable object
//	Uses        a log, which it has to itself
//	Model       that of the log
//	Cost        a broadcast for each pack of commands; a Sync for a read
//
// Why it is linearizable: order the commands as the log does. One that is submitted after another was answered comes
// later, since the log had already committed the other. A read sees a state that has every command answered before it (LOG7).
type Replica[C, R any] struct {
	Membership

	p        *upon.Process
	log      Log
	machine  Machine[C, R]
	config   ReplicaConfig
	boxes    bool // a command may hold an interface
	later    *upon.Indication[func()]
	diverged *upon.Indication[Divergence]

	// What a checkpoint has, with the machine:
	position int // counts the commands and the audits
	sessions sessions[R]
	recent   [][][]outcome[R] // of each replica's last packs, in case it gets a checkpoint in their place

	epoch        Epoch
	grown, taken int // the bytes of the commands since the last checkpoint, and of its snapshot
	auditor      auditor
	open         []draft[C, R]
	backlog      int                // the bytes of those
	flying       [][]func(R, error) // for each pack that is not delivered yet
}

// pack is what a replica broadcasts.
type pack[C any] struct {
	Commands []C
	Tickets  []Ticket // for the first so many
	Bytes    int
	Flying   int // how many before it were under way: the sender has the outcomes of all others
	Audit    audit
}

func (p pack[C]) Show(func(upon.ID) string) any {
	if p.Audit != (audit{}) {
		type audited struct {
			Commands []C
			Called   bool
			Position int
		}
		return audited{p.Commands, p.Audit.Called, p.Audit.Position}
	}
	return p.Commands
}

type draft[C, R any] struct {
	pack pack[C]
	done []func(R, error)
}

// packsAhead is the most packs that a replica has under way. Each costs messages and a sync whatever its size, so
// while there is one the next waits, unless it has worthwhile bytes: the rule of Nagle.
const packsAhead, worthwhile = 4, 64 << 10

// NewReplica builds one around a machine in its first state, or brings one back after a crash.
func NewReplica[C, R any](p *upon.Process, log Log, machine Machine[C, R], c ReplicaConfig) *Replica[C, R] {
	if c.Checkpoint < 0 || c.Sessions < 0 {
		panic(misuse("was given a smr.ReplicaConfig with a field below zero", "Leave it at zero for the default."))
	}
	c.Checkpoint, c.Sessions = cmp.Or(c.Checkpoint, 16<<20), cmp.Or(c.Sessions, 4096)
	r := &Replica[C, R]{Membership: log, p: p, log: log, machine: machine, config: c, recent: make([][][]outcome[R], p.N())}
	r.boxes = value.Reaches(reflect.TypeFor[C](), func(t reflect.Type) bool { return t.Kind() == reflect.Interface })
	m := p.Mount("replica", r)
	r.later, r.diverged = upon.NewIndication[func()](m, "Refusal"), upon.NewIndication[Divergence](m, "Diverge")
	r.later.Handle(func(tell func()) { tell() })
	upon.Register[summary](p)
	upon.Register[[]kept[R]](p)
	upon.Deliver(log, r.onPack)
	log.OnConfirm(r.onConfirm)
	log.OnRestore(r.onRestore)
	log.OnEpoch(func(e Epoch) { r.epoch = e })
	m.When(r.canSend, r.send)
	return r
}

// Submit is upon event ⟨Submit | command, ticket⟩. It calls done with the result, once this replica has applied the command.
// With the zero Ticket, the command is applied once; or, if this process crashes first, once or never.
func (r *Replica[C, R]) Submit(command C, t Ticket, done func(R, error)) {
	const framing = 64
	bytes := value.Size(command, MaxCommand)
	if err := cmp.Or(t.validate(), r.validate(command, bytes)); err != nil {
		r.later.Trigger(func() { done(*new(R), err) })
		return
	}
	bytes += framing + len(t.Client) // so that a pack is within the limit of a message, with a ticket for each command
	d := r.draft(bytes)
	r.backlog += bytes
	if t != (Ticket{}) {
		d.pack.Tickets = append(append(d.pack.Tickets, make([]Ticket, len(d.done)-len(d.pack.Tickets))...), t)
	}
	d.pack.Commands, d.pack.Bytes, d.done = append(d.pack.Commands, command), d.pack.Bytes+bytes, append(d.done, done)
}

// validate keeps out a command that the others could not read, and that would hold up all that follow it.
func (r *Replica[C, R]) validate(command C, bytes int) error {
	if bytes > MaxCommand {
		return ErrTooLarge
	} else if !r.boxes {
		return nil
	} else if err := upon.Unfit(r.p, command); err != nil {
		return fmt.Errorf("the command cannot be sent or stored: %w", err)
	}
	return nil
}

// draft gives the pack that is being filled, with room for so many bytes.
func (r *Replica[C, R]) draft(bytes int) *draft[C, R] {
	if len(r.open) == 0 || r.open[len(r.open)-1].pack.Bytes+bytes > batchBytes {
		r.open = append(r.open, draft[C, R]{})
	}
	return &r.open[len(r.open)-1]
}

// Backlog is about the bytes of the commands that wait to be broadcast.
func (r *Replica[C, R]) Backlog() int { return r.backlog }

// Read is upon event ⟨Read⟩. It calls done when the machine is up to date, so that done may look at it.
func (r *Replica[C, R]) Read(done func()) { r.log.Sync(done) }

func (r *Replica[C, R]) canSend() bool {
	return len(r.open) > 0 && (len(r.flying) == 0 || len(r.flying) < packsAhead && r.backlog >= worthwhile)
}

// upon commands wait, and few packs are under way
func (r *Replica[C, R]) send() {
	d := r.open[0]
	d.pack.Flying = len(r.flying)
	r.open, r.flying = drop(r.open, 1), append(r.flying, d.done)
	r.backlog -= d.pack.Bytes
	r.log.Broadcast(d.pack)
}

// upon event ⟨log, Deliver | q, [PACK, commands, tickets]⟩
func (r *Replica[C, R]) onPack(q upon.ID, m pack[C]) {
	outcomes := make([]outcome[R], len(m.Commands))
	for i, command := range m.Commands {
		if r.position++; i < len(m.Tickets) && m.Tickets[i] != (Ticket{}) {
			outcomes[i] = r.applyOnce(command, m.Tickets[i])
		} else {
			outcomes[i].Result = r.machine.Apply(command, r.epoch.Number)
		}
	}
	r.recent[q] = append(drop(r.recent[q], max(len(r.recent[q])-m.Flying, 0)), outcomes)
	r.onAudit(q, m.Audit)
	if r.grown += m.Bytes; r.grown >= max(r.config.Checkpoint, r.taken) {
		r.grown = 0
		r.log.Checkpoint(r.save)
	}
}

// upon event ⟨log, Confirm | count⟩
func (r *Replica[C, R]) onConfirm(count int) {
	recent, answered := r.recent[r.p.Self()], r.flying[:count]
	r.flying = slices.Clone(r.flying[count:])
	for k, outcomes := range recent[len(recent)-count:] {
		for i, done := range answered[k] {
			done(outcomes[i].Result, refusals[outcomes[i].Refusal])
		}
	}
}
