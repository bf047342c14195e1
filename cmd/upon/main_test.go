package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/catalog"
)

type result struct {
	exit        int
	out, errOut string
}

func invoke(stdin, line string, more ...string) result {
	var out, errOut strings.Builder
	exit := execute(append(strings.Fields(line), more...), strings.NewReader(stdin), &out, &errOut)
	return result{exit, out.String(), errOut.String()}
}

func decode[T any](t *testing.T, r result) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.out), &v), r.errOut)
	return v
}

func TestLazyIsNotUniformAndTheCounterexampleReplays(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lazy.upon")
	r := invoke("", "check lazy-rb --property uniform-agreement --json --save", file)
	require.Equal(t, exitViolated, r.exit)
	report := decode[map[string]any](t, r)
	assert.Equal(t, "violated", report["verdict"])
	assert.Positive(t, report["schedules"])
	counterexample, _ := report["counterexample"].(string)
	_, moves, _ := strings.Cut(counterexample, "\n\n")
	assert.LessOrEqual(t, strings.Count(moves, "\n"), 8)
	assert.True(t, strings.HasSuffix(moves, "expect violated uniform-agreement\n"))
	assert.Equal(t, exitHolds, invoke(counterexample, "play -").exit)
	assert.Equal(t, exitHolds, invoke("", "play", file).exit)

	require.NoError(t, os.WriteFile(file, []byte("mine"), 0o600))
	assert.Equal(t, exitUsage, invoke("", "check lazy-rb -p URB4 --save", file).exit)
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
}

func TestTheCommandInAReportRepeatsIt(t *testing.T) {
	t.Setenv("UPON_SEED", "9")
	first := invoke("", "check MAJORITY-URB over eager-rb -n 4 -f 2 --links FIFO -p RB1,validity --schedules 900")
	require.Equal(t, exitViolated, first.exit, first.errOut)
	_, command, _ := strings.Cut(first.out, "    upon ")
	command, _, _ = strings.Cut(command, "\n")
	t.Setenv("UPON_SEED", "")
	assert.Equal(t, first, invoke("", command))
}

func TestAllowGoesBeyondTheModel(t *testing.T) {
	first := invoke("", "check paxos --allow Amnesia,half-quorums -p UC4")
	require.Equal(t, exitViolated, first.exit, first.errOut)
	assert.Contains(t, first.out, "    allow amnesia\n    allow half-quorums\n")
	assert.Equal(t, exitUsage, invoke("", "check paxos --allow everything").exit)
}

func TestEveryAlgorithmListsRunsChecksAndPlays(t *testing.T) {
	all := decode[[]listed](t, invoke("", "list --json"))
	require.Len(t, all, len(catalog.Names()))
	for _, e := range all {
		t.Run(e.Name, func(t *testing.T) {
			assert.Contains(t, invoke("", "list", e.Name).out, e.Properties[0].Code)
			assert.Equal(t, "holds", string(decode[checked](t, invoke("", "check --json --schedules 200", e.Name)).Verdict))
			drawn := invoke("", "run --seed 3", e.Name)
			assert.Equal(t, exitHolds, drawn.exit)
			assert.True(t, slices.ContainsFunc([]string{"4", "5", "6"}, func(seed string) bool { return invoke("", "run --seed", seed, e.Name) != drawn }))
			assert.Equal(t, drawn, invoke(decode[played](t, invoke("", "run --seed 3 --json", e.Name)).Scenario, "play -"))
		})
	}
}

func TestPlayExitsByItsExpectations(t *testing.T) {
	const head = "algorithm lazy-rb\nprocesses P1 P2\n"
	for source, want := range map[string]struct {
		exit int
		says string
	}{
		"P1 broadcasts m\nsettle\nexpect P2 delivered m":              {exitHolds, "1 of 1 expectation met"},
		"P1 broadcasts m\nexpect P2 delivered m":                      {exitViolated, "stdin:4: expect P2 delivered m"},
		"P1 broadcasts m\nexpect holds agreement":                     {exitInconclusive, `"settle"`},
		"expect P2 delivered m\nP2 receives m from P1":                {exitUsage, "FAILED   stdin:3"},
		"P2 broadcasts a when it delivers M\nP1 broadcasts m\nsettle": {exitHolds, "this request was never made"},
		"P1 shouts m":             {exitUsage, "stdin:3: "},
		"model fail-silent":       {exitUsage, "stdin:3: the algorithm asked for oracle.Perfect"},
		`P1 broadcasts "\x1b[2J"`: {exitHolds, `\x1b[2J`},
	} {
		r := invoke(head+source, "play -")
		assert.Equal(t, want.exit, r.exit, source)
		assert.Contains(t, r.out+r.errOut, want.says)
		assert.NotContains(t, r.out+r.errOut, "\x1b")
	}
}

func TestBadUsageGetsAMend(t *testing.T) {
	for line, want := range map[string]string{
		"chek":                              "Did you mean this?\n  check",
		"check":                             "name an algorithm",
		"check lazzy-rb":                    "Did you mean lazy-rb?",
		"check gossip fanout=x":             "as in fanout=3",
		"list eager":                        "Did you mean eager-rb?",
		"check beb eager-rb":                `joined by "over"`,
		"check beb --property validty":      "Did you mean validity?",
		"check beb --property=":             "--property is empty",
		"check beb --propery RB4":           "Did you mean --property?",
		"check beb --model failstop":        "Did you mean fail-stop?",
		"check beb -n 1000":                 "1 to 100 processes",
		"check beb -n 3 -f 3":               "one less than",
		"check beb --seed -1":               "--help",
		"check beb --schedules 0":           "at least one schedule",
		"check lazy-rb --model fail-silent": "oracle.Perfect",
		"run lazy-rb --model fail-silent":   "oracle.Perfect",
		"play":                              "name one scenario",
		"play no-such.upon":                 "no-such.upon",
	} {
		r := invoke("", line)
		assert.Equal(t, exitUsage, r.exit, line)
		assert.Contains(t, r.errOut, want, line)
		assert.Empty(t, r.out, line)
	}
}

func TestHelpAndCompletion(t *testing.T) {
	assert.Contains(t, invoke("", "--help").out, "Exit codes")
	assert.Contains(t, invoke("", "completion bash").out, "__start_upon")
	assert.Contains(t, invoke("", "__complete check", "").out, "lazy-rb\t")
	assert.Contains(t, invoke("", "__complete check lazy-rb --property", "").out, "uniform-agreement\n")
}

func TestProgressIsForLongWorkOnATerminal(t *testing.T) {
	var out strings.Builder
	newMeter(&out).show(1, 4)
	(&meter{out: &out, next: time.Now().Add(time.Hour)}).show(1, 4)
	assert.Empty(t, out.String())
	(&meter{out: &out}).show(1, 4)
	assert.Equal(t, "\r1 of 4 schedules (25%)", out.String())
}
