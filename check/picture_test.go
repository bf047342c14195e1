package check_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/broadcast/broadcasttest"
	"github.com/upon/upon/check"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
	"github.com/upon/upon/trace/picture"
)

func TestAFailingTestWritesItsPageElsewhere(t *testing.T) {
	if os.Getenv("UPON_TEST_CHILD") == t.Name() {
		check.Random(t, broadcasttest.Reliable, sim.FailSilent, bestEffort, check.Schedules(300))
		return
	}
	binary, err := os.Executable()
	require.NoError(t, err)
	tree, temporary, artifacts := t.TempDir(), t.TempDir(), t.TempDir()
	for dir, flags := range map[string][]string{temporary: nil, artifacts: {"-test.artifacts", "-test.outputdir", artifacts}} {
		child := exec.CommandContext(t.Context(), binary, append(flags, "-test.run", "^"+t.Name()+"$")...)
		child.Dir, child.Env = tree, append(os.Environ(), "UPON_TEST_CHILD="+t.Name(), "TMPDIR="+temporary, "TMP="+temporary)
		out, err := child.CombinedOutput()
		require.Error(t, err)
		paths := regexp.MustCompile(`(?m)^\s+(\S.*\.html)\n\s+(\S.*\.upon)$`).FindStringSubmatch(string(out))
		require.NotNil(t, paths, string(out))
		assert.True(t, strings.HasPrefix(paths[1], dir), paths[1])
		page, err := os.ReadFile(paths[1])
		require.NoError(t, err)
		assert.Contains(t, string(page), "RB4 (agreement) is violated")
		run, err := check.ScenarioReport(paths[2], broadcasttest.Reliable, sim.FailSilent, bestEffort)
		require.NoError(t, err)
		assert.Equal(t, check.Holds, run.Verdict)
	}
	litter, err := filepath.Glob(filepath.Join(tree, "*"))
	require.NoError(t, err)
	assert.Empty(t, litter)
}

// counter relays nothing, subscribes before it is mounted, and does what it is told on each message.
type counter struct {
	beb     broadcast.Broadcaster
	deliver *upon.Deliveries
	got     int
	also    func(*counter)
}

func (c *counter) Broadcast(m any)          { c.beb.Broadcast(m) }
func (c *counter) OnDeliver(h upon.Handler) { c.deliver.Handle(h) }

func (c *counter) onMessage(from upon.ID, m string) {
	c.got++
	c.also(c)
	c.deliver.Trigger(from, m)
}

func pictureOf(t *testing.T, also func(*counter), options ...check.Option) (*check.Counterexample, *picture.Run) {
	t.Helper()
	report, err := check.RandomReport(broadcasttest.Reliable, sim.FailStop, func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
		c := &counter{beb: bestEffort(p, net), also: also}
		oracle.Perfect(p)
		upon.Deliver(c.beb, c.onMessage)
		c.deliver = upon.NewDeliveries(p.Mount("mine", c))
		return c
	}, append(options, check.FailFast())...)
	require.NoError(t, err)
	c := report.Counterexamples()[0]
	return c, report.Picture(c, check.Window)
}

func TestTheViolationAndTheVariablesAreInThePicture(t *testing.T) {
	c, p := pictureOf(t, func(c *counter) {
		if c.got == 1 {
			c.beb.Broadcast("again")
		}
	})
	assert.Equal(t, c.Violation.What, p.Findings[0].What)
	marked := p.Steps[slices.IndexFunc(p.Steps, func(s picture.Step) bool { return s.Marks != nil })]
	assert.True(t, slices.ContainsFunc(marked.Changes, func(c picture.Change) bool { return c.Module == "mine" && c.Name == "got" }))
	for _, s := range p.Steps {
		for _, e := range s.Effects {
			assert.True(t, e.Sent == nil || e.Layer == "mine" && e.Sent.Chatter == 0, "%+v is taken for the detector's", e)
		}
	}
}

func TestARunThatDoesNotRepeatIsDrawnAsItWas(t *testing.T) {
	handled := 0
	c, p := pictureOf(t, func(c *counter) {
		if handled++; c.got == 1 {
			c.beb.Broadcast(strings.Repeat("x", handled))
		}
	})
	assert.Equal(t, len(c.Trace.Events), p.Events)
	assert.Contains(t, p.Notes[0], "variables are not shown")
	assert.True(t, slices.ContainsFunc(p.Steps, func(s picture.Step) bool { return s.Marks != nil }))
}

func TestAStepThatNeverEndsIsNotRunAgainForItsPicture(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	_, p := pictureOf(t, func(*counter) { <-release }, check.StepTimeout(100*time.Millisecond))
	assert.Contains(t, p.Findings[0].What, "had not returned")
	assert.NotEmpty(t, p.Steps[len(p.Steps)-1].Marks)
	assert.Contains(t, p.Variables(len(p.Steps))[0], picture.Change{Module: "mine", Name: "got", Value: "0"})
}
