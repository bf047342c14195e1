package consensustest_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/consensus/consensustest"
	"github.com/upon/upon/trace"
)

// history reads events such as "1>a" (P1 proposes a), "2=a" (decides), "1X" and "1R".
func history(events string) *spec.History {
	t := trace.Trace{Names: trace.Numbered(2)}
	for word := range strings.FieldsSeq(events) {
		e := map[byte]trace.Event{
			'>': {Kind: trace.Request, Name: "proposes <value>", Value: trace.Args{word[2:]}},
			'=': {Kind: trace.Indicate, Name: "decides <value>", Value: word[2:]},
			'X': {Kind: trace.Crash}, 'R': {Kind: trace.Recover},
		}[word[1]]
		e.At = upon.ID(word[0] - '1')
		t.Events = append(t.Events, e)
	}
	var h spec.History
	h.Read(t)
	return &h
}

func TestEachPropertyJudgesWhatItSays(t *testing.T) {
	for events, broken := range map[string]string{
		"1>a 2>b 1=b 2=b":               "",
		"1> 2>b 1= 2=":                  "",
		"1>a 2=a 1=a 2>b":               "",
		"1>a":                           "", // P2 has yet to propose
		"1>a 2X":                        "C1",
		"1>a 2>b 1=a":                   "C1",
		"1>a 2>b 1= 2=":                 "C2",
		"1>a 1=b 2>b 2=b":               "C2",
		"1>a 2>b 1=a 2=a 1=a":           "C3",
		"1>a 2>b 1=a 2=b":               "C4 UC4",
		"1>a 2>b 1=a 1X 2=b":            "UC4",
		"1>a 2>b 1=a 2=a 1X 1R 1>c 1=a": "",
		"1>a 2>b 1=a 2=a 1X 1R 1>c 1=c": "UC4",
		"1>a 2>b 1=a 2=a 1X 1R 1>c":     "C5",
		"1>a 2>b 1X 1R":                 "", // it may be the leader, and has nothing to propose
	} {
		var found []string
		for _, p := range consensustest.Recoverable.Properties {
			if p.Judge(history(events)) != nil {
				found = append(found, p.Code)
			}
		}
		assert.Equal(t, broken, strings.Join(found, " "), events)
	}
}

func TestEveryProcessProposesOnceAndSomeProposeTheZeroValue(t *testing.T) {
	r, zeros := rand.New(rand.NewPCG(1, 1)), 0
	for range 100 {
		var proposers upon.Group
		for _, call := range consensustest.Regular.Workload(r, 4) {
			assert.True(t, proposers.Add(call.At))
			if call.Args[0] == "" {
				zeros++
			}
		}
		assert.Equal(t, 4, proposers.Len())
	}
	assert.Greater(t, zeros, 10)
}
