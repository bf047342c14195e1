package picture_test

import (
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upon/upon/internal/seeded"
	"github.com/upon/upon/trace/picture"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func stored(t *testing.T) string {
	t.Helper()
	lines, err := os.ReadFile("testdata/version-1.jsonl")
	require.NoError(t, err)
	return string(lines)
}

// The sample is never written again: it stands for what users have kept.
func TestATraceOfVersion1OpensWhole(t *testing.T) {
	r, err := picture.Read("sample", strings.NewReader(stored(t)))
	require.NoError(t, err)
	assert.Equal(t, stored(t), written(t, r.JSONLines))
	assert.Subset(t, drawn(t, r, picture.Drawing{}).texts("aside"), []string{"lost", "partition", "cut", "violation"})
}

func TestATraceMayBeSavedByAnyEditor(t *testing.T) {
	r, err := picture.Read("sample", strings.NewReader("\ufeff"+strings.ReplaceAll(stored(t), "\n", "\r\n\r\n")))
	require.NoError(t, err)
	assert.Equal(t, stored(t), written(t, r.JSONLines))
}

func TestABadTraceIsRefusedWithItsLine(t *testing.T) {
	lines := strings.SplitAfter(stored(t), "\n")
	for source, message := range map[string]string{
		"":                  "f:1: this is no trace",
		"algorithm lazy-rb": "f:1: this is no trace",
		strings.Replace(stored(t), `"version":1`, `"version":2`, 1):            "f:1: this trace has version 2",
		strings.Join(lines[:4], ""):                                            "f:4: the trace ends after 3",
		lines[0] + lines[2]:                                                    "f:2: step 1 is out of place",
		lines[0] + `{"step":0,"kind":"start","at":7}`:                          "f:2: this step names a process",
		lines[0] + `{"step":0,"kind":"stort","at":0}`:                          "Did you mean start?",
		lines[0] + `{"step":0,"text":"` + strings.Repeat("x", picture.MaxLine): "f:2: a line of a trace has at most 16 MiB",
	} {
		_, err := picture.Read("f", strings.NewReader(source))
		assert.ErrorContains(t, err, message)
	}
}

func TestAnEditedTraceIsRefusedOrDrawn(t *testing.T) {
	source := stored(t)
	parts := regexp.MustCompile(`"(?:kind|fate|family|layer)":"[a-z]+"|:-?\d+`).FindAllStringIndex(source, -1)
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.SampledFrom(parts).Draw(t, "place")
		other := ":" + strconv.Itoa(rapid.IntRange(-2, 40).Draw(t, "number"))
		if source[at[0]] == '"' {
			from := rapid.SampledFrom(parts).Draw(t, "word")
			other = source[from[0]:from[1]]
		}
		if r, err := picture.Read("f", strings.NewReader(source[:at[0]]+other+source[at[1]:])); err == nil {
			require.NoError(t, r.SVG(io.Discard, picture.Drawing{}))
			require.NoError(t, r.Page(io.Discard, picture.Drawing{}))
			require.NoError(t, r.ShiViz(io.Discard))
		}
	})
}

// The log is read as ShiViz reads an upload, and held to its rules: each host counts its own events
// from 1, and a clock names only events that there are.
func TestTheLogForShiViz(t *testing.T) {
	head := strings.SplitN(written(t, exercise(t, "causal-vectors").ShiViz), "\n", 3)
	assert.Empty(t, head[1])
	pattern, counts, clocks := regexp.MustCompile("(?m)"+head[0]), map[string]int{}, map[string]map[string]int{}
	assert.Empty(t, strings.TrimSpace(pattern.ReplaceAllString(head[2], "")), "all of it is events")
	for _, match := range pattern.FindAllStringSubmatch(head[2], -1) {
		host, clock := match[pattern.SubexpIndex("host")], map[string]int{}
		require.NoError(t, json.Unmarshal([]byte(match[pattern.SubexpIndex("clock")]), &clock))
		counts[host]++
		assert.Equal(t, counts[host], clock[host])
		for other, time := range clock {
			assert.True(t, time >= 1 && time <= counts[other], match[0])
		}
		event, _, _ := strings.Cut(match[pattern.SubexpIndex("event")], ";")
		clocks[event] = clock
	}
	assert.Equal(t, map[string]int{"P1": 2, "P2": 2}, clocks["P2 receives data(P1#1, stamped([0, 0, 0], m1)) from P1"])
	assert.Equal(t, map[string]int{"P1": 5, "P2": 3, "P3": 2}, clocks["P3 receives data(P1#2, stamped([1, 1, 0], m3)) from P1"])
}
