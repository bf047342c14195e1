package picture_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/check"
	"github.com/upon/upon/examples/exercises"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

func played(t *testing.T, source string) *picture.Run {
	t.Helper()
	script, err := scenario.Parse("test.upon", strings.NewReader(source), catalog.Stack)
	require.NoError(t, err)
	run, err := check.Play(script)
	require.NoError(t, err)
	return run.Picture(check.Window)
}

func exercise(t *testing.T, name string) *picture.Run {
	t.Helper()
	source, err := exercises.Files.ReadFile(name + ".upon")
	require.NoError(t, err)
	return played(t, string(source))
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, write(&b))
	return b.String()
}

type element struct {
	XMLName  xml.Name
	Class    string    `xml:"class,attr"`
	X        float64   `xml:"x,attr"`
	Y        float64   `xml:"y,attr"`
	Width    float64   `xml:"width,attr"`
	Height   float64   `xml:"height,attr"`
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// drawing is every element of an SVG, as an XML parser sees them.
type drawing []element

func drawn(t *testing.T, r *picture.Run, d picture.Drawing) drawing {
	t.Helper()
	all := make(drawing, 1)
	require.NoError(t, xml.Unmarshal([]byte(written(t, func(w io.Writer) error { return r.SVG(w, d) })), &all[0]))
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Children...)
	}
	return all
}

func (d drawing) texts(class string) (all []string) {
	for _, e := range d {
		if e.XMLName.Local == "text" && strings.Contains(e.Class, class) {
			all = append(all, e.Text)
		}
	}
	return all
}

func (d drawing) assertApart(t *testing.T) {
	t.Helper()
	labels := slices.DeleteFunc(slices.Clone(d), func(e element) bool { return e.Class != "backing" && e.Class != "warning" })
	for i, a := range labels {
		for _, b := range labels[:i] {
			const rounding = 0.2
			if min(a.X+a.Width, b.X+b.Width)-max(a.X, b.X) > rounding && min(a.Y+a.Height, b.Y+b.Height)-max(a.Y, b.Y) > rounding {
				t.Errorf("two labels overlap: %+v and %+v", a, b)
			}
		}
	}
}

func TestEveryExerciseHasAllItsLabelsAndNoTwoOverlapAtLength(t *testing.T) {
	seeded.AtLength(t)
	files, err := fs.Glob(exercises.Files, "*.upon")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			r := exercise(t, strings.TrimSuffix(file, ".upon"))
			assert.NotEmpty(t, r.Opening)
			assert.Empty(t, r.Notes, "the second run is the same")
			d := drawn(t, r, picture.Drawing{})
			d.assertApart(t)
			if len(r.Steps) > picture.MostSteps {
				return
			}
			labels := strings.Join(d.texts("label"), "\n")
			for _, s := range r.Steps {
				for _, e := range s.Effects {
					if m := e.Sent; m != nil && m.Chatter == 0 && m.Fate == picture.Received {
						assert.Contains(t, labels, e.Label)
					}
				}
			}
		})
	}
}

func TestALongQuietIsLeftOutAndTheRunStillSettles(t *testing.T) {
	r := exercise(t, "dynamo-blind-put")
	assert.Greater(t, r.Events, 5*picture.MostEvents)
	assert.Less(t, len(r.Steps), picture.MostEvents/4)
	assert.Equal(t, trace.Settled, r.Steps[len(r.Steps)-1].Kind)
}

func TestARandomRunOfEveryAlgorithmIsDrawnAndReadBack(t *testing.T) {
	for i, name := range catalog.Names() {
		t.Run(name, func(t *testing.T) {
			stack, err := catalog.Stack(name)
			require.NoError(t, err)
			script, err := check.Draw(stack, check.Processes(4, 4), check.Seed(uint64(i)))
			require.NoError(t, err)
			run, err := check.Play(script, check.Budget(2000))
			require.NoError(t, err)
			r := run.Picture(check.Whole)
			assert.Empty(t, r.Notes)
			drawn(t, r, picture.Drawing{Layers: i%2 == 0, Steps: 60}).assertApart(t)
			lines := written(t, r.JSONLines)
			read, err := picture.Read(name, strings.NewReader(lines))
			require.NoError(t, err)
			assert.Equal(t, lines, written(t, read.JSONLines))
		})
	}
}

