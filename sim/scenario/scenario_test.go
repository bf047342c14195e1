package scenario_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace"
)

type outcome struct {
	script *scenario.Script
	stage  scenario.Stage
	checks []scenario.Check
}

func playWith(source string, find func(string) (*scenario.Stack, error)) (o *outcome, err error) {
	o = &outcome{}
	if o.script, err = scenario.Parse("x.upon", strings.NewReader(source), find); err != nil {
		return o, err
	}
	config := o.script.Config()
	config.Budget = 20_000
	_ = o.stage.Open(o.script.Stack, config) // the stage keeps the error
	o.checks, err = o.script.Play(&o.stage)
	return o, err
}

func play(source string) (*outcome, error) { return playWith(source, catalog.Stack) }

func (o *outcome) picture() string {
	run := o.stage.Trace()
	picture := run.Diagram(trace.Drawing{})
	for _, check := range o.checks {
		picture += fmt.Sprintln(check.Verdict, check.Found)
	}
	return picture
}

const accented = `# Un exercice, dicté.
algorithm lazy-rb
processes Zoé Οδυσσέας João

Zoé broadcasts café  # a comment
Zoé crashes reaching Οδυσσέας
Οδυσσέας receives café from Zoé
expect Οδυσσέας rb.from[Zoé] = {café}
settle
expect João delivered café from Zoé
expect holds agreement
`

func TestAFilePlaysTheSameHoweverItWasSaved(t *testing.T) {
	clean, err := play(accented)
	require.NoError(t, err)
	require.Len(t, clean.checks, 3)
	for _, check := range clean.checks {
		require.Equal(t, spec.Holds, check.Verdict)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(accented)
	require.NoError(t, err)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(accented) }
	for name, variant := range map[string]string{
		"CRLF":                replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"byte-order mark":     "\ufeff" + accented,
		"UTF-16":              utf16,
		"tabs":                replace(" ", "\t"),
		"no-break spaces":     replace(" ", "\u00a0"),
		"spacing":             replace("\n", "  \n\n \t", " = {", "={ "),
		"no final line end":   strings.TrimSpace(accented),
		"capital keywords":    replace("algorithm lazy-rb", "ALGORITHM Lazy-RB", "broadcasts", "Broadcasts", "from", "FROM", "expect", "Expect", "holds agreement", "HOLDS rb4", "settle", "SETTLE"),
		"capital names":       replace("Zoé crashes reaching Οδυσσέας", "ZOÉ crashes reaching ΟΔΥΣΣΈΑΣ", "[Zoé]", "[zoé]"),
		"decomposed accents":  replace("Zoé broadcasts café", "Zoe\u0301 broadcasts cafe\u0301"),
		"commas among names":  replace("Zoé Οδυσσέας João", "Zoé, Οδυσσέας,João"),
		"a Latin-1 comment":   replace("dicté", "dict\xe9"),
		"a payload in quotes": replace("broadcasts café", `broadcasts "café"`),
	} {
		o, err := play(variant)
		require.NoError(t, err, name)
		assert.Equal(t, clean.picture(), o.picture(), name)
	}
}

const head = "algorithm lazy-rb\nprocesses P1 P2 P3\n"

