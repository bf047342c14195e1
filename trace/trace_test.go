package trace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

func TestValuesReadAsTheCourseWritesThem(t *testing.T) {
	type envelope struct{ Body any }
	type ballot struct {
		Round int
		by    upon.ID
	}
	type loop struct{ Next *loop }
	cycle := &loop{}
	cycle.Next = cycle
	var set upon.Set[string]
	set.Add("b")
	set.Add("a")
	for want, v := range map[string]any{
		"ballot(2, Bob)":      envelope{&ballot{2, 1}},
		"{Ann, Bob}":          upon.GroupOf(1, 0),
		"Ann#3":               upon.MessageID{Seq: 3},
		"{a, b}":              &set,
		"{1, 2}":              map[int]bool{2: true, 1: true},
		"{Ann: [1], Bob: []}": map[upon.ID][]int{1: nil, 0: {1}},
		`["two words", "\a"]`: []string{"two words", "\a"},
		"1.5s":                1500 * time.Millisecond,
		"loop(...)":           cycle,
		"nil":                 nil,
	} {
		assert.Equal(t, want, trace.Names{"Ann", "Bob"}.Show(v))
	}
}

func TestADiagramStaysNarrowAndShort(t *testing.T) {
	for _, names := range []trace.Names{trace.Numbered(2), trace.Numbered(100), {strings.Repeat("名", 16), strings.Repeat("é", 32)}} {
		run := trace.Trace{Names: names}
		for i := range 5000 {
			at, peer := upon.ID(i%len(names)), upon.ID((i+1)%len(names))
			run.Events = append(run.Events,
				trace.Event{Kind: trace.Receive, At: at, Peer: peer, Value: strings.Repeat("名x", i%200)},
				trace.Event{Kind: trace.Send, At: at, Peer: peer, Value: i})
		}
		diagram := run.Diagram(trace.Drawing{Marks: map[int]string{5000: "here"}})
		assert.Contains(t, diagram, "^^^ here", "a marked step is never left out")
		assert.Contains(t, diagram, "steps not drawn")
		assert.Less(t, strings.Count(diagram, "\n"), 600)
		for line := range strings.SplitSeq(diagram, "\n") {
			assert.LessOrEqual(t, text.Width(line), text.Columns, line)
		}
	}
}
