package forge_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/forge"
)

type vote struct {
	Round int
	From  upon.ID
	Value string
	Sure  bool
}

func TestVariationsChangeWhatAnHonestProcessCould(t *testing.T) {
	words := []string{"a", "b"}
	all, ok := forge.Variations([]any{vote{1, 2, "a", true}, vote{3, 2, "a", true}}, words, 8)
	require.True(t, ok)
	var want []any
	for _, round := range []int{1, 3} {
		for _, value := range words {
			want = append(want, vote{round, 2, value, false}, vote{round, 2, value, true})
		}
	}
	assert.ElementsMatch(t, want, all)

	_, ok = forge.Variations([]any{vote{1, 2, "a", true}, vote{3, 2, "a", true}}, words, 7)
	assert.False(t, ok)

	all, _ = forge.Variations([]any{map[string]*string{"x": &words[0]}, map[string]*string{"y": &words[0]}, []string{"label"}}, words, 8)
	assert.Len(t, all, 5, "keys and other strings stay")
	assert.Equal(t, []string{"a", "b"}, words, "the true message is not touched")
}

func TestOneFaceTellsOneStory(t *testing.T) {
	book, r := forge.NewBook(4, []string{"a", "b"}), rand.New(rand.NewPCG(1, 1))
	truth := []any{vote{1, 2, "a", true}, &vote{2, 3, "b", true}}
	book.Read(truth)
	wild := false
	for salt := range uint64(20) {
		for k, value := range []string{"a", "b"} {
			lie := book.Lie(truth, forge.Face{Value: k, Salt: salt}, r).([]any)
			first, second := lie[0].(vote), lie[1].(*vote)
			assert.Equal(t, []any{value, 1, upon.ID(2), value, 2}, []any{first.Value, first.Round, first.From, second.Value, second.Round})
		}
		lie := book.Lie(truth[0], forge.Face{Value: 1, Salt: salt, Wild: true}, r).(vote)
		wild = wild || lie.From != 2
	}
	assert.True(t, wild)
	assert.Equal(t, &vote{2, 3, "b", true}, truth[1])
}