func TestABadLineGetsItsPlaceItsCauseAndAMend(t *testing.T) {
	for source, want := range map[string]string{
		"":                                    `x.upon:1: no algorithm is named`,
		"algorithm lazy\nprocesses A":         `x.upon:1: there is no algorithm "lazy". Did you mean lazy-rb?`,
		"algorithm beb over beb\nprocesses A": `x.upon:1: beb cannot run over beb: it uses perfect links`,
		"algorihtn beb":                       `x.upon:1: a line starts with a process or a keyword, and "algorihtn" is neither. Did you mean algorithm?`,
		"algorithm beb\n\nP1 crashes":         `x.upon:3: no process is named yet. Put a line such as "processes P1 P2 P3"`,
		"algorithm beb\nprocesses a A":        `x.upon:2: "A" is named twice`,
		"algorithm beb\nprocesses heal":       `x.upon:2: "heal" is a word of the language`,
		"algorithm beb\nprocesses Zo\xe9":     `x.upon:2: this line is not UTF-8 text. Save the file as UTF-8.`,
		"algorithm beb\nprocesses 101":        `x.upon:2: "101" is too large. The most is 100.`,
		head + "algorithm beb":                `x.upon:3: the algorithm is already named`,
		head + "links fiffo":                  `x.upon:3: there is no kind of links "fiffo". Did you mean fifo?`,
		head + "settle\nlinks fifo":           `x.upon:4: the set-up comes before the first event. Move it up.`,
		head + "P1 brodcasts m":               `x.upon:3: there is no verb "brodcasts". Did you mean broadcasts?`,
		head + "P1 delivers m":                `x.upon:3: what a process delivers is up to its algorithm. Let it receive a message`,
		head + "expect P1 rb.from[P9] = {}":   `x.upon:3: there is no process "P9"`,
		head + "P1 broadcasts":                `x.upon:3: the line ends where the message should come. Such a line reads: P1 broadcasts <message>`,
		head + "P1 broadcasts hello world":    `x.upon:3: the line should end before "world". Such a line reads: P1 broadcasts <message>, with quotes`,
		head + `P1 broadcasts "m`:             `x.upon:3: this quotation is not well formed`,
		head + "P1 broadcasts m\u200b":        `x.upon:3: this line holds the invisible character U+200B`,
		head + "P1 detects P9":                `x.upon:3: there is no process "P9"`,
		head + "P1 detects P2":                `x.upon:3: the detector of P1 is never wrong, and P2 has not crashed. Crash it first.`,
		head + "P1 suspects P2":               `x.upon:3: P1 has no oracle that could say this of P2`,
		head + "wait 10":                      `x.upon:3: "10" is not a length of time`,
		head + "expect holds agrement":        `x.upon:3: there is no property "agrement". Did you mean agreement?`,
		head + "expect P1 delivred m":         `x.upon:3: there is no expectation "delivred". Did you mean delivered?`,
		head + "expect P1 rb.form[P1] = {}":   `x.upon:3: rb has no variable "form". Did you mean from?`,
		head + "expect P1 urb.from = {}":      `x.upon:3: there is no module "urb". Did you mean rb?`,
		head + "expect P1 from[P1] = {}":      `x.upon:3: there is no module "from". The choices are beb, P and rb.`,
		head + "expect P1 rb.from = {m":       `x.upon:3: the line ends where "}" should come`,
		head + "P2 receives m from P1":        `x.upon:3: no message is in flight from P1 to P2`,

		head + "P1 broadcasts m\nP2 receives n from P1":                `x.upon:4: no message from P1 to P2 matches n. In flight there: @1 data(P1#1, m).`,
		head + "P1 broadcasts m\nP1 receives m from P1":                `x.upon:4: P1 gets its own copies at once`,
		head + "P1 broadcasts m\nlose m from P1 to P2":                 `x.upon:4: perfect links lose nothing that P1 sends unless it fails`,
		head + "P1 broadcasts a\nP1 broadcasts b\nP2 receives from P1": `they differ. Add a payload, a kind, a field=value or a position, to choose among: @1 data(P1#1, a); @2 data(P1#2, b).`,
		head + "P1 crashes\nP2 crashes\nP3 crashes":                    `x.upon:5: in this fail-stop model at most 2 of 3 may fail. Leave one process correct`,
		head + "P1 jumps\nsettle\nP2 runs":                             "x.upon:5: ",

		"algorithm majority-urb\nprocesses 2\nP1 crashes":  `add "allow 1 crash"`,
		head + strings.Repeat("\n", scenario.MaxLines):     `x.upon:10001: a scenario has at most 10000 lines`,
		head + strings.Repeat("#", scenario.MaxBytes):      `x.upon:1: a scenario has at most 1 MiB`,
		head + "expect P1 rb.x=" + strings.Repeat("[", 99): `x.upon:3: a value nests at most 32 deep`,

		"algorithm beb\nprocesses " + strings.Join(trace.Numbered(101), " "): `x.upon:2: a scenario has at most 100 processes`,
	} {
		_, err := play(source)
		var located *scenario.Error
		require.ErrorAs(t, err, &located, want)
		assert.Contains(t, err.Error(), want)
	}
}