func TestTheLegendHasWhatAnExerciseIsAbout(t *testing.T) {
	for name, meanings := range map[string][]string{
		"lazy-rb-not-uniform":        {"lost", "crash", "failure detector", "indication", "violation"},
		"paxos-acceptor-remembers":   {"recovery", "decision", "still in flight"},
		"causal-vectors":             {"held back"},
		"chandra-toueg-partition":    {"partition", "waits for the healing"},
		"ricart-agrawala-tie":        {"critical section"},
		"chandy-lamport-in-transit":  {"cut"},
		"deadlock-detection-phantom": {"cut", "more of the same, not drawn"},
		"phase-king-four-fails":      {"liar"},
	} {
		assert.Subset(t, drawn(t, exercise(t, name), picture.Drawing{}).texts("aside"), meanings, name)
	}
	assert.Equal(t, []string{"round 1", "round 2", "round 3"}, drawn(t, exercise(t, "floodset-four"), picture.Drawing{}).texts("caption"))
	assert.Contains(t, drawn(t, exercise(t, "rotating-timing-violation"), picture.Drawing{}).texts("deed"), "ends round 1")
	assert.Contains(t, drawn(t, exercise(t, "lazy-rb-over-heartbeats"), picture.Drawing{}).texts("deed"), "detects P1")
}

// spans words each as "from: name until".
func spans(r *picture.Run) (all []string) {
	for _, s := range r.Steps {
		for _, span := range s.Spans {
			until := "the end"
			if span.Until < len(r.Steps) {
				until = r.Steps[span.Until].Text
			}
			all = append(all, fmt.Sprintf("%s: %s until %s", s.Text, span.Name, until))
		}
	}
	return all
}

func TestAMessageIsHeldFromItsReceiptToItsDelivery(t *testing.T) {
	const start = "algorithm fifo\nprocesses 3\nP1 broadcasts a\nP1 broadcasts %s\nP2 receives @2 from P1\nP3 receives @2 from P1\nP2 receives from P1\n"
	assert.Equal(t, []string{
		"P2 receives data(P1#2, numbered(1, b)) from P1: b until P2 receives data(P1#1, numbered(0, a)) from P1",
		"P3 receives data(P1#2, numbered(1, b)) from P1: b until the end",
	}, spans(played(t, fmt.Sprintf(start, "b"))))
	assert.Empty(t, spans(played(t, fmt.Sprintf(start, "a"))), "equal payloads cannot be told apart")
	assert.Empty(t, spans(played(t, "algorithm eager-rb\nprocesses 3\nP1 broadcasts m\nsettle")), "a relay that comes too late is not held")
	assert.Empty(t, spans(played(t, "algorithm beb\nmodel fail-recovery\nprocesses 2\nP1 broadcasts m\nP2 receives m from P1\nP2 crashes silently")), "the crash has taken the delivery")
}

func TestACriticalSectionEndsWithItsReleaseOrItsProcess(t *testing.T) {
	assert.Equal(t, []string{
		"P1 receives ok from P3: critical section until P1 releases", "P3 receives ok from P1: critical section until the end",
	}, spans(exercise(t, "ricart-agrawala-tie")))
	assert.Contains(t, spans(exercise(t, "failover-mutex-holder-survives"))[0], "until P1 crashes")
	assert.Contains(t, spans(played(t, "algorithm ricart-agrawala\nprocesses 1\nP1 insists\nwait 15ms"))[0], "until P1 times out")
}

func TestACutGoesThroughTheStepsThatRecord(t *testing.T) {
	r := exercise(t, "chandy-lamport-needs-fifo")
	require.Len(t, r.Cuts, 1)
	assert.Equal(t, "P1 snapshots", r.Steps[r.Cuts[0][0].Step].Text)
	assert.Equal(t, "P2 receives marker(P1#1) from P1", r.Steps[r.Cuts[0][1].Step].Text)
}

func chatter(r *picture.Run) (all []string) {
	for _, s := range r.Steps {
		for _, e := range s.Effects {
			if m := e.Sent; m != nil && m.From != m.To {
				all = append(all, fmt.Sprint(e.Layer, " ", e.Label, " ", m.Fate, " ", m.Chatter))
			}
		}
	}
	return all
}

func TestOnlyARetransmissionThatChangesNothingIsChatter(t *testing.T) {
	r := played(t, "algorithm beb over acked-link timeout=10ms\nprocesses 2\nP1 broadcasts m\nlose from P1 to P2\nwait 25ms\nsettle")
	assert.Equal(t, []string{
		"beb data(1, m) lost 0", "pl data(1, m) received 0", "pl data(1, m) received 2", "pl ack(1) received 0", "pl ack(1) received 2",
	}, chatter(r))
	assert.Zero(t, r.Subject)
}

func TestHeartbeatsAreHiddenUnlessTheyAreTheSubject(t *testing.T) {
	below := exercise(t, "lazy-rb-over-heartbeats")
	assert.Contains(t, chatter(below), "rb data(P1#1, m) received 0", "a relay in the step of a detector's timer")
	assert.NotContains(t, drawn(t, below, picture.Drawing{}).texts("label"), "heartbeat")
	assert.Contains(t, drawn(t, below, picture.Drawing{Layers: true}).texts("label"), "heartbeat")
	assert.Contains(t, drawn(t, exercise(t, "heartbeat-crash"), picture.Drawing{}).texts("label"), "heartbeat")
}

