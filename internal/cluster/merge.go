package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/wire"
	"github.com/upon/upon/trace"
)

// merger makes one trace of the records, as the simulator would have written it.
type merger struct {
	check.Observation
	decoder *wire.Decoder
	begun   time.Time
	now     time.Duration
	step    int
	last    int            // the number of the latest message
	sends   map[uint64]int // where each is in the trace
	taken   map[uint64]bool
	lived   upon.Group
}

// merge takes a message of a crashed process that never arrives for lost.
func (c *cluster) merge() (*check.Observation, error) {
	m := merger{decoder: &c.decoder, begun: c.begun, sends: map[uint64]int{}, taken: map[uint64]bool{}}
	m.Stack, m.Trace = c.Stack, trace.Trace{Names: trace.Numbered(c.N), Tolerated: c.Stack.Model.Crashes.Of(c.N)}
	arrives := map[uint64]bool{}
	for _, r := range c.records {
		for _, e := range r.Events {
			arrives[e.Message] = arrives[e.Message] || e.Kind == trace.Receive
		}
	}
	doomed := make([][]uint64, c.N)
	for _, r := range c.records {
		if m.Trace.Lull == 0 && !c.lull.IsZero() && r.Time.After(c.lull) {
			m.Trace.Lull = len(m.Trace.Events)
		}
		m.now = max(m.now, r.Time.Sub(m.begun).Round(10*time.Microsecond))
		for _, e := range r.Events {
			if err := m.event(r.At, e); err != nil {
				return nil, err
			}
			if e.Kind == trace.Send && !arrives[e.Message] {
				doomed[r.At] = append(doomed[r.At], e.Message)
			} else if e.Kind == trace.Crash {
				m.lose(doomed[r.At])
				doomed[r.At] = nil
			}
		}
		m.Camera.Load(m.step, r.Layers, r.Changes)
		if r.End != nil && r.End.Breach != nil {
			m.Breach = r.End.Breach
			break
		}
	}
	return &m.Observation, nil
}

func (m *merger) add(e trace.Event) {
	if !e.Kind.IsEffect() {
		m.step++
	}
	e.Step, e.Time, e.Auto = m.step, m.now, e.Kind == trace.Receive || e.Kind == trace.Act
	m.Trace.Events = append(m.Trace.Events, e)
}

func (m *merger) event(at upon.ID, e event) (err error) {
	merged := trace.Event{Kind: e.Kind, At: at, Peer: e.Peer, Name: e.Name}
	switch e.Kind {
	case trace.Start:
		if !m.lived.Add(at) {
			merged.Kind = trace.Recover
		}
	case trace.Request, trace.React:
		merged.Value = e.Args
	case trace.Indicate:
		if merged.Value, err = m.decoder.Message(e.Encoded); err != nil {
			return fmt.Errorf("what %v %s cannot be read: %w", at, e.Name, err)
		}
	case trace.Send:
		m.last++
		merged.Message, merged.Value, m.sends[e.Message] = m.last, *cmp.Or(e.Shown, &trace.Value{}), len(m.Trace.Events)
	case trace.Receive:
		m.receive(&merged, e.Message)
	}
	m.add(merged)
	return nil
}

func (m *merger) receive(e *trace.Event, number uint64) {
	place, recorded := m.sends[number]
	if !recorded {
		e.Kind = trace.Act
		return
	}
	send := m.Trace.Events[place]
	if e.Message, e.Value = send.Message, send.Value; m.taken[number] {
		m.last++
		m.add(trace.Event{Kind: trace.Duplicate, At: e.At, Peer: e.Peer, Message: m.last, Name: strconv.Itoa(send.Message), Value: send.Value})
		e.Message = m.last
	}
	m.taken[number] = true
}

func (m *merger) lose(numbers []uint64) {
	for _, number := range slices.Backward(numbers) {
		send := m.Trace.Events[m.sends[number]]
		m.add(trace.Event{Kind: trace.Lose, At: send.Peer, Peer: send.At, Message: send.Message, Value: send.Value})
	}
}