func TestExpectations(t *testing.T) {
	const run = head + "P1 broadcasts a\nP2 broadcasts \"b c\"\nP3 receives from P2\nP3 receives data id=P1#1 from P1\n"
	for line, want := range map[string]spec.Verdict{
		`P3 delivered "b c" a`:                spec.Holds,
		`P3 delivered "b c" from P2, a`:       spec.Holds,
		`P3 delivered a "b c" in any order`:   spec.Holds,
		`P3 delivered a "b c"`:                spec.Violated,
		`P3 delivered "b c"`:                  spec.Violated,
		`P3 delivered "b c" A`:                spec.Violated,
		`P3 delivered "b c" from P1 a`:        spec.Violated,
		`P3 delivered a a in any order`:       spec.Violated,
		`P3 delivered nothing`:                spec.Violated,
		`P3 rb.from[P1] = {a}`:                spec.Holds,
		`P3 rb.from[P1] = [data(P1#1, a)]`:    spec.Holds,
		`P3 rb.from[P1][0].body = a`:          spec.Holds,
		`P3 rb.from[P3] = {}`:                 spec.Holds,
		`P3 rb.from = {P1: {a}, P2: ["b c"]}`: spec.Holds,
		`P3 rb.from = {P1: {a}}`:              spec.Violated,
		`P3 rb.from = {}`:                     spec.Violated,
		`P3 rb.from[P1] = {}`:                 spec.Violated,
		`P3 rb.from[P1] = a`:                  spec.Violated,
		`P3 rb.correct = {P3 P2 P1}`:          spec.Holds,
		`P3 rb.correct = {P1 P2}`:             spec.Violated,
		`P3 rb.delivered = {P1#1, P2#1}`:      spec.Holds,
		`6 messages sent`:                     spec.Holds,
		`5 messages sent`:                     spec.Violated,
		`P3 received 2 messages`:              spec.Holds,
		`P1 sent nothing`:                     spec.Violated,
		`holds no-creation`:                   spec.Holds,
		`violated RB2`:                        spec.Violated,
		`holds agreement`:                     spec.Inconclusive,
		`violated agreement`:                  spec.Inconclusive,
	} {
		o, err := play(run + "expect " + line)
		require.NoError(t, err, line)
		assert.Equal(t, want, o.checks[0].Verdict, line)
		assert.Equal(t, want != spec.Holds, o.checks[0].Found != "", line)
	}
}

func TestScenariosThatHold(t *testing.T) {
	for name, source := range map[string]string{
		"a reaction": head + `P2 broadcasts answer when it delivers question
			P1 broadcasts question
			P2 receives from P1
			P3 receives from P2
			settle
			expect P3 delivered answer question`,
		"equal messages, by position": head + `P1 broadcasts m
			P1 broadcasts m
			P2 receives m @2 from P1
			expect P2 rb.delivered = {P1#2}`,
		"FIFO links need no pick": head + `links fifo
			model fail-stop
			P1 broadcasts a
			P1 broadcasts b
			P2 receives from P1
			expect P2 delivered a`,
		"own copies delayed": head + `own copies delayed
			P1 broadcasts m
			expect P1 delivered nothing
			P1 receives m from P1
			expect P1 delivered m`,
		"a partition": head + `partition P1 | P2 P3
			P1 broadcasts m
			settle
			expect P2 delivered nothing
			heal
			settle
			expect holds BEB1`,
		"synchrony": head + `timing synchronous 5 ms
			P1 broadcasts m
			wait 4MS
			expect P2 delivered nothing
			wait 1ms
			expect P2 delivered m`,
		"duplicates": `algorithm beb
			links fair-loss
			processes 2
			P1 broadcasts a,b
			duplicate "a,b" from P1 to P2
			settle
			expect violated no-duplication`,
		"one algorithm over another": `algorithm majority-urb over eager-rb
			processes 3
			P1 broadcasts m
			settle
			expect 36 messages sent`,
	} {
		o, err := play(source)
		require.NoError(t, err, name)
		require.NotEmpty(t, o.checks, name)
		for _, check := range o.checks {
			assert.Equal(t, spec.Holds, check.Verdict, "%s: %+v", name, check)
		}
	}
}

func FuzzParse(f *testing.F) {
	files, err := filepath.Glob("../../examples/exercises/*.upon")
	require.NoError(f, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(f, err)
		f.Add(string(source))
	}
	f.Add(accented)
	f.Add(head + "role a P1\nseed 3\nallow omissions\ntiming synchronous\nP1 omits\nP1 broadcasts x when it delivers y\nwait 1s\nsettle within 1ms seed 2")
	f.Add(head + "partition P1 | P2\nheal\nP1 broadcasts \"\"\nP2 receives data(P1#1, \"\") id=P1#1 @1 from P1\nexpect P2 rb.from = {P1: [{}]}")
	f.Fuzz(func(t *testing.T, source string) {
		o, err := play(source)
		if err != nil {
			located, ok := errors.AsType[*scenario.Error](err)
			require.True(t, ok && located.Line > 0, "%v has no line", err)
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		require.NotContains(t, o.picture(), "\x1b")
		if written := o.script.String(); len(written) < scenario.MaxBytes/2 && len(o.script.Lines) < scenario.MaxLines/2 {
			again, err := play(written)
			require.NoError(t, err, written)
			require.Equal(t, o.picture(), again.picture(), written)
		}
	})
}