func TestATimeoutThatChangesAVariableIsNoRetransmission(t *testing.T) {
	for _, s := range exercise(t, "rotating-vs-flooding-cost").Steps {
		assert.Zero(t, s.Chatter, s.Text)
	}
}

func TestAWindowHasTheVariablesOfAProcessThatStoppedLongBefore(t *testing.T) {
	script, err := scenario.Parse("", strings.NewReader("algorithm lazy-rb over heartbeat-fd\nprocesses 3\nP3 broadcasts early\nwait 50ms\nP3 crashes\n"+
		"wait 20s\nP1 broadcasts m\nP1 crashes reaching nobody\nsettle\nexpect violated URB4"), catalog.Stack)
	require.NoError(t, err)
	run, err := check.Play(script)
	require.NoError(t, err)
	r := run.Picture(check.Window)
	assert.Empty(t, r.Variables(100)[0], "the start is out of sight")
	assert.Contains(t, r.Variables(len(r.Steps))[2], picture.Change{Module: "rb", Name: "delivered", Value: "{P3#1}"})
}

func TestInLockStepACommentWaitsForItsRound(t *testing.T) {
	r := played(t, "algorithm floodset\nprocesses 3\nP1 proposes a\nP2 proposes a\nP3 proposes a\n# Now.\nP1 crashes in round 2")
	assert.Equal(t, "P1 crashes", r.Steps[slices.IndexFunc(r.Steps, func(s picture.Step) bool { return s.Remarks != nil })].Text)
}

func TestCommentsAndExpectationsFallOnTheirSteps(t *testing.T) {
	r := played(t, "# One,\n# two.\nalgorithm beb # Three.\nprocesses 2\n\n# Before.\nP1 broadcasts m # After.\n"+
		"P2 receives m from P1\n# So:\nexpect P2 delivered nothing\nP1 crashes\n# The end.")
	assert.Equal(t, "One, two. Three.", r.Opening)
	remarks := map[string][]picture.Remark{}
	for _, s := range r.Steps {
		if s.Remarks != nil {
			remarks[s.Text] = s.Remarks
		}
	}
	assert.Equal(t, map[string][]picture.Remark{
		"P1 broadcasts m":       {{Text: "Before. After."}},
		"P2 receives m from P1": {{Text: "So:"}, {Text: "expect P2 delivered nothing", Verdict: "violated", Found: "P2 has delivered m from P1."}},
		"P1 crashes":            {{Text: "The end."}},
	}, remarks)
	assert.Equal(t, r, played(t, r.Scenario), "the scenario keeps its comments")
}

func TestALongRunIsCutToAWindowThatHasTheViolation(t *testing.T) {
	r := played(t, "algorithm lazy-rb over heartbeat-fd\nprocesses 2\nwait 20s\nP1 broadcasts m\nP1 crashes reaching nobody\nsettle\nexpect violated URB4")
	require.Greater(t, r.Events, picture.MostEvents)
	page := written(t, func(w io.Writer) error { return r.Page(w, picture.Drawing{}) })
	assert.Regexp(t, fmt.Sprintf(`shows events \d{4} to \d{5}, of %d\.`, r.Events), regexp.MustCompile(`id="window".*`).FindString(page))
	assert.Equal(t, 1, strings.Count(page, `"marks":`))

	busy := played(t, "algorithm beb\nprocesses 1\n"+strings.Repeat("P1 broadcasts m\n", picture.MostSteps))
	assert.Contains(t, strings.Join(drawn(t, busy, picture.Drawing{}).texts("aside"), " "), "window on a longer run")
	assert.NotContains(t, strings.Join(drawn(t, busy, picture.Drawing{Steps: trace.AllSteps}).texts("aside"), " "), "window")
}

func TestWordsStayText(t *testing.T) {
	r := played(t, "# <script>alert(1)</script> ]]> \x1b[31m\nalgorithm lazy-rb\nprocesses <script> </script>'&\n"+
		`<script> broadcasts "</script><img src=x> \"q\" \x1b[2J\u2028"`+"\nsettle\nexpect <script> delivered nothing")
	d := drawn(t, r, picture.Drawing{Layers: true})
	assert.Equal(t, []string{"<script>", "</script>'&"}, d.texts("name"))
	assert.False(t, slices.ContainsFunc(d, func(e element) bool { return e.XMLName.Local == "script" || e.XMLName.Local == "img" }))
	page := written(t, func(w io.Writer) error { return r.Page(w, picture.Drawing{}) })
	assert.Equal(t, 2, strings.Count(page, "<script"), "the data and the player")
	assert.NotContains(t, page, "<img")
	for _, output := range []string{page, written(t, r.JSONLines), written(t, r.ShiViz), strings.Join(d.texts(""), "")} {
		assert.False(t, bytes.ContainsAny([]byte(output), "\x1b\u2028"))
	}
}
