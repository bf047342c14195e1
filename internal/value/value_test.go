package value_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/value"
)

type (
	envelope struct {
		Tag        int8
		Body, More any
	}
	mixed struct {
		Body any
		List []int
	}
	hidden struct {
		Body any
		n    int
	}
)

func TestOnlyWhatHoldsNoReferenceIsFrozen(t *testing.T) {
	for i, m := range []any{nil, 1, "s", struct{}{}, envelope{Body: envelope{Body: "s", More: 2.5}}} {
		assert.True(t, value.Frozen(m), i)
	}
	for i, m := range []any{[]int{}, new(int), mixed{}, hidden{n: 1}, envelope{More: envelope{Body: map[int]int{}}}, envelope{Body: func() {}}} {
		assert.False(t, value.Frozen(m), i)
	}
}

func TestACopySeesEveryChange(t *testing.T) {
	list, table, number := []int{1}, map[string][]int{"k": {1}}, new(1)
	for i, change := range []func(){func() { list[0]++ }, func() { table["k"][0]++ }, func() { table["new"] = nil }, func() { *number++ }} {
		m := envelope{Body: mixed{table, list}, More: []any{number, math.NaN(), time.Unix(1, 0)}}
		copied, flaw := value.Copy(m)
		require.Nil(t, flaw)
		assert.True(t, value.Unchanged(m, copied), i)
		change()
		assert.False(t, value.Unchanged(m, copied), i)
	}
}

func TestWhatNoWireCarriesIsAFlaw(t *testing.T) {
	cycle := &envelope{}
	cycle.Body = cycle
	for want, m := range map[string]any{
		"unexported": []hidden{{}}, "chan int": envelope{Body: make(chan int)}, "refers to itself": cycle, "addresses": map[*int]int{},
	} {
		_, flaw := value.Copy(m)
		require.NotNil(t, flaw, want)
		assert.Contains(t, flaw.What, want)
	}
}
