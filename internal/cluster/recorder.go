package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/fd"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/live"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// record is one line of the file to which all the members of a cluster append. That of a step is written before
// its messages leave, so the order of the file agrees with happened-before, whatever the clocks say.
type record struct {
	At      upon.ID
	Time    time.Time        `json:",omitzero"`
	Events  []event          `json:",omitempty"`
	Layers  []string         `json:",omitempty"`
	Changes []picture.Change `json:",omitempty"`
	Status  *status          `json:",omitempty"`
	End     *end             `json:",omitempty"`
}

type event struct {
	Kind    trace.Kind
	Peer    upon.ID      `json:",omitempty"`
	Name    string       `json:",omitempty"`
	Message uint64       `json:",omitempty"`
	Args    trace.Args   `json:",omitempty"`
	Shown   *trace.Value `json:",omitempty"` // a message
	Encoded []byte       `json:",omitempty"` // what an indication carries
}

// status is a member's answer to a poll.
type status struct {
	Poll     int
	Activity int // what it has sent, received, requested and been told
	Backlog  []int
	Timers   int
	Dead     []upon.ID
	// Suspected is nil if it has no detector.
	Suspected []upon.ID
	Leader    *upon.ID
}

// end is why a member has stopped by itself.
type end struct {
	Error          string
	Breach         *upon.Breach
	Paused, Banned bool
}

// order is a line for a member that is no request.
type order struct {
	Poll int
	Cut  []upon.ID
}

const orderMark = "!"

// mostDetail is how many messages a member records. After that it records only what its application sees.
const mostDetail = 10_000

// recorder writes down the steps of a member. A nil one does nothing.
type recorder struct {
	member  *Member
	p       *upon.Process
	names   trace.Names
	camera  picture.Camera
	encoder wire.Encoder
	step    []event
	steps   int
	detail  int
	status  status
	writing sync.Mutex
}

// newRecorder has the member's detectors and steps come to it first.
func newRecorder(m *Member, means *catalog.Means) *recorder {
	r := &recorder{member: m, names: trace.Numbered(len(m.Config.Hosts)), step: []event{{Kind: trace.Start}}}
	m.Config.Stepped = r.stepped
	var perfect, eventually, omega sync.Once
	means.Perfect = func(p *upon.Process) fd.Perfect {
		perfect.Do(func() { live.Perfect(p).OnCrash(r.notice(trace.Detect)) })
		return live.Perfect(p)
	}
	means.Eventually = func(p *upon.Process) fd.Suspector {
		d := live.EventuallyPerfect(p)
		eventually.Do(func() {
			d.OnSuspect(r.notice(trace.Suspect))
			d.OnRestore(r.notice(trace.Restore))
		})
		return d
	}
	means.Omega = func(p *upon.Process) fd.Leader {
		omega.Do(func() { live.Omega(p).OnTrust(r.notice(trace.Trust)) })
		return live.Omega(p)
	}
	return r
}

func (r *recorder) notice(kind trace.Kind) func(upon.ID) {
	s := &r.status
	if kind != trace.Trust && s.Suspected == nil {
		s.Suspected = []upon.ID{}
	}
	return func(q upon.ID) {
		switch kind {
		case trace.Trust:
			s.Leader = &q
		case trace.Restore:
			s.Suspected = slices.DeleteFunc(slices.Clone(s.Suspected), func(other upon.ID) bool { return other == q })
		default:
			s.Suspected = append(slices.Clip(s.Suspected), q)
		}
		r.add(event{Kind: kind, Peer: q})
	}
}

func (r *recorder) add(e event) {
	if r.status.Activity++; e.Kind.IsEffect() && len(r.step) == 0 {
		r.step = append(r.step, event{Kind: trace.Act})
	}
	r.step = append(r.step, e)
}

