package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/seeded"
)

func contents(t *testing.T, file string) string {
	t.Helper()
	all, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(all)
}

func TestEachCommandWritesItsRun(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"play -":                    "This is narrated.",
		"run eager-rb":              "broadcasts",
		"check lazy-rb -p URB4":     "URB4 (uniform-agreement) is violated",
		"explore lazy-rb -p URB4":   "URB4 (uniform-agreement) is violated",
		"check beb --schedules 20":  "found no counterexample",
		"explore floodset -n 2":     "found no counterexample",
		"exercises Paxos-Duel.upon": "decides x",
	} {
		const source = "# This is narrated.\nalgorithm beb\nprocesses 2\nP1 broadcasts m"
		plain, r := invoke(source, line+" --json"), invoke(source, line+" --json -o a.HTML -o a.svg --output a.jsonl -o a.log")
		assert.Equal(t, []any{plain.exit, plain.out}, []any{r.exit, r.out}, line)
		for _, file := range []string{"a.HTML", "a.svg", "a.jsonl"} {
			assert.Contains(t, contents(t, file), want, line)
		}
		require.Equal(t, exitHolds, invoke("", "draw a.jsonl -o b.html -o b.svg -o b.log").exit)
		for a, b := range map[string]string{"a.HTML": "b.html", "a.svg": "b.svg", "a.log": "b.log"} {
			assert.Equal(t, contents(t, a), contents(t, b), line)
		}
	}
}

func TestAFileThatCannotBeWrittenIsRefusedBeforeTheWork(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, message := range map[string]string{
		"check paxos -o a.png":         "does not say what to write",
		"check paxos -o a.upon":        "--save",
		"check paxos -o none/a.html":   "none",
		"exercises -o a.html":          "one directory",
		"exercises paxos-duell":        "Did you mean paxos-duel?",
		"draw a.jsonl":                 "what to write",
		"step lazy-rb -n 17":           "1 to 16 processes",
		"step beb --save none/a.upon":  "none",
		"step paxos-duel --links fifo": "its own set-up",
	} {
		r := invoke("", line)
		assert.Equal(t, result{exitUsage, "", r.errOut}, r, line)
		assert.Contains(t, r.errOut, message)
	}
}

func TestTheREADMEsPictureIsTheCommands(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lazy.svg")
	require.Equal(t, exitHolds, invoke("", "exercises lazy-rb-not-uniform -o", file).exit)
	assert.Equal(t, contents(t, file), contents(t, "../../docs/lazy-rb-not-uniform.svg"))
}

func TestTheSiteHasEveryExerciseAndSparesOtherFilesAtLength(t *testing.T) {
	seeded.AtLength(t)
	files, err := filepath.Glob("../../examples/exercises/*.upon")
	require.NoError(t, err)
	assert.Len(t, decode[[]exercise](t, invoke("", "exercises --json")), len(files))
	assert.Equal(t, contents(t, "../../examples/exercises/paxos-duel.upon"), invoke("", "exercises paxos-duel --source").out)

	t.Chdir(t.TempDir())
	require.Equal(t, exitHolds, invoke("", "exercises paxos-duel -o paxos-duel.html -o paxos-duel.svg").exit)
	require.Equal(t, exitHolds, invoke("", "exercises -o .").exit)
	links := regexp.MustCompile(`href="\./([^"]+)"`).FindAllStringSubmatch(contents(t, "index.html"), -1)
	assert.Len(t, links, 2*len(files))
	for _, link := range links {
		assert.FileExists(t, link[1])
	}
	require.NoError(t, os.WriteFile("index.html", []byte("mine"), 0o600))
	assert.Contains(t, invoke("", "exercises -o .").errOut, "upon did not write it")
	assert.Equal(t, "mine", contents(t, "index.html"))
}

func TestStepMakesUndoesAndSavesARun(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("theirs.upon", []byte("mine"), 0o600))
	r := invoke("\ufeff1\r\n2\r\nUNDO\r\n99\r\nP9 crashes\r\nP1 crashes reaching nobody\r\nsave theirs.upon\r\nsave a.upon\r\nsettle\r\nsave a.upon\r\nq\r\n1", "step lazy-rb -p URB4")
	require.Equal(t, exitHolds, r.exit, r.errOut)
	assert.Regexp(t, `rb\.delivered +\* \{P1#1} +\{} +\{}`, r.out)
	assert.Contains(t, r.out, "  2  P3 receives m1 from P1")
	assert.Equal(t, 3, strings.Count(r.out, "No: "))
	assert.Contains(t, r.out, "URB4 (uniform-agreement) is violated")
	assert.Equal(t, "mine", contents(t, "theirs.upon"))
	const saved = "algorithm lazy-rb\nprocesses P1 P2 P3\n\nP1 broadcasts m1\nP1 crashes reaching nobody\nsettle\nexpect violated uniform-agreement\n"
	assert.Equal(t, saved, contents(t, "a.upon"))
	assert.Equal(t, exitHolds, invoke("", "play a.upon").exit)

	require.Equal(t, exitHolds, invoke("rewind\n\nredo\nr", "step a.upon -p URB4 --save b.upon -o b.svg").exit)
	assert.Equal(t, saved, contents(t, "b.upon"))
	assert.Contains(t, contents(t, "b.svg"), "is violated")
}

func TestStepKeepsWhatItsUserChoseAndSaid(t *testing.T) {
	t.Chdir(t.TempDir())
	r := invoke("P1 sends m to P2\nsave a.upon\nsave a.png\n# Again.\nP1 times out 2 times\nP2 receives from P1 3 times", "step perfect-link -n 2 --save a.upon -o a.svg")
	require.Equal(t, exitHolds, r.exit, r.errOut)
	assert.NoFileExists(t, "a.png")
	assert.Contains(t, contents(t, "a.upon"), "# Again.\nP1 times out 2 times\n")
	assert.NotContains(t, contents(t, "a.svg"), "left out")
	assert.Regexp(t, `(?s)P4 \(lies\).*P4 says .* to P2`, invoke("P1 broadcasts m\nP4 lies\nall", "step bracha").out)
}

func TestAPageSaysThatALineCouldNotBePlayed(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Equal(t, exitUsage, invoke("algorithm beb\nprocesses 2\nP2 receives m from P1", "play - -o a.html").exit)
	assert.Contains(t, contents(t, "a.html"), "before line 3, which cannot be played")
}

func TestStepShowsEscapesAsText(t *testing.T) {
	r := invoke("P1 broadcasts \"\\x1b[2J<script>\" # \x1b[31m\n\x1b[1m\nsave \x1b/a\ndraw", "step lazy-rb")
	assert.Contains(t, r.out, `\x1b[2J<script>`)
	assert.NotContains(t, r.out+r.errOut, "\x1b")
}