// note takes an event of the application.
func (r *recorder) note(e trace.Event) {
	if r == nil {
		return
	}
	noted := event{Kind: e.Kind, Peer: e.Peer, Name: e.Name}
	if noted.Args, _ = e.Value.(trace.Args); e.Kind == trace.Indicate {
		encoded, flaw := r.encoder.Message(e.Value)
		if flaw != nil {
			panic(upon.Uncarried("gave its application a value", flaw.What, flaw.Remedy))
		}
		noted.Encoded = bytes.Clone(encoded)
	}
	r.add(noted)
}

func (r *recorder) carried(kind trace.Kind, peer upon.ID, m tapped) {
	if r.detail++; r.detail > mostDetail {
		r.status.Activity++
		return
	}
	e := event{Kind: kind, Peer: peer, Message: m.Number}
	if kind == trace.Send {
		e.Shown = new(r.names.Describe(m.Body))
	}
	r.add(e)
}

// tapped is a message with a number, by which its receipt is matched to its sending.
type tapped struct {
	Number uint64
	Body   any
}

type tap struct {
	recorder *recorder
	below    upon.Network
	deliver  *upon.Deliveries
}

const tapName = "tap"

func (r *recorder) tap(p *upon.Process, net upon.Network) upon.Network {
	if r == nil {
		return net
	}
	t := &tap{r, net, upon.NewDeliveries(p.Mount(tapName, nil))}
	upon.Deliver(net, func(from upon.ID, m tapped) {
		r.carried(trace.Receive, from, m)
		t.deliver.Trigger(from, m.Body)
	})
	r.p = p
	return t
}

func (t *tap) OnDeliver(h upon.Handler) { t.deliver.Handle(h) }

func (t *tap) Send(to upon.ID, m any) {
	numbered := tapped{rand.Uint64(), m}
	t.recorder.carried(trace.Send, to, numbered)
	t.below.Send(to, numbered)
}

func (r *recorder) stepped(stack []*upon.Module) {
	if len(r.step) == 0 {
		return
	}
	r.steps++
	r.camera.Shoot(r.names, r.steps, r.p.Self(), slices.DeleteFunc(stack, func(m *upon.Module) bool { return m.Name() == tapName }))
	done := record{Time: time.Now(), Events: r.step}
	done.Layers, done.Changes = r.camera.Unload(r.steps)
	r.step = nil
	live.Emit(r.p, func() { r.write(done) })
}

// write begins with a line end, in case another member was killed halfway through its line.
func (r *recorder) write(done record) {
	done.At = r.member.Config.Self
	line, err := json.Marshal(done)
	if err == nil {
		r.writing.Lock()
		defer r.writing.Unlock()
		_, err = r.member.Record.Write(slices.Concat([]byte("\n"), line, []byte("\n")))
	}
	if err != nil {
		panic(err) // a step that is not on record must have no effect
	}
}

// obey reports whether a line is an order.
func (r *recorder) obey(n node, line string) bool {
	var o order
	if encoded, isOrder := strings.CutPrefix(line, orderMark); r == nil || !isOrder || json.Unmarshal([]byte(encoded), &o) != nil {
		return false
	}
	if o.Poll == 0 {
		faults := r.member.Config.Faults
		faults.Cut = upon.GroupOf(o.Cut...)
		return n.Inject(faults) == nil
	}
	// A step between these two readings shows as a difference between two polls.
	stats := n.Stats()
	_ = n.Do(func(*scenario.Application) { // a member that has failed gives no answer
		s := r.status
		s.Poll, s.Backlog, s.Timers, s.Dead = o.Poll, stats.Backlog, stats.Timers, slices.Collect(stats.Dead.All())
		live.Emit(r.p, func() { r.write(record{Status: &s}) })
	})
	return true
}

// end records what has stopped the member, with the step that it did not finish if that was a breach.
func (r *recorder) end(err error) {
	if r == nil || err == nil {
		return
	}
	last := record{Time: time.Now(), End: &end{Error: err.Error(), Paused: errors.Is(err, live.ErrPaused), Banned: errors.Is(err, live.ErrDead)}}
	if last.End.Breach, _ = errors.AsType[*upon.Breach](err); last.End.Breach != nil {
		last.Events = r.step
	}
	r.write(last)
}
